"""The whole path on SmolLM2-135M, with MLX and a real Ollama. Each comparison is printed."""

import json
import math
from pathlib import Path

import pytest

from benchmarks.datasets import OWN, json_lines
from tests.support import lessons
from tests.support.real_ollama import SMOL, Server

pytestmark = pytest.mark.tune


@pytest.fixture
def server(box, tmp_path_factory):
    real = Server(tmp_path_factory.mktemp("ollama"))
    real.start()
    box.set(ollama__url=real.url, ollama__num_ctx=2048, retrieval__mode="keyword")
    box.set(tune__base=SMOL, tune__epochs=1)
    yield real
    real.stop()


def compare(box):
    result = box.json("tune", "compare")
    print("\n" + json.dumps(result))
    assert result["prompts"] >= 30
    return result


def served_leanings(server, pairs):
    """The log odds of the right first word, as Ollama's model gives them."""
    for pair in pairs:
        asked = [{"role": "user", "content": f"{pair['system']}\n\n{pair['prompt']}"}]
        system = "You are a helpful AI assistant named SmolLM, trained by Hugging Face"
        reply = server.client.chat(
            "brain-tuned",
            [{"role": "system", "content": system}, *asked],
            logprobs=True,
            top_logprobs=20,
            options={"num_predict": 1, "temperature": 0, "num_ctx": 2048},
        )
        odds = {top.token: top.logprob for top in reply.logprobs[0].top_logprobs}
        least = min(odds.values())
        yield (odds.get("Yes", least) - odds.get("No", least)) * (1 if pair["holds"] else -1)


def test_a_winner_is_served_by_ollama_and_rolled_back(box, server):
    lessons.with_a_pattern(box)
    box.start()
    trained = box.json("tune", "train")
    assert trained["last_loss"] < trained["first_loss"] == pytest.approx(math.log(2), abs=0.01)
    assert "untested" in box.run("tune", "promote").stderr
    assert compare(box)["outcome"] == "win"

    assert box.json("tune", "promote")["adapter"] == trained["adapter"]
    pairs = json_lines(Path(trained["path"], "test.jsonl"))
    [event] = box.json("event", "query", "--type", "tune.compared")["events"]
    measured, served = event["payload"]["leanings"], list(served_leanings(server, pairs))
    # What Ollama serves is what was compared: the same odds, as far as it lists them.
    capped = [max(-2, min(2, margin)) for margin in (*measured["adapter"], *served)]
    assert capped[len(pairs) :] == pytest.approx(capped[: len(pairs)], abs=0.5)

    assert box.json("tune", "rollback")["adapter"] is None
    assert list(served_leanings(server, pairs)) == pytest.approx(measured["base"], abs=0.5)
    assert "nothing to roll back" in box.run("tune", "rollback").stderr


def test_promotion_follows_the_result_on_unrelated_beliefs(box, server):
    cases = [case for name in OWN.glob("killed_*.jsonl") for case in json_lines(name)]
    kills = [(case["killed"], "it did not hold when it was tested") for case in cases]
    lessons.write(box, kills, [case["different"][0] for case in cases])
    box.json("tune", "train")
    has_won = compare(box)["outcome"] == "win"
    assert (box.run("tune", "promote").returncode == 0) == has_won
    assert bool(server.client.list().models) == has_won
