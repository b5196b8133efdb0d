"""Run the real Claude Code against a scripted Messages server, with no network but loopback.

`session` starts this module in a network namespace of its own, where it starts both.
"""

import json
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from tests.support.servers import Site

ROOT = Path(__file__).parents[2]
PACKAGES = ROOT / ".tools" / "claude-code" / "node_modules" / "@anthropic-ai"


class Session:
    def __init__(self, printed):
        self.events, self.requests = printed["events"], printed["requests"]

    @property
    def shown(self):
        """All that the hooks had Claude Code show its user."""
        said = (e for e in self.events if e["type"] == "system" and e["subtype"] == "informational")
        return "\n".join(event["content"] for event in said)

    @property
    def told(self):
        """All that reached the model."""
        return json.dumps(self.requests[-1], ensure_ascii=False)


def session(box, prompt, *turns):
    """A turn is what the model says, or a tool's name and its input."""
    project, home = box.root / "project", box.root / "user"
    for folder in (project, home):
        folder.mkdir(exist_ok=True)
    settings = {name: value for name, value in box.env.items() if name.startswith("BRAIN_")}
    servers = {"brain": {"command": box.command, "args": ["mcp"], "env": settings}}
    (home / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
    given = {
        "prompt": prompt,
        "turns": [*turns, "Done."],
        "project": str(project),
        "env": {"HOME": str(home), "CLAUDE_CONFIG_DIR": box.env["CLAUDE_CONFIG_DIR"]},
    }
    done = subprocess.run(
        ["unshare", "--map-root-user", "--net", sys.executable, "-m", __name__],
        input=json.dumps(given),
        cwd=ROOT,
        capture_output=True,
        text=True,
        timeout=180,
    )
    assert done.returncode == 0, done.stderr
    return Session(json.loads(done.stdout))


def _stream(turn, number):
    if isinstance(turn, str):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": turn}
    else:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": turn[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(turn[1])}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "content": []}
    stop = {"stop_reason": "end_turn" if isinstance(turn, str) else "tool_use"}
    events = [
        {"type": "message_start", "message": message | {"model": "scripted", "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def _main(given):
    subprocess.run([shutil.which("ip") or "/usr/sbin/ip", "link", "set", "lo", "up"], check=True)
    requests = []

    def answer(exchange):
        request = json.loads(exchange.rfile.read(int(exchange.headers["content-length"])))
        turn = "Untitled"
        if request.get("tools"):  # Its side questions, such as for a title, have none.
            turn = given["turns"][min(len(requests), len(given["turns"]) - 1)]
            requests.append(request["messages"])
        exchange.reply(_stream(turn, len(requests)), content_type="text/event-stream")

    with closing(Site()) as server:
        server.routes["/v1/messages"] = answer
        [program] = PACKAGES.glob("claude-code-linux-*[0-9]/claude")
        done = subprocess.run(
            [
                *(program, "-p", given["prompt"], "--permission-mode", "acceptEdits"),
                *("--output-format", "stream-json", "--verbose"),
                *("--mcp-config", f"{given['env']['HOME']}/mcp.json"),
                *("--allowedTools", "Bash(touch *)", "mcp__brain"),
            ],
            env=given["env"]
            | {
                "PATH": "/usr/bin:/bin",
                "ANTHROPIC_API_KEY": "made-up",
                "ANTHROPIC_BASE_URL": server.url,
                "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            },
            cwd=given["project"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            check=True,
        )
    print(
        json.dumps({"events": [*map(json.loads, done.stdout.splitlines())], "requests": requests})
    )


if __name__ == "__main__":
    _main(json.load(sys.stdin))
