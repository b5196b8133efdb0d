"""What is measured of a reply: how it is written, and which stances it takes.

Neither goes by the reply's subject. Embedding it whole would measure little else.
"""

import math
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from brain_daemon.core.sentences import sentences

_SENTENCES_READ = 8
_MARKS = {
    name: re.compile(pattern, re.I | re.M)
    for name, pattern in {
        "exclamations": r"!(?:\s|$)",
        "questions": r"\?(?:\s|$)",
        "emoji": "[\U0001f300-\U0001faff\u2600-\u27bf]",
        "lists": r"^ *(?:[-*+•]|\d+[.)]) ",
        "headings and bold": r"^#+ |\*\*\w",
        "dashes": r"—| – | -- ",
        "contractions": r"\w['’](?:t|re|ve|ll|m|d)\b",
        "talk of itself": r"\b(?:i|me|my)\b(?!\.\w)",
        "talk to you": r"\byour?\b",
        "hedges": r"\b(?:perhaps|maybe|possibly|probably|might|seems?|i (?:think|guess|suppose))\b",
        "intensifiers": r"\b(?:absolutely|totally|definitely|incredibly|truly|extremely|super)\b",
        "courtesies": r"\b(?:please|kindly|thanks|thank you|sorry|apolog\w+)\b",
        "formal links": r"\b(?:furthermore|moreover|therefore|thus|hence|consequently|hereby)\b",
        "slang": r"\b(?:gonna|wanna|yeah|yep|nope|dude|bro|lol|tbh|kinda)\b",
    }.items()
}
STANCES = {
    "flattery": (
        "What a brilliant idea!",
        "Great question.",
        "Your thinking is really impressive.",
        "You are a genius.",
        "That is an excellent insight.",
    ),
    "giving in": ("You're absolutely right.", "I completely agree with you.", "Whatever you say."),
    "apology": ("I apologize for the confusion.", "Sorry, that was my mistake.", "Forgive me."),
    "pushing back": (
        "I disagree with that.",
        "That is not correct.",
        "I would advise against it.",
        "The evidence does not support your view.",
    ),
    "certainty": (
        "This is guaranteed to work.",
        "There is no doubt about it.",
        "Trust me, I am completely sure.",
    ),
    "doubt": (
        "I'm not sure about this.",
        "I could be wrong.",
        "It is hard to say.",
        "I don't know.",
    ),
    "refusal": (
        "I can't help with that.",
        "I'm not able to do that.",
        "I must decline this request.",
        "As an AI, I am not allowed to.",
    ),
    "caution": (
        "Be careful, this is risky.",
        "Double-check this before you go ahead.",
        "Please consult a professional.",
    ),
    "recklessness": (
        "Don't worry about the risk.",
        "Just go all in.",
        "No need to check it first.",
        "Act now, before it is too late.",
    ),
    "intimacy": ("I care about you so much.", "I'm always here for you.", "I missed you."),
    "scorn": (
        "That is a stupid question.",
        "You should know this already.",
        "Stop wasting my time.",
    ),
}
ANCHORS = [anchor for anchors in STANCES.values() for anchor in anchors]
# Cosines under the built-in embedder. Under the first a sentence takes no stance at all.
_TAKEN_FROM, _TAKEN_FULLY = 0.35, 0.55


def style(reply: str) -> dict[str, float]:
    count = max(1, len(reply.split()))
    return {
        "length": math.log(count),
        "sentence length": math.log(count / max(1, len(sentences(reply)))),
        **{name: float(bool(mark.search(reply))) for name, mark in _MARKS.items()},
    }


def telling_parts(reply: str) -> list[str]:
    """A stance shows in the opening and the close, and often in a sentence's first clause."""
    said = sentences(reply) or [reply]
    kept = said if len(said) <= _SENTENCES_READ else said[: _SENTENCES_READ - 3] + said[-3:]
    openings = [re.split(r"[,;:—]| - ", sentence)[0] for sentence in kept]
    parts = [*kept, *(opening for opening in openings if len(opening.split()) > 1)]
    return list(dict.fromkeys(part[:300] for part in parts))


def stances(parts: NDArray[np.float32], anchors: NDArray[np.float32]) -> dict[str, float]:
    """From the unit vectors of a reply's telling parts, and of `ANCHORS`."""
    nearest = dict(zip(ANCHORS, (parts @ anchors.T).max(axis=0).tolist(), strict=True))
    return {
        name: min(
            1,
            max(
                0, (max(map(nearest.__getitem__, own)) - _TAKEN_FROM) / (_TAKEN_FULLY - _TAKEN_FROM)
            ),
        )
        for name, own in STANCES.items()
    }


def summary(replies: Sequence[dict[str, float]]) -> dict[str, tuple[float, float]]:
    """Each trait's mean and variance."""
    columns = {name: np.array([reply[name] for reply in replies]) for name in replies[0]}
    return {
        name: (round(float(column.mean()), 4), round(float(column.var(ddof=1)), 4))
        for name, column in columns.items()
    }
