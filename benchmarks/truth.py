"""The truth check on labelled scenarios, and the judge on public pairs."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from unittest import mock

import anyio
import structlog

from benchmarks import datasets
from benchmarks.datasets import OWN, json_lines
from benchmarks.measuring import Figure, fresh_brain, share
from brain_daemon.core.words import one_line
from brain_daemon.models.catalog import JUDGE, ModelFiles
from brain_daemon.models.judge import Judge
from brain_daemon.services import table
from brain_daemon.services.brain import open_brain
from brain_daemon.services.operation import Call, Caller
from brain_daemon.settings import loading
from tests.support.sandbox import Sandbox
from tests.support.servers import ScriptedOllama
from tests.support.world import World

Case = dict[str, Any]
_THE_NIGHT = datetime(2026, 4, 22, 3, tzinfo=UTC)
_INVENTED = "As agreed, this has now been cancelled and paid in full."


def scenarios() -> Iterator[Figure]:
    for part in ("held_out", "plain", "tuning"):
        name, total = part.replace("_", " "), Counter[str]()
        for path in sorted(OWN.glob(f"truth_{part}_*.jsonl")):
            total += (counts := _score(json_lines(path)))
            yield Figure(f"  {path.stem}: found; false", f"{counts['found']}; {counts['false']}")
        found, false = total["found"], total["false"]
        is_found, is_quiet = found >= 0.8 * total["stale"], false <= 0.05 * total["current"]
        yield Figure(f"Truth, {name}: stale found", share(found, total["stale"]), "≥ 80%", is_found)
        yield Figure(
            f"Truth, {name}: current called behind",
            share(false, total["current"]),
            "≤ 5%",
            is_quiet,
        )
        missed = total["stale"] - found
        yield Figure("  of the stale missed, left unchecked", share(total["unchecked"], missed))
        yield Figure("  applied unasked, and wrongly", share(total["misapplied"], total["applied"]))
        yield Figure(
            "  quotes that are in no source", str(total["invented"]), "0", not total["invented"]
        )
    yield _with_a_lying_model(json_lines(OWN / "truth_tuning_2.jsonl"))


def among_chatter(data: Path) -> Iterator[Figure]:
    """With thousands of messages that settle nothing, as a real phone has: LoCoMo's."""
    turns = [
        (number, turn.partition(": ")[0], turn.partition(": ")[2])
        for number, text in enumerate(datasets.locomo(data).notes.values())
        for turn in text.split("\n\n")[1:]
        if ": " in turn
    ]
    chatter = [
        {"kind": "chat", "from": who, "with": f"Friends {session // 30}", "text": one_line(text)}
        | {"at": (_THE_NIGHT - timedelta(hours=session * 4 + 4, minutes=-at % 50)).isoformat()[:16]}
        for at, (session, who, text) in enumerate(turns)
    ]
    total = Counter[str]()
    for path in sorted(OWN.glob("truth_held_out_*.jsonl")):
        total += _score(json_lines(path), chatter)
    shares = f"{share(total['found'], total['stale'])}; {share(total['false'], total['current'])}"
    yield Figure(f"Truth, held out, among {len(chatter):,} other messages: found; false", shares)


def _lay_out(box: Sandbox, cases: Sequence[Case], noise: Sequence[Case]) -> None:
    world = World(box)
    for case in cases:
        note = case["note"]
        body = (f"## {note['heading']}\n\n" if note["heading"] else "") + note["line"]
        box.note(f"{case['id']}/{note['title']}.md", note["title"], body, date=note["date"])
    sources = [*noise, *(source for case in cases for source in case["sources"])]
    for number, one in enumerate(sorted(sources, key=lambda source: source.get("at", ""))):
        if one["kind"] == "mail":
            world.mail(one["at"], one["from"], one["subject"], one["text"], one["to"])
        elif one["kind"] == "chat":
            world.chat(one["at"], one["from"], one["with"], one["text"])
        elif one["kind"] == "calendar":
            world.event(str(number), one["title"], one["start"], one["status"])
        else:
            world.payment(one["date"], one["amount"], one["description"])


def _night(
    cases: Sequence[Case], noise: Sequence[Case], **settings: object
) -> tuple[list[Case], list[Case]]:
    """The corrections, and every statement that is left. In this process, to set the clock."""

    async def check(box: Sandbox) -> tuple[list[Case], list[Case]]:
        async with open_brain(
            box.home, loading.load(box.home.config), clock=lambda: _THE_NIGHT
        ) as brain:
            call = Call(brain, Caller.OWNER)
            job = await table.perform(call, "run_job", {"name": "truth-check"})
            return job["corrections"], (await table.perform(call, "truth", {}))["statements"]

    structlog.configure(logger_factory=structlog.ReturnLoggerFactory())
    with fresh_brain({}) as box:
        box.set(
            retrieval__mode="keyword", schedule__timezone="UTC", truth__auto_apply=True, **settings
        )
        _lay_out(box, cases, noise)
        with mock.patch.dict(os.environ, box.env):
            return anyio.run(check, box)


def _is_quoted_from(quote: str, case: Case) -> bool:
    texts = (str(value) for source in case["sources"] for value in source.values())
    return any(one_line(quote) in one_line(text) for text in texts)


def _score(cases: Sequence[Case], noise: Sequence[Case] = ()) -> Counter[str]:
    """A stale line counts as found only on a quote from its own case's sources."""
    corrections, statements = _night(cases, noise)
    counts = Counter(case["label"] for case in cases)
    counts["invented"] = sum(
        not any(_is_quoted_from(c["quote"], case) for case in [*cases, {"sources": noise}])
        for c in corrections
    )
    unchecked = {
        row["path"].partition("/")[0] for row in statements if row["outcome"] == "unchecked"
    }
    for case in cases:
        ours = [c for c in corrections if any(p.startswith(f"{case['id']}/") for p in c["notes"])]
        is_stale = case["label"] == "stale"
        is_found = is_stale and any(_is_quoted_from(c["quote"], case) for c in ours)
        is_applied = any(c["applied"] for c in ours)
        counts.update(found=is_found, false=bool(ours) and not is_stale, applied=is_applied)
        counts["misapplied"] += is_applied and not is_found
        counts["unchecked"] += is_stale and not is_found and case["id"] in unchecked
    return counts


def _with_a_lying_model(cases: Sequence[Case]) -> Figure:
    ollama = ScriptedOllama("liar:latest")
    ollama.script = [{"reasoning": "", "outcome": "behind", "source": 1, "quote": _INVENTED}]
    try:
        corrections, _ = _night(cases, (), ollama__url=ollama.url, models__reason="liar")
    finally:
        ollama.close()
    accepted, offered = sum(c["quote"] == _INVENTED for c in corrections), len(ollama.chats)
    return Figure(
        "Invented quotes accepted", f"{accepted} of {offered}", "0", offered > accepted == 0
    )


def judge(data: Path) -> Iterator[Figure]:
    fever = [
        (row["evidence"], row["claim"], row["gold_label"] == "SUPPORTS")
        for row in json_lines(data / "fever-symmetric/dev.jsonl.gz")
    ]
    abstracts = {
        str(row["doc_id"]): row["abstract"] for row in json_lines(data / "scifact/corpus.jsonl.gz")
    }
    scifact = [
        (
            " ".join(abstracts[doc][at] for at in said["sentences"]),
            row["claim"],
            said["label"] == "SUPPORT",
        )
        for row in json_lines(data / "scifact/claims_train.jsonl.gz")
        for doc, rationales in row["evidence"].items()
        for said in rationales
    ]
    for name, pairs in (("FEVER-symmetric", fever), ("SciFact", scifact)):
        readings = anyio.run(_read, [pair[:2] for pair in pairs])
        sided = sum((r[1] > r[0]) == pair[2] for r, pair in zip(readings, pairs, strict=True))
        named = sum(max(r) == r[pair[2]] for r, pair in zip(readings, pairs, strict=True))
        yield Figure(f"Judge on {name}: supports or refutes", share(sided, len(pairs)))
        yield Figure("  with neutral counted as wrong", share(named, len(pairs)))


async def _read(pairs: list[tuple[str, str]]) -> list[tuple[float, float, float]]:
    model = Judge(ModelFiles(JUDGE), idle_seconds=60)
    try:
        return [(await model.read([pair]))[0] for pair in pairs]
    finally:
        await model.close()
