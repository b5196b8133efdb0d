"""Mark an answer by its facts, and a sitting against those before it."""

import math
import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from brain_daemon.core.words import is_negation, stems, words
from brain_daemon.core.world.facts import facts
from brain_daemon.core.world.statements import plain

DEPTH = 5
_COMPARED_WITH = 7
_A_DROP = 0.1
_LINE_CHARS = 5000
# For each question of a sitting, the rank that each search gave and whether it was answered.
Results = Mapping[str, Mapping[str, Any]]


def _figures(text: str, written: datetime) -> list[Any]:
    return facts(text[:_LINE_CHARS], written).figures


def key_words(answer: str, written: datetime) -> set[str]:
    """The words that are no part of a day, time or sum."""
    text = plain(answer)
    for figure in _figures(text, written):
        text = text[: figure.start] + " " * (figure.end - figure.start) + text[figure.end :]
    return set(stems(text))


def has_figures(answer: str, text: str, written: datetime) -> bool:
    """All the answer's days, times and sums, however they are spelled."""
    theirs = [
        figure
        for line in text.split("\n")
        for figure in _figures(plain(line), written)
        if not getattr(figure, "is_weekday", False) or not re.search(r"\d", answer)
    ]
    return all(
        any(type(other) is type(ours) and ours.may_be(other) for other in theirs)
        for ours in _figures(plain(answer), written)
    )


def is_in(answer: str, text: str, written: datetime) -> bool:
    return key_words(answer, written) <= set(stems(text)) and has_figures(answer, text, written)


def is_right(known: str, given: str, written: datetime) -> bool | None:
    """None when only the wording differs, which takes a model to mark."""
    if not has_figures(known, given, written):
        return False
    is_denied = [any(map(is_negation, words(text))) for text in (known, given)]
    has_facts = key_words(known, written) or _figures(known, written)
    return True if has_facts and is_in(known, given, written) and len(set(is_denied)) == 1 else None


def passed(result: Mapping[str, Any], measure: str) -> bool | None:
    """None when it was not measured. A rank of nought is a miss."""
    return None if result.get(measure) is None else bool(result[measure])


def scores(results: Results, measure: str) -> dict[str, Any] | None:
    given = [result[measure] for result in results.values() if result.get(measure) is not None]
    if not given:
        return None
    found = {"n": len(given), "right": sum(map(bool, given))}
    score = found | {"score": round(found["right"] / len(given), 3)}
    mrr = round(sum(1 / rank for rank in given if rank) / len(given), 3)
    return score if measure == "answers" else score | {"mrr": mrr}


def dropped(now: Results, earlier: Sequence[Results], measure: str) -> list[str]:
    """The questions lost, if they make a drop. Only those that were asked before count."""
    lost, gained, common = [], 0, 0
    for question, result in now.items():
        before = [passed(one.get(question, {}), measure) for one in earlier[:_COMPARED_WITH]]
        known, tonight = [one for one in before if one is not None], passed(result, measure)
        if known and tonight is not None:
            usually = 2 * sum(known) > len(known)
            lost += [question] * (usually and not tonight)
            gained, common = gained + (tonight and not usually), common + 1
    return lost if len(lost) - gained >= max(1, math.ceil(_A_DROP * common)) else []


def has_a_miss(results: Results) -> bool:
    """By the search that recall really uses."""
    return any(
        passed(result, measure) is False
        for result in results.values()
        for measure in ("keywords" if result.get("hybrid") is None else "hybrid", "answers")
    )
