import re
import tomllib
from pathlib import Path

import pytest

from brain_daemon.services import sourcing

EXAMPLE = (Path(__file__).parents[2] / "docs/sources.md").read_text().partition("## A source of")[2]


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", EXAMPLE, re.S)


@pytest.fixture
def install(box):
    """As pip would: the module, and beside it the metadata that declares the entry points."""

    def install(code, entry_points):
        folder = box.root / "site-packages"
        (metadata := folder / "plug_in-1.dist-info").mkdir(parents=True)
        (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: plug-in\nVersion: 1\n")
        [(group, named)] = entry_points.items()
        lines = [f"[{group}]", *(f"{name} = {target}" for name, target in named.items())]
        (metadata / "entry_points.txt").write_text("\n".join(lines))
        (folder / f"{next(iter(named.values())).partition(':')[0]}.py").write_text(code)
        box.env["PYTHONPATH"] = str(folder)

    return install


async def test_the_example_in_the_docs_works(sources, install):
    package, config = map(tomllib.loads, blocks("toml"))
    install(*blocks("python"), package["project"]["entry-points"])
    [(name, settings)] = config["sources"].items()
    todo = sources.write("todo.txt", "2026-04-18 Call the vet\n\n2026-04-19 Buy clams\nOops\n")
    await sources.add(name, **settings | {"location": todo})
    row = await sources.run(name)
    assert (row["error"], row["added"], len(row["faults"])) == (None, 2, 1)
    sources.write("todo.txt", "x 2026-04-21 2026-04-18 Call the vet\n2026-04-19 Buy clams\n")
    assert (await sources.run(name))["added"] == 1
    assert await sources.summaries() == ["Buy clams: open", "Call the vet: completed"]


async def test_a_reader_that_prints_dies_or_hangs_harms_no_other(sources, install, do, monkeypatch):
    code = """import os, time
from brain_daemon.sources.items import Item
def dies(source): os._exit(1)
def hangs(source): time.sleep(600)
def prints(source):
    os.write(1, b"noise")
    yield Item("a", "thing", "A thing")
"""
    kinds = {name: f"rough:{name}" for name in ("dies", "prints", "hangs")}
    install(code, {"brain_daemon.sources": kinds})
    for kind in kinds:
        await sources.add(kind, kind, sources.root)
    assert (await sources.run("dies"))["error"] == "its reader stopped before the end"
    assert (await sources.run("prints"))["added"] == 1
    monkeypatch.setattr(sourcing, "SILENCE_SECONDS", 0.3)
    assert (await sources.run("hangs"))["error"] == "its reader was silent for 0.3 s"
