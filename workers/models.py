"""Download the built-in models, release an idle judge, watch Ollama, and store their use."""

import anyio

from brain_daemon.runtime.supervisor import Worker
from brain_daemon.services import model_care, usage

_DOWNLOAD_RETRY_SECONDS = 300
_SAVE_USAGE_SECONDS = 300


async def run(worker: Worker) -> None:
    brain = worker.brain
    pause = min(5, brain.settings.models.judge_idle_seconds, brain.settings.ollama.cooldown_seconds)
    download_at = probe_at = save_at = 0.0
    await model_care.warm_up(brain)  # Before Ollama's client is imported, which takes as long.
    while True:
        if anyio.current_time() >= probe_at:
            await model_care.probe_ollama(brain)
            probe_at = anyio.current_time() + brain.settings.ollama.cooldown_seconds
        if anyio.current_time() >= download_at:
            await model_care.download_missing(brain, worker.progress)
            await model_care.warm_up(brain)
            download_at = anyio.current_time() + _DOWNLOAD_RETRY_SECONDS
        if anyio.current_time() >= save_at:
            with brain.reporting("usage"):
                await usage.save(brain.home.usage_db, brain.today())
            save_at = anyio.current_time() + _SAVE_USAGE_SECONDS
        await brain.models.judge.release_if_idle()
        await worker.rest(pause)
