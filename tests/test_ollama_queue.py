import anyio
import pytest

from brain_daemon.core.chunking import estimate_tokens
from brain_daemon.core.errors import UnavailableError
from brain_daemon.core.queueing import MAX_INTERRUPTIONS, MAX_TIMES_PASSED_OVER, Priority, Ticket
from brain_daemon.models import prompts
from brain_daemon.models.ollama import BadReplyError, Ollama
from brain_daemon.models.turns import Turns
from brain_daemon.settings.schema import OllamaSettings
from tests.support.sandbox import eventually
from tests.support.servers import HANG

GOOD = {"reasoning": "", "answer": "yes", "sources": [1]}


@pytest.fixture
async def connect(ollama):
    clients = []

    def make(**settings):
        clients.append(Ollama(OllamaSettings(url=ollama.url, **settings)))
        return clients[-1]

    yield make
    for client in clients:
        await client.close()


async def generate(client, label="x", priority=Priority.INTERACTIVE, model="writer"):
    return await client.generate(model, prompts.Prompt("task", label), prompts.Answer, priority)


async def until(probe):
    await anyio.to_thread.run_sync(eventually, probe)


def order(ollama):
    return [chat["messages"][1]["content"] for chat in ollama.chats]


async def test_one_at_a_time_by_priority_then_by_the_loaded_model(ollama, connect):
    client = connect()
    ollama.script = [HANG, GOOD]
    async with anyio.create_task_group() as group:
        group.start_soon(generate, client, "first")
        await until(lambda: ollama.chats)
        group.start_soon(generate, client, "background, other model", Priority.BACKGROUND, "other")
        group.start_soon(generate, client, "background", Priority.BACKGROUND)
        group.start_soon(generate, client, "question")
        group.start_soon(generate, client, "verdict", Priority.VERDICT)
        await until(lambda: len(client.turns) == 5)
        assert order(ollama) == ["first"]
        ollama.released.set()
    assert order(ollama) == [
        "first",
        "verdict",
        "question",
        "background",
        "background, other model",
    ]


async def test_an_urgent_request_cancels_a_background_one_which_then_finishes(ollama, connect):
    client = connect()
    ollama.script = [HANG, GOOD]
    async with anyio.create_task_group() as group:
        group.start_soon(generate, client, "summary", Priority.BACKGROUND)
        await until(lambda: ollama.chats)
        assert (await generate(client, "question")).answer == "yes"
    await until(lambda: ollama.hung_up == 1)
    assert order(ollama) == ["summary", "question", "summary"]


async def test_background_work_is_neither_interrupted_nor_passed_over_for_ever():
    turns, finish, ran = Turns(), anyio.Event(), []

    async def background():
        ran.append("background")
        await finish.wait()

    async def question():
        ran.append("question")
        await anyio.sleep(0)

    def ask():
        return turns.take(Ticket(Priority.INTERACTIVE, "m", False), question)

    async with anyio.create_task_group() as group:
        group.start_soon(turns.take, Ticket(Priority.BACKGROUND, "m", True), background)
        for _ in range(MAX_INTERRUPTIONS + 1):
            await anyio.wait_all_tasks_blocked()
            group.start_soon(ask)
        await anyio.wait_all_tasks_blocked()
        assert ran == ["background", "question"] * MAX_INTERRUPTIONS + ["background"]
        ran.clear()
        group.start_soon(turns.take, Ticket(Priority.BACKGROUND, "m", True), background)
        for _ in range(50):
            group.start_soon(ask)
        await anyio.wait_all_tasks_blocked()
        finish.set()
    assert ran.index("background") == MAX_TIMES_PASSED_OVER + 1


async def test_a_passing_fault_is_retried(ollama, connect):
    ollama.script = [503, b"<html>", GOOD]
    assert (await generate(connect())).answer == "yes"
    assert len(ollama.chats) == 3


async def test_the_breaker_opens_and_closes_again(ollama, connect):
    client = connect(cooldown_seconds=3600)
    ollama.script = [500, 500, 500, GOOD]
    for _ in range(2):
        with pytest.raises(UnavailableError, match="answered 500"):
            await generate(client)
    assert len(ollama.chats) == 3
    client._breaker.cooldown = 0
    assert ((await generate(client)).answer, client.fault) == ("yes", None)


async def test_a_hanging_server_times_out_and_frees_the_queue(ollama, connect):
    client = connect(timeout_seconds=0.2)
    with pytest.raises(UnavailableError, match=r"no answer in 0\.2 s"):
        await generate(client)
    assert len(client.turns) == 0


@pytest.mark.parametrize(
    ("step", "error", "message"),
    [
        (404, UnavailableError, "ollama pull writer"),
        (400, BadReplyError, "answered 400"),
        ("I think yes", BadReplyError, "not what was asked"),
        (
            b'{"message": {"role": "assistant"}, "done": true, "done_reason": "length"}',
            BadReplyError,
            "cut off",
        ),
    ],
)
async def test_a_failure_is_named_and_not_retried(ollama, connect, step, error, message):
    ollama.script = [step]
    with pytest.raises(error, match=message):
        await generate(connect())
    assert len(ollama.chats) == 1


def test_a_prompt_is_cut_to_fit_and_its_reply_reasons_first():
    prompt, whole = prompts.distil("Title", "语言 and words. " * 9000, 4096)
    assert not whole
    assert 1500 < estimate_tokens(prompt.task + prompt.data) < 2048
    assert next(iter(prompts.Summary.model_json_schema()["properties"])) == "reasoning"
