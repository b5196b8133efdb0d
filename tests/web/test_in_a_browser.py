import json
import signal
import subprocess
from contextlib import closing, contextmanager
from itertools import combinations

import pytest
from playwright.sync_api import expect

from tests.support.browser import chromium, screen
from tests.support.sandbox import Sandbox

pytestmark = pytest.mark.browser
widths = pytest.mark.parametrize("is_phone", [False, True], ids=["desktop", "phone"])
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The address that `demo --open` prints."""
    with closing(Sandbox(tmp_path_factory.mktemp("demo"))) as box:
        box.set(vault__path=box.vault)
        env = box.env | {"TMPDIR": str(box.root), "BROWSER": "true"}
        with subprocess.Popen(
            [box.command, "demo", "--open"], env=env, stdout=subprocess.PIPE
        ) as running:
            yield running.stdout.readline().decode().strip()
            running.send_signal(signal.SIGINT)
        assert (running.returncode, list(box.root.iterdir())) == (0, [])


@contextmanager
def looking_at(browser, url, is_phone):
    """It fails on any error in the console, and on any request to another address."""
    base, faults = url.partition("/?")[0], []
    with screen(browser, is_phone=is_phone) as context:
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on(
            "request", lambda request: request.url.startswith(base) or faults.append(request.url)
        )
        page.goto(url)
        assert page.url == f"{base}/"

        def go(path):
            assert page.goto(base + path).status == 200
            expect(page.locator("[aria-busy=true]")).to_have_count(0)
            assert (
                page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
            )

        yield page, go
    assert faults == []


@widths
def test_each_page_shows_the_demos_month(browser, demo, is_phone):
    with looking_at(browser, demo, is_phone) as (page, go):
        main = page.locator("main")
        go("/")
        expect(page.locator(".vital .plot path.main")).to_have_count(5)
        for words in ("overdue forecasts", "Month-end books", "workers running"):
            expect(main).to_contain_text(words)
        if is_phone:
            page.get_by_role("button", name="More").tap()
        page.get_by_role("link", name="Kill list").click()
        crowd = page.locator(".kill", has_text="against the crowd")
        for words in ("$1,840.00", "3 times", "Saved, on paper", "Old ideas.md"):
            expect(crowd).to_contain_text(words)

        go("/search")
        page.keyboard.type("betting against the crowd\n")
        expect(page.locator(".hit", has_text="Old ideas").first).to_contain_text(
            "Repeats a killed belief"
        )
        go("/note/Fee review.md")
        page.get_by_label("Backlinks").get_by_role("link", name="Sniper").click()
        expect(page.locator(".prose table")).to_contain_text("1,204")

        go("/search?q=funding+rates")
        page.locator(".hit .chip.established").first.click()
        expect(page.locator(".evidence li")).to_have_count(4)
        expect(page.locator(".plot")).to_have_count(2)
        expect(main).to_contain_text("Funding rates do not predict")
        go("/calibration")
        expect(page.locator(".plot .whisker")).to_have_count(10)
        expect(page.locator("#exam .plot, #truth .plot")).to_have_count(2)
        go("/oversight")
        expect(page.locator(".gates li")).to_have_count(5)
        expect(page.get_by_role("img", name="Dollars saved over time")).to_be_visible()
        go("/brain")
        expect(page.locator("#nodes [aria-label='Annual discounts reduce churn']")).to_be_visible()
        go("/beliefs?state=decayed")
        expect(main).to_contain_text("Stablecoin inflows")
        go("/review")
        expect(page.locator(".diff ins mark").first).to_be_visible()
        page.locator(".queue a", has_text="contradicts").click()
        expect(page.locator(".backing .evidence")).to_have_count(2)


def test_the_keyboard_reaches_pages_rows_and_the_dark_theme(browser, demo):
    with looking_at(browser, demo, False) as (page, go):

        def brightness():
            colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
            return int(colour.removeprefix("rgb(").partition(",")[0])

        go("/")
        page.keyboard.press("5")
        page.wait_for_url("**/beliefs")
        for key in ("j", "j", "k"):
            page.keyboard.press(key)
        expect(page.locator("[data-row]").first).to_be_focused()
        page.keyboard.press("?")
        expect(page.locator("#keys")).to_be_visible()
        page.keyboard.press("Escape")
        assert brightness() > 200
        page.emulate_media(color_scheme="dark")
        assert brightness() < 50
        page.keyboard.press("t")
        go("/kills")
        assert brightness() > 200
        page.keyboard.press("/")
        expect(page.get_by_label("Ask your notes")).to_be_focused()


@widths
def test_one_key_or_tap_decides(browser, box, no_models, is_phone):
    box.start()
    for number in range(4):
        box.call("predict", claim=f"It rains on day {number}", p=0.5, by="2020-01-01")
    with looking_at(browser, box.call("open")["url"], is_phone) as (page, go):
        go("/review")
        for left, button in enumerate(("Approve", "Reject", "Snooze")):
            expect(page.locator("header")).to_contain_text(f"1 of {4 - left}")
            page.wait_for_load_state()
            target = page.get_by_role("button", name=button)
            expect(target).to_be_in_viewport()
            target.tap() if is_phone else page.keyboard.press(button[0].lower())
        expect(page.get_by_role("status")).to_contain_text("It comes back on")
        page.wait_for_load_state()
        page.dispatch_event("body", "keydown", {"key": "a", "repeat": True})
        for key in ("?", "r", "Escape"):
            page.keyboard.press(key)
        page.go_back()
        expect(page.locator("main")).to_contain_text("That item no longer waits")
        page.keyboard.press("a")
        page.get_by_role("link", name="1 snoozed").click()
        expect(page.locator(".decision")).to_contain_text("day 2")
    outcomes = [one["outcome"] for one in box.call("forecasts", all=True)["forecasts"]]
    assert outcomes == ["yes", "no", None, None]


def test_hostile_text_stays_text_on_every_page(browser, box, site, no_models):
    attack = f'<img src="{site.url}/a" onerror="document.title=1"><script>document.title=1</script>'
    box.write(
        "evil.md",
        f"---\ntitle: {json.dumps('Evil ' + attack)}\nclaim: {json.dumps('Evil pays ' + attack)}\n"
        f"---\n{attack} ![x]({site.url}/b.png) ![[{site.url}/c.png]] [[other]]\n"
        f'<iframe src="{site.url}/d">',
    )
    box.write("other.md", "[[evil]]")
    (box.inbox / "page.html").write_text(
        f"<p>Evil captured &lt;script&gt;1&lt;/script&gt; {attack}</p>"
    )
    box.start()
    box.call("kill", claim="Evil wins " + attack, why=attack)
    box.call("predict", claim="Evil comes " + attack, p=0.5, by="2020-01-01")
    box.call("sync")
    belief = box.call("claims")["claims"][0]["id"]
    with looking_at(browser, box.call("open")["url"], False) as (page, go):
        pages = "/ /search?q=evil /note/evil.md /note/other.md /beliefs /kills /review"
        for path in [*pages.split(), f"/belief/{belief}", "/brain?focus=note:evil.md"]:
            go(path)
            expect(page.locator("main")).to_contain_text("Evil")
            expect(page.locator("main :is(img, script, iframe)")).to_have_count(0)
    assert site.requested == []


def labels(page):
    boxes = "all => all.map(one => one.getBoundingClientRect().toJSON())"
    return page.locator("#labels text:not(.off)").evaluate_all(boxes)


@widths
def test_the_graph_is_searched_focused_and_expanded_within_its_limit(
    browser, box, no_models, is_phone
):
    box.write("Index.md", " ".join(f"[[Topic {number}]]" for number in range(260)))
    for number in range(260):
        box.write(f"Topic {number}.md", f"[[Topic {number // 4}]]")
    box.start()
    box.call("sync")
    with looking_at(browser, box.call("open")["url"], is_phone) as (page, go):
        go("/brain")
        nodes, shown = page.locator("#nodes .node"), labels(page)
        assert len(shown) >= 10
        assert all(
            one["height"] >= 12 and one["right"] <= page.viewport_size["width"] for one in shown
        )
        assert not any(
            max(a["left"], b["left"]) + 2 < min(a["right"], b["right"])
            and max(a["top"], b["top"]) + 2 < min(a["bottom"], b["bottom"])
            for a, b in combinations(shown, 2)
        )
        spot = page.locator("#nodes [aria-label=Index]").bounding_box()
        press = page.touchscreen.tap if is_phone else page.mouse.click
        press(spot["x"] + spot["width"] / 2, spot["y"] + spot["height"] / 2)
        expect(page.locator("#chosen h2")).to_have_text("Index")

        counts = [nodes.count()]
        while len(counts) < 16 and page.locator("#expand").is_enabled():
            with page.expect_response("**/api/graph"):
                page.locator("#expand").click()
            expect(page.locator("#map")).to_have_attribute("aria-busy", "false")
            counts.append(nodes.count())
        assert counts[0] < counts[1] < max(counts) == (200 if is_phone else 261)

        page.get_by_label("Find a note or a belief").fill("topic 77")
        page.keyboard.press("Enter")
        expect(page.locator("#chosen h2")).to_have_text("Topic 77")
        expect(nodes).to_have_count(3)
        page.get_by_role("link", name="Open").click()
        expect(page.locator("h1")).to_have_text("Topic 77")
