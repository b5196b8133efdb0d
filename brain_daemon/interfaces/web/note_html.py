"""A note as HTML. Its own HTML stays text, and only the vault's own images load."""

import re
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import unquote, urlencode

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup

from brain_daemon.interfaces.web.wording import note_url
from brain_daemon.services.browsing.reading import IMAGE_TYPES

# A longer note is shown up to here at first, since the parser manages only a megabyte in seconds.
_OPENING_CHARS = 12_000
_WIKILINK = re.compile(r"(!?)\[\[([^\[\]\n]{1,600})\]\]")
_BARE_URL = re.compile(
    r"https?://(?:\([^\s<>()]*\)|[^\s<>()])*(?:\([^\s<>()]*\)|[^\s<>().,;:!?'\"\]])"
)
_MATHS = re.compile(r"\$\$[^$]{1,5000}\$\$")
_HIGHLIGHT = re.compile(r"==(?=\S)([^=\n]{1,500})==")
_ASIDE = re.compile(
    r"`[^`\n]*`|(?P<comment>%%)|(?P<mark><!-- (?:/?brain:|seal )[^\n>]{0,200}-->)"
    r"|^(?P<footnote>\[\^)",
    re.M,
)
_PROPERTIES_SHOWN, _VALUES_SHOWN = 40, 30
_CALLOUT = re.compile(r"\[!(\w+)\][+-]? ?")
_BOX = re.compile(r"\[(.)\] ")
_OUTWARD = re.compile(r"(?i)https?://|mailto:")
_GRAVE = ("danger", "error", "failure", "bug", "warning", "caution")


class Shown(NamedTuple):
    html: Markup
    is_whole: bool
    properties: dict[str, Markup]


def render(note: Mapping[str, Any], *, in_full: bool) -> Shown:
    body = note["body"]
    is_whole = in_full or len(body) <= 1.25 * _OPENING_CHARS
    if not is_whole:
        body = body[:_OPENING_CHARS].rpartition("\n")[0] or body[:_OPENING_CHARS]
    given = [item for item in note["properties"].items() if item[1]][:_PROPERTIES_SHOWN]
    properties = {
        key: Markup(", ").join(_value(note, value) for value in values[:_VALUES_SHOWN])
        for key, values in given
    }
    return Shown(
        Markup(_PARSER.render(_without_asides(body), {"note": note})), is_whole, properties
    )


def _value(note: Mapping[str, Any], value: str) -> Markup:
    if found := _WIKILINK.fullmatch(value):
        target, _, label = found[2].partition("|")
        return _link(note, target, label or target)
    return _with_bare_links(value)


def _without_asides(body: str) -> str:
    """Comments and the brain's marks go, but never from code. A footnote stays, as text."""
    if not any(sign in body for sign in ("%%", "<!--", "[^")):
        return body
    blocks = (t for t in _BLOCKS.parse(body) if t.type in ("fence", "code_block") and t.map)
    in_code = {line for token in blocks for line in range(*token.map or [0])}
    kept, line, scanned, since, is_hidden = [], 0, 0, 0, False
    for found in _ASIDE.finditer(body):
        line, scanned = line + body.count("\n", scanned, found.start()), found.start()
        if is_hidden:
            since, is_hidden = (found.end(), False) if "%%" in found[0] else (since, True)
        elif found.lastgroup and line not in in_code:
            kept.append(body[since : found.start()] + "\\[^" * (found.lastgroup == "footnote"))
            is_hidden = found.lastgroup == "comment"
            since = found.end()
    # A comment that never ends is none.
    return "".join(kept) + (f"%%{_without_asides(body[since:])}" if is_hidden else body[since:])


def _anchor(heading: str) -> str:
    """With a prefix, so that no heading can take an id of the page's own."""
    return "h-" + "-".join(re.findall(r"[^\W_]+", heading.casefold()))


def _link(note: Mapping[str, Any], target: str, label: str) -> Markup:
    name, _, heading = target.partition("#")
    fragment = f"#{_anchor(heading.rpartition('#')[2])}" if heading else ""
    path = note["links"].get(name.strip(" \\").removesuffix(".md"))
    if name and not path:
        return Markup('<span class="missing" title="Not a note of the vault">{}</span>').format(
            label
        )
    return Markup('<a href="{}{}">{}</a>').format(note_url(path) if path else "", fragment, label)


def _outward(url: str, label: str) -> Markup:
    return Markup('<a href="{}" rel="noreferrer noopener" target="_blank">{}</a>').format(
        url, label
    )


def _picture(note: Mapping[str, Any], target: str, label: str) -> Markup:
    if _OUTWARD.match(target):
        return Markup('<span class="withheld">Image not loaded: {}</span>').format(
            _outward(target, label or target)
        )
    if PurePosixPath(target).suffix.lower() not in IMAGE_TYPES:
        return _link(note, unquote(target), label or target)
    source = urlencode({"target": unquote(target), "note": note["path"]}, errors="replace")
    return Markup('<img src="/image?{}" alt="{}" loading="lazy">').format(source, label or target)


def _markup(html: Markup) -> Token:
    return Token("html_inline", "", 0, content=str(html))


def _wikilink(state: StateInline, silent: bool) -> bool:
    if not (found := _WIKILINK.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        target, _, label = found[2].replace("\\|", "|").partition("|")
        is_a_size = bool(found[1]) and label.replace("x", "").isdecimal()
        label = (label if not is_a_size else "") or target.lstrip("#").replace("#", " › ")
        make = _picture if found[1] else _link
        state.push("html_inline", "", 0).content = str(make(state.env["note"], target, label))
    state.pos = found.end()
    return True


def _maths(state: StateInline, silent: bool) -> bool:
    """As it is written: markdown would eat its backslashes."""
    if found := _MATHS.match(state.src, state.pos, state.posMax):
        if not silent:
            state.push("code_inline", "code", 0).content = found[0]
        state.pos = found.end()
    return found is not None


def _inline(tokens: list[Token], note: Mapping[str, Any]) -> Iterator[Token]:
    """Links lead to a note or out to the web, and nowhere else."""
    opened: Token | None = None
    for token in tokens:
        if token.type == "link_open":
            opened, href = token, str(token.attrs.pop("href"))
            name, _, heading = unquote(href).partition("#")
            if _OUTWARD.match(href):
                token.attrs |= {"href": href, "rel": "noreferrer noopener", "target": "_blank"}
            elif (path := note["links"].get(name.removesuffix(".md"))) or not name:
                token.attrs["href"] = (
                    note_url(path) if path else ""
                ) + f"#{_anchor(heading)}" * bool(heading)
            else:
                token.attrs["class"] = "missing"
        elif token.type == "link_close":
            opened = None
        elif token.type == "image":
            source = str(token.attrs["src"])
            is_nested = opened is not None and _OUTWARD.match(source)
            plain = Markup("{}").format(token.content or "image")
            yield _markup(plain if is_nested else _picture(note, source, token.content))
            continue
        elif token.type == "text" and opened is None and re.search("://|==", token.content):
            yield _markup(_with_bare_links(token.content))
            continue
        yield token


def _with_bare_links(text: str) -> Markup:
    def highlighted(plain: str) -> Markup:
        parts = enumerate(_HIGHLIGHT.split(plain))
        return Markup().join(
            Markup("<mark>{}</mark>").format(p) if at % 2 else p for at, p in parts
        )

    parts = enumerate(re.split(f"({_BARE_URL.pattern})", text))
    return Markup().join(
        _outward(part, part) if at % 2 else highlighted(part) for at, part in parts
    )


def _as_obsidian_shows_it(state: StateCore) -> None:
    tokens, note = state.tokens, state.env["note"]
    for at, token in enumerate(tokens):
        if style := token.attrs.pop("style", None):  # The policy allows no inline style.
            token.attrs["class"] = str(style).rpartition(":")[2]
        if token.type == "heading_open":
            token.attrs["id"] = _anchor(tokens[at + 1].content)
            is_the_title = at == 0 and tokens[1].content.strip() == note["title"]
            if is_the_title:  # The page has it already.
                token.hidden = tokens[at + 2].hidden = True
                tokens[at + 1].children = []
        if token.children:
            _open_with_a_mark(token.children, tokens[max(0, at - 2)])
            token.children = list(_inline(token.children, note))


def _open_with_a_mark(children: list[Token], holder: Token) -> None:
    """A callout's kind, or a task's box."""
    first = children[0]
    if holder.type == "blockquote_open" and (callout := _CALLOUT.match(first.content)):
        holder.attrs["class"] = "callout grave" if callout[1].lower() in _GRAVE else "callout"
        first.content = first.content[callout.end() :] or callout[1].capitalize()
    elif holder.type == "list_item_open" and (box := _BOX.match(first.content)):
        holder.attrs["class"] = "task" if box[1] == " " else "task done"
        first.content = first.content[box.end() :]


_BLOCKS = MarkdownIt("commonmark", {"html": False}).disable(["inline", "text_join"])
_PARSER = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable(
    ["table", "strikethrough"]
)
_PARSER.inline.ruler.before("link", "wikilink", _wikilink)
_PARSER.inline.ruler.before("escape", "maths", _maths)
_PARSER.core.ruler.push("obsidian", _as_obsidian_shows_it)
