"""One round: look at the heartbeat, restart if need be, tell the owner, and tidy up."""

import math
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import Any

from brain_daemon import desktop, files, hook_files, incidents
from brain_daemon.core import liveness
from brain_daemon.core.errors import BrainError, ConfigError
from brain_daemon.core.liveness import RESTARTS_AN_HOUR, Diagnosis, Sighting, State
from brain_daemon.home import Home
from brain_daemon.hook_files import HookFiles
from brain_daemon.runtime.lock import daemon_pid
from brain_daemon.runtime.service import managers
from brain_daemon.runtime.watchdog import memory as remembering
from brain_daemon.runtime.watchdog import options as settings
from brain_daemon.runtime.watchdog.memory import Memory
from brain_daemon.runtime.watchdog.options import Options
from brain_daemon.vault import daily_note

_FULL_BYTES = 1_000_000
_NEXT_BEAT_SECONDS = 8
# The owner may be typing in the note, so a mere count is not kept up to the minute.
_RECOUNT_SECONDS = 3600
_SERVICE_LOG_BYTES = 1_000_000
_SHAPES = {"workers": list, "alarms": dict, "summary": dict}
_ERROR = re.compile(r"(?m)^(?:Error: (.+)|([\w.]*(?:Error|Exception)\b.*))")
_TITLES = {
    State.OK: "running again",
    State.AILING: "needs you",
    State.STUCK: "stuck",
    State.DISK_FULL: "the disk is full",
    State.DEAD: "down",
    State.STOPPED: "not running",
}


def main() -> None:
    """As the service runs it. Its manager has no use for a verdict, so only a crash fails."""
    run(Home.from_environment())


def run(home: Home) -> dict[str, Any]:
    if not home.root.is_dir():
        raise ConfigError(f"There is no brain in {home.root} yet. Run `brainctl init`.")
    notices: list[str] = []

    @contextmanager
    def trying(what: str) -> Iterator[None]:
        """One duty's failure must not cost the owner the others."""
        try:
            yield
        except (BrainError, OSError, ImportError) as error:
            notices.append(f"{what}: {error}")

    with remembering.held(home.watchdog_state) as memory:
        options = settings.read(home.config, memory.options)
        memory.options, memory.ran_at = dict(options.values), time.time()
        seen, found = look(home)
        reply = _reply(seen, found)
        if not found.state.is_passing:
            is_news = found.state != (memory.state or State.OK)
            if found.state != memory.state:
                memory.state, memory.since, memory.subjects = found.state, time.time(), []
            # One fault that lasts must not hide the next.
            is_news |= not set(found.subjects) <= set(memory.subjects)
            memory.subjects = sorted({*memory.subjects, *found.subjects})
            with trying("The service was not restarted"):
                reply["restarted"] = _restart(home, found, memory, options)
            with trying("You were not notified"):
                reply["notified"] = _tell(reply, found, memory, options, is_news=is_news)
            with trying("The daily note has no line"):
                reply["daily_note"] = _write_the_line(seen, found, memory, options)
        with trying("Leftovers were not cleared"):
            reply["cleared"] = HookFiles(home.hooks).sweep()
            _trim_the_service_log(home)
        memory.notices = [notice[:500] for notice in notices]
    return reply | {"notices": notices}


def look(home: Home) -> tuple[Sighting, Diagnosis]:
    """After a sleep or a start, the next beat is only seconds away."""
    deadline, first = time.monotonic() + _NEXT_BEAT_SECONDS, None
    while True:
        found = liveness.diagnose(seen := _sighting(home))
        first = first or found
        if not found.state.is_passing or time.monotonic() > deadline:
            has_woken = first.state == State.WOKEN and found.state == State.OK
            return seen, found._replace(why=f"{found.why} {first.why}") if has_woken else found
        time.sleep(0.25)


def _sighting(home: Home) -> Sighting:
    given, pid = hook_files.read(home.heartbeat), daemon_pid(home)
    beat: dict[str, Any] = {
        key: value for key, value in given.items() if isinstance(value, _SHAPES.get(key, object))
    }
    age = awake_age = running_for = math.inf
    with suppress(KeyError, TypeError, ValueError):
        age = awake_age = time.time() - datetime.fromisoformat(beat["ts"]).timestamp()
        awake_age = time.monotonic() - beat["monotonic"]
    with suppress(OSError):
        running_for = abs(time.time() - home.lock.stat().st_mtime)
    free = files.free_bytes(home.root)
    is_full = free is not None and free < _FULL_BYTES
    return Sighting(
        beat, pid, running_for, age, awake_age, is_full, "" if pid else _last_words(home)
    )


def _reply(seen: Sighting, found: Diagnosis) -> dict[str, Any]:
    return {
        "ok": not (found.is_stale or found.workers),
        "state": found.state,
        "why": found.why,
        "pid": seen.pid,
        "heartbeat_age": round(seen.age, 1) if math.isfinite(seen.age) else None,
        "stale": found.is_stale,
        "workers": list(found.workers),
        "restarted": False,
        "notified": False,
        "daily_note": None,
        "cleared": 0,
    }


def _last_words(home: Home) -> str:
    """The error that it printed as it failed to start, if that came after its last beat."""
    with suppress(OSError, IndexError):
        if files.signature(home.service_log)[2:3] >= files.signature(home.heartbeat)[2:3]:
            ending = home.service_log.read_bytes()[-2000:].decode(errors="replace")
            said = "".join(_ERROR.findall(ending)[-1])
            return "" if "already running" in said else said[:300]
    return ""


def _restart(home: Home, found: Diagnosis, memory: Memory, options: Options) -> bool:
    now, manager = time.time(), managers.of_this_machine()
    memory.restarts = liveness.within_the_hour(memory.restarts, now)
    is_wanted = options.is_on("watchdog.restart") and liveness.wants_restart(
        found, now - memory.since
    )
    if not is_wanted or len(memory.restarts) >= RESTARTS_AN_HOUR or manager.served() != home.root:
        return False
    memory.restarts.append(now)
    memory.since = now
    manager.restart()
    incidents.record(home, incidents.Kind.RESTART, f"The watchdog restarted it. {found.why}")
    return True


def _tell(
    reply: dict[str, Any], found: Diagnosis, memory: Memory, options: Options, *, is_news: bool
) -> bool:
    is_at_the_limit = (
        len(memory.restarts) >= RESTARTS_AN_HOUR
        and not reply["restarted"]
        and found.state in (State.DEAD, State.STUCK)
    )
    gives_up = is_at_the_limit and not memory.has_given_up
    memory.has_given_up = found.state != State.OK and (memory.has_given_up or gives_up)
    if is_at_the_limit:
        reply["why"] += f" {RESTARTS_AN_HOUR} restarts within the hour have not helped."
    if not (is_news or gives_up):
        return False
    then = "It is being restarted." if reply["restarted"] else "Run `brainctl doctor`."
    desktop.notify(
        f"Brain: {_TITLES[found.state]}",
        reply["why"] if found.state == State.OK else f"{reply['why']} {then}",
        on_screen=options.is_on("notify.desktop"),
        command=options.command,
    )
    return True


def _write_the_line(
    seen: Sighting, found: Diagnosis, memory: Memory, options: Options
) -> str | None:
    now, summary = options.now(), seen.beat.get("summary")
    day = now.date().isoformat()
    line, word = liveness.daily_line(
        found, summary if summary and summary.get("day") == day else None
    )
    about = f"{day} {word}"
    is_recounted = line != memory.line and abs(time.time() - memory.line_at) > _RECOUNT_SECONDS
    if not options.is_on("watchdog.daily_note") or not (about != memory.line_about or is_recounted):
        return None
    is_urgent = found.state in (State.DEAD, State.STUCK)
    if path := daily_note.put(options.vault, now, line, is_urgent=is_urgent):
        memory.line_about, memory.line, memory.line_at = about, line, time.time()
    return str(path) if path else None


def _trim_the_service_log(home: Home) -> None:
    """A daemon that cannot start prints why every ten seconds. In place, as it is held open."""
    if files.size(home.service_log) > _SERVICE_LOG_BYTES:
        written = home.service_log.stat().st_mtime_ns
        home.service_log.write_bytes(home.service_log.read_bytes()[-_SERVICE_LOG_BYTES // 10 :])
        os.utime(home.service_log, ns=(written, written))  # Or its old errors would look new.
