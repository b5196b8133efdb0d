import yaml

from brain_daemon.core.note import split_frontmatter
from tests.sources.samples import mail, rss

LONG = " ".join(f"The walrus ate clam number {n} that morning." for n in range(400))
ATOM = """<feed xmlns="http://www.w3.org/2005/Atom"><title>Blog</title><entry><id>1</id>
<title>On Vec&lt;T&gt;</title><link href="/one"/><updated>2026-04-19T09:00:00Z</updated>
<content type="html">&lt;p&gt;Привет&lt;/p&gt;&lt;script&gt;x()&lt;/script&gt;</content>
</entry></feed>"""


def notes(box):
    found = [path.read_text() for path in sorted((box.vault / "learning").rglob("*.md"))]
    return [(yaml.safe_load(header), body) for header, body in map(split_frontmatter, found)]


async def test_a_feed_is_read_in_its_charset_and_a_page_in_its_place_is_a_failure(sources, site):
    served = "application/atom+xml; charset=koi8-r"
    site.routes["/feed"] = lambda e: e.reply(ATOM.encode("koi8-r"), content_type=served)
    await sources.add("blog", "feed", f"{site.url}/feed")
    assert [(await sources.run("blog"))["added"] for _ in range(2)] == [1, 0]
    [entry] = await sources.payloads()
    assert (entry["summary"], entry["text"]) == ("On Vec<T>", "Привет")
    assert (entry["url"], entry["private"]) == (f"{site.url}/one", False)
    site.routes["/feed"] = lambda e: e.reply("<html><body>Moved</body></html>")
    assert (await sources.run("blog"))["error"] == "it is neither RSS nor Atom"


async def test_a_feed_that_is_cut_short_says_so(sources):
    whole = rss(("One", "https://example.org/1", "a"), ("Two", "https://example.org/2", "b"))
    reply = await sources.read("feed.xml", whole[: whole.index("<item><title>Two")])
    assert (reply["added"], reply["notices"]) == (1, ["the feed is cut short"])


async def test_a_chosen_article_becomes_one_note_under_the_feeds_own_site(sources, site, box):
    feed = rss(
        ("Feeding time", "https://arxiv.org/abs/1", LONG),
        ("Otters", f"{site.url}/2", "Otters float. " * 30),
    )
    site.routes["/feed"] = lambda exchange: exchange.reply(feed)
    await sources.add("zoo", "feed", f"{site.url}/feed", distil=["WALRUS"], domain="animals")
    assert [(await sources.run("zoo"))["added"] for _ in range(2)] == [3, 0]
    [(properties, body)] = notes(box)
    assert (properties["domain"], properties["source_url"]) == ("animals", f"{site.url}/")
    assert "clam number 399" in body
    assert "private" not in properties


async def test_a_note_made_of_a_private_item_is_private(sources, box):
    await sources.add(
        "letters", "mail", sources.write("a.eml", mail("Hi", LONG[:400])), distil=True
    )
    await sources.run("letters")
    assert [properties["private"] for properties, _ in notes(box)] == [True]


async def test_a_watched_page_gives_its_text_and_then_what_changed(sources, site):
    page = "<html><head><title>Prices</title></head><body><p>We sell fish.</p><p>Cod is 4.</p>"
    site.routes["/"] = lambda exchange: exchange.reply(page, content_type="text/html")
    await sources.add("shop", "page", f"{site.url}/")
    assert [(await sources.run("shop"))["added"] for _ in range(2)] == [1, 0]
    page = page.replace("4", "5")
    await sources.run("shop")
    first, change = await sources.payloads()
    assert "We sell fish." in first["text"]
    assert (change["summary"], change["text"]) == ("Prices (changed)", "Cod is 5.")
