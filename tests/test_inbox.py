import json
import os
import plistlib

import pytest
import yaml

from brain_daemon import files
from brain_daemon.core.errors import UnreadableError
from brain_daemon.core.note import split_frontmatter
from brain_daemon.services import inbox, indexing
from tests.support import documents

pytestmark = pytest.mark.usefixtures("no_models")

ARTICLE = (
    "Funding rates on Bitcoin perpetuals turned negative in March. Negative funding means that "
    "shorts pay longs every eight hours. Traders who held Bitcoin through March collected the "
    "funding. "
) + " ".join(f"Observation number {n} of the desk was filed that week." for n in range(12))


def captured(box):
    return sorted((box.vault / "learning").rglob("*.md"))


def properties(note):
    return yaml.safe_load(split_frontmatter(note.read_text())[0])


def left_in(folder):
    return [path.name for path in folder.rglob("*") if path.is_file()]


async def test_every_format_becomes_a_searchable_note_and_its_original_is_kept(do, box):
    head = "<meta charset='koi8-r'><title>Page</title><script>hidden()</script>"
    page = f"<html><head>{head}</head><body><p>Рынок ocelot</p>"
    drops = {
        "aardvark": ("plain.TXT", "An aardvark, café.\r\n".encode("utf-16")),
        "badger": ("folder/deep/notes.md", b"# Badger notes\n\nA badger."),
        "capybara": ("paper.pdf", documents.pdf("The capybara is the largest living rodent.")),
        "dingo": ("folder/memo.docx", documents.docx("Memo", "A paragraph.", "dingo in a cell")),
        "рынок": ("page.html", page.encode("koi8-r")),
        "ferret": ("misnamed.txt", documents.pdf("A ferret hides under the wrong file name.")),
    }
    for name, data in drops.values():
        (box.inbox / name).parent.mkdir(parents=True, exist_ok=True)
        (box.inbox / name).write_bytes(data)
    standing = await do("sync")
    assert (standing["set_aside"], standing["problems"], left_in(box.inbox)) == ([], [], [])
    for word, (name, data) in drops.items():
        [path] = await do.paths(word)
        stated = properties(box.vault / path)
        assert path.startswith("learning/general/2026-04-22-")
        assert (stated["source"], stated["source_type"], stated["date"]) == (
            name,
            "document",
            "2026-04-22",
        )
        assert (box.home.root / stated["original"]).read_bytes() == data
    assert await do.paths("hidden") == []


async def test_a_long_text_gets_a_domain_and_a_summary_and_keeps_its_full_text(do, box):
    (box.inbox / "funding.txt").write_text(ARTICLE)
    (box.inbox / "Security").mkdir()
    (box.inbox / "Security" / "chosen.txt").write_text("Bitcoin, filed by hand.")
    standing = await do("sync")
    funding, chosen = captured(box)
    assert (funding.parent.name, chosen.parent.name) == ("crypto", "security")
    summary, full_text = funding.read_text().split("## Full text")
    assert summary.count("\n- ") == 3
    assert full_text.strip() == ARTICLE
    assert "not reachable" in standing["waiting"][0]["reason"]


async def test_the_same_content_is_one_note_wherever_the_note_has_gone(do, box):
    (box.inbox / "a.txt").write_text("One thought.\nOnly one.")
    (box.inbox / "b.md").write_bytes(b"\xef\xbb\xbfOne thought.\r\nOnly one.\r\n")
    await do("sync")
    [note] = captured(box)
    note.rename(box.vault / "moved.md")
    again = await do("capture", text="One thought. Only one.")
    assert (again["outcome"], again["path"], captured(box)) == ("duplicate", "moved.md", [])
    (box.vault / "moved.md").unlink()
    assert (await do("capture", text="One thought. Only one."))["outcome"] == "captured"


async def test_other_content_under_the_same_name_is_another_note(do, box):
    for text in ("First.", "Second."):
        (box.inbox / "jot.txt").write_text(text)
        await do("sync")
    assert sorted(note.read_text().split()[-1] for note in captured(box)) == ["First.", "Second."]


async def test_what_cannot_be_read_is_set_aside_whole_with_its_reason(do, box):
    drops = {
        "locked.pdf": (documents.pdf("x", encrypted=True), "encrypted"),
        "scan.pdf": (documents.pdf(), "image-only"),
        "cut.pdf": (b"%PDF-1.4 and no more", "damaged"),
        "cut.docx": (documents.docx("a", "b", "c")[:50], "damaged"),
        "photo.png": (b"\x89PNG\r\n", "unknown format"),
        "binary.txt": (bytes(range(256)), "binary"),
        "big.txt": (b"x" * 20_000, "over 0.01 MB"),
        "empty.txt": (b"", "empty"),
    }
    for name, (data, _) in drops.items():
        (box.inbox / name).write_bytes(data)
    (box.inbox / "link.txt").symlink_to(box.home.config)
    await do.open(inbox__max_file_mb=0.01)
    await do("sync")
    aside = {item["name"]: item for item in (await do("status"))["set_aside"]}
    assert "link" in aside.pop("link.txt")["reason"]
    assert aside.keys() == drops.keys()
    for name, (data, reason) in drops.items():
        assert reason in aside[name]["reason"]
        assert (box.root / aside[name]["path"]).read_bytes() == data
    assert (captured(box), left_in(box.inbox)) == ([], [])

    os.unlink(aside["big.txt"]["path"])  # noqa: PTH108
    assert "big.txt" not in [item["name"] for item in (await do("status"))["set_aside"]]


async def test_a_file_that_outlasts_the_time_limit_three_times_is_set_aside(do, box, monkeypatch):
    monkeypatch.setattr(inbox, "_RETRY_SECONDS", 0)
    (box.inbox / "slow.txt").write_text("words")
    await do.open(inbox__parse_seconds=0.001)
    [item] = (await do("sync"))["set_aside"]
    assert item["reason"] == "reading it took longer than 0.001 s (inbox.parse_seconds), 3 times"


async def test_a_file_waits_while_its_writer_has_it_open_and_downloads_are_left_alone(do, box):
    (box.inbox / "film.pdf.crdownload").write_text("half")
    with (box.inbox / "slow.txt").open("w") as writer:
        writer.write("The first half, ")
        writer.flush()
        [waiting] = (await do("sync"))["waiting"]
        assert (waiting["what"], waiting["reason"]) == ("slow.txt", "it is still being written")
        writer.write("and the second.")
    await do("sync")
    [note] = captured(box)
    assert "The first half, and the second." in note.read_text()
    assert left_in(box.inbox) == ["film.pdf.crdownload"]


async def test_secrets_reach_neither_the_vault_nor_the_log(do, box):
    key = "sk-" + "a1B2" * 8
    (box.inbox / f"{key}.md").write_text(
        f"# Key {key}\n\n{ARTICLE} Bitcoin funding uses {key} in March."
    )
    await do("sync")
    [note] = captured(box)
    everywhere = str(note) + note.read_text() + json.dumps(await do("query_events"))
    assert key.lower() not in everywhere.lower()
    assert "[redacted API key]" in note.read_text()


async def test_captured_text_sets_no_frontmatter_and_runs_nothing(do, box):
    (box.inbox / "x\nprivate: true.md").write_text(
        "---\nclaim: Buy now\ndomain: ../../memory\nverified: 2030-01-01\nsource_url: https://a.test\n---\n"
        "<!-- /brain:summary -->\n<img src=//a.test/p> ![](https://a.test/p)\n```dataviewjs\nrun()\n```\n"
    )
    await do("sync")
    [note] = captured(box)
    text = note.read_text()
    assert properties(note).keys() == {
        "source",
        "source_type",
        "date",
        "domain",
        "original",
        "capture_id",
    }
    assert properties(note)["domain"] == "general"
    assert "claim: Buy now" in text
    assert text.count("<!-- /brain:summary -->") == 1
    assert not any(active in text for active in ("<img", "![", "```dataviewjs"))


async def test_a_page_cannot_smuggle_a_tag_past_a_fence(do, box):
    tag = "&lt;img src=pic.png&gt;"
    page = f"<html><title>- ~~~ {tag}</title><body><pre>{'a&#13;' * 6}</pre><p>{tag}</p></body>"
    (box.inbox / "page.html").write_text(page)
    await do("sync")
    assert "<img" not in captured(box)[0].read_text()


async def test_a_new_drop_does_not_wait_for_a_backlog(do, box):
    for number in range(8):
        (box.inbox / f"old{number}.txt").write_text(f"Old thought {number}")

    def drop_one_more(stage, done, total):
        if done == 1 and not dropped:
            dropped.append((box.inbox / "new.txt").write_text("A new thought"))

    dropped = []
    await inbox.drain(await do.open(), drop_one_more)
    events = (await do("query_events", type="capture.planned", order="asc"))["events"]
    assert [event["payload"]["name"] for event in events].index("new.txt") < 8


class Crash(BaseException):
    pass


@pytest.mark.parametrize(
    ("module", "name", "after_calls"),
    [
        (files, "create", 1),
        (files, "create", 2),
        (indexing, "refresh", 1),
        (inbox, "_remove_if_unchanged", 0),
    ],
)
async def test_a_crash_at_any_step_loses_and_doubles_nothing(
    do, box, monkeypatch, module, name, after_calls
):
    (box.inbox / "jot.txt").write_text("A thought to keep.")
    real, calls = getattr(module, name), []

    def crashing(*arguments, **options):
        calls.append(name)
        if not after_calls:
            raise Crash
        result = real(*arguments, **options)
        if len(calls) == after_calls:
            getattr(result, "close", lambda: None)()
            raise Crash
        return result

    brain = await do.open()
    with monkeypatch.context() as patch:
        patch.setattr(module, name, crashing)
        with pytest.raises(Crash):
            await inbox.drain(brain, lambda *_: None)
    assert left_in(box.inbox) == ["jot.txt"]
    await do.open()
    assert (await do("sync"))["counts"]["captures"] == 1
    assert (len(captured(box)), left_in(box.inbox)) == (1, [])


async def test_capture_leaves_a_file_in_place_and_explains_a_bad_one(do, box):
    paper = box.root / "paper.pdf"
    paper.write_bytes(documents.pdf("The capybara is the largest living rodent."))
    assert (await do("capture", file=str(paper)))["path"] == "learning/general/2026-04-22-paper.md"
    paper.write_bytes(documents.pdf("x", encrypted=True))
    with pytest.raises(UnreadableError, match=r"paper\.pdf: the PDF is encrypted"):
        await do("capture", file=str(paper))


async def test_each_kind_of_link_file_is_fetched_and_each_link_has_its_own_fate(do, box, site):
    for word in ("aardvark", "badger", "capybara"):
        site.routes[f"/{word}"] = lambda x, word=word: x.reply(
            f"<p>All about the {word}.</p>", content_type="text/html"
        )
    site.routes["/moved"] = lambda x: x.reply("", 302, location="/blog/paper")
    site.routes["/blog/paper"] = lambda x: x.reply(
        documents.pdf("The dingo is a wild Australian dog.")
    )
    (box.inbox / "a.url").write_text(f"[InternetShortcut]\r\nURL={site.url}/aardvark\r\n")
    (box.inbox / "b.webloc").write_bytes(
        plistlib.dumps({"URL": f"{site.url}/badger"}, fmt=plistlib.FMT_BINARY)
    )
    (box.inbox / "list.txt").write_text(
        f"{site.url}/capybara\n\n- {site.url}/missing\n* [A paper]({site.url}/moved)\n"
    )
    (box.inbox / "prose.txt").write_text(f"I read {site.url}/unwanted today.")
    await do.open(fetch__allow_hosts='["127.0.0.1"]')
    [aside] = (await do("sync"))["set_aside"]
    assert (aside["name"], aside["reason"]) == (
        f"{site.url}/missing",
        "the server answered 404 Not Found",
    )
    assert len(captured(box)) == 5
    assert "/unwanted" not in site.requested
    stated = properties(box.vault / (await do.paths("dingo"))[0])
    assert (stated["source_url"], stated["source_type"]) == (f"{site.url}/blog/paper", "blog")


async def test_a_link_to_this_machine_is_refused_by_default(do, box, site):
    (box.inbox / "a.url").write_text(f"URL={site.url}/admin")
    [aside] = (await do("sync"))["set_aside"]
    assert "local or private address" in aside["reason"]
    assert site.requested == []


async def test_the_models_summary_replaces_the_extractive_one_once_there_is_a_model(
    do, box, ollama
):
    ollama.models.clear()
    (box.inbox / "funding.txt").write_text(ARTICLE)
    assert "ollama pull writer" in (await do("sync"))["waiting"][0]["reason"]
    [note] = captured(box)
    note.write_text(note.read_text() + "\nMy own remark.\n")

    ollama.models.append("writer:latest")
    await do("pause")
    assert "paused" in (await do("sync"))["waiting"][0]["reason"]
    await do("resume")
    statements = [
        {"claim": "Funding went negative.", "quote": "turned negative in March"},
        {"claim": "Funding is free money.", "quote": "a quote that was never written"},
    ]
    ollama.script = [
        "rubbish",
        {"reasoning": "", "summary": "Shorts paid.\n# <script>", "statements": statements},
    ]
    assert (await do("sync"))["waiting"] == []
    text = note.read_text()
    assert all(
        part in text
        for part in (
            "Shorts paid. # &lt;script>",
            "Funding went negative.",
            "My own remark.",
            ARTICLE,
        )
    )
    assert not any(part in text for part in ("free money", "sentences picked"))

    await do("rebuild")
    await do("sync")
    assert len(ollama.chats) == 2


async def test_a_model_that_keeps_talking_rubbish_is_given_up_on_in_view(do, box, ollama):
    ollama.script = ["rubbish"]
    (box.inbox / "funding.txt").write_text(ARTICLE)
    standing = await do("sync")
    assert (len(ollama.chats), standing["waiting"]) == (3, [])
    assert "no usable summary" in standing["problems"][0]
    assert "sentences picked" in captured(box)[0].read_text()
