"""What each hook does: leave a capture on disk, ask the daemon, and print its answer."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any, BinaryIO

from brain_daemon.core.errors import BrainError
from brain_daemon.home import Home
from brain_daemon.hook_files import HookFiles
from brain_daemon.interfaces.hooks import actions
from brain_daemon.interfaces.hooks.actions import text_in
from brain_daemon.runtime import client

Given = dict[str, Any]
# Past 10,000, Claude Code shows the assistant only a preview.
_MAX_OUTPUT_CHARS = 9900
_WARNING_CHARS = 2800
_TEXT_CHARS = 500_000
_EXCERPT_CHARS = 2000
_NUDGE_SECONDS = 0.2
_TOO_LONG = f"Brain: only the first {_TEXT_CHARS:,} characters were checked against the kill list."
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
    return _printed(event, {name: value for name, value in reply.items() if value})


def _printed(event: str, reply: Given) -> str:
    context, warning = reply.get("context", ""), reply.get("warning", "")[:_WARNING_CHARS]
    specific = {"additionalContext": context} if context else {}
    if "decision" in reply:
        specific["permissionDecision"] = reply["decision"]
        specific["permissionDecisionReason"] = reply["reason"][:_WARNING_CHARS]
    output: Given = {"systemMessage": warning} if warning else {}
    if specific:
        output["hookSpecificOutput"] = {"hookEventName": event, **specific}
    text = json.dumps(output, ensure_ascii=False)
    if len(text) <= _MAX_OUTPUT_CHARS:
        return text if output else ""
    *lines, last = context.split("\n")
    if len(lines) > 1:  # The least important come last, before the closing tag.
        return _printed(event, reply | {"context": "\n".join([*lines[:-1], last])})
    halved = {
        n: reply[n][: len(reply[n]) // 2] for n in ("context", "warning", "reason") if n in reply
    }
    return _printed(event, reply | halved)


def _ask(home: Home, method: str, **params: Any) -> Given:
    try:
        return client.over_socket(home, method, params, as_agent=True)
    except client.OutageError:  # No fault of the hook's, which must not be switched off for it.
        return {}


def _check(home: Home, given: Given, method: str, text: str, **params: Any) -> Given:
    """Have a text checked. The owner is told if a part of it is past the limit."""
    if not text.strip():
        return {}
    reply = _ask(home, method, text=text[:_TEXT_CHARS], session=_session(given), **params)
    if len(text) > _TEXT_CHARS:
        reply["warning"] = f"{reply.get('warning', '')}\n{_TOO_LONG}".strip()
    return reply


def _session(given: Given) -> str:
    return text_in(given, "session_id")[:200]


def _capture(home: Home, files: HookFiles, given: Given, **capture: Any) -> None:
    """It goes to disk first, so it is the same whether or not a daemon is there."""
    session = {name: text_in(given, name) for name in ("session_id", "transcript_path", "cwd")}
    files.spool(session | capture)
    with suppress(BrainError, OSError):
        client.over_socket(home, "hook_captured", {}, timeout=_NUDGE_SECONDS, as_agent=True)


def _session_start(home: Home, _files: HookFiles, _given: Given) -> Given:
    return _ask(home, "hook_session_start")


def _prompt(home: Home, files: HookFiles, given: Given) -> Given:
    prompt = text_in(given, "prompt")
    if not prompt.strip():
        return {}
    with suppress(OSError):  # A full disk must not cost the user the warning.
        files.note_prompt(text_in(given, "session_id"), prompt[:_EXCERPT_CHARS])
    return _check(home, given, "hook_prompt", prompt)


def _before_tool(home: Home, _files: HookFiles, given: Given) -> Given:
    if not isinstance(arguments := given.get("tool_input"), dict):
        return {}
    kind, text = actions.described(text_in(given, "tool_name"), arguments, text_in(given, "cwd"))
    return _check(home, given, "hook_before_tool", text, kind=kind, call=actions.call_id(given))


def _after_tool(home: Home, files: HookFiles, given: Given) -> Given:
    tool, arguments = text_in(given, "tool_name"), given.get("tool_input")
    if tool in ("Edit", "Write", "MultiEdit") and isinstance(arguments, dict):
        _capture_edit(home, files, given, tool, arguments)
    return _tool_ran(home, files, given)


def _tool_ran(home: Home, _files: HookFiles, given: Given) -> Given:
    return _ask(home, "hook_after_tool", session=_session(given), call=actions.call_id(given))


def _capture_edit(home: Home, files: HookFiles, given: Given, tool: str, arguments: Given) -> None:
    edits = actions.edits_in(arguments)
    old = "\n".join(text_in(one, "old_string") for one in edits)
    new = "\n".join(text_in(one, "new_string") or text_in(one, "content") for one in edits)
    if path := text_in(arguments, "file_path"):
        _capture(
            home,
            files,
            given,
            kind="edit",
            tool=tool,
            path=path,
            tool_use_id=text_in(given, "tool_use_id"),
            lines_removed=len(old.splitlines()),
            lines_added=len(new.splitlines()),
            old=old[:_EXCERPT_CHARS],
            new=new[:_EXCERPT_CHARS],
            asked=files.last_prompt(text_in(given, "session_id")),
        )


def _stop(home: Home, files: HookFiles, given: Given) -> Given:
    with suppress(OSError):
        _capture(home, files, given, kind="transcript")
    # Context would make the assistant go on, so this hook only ever warns the user.
    message = text_in(given, "last_assistant_message").strip() or "."
    return {"warning": _check(home, given, "hook_stop", message).get("warning")}


def _session_end(home: Home, files: HookFiles, given: Given) -> Given:
    _capture(home, files, given, kind="transcript")
    files.forget_prompt(text_in(given, "session_id"))
    return {}


_HANDLERS: dict[str, Callable[[Home, HookFiles, Given], Given]] = {
    "SessionStart": _session_start,
    "UserPromptSubmit": _prompt,
    "PreToolUse": _before_tool,
    "PostToolUse": _after_tool,
    "PostToolUseFailure": _tool_ran,
    "Stop": _stop,
    "SessionEnd": _session_end,
}
