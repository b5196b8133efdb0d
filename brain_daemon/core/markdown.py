"""A markdown text's structure: headings, code, and the blocks that the brain marks as its own."""

import re
from dataclasses import dataclass

from markdown_it import MarkdownIt

from brain_daemon.core.words import text_hash

_PARSER = MarkdownIt("commonmark").disable(["inline", "text_join"])
# Obsidian shows a heading that follows a tag such as <br>, which CommonMark would swallow.
_PARSER.disable("html_block")
_COMMENT = re.compile(r"^ {0,3}<!--(?:(?!<!--).)*?-->", re.S | re.M)
BLOCK_MARK = "<!-- brain:"
GUIDE_BLOCK = "guide"
DISPROOF_BLOCK = "disproof"
SUMMARY_BLOCK = "summary"
HYPOTHESES_BLOCK = "hypotheses"
PAGE_MARK = "<!-- brain:page"
FULL_TEXT = "## Full text"


@dataclass(frozen=True)
class Heading:
    line: int
    line_count: int  # Two or more when it is underlined rather than opened with "#".
    level: int
    text: str


@dataclass(frozen=True)
class Outline:
    lines: list[str]
    headings: list[Heading]
    literal_lines: frozenset[int]  # Inside a code fence or a comment.


def outline(text: str) -> Outline:
    """`text` must have Unix line ends."""
    # On a Mac, the key that types "#" is often still down for the space, which makes it no-break.
    tokens = _PARSER.parse(text.replace("#\u00a0", "# "))
    literal = {
        line
        for token in tokens
        if token.type == "fence" and token.map
        for line in range(*token.map)
    }
    line, counted_to = 0, 0
    for comment in _COMMENT.finditer(text):
        line += text.count("\n", counted_to, comment.start())
        counted_to = comment.start()
        if line not in literal:
            literal.update(range(line, line + comment.group().count("\n") + 1))
    headings = [
        Heading(
            token.map[0], token.map[1] - token.map[0], int(token.tag[1]), tokens[at + 1].content
        )
        for at, token in enumerate(tokens)
        if token.type == "heading_open"
        and token.map
        and token.level == 0
        and token.map[0] not in literal
    ]
    return Outline(text.split("\n"), headings, frozenset(literal))


def closing_fence(text: str) -> list[str]:
    """The line, if any, that ends a code fence left open, which would swallow what is appended."""
    for closing in ["", *dict.fromkeys(re.findall(r"(?m)^ {0,3}(`{3,}|~{3,})", text))]:
        shape = outline(f"{text}\n{closing}\n\n# end")
        if len(shape.lines) - 1 not in shape.literal_lines:
            return [closing] if closing else []
    return []


def marked_block(name: str, content: str) -> str:
    body = f"{content.strip()}\n" if content else ""
    return f"{BLOCK_MARK}{name} -->\n{body}<!-- /brain:{name} -->"


def replace_block(text: str, name: str, replacement: str) -> str:
    """Swap the first block of this name, marks included. Without one, the text stays as it is."""
    start = text.find(f"{BLOCK_MARK}{name} -->")
    closing = f"<!-- /brain:{name} -->"
    end = text.find(closing, start)
    return text if start < 0 or end < 0 else text[:start] + replacement + text[end + len(closing) :]


def with_block(text: str, name: str, content: str) -> str:
    """Fill the block of this name, or append one. If someone wrote in it, all it held stays too."""
    block, held = (
        marked_block(name, content and _sealed(content.strip())),
        block_content(text, name),
    )
    if held:
        is_ours = not held.strip() or held.strip() == _sealed(held.strip().rpartition("\n")[0])
        kept = re.sub(r"\n<!-- seal \w+ -->", "", held).strip()
        return replace_block(text, name, block if is_ours else f"{kept}\n\n{block}")
    if not content:
        return text
    # A lone opening mark would pair with our closing one, and swallow what lies between.
    opened = text.replace(f"{BLOCK_MARK}{name} -->", "").removesuffix("\n")
    return "\n".join([opened, *closing_fence(opened), "", block, ""])


def _sealed(content: str) -> str:
    """Spacing does not count, since editors and formatters change it."""
    return f"{content}\n<!-- seal {text_hash(''.join(content.split()))[:8]} -->"


def block_content(text: str, name: str) -> str:
    opened = text.partition(f"{BLOCK_MARK}{name} -->")[2]
    content, closed, _ = opened.partition(f"<!-- /brain:{name} -->")
    return content if closed else ""


def captured_text(body: str) -> str:
    """What a capture's source said, without what the brain put above it."""
    below_summary = body.split(f"<!-- /brain:{SUMMARY_BLOCK} -->", 1)[-1]
    return below_summary.strip().removeprefix(FULL_TEXT).strip()


def without_marks(text: str) -> str:
    return re.sub(r"(?m)^<!-- /?brain:\w+ -->$", "", text)


# Code such as `Vec<String>` stays as it is: with no attribute, a tag can load or run nothing.
_ACTIVE_MARKUP = re.compile(
    r"(?P<code>`(?![^`]*(?i:script|style))[\w <>:,&()*.]{1,80}>[\w ,()*.]{0,40}`)"
    r"|<(?!https?://[^\s<>]*>)(?=[A-Za-z!/?%])"
)
_PLUGIN_FENCE = re.compile(
    r"(?<![`~])(`{3,}+|~{3,}+)[ \t]*+(?=dataview|js-engine|run-|meta-bind|query|tasks)", re.I
)


def inert(text: str) -> str:
    """Make foreign text safe to show in a note: no HTML, embeds, plugin code or forged marks."""
    shape = outline(_PLUGIN_FENCE.sub(r"\1text ", text).replace("<!--", "&lt;!--"))
    lines = [
        line if number in shape.literal_lines else inert_line(line)
        for number, line in enumerate(shape.lines)
    ]
    # Templater runs its tags even inside code.
    return "\n".join(lines).replace("<%", "&lt;%")


def inert_line(line: str) -> str:
    without_embeds = re.sub(
        r"!(?=\[)", "! ", _ACTIVE_MARKUP.sub(lambda found: found["code"] or "&lt;", line)
    )
    return re.sub(r"`(?=\$?=)", "` ", without_embeds)
