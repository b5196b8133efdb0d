import json
from pathlib import Path

import numpy as np
import psutil
import pytest

from brain_daemon.core.errors import UnavailableError
from brain_daemon.models.architecture import RELAPSE_ADAPTER
from brain_daemon.models.catalog import EMBEDDER, JUDGE, ModelFiles
from brain_daemon.models.nli import NliModel
from tests.support.sandbox import eventually


def judges(daemon):
    return [
        child
        for child in psutil.Process(daemon.pid).children()
        if "brain_daemon.models.nli" in child.cmdline()
    ]


def test_the_8_bit_judge_agrees_with_the_publishers_whatever_adapter_ran_before():
    model = NliModel(ModelFiles(JUDGE).folder)
    for row in json.loads((Path(__file__).parent / "data" / "judge_reference.json").read_text()):
        pair = row["premise"], row["hypothesis"]
        adapted, stock = (model.probabilities(name, *pair) for name in (RELAPSE_ADAPTER, None))
        np.testing.assert_allclose(stock, row["probabilities"], atol=0.1)
        assert adapted != stock


@pytest.mark.long
def test_the_judge_loads_on_demand_survives_being_killed_and_leaves_when_idle(box):
    box.set(models__judge_idle_seconds=2)
    daemon = box.start()
    box.call("kill", claim="Weekend spreads are tight enough for market making", why="wide")
    assert box.call("check", text="Lunch is on Friday")["matches"] == []
    assert judges(daemon) == []
    for _ in range(2):
        reply = box.call(
            "check", text="Market making works on weekends because spreads stay narrow"
        )
        assert (reply["method"], len(reply["matches"])) == ("judge", 1)
        [judge] = judges(daemon)
        if _ == 0:
            judge.kill()
    eventually(lambda: not judge.is_running())


def test_a_named_folder_must_hold_the_pinned_files(tmp_path):
    cached = ModelFiles(EMBEDDER).folder
    with pytest.raises(UnavailableError, match=r"models\.embedder_folder"):
        ModelFiles(EMBEDDER, tmp_path).require()
    (tmp_path / "onnx").symlink_to(cached / "onnx")
    tokenizer = (cached / "tokenizer.json").read_bytes()
    (tmp_path / "tokenizer.json").write_bytes(tokenizer)
    assert ModelFiles(EMBEDDER, tmp_path).require() == tmp_path
    (tmp_path / "tokenizer.json").write_bytes(tokenizer[::-1])
    with pytest.raises(UnavailableError, match="not the pinned file"):
        ModelFiles(EMBEDDER, tmp_path).require()


@pytest.mark.long
def test_a_model_is_downloaded_once_verified_and_never_asked_for_again(box, site):
    def serve(data, file):
        return lambda x: x.reply(data, etag=f'"{file.sha256}"', x_repo_commit=EMBEDDER.revision)

    routes = {f"/{EMBEDDER.repo}/resolve/{EMBEDDER.revision}/{f.name}": f for f in EMBEDDER.files}
    genuine = {
        path: (ModelFiles(EMBEDDER).folder / f.name).read_bytes() for path, f in routes.items()
    }
    box.env |= {
        "HF_HUB_CACHE": str(box.root / "cache"),
        "HF_ENDPOINT": site.url,
        "HF_HUB_OFFLINE": "0",
    }
    box.set(models__judge_folder=ModelFiles(JUDGE).folder)
    box.write("vet.md", "The puppy needed surgery.")
    assert "not downloaded yet" in box.json("ask", "puppy")["notices"][0]

    site.routes = {path: serve(genuine[path], f) for path, f in routes.items()}
    tokenizer = next(iter(routes))
    site.routes[tokenizer] = serve(genuine[tokenizer][::-1], routes[tokenizer])
    assert any("pinned hash" in problem for problem in box.json("sync")["problems"])

    site.routes[tokenizer] = serve(genuine[tokenizer], routes[tokenizer])
    assert box.json("sync")["problems"] == []
    site.requested.clear()
    box.json("init")
    assert box.json("ask", "dog operation")["hits"][0]["path"] == "vet.md"
    assert site.requested == []
