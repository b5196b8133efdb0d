"""What each hook does: leave a capture on disk, ask the daemon, and print its answer."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any, BinaryIO

from brain_daemon.core.errors import BrainError
from brain_daemon.home import Home
from brain_daemon.hook_files import HookFiles
from brain_daemon.runtime import client

Given = dict[str, Any]
# Past 10,000, Claude Code shows the assistant only a preview.
_MAX_OUTPUT_CHARS = 9900
_TEXT_CHARS = 20_000
_EXCERPT_CHARS = 2000
_NUDGE_SECONDS = 0.2
_DOWN = (
    "The brain's daemon is not running, so nothing is recalled or checked against the kill list."
)


def run(event: str, stdin: BinaryIO) -> str:
    if event not in _HANDLERS:
        return "" if event[:1].isupper() else f"Usage: brain-hook {'|'.join(_HANDLERS)} < JSON\n"
    home = Home.from_environment()
    files = HookFiles(home.hooks)
    if not home.config.exists() or files.off_until(event):
        return ""
    given = json.loads(stdin.read().decode("utf-8-sig", "replace"))
    if not isinstance(given, dict):
        raise ValueError("the input is not a JSON object")
    try:
        reply = _HANDLERS[event](home, files, given)
    except client.NoDaemonError:
        reply = {"context": _DOWN, "warning": _DOWN} if event == "SessionStart" else {}
    return _printed(event, reply.get("context") or "", reply.get("warning") or "")


def _printed(event: str, context: str, warning: str) -> str:
    output: Given = {"systemMessage": warning[:2000]} if warning else {}
    if context:
        output["hookSpecificOutput"] = {"hookEventName": event, "additionalContext": context}
    text = json.dumps(output, ensure_ascii=False)
    if len(text) <= _MAX_OUTPUT_CHARS:
        return text if output else ""
    *lines, last = context.split("\n")
    if len(lines) > 1:  # The least important come last, before the closing tag.
        return _printed(event, "\n".join([*lines[:-1], last]), warning)
    return _printed(event, context[: len(context) // 2], warning[: len(warning) // 2])


def _text(given: Given, name: str) -> str:
    return value if isinstance(value := given.get(name), str) else ""


def _ask(home: Home, method: str, **params: Any) -> Given:
    try:
        return client.over_socket(home, method, params, as_agent=True)
    except client.OutageError:  # No fault of the hook's, which must not be switched off for it.
        return {}


def _capture(home: Home, files: HookFiles, given: Given, **capture: Any) -> None:
    """It goes to disk first, so it is the same whether or not a daemon is there."""
    session = {name: _text(given, name) for name in ("session_id", "transcript_path", "cwd")}
    files.spool(session | capture)
    with suppress(BrainError, OSError):
        client.over_socket(home, "hook_captured", {}, timeout=_NUDGE_SECONDS, as_agent=True)


def _session_start(home: Home, _files: HookFiles, _given: Given) -> Given:
    return _ask(home, "hook_session_start")


def _prompt(home: Home, files: HookFiles, given: Given) -> Given:
    prompt = _text(given, "prompt")[:_TEXT_CHARS]
    if not prompt.strip():
        return {}
    with suppress(OSError):  # A full disk must not cost the user the warning.
        files.note_prompt(_text(given, "session_id"), prompt[:_EXCERPT_CHARS])
    return _ask(home, "hook_prompt", text=prompt)


def _tool_use(home: Home, files: HookFiles, given: Given) -> Given:
    tool, arguments = _text(given, "tool_name"), given.get("tool_input")
    if tool not in ("Edit", "Write", "MultiEdit") or not isinstance(arguments, dict):
        return {}
    edits = [one for one in arguments.get("edits") or [arguments] if isinstance(one, dict)]
    old = "\n".join(_text(one, "old_string") for one in edits)
    new = "\n".join(_text(one, "new_string") or _text(one, "content") for one in edits)
    if path := _text(arguments, "file_path"):
        _capture(
            home,
            files,
            given,
            kind="edit",
            tool=tool,
            path=path,
            tool_use_id=_text(given, "tool_use_id"),
            lines_removed=len(old.splitlines()),
            lines_added=len(new.splitlines()),
            old=old[:_EXCERPT_CHARS],
            new=new[:_EXCERPT_CHARS],
            asked=files.last_prompt(_text(given, "session_id")),
        )
    return {}


def _stop(home: Home, files: HookFiles, given: Given) -> Given:
    message = _text(given, "last_assistant_message")[:_TEXT_CHARS]
    with suppress(OSError):
        _capture(home, files, given, kind="transcript")
    # Context would make the assistant go on, so this hook only ever warns the user.
    return (
        {"warning": _ask(home, "hook_stop", text=message).get("warning")} if message.strip() else {}
    )


def _session_end(home: Home, files: HookFiles, given: Given) -> Given:
    _capture(home, files, given, kind="transcript")
    files.forget_prompt(_text(given, "session_id"))
    return {}


_HANDLERS: dict[str, Callable[[Home, HookFiles, Given], Given]] = {
    "SessionStart": _session_start,
    "UserPromptSubmit": _prompt,
    "PostToolUse": _tool_use,
    "Stop": _stop,
    "SessionEnd": _session_end,
}
