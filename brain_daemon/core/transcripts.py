"""Read a Claude Code transcript: who said what, without tools' output or injected context."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from brain_daemon.core.encoding import line_text, valid_unicode

CONTEXT_TAG = "brain-context"
_OUR_CONTEXT = re.compile(rf"<{CONTEXT_TAG}>.*?(?:</{CONTEXT_TAG}>|\Z)", re.S)
_HARNESS = re.compile(
    r"<((?:system|command|local-command|bash|ide|task|user-prompt)[-_][\w-]+)>.*?(?:</\1>|\Z)", re.S
)
_CODE = re.compile(r"^ *(```|~~~).*?(?:^ *\1|\Z)", re.S | re.M)


class Turn(NamedTuple):
    role: str  # "user", "assistant", "tool", or "brain" for what the brain itself put in.
    text: str
    tool_uses: tuple[str, ...] = ()
    # The notes that its tools named, and "brainctl" if one ran that, which shows everything.
    touched: frozenset[str] = frozenset()


# Stands for a line that was too long to read, which may have shown any note.
UNREAD = Turn("tool", "", touched=frozenset({"brainctl"}))


def turns(lines: Iterable[bytes]) -> Iterator[Turn]:
    """The format is not stable, so a line that does not fit is passed over."""
    for line in lines:
        if not (row := row_of(line)):
            continue
        if CONTEXT_TAG.encode() in line:
            yield Turn("brain", " ".join(_OUR_CONTEXT.findall(json.dumps(row, ensure_ascii=False))))
        if b'"tool_' in line and (touched := _touched(json.dumps(row, ensure_ascii=False))):
            yield Turn("tool", "", touched=touched)
        if turn := _turn(row):
            yield turn


def row_of(line: bytes) -> dict[str, Any] | None:
    try:
        row = json.loads(line_text(line))
    except (ValueError, RecursionError):
        return None
    return row if isinstance(row, dict) else None


def blocks_in(row: dict[str, Any]) -> list[dict[str, Any]]:
    content = message.get("content") if isinstance(message := row.get("message"), dict) else None
    listed = content if isinstance(content, list) else [{"type": "text", "text": content}]
    return [block for block in listed if isinstance(block, dict)]


def request_in(row: dict[str, Any]) -> str:
    return turn.text if row.get("type") == "user" and (turn := _turn(row)) else ""


def reply_in(row: dict[str, Any]) -> str:
    """The assistant's own words, without code and without the harness's reports of errors."""
    is_its_own = row.get("type") == "assistant" and not row.get("isApiErrorMessage")
    return prose(turn.text).strip() if is_its_own and (turn := _turn(row)) else ""


def _touched(line: str) -> frozenset[str]:
    names = (line[max(0, at.start() - 200) : at.end()] for at in re.finditer(r"\.md\b", line))
    ran = ["brainctl"] * bool(re.search(r"brainctl (?!review --json --no-private|review \w)", line))
    return frozenset([*(name.rpartition("/")[2].casefold() for name in names), *ran])


def has_touched(said: Iterable[Turn], private_paths: Collection[str]) -> bool:
    """By file name alone, which errs toward hiding."""
    names = (*(path.rpartition("/")[2].casefold() for path in private_paths), "brainctl")
    return bool(private_paths) and any(
        name.endswith(names) for turn in said for name in turn.touched
    )


def _turn(row: dict[str, Any]) -> Turn | None:
    role, blocks = row.get("type"), blocks_in(row)
    is_aside = any(row.get(flag) for flag in ("isMeta", "isSidechain", "isCompactSummary"))
    if role not in ("user", "assistant") or is_aside or not isinstance(row.get("message"), dict):
        return None
    said = (b.get("text") for b in blocks if b.get("type") == "text")
    text = "\n\n".join(valid_unicode(part) for part in said if isinstance(part, str))
    uses = tuple(str(block.get("id")) for block in blocks if block.get("type") == "tool_use")
    return Turn(role, _HARNESS.sub("", _OUR_CONTEXT.sub("", text)).strip(), uses)


def prose(text: str) -> str:
    return _CODE.sub("", text)


def leading_to(said: Iterable[Turn], tool_use: str | None) -> tuple[str, str]:
    """The user's last words before that tool's use, and the assistant's since."""
    asked, explained = "", ""
    for turn in said:
        if turn.text and turn.role == "user":
            asked, explained = turn.text, ""
        elif turn.text and turn.role == "assistant":
            explained = turn.text
        if tool_use in turn.tool_uses:
            return asked, explained
    return ("", "") if tool_use else (asked, explained)
