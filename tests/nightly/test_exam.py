"""The exam: its file, its scores, its new questions and its flags."""

import pytest

from brain_daemon.core.errors import BrainError
from brain_daemon.core.places import EXAM
from brain_daemon.services.operation import Caller

PAPER = """# Exam
## Which vehicle do I own?
- answer: a Subaru
- note: [[Garage]]

## How much is the rent?
- answer: £1,350

## When was the old deadline?
- answer: 1 March 2026
- expires: 2026-03-01

## Where are the keys?
"""


@pytest.fixture
def vault(box):
    box.note("Garage.md", "Garage", "The car, a Subaru, was bought used.")
    box.note("Flat.md", "Flat", "We pay 1350.00 in rent.")
    box.write(EXAM, PAPER)
    box.set(exam__new_questions=0)


def answered(text):
    return {"reasoning": "", "answer": text, "sources": [1]}


async def test_keywords_and_hybrid_are_scored_side_by_side_with_no_language_model(do, box, vault):
    result = await do.job("exam")
    assert (result["keywords"]["right"], result["hybrid"]["right"], result["answers"]) == (
        1,
        2,
        None,
    )
    assert result["questions"] == 2
    assert any('keys?" has no `- answer:`' in notice for notice in result["notices"])
    assert box.read(EXAM) == PAPER
    await do.lose_the_index()
    assert (await do("exam"))["sittings"][0]["hybrid"] == result["hybrid"]
    assert EXAM not in await do.paths("Which vehicle do I own")
    with pytest.raises(BrainError, match="no note"):
        await do("read_note", Caller.AGENT, path=EXAM)


async def test_answers_are_marked_by_code_and_only_wording_by_the_model(
    do, vault, no_models, ollama
):
    ollama.script = [
        answered("An Outback"),
        {"reasoning": "", "is_right": True},
        answered("£1,530"),
    ]
    result = await do.job("exam")
    assert result["answers"] == {"n": 2, "right": 1, "score": 0.5}
    assert result["misses"][-1]["said"] == "£1,530"
    assert len(ollama.chats) == 3
    assert "£1,350" not in ollama.chats[2]["messages"][1]["content"]


async def test_questions_enter_by_rule_wait_or_are_dropped(do, box, no_models, ollama, clock):
    body = "The kickoff is on 6 May 2026. Dana Reyes leads it. It was priced at $4,000."
    box.note("Veltrane.md", "Veltrane", body, date="2026-04-22")
    box.note("Secret.md", "Secret", "The ransom is $9,000.", private=True)
    proposed = {
        "Who leads the Veltrane work?": "Dana Reyes",
        "What did Veltrane cost?": "$5,000",
        "Why does Veltrane matter?": "Dana",
    }
    questions = [{"question": q, "answer": a} for q, a in proposed.items()]
    ollama.script = [{"reasoning": "", "questions": questions}, 500]
    (box.vault / "memory/IDENTITY.md").unlink()
    result = await do.job("exam")
    assert (result["entered"], result["for_review"]) == (2, 2)
    text = box.read(EXAM)
    assert "## When is the kickoff (Veltrane)?\n- answer: 6 May 2026\n" in text
    assert "ransom" not in text + str(ollama.chats)

    waiting = await do.queue("question")
    await do("decide", id=waiting[0]["id"], decision="reject")
    await do("decide", id=waiting[1]["id"], decision="approve")
    box.write(
        EXAM, box.read(EXAM).replace("## Who leads the Veltrane work?\n- answer: Dana Reyes", "")
    )
    ollama.script = [{"reasoning": "", "questions": questions}, 500]
    await do.open()
    again = await do.job("exam")
    assert (again["entered"], again["for_review"], again["questions"]) == (0, 0, 2)

    clock.advance(days=20)
    await do.open(ollama__enabled=False)
    assert (await do.job("exam"))["questions"] == 1
    assert "kickoff" not in box.read(EXAM)
    assert "Why does Veltrane matter?" in box.read(EXAM)


async def test_a_drop_is_flagged_until_it_is_made_good(do, box, vault, no_models, clock):
    assert (await do.job("exam"))["flags"] == []
    (box.vault / "Flat.md").rename(box.root / "Flat.md")
    assert "dropped" in (await do.job("exam"))["flags"][0]
    assert (await do.queue("exam_flag"))[0]["details"] == ["How much is the rent?"]
    (box.root / "Flat.md").rename(box.vault / "Flat.md")
    await do.job("exam")
    assert await do.queue("exam_flag") == []


async def test_a_week_with_no_miss_and_no_new_question_is_flagged(do, box, vault, no_models, clock):
    box.write(EXAM, "## How much is the rent?\n- answer: £1,350\n")
    flagged = []
    for _ in range(8):
        flagged.append(bool((await do.job("exam"))["flags"]))
        clock.advance(days=1)
    assert flagged == [False] * 7 + [True]
    box.write(EXAM, box.read(EXAM) + "## Which car was bought?\n- answer: Subaru\n")
    assert (await do.job("exam"))["flags"] == []


async def test_a_question_follows_its_notes_status_and_privacy(do, box, no_models):
    box.note("Heron.md", "Heron", "A bot.", status="paused")
    await do.job("exam")
    box.note("Heron.md", "Heron", "It was paused.", status="live")
    await do.job("exam")
    assert ("answer: paused" in box.read(EXAM), "answer: live" in box.read(EXAM)) == (False, True)
    box.note("Heron.md", "Heron", "It was paused.", status="live", private=True)
    await do.job("exam")
    assert "Heron" not in box.read(EXAM)
