"""`tune promote` and `tune rollback`: which adapter Ollama serves under the one tuned name."""

from pathlib import Path

from brain_daemon.core.data import Data
from brain_daemon.core.errors import BrainError, UnavailableError, UnreadableError
from brain_daemon.core.events import Channel, Kind, NewEvent
from brain_daemon.core.features import Feature
from brain_daemon.core.words import text_hash
from brain_daemon.models.tuning import adapter
from brain_daemon.models.tuning.adapter import About
from brain_daemon.services import model_care
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.learning import dataset, training
from brain_daemon.services.learning.training import AdapterRequest, Comparison
from brain_daemon.services.notifying import notify
from brain_daemon.services.operation import OWNER_ONLY, Call, Operation, Request
from brain_daemon.store import event_log

TUNED = "brain-tuned"


class _Promotion(Data):
    adapter: str
    model: str  # Its own name in Ollama, which stays when another is promoted.
    base: str


class Serving(Data):
    model: str
    adapter: str | None  # None when the name stands for the base model alone.
    is_in_use: bool
    notices: list[str]


class AdapterRow(Data):
    name: str
    comparison: Comparison | None
    is_promoted: bool


class Adapters(Data):
    enabled: bool
    base: str | None
    adapters: list[AdapterRow]
    notices: list[str]


async def _promotions(brain: Brain) -> list[_Promotion]:
    """Those that are not rolled back. The last is being served."""
    kinds, standing = [Kind.ADAPTER_PROMOTED, Kind.ADAPTER_ROLLED_BACK], list[_Promotion]()
    for event in await brain.journal.log.read(event_log.replay, kinds):
        promoted = event.type == Kind.ADAPTER_PROMOTED
        standing = [*standing, _Promotion(**event.payload)] if promoted else standing[:-1]
    return standing


async def _require_a_win(call: Call, folder: Path) -> About:
    compared = await training.last_comparison(call.brain, folder)
    if compared is None:
        raise BrainError(f"{folder.name} is untested. Run `brainctl tune compare {folder.name}`.")
    if compared.outcome != "win":
        low, high = compared.gain.interval
        raise BrainError(
            f"{folder.name} is not promoted, for its result was: {compared.outcome}. It got "
            f"{compared.adapter_right.value:.0%} right, and gained {low:+.0%} to {high:+.0%}."
        )
    about, split = await off_loop(adapter.read, folder)
    current = {(one.id, one.holds) for one in (await dataset.lessons(call.brain, call.progress))[0]}
    if stale := {(pair.claim_id, pair.holds) for pair in split.train} - current:
        raise BrainError(
            f"{len(stale)} of the claims that {folder.name} learnt have since been revived, "
            "retired or made private. Train again."
        )
    return about


async def _base_in_ollama(call: Call, about: About) -> str:
    ollama = call.brain.models.ollama
    if named := call.brain.settings.tune.ollama_base:
        if (family := await ollama.family_of(named)) != about.family:
            raise BrainError(
                f"tune.ollama_base is a {family} model, and so is not {about.base}. Unset it."
            )
        return named
    name = f"brain-base:{text_hash(about.folder)[:12]}"
    if not ollama.has(name):
        call.progress(f"Importing {about.base} into Ollama", 0, 0)
        await ollama.create(name, files=await off_loop(_model_files, Path(about.folder)))
    return name


def _model_files(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if path.suffix in (".json", ".safetensors", ".model")]


async def _reach_ollama(brain: Brain) -> None:
    await model_care.probe_ollama(brain)
    if brain.models.ollama.installed is None:
        raise UnavailableError(f"Nothing has changed: {model_care.why_absent(brain, TUNED)}.")


async def _serve(brain: Brain, model: str, name: str | None, event: NewEvent) -> Serving:
    """Logged last: a crash before that is mended by giving the command again."""
    await brain.models.ollama.copy(model, TUNED)
    await brain.journal.commit(event)
    await model_care.probe_ollama(brain)
    await notify(brain, "the tuned model changed", f"{TUNED} is now {name or 'its base model'}.")
    chosen = (brain.settings.models.reason, brain.settings.models.distil)
    is_in_use = TUNED in (model.removesuffix(":latest") for model in chosen)
    how = (
        f'The brain does not use it until you set models.reason = "{TUNED}". It was compared only '
        f"with its own base, and not with {chosen[0]}."
    )
    notices = [how] if name and not is_in_use else []
    return Serving(model=TUNED, adapter=name, is_in_use=is_in_use, notices=notices)


async def _promote(call: Call, request: AdapterRequest) -> Serving:
    brain, ollama = call.brain, call.brain.models.ollama
    async with brain.locks["serving"]:
        folder = await training.folder_of(brain, request.adapter)
        about = await _require_a_win(call, folder)
        await _reach_ollama(brain)
        standing = await _promotions(brain)
        if standing and standing[-1].adapter == folder.name and ollama.has(TUNED):
            raise BrainError(f"{folder.name} is promoted already.")
        base, own = await _base_in_ollama(call, about), f"{TUNED}:{folder.name.lower()}"
        call.progress(f"Putting {folder.name} into Ollama", 0, 0)
        parts = [folder / adapter.WEIGHTS, folder / adapter.CONFIG]
        await ollama.create(own, base=base, adapter=parts)
        await ollama.load(own)  # Ollama finds an adapter unfit for its base only when it loads it.
        promotion = _Promotion(adapter=folder.name, model=own, base=base).model_dump()
        event = NewEvent(Kind.ADAPTER_PROMOTED, promotion, Channel.OWNER)
        return await _serve(brain, own, folder.name, event)


async def _rollback(call: Call, _: Request) -> Serving:
    brain = call.brain
    async with brain.locks["serving"]:
        if not (standing := await _promotions(brain)):
            raise BrainError("No adapter is promoted, so there is nothing to roll back.")
        await _reach_ollama(brain)
        *earlier, last = standing
        event = NewEvent(Kind.ADAPTER_ROLLED_BACK, {"adapter": last.adapter}, Channel.OWNER)
        if earlier:
            return await _serve(brain, earlier[-1].model, earlier[-1].adapter, event)
        return await _serve(brain, last.base, None, event)


async def _list(call: Call, _: Request) -> Adapters:
    brain, standing = call.brain, await _promotions(call.brain)
    rows, notices = [], []
    for name in await off_loop(training.names, brain):
        try:
            compared = await training.last_comparison(brain, brain.home.adapters / name)
        except UnreadableError as error:
            notices.append(str(error))
        else:
            is_promoted = bool(standing) and standing[-1].adapter == name
            rows.append(AdapterRow(name=name, comparison=compared, is_promoted=is_promoted))
    settings = brain.settings.tune
    return Adapters(enabled=settings.enabled, base=settings.base, adapters=rows, notices=notices)


PROMOTE = Operation(
    "tune_promote", AdapterRequest, Serving, OWNER_ONLY, _promote, feature=Feature.TUNING
)
ROLLBACK = Operation("tune_rollback", Request, Serving, OWNER_ONLY, _rollback)
LIST = Operation("tune_list", Request, Adapters, OWNER_ONLY, _list)
