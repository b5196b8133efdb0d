"""The resolver is a fake, and no address but this test's own server is ever connected to."""

import gzip

import pytest

from brain_daemon.core.errors import BrainError, UnavailableError, UnreadableError
from brain_daemon.settings.schema import FetchSettings
from brain_daemon.sources import web


async def loopback(host):
    return ["127.0.0.1"]


async def fetch(site, path, **limits):
    settings = FetchSettings(allow_hosts=["allowed.test"], **limits)
    return await web.fetch(f"http://allowed.test:{site.port}{path}", settings, loopback)


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.2",
        "10.1.2.3",
        "192.168.0.1",
        "169.254.1.1",
        "100.64.0.1",
        "0.0.0.0",
        "224.0.0.1",
        "::1",
        "fe80::1%en0",
        "fd00::1",
        "::ffff:10.0.0.1",
        "64:ff9b::7f00:1",
        "2002:7f00:1::",
    ],
)
def test_local_and_private_addresses_are_not_public(address):
    assert not web.is_public(address)


def test_public_addresses_are():
    assert all(map(web.is_public, ["93.184.216.34", "2606:2800:220:1::1"]))


async def test_the_checked_address_is_the_one_connected_to_under_the_hosts_name(site):
    site.routes["/"] = lambda x: x.reply(
        gzip.compress(x.headers["host"].encode()), content_encoding="gzip"
    )
    body, _ = await fetch(site, "/")
    assert body == f"allowed.test:{site.port}".encode()


async def test_each_redirect_is_checked_again(site):
    site.routes["/out"] = lambda x: x.reply(
        "", 302, location=f"http://inner.test:{site.port}/secret"
    )
    site.routes["/file"] = lambda x: x.reply("", 302, location="file:///nothing")
    with pytest.raises(UnreadableError, match=r"inner\.test is a local or private address"):
        await fetch(site, "/out")
    with pytest.raises(UnreadableError, match="http and https"):
        await fetch(site, "/file")
    assert "/secret" not in site.requested


async def test_size_time_and_redirects_are_limited(site):
    site.routes = {
        "/loop": lambda x: x.reply("", 302, location="/loop"),
        "/big": lambda x: x.reply(b"x" * 200_000),
        "/bomb": lambda x: x.reply(gzip.compress(b"x" * 20_000_000), content_encoding="gzip"),
        "/slow": lambda x: x.hang(site.released),
    }
    with pytest.raises(UnreadableError, match="more than 2 redirects"):
        await fetch(site, "/loop", max_redirects=2)
    assert site.requested == ["/loop"] * 3
    for path in ("/big", "/bomb"):
        with pytest.raises(UnreadableError, match=r"larger than 0\.1 MB"):
            await fetch(site, path, max_mb=0.1)
    with pytest.raises(BrainError, match=r"longer than 0\.3 s"):
        await fetch(site, "/slow", timeout_seconds=0.3)


async def test_being_offline_does_not_count_against_a_link(do, box, site, no_models, monkeypatch):
    real = web.fetch

    async def offline(host):
        raise UnavailableError("offline")

    site.routes["/"] = lambda x: x.reply("Back online.")
    await do.open(fetch__allow_private=True)
    with monkeypatch.context() as patch:
        patch.setattr(web, "fetch", lambda url, settings: real(url, settings, offline))
        assert (await do("capture", url=f"{site.url}/"))["outcome"] == "queued"
        for _ in range(4):
            assert (await do("sync"))["waiting"] == [
                {"what": f"{site.url}/", "count": 1, "reason": "offline"}
            ]
    assert (await do("sync"))["counts"]["captures"] == 1
