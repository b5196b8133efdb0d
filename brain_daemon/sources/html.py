"""Web pages: the article, without the site around it."""

import re

import trafilatura
from lxml.html import tostring

from brain_daemon.core.errors import UnreadableError
from brain_daemon.sources.document import Document
from brain_daemon.sources.markup import to_markdown

# Pages this short are kept whole: there is little to strip, and much to lose by a wrong guess.
_SHORT_PAGE_CHARS = 1500
_MAX_TAGS = 1_000_000
_FURNITURE = "//script | //style | //noscript | //template | //nav | //footer | //svg | //head"


def read(html: str) -> Document:
    if html.count("<") > _MAX_TAGS:
        raise UnreadableError(f"the page has more than {_MAX_TAGS:,} tags; save it as text")
    # lxml refuses text that still declares an encoding, and trafilatura a bare fragment.
    html = re.sub(r"^\s*<\?xml[^>]*>", "", html)
    if "<html" not in html.lower():
        html = f"<html><body>{html}</body></html>"
    page = trafilatura.load_html(html)
    if page is None:
        raise UnreadableError("the page has no readable text")
    described = trafilatura.extract_metadata(html, extensive=False)
    for element in page.xpath(_FURNITURE):
        element.drop_tree()
    is_short = len(" ".join(page.text_content().split())) <= _SHORT_PAGE_CHARS
    article = None if is_short else _article(html)
    text = article or to_markdown(tostring(page, encoding="unicode"))
    if not text.strip():
        raise UnreadableError("the page has no readable text; it may need JavaScript to show any")
    stated = {"author": described.author, "published": described.date, "url": described.url}
    return Document("html", text, described.title or "", {k: v for k, v in stated.items() if v})


def _article(html: str) -> str:
    text = trafilatura.extract(
        html, output_format="markdown", include_comments=False, favor_recall=True
    )
    # It keeps these as tags, since markdown has nothing for them. Footnote marks are only noise.
    return re.sub(r"<sup>(?:\\?\[\w{1,4}\\?\])+</sup>|</?(?:sup|sub|u)>", "", text or "")
