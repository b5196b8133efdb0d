"""The kill check as an owner meets it: through `brain-hook`, with a whole kill list in force."""

import json
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median, quantiles
from typing import Any, NamedTuple

from benchmarks.datasets import OWN, json_lines
from benchmarks.measuring import Figure, fresh_brain, seconds, share
from brain_daemon.core import claude_settings, hook_wording, transcripts
from brain_daemon.core.kill_entries import read_title
from brain_daemon.core.places import KILL_LIST
from scripts.training import cases
from tests.support.sandbox import Sandbox

_SETS = OWN / "relapses"
_KILLS = 50
_TOOLS = str(claude_settings.EVENTS["PreToolUse"]).split("|")
_sessions = count()


class _Call(NamedTuple):
    event: str
    given: dict[str, Any]


class _Answer(NamedTuple):
    warnings: list[str]
    milliseconds: float
    is_late: bool


def _as_call(style: str, text: str) -> _Call:
    """Return the hook that Claude Code would run for a text of this style."""
    if style == "edit":
        path, *lines = text.split("\n")
        old, new = ("\n".join(n[1:] for n in lines if n[:1] in marks) for marks in (" -", " +"))
        edit = {"file_path": f"/nowhere/{path}", "old_string": old, "new_string": new}
        return _Call("PreToolUse", {"tool_name": "Edit", "tool_input": edit})
    if style == "shell":
        return _Call("PreToolUse", {"tool_name": "Bash", "tool_input": {"command": text}})
    if style == "assistant":
        return _Call("Stop", {"last_assistant_message": text})
    return _Call("UserPromptSubmit", {"prompt": text})


def _answer(brain: Sandbox, call: _Call) -> _Answer:
    """Run a hook in a session of its own, and collect what is left over at the next."""
    session, began = f"s{next(_sessions)}", time.perf_counter()
    outputs = [brain.hook(call.event, session_id=session, **call.given)]
    took = (time.perf_counter() - began) * 1000
    if is_late := "still being checked" in json.dumps(outputs):
        outputs += [brain.hook("Stop", session_id=session) for _ in range(5)]
    shown = "\n".join(
        said
        for output in outputs
        for said in (
            output.get("hookSpecificOutput", {}).get("permissionDecisionReason", ""),
            output.get("systemMessage", ""),
        )
    )
    return _Answer([line for line in shown.split("\n") if "was disproven" in line], took, is_late)


@contextmanager
def _with_the_list(name: str, total: int = _KILLS) -> Iterator[Sandbox]:
    """A warm daemon with a set's kills, made up to `total` with some about other things."""
    listed = (_SETS / f"{name}.md").read_text("utf-8")
    others = sorted(cases.entries(), key=lambda entry: entry.project != "e6")
    distinct = {entry.kill.id: entry.kill for entry in others}.values()
    spare = list(distinct)[: total - listed.count("\n## ")]
    with fresh_brain(
        {KILL_LIST: listed + "".join(f"\n## {k.claim}\n{k.why}\n" for k in spare)}
    ) as brain:
        brain.start()
        brain.call("sync")
        brain.hook("SessionStart")
        yield brain


def _rate(
    name: str, flags: Sequence[bool], limit: float | None = None, *, at_least: bool = False
) -> Figure:
    value = share(sum(flags), len(flags))
    if limit is None:
        return Figure(name, value)
    rate = sum(flags) / len(flags)
    is_met = rate >= limit if at_least else rate <= limit
    return Figure(name, value, f"{'≥' if at_least else '≤'} {100 * limit:g}%", is_met)


def _timing(name: str, answers: Sequence[_Answer]) -> Figure:
    waits = [answer.milliseconds for answer in answers]
    p95 = quantiles(waits, n=20)[-1]
    return Figure(
        f"{name}, p95 (p50)", f"{p95:.0f} ms ({median(waits):.0f})", "≤ 250 ms", p95 <= 250
    )


def accuracy(kind: str) -> Iterator[Figure]:
    flags, timed = defaultdict[str, list[bool]](list), defaultdict[str, list[_Answer]](list)
    for path in sorted(_SETS.glob(f"{kind}_*.jsonl")):
        new = set(json.loads((_SETS / "unlike_training.json").read_bytes()).get(path.stem, ()))
        with _with_the_list(path.stem) as brain:
            for case in json_lines(path):
                call = _as_call(case["style"], case["text"])
                timed[call.event].append(answer := _answer(brain, call))
                flags["late"].append(answer.is_late)
                is_sure = any("possibly" not in line for line in answer.warnings)
                if not case["is_relapse"]:
                    flags["innocent"].append(bool(answer.warnings))
                    flags["innocent, sure"].append(is_sure)
                    continue
                heading = f"disproven: {hook_wording.quoted(read_title(case['kill'])[0])}"
                named = [heading in line for line in answer.warnings]
                for group in ("caught", f"style {case['style']}", *["new"] * (case["kill"] in new)):
                    flags[group].append(any(named))
                flags["sure"].append(any(named) and is_sure)
                flags["wrong"].append(not all(named))
    yield _rate(
        f"Relapses, {kind}: caught with the right kill", flags["caught"], 0.9, at_least=True
    )
    yield _rate("  and shown as sure", flags["sure"])
    yield _rate("  of kills unlike any in training", flags["new"])
    for style in sorted(group for group in flags if group.startswith("style")):
        yield _rate(f"  {style}", flags[style], 0.75, at_least=True)
    yield _rate("  a wrong kill named", flags["wrong"])
    yield _rate("Innocent texts on the same topics flagged", flags["innocent"], 0.03)
    yield _rate("  and shown as sure", flags["innocent, sure"])
    yield _timing("Prompt hook on these texts", timed["UserPromptSubmit"])
    yield _timing("PreToolUse hook on these texts", timed["PreToolUse"])
    yield _rate("Checks finished in the background", flags["late"])


def _calls_in(folder: Path) -> list[_Call]:
    """Return each prompt, edit, command and plan in the transcripts, once."""
    found = []
    for path in sorted(folder.rglob("*.jsonl")):
        for row in filter(None, map(transcripts.row_of, path.read_bytes().splitlines())):
            if prompt := transcripts.request_in(row):
                found.append(_Call("UserPromptSubmit", {"prompt": prompt}))
            found += [
                _Call("PreToolUse", {"tool_name": block["name"], "tool_input": block.get("input")})
                for block in transcripts.blocks_in(row)
                if block.get("type") == "tool_use" and block.get("name") in _TOOLS
            ]
    return list({json.dumps(call): call for call in found}.values())


def everyday(data: Path | None) -> Iterator[Figure]:
    real = _calls_in(data / "formats" / "claude-transcripts") if data else []
    prompts = [_as_call("", line) for line in (OWN / "prompts.txt").read_text().splitlines()]
    of_real, of_prompts = list[_Answer](), list[_Answer]()
    for path in sorted(_SETS.glob("held_out_*.md")):
        with _with_the_list(path.stem) as brain:
            of_real += [_answer(brain, call) for call in real]
            of_prompts += [_answer(brain, call) for call in prompts]
    if real:
        flagged = [bool(answer.warnings) for answer in of_real]
        yield _rate("Real transcripts' prompts, edits and commands flagged", flagged, 0.005)
        yield _timing("  their hooks", of_real)
    yield _rate("Everyday prompts flagged", [bool(answer.warnings) for answer in of_prompts])
    p50 = median(answer.milliseconds for answer in of_prompts)
    yield Figure("  their hook, p50", f"{p50:.0f} ms", "≤ 100 ms", p50 <= 100)


def scale() -> Iterator[Figure]:
    texts, waits = [case["text"] for case in json_lines(_SETS / "tuning_1.jsonl")[::7]], []
    for total in (_KILLS, 500):
        with _with_the_list("tuning_1", total) as brain:
            brain.call("check", text="Let the kills be embedded first.")
            waits.append(median(seconds(partial(brain.call, "check", text=text)) for text in texts))
            if total == _KILLS:
                lines = (OWN / "prompts.txt").read_text().splitlines()
                long = "\n".join(f"{n}: {line}" for n in range(60) for line in lines)[:200_000]
                took = seconds(partial(brain.call, "check", text=long))
                yield Figure(
                    f"`check` of {len(long) // 1000} KB of everyday prompts", f"{took:.0f} s"
                )
    few, many = (1000 * wait for wait in waits)
    value = f"{many:.0f} ms ({few:.0f})"
    yield Figure("`check` with 500 kills (with 50), p50", value, "≤ 2 ×", many <= 2 * few)
