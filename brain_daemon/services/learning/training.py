"""`tune train` and `tune compare`: make the week's adapter, and test it against its base model."""

import json
import re
import shutil
from pathlib import Path
from typing import Any

import anyio

from brain_daemon.core.data import Data
from brain_daemon.core.errors import BrainError, ConfigError, NotFoundError
from brain_daemon.core.events import Kind, NewEvent
from brain_daemon.core.features import Feature
from brain_daemon.core.learning import contest
from brain_daemon.core.learning.contest import Estimate
from brain_daemon.core.learning.pairs import Split
from brain_daemon.models.tuning import adapter, running
from brain_daemon.models.tuning.adapter import About, Recipe
from brain_daemon.services import pausing
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.learning import dataset
from brain_daemon.services.notifying import notify
from brain_daemon.services.operation import OWNER_ONLY, Call, Line, Operation, Request
from brain_daemon.services.signals import Progress
from brain_daemon.store import event_log
from brain_daemon.urgency import bystanders_held

_NAME = re.compile(r"(\d{4}-W\d\d)(?:\.(\d+))?")
_UNFINISHED = ".unfinished"
_SUBJECT = "tuning"
_PAUSE_LOOK_SECONDS = 5


class TooFewPairsError(BrainError):
    pass


class Trained(Data):
    adapter: str
    path: str
    base: str
    pairs: int
    steps: int
    first_loss: float
    last_loss: float


class Share(Data):
    value: float
    interval: tuple[float, float]  # 95%.

    @classmethod
    def of(cls, estimate: Estimate) -> "Share":
        return cls(value=estimate.value, interval=(estimate.low, estimate.high))


class Comparison(Data):
    adapter: str
    base: str
    prompts: int
    claims: int
    base_right: Share
    adapter_right: Share
    gain: Share
    outcome: str


def names(brain: Brain) -> list[str]:
    """The oldest first."""
    found = filter(None, (_NAME.fullmatch(path.name) for path in brain.home.adapters.glob("*")))
    return [name[0] for name in sorted(found, key=lambda name: (name[1], int(name[2] or 1)))]


async def folder_of(brain: Brain, wanted: str | None) -> Path:
    """With no name, the newest."""
    known = await off_loop(names, brain)
    if not known:
        raise NotFoundError("No adapter has been trained yet. Run `brainctl tune train`.")
    if (name := (wanted or known[-1]).upper()) not in known:
        raise NotFoundError(f"There is no adapter {wanted!r}. There are: {', '.join(known)}.")
    return brain.home.adapters / name


async def last_comparison(brain: Brain, folder: Path) -> Comparison | None:
    """Of the files that are in the folder now."""
    fingerprint = await off_loop(adapter.fingerprint, folder)
    event = await brain.journal.log.read(event_log.latest, Kind.ADAPTER_COMPARED, fingerprint)
    return Comparison(**event.payload) if event else None


def _listener(brain: Brain, progress: Progress, *, by_hand: bool) -> running.Listener:
    async def listen(stage: str, done: int, total: int) -> None:
        if not by_hand and await pausing.why_paused(brain):
            with bystanders_held():
                while why := await pausing.why_paused(brain):
                    progress(f"{stage}, {why}", done, total)
                    await anyio.sleep(_PAUSE_LOOK_SECONDS)
        progress(stage, done, total)

    return listen


async def train(brain: Brain, progress: Progress, *, by_hand: bool) -> Trained:
    settings, listen = brain.settings.tune, _listener(brain, progress, by_hand=by_hand)
    if settings.base is None:
        raise ConfigError(
            "Set tune.base to the model to tune: a Llama, Mistral or Gemma 2 model, by its Hugging "
            "Face name or its folder. Ollama cannot take an adapter for the default models, which "
            "are Qwen 3 inside."
        )
    if brain.locks[_SUBJECT].locked():
        raise BrainError("An adapter is being trained or compared. Try again when that is done.")
    async with brain.locks[_SUBJECT]:
        written, split = await dataset.write(brain, progress)
        wanted = {"base": settings.base, "may_download": brain.settings.models.download}
        family = await running.run("examine", listen, **wanted)
        if why := written.shortfall:
            raise TooFewPairsError(f"There are too few kills and findings to train on: {why}.")
        about = About(settings.base, await running.run("fetch", listen, **wanted), family)
        scratch = await off_loop(_set_out, brain.home.adapters / _UNFINISHED, about, split)
        recipe = Recipe(settings.epochs, settings.layers, settings.learning_rate)
        course = await running.run("train", listen, folder=str(scratch), recipe=recipe)
        folder = await off_loop(_keep, brain, scratch)
    brain.report(_SUBJECT, None)
    return Trained(
        adapter=folder.name, path=str(folder), base=about.base, pairs=written.train, **course
    )


def _set_out(scratch: Path, about: About, split: Split) -> Path:
    """The pairs stay with the adapter, so it is always tested on what it did not see."""
    shutil.rmtree(scratch, ignore_errors=True)
    adapter.write_pairs(scratch, split)
    (scratch / adapter.ABOUT).write_text(json.dumps(about._asdict()))
    return scratch


def _keep(brain: Brain, scratch: Path) -> Path:
    """An earlier adapter of the same week stays, since it may be the one in use."""
    week, taken = f"{brain.day_of(brain.clock()):%G-W%V}", names(brain)
    numbered = (f"{week}.{number}" for number in range(2, len(taken) + 3))
    return scratch.rename(scratch.with_name(next(n for n in (week, *numbered) if n not in taken)))


async def compare(brain: Brain, folder: Path, progress: Progress, *, by_hand: bool) -> Comparison:
    about, split = await off_loop(adapter.read, folder)
    if why := contest.shortfall(*split):
        raise TooFewPairsError(f"{folder.name} cannot be compared: {why}.")
    async with brain.locks[_SUBJECT]:
        fingerprint = await off_loop(adapter.fingerprint, folder)
        listen = _listener(brain, progress, by_hand=by_hand)
        leanings = await running.run("score", listen, folder=str(folder))
    rights = ([margin > 0 for margin in leanings[model]] for model in ("base", "adapter"))
    result = contest.contest(split.test, *rights)
    compared = Comparison(
        adapter=folder.name,
        base=about.base,
        prompts=result.prompts,
        claims=result.claims,
        base_right=Share.of(result.base),
        adapter_right=Share.of(result.adapter),
        gain=Share.of(result.gain),
        outcome=result.outcome,
    )
    payload = compared.model_dump(mode="json") | {"leanings": leanings}
    await brain.journal.commit(NewEvent(Kind.ADAPTER_COMPARED, payload, actor=fingerprint))
    return compared


async def weekly(brain: Brain, progress: Progress, *, by_hand: bool) -> dict[str, Any]:
    """A failure stands in `status` until next week: trying again at once could take all night."""
    try:
        trained = await train(brain, progress, by_hand=by_hand)
        compared = await compare(brain, Path(trained.path), progress, by_hand=by_hand)
    except BrainError as error:
        if by_hand:
            raise
        brain.report(_SUBJECT, None if isinstance(error, TooFewPairsError) else str(error))
        return {"trained": False, "why": str(error)}
    if compared.outcome == "win":
        said = f"{trained.adapter} beat its base model. To use it: brainctl tune promote"
        await notify(brain, "an adapter won", said)
    return {"trained": True, "adapter": trained.adapter, "outcome": compared.outcome}


class AdapterRequest(Request):
    adapter: Line | None = None


async def _train(call: Call, _: Request) -> Trained:
    return await train(call.brain, call.progress, by_hand=True)


async def _compare(call: Call, request: AdapterRequest) -> Comparison:
    folder = await folder_of(call.brain, request.adapter)
    return await compare(call.brain, folder, call.progress, by_hand=True)


TRAIN = Operation("tune_train", Request, Trained, OWNER_ONLY, _train, feature=Feature.TUNING)
COMPARE = Operation(
    "tune_compare", AdapterRequest, Comparison, OWNER_ONLY, _compare, feature=Feature.TUNING
)
