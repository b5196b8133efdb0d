"""The briefing's wording, for the terminal and for its page alike."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

Row = Mapping[str, Any]
MEASURES = ("keywords", "hybrid", "answers")


def sections(
    briefing: Row, safe: Callable[[str], str], link: Callable[[str], str], *, with_private: bool
) -> Iterator[tuple[str, list[str]]]:
    def shown(name: str) -> list[Row]:
        return [row for row in briefing[name] if with_private or not row["private"]]

    def entries(name: str, label: str = "") -> list[str]:
        return [
            " · ".join(
                filter(
                    None, [label, row["when"], safe(row["text"]), row["path"] and link(row["path"])]
                )
            )
            for row in shown(name)
        ]

    def more(count: int, what: str) -> list[str]:
        return [f"and {count:,} {what}"] if count > 0 else []

    applied = [
        f"{', '.join(map(link, row['notes']))}: {safe(row['summary'])}. To undo: `{row['undo']}`"
        for row in shown("applied")
    ]
    edited = entries("changed") + more(briefing["notes_changed"] - len(shown("changed")), "more")
    changed = (
        applied + entries("behind", "Behind") + [f"Edited: {', '.join(edited)}"] * bool(edited)
    )
    unused = briefing["beliefs_decayed"] - len(shown("decayed"))
    decayed = entries("decayed") + [f"{unused:,} others: `brainctl job run decay`"] * (unused > 0)
    waiting = [f"{title}: {count:,}" for title, count in briefing["waiting"].items()]
    if briefing["warnings"]:
        yield "Warnings", list(map(safe, briefing["warnings"]))
    yield "Today", entries("calendar") or ["Nothing in the calendar."]
    yield "What changed", changed or ["Nothing."]
    yield "What decayed", decayed or ["Nothing."]
    yield "What is due", entries("due") or ["Nothing."]
    if flags := entries("flags") + more(briefing["more_flags"], "more: `brainctl truth --all`"):
        yield "Open flags", flags
    yield "What the bots did", list(map(_bot, briefing["bots"])) or ["There are no bots."]
    yield (
        "What waits",
        [*waiting, "Go through them: `brainctl review`"] if waiting else ["Nothing."],
    )
    if checks := list(_checks(briefing["truth"], briefing["exam"])):
        yield "Checks", checks


def _bot(day: Row) -> str:
    if not day["trades"]:
        return f"{day['bot']}: no trades in 24 hours"
    pnl = f"{'-' * (day['pnl'] < 0)}${abs(day['pnl']):,.2f}"
    return (
        f"{day['bot']}: {day['trades']:,} trades in 24 hours, {day['vetoed']:,} vetoed "
        f"({day['blocked']:,} blocked), {day['resolved']:,} resolved for {pnl}"
    )


def truth_counts(counts: Row) -> str:
    names = ("matching", "behind", "no_evidence", "unchecked")
    return ", ".join(f"{counts[name]:,} {name.replace('_', ' ')}" for name in names)


def exam_scores(sitting: Row) -> str:
    scored = ((name, sitting[name]) for name in MEASURES)
    return ", ".join(
        f"{name} {score['right']}/{score['n']}"
        + (f" (MRR {score['mrr']:.2f})" if score.get("mrr") else "")
        if score
        else f"{name} not scored"
        for name, score in scored
    )


def _checks(truth: Row | None, exam: Row | None) -> Iterator[str]:
    if truth:
        yield f"Truth check, {truth['ts'][:10]}: {truth_counts(truth)}"
    if exam:
        scores = exam_scores(exam) if exam["questions"] else "no questions yet"
        yield f"Exam, {exam['ts'][:10]}: {scores}"
