"""Put the brain's hooks and permission rules into Claude Code's settings, and take them out."""

import re
from collections.abc import Collection, Mapping, Sequence
from copy import deepcopy
from typing import Any

from brain_daemon.core.errors import UnreadableError

_ACTIONS = "Edit|Write|MultiEdit|NotebookEdit|Bash|ExitPlanMode"
# Each with its matcher.
EVENTS = {
    "SessionStart": None,
    "UserPromptSubmit": None,
    "PreToolUse": _ACTIONS,
    "PostToolUse": _ACTIONS,
    "PostToolUseFailure": "Bash",  # A command that the owner let through may fail.
    "Stop": None,
    "SessionEnd": None,
}
OWNERS_COMMANDS = (
    *("kill", "revive", "verify", "deprecate", "supersede", "unmerge", "adopt", "capture"),
    *("review approve", "review reject", "review snooze"),
    *("hypothesis new", "hypothesis kill", "hypothesis confirm", "predict", "resolve"),
    *(
        "event record",
        "event govern",
        "event link",
        "event import",
        "event redact",
        "oversight audit",
    ),
    *(
        "hooks",
        "init",
        "undo",
        "sources read",
        "service",
        "restore",
        "backup",
        "health tune",
        "open",
    ),
    *("tune promote", "tune rollback", "drift label"),
)
_BARE_COMMANDS = (
    "adopt",
    "init",
    "restore",
    "backup",
    "health tune",
    "open",
    "tune promote",
    "tune rollback",
)
_TIMEOUT_SECONDS = 10
_OUR_COMMAND = re.compile(r"(?:^|[/\s'])brain-hook'? \w+$")


def ask_rules(guarded: Sequence[str]) -> list[str]:
    """`guarded` holds absolute paths. A rule for Edit covers Write too."""
    # The leading * takes in any folder and variables before the command.
    commands = [f"Bash(*brainctl {command} *)" for command in OWNERS_COMMANDS]
    bare = [f"Bash(*brainctl {command})" for command in _BARE_COMMANDS]
    # The group's own options may come first.
    bare += [f"Bash(*brainctl review *{word}*)" for word in ("approve", "reject", "snooze ", "-i")]
    bare.append("Bash(*brainctl check *--is*)")
    return commands + bare + [f"Edit(/{path})" for path in guarded]


def installed(
    settings: Mapping[str, Any], command: str, rules: Sequence[str], stale: Collection[str]
) -> dict[str, Any]:
    merged = deepcopy(dict(settings))
    hooks = _part(merged, "hooks", dict)
    for event, matcher in EVENTS.items():
        hook = {"type": "command", "command": f"{command} {event}", "timeout": _TIMEOUT_SECONDS}
        group = {"matcher": matcher, "hooks": [hook]} if matcher else {"hooks": [hook]}
        groups = _part(hooks, event, list)
        if group not in groups or sum(map(_has_ours, groups)) > 1:
            groups[:] = [*_without_ours(groups), group]
    asked = _part(_part(merged, "permissions", dict), "ask", list)
    if not all(isinstance(rule, str) for rule in asked):
        raise UnreadableError("its `ask` holds more than text")
    asked[:] = [rule for rule in asked if rule not in stale] + [r for r in rules if r not in asked]
    return merged


def outdated_hooks(settings: Mapping[str, Any], command: str) -> list[str]:
    """Return the events whose hook is absent, or is not as an install would now write it."""
    wanted, present = installed(settings, command, [], [])["hooks"], settings.get("hooks", {})
    return [event for event in EVENTS if wanted[event] != present.get(event)]


def uninstalled(settings: Mapping[str, Any], rules: Collection[str]) -> dict[str, Any]:
    """A list or table goes only if taking ours out is what emptied it."""
    left = deepcopy(dict(settings))
    for table, cleaned in (
        ("hooks", lambda _, groups: _without_ours(groups)),
        ("permissions", lambda key, listed: [r for r in listed if key != "ask" or r not in rules]),
    ):
        entries = left.get(table)
        if not isinstance(entries, dict) or not entries:
            continue
        for key, value in list(entries.items()):
            if isinstance(value, list) and value:
                entries[key] = cleaned(key, value)  # type: ignore[no-untyped-call]
                if not entries[key]:
                    del entries[key]
        if not entries:
            del left[table]
    return left


def _part(holder: dict[str, Any], key: str, kind: type) -> Any:
    if not isinstance(holder.setdefault(key, kind()), kind):
        raise UnreadableError(f"its `{key}` is not {'a list' if kind is list else 'an object'}")
    return holder[key]


def _is_ours(hook: Any) -> bool:
    return isinstance(hook, dict) and bool(_OUR_COMMAND.search(str(hook.get("command"))))


def _has_ours(group: Any) -> bool:
    hooks = group.get("hooks") if isinstance(group, dict) else None
    return isinstance(hooks, list) and any(map(_is_ours, hooks))


def _without_ours(groups: Sequence[Any]) -> list[Any]:
    kept = []
    for group in groups:
        if not _has_ours(group):
            kept.append(group)
        elif others := [hook for hook in group["hooks"] if not _is_ours(hook)]:
            kept.append({**group, "hooks": others})
    return kept
