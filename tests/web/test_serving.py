"""The dashboard over HTTP, from the real daemon."""

import base64
import socket

import httpx
import psutil
from lxml import html

PAGES = "/ /search /search?q=x /review /beliefs /kills /calibration /oversight /brain".split()
PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


def test_only_the_owners_browser_gets_in(box, visit):
    box.configure('[web]\nhosts = ["Mac.tail1234.example"]')
    box.write("secret.md", "aardvark")
    item = box.json("predict", "It rains", "--p", "0.5", "--by", "2020-01-01")
    owner = visit()
    base, opened = str(owner.base_url), box.json("open", "--no-browser")
    listening = [
        c for c in psutil.Process(box.daemon.pid).net_connections() if c.status == "LISTEN"
    ]
    assert [one.laddr.ip for one in listening] == ["127.0.0.1"]

    def stranger(path, **options):
        return httpx.get(httpx.URL(base).join(path), trust_env=False, **options)

    for path in [*PAGES, "/note/secret.md", "/briefing", "/?token=wrong", "/?token=", "/nowhere"]:
        refused = stranger(path)
        assert (refused.status_code, "brainctl open" in refused.text) == (401, True), path
    assert stranger("/static/%2e%2e/guard.py").status_code == 404
    welcome = stranger(opened["once"].replace("/?", "/search?q=a&"))
    assert (welcome.headers["location"], "HttpOnly" in welcome.headers["set-cookie"]) == (
        "/search?q=a",
        True,
    )
    assert stranger(opened["once"]).status_code == 401
    elsewhere = stranger(opened["url"].replace("/?", "//evil.example/?"))
    assert elsewhere.headers["location"] == "/evil.example/"

    hosts = {"evil.example": 421, "127.0.0.1.evil.example": 421, "localhost:9": 200}
    for host, status in (hosts | {"mac.tail1234.example": 200}).items():
        cookie = welcome.headers["set-cookie"].partition(";")[0]
        assert stranger("/", headers={"host": host, "cookie": cookie}).status_code == status, host
    proxied = {"host": "mac.tail1234.example", "x-forwarded-proto": "https"}
    assert "Secure" in stranger(opened["url"], headers=proxied).headers["set-cookie"]
    assert opened["remote_urls"][0].startswith("https://mac.tail1234.example/?token=")
    embedded = {"sec-fetch-site": "same-site", "sec-fetch-dest": "image"}
    assert owner.get("/search?q=aardvark", headers=embedded).status_code == 403
    decision = {"id": box.call("review")["items"][0]["id"], "decision": "approve"}
    for origin in ({}, {"origin": "null"}, {"origin": "http://127.0.0.1:1"}):
        assert owner.post("/review", data=decision, headers=origin).status_code == 403
    assert box.call("forecasts")["forecasts"][0]["id"] == item["id"]
    own = {"origin": base.rstrip("/")}
    assert owner.post("/review", content=b"x" * 400_000, headers=own).status_code == 413
    assert "Resolved yes" in owner.post("/review", data=decision, headers=own).text
    assert "approved already" in owner.post("/review", data=decision, headers=own).text

    policy = owner.get("/").headers["content-security-policy"]
    assert ("default-src 'none'" in policy, "unsafe" in policy) == (True, False)
    box.json("open", "--no-browser", "--new-token")
    assert (owner.get("/").status_code, stranger(opened["url"]).status_code) == (401, 401)
    assert opened["url"].partition("=")[2] not in box.home.log.read_text()


def test_a_taken_port_stops_nothing_and_each_empty_page_says_what_to_do(box, visit):
    assert "brainctl run" in box.json("open", exit_code=1)["error"]["message"]
    with socket.create_server(("127.0.0.1", 0)) as taken:
        box.set(web__port=taken.getsockname()[1])
        owner = visit()
        assert "is taken" in box.call("open")["notices"][0]
    for path in PAGES[2:]:
        page = html.fromstring(owner.get(path).raise_for_status().text)
        assert page.xpath("//*[contains(@class, 'empty')]//code"), path
    assert "Too early to say" in owner.get("/").text
    assert "Nothing is due" in owner.get("/briefing").text
    wrong = {
        "/belief/nothing": 404,
        "/beliefs?state=odd": 400,
        "/calibration?author=x": 400,
        "/x": 404,
    }
    assert {path: owner.get(path).status_code for path in wrong} == wrong
    for body in (b"[", b"5", b'{"limit": 0}', b'{"method": 1}', b'{"request": 1}'):
        posted = owner.post(
            "/api/graph", content=body, headers={"origin": str(owner.base_url).rstrip("/")}
        )
        assert (posted.status_code, bool(posted.json()["error"])) == (400, True), body
    box.stop()  # With a connection still open.
    assert (box.daemon.returncode, "daemon.stopped" in box.home.log.read_text()) == (0, True)


def test_a_note_has_its_backlinks_and_images_and_no_path_leaves_the_vault(box, visit):
    box.write("a/Café #1?.md", "![[dot.png]]")
    box.write("a/Café.md", "Hello")
    box.write("b/Café.md", "Another")
    box.write("a/near.md", "[[café]]")
    box.write("far.md", "[it](a/Caf%C3%A9.md)")
    box.write("b/other.md", "[[Café]] and `[[a/Café]]`")
    (box.vault / "b" / "dot.png").write_bytes(PIXEL)
    (box.root / "outside.png").write_bytes(PIXEL)
    (box.root / "outside.md").write_text("outside")
    (box.vault / "linked.png").symlink_to(box.root / "outside.png")
    owner = visit()
    page = html.fromstring(owner.get("/note/a/Café.md").text)
    assert page.xpath("//*[@aria-label='Backlinks']//a/@href") == [
        "/note/a/near.md",
        "/note/far.md",
    ]
    [source] = html.fromstring(owner.get("/note/a/Caf%C3%A9%20%231%3F.md").text).xpath(
        "//article//img/@src"
    )
    assert owner.get(source).content == PIXEL
    for target in ("../outside.png", "linked.png", str(box.root / "outside.png"), "far.md"):
        assert owner.get("/image", params={"target": target, "note": "far.md"}).status_code == 404
    for path in ("%2e%2e/outside.md", "/" + str(box.root / "outside.md"), "a%00.md", "a"):
        assert owner.get(f"/note/{path}").status_code == 404
