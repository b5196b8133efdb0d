"""What a note's place in the vault makes it."""

import re

from brain_daemon.core.values import date_or_none

KILL_LIST = "memory/KILL_LIST.md"
FINDINGS = "memory/PERMANENT_FINDINGS.md"
HYPOTHESES_LIST = "memory/HYPOTHESES_ACTIVE.md"
LISTS = (KILL_LIST, FINDINGS, HYPOTHESES_LIST)
LESSONS = "memory/lessons"
IDENTITY = "memory/IDENTITY.md"
EXAM = "memory/EXAM.md"
NOW_PAGE = "live/NOW.md"
CRASHES_PAGE = "live/HOOK_CRASHES.md"
INBOX_PAGE = "live/INBOX.md"
DECAYED_PAGE = "live/DECAYED_BELIEFS.md"
FORECASTS_PAGE = "live/BRAIN_PREDICTIONS.md"
VERDICTS_PAGE = "live/BRAIN_VERDICTS.md"
BOTS_PAGE = "live/BOT_STATUS.md"
LIVE_BOTS = "config/brain-oversight-live-bots.txt"
PAGE_ARCHIVE = "live/archive"

# As Obsidian Sync, Dropbox, Nextcloud and Syncthing name them.
_CONFLICT_COPY = re.compile(
    r"conflicted copy|\(conflict(?:ed)?(?:\)| \d)|\.sync-conflict-|_conflict-\d", re.I
)
_NOT_KEPT_UP = re.compile(r"(?i)^(?:config|hypotheses)/|(?:^|/)[^/]*(?:templates?|archived?s?)/")
_LIST_OR_ITS_COPY = re.compile(r"KILL_LIST|PERMANENT_FINDINGS|HYPOTHESES_ACTIVE")


def _top(path: str) -> str:
    folder, slash, _ = path.partition("/")
    return folder.casefold() if slash else ""


def is_conflict_copy(path: str) -> bool:
    return bool(_CONFLICT_COPY.search(path))


def never_counts(path: str) -> bool:
    is_a_list = path != FINDINGS and bool(_LIST_OR_ITS_COPY.search(path))
    return _top(path) == "live" or is_conflict_copy(path) or is_a_list or path == EXAM


def names_a_list(text: str) -> bool:
    """Return whether a path or a command names the kill list, the findings or the hypotheses."""
    return any(path.rpartition("/")[2].casefold() in text.casefold() for path in LISTS)


def is_the_owners_to_keep(path: str) -> bool:
    """A note about their affairs, which may fall behind, and not a list, template or archive."""
    return not (never_counts(path) or path in LISTS or _NOT_KEPT_UP.search(path))


def day_in_the_name(path: str) -> str | None:
    found = re.search(r"\d{4}-\d\d-\d\d", path.rpartition("/")[2])
    return date_or_none(found[0]) if found else None


def is_read_for_claims(path: str) -> bool:
    return _top(path) in ("memory", "learning", "hypotheses")


def is_hypothesis(path: str) -> bool:
    return _top(path) == "hypotheses"


def feeds_promotion(path: str) -> bool:
    return _top(path) in ("memory", "learning") and path != FINDINGS


def learning_folder(path: str) -> str | None:
    steps = path.split("/")
    return steps[1] if len(steps) > 2 and _top(path) == "learning" else None
