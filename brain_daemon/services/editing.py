"""Edits of the vault that a decision calls for: logged with it, then made, again if need be."""

from collections.abc import Callable
from enum import StrEnum
from typing import Any

from brain_daemon import files
from brain_daemon.core import findings, hypotheses
from brain_daemon.core.encoding import decode
from brain_daemon.core.events import Kind, NewEvent
from brain_daemon.core.exam import paper
from brain_daemon.core.note import split_frontmatter
from brain_daemon.core.places import FINDINGS, HYPOTHESES_LIST
from brain_daemon.core.world import rewriting
from brain_daemon.services import indexing
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.store import proposals
from brain_daemon.vault import template

SUBJECT = "vault edits"


class Edit(StrEnum):
    CREATE = "create"
    ADD_FINDING = "add finding"
    FINDING_STATUS = "finding status"
    ADD_CONCERN = "add concern"
    HYPOTHESIS_FIELD = "hypothesis field"
    REPLACE_LINE = "replace line"
    ADD_LINE = "add line"
    REMOVE_LINE = "remove line"
    ADD_QUESTION = "add question"
    REMOVE_QUESTION = "remove question"


# Making one of these twice gives what making it once does.
_CHANGES: dict[Edit, Callable[..., str]] = {
    Edit.CREATE: lambda text, content: text or content,
    Edit.ADD_FINDING: findings.with_finding,
    Edit.FINDING_STATUS: findings.with_status,
    Edit.ADD_CONCERN: findings.with_concern,
    Edit.HYPOTHESIS_FIELD: lambda text, key, value: (
        text and hypotheses.with_field(text, split_frontmatter(text)[0], key, value)
    ),
    Edit.REPLACE_LINE: rewriting.with_line_replaced,
    Edit.ADD_LINE: rewriting.with_line_added,
    Edit.REMOVE_LINE: rewriting.without_line,
    Edit.ADD_QUESTION: paper.with_question,
    Edit.REMOVE_QUESTION: paper.without_question,
}


def planned(path: str, edit: Edit, **arguments: Any) -> NewEvent:
    return NewEvent(Kind.EDIT_PLANNED, {"path": path, "edit": edit, "arguments": arguments})


async def flush(brain: Brain) -> None:
    """An edit that cannot be made stays due and on show, and holds up no other file's."""
    async with brain.locks[SUBJECT]:
        stuck: dict[str, str] = {}
        for sequence, plan in (await brain.journal.read(proposals.edits_due)).items():
            path, change = plan["path"], _CHANGES[plan["edit"]]
            if path in stuck:
                continue
            with brain.reporting(SUBJECT):
                await rewrite(brain, path, lambda text, c=change, a=plan["arguments"]: c(text, **a))  # type: ignore[misc]
                await brain.journal.commit(NewEvent(Kind.EDIT_DONE, {"planned": sequence}))
            if problem := brain.problems.get(SUBJECT):
                stuck[path] = f"{path} is yet to be edited: {problem}"
        brain.report(SUBJECT, next(iter(stuck.values()), None))


def not_made(brain: Brain) -> list[str]:
    """Why the last flush left an edit due."""
    return list(filter(None, [brain.problems.get(SUBJECT)]))


async def rewrite(
    brain: Brain, path: str, change: Callable[[str], str], *, is_ours: bool = False
) -> None:
    """Unless all that changes `is_ours`, the lines that go are logged first."""
    file, old = brain.vault.root / path, await read(brain, path)
    starter = template.blank(path) if path in (FINDINGS, HYPOTHESES_LIST) else b""
    saved = decode(starter if old is None else old)
    text = await off_loop(change, saved.text)
    if text == saved.text:
        return
    if old is None:
        await off_loop(files.create, file, saved.with_text(text))
    else:
        kept = set(text.split("\n"))
        replaced = [line for line in saved.text.split("\n") if line and line not in kept]
        if replaced and not is_ours:
            edit = {"path": path, "replaced_lines": replaced}
            await brain.journal.commit(NewEvent(Kind.FILE_EDITED, edit))
        await off_loop(lambda: files.replace(file, saved.with_text(text), expected=old))
    await indexing.refresh(brain, path)


async def read(brain: Brain, path: str) -> bytes | None:
    return await off_loop(brain.vault.bytes_of, path)
