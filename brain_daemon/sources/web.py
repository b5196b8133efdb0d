"""Fetch a URL that the owner dropped, within limits and away from private addresses."""

import errno
import ipaddress
import socket
import zlib
from collections.abc import Awaitable, Callable

import anyio
import httpx

from brain_daemon import __version__
from brain_daemon.core.errors import BrainError, UnavailableError, UnreadableError
from brain_daemon.settings.schema import FetchSettings
from brain_daemon.sources.document import Origin

Resolver = Callable[[str], Awaitable[list[str]]]
_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_OFFLINE = (errno.ENETUNREACH, errno.ENETDOWN, errno.EHOSTUNREACH)
_HEADERS = {"User-Agent": f"brain/{__version__}", "Accept-Encoding": "gzip"}


async def system_resolver(host: str) -> list[str]:
    try:
        found = await anyio.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (socket.gaierror, UnicodeError) as error:
        raise UnavailableError(f"cannot look up {host}: offline, or no such host") from error
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address.partition("%")[0])
    if isinstance(ip, ipaddress.IPv6Address):
        translated = ipaddress.IPv4Address(int(ip) & 0xFFFFFFFF) if ip in _NAT64 else None
        if inner := ip.ipv4_mapped or ip.sixtofour or translated:
            return is_public(str(inner))
        if ip.is_site_local or ip.is_reserved:
            return False
    return ip.is_global and not ip.is_multicast


async def fetch(
    url: str, settings: FetchSettings, resolve: Resolver = system_resolver
) -> tuple[bytes, Origin]:
    """UnreadableError is final, UnavailableError means offline, and BrainError may pass."""
    try:
        with anyio.fail_after(settings.timeout_seconds):
            return await _follow(httpx.URL(url), settings, resolve)
    except TimeoutError:
        limit = f"{settings.timeout_seconds:g} s (fetch.timeout_seconds)"
        raise BrainError(f"the fetch took longer than {limit}") from None
    except (httpx.InvalidURL, UnicodeError) as error:
        raise UnreadableError(f"not a valid URL ({error})") from error
    except zlib.error as error:
        raise UnreadableError("the server's compressed reply is damaged") from error
    except httpx.HTTPError as error:
        if _is_offline(error):
            raise UnavailableError("the network is unreachable") from error
        raise BrainError(f"the fetch failed ({str(error) or type(error).__name__})") from error


async def _follow(
    url: httpx.URL, settings: FetchSettings, resolve: Resolver
) -> tuple[bytes, Origin]:
    context = await anyio.to_thread.run_sync(httpx.create_ssl_context)
    for _ in range(settings.max_redirects + 1):
        addresses = await _allowed_addresses(url, settings, resolve)
        # No proxy, which would resolve the name itself. A client for each hop, so that no
        # connection or cookie is shared between two names on one address.
        async with httpx.AsyncClient(verify=context, trust_env=False, timeout=None) as client:
            response = await _get(client, url, addresses)
            if response.has_redirect_location:
                url = url.join(response.headers["location"])
                continue
            if not response.is_success:
                passing = response.is_server_error or response.status_code in (408, 429)
                said = f"the server answered {response.status_code} {response.reason_phrase[:40]}"
                raise (BrainError if passing else UnreadableError)(said)
            shown = str(url.copy_with(userinfo=b"", fragment=None))
            body = await _body(response, settings.max_mb)
            return body, Origin(shown, shown, response.headers.get("content-type"))
    raise UnreadableError(f"more than {settings.max_redirects} redirects (fetch.max_redirects)")


async def _allowed_addresses(
    url: httpx.URL, settings: FetchSettings, resolve: Resolver
) -> list[str]:
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65535:
        raise UnreadableError("only valid http and https URLs are fetched")
    addresses = await resolve(url.raw_host.decode())
    allowed = settings.allow_private or url.host in map(str.lower, settings.allow_hosts)
    if not allowed and not all(map(is_public, addresses)):
        raise UnreadableError(
            f"{url.host} is a local or private address; to fetch it, add it to fetch.allow_hosts"
        )
    return addresses


async def _get(client: httpx.AsyncClient, url: httpx.URL, addresses: list[str]) -> httpx.Response:
    """Connect to the very address that was checked: a second look-up could give another."""
    request = client.build_request(
        "GET",
        url.copy_with(host=addresses[0]),
        headers={**_HEADERS, "Host": url.netloc.decode()},
        extensions={"sni_hostname": url.raw_host.decode()},
        timeout=httpx.Timeout(None, connect=5 if addresses[1:] else None),
    )
    try:
        return await client.send(request, stream=True)
    except (httpx.ConnectError, httpx.ConnectTimeout):
        if not addresses[1:]:
            raise
        return await _get(client, url, addresses[1:])


async def _body(response: httpx.Response, max_mb: float) -> bytes:
    """Unpacked here, since httpx puts no bound on what one compressed piece may grow to."""
    limit = int(max_mb * 1e6)
    packed = response.headers.get("content-encoding", "").lower() in ("gzip", "x-gzip", "deflate")
    unpacker = zlib.decompressobj(zlib.MAX_WBITS | 32)
    body = bytearray()
    async for piece in response.aiter_raw():
        body += unpacker.decompress(piece, limit + 1 - len(body)) if packed else piece
        if max(len(body), response.num_bytes_downloaded) > limit:
            raise UnreadableError(f"it is larger than {max_mb:g} MB (fetch.max_mb)")
    return bytes(body)


def _is_offline(error: BaseException | None) -> bool:
    if error is None:
        return False
    return getattr(error, "errno", None) in _OFFLINE or _is_offline(
        error.__cause__ or error.__context__
    )
