"""A URL's registrable domain, by the public suffix list that ships with tldextract."""

from functools import cache, lru_cache
from typing import TYPE_CHECKING

from brain_daemon.core.urls import host_of

if TYPE_CHECKING:
    from tldextract import TLDExtract


@cache
def _suffix_list() -> "TLDExtract":
    from tldextract import TLDExtract

    # With no URLs to fetch a newer list from, it never uses the network.
    return TLDExtract(cache_dir=None, suffix_list_urls=(), include_psl_private_domains=True)


def site_of(url: str | None) -> str | None:
    return _registrable(host_of(url)) if url else None


@lru_cache(maxsize=4096)
def _registrable(host: str) -> str:
    found = _suffix_list()(host)
    if found.ipv4 or ":" in host:
        return host
    return found.top_domain_under_public_suffix or ".".join(host.split(".")[-2:])
