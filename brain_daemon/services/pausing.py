"""When background generation must wait: on the owner's word, and on battery."""

from datetime import timedelta

from pydantic import Field

from brain_daemon.core.data import Data
from brain_daemon.core.events import Channel, Kind, NewEvent, timestamp
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.operation import OWNER_ONLY, Call, Operation, Request
from brain_daemon.services.signals import Topic
from brain_daemon.store import event_log


class PauseRequest(Request):
    minutes: float | None = Field(None, gt=0, le=525_600)


class PauseReply(Data):
    paused: bool
    until: str | None


async def why_paused(brain: Brain) -> str | None:
    if event := await brain.journal.log.read(event_log.latest, Kind.PAUSED):
        last = PauseReply(**event.payload)
        if last.paused and (last.until is None or last.until > timestamp(brain.clock())):
            return f"paused until {last.until or '`brainctl resume`'}"
    if not brain.settings.ollama.generate_on_battery and await off_loop(_on_battery):
        return "on battery (ollama.generate_on_battery)"
    return None


def _on_battery() -> bool:
    import psutil

    try:
        battery = psutil.sensors_battery()
    except OSError:  # A server or a container may have no power supply to read.
        return False
    return battery is not None and battery.power_plugged is False


async def _set(brain: Brain, state: PauseReply) -> PauseReply:
    await brain.journal.commit(NewEvent(Kind.PAUSED, state.model_dump(), Channel.OWNER))
    brain.signals.announce(Topic.MODELS)
    return state


async def _pause(call: Call, request: PauseRequest) -> PauseReply:
    now, minutes = call.brain.clock(), request.minutes
    until = timestamp(now + timedelta(minutes=minutes)) if minutes else None
    return await _set(call.brain, PauseReply(paused=True, until=until))


async def _resume(call: Call, _: Request) -> PauseReply:
    return await _set(call.brain, PauseReply(paused=False, until=None))


PAUSE = Operation("pause", PauseRequest, PauseReply, OWNER_ONLY, _pause)
RESUME = Operation("resume", Request, PauseReply, OWNER_ONLY, _resume)
