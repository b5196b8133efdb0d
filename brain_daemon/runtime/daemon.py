"""The daemon's life: take the lock, open the brain, run the workers, and stop cleanly."""

import os
import signal
import sys
import threading
import time

import anyio
import structlog

from brain_daemon import hook_files, incidents
from brain_daemon.core.backoff import RestartPolicy
from brain_daemon.core.errors import BrainError
from brain_daemon.home import Home
from brain_daemon.runtime import heartbeat, logs, memory, scheduler, server
from brain_daemon.runtime.lock import daemon_pid, try_lock
from brain_daemon.runtime.supervisor import Supervisor, installed_loops
from brain_daemon.services.brain import open_brain
from brain_daemon.services.health import sentry
from brain_daemon.settings import loading
from brain_daemon.settings.schema import Settings

log = structlog.get_logger()
# launchd sends SIGKILL five seconds after SIGTERM.
_STOP_SECONDS = 2.5
_SWITCH_THREADS_SECONDS = 0.0002


def run(home: Home, *, quiet: bool = False) -> None:
    """Waits for a command that holds the lock, and refuses to start beside another daemon."""
    settings = loading.load(home.config)
    home.create()
    while True:
        with try_lock(home, as_daemon=True) as locked:
            if locked:
                logs.configure(home, settings.log, console=not quiet)
                _note_a_crash(home)
                # A request hops between threads many times, and each hop can wait this long for
                # a thread that is parsing notes.
                sys.setswitchinterval(_SWITCH_THREADS_SECONDS)
                memory.exempt_the_modules()
                anyio.run(_serve, home, settings)
                return
        if pid := daemon_pid(home):
            refused = "A second daemon was started for this home, and was refused."
            incidents.record(home, incidents.Kind.SECOND_DAEMON, refused)
            raise BrainError(
                f"The daemon is already running for {home.root} (pid {pid}). "
                "`brainctl status` shows it."
            )
        time.sleep(0.1)


def _note_a_crash(home: Home) -> None:
    if (beat := hook_files.read(home.heartbeat)).get("state") == "running":
        what = f"The daemon was killed, or lost power, after {beat.get('ts')}, and started again."
        incidents.record(home, incidents.Kind.CRASH, what)


async def _serve(home: Home, settings: Settings) -> None:
    with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT, signal.SIGHUP) as signals:
        async with open_brain(home, settings) as brain:
            own = {
                "trade_socket": server.run_for_bots,
                "agent_socket": server.run_for_agents,
                "socket": server.run,
                "heartbeat": heartbeat.run,
                "scheduler": scheduler.run,
                "long_jobs": scheduler.run_long_ones,
                "memory": memory.run,
            }
            supervisor = Supervisor(brain, installed_loops() | own, RestartPolicy())
            brain.workers = supervisor.describe
            log.info(
                "daemon.started", vault=str(settings.vault.path), inbox=str(settings.inbox.path)
            )
            async with anyio.create_task_group() as group:
                group.start_soon(supervisor.run)
                received = await anext(signals)
                log.info("daemon.stopping", signal=received.name)
                await sentry.save_a_deleted_log(brain)
                _exit_at_the_latest_in(_STOP_SECONDS)
                group.cancel_scope.cancel()
            await heartbeat.beat(brain, "stopped")
    log.info("daemon.stopped")


def _exit_at_the_latest_in(seconds: float) -> None:
    """A thread stuck in a read cannot be cancelled. It is safe to leave: the log has it all."""
    timer = threading.Timer(seconds, os._exit, [0])
    timer.daemon = True
    timer.start()
