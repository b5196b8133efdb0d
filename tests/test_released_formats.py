"""A home that a released brain wrote opens whole. Never rewrite one: add the next format's."""

import json
import shutil
from pathlib import Path

import pytest

from brain_daemon.models.catalog import EMBEDDER, ModelFiles

HOMES = sorted((Path(__file__).parent / "data").glob("format_*"))


def within(old, new):
    """A reply may have gained fields since."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: within(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [within(*pair) for pair in zip(old, new, strict=True)]
    return pytest.approx(new) if isinstance(new, float) else new


def notes_in(vault):
    owners = (path for path in vault.rglob("*.*") if "live" not in path.relative_to(vault).parts)
    return {path.relative_to(vault): path.read_bytes() for path in owners}


@pytest.mark.parametrize("stored", HOMES, ids=lambda path: path.name)
async def test_it_answers_as_it_did_when_it_was_written(do, box, stored):
    shutil.rmtree(box.vault)
    shutil.copytree(stored, box.root, dirs_exist_ok=True)
    box.env |= {"HF_HUB_CACHE": str(ModelFiles(EMBEDDER).folder.parents[2]), "HOME": str(box.root)}
    await do("sync")

    for method, then in json.loads((stored / "replies.json").read_text()).items():
        now = await do(method, **then["params"])
        assert within(then["reply"], now) == then["reply"], method
    assert notes_in(box.vault) == notes_in(stored / "vault")
    assert (await do.paths("what did the dog need"))[0] == "diary/monday.md"
    checked = await do("check_trade", bot="sniper", trade={"id": "3", "price": 0.95, "stake": 1})
    assert checked["verdict"] == "veto"
