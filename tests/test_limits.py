"""What is too large, too deep or too frequent is refused with its cause."""

import json
import sys
import zipfile

import pytest

from brain_daemon.core import criteria, expressions, note, transcripts
from brain_daemon.core.errors import BrainError, ConfigError, UnreadableError, UsageError
from brain_daemon.services.operation import Caller
from brain_daemon.settings import loading
from brain_daemon.sources import (
    document,
    formats,
    item_stream,
    json_lines,
    memory_cap,
    parsing,
    pdf,
    transcript_file,
    whole_files,
)
from brain_daemon.sources.event_export import EventExport
from brain_daemon.sources.kinds import calendar
from tests.sources import samples
from tests.support import documents
from tests.support.readers import items
from tests.support.transcripts import said

ALIASES = f"a: &a {'x ' * 900}\nb: &b [{'*a,' * 200}]\n" + "".join(
    f"k{n}: *b\n" for n in range(4000)
)
# It sets no limit on itself, which is all that macOS allows.
GREEDY = [sys.executable, "-c", "import time; input(); held = b'x' * 150_000_000; time.sleep(99)"]


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        (ALIASES, "aliases unfold"),
        (f"a: {'[' * 9000}{']' * 9000}\n", "nested"),
        ("a: b\n" * 20_000, "large"),
    ],
    ids=["aliases", "nesting", "size"],
)
def test_frontmatter_past_a_limit_costs_only_itself(header, cause):
    properties, body, problem = note.properties_and_body(f"---\n{header}---\nThe walrus")
    assert (properties, cause in problem, body.endswith("The walrus")) == ({}, True, True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a = " + "[" * 5000 + "]" * 5000, "nested more than 50"),
        ("a = " + "[" * 60 + "]" * 60, "nested more than 50"),
        ("a." * 30_000 + "a = 1", "nested more than 50"),
        ("a = " + "1" * 5000, "number that is too long"),
        ("#" * 1_000_001, "larger than 1 MB"),
    ],
    ids=["stack", "arrays", "keys", "number", "size"],
)
def test_a_config_past_a_limit_is_refused(tmp_path, text, cause):
    (path := tmp_path / "config.toml").write_text(text)
    with pytest.raises(ConfigError, match=cause):
        loading.load(path)


@pytest.mark.parametrize("rule", ["-" * 990 + "a", "a" + ".a" * 490, "1+" * 490 + "1"], ids=len)
def test_a_rule_that_is_too_deep_is_refused(rule):
    with pytest.raises(UsageError, match="nested more than 100"):
        expressions.parse_rule(rule)
    assert expressions.fields_named(rule) == frozenset()


def test_a_criterion_that_is_too_long_is_refused():
    with pytest.raises(UsageError, match="longer than 1000"):
        criteria.expression("a " * 30_000)


async def test_a_reader_that_takes_too_much_memory_is_ended(monkeypatch):
    for module, cap in ((parsing, "DOCUMENT_BYTES"), (item_stream, "SOURCE_BYTES")):
        monkeypatch.setattr(module, "_COMMAND", GREEDY)
        monkeypatch.setattr(memory_cap, cap, 100 << 20)
    with pytest.raises(UnreadableError, match="GB of memory"):
        await parsing.parse(b"", document.Origin("a.pdf"), {}, 60)
    with pytest.raises(UnreadableError, match="GB of memory"):
        await item_stream.stream({}, None, 60)


@pytest.mark.parametrize(("kind", "member"), [("whatsapp", "_chat.txt"), ("x", "data/tweets.js")])
def test_an_archive_is_not_unpacked_past_the_limit(tmp_path, monkeypatch, kind, member):
    monkeypatch.setattr(whole_files, "MAX_BYTES", 1000)
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(member, " " * 1001)
    with pytest.raises(UnreadableError, match="unpacks to more than"):
        items(kind, path)


@pytest.mark.parametrize("kind", ["bank", "calendar", "feed", "whatsapp", "x"])
def test_a_file_that_is_read_whole_has_a_limit(tmp_path, kind):
    with (path := tmp_path / "a").open("wb") as sparse:
        sparse.truncate(whole_files.MAX_BYTES + 1)
    with pytest.raises(UnreadableError, match="more than 200 MB"):
        items(kind, path)


def test_a_pdf_is_not_read_past_the_limit_on_text(monkeypatch):
    monkeypatch.setattr(document, "MAX_TEXT_BYTES", 10)
    with pytest.raises(UnreadableError, match="MB of text"):
        pdf.read(documents.pdf("More than ten letters"))


def test_a_document_of_endless_markup_is_refused_unconverted():
    with pytest.raises(UnreadableError, match="more than 4,000,000 tags"):
        formats.read(documents.docx("A", "<b/>" * 4_000_000, "B"), document.Origin("a.docx"))
    with pytest.raises(UnreadableError, match="more than 1,000,000 tags"):
        formats.read(b"<br>" * 1_000_001, document.Origin("a.html"))


def test_an_endless_cell_is_named(tmp_path):
    (path := tmp_path / "a.csv").write_text(f'{samples.STATEMENT}2026-04-21,"{"a" * 200_000}')
    with pytest.raises(UnreadableError, match="a quote is left open"):
        items("bank", path)


def test_a_series_that_cannot_be_worked_out_costs_only_itself(tmp_path, monkeypatch):
    monkeypatch.setattr(calendar, "_SECONDS_FOR_A_SERIES", 0.3)
    endless = samples.event("Tick", "19900101T000000Z", "RRULE:FREQ=SECONDLY")
    (path := tmp_path / "a.ics").write_text(samples.calendar(endless, samples.event("Lunch")))
    found, [fault] = items("calendar", path)
    assert [item.fields["title"] for item in found] == ["Lunch"]
    assert fault.startswith('"Tick" cannot be read: its rule repeats too often')


def test_a_line_that_is_too_long_or_deep_costs_only_itself(tmp_path):
    row = json.dumps(said("user", "Hello", "2026-04-20"))
    path = tmp_path / "a.jsonl"
    path.write_text(f"{'x' * json_lines.MAX_LINE_BYTES}xx\n{row}\n{'[' * 99_000}\n")
    found, faults = items("claude-code", path)
    assert (len(found), faults) == (1, ["line 1 is longer than 32 MB", "line 3 is damaged"])
    assert [row.get("fault") for row in EventExport(path).rows("events")] == [
        "line 1 is longer than 32 MB",
        None,
        "line 3 is too deeply nested",
    ]
    first, offset = transcript_file.read_on(path, 0)
    assert transcripts.has_touched(first, ["private.md"])
    assert [turn.text for turn in transcript_file.read_on(path, offset)[0]] == ["Hello"]


@pytest.mark.usefixtures("no_models")
async def test_agents_are_held_to_a_rate_and_the_owner_is_not(do):
    await do.open(agents__events_per_minute=2)
    event = {"source": "s", "type": "t", "payload": {"summary": "s"}}
    for _ in range(2):
        await do("record_event", Caller.AGENT, **event)
    with pytest.raises(BrainError, match=r"agents\.events_per_minute\)\. Try again in \d+ s"):
        await do("remember", Caller.AGENT, text="Makers pay no fee")
    assert (await do("record_event", **event))["status"] == "recorded"
