"""Have the language model summarise captures, whenever there is one."""

from brain_daemon.runtime.supervisor import Worker
from brain_daemon.services import summarising
from brain_daemon.services.signals import Topic


async def run(worker: Worker) -> None:
    brain = worker.brain
    alarm = brain.signals.alarm(Topic.CAPTURES, Topic.MODELS)
    while True:
        await summarising.catch_up(brain, worker.progress)
        await worker.rest(brain.settings.ollama.cooldown_seconds, alarm)
