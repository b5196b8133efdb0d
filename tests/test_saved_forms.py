"""Each reader gives the clean file's result, or names the cause, however the file was saved."""

import codecs
import json
import zipfile
from datetime import UTC, datetime
from functools import partial
from unicodedata import normalize

import pytest

from brain_daemon.core import (
    adoption,
    criteria,
    expressions,
    findings,
    foreign_events,
    governance,
    kill_entries,
    live_gates,
    note,
)
from brain_daemon.core.encoding import decode
from brain_daemon.core.errors import BrainError, ConfigError, UsageError
from brain_daemon.core.exam import paper
from brain_daemon.core.trade_times import time_of_trade
from brain_daemon.settings import loading
from brain_daemon.sources import formats, sniffing, transcript_file
from brain_daemon.sources.document import Origin
from brain_daemon.sources.event_export import EventExport
from brain_daemon.sources.transcript_folder import TranscriptFolder
from brain_daemon.vault import daily_note
from tests.sources import samples
from tests.support.readers import NOW, items, logged
from tests.support.transcripts import said

FORMS = {
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "blank rows": lambda text: f"\n{text}\n\n".encode(),
    "no last newline": lambda text: text.rstrip("\n").encode(),
    "UTF-8 with a mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 BE": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "UTF-16 with no mark": lambda text: text.encode("utf-16-le"),
    "Windows-1252": lambda text: text.encode("cp1252"),
}


def lines(*rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def as_text(parse):
    return lambda path: parse(decode(path.read_bytes()).text)


def dropped(path):
    document = formats.read(path.read_bytes(), Origin(path.name))
    return document.title, document.text.split(), document.links


def as_a_source(path):
    found, faults = items(sniffing.kind_of(path), path)
    return [(item.key, item.summary, item.ts, item.text.split()) for item in found], faults


def as_a_note(path):
    read = note.parse(decode(path.read_bytes()).text, "hypotheses/a.md")
    return read.title, read.tags, read.problem, read.testimony.terms


def of_a_log(path):
    read = logged(path.read_bytes())
    if reasons := [line.reason for line in read if hasattr(line, "reason")]:
        raise BrainError(reasons[0])
    return read


def todays_note(path):
    (path.parent / ".obsidian").mkdir(exist_ok=True)
    (path.parent / ".obsidian" / "daily-notes.json").write_bytes(path.read_bytes())
    return str(daily_note.put(path.parent, NOW, "brain: ok", is_urgent=True))


TRANSCRIPT = lines(*[{"sessionId": "s"} | said("user", "A café", "2026-04-20", n) for n in (1, 2)])
POST = {"id_str": "1", "full_text": "A café", "created_at": "Mon Apr 20 09:00:00 +0000 2026"}
WEBLOC = "<plist>\n<dict><key>URL</key><string>https://example.org/café</string></dict></plist>\n"
READERS = {
    "drop.txt": ("The café’s fee\nis high.\n", dropped),
    "drop.md": ("---\na: b\n---\n# A café\n", dropped),
    "drop.html": ('<html><meta charset="utf-8">\n<body><p>A café</p></body></html>\n', dropped),
    "drop.url": ("[InternetShortcut]\nURL=https://example.org/café\n", dropped),
    "drop.webloc": (f'<?xml version="1.0" encoding="UTF-8"?>\n{WEBLOC}', dropped),
    "links.txt": ("https://example.org/café\nhttps://example.org/b\n", dropped),
    "bank.csv": (samples.STATEMENT.replace("food", "café"), as_a_source),
    "mail.eml": (samples.mail("A café", "It’s shut."), as_a_source),
    "mail.mbox": (samples.mbox(samples.mail("A café"), samples.mail("Two")), as_a_source),
    "calendar.ics": (samples.calendar(samples.event("A café")), as_a_source),
    "chat.txt": (samples.CHAT.replace("walrus", "café"), as_a_source),
    "feed.xml": (
        '<?xml version="1.0" encoding="UTF-8"?>\n' + samples.rss(("A café", "https://a.org", "b")),
        as_a_source,
    ),
    "tweets.js": (f"window.YTD.tweets.part0 =\n{lines([{'tweet': POST}])}", as_a_source),
    "source.jsonl": (TRANSCRIPT, as_a_source),
    "drift.jsonl": (TRANSCRIPT, lambda path: list(TranscriptFolder(path.parent).rows(path))),
    "events.jsonl": (
        lines({"source": "café", "type": "t"}, {"source": "s", "type": "t"}),
        lambda path: list(EventExport(path).rows("events")),
    ),
    "bot.jsonl": (lines({"id": 1, "market": "A café"}, {"id": 1, "pnl": "-5"}), of_a_log),
    "config.toml": ('[privacy]\nfolders = ["café"]\n', loading.load),
    "KILL_LIST.md": (
        "## A café pays\n- cost: 12.50\n- rule: price < 0.3\n",
        as_text(lambda text: [(e.claim, e.cost, e.rule) for e in kill_entries.parse(text)]),
    ),
    "FINDINGS.md": (
        "## A café pays\n- status: rejected\n",
        as_text(lambda text: [(f.claim, f.status) for f in findings.parse(text)]),
    ),
    "hypothesis.md": ("---\ntags: [café]\nsince: 2026-04-20\n---\n# It pays well\n", as_a_note),
    "EXAM.md": ("## Where is the café?\n- answer: Here\n", as_text(paper.parse)),
    "live-bots.txt": ("# Bots\ncafé\nsniper\n", as_text(live_gates.listed_bots)),
    "predictions.md": (
        "- The café opens (80%) by 2026-09-30\n- It rains (10%) by 2026-10-30\n",
        as_text(
            lambda text: [
                (c.belief, c.terms)
                for c in adoption.candidates("p.md", adoption.Shelf.PREDICTIONS, text)
            ]
        ),
    ),
    "daily.json": ('{\n"folder": "café"\n}\n', todays_note),
}
# These are followed or split by their bytes, so that one of any size can be read.
REFUSED = {
    ("bot.jsonl", "UTF-16"): "save the log as UTF-8",
    ("mail.mbox", "UTF-16"): "saved as UTF-16",
    ("mail.mbox", "CR"): "end in CR alone",
}


@pytest.mark.parametrize("name", READERS)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, name):
    text, read = READERS[name]
    path = tmp_path / name
    path.write_text(text, "utf-8")
    clean = read(path)
    assert "café" in repr(clean)
    for form, saved in FORMS.items():
        path.write_bytes(saved(text))
        if cause := REFUSED.get((name, form.split()[0])):
            with pytest.raises(BrainError, match=cause):
                read(path)
        else:
            assert (form, read(path)) == (form, clean)


@pytest.mark.parametrize("form", ["CRLF", "CR", "UTF-8 with a mark", "Windows-1252"])
def test_the_hooks_read_a_transcript_however_it_was_saved(tmp_path, form):
    path = tmp_path / "S.JSONL"
    path.write_bytes(FORMS[form](TRANSCRIPT))
    turns, end = transcript_file.read_on(path, 0)
    assert ([turn.text for turn in turns], end) == (["A café"] * 2, path.stat().st_size)


def test_a_name_is_the_same_with_its_accents_apart(tmp_path):
    apart = partial(normalize, "NFD")
    assert note.parse(apart("---\ntags: Zoë; b\n---\n#café")).tags == ["zoë", "b", "café"]
    assert live_gates.listed_bots(apart("café\n")) == ["café"]
    assert expressions.holds(
        'market == "Café cup" and "é" in market', {"market": apart("CAFÉ\xa0CUP")}
    )
    path = tmp_path / apart("WhatsApp Chat with Zoë.ZIP")
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("__MACOSX/._chat.txt", b"\0\5\x16\7\0\2\0\0\1\1\1")
        archive.writestr("_CHAT.TXT", apart(samples.CHAT.replace("Bo", "René")))
    found, _ = items(sniffing.kind_of(path), path, me="René")
    assert [(item.actor, item.fields["chat"]) for item in found] == [("Ann", "Zoë"), ("me", "Zoë")]


def test_an_import_takes_other_letter_case_and_numbers_as_text():
    edge = {"from_event_id": "2", "to_event_id": 1, "relation": "Supersedes ", "weight": "0,25"}
    link = foreign_events.link(edge | {"review_status": "REJECTED"}, {"1": 1, "2": 2})
    assert (link.relation, link.weight, link.review_status) == ("supersedes", 0.25, "rejected")
    first = governance.Governance(*[None] * len(governance.Governance._fields))
    ruled = governance.imported(
        first, {"sensitivity_tier": "Restricted", "can_use_as_evidence": "False"}
    )
    assert (ruled.is_private, ruled.can_use_as_evidence) == (True, False)


@pytest.mark.parametrize(
    "ts", ["2026/04/20 09:00:00", "2026.04.20 09:00 GMT", "2026-04-20t09:00:00z", 20260420090000]
)
def test_a_trades_time_has_many_spellings(ts):
    assert time_of_trade({"ts": ts}, UTC) == datetime(2026, 4, 20, 9, tzinfo=UTC)


@pytest.mark.parametrize(
    ("entry", "terms"),
    [
        ("Churn stays low (72,5%) by 30.09.2026", {"p": 0.725, "by": "2026-09-30"}),
        ("Churn stays low (0,7) by 30th September 2026", {"p": 0.7, "by": "2026-09-30"}),
        ("Churn stays low by 2026/09/30,80%", {"p": 0.8, "by": "2026-09-30"}),
        ("Churn stays low in Q3,80% by 2026-09-30", {"p": 0.8}),
    ],
)
def test_adopt_reads_decimal_commas_and_other_dates(entry, terms):
    assert adoption.forecast_in(entry)[1].items() >= terms.items()


@pytest.mark.parametrize("cost", ["$1,840.50", "$1.840,50", "$1 840,50", "$1'840.50"])
def test_adopt_reads_a_cost_in_any_grouping(cost):
    [found] = adoption.candidates("a.md", adoption.Shelf.KILLS, f"- Grids pay: lost {cost}, twice")
    assert found.terms["cost"] == 1840.5


def test_a_hypothesis_says_which_of_its_dates_it_cannot_read():
    def problem(line):
        return note.parse(f"# Grids make money\n\n- {line}\n", "hypotheses/a.md").problem

    assert "its `since` is no clear date" in problem("since: 04/05/2026")
    assert problem("since: 20 April 2026") is problem("review: after 100 trades") is None
    with pytest.raises(UsageError, match="`45,5` has a decimal comma"):
        criteria.expression("win rate below 45,5%")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[watchdog]\nrestart\xa0= false", "no-break space"),
        ("[watchdog]\nrestart = False", "in lower case"),
        ('[vault]\npath = "/a\\u0000"', "NUL"),
    ],
)
def test_the_config_names_the_slip(tmp_path, text, cause):
    with pytest.raises(ConfigError, match=cause):
        loading.parse(text, tmp_path / "config.toml")


@pytest.mark.parametrize("line", ['exit_when = "price > 0,5"', 'fields.stake = "shares * 0,5"'])
async def test_a_decimal_comma_in_a_bots_settings_is_named_and_stops_nothing(
    do, box, no_models, line
):
    box.configure(f'[bots.a]\nlog = "{box.root}/a.jsonl"\n{line}')
    assert any("0,5` has a decimal comma" in said for said in (await do("status"))["problems"])
