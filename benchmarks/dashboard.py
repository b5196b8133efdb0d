"""The dashboard on the large real vault: each page's answer, and the graph in a browser."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from random import Random
from statistics import median
from urllib.parse import quote

import httpx

from benchmarks import datasets, sizes
from benchmarks.measuring import Figure, seconds
from tests.support.browser import chromium, screen
from tests.support.sandbox import Sandbox

_PAGES = "/ /search /beliefs /kills /review /calibration /oversight /brain".split()
_QUESTIONS = datasets.hub_questions()[:10]
_TRIES = 10
_NOTES = 200


def run(data: Path, keep: Path) -> Iterator[Figure]:
    with sizes.hub(data, keep) as brain:
        brain.start()
        yield from measure(brain)


def measure(brain: Sandbox) -> Iterator[Figure]:
    url = brain.call("open")["url"]
    base = url.partition("/?")[0]
    notes = sorted(brain.vault.rglob("*.md"), key=lambda path: (path.stat().st_size, path))
    chosen = [*Random(1).sample(notes, _NOTES), *notes[-_TRIES:]]
    asked = {path: [path] * _TRIES for path in _PAGES} | {
        f"{len(_QUESTIONS)} searches": [f"/search?q={quote(question)}" for question in _QUESTIONS],
        f"{_NOTES} notes, and the {_TRIES} largest": [
            f"/note/{quote(str(path.relative_to(brain.vault)))}" for path in chosen
        ],
    }
    with httpx.Client(base_url=base, trust_env=False) as client:
        client.get(url)

        def fetch(path: str) -> None:
            client.get(path).raise_for_status()

        for name, paths in asked.items():
            times = [1000 * seconds(partial(fetch, path)) for path in paths]
            figure = f"{max(times):.0f} ms ({median(times):.0f})"
            yield Figure(f"{name}: worst (p50)", figure, "≤ 200 ms", max(times) <= 200)
        took = seconds(lambda: client.get("/briefing", timeout=120).raise_for_status())
        yield Figure("The briefing, which fills in afterwards", f"{took:.1f} s")
    with chromium() as browser:
        for is_phone in (False, True):
            page = screen(browser, is_phone=is_phone).new_page()
            page.goto(url.replace("/?", "/kills?"))
            # An edit, so that the graph has to be built again.
            brain.write("New.md", f"Edited for the {is_phone} case")
            brain.call("sync")

            def draw() -> None:
                page.goto(f"{base}/brain")  # noqa: B023
                page.locator("#map[aria-busy=false] text:not(.off)").first.wait_for()  # noqa: B023

            took, where = seconds(draw), "a phone" if is_phone else "a desktop"
            yield Figure(
                f"The graph, built and drawn at {where}'s width",
                f"{took:.2f} s",
                "≤ 2 s",
                took <= 2,
            )
