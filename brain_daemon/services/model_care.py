"""Download the built-in models, and keep track of what Ollama has."""

from functools import partial

from brain_daemon.models import suite
from brain_daemon.models.catalog import ModelFiles
from brain_daemon.models.ollama import lacks
from brain_daemon.services import pausing
from brain_daemon.services.brain import Brain
from brain_daemon.services.signals import Progress, Topic


async def download(files: ModelFiles, progress: Progress) -> None:
    model = files.model
    stage = partial(progress, f"Downloading the {model.role}, in MB")
    await suite.fetch(model, lambda done: stage(done // 10**6, model.size // 10**6))


async def download_missing(brain: Brain, progress: Progress) -> None:
    with brain.reporting("download"):
        async with brain.locks["download"]:
            for files in brain.models.missing:
                if files.named_folder is None and brain.settings.models.download:
                    await download(files, progress)
                    brain.signals.announce(Topic.MODELS)


async def warm_up(brain: Brain) -> None:
    """So that the first question does not wait for the embedder to load."""
    models = brain.models
    if models.embedder is models.built_in and models.built_in.files.present:
        with brain.reporting("embedding"):
            await models.built_in.warm()


async def why_not_generating(brain: Brain, model: str, *, by_hand: bool) -> str | None:
    """What the owner asks for `by_hand` looks for Ollama afresh, and waits for no pause."""
    if by_hand and not brain.models.ollama.has(model):
        await probe_ollama(brain)
    return why_absent(brain, model) or (None if by_hand else await pausing.why_paused(brain))


def why_absent(brain: Brain, model: str) -> str | None:
    ollama = brain.models.ollama
    if not ollama.settings.enabled:
        return "Ollama is switched off (ollama.enabled)"
    if ollama.installed is None:
        return ollama.fault or "Ollama has not been asked yet"
    return None if ollama.has(model) else lacks(model)


async def probe_ollama(brain: Brain) -> None:
    before = brain.models.ollama.installed, brain.models.ollama.digests
    await brain.models.ollama.probe()
    if (brain.models.ollama.installed, brain.models.ollama.digests) != before:
        brain.signals.announce(Topic.MODELS)
