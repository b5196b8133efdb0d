"""Read a note as Obsidian does: frontmatter, title, aliases, tags and links."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any
from urllib.parse import unquote

import yaml

from brain_daemon.core import hypotheses, markdown, testimony
from brain_daemon.core.chunking import Chunk, chunks
from brain_daemon.core.daily_line import without_line
from brain_daemon.core.encoding import valid_unicode
from brain_daemon.core.markdown import outline, replace_block, without_marks
from brain_daemon.core.places import EXAM, is_conflict_copy
from brain_daemon.core.privacy import is_yes
from brain_daemon.core.testimony import Testimony
from brain_daemon.core.values import date_or_none
from brain_daemon.core.words import one_line

_FRONTMATTER = re.compile(r"\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.S | re.M)
_MAX_FRONTMATTER_CHARS = 64_000
_MAX_FRONTMATTER_NESTING = 50
_TOO_MUCH = "its frontmatter is too large or too deeply nested, and is read as text"
# A template's `created: {{date}}` is no YAML, and no fault either.
_TEMPLATE_FIELD = re.compile(r"\{\{[^{}\n]*\}\}|<%[^<\n]*%>")
_PRIVATE_LINE = re.compile(r"""(?im)^\W*private["']?\s*[:=]\s*["']?(\w*)""")
_TAG = re.compile(r"(?<!\S)#([\w/-]*[^\W\d][\w/-]*)")
_WIKILINK = re.compile(r"\[\[([^\[\]|#\n]*)[^\[\]\n]{0,300}\]\]")
_NOTE_LINK = re.compile(r"\]\(<?(?!\w+:)([^()#\n]{1,300}\.md)(?:#[^()\n]{0,300})?>?\)")
_INLINE_CODE = re.compile(r"`[^`\n]*`")
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_UNSEARCHED_PROPERTIES = frozenset(
    """title aliases alias tags tag cssclasses cssclass publish capture_id original
    source_type private""".split()
)


@dataclass(frozen=True)
class Note:
    title: str = ""  # Empty when the content gives none; the file's name then stands in.
    text: str = ""
    chunks: list[Chunk] = field(default_factory=list)
    aliases: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    capture_id: str | None = None
    problem: str | None = None
    date: str | None = None  # When it says that it was verified, or else written.
    domain: str | None = None
    is_narration: bool = False
    is_private: bool = False
    testimony: Testimony | None = None


def split_frontmatter(text: str) -> tuple[str | None, str]:
    found = _FRONTMATTER.match(text)
    return (found[1], text[found.end() :]) if found else (None, text)


def says_private(text: str) -> bool:
    """By its lines as well as its YAML, so that a slip elsewhere in the header exposes nothing."""
    header = split_frontmatter(text)[0]
    if header is None:
        header = text[:_MAX_FRONTMATTER_CHARS] if text.lstrip().startswith("---") else ""
    if "private" not in header.casefold():
        return False
    properties, problem = _properties(_TEMPLATE_FIELD.sub("", header).replace("\u00a0", " "))
    stated = _PRIVATE_LINE.findall(header) if problem else properties.get("private", [])
    return any(map(is_yes, stated))


def properties_and_body(text: str) -> tuple[dict[str, list[str]], str, str | None]:
    """And what is wrong with the frontmatter, which is then left in the body."""
    header, body = split_frontmatter(text)
    properties, problem = _properties(_TEMPLATE_FIELD.sub("", header or "").replace("\u00a0", " "))
    return properties, f"{header}\n{body}" if problem else body, problem


def parse(text: str, path: str = "") -> Note:
    """`text` must have Unix line ends. Broken YAML costs the note only its frontmatter."""
    if text.startswith(markdown.PAGE_MARK):  # It only mirrors what is indexed elsewhere.
        return Note()
    if path.startswith(EXAM.removesuffix(".md")) and (path == EXAM or is_conflict_copy(path)):
        return Note()  # Recall must not find the answers there.
    properties, body, problem = properties_and_body(without_line(text))
    # The brain's own remarks would make a note match the very belief that they warn of.
    for block in (markdown.GUIDE_BLOCK, markdown.DISPROOF_BLOCK, markdown.HYPOTHESES_BLOCK):
        body = replace_block(body, block, "")
    marked, body = body, without_marks(body)
    shape = outline(body)
    # Its heading alone would count for the very claim that the unread field may speak against.
    is_in_doubt = problem and "evidence_polarity" in (split_frontmatter(text)[0] or "")
    told = None if is_in_doubt else testimony.read(path, properties, marked, shape)
    if told and told.statements:
        problem = problem or next(testimony.faults(properties), None)
    if told and told.terms:
        problem = problem or next(hypotheses.faults(properties, shape), None)
    headline = told and told.headline
    days = (date_or_none(testimony.first(properties, key)) for key in ("verified", "date"))
    first = next((h.text for h in shape.headings[:1] if h.level == 1), "")
    title = one_line(" ".join(properties.get("title", [])) or first)[:300]
    prose = _INLINE_CODE.sub(
        "", "\n".join(line for at, line in enumerate(shape.lines) if at not in shape.literal_lines)
    )
    described = "\n".join(
        f"{key}: {', '.join(values)}"
        for key, values in properties.items()
        if values and key not in _UNSEARCHED_PROPERTIES
    )
    stated = properties.get("claim", []) if body.strip() else [described]
    return Note(
        title=title,
        text=f"{described}\n{body}",
        chunks=chunks(outline("\n".join(stated)), title) + chunks(shape, title),
        aliases=_distinct(_listed(properties, "aliases", "alias", ",")),
        tags=_distinct(
            _composed(tag).lstrip("#").casefold()
            for tag in _listed(properties, "tags", "tag", r"[,;\s]")
            + _TAG.findall(_composed(prose))
        ),
        links=_distinct(link_targets(f"{described}\n{prose}")),
        capture_id=next(iter(properties.get("capture_id", [])), None),
        problem=problem,
        date=next(filter(None, days), None),
        domain=testimony.domain_of(path, properties),
        is_narration=bool(
            headline.is_narration if headline else testimony.stated_narration(properties)
        ),
        is_private=says_private(text),
        testimony=told,
    )


def _composed(text: str) -> str:
    """An accent that is a character of its own is no letter, and would end a tag."""
    return unicodedata.normalize("NFC", text)


def _properties(header: str) -> tuple[dict[str, list[str]], str | None]:
    """Each property's values as text. Nothing is converted, so `title: no` stays "no"."""
    if not header.strip():
        return {}, None
    try:
        if len(header) > _MAX_FRONTMATTER_CHARS or _nesting(header) > _MAX_FRONTMATTER_NESTING:
            return {}, _TOO_MUCH
        loaded = yaml.load(header, _LOADER)
    except (yaml.YAMLError, UnicodeError) as error:
        if "maximum nesting" in str(error):  # The C scanner looks ahead, and may get there first.
            return {}, _TOO_MUCH
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 2}" if mark else ""
        return {}, f"its frontmatter is not valid YAML{where}, and is read as text"
    if loaded and not isinstance(loaded, dict):
        return {}, "its frontmatter is not a list of `key: value` lines, and is read as text"
    if any(size > 2 * _MAX_FRONTMATTER_CHARS for size in accumulate(_sizes(loaded or {}))):
        return {}, "its frontmatter's aliases unfold to too much, and it is read as text"
    return {
        valid_unicode(key).lower(): _texts(value) for key, value in (loaded or {}).items()
    }, None


def _nesting(header: str) -> int:
    """Measured on the event stream first, since deep nesting overflows the C loader's stack."""
    depth = deepest = 0
    for event in yaml.parse(header, _LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        deepest = max(deepest, depth)
        if deepest > _MAX_FRONTMATTER_NESTING:
            break
    return deepest


def _sizes(loaded: dict[str, Any]) -> Iterator[int]:
    for value in loaded.values():
        yield from (1 + len(item) for item in (value if isinstance(value, list) else [value]))


def _texts(value: Any) -> list[str]:
    """One level only: anchors can make a few lines of YAML unfold without end."""
    items = value[:200] if isinstance(value, list) else [value]
    texts = (one_line(valid_unicode(item[:2000])) for item in items if isinstance(item, str))
    return [text for text in texts if text not in ("", "null", "~")]


def _listed(properties: dict[str, list[str]], key: str, old_key: str, separator: str) -> list[str]:
    """Older vaults have singular keys, and lists written as one string."""
    values = properties.get(key, []) + properties.get(old_key, [])
    return re.split(separator, values[0]) if len(values) == 1 else values


def link_targets(text: str) -> Iterator[str]:
    for target in [*_WIKILINK.findall(text), *map(unquote, _NOTE_LINK.findall(text))]:
        yield target.strip(" \\").removesuffix(".md")


def _distinct(items: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, items))))
