"""`doctor`: the checks that hold even when the brain cannot be opened, around those within it."""

import shlex
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from brain_daemon import hook_files
from brain_daemon.core.errors import BrainError, ConfigError, StoreError
from brain_daemon.core.liveness import State
from brain_daemon.home import Home
from brain_daemon.hook_files import HookFiles
from brain_daemon.runtime import client
from brain_daemon.runtime.service import control, managers
from brain_daemon.runtime.watchdog import main as watchdog
from brain_daemon.runtime.watchdog import memory
from brain_daemon.services.health.checks import Check, Checks, failed, passed, warned
from brain_daemon.services.health.doctor import RESTORE
from brain_daemon.services.hooks import crashes, installing
from brain_daemon.settings import loading
from brain_daemon.store.event_log import WHEN_DAMAGED

_WATCHDOG_IS_LATE_SECONDS = 300


def examine(home: Home, progress: client.Progress) -> dict[str, Any]:
    if not home.config.exists():
        checks = [failed("config", f"There is no brain in {home.root}.", "brainctl init")]
    else:
        service = control.status(managers.of_this_machine(), home)
        config = _config(home)
        within = _within(home, progress, service, can_open=config.state == "ok")
        checks = [config, *within, *_hooks(home), *_service(home, service)]
    return Checks.of(checks).model_dump(mode="json")


def _config(home: Home) -> Check:
    try:
        loading.load(home.config)
    except ConfigError as error:
        return failed("config", str(error), f"$EDITOR {shlex.quote(str(home.config))}")
    return passed("config", str(home.config))


def _within(
    home: Home, progress: client.Progress, service: dict[str, Any], *, can_open: bool
) -> Iterator[Check]:
    seen, found = watchdog.look(home)
    if seen.pid and found.state == State.STUCK and found.is_stale:
        fix = "brainctl service restart" if service["installed"] else f"kill -9 {seen.pid}"
        yield failed("daemon", found.why, fix)
        return
    if not seen.pid:
        if service["installed"]:
            yield failed(
                "daemon", found.why, f"brainctl service {'logs' if seen.last_words else 'start'}"
            )
        else:
            yield warned("daemon", found.why, "brainctl service install (or: brainctl run)")
    if seen.pid or can_open:
        try:
            yield from (Check(**row) for row in client.call(home, "doctor", {}, progress)["checks"])
        except StoreError as error:
            is_the_log = WHEN_DAMAGED in str(error)
            yield failed("databases", str(error), RESTORE if is_the_log else "brainctl rebuild")
        except (BrainError, OSError) as error:
            yield failed("daemon", str(error), "brainctl service logs")


def _hooks(home: Home) -> Iterator[Check]:
    ours = HookFiles(home.hooks)
    faults = [failed("hooks", why, "brainctl hooks install") for why in crashes.problems(ours)]
    installed = list(map(Path, hook_files.read(ours.installed)))
    for path in installed:
        if why := installing.fault(home, path):
            elsewhere = path != installing.default_settings()
            fix = "brainctl hooks install" + f" --settings {shlex.quote(str(path))}" * elsewhere
            faults.append(failed("hooks", why, fix))
    where = ", ".join(map(str, installed))
    absent = "not installed; `brainctl hooks install` puts the brain into Claude Code"
    yield from faults or [passed("hooks", f"in {where}" if where else absent)]


def _service(home: Home, service: dict[str, Any]) -> Iterator[Check]:
    install, said = "brainctl service install", " ".join(service["notices"])
    remembered = memory.peek(home.watchdog_state)
    ran_at = remembered.ran_at
    for notice in remembered.notices:
        yield warned("watchdog", notice, "Mend that, then: brainctl watchdog")
    if not service["installed"]:
        detail = said or "It is not installed, so nothing restarts or watches the daemon."
        yield warned("service", detail, f"{install} --force" if said else install)
    elif not (service["loaded"] and service["watchdog"]):
        part = "watchdog" if service["loaded"] else "daemon"
        yield failed("service", said or f"Its {part} is not loaded.", "brainctl service start")
    elif not service["current"]:
        yield warned("service", "It was written by another version, or edited since.", install)
    elif ran_at and time.time() - ran_at > _WATCHDOG_IS_LATE_SECONDS:
        detail = f"The watchdog last ran at {service['watchdog_ran']}."
        yield warned("service", detail, f"brainctl service logs; {install}")
    else:
        yield passed("service", f"{service['manager']} runs the daemon and the watchdog")
