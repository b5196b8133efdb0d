"""Run each worker on its own, restart one that crashes, and park one that keeps crashing."""

from collections.abc import Awaitable, Callable, Mapping
from importlib.metadata import EntryPoint, entry_points
from typing import Any

import anyio
import structlog

from brain_daemon import waiting
from brain_daemon.core.backoff import CrashRecord, RestartPolicy
from brain_daemon.core.events import timestamp
from brain_daemon.core.secrets import redacted
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.signals import Alarm
from brain_daemon.store.index import IndexResetError

ENTRY_POINT_GROUP = "brain_daemon.workers"
STUCK_AFTER_SECONDS = 60.0
log = structlog.get_logger()


class Worker:
    """What a worker's loop is handed: the brain, and the means to show that it is alive."""

    def __init__(self, name: str, brain: Brain) -> None:
        self.name = name
        self.brain = brain
        # Seconds that one step may rightly take. Well past that, the worker counts as stuck.
        self.longest_step = 0.0
        self.state = "running"
        self.restarts = 0
        self.last_error: str | None = None
        self._doing: str | None = None
        self._backlog = 0
        self._last_progress: str | None = None
        self._due = anyio.current_time()
        self.excuses = waiting.Excuses()

    def progress(self, stage: str, done: int, total: int) -> None:
        self._doing, self._backlog = stage, total - done
        self.check_in(0)

    async def rest(self, seconds: float, alarm: Alarm | None = None) -> None:
        """End a step, and wait for that long or until the alarm rings."""
        if not self._backlog:
            self._doing = None
        self.check_in(seconds)
        await (alarm.wait(seconds) if alarm else anyio.sleep(seconds))
        self._due, self._backlog = anyio.current_time(), 0

    def check_in(self, back_in: float) -> None:
        self._last_progress = timestamp(self.brain.clock())
        self._due = anyio.current_time() + back_in

    def describe(self) -> dict[str, Any]:
        overdue = anyio.current_time() - max(self._due + self.longest_step, self.excuses.until)
        stuck = self.state == "running" and overdue > STUCK_AFTER_SECONDS
        return {
            "name": self.name,
            "state": "stuck" if stuck else self.state,
            "restarts": self.restarts,
            "backlog": self._backlog,
            "doing": self._doing,
            "last_progress": self._last_progress,
            "last_error": self.last_error,
        }


Loop = Callable[[Worker], Awaitable[None]]


def installed_loops() -> dict[str, Loop]:
    def loading(entry: EntryPoint) -> Loop:
        # Loaded under supervision, so a plug-in that fails to import is one more crashed worker.
        async def run(worker: Worker) -> None:
            await (await off_loop(entry.load))(worker)

        return run

    return {entry.name: loading(entry) for entry in entry_points(group=ENTRY_POINT_GROUP)}


class Supervisor:
    def __init__(self, brain: Brain, loops: Mapping[str, Loop], policy: RestartPolicy) -> None:
        self._loops = {Worker(name, brain): loop for name, loop in loops.items()}
        self._policy = policy

    def describe(self) -> list[dict[str, Any]]:
        return [worker.describe() for worker in self._loops]

    async def run(self) -> None:
        async with anyio.create_task_group() as group:
            for worker, loop in self._loops.items():
                group.start_soon(self._keep_running, worker, loop, name=worker.name)

    async def _keep_running(self, worker: Worker, loop: Loop) -> None:
        structlog.contextvars.bind_contextvars(worker=worker.name)
        waiting.current.set(worker.excuses)
        crashes = CrashRecord(self._policy)
        while True:
            worker.state = "running"
            worker.check_in(0)
            try:
                await loop(worker)
            except (Exception, SystemExit) as error:  # noqa: BLE001 - logged below
                cause = _cause(error)
            else:
                cause = RuntimeError("its loop returned")
            if isinstance(cause, IndexResetError):  # No fault of the worker's.
                await anyio.sleep(0.1)
                continue
            parked, delay = crashes.crashed(anyio.current_time())
            worker.state = "parked" if parked else "restarting"
            worker.last_error = redacted(f"{type(cause).__name__}: {cause}")
            log.error("worker.crashed", parked=parked, retry_in=delay, exc_info=cause)
            await anyio.sleep(delay)
            worker.restarts += 1


def _cause(error: BaseException) -> BaseException:
    return _cause(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
