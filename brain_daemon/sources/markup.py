"""HTML to markdown, keeping all of its text."""

import re

from markdownify import markdownify


def to_markdown(html: str) -> str:
    # Escaped underscores would hide names such as api_key from the secret scan, and from search.
    text = markdownify(
        html, heading_style="ATX", strip=["img"], escape_underscores=False, escape_asterisks=False
    )
    return re.sub(r"\n{3,}", "\n\n", text).strip()
