"""Find the runs of shell steps that succeed again and again in an assistant's transcripts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from brain_daemon.core import transcripts
from brain_daemon.core.encoding import valid_unicode
from brain_daemon.core.learning import shell_steps

FEWEST_STEPS, _MOST_STEPS = 3, 12
_STRAY_STEPS = 2  # That may come between two of a procedure's.
_PATTERNS_GROWN = 500  # At each length, which bounds the search.
_ASKED_CHARS = 200


class Step(NamedTuple):
    name: str
    parts: frozenset[str]
    commands: tuple[str, ...]  # Whole, since a `cd` or an `if` around a step changes what it does.
    purpose: str
    succeeded: bool


@dataclass
class Task:
    """What the assistant ran between one request and the next."""

    transcript: str
    session: str
    day: str
    asked: str
    steps: list[Step] = field(default_factory=list)
    scene: list[str] = field(default_factory=list)  # What the next step must be preceded by.


class Run(NamedTuple):
    task: Task
    places: tuple[int, ...]

    @property
    def steps(self) -> list[Step]:
        return [self.task.steps[at] for at in self.places]

    @property
    def succeeded(self) -> bool:
        return all(step.succeeded for step in self.steps)


class Procedure(NamedTuple):
    names: tuple[str, ...]
    successes: list[Run]  # One for each session, the oldest first.
    failures: int


def tasks(transcript: str, rows: Iterable[dict[str, Any]], seen: set[str]) -> list[Task]:
    """`seen` gathers the ids of tool uses, since a resumed session repeats the earlier one's."""
    found, waiting, asked = list[Task](), dict[str, dict[str, Any]](), ""
    task: Task | None = None
    for row in rows:
        if request := transcripts.request_in(row):
            asked, task = request[:_ASKED_CHARS], None
        for block in transcripts.blocks_in(row):
            given, use = block.get("input"), str(block.get("id") or block.get("tool_use_id"))
            if block.get("name") == "Bash" and isinstance(given, dict):
                waiting[use] = given
            elif block.get("type") == "tool_result" and (given := waiting.pop(use, None)):
                if (key := f"{use} {row.get('timestamp')}") in seen:
                    continue
                seen.add(key)
                if task is None:
                    session, day = (
                        str(row.get("sessionId") or transcript),
                        str(row.get("timestamp")),
                    )
                    found.append(task := Task(transcript, session, day[:10], asked))
                _add(task, given, _succeeded(row, block, given))
    return [task for task in found if len(task.steps) >= FEWEST_STEPS]


def _succeeded(row: dict[str, Any], result: dict[str, Any], given: dict[str, Any]) -> bool:
    """A command that was left running has not been seen to succeed."""
    about = row.get("toolUseResult")
    was_cut_off = isinstance(about, dict) and about.get("interrupted")
    return not (result.get("is_error") or was_cut_off or given.get("run_in_background"))


def _add(task: Task, given: dict[str, Any], succeeded: bool) -> None:
    command, steps = valid_unicode(str(given.get("command", ""))).strip(), task.steps
    parts = list(shell_steps.steps(command))
    if not parts:
        task.scene += [command] * (succeeded and shell_steps.sets_the_scene(command))
        return
    purpose = valid_unicode(str(given.get("description") or ""))[:_ASKED_CHARS]
    commands, task.scene = (*task.scene, command), [] if succeeded else task.scene
    for name, part in parts:
        # Only the very same step, tried again, makes up for a failure.
        steps[:] = [old for old in steps if old.succeeded or old.parts != {part}]
        is_in_doubt = any(old.name == name and not old.succeeded for old in steps)
        step = Step(name, frozenset([part]), commands, purpose, succeeded and not is_in_doubt)
        if step.succeeded and steps and (last := steps[-1]).name == name:
            together = tuple(dict.fromkeys([*last.commands, *commands]))
            step = steps.pop()._replace(parts=last.parts | step.parts, commands=together)
        steps.append(step)


def procedures(done: Sequence[Task], sessions: int) -> list[Procedure]:
    """The fullest first. One that mostly repeats a fuller one is left out."""
    starts = [Run(task, (at,)) for task in done for at in range(len(task.steps))]
    found, level = list[Procedure](), list(_grouped(starts, sessions))
    for _ in range(_MOST_STEPS):
        found += filter(None, (_reliable(runs, sessions) for runs in level))
        commonest = sorted(level, key=len, reverse=True)[:_PATTERNS_GROWN]
        level = [grown for runs in commonest for grown in _grouped(_extended(runs), sessions)]
    found.sort(key=lambda one: (-len(one.successes) * (len(one.names) - 1) ** 2, one.names))
    kept: list[Procedure] = []
    for one in found:
        kept += [one] * (not any(is_much_the_same(one.names, other.names) for other in kept))
    return kept


def is_much_the_same(ours: Sequence[str], theirs: Sequence[str]) -> bool:
    return 3 * len(set(ours) & set(theirs)) >= 2 * min(len(ours), len(theirs))


def _grouped(runs: Iterable[Run], sessions: int) -> Iterator[list[Run]]:
    """By their last step, where enough sessions have it."""
    by_name = defaultdict[str, dict[tuple[int, int], Run]](dict)
    for run in runs:
        last = run.places[-1]
        by_name[run.task.steps[last].name].setdefault((id(run.task), last), run)
    groups = (list(group.values()) for group in by_name.values())
    return (group for group in groups if len({run.task.session for run in group}) >= sessions)


def _extended(runs: Iterable[Run]) -> Iterator[Run]:
    for run in runs:
        taken, after = {step.name for step in run.steps}, run.places[-1] + 1
        for at, step in enumerate(run.task.steps[after : after + 1 + _STRAY_STEPS], after):
            if step.name not in taken:
                yield Run(run.task, (*run.places, at))


def _reliable(runs: Sequence[Run], sessions: int) -> Procedure | None:
    if len(runs[0].places) < FEWEST_STEPS:
        return None
    in_order = sorted(runs, key=lambda run: run.task.day)
    successes = {run.task.session: run for run in in_order if run.succeeded}
    failures = len({run.task.session for run in runs} - set(successes))
    if len(successes) < max(sessions, 2 * failures):
        return None
    return Procedure(tuple(s.name for s in runs[0].steps), list(successes.values()), failures)
