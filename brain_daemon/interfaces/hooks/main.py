"""The command's shell: whatever goes wrong, and however long it takes, it exits 0 in time."""

import os
import signal
import sys

# An exit code of 2 would erase the user's prompt, and a slow hook holds up every one.
_SECONDS = dict.fromkeys(
    ("UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "SessionEnd"), 0.9
)
_DEFAULT_SECONDS = 5.0


def main() -> None:
    event = sys.argv[1] if len(sys.argv) > 1 else ""
    try:
        signal.signal(signal.SIGALRM, lambda *_: os._exit(0))
        signal.setitimer(signal.ITIMER_REAL, _SECONDS.get(event, _DEFAULT_SECONDS))
        from brain_daemon.interfaces.hooks import events

        output = events.run(event, sys.stdin.buffer)
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        sys.stdout.buffer.write(output.encode(errors="replace"))
        sys.stdout.buffer.flush()
    except BaseException as error:  # noqa: BLE001
        _log_crash(event, error)
    finally:
        os._exit(0)


def _log_crash(event: str, error: BaseException) -> None:
    from brain_daemon.home import Home
    from brain_daemon.hook_files import HookFiles

    said = f"{type(error).__name__}: {error}"[:300]
    print(f"brain-hook: {said}", file=sys.stderr, flush=True)
    HookFiles(Home.from_environment().hooks).crashed(event[:40], said)
