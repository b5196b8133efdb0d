"""The words of a piece of HTML, for mail and feeds."""

import re

import lxml.html
from lxml.etree import ParserError

_BLOCKS = "p div br li tr td h1 h2 h3 h4 h5 h6 blockquote pre".split()


def text_of_html(markup: str, quote_mark: str = "") -> str:
    try:
        root = lxml.html.document_fromstring(re.sub(r"^\s*<\?xml[^>]*>", "", markup))
    except (ParserError, ValueError):
        return ""
    for unseen in root.xpath(".//script | .//style | .//head"):
        unseen.drop_tree()
    for quote in root.iter("blockquote"):
        quote.text = quote_mark + (quote.text or "")
    for block in root.iter(*_BLOCKS):
        block.text = f"\n{block.text or ''}"
        block.tail = f"\n{block.tail or ''}"
    return re.sub(r"\s*\n\s*", "\n", root.text_content()).strip()
