"""What the pages are given to show."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import html

from brain_daemon.core.graph import Edge, Graph, Node, Tie
from brain_daemon.core.links import Resolver
from brain_daemon.interfaces.web import charts, note_html, wording
from tests.support import bots


def rendered(body, **links):
    note = {"body": body, "title": "T", "path": "n.md", "links": links, "properties": {}}
    return html.fragment_fromstring(str(note_html.render(note, in_full=True).html), "div")


PIECES = [
    *"[ ] ( ) ![ [[ ]] ![[ | # \" ' < > ` == %% \\ > - x onerror= &lt; &#60;".split(),
    *[
        "\n",
        " ",
        "<script>",
        "<img src=x>",
        "javascript:a",
        "https://r.example/a.png",
        "//r.example",
    ],
    *["](", "data:image/png;base64,A", "|---:|\n", "[!note]", "[x]: ", "a.png", "```"],
]
TAGS = set("div p a span img mark em strong s code pre blockquote ul ol li br hr".split())
TAGS |= set("h1 h2 h3 h4 h5 h6 table thead tbody tr th td".split())


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_no_note_can_make_active_markup_or_load_anything_remote(body):
    for element in rendered(body, x='"><b>.md').iter():
        assert element.tag in TAGS
        assert set(element.attrib) <= set(
            "href rel target class id src alt loading title start".split()
        )
        assert element.get("src", "/image?").startswith("/image?")
        assert element.get("href", "#").lower().startswith(("#", "/note/", "https://", "mailto:"))


def test_a_note_reads_as_it_does_in_obsidian():
    page = rendered(
        "# T\n[[A#Part two|see]] [[Gone]] ==hot== %% aside %% `%% kept %%` <b>raw</b>\n"
        "![chart](https://r.example/c.png) [js](javascript:alert(1)) https://w.example/a.\n\n"
        "> [!danger] Careful\n\n- [x] done\n\n| a |\n|--:|\n| [[A\\|in a cell]] |\n",
        A="dir/A b.md",
    )
    assert page.xpath("//a/@href") == [
        "/note/dir/A%20b.md#h-part-two",
        "https://r.example/c.png",
        "https://w.example/a",
        "/note/dir/A%20b.md",
    ]
    assert page.xpath("//@class") == [
        "missing",
        "withheld",
        "callout grave",
        "task done",
        "right",
        "right",
    ]
    text = page.text_content()
    assert ("aside" in text, "%% kept %%" in text, "<b>raw</b>" in text) == (False, True, True)
    assert (page.xpath("//mark/text()"), page.xpath("//h1|//img")) == (["hot"], [])


def test_code_maths_footnotes_and_addresses_come_through_whole():
    page = rendered(
        '- item\n  ```\n  a = "%%d"\n  keep()\n  b = "%%s"\n  ```\n\n%%\ngone\n\ntoo\n%%\n'
        "$$\\{x\\}$$ (https://w.example/Foo_(bar)). 100%% sure\n\n[^1]: Source\n"
    )
    text = page.text_content()
    assert all(
        part in text for part in ('"%%d"\nkeep()', "$$\\{x\\}$$", "100%% sure", "[^1]: Source")
    )
    assert ("gone" in text, page.xpath("//a/@href")) == (False, ["https://w.example/Foo_(bar)"])
    note = {"body": "", "links": {"A": "A.md"}, "properties": {"see": ["[[A]]", "<b>"], "none": []}}
    shown = note_html.render(note, in_full=False).properties
    assert shown == {"see": '<a href="/note/A.md">A</a>, &lt;b&gt;'}


def test_the_filters_escape_what_they_mark():
    assert wording.with_code("<i> `<b>`") == "&lt;i&gt; <code>&lt;b&gt;</code>"
    assert (
        wording.with_hits("<Fees> amp &", "fee amp")
        == "&lt;<mark>Fees</mark>&gt; <mark>amp</mark> &amp;"
    )
    assert wording.as_prose("## Rule | [[a|price]] > 0.8") == "Rule price > 0.8"
    assert wording.changed("on 3 <May", "on 6 <May") == "on <mark>3 </mark>&lt;May"


@pytest.mark.parametrize(
    ("target", "source", "meant"),
    [
        ("note", "b/x.md", "Note.md"),
        ("Deep", "b/c/x.md", "b/c/Deep.md"),
        ("Deep", "x.md", "a/Deep.md"),
        ("c/deep", "x.md", "b/c/Deep.md"),
        ("../a/Deep.md", "b/x.md", "a/Deep.md"),
        ("z/Deep", "x.md", None),
    ],
)
def test_a_link_means_the_note_that_obsidian_opens(target, source, meant):
    assert (
        Resolver(["b/c/Deep.md", "a/Deep.md", "Note.md", "b/Note.md"]).resolve(target, source)
        == meant
    )


def test_an_overview_starts_with_what_is_at_stake_and_thins_out_links_only():
    names = [f"n{number}" for number in range(30)]
    nodes = [Node(name, "note", name, name, None, "plain") for name in names]
    links = [Edge(a, b, Tie.LINK) for a in names[:20] for b in names[:20]]
    evidence = [Edge(name, "kill", Tie.SUPPORT) for name in names[24:]]
    graph = Graph(
        [*nodes, Node("kill", "claim", "", "kill", None, "killed", True)], links + evidence
    )
    shown = graph.overview(20)
    assert (len(shown), shown[:7]) == (20, ["kill", *names[24:]])
    drawn = graph.edges_among(shown, None)
    assert set(evidence) <= set(drawn)
    assert len(drawn) <= 6 + 2 * 13
    assert sum("n0" in edge for edge in graph.edges_among(names[:20], "n0")) == 19


def test_a_day_with_no_snapshot_is_a_gap_in_the_trend():
    def point(value):
        return {"value": value, "state": "ok", "warn": 0.4, "critical": 0.7}

    history = [{"day": f"2026-04-{day}", "vitals": {"v": point(0.1)}} for day in (10, 11, 21)]
    chart = charts.trend("v", point(0.2), history, date(2026, 4, 22))
    assert [shape.path.count("L") for shape in chart.shapes if shape.style == "main"] == [1, 1]
    assert (chart.dots[-1].x, chart.dots[-1].title) == (100, "2026-04-22: 0.20")


async def test_a_kills_record_counts_its_comebacks_and_what_its_rule_saved(
    box, do, clock, no_models
):
    log, belief = bots.add_bot(box), "Entries above 80 cents have positive expected value"
    await do("kill", claim=belief, why="they lost", cost=212, rule="price > 0.8")
    box.write("idea.md", f"{belief}.")
    for number, (price, pnl) in enumerate([(0.9, -5), (0.5, -5), (0.85, 1), (0.95, -4)]):
        clock.advance(days=1)
        trade = {"id": number, "ts": clock().timestamp(), "price": price}
        await do("check_trade", bot="sniper", trade=trade)
        bots.append(log, trade, {"id": number, "pnl": pnl})
    await do("check", text=belief)
    await do("sync")
    [kill] = (await do("kill_records"))["kills"]
    assert (kill["comebacks"], kill["notes"], kill["vetoes"]) == (1, ["idea.md"], 3)
    assert kill["saved"]["value"] == 8
    days = (await do("savings", bot="sniper"))["days"]
    assert [(day["day"][-2:], day["total"]) for day in days] == [("23", 5), ("25", 4), ("26", 8)]


async def test_a_beliefs_course_and_its_place_in_the_graph(box, do, no_models):
    claim = "Fees are flat"
    box.note("for.md", "For", "See [[against]].", claim=claim, date="2026-03-01")
    box.note("against.md", "Against", claim=claim, date="2026-04-01", evidence_polarity="negative")
    now = (await do.claims())[claim]
    course = {
        day["day"]: day["confidence"] for day in (await do("belief_course", claim=claim))["days"]
    }
    assert (course["2026-02-28"], course["2026-03-01"]) == (0.5, pytest.approx(2 / 3))
    assert course["2026-03-31"] > 0.5 > course["2026-04-01"]
    assert course["2026-04-22"] == now["confidence"]

    box.note("zero.md", "Zero", claim="Tea is hot", date="0001-01-01")
    await do("sync")
    assert (await do("belief_course", claim="Tea is hot"))["days"][-1]["confidence"] == 0.5

    graph = await do("graph", focus="note:for.md")
    assert {(edge["source"], edge["kind"]) for edge in graph["edges"]} == {
        ("note:for.md", "link"),
        ("note:for.md", "support"),
        ("note:against.md", "contradiction"),
    }
    await do("kill", claim=claim, why="they are not")
    assert (await do("graph_find", query="FLAT fees"))["nodes"][0]["tone"] == "killed"
