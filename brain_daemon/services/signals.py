"""How one piece of work tells others that there is something to do."""

from collections.abc import Callable
from enum import Enum, auto
from weakref import WeakKeyDictionary

import anyio

# A stage's name, how much of it is done, and out of how much.
Progress = Callable[[str, int, int], None]


def unreported(stage: str, done: int, total: int) -> None:
    """For work that nobody is watching."""


class Topic(Enum):
    NOTES = auto()
    VECTORS = auto()
    KILLS = auto()
    CAPTURES = auto()
    DROPS = auto()
    LINKS = auto()
    MODELS = auto()
    SETTINGS = auto()
    CLAIMS = auto()
    EVENTS = auto()
    TRADES = auto()
    LOG_BACK = auto()
    HOOKS = auto()
    INDEX_RESET = auto()


class Alarm:
    """Rings stay heard: one that comes while its owner is busy ends the next wait at once."""

    def __init__(self) -> None:
        self._rung = anyio.Event()

    def ring(self) -> None:
        self._rung.set()

    async def wait(self, seconds: float) -> None:
        with anyio.move_on_after(seconds):
            await self._rung.wait()
        if self._rung.is_set():
            self._rung = anyio.Event()


class Signals:
    def __init__(self) -> None:
        self._alarms: WeakKeyDictionary[Alarm, tuple[Topic, ...]] = WeakKeyDictionary()

    def alarm(self, *topics: Topic) -> Alarm:
        alarm = Alarm()
        self._alarms[alarm] = topics
        return alarm

    def announce(self, topic: Topic) -> None:
        for alarm, topics in self._alarms.items():
            if topic in topics:
                alarm.ring()
