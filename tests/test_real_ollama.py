"""Against a real Ollama that these tests start. Its tiny model proves only the protocol."""

import re
from contextlib import suppress
from pathlib import Path

import anyio
import numpy as np
import pytest
from huggingface_hub import snapshot_download

from brain_daemon.core.errors import UnavailableError
from brain_daemon.core.queueing import Priority
from brain_daemon.models import prompts
from brain_daemon.models.ollama import BadReplyError
from tests.support.beliefs import WEEKEND, agree
from tests.support.real_ollama import SMOL, Server
from tests.support.sandbox import eventually
from tests.support.world import World

pytestmark = pytest.mark.ollama

MODELS = {
    "minilm": "sentence-transformers/all-MiniLM-L6-v2",
    "smol": SMOL,
}
TEXT = "Fees took three cents of every dollar that the bot staked in March. " + " ".join(
    f"On day {day} the bot paid {day + 2} dollars in fees to the exchange." for day in range(1, 10)
)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    real = Server(tmp_path_factory.mktemp("ollama"))
    real.start()
    try:
        for name, repo in MODELS.items():
            folder = Path(snapshot_download(repo, allow_patterns=["*.json", "model.safetensors"]))
            parts = [path for path in folder.rglob("*") if path.suffix in (".json", ".safetensors")]
            real.client.create(
                name, files={str(p.relative_to(folder)): real.client.create_blob(p) for p in parts}
            )
        yield real
    finally:
        real.stop()


@pytest.fixture(autouse=True)
def configured(box, server):
    box.set(ollama__url=server.url, ollama__num_ctx=4096, ollama__generate_on_battery=True)
    box.set(
        models__embed="minilm",
        models__distil="smol",
        models__reason="smol",
        ollama__cooldown_seconds=1,
    )


async def test_ollamas_vectors_are_the_built_in_embedders(do):
    models = (await do.open()).models
    texts = ["The puppy needed surgery.", "Fees eat the edge."]
    np.testing.assert_allclose(
        await models.embedder.passages(texts), await models.built_in.passages(texts), atol=2e-3
    )


def test_the_daemon_rides_out_an_outage(box, server):
    assert sorted(box.json("init")["ollama_models"]) == ["minilm:latest", "smol:latest"]
    server.stop()
    try:
        box.start()
        box.write("vet.md", "The puppy needed surgery.")
        eventually(lambda: box.call("ask", query="puppy")["hits"])
        assert box.call("ask", query="dog operation")["mode"] == "keyword"
    finally:
        server.start()
    eventually(
        lambda: (
            [hit["path"] for hit in box.call("ask", query="dog operation")["hits"]][:1]
            == ["vet.md"]
        )
    )


async def test_a_capture_is_summarised_and_only_real_quotes_are_kept(do, box):
    note = box.vault / (await do("capture", text=TEXT))["path"]
    standing = await do("sync")
    assert (standing["waiting"], standing["problems"]) == ([], [])
    assert "*(by smol)*" in note.read_text()
    [event] = (await do("query_events", type="capture.summarised"))["events"]
    assert all(
        quote.lower().strip(". ") in TEXT.lower() for quote in event["payload"]["claims"].values()
    )


async def test_an_answer_cites_a_real_note_or_is_withheld_with_the_reason(do, box):
    box.write("fees.md", "The exchange charges a fee of two percent.")
    reply = await do("ask", query="What is the fee?", answer=True, limit=1)
    if reply["answer"]:
        assert reply["answer"]["cites"] == ["fees.md"]
    else:
        assert reply["notices"][-1].startswith("No answer: smol")


async def test_the_gate_goes_by_a_real_models_ratings_or_holds(do, box):
    agree(box)
    [cluster] = (await do.job("promote"))["clusters"]
    rating = re.match(r"smol rates the likeliest other explanation (\d+) of 10", cluster["reason"])
    assert rating or "not weighed: smol's reply" in cluster["reason"]
    passes = bool(rating) and int(rating[1]) < 7
    assert cluster["outcome"] == ("promoted" if passes else "held")
    assert (WEEKEND in box.read("memory/PERMANENT_FINDINGS.md")) == passes


async def test_a_real_models_opinion_of_a_line_is_quoted_or_left_unchecked(do, box):
    said = "Our surveyor has been and gone."
    box.note("House.md", "House", "Waiting for the Brightwall survey", date="2026-04-10")
    World(box).mail("2026-04-15T09:00", "a@brightwall.example", "Survey", said)
    await do.job("truth-check")
    [row] = (await do("truth"))["statements"]
    if row["outcome"] == "unchecked":
        assert "and smol" in row["reason"]
    else:
        assert row["quote"] in said if row["quote"] else row["outcome"] == "no evidence"


async def test_a_real_model_sits_the_exam(do, box):
    box.write("fees.md", "The exchange charges a fee of $25.")
    box.write("memory/EXAM.md", "## What is the fee?\n- answer: $25\n")
    await do.open(exam__new_questions=0)
    result = await do.job("exam")
    assert result["hybrid"]["right"] == 1
    assert result["answers"] or "not marked: smol's reply" in result["notices"][0]


async def test_a_question_interrupts_a_generation_and_a_missing_model_is_named(do):
    brain = await do.open()
    ollama, finished = brain.models.ollama, []

    async def summarise():
        with suppress(BadReplyError):
            await ollama.generate(
                "smol", prompts.distil("Fees", TEXT, 2048)[0], prompts.Summary, Priority.BACKGROUND
            )
        finished.append("summary")

    await ollama.probe()
    async with anyio.create_task_group() as group:
        group.start_soon(summarise)
        await anyio.wait_all_tasks_blocked()
        await brain.models.embedder.query("urgent")
        finished.append("question")
    assert finished == ["question", "summary"]
    with pytest.raises(UnavailableError, match="ollama pull absent"):
        await ollama.embed("absent", ["x"], Priority.INTERACTIVE)
