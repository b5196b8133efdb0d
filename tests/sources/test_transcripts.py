import json


def line(number, role, content, **more):
    row = {"type": role, "uuid": f"u{number}", "sessionId": "s", "cwd": "/code", **more}
    said = {"timestamp": f"2026-04-20T09:0{number}:00Z", "message": {"content": content}}
    return f"{json.dumps(row | said)}\n"


async def test_only_what_was_said_is_taken_and_a_growing_file_adds_its_end(sources):
    last = line(5, "user", "Thanks")
    start = [
        line(1, "user", "Use Postgres <brain-context>an old note</brain-context>"),
        line(2, "assistant", [{"type": "text", "text": "Done.\n```\nDROP\n```"}]),
        line(3, "user", [{"type": "tool_result", "content": "output"}]),
        line(4, "user", "A caveat", isMeta=True),
    ]
    sources.write("projects/code/s.jsonl", "".join([*start, last[:30]]))
    await sources.add("claude", "claude-code", sources.root / "projects")
    assert (await sources.run("claude"))["added"] == 2
    sources.write("projects/code/s.jsonl", "".join([*start, last]))
    assert (await sources.run("claude"))["added"] == 1
    assert await sources.summaries() == ["user: Use Postgres", "assistant: Done.", "user: Thanks"]
    assert {(p["project"], p["private"]) for p in await sources.payloads()} == {("/code", True)}
    assert await sources.own() == []
    reply = await sources.read("torn.jsonl", f"{start[0]}{last[:25]}\n{last}")
    assert (reply["read"], reply["notices"]) == (2, ["line 2 is damaged"])
