"""One spelling for each web page, so that it counts as one source however it is cited."""

import re
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

_URL = re.compile(r"https?://[^\s<>\"'\])|]+", re.I)
_MIRROR = re.compile(r"^(?:www\d?|m|mobile|amp)\.(?=.+\.)")
_TRACKING = re.compile(
    r"utm_.*|fbclid|gclid|dclid|msclkid|mc_[ce]id|igshid|ref|ref_src|ref_url|si|amp|_ga", re.I
)
_SAME_PAGE = re.compile(r"(?:/amp|/index\.html?)?/?$")
_ARXIV = re.compile(r"^/(?:abs|pdf|html)/(.+?)(?:v\d+)?(?:\.pdf)?$")


def canonical_url(url: str) -> str | None:
    """Host, path and query, less what does not choose the page. None when it is no web address."""
    cited = next(iter(urls_in(url)), url.strip())
    try:
        parts = urlsplit(cited if "://" in cited else f"//{cited}")
        host, port = _MIRROR.sub("", (parts.hostname or "").rstrip(".")), parts.port
    except ValueError:
        return None
    if not host or " " in host or ("://" not in cited and "." not in host):
        return None
    path = _SAME_PAGE.sub("", unquote(parts.path), count=1)
    if host == "arxiv.org":
        path = _ARXIV.sub(r"/abs/\1", path)
    pairs = parse_qsl(parts.query, keep_blank_values=True)
    query = urlencode(sorted(pair for pair in pairs if not _TRACKING.fullmatch(pair[0])))
    place = "x.com" if host == "twitter.com" else f"[{host}]" if ":" in host else host
    return (
        place
        + (f":{port}" if port not in (None, 80, 443) else "")
        + path
        + "?" * bool(query)
        + query
    )


def host_of(url: str) -> str:
    return urlsplit(f"//{canonical_url(url) or ''}").hostname or ""


def urls_in(text: str) -> list[str]:
    bare = text.strip()
    if bare.lower().startswith(("http://", "https://")) and len(bare.split()) == 1:
        return [bare]  # With nothing around it, its brackets and quotes are its own.
    return [url.rstrip(".,;:") for url in _URL.findall(text)]
