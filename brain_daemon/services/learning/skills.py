"""Draft a skill of each procedure that keeps succeeding. Only the owner's approval installs one."""

from itertools import count
from pathlib import Path
from typing import Any

from brain_daemon import files
from brain_daemon.core.errors import BrainError
from brain_daemon.core.events import NewEvent
from brain_daemon.core.learning import procedures, skill_text
from brain_daemon.core.learning.procedures import Procedure, Task
from brain_daemon.core.proposals import Matter, Proposal, proposal_id
from brain_daemon.home import claude_folder
from brain_daemon.services import proposing
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.proposing import Choice
from brain_daemon.services.signals import Progress
from brain_daemon.sources.transcript_folder import TranscriptFolder
from brain_daemon.store import proposals

_DRAFTS_A_RUN = 3


def _file(name: str) -> Path:
    return claude_folder() / "skills" / name / "SKILL.md"


def _tasks(folder: TranscriptFolder) -> tuple[int, list[Task]]:
    paths, seen = folder.files(), set[str]()
    return len(paths), [
        task
        for path in paths
        for task in procedures.tasks(str(path.relative_to(folder.folder)), folder.rows(path), seen)
    ]


def _draft(procedure: Procedure, taken: set[str]) -> Proposal:
    stem = skill_text.name_of(procedure)
    names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    name = next(name for name in names if name not in taken and not _file(name).parent.exists())
    text, sessions = skill_text.draft(procedure, name), len(procedure.successes)
    return Proposal(
        proposal_id(Matter.SKILL, *procedure.names),
        Matter.SKILL,
        f"/{name}: {len(procedure.names)} steps that succeeded in {sessions} sessions",
        text.splitlines(),
        # Private, as a transcript may quote anything.
        subject={"name": name, "text": text, "steps": procedure.names, "is_private": True},
        weight=sessions,
    )


async def run(brain: Brain, progress: Progress) -> dict[str, Any]:
    """A draft is never changed once it is proposed, so what is installed is what was read."""
    progress("Reading transcripts", 0, 0)
    folder = TranscriptFolder(brain.settings.agents.transcripts)
    read, tasks = await off_loop(_tasks, folder)
    found = await off_loop(procedures.procedures, tasks, brain.settings.skills.sessions)
    earlier = list((await brain.journal.read(proposals.ever_made, Matter.SKILL)).values())
    new = [
        one
        for one in found
        if not any(procedures.is_much_the_same(one.names, old.subject["steps"]) for old in earlier)
    ]
    drafts: list[Proposal] = []
    for one in new[:_DRAFTS_A_RUN]:
        taken = {item.subject["name"] for item in [*earlier, *drafts]}
        drafts.append(await off_loop(_draft, one, taken))
    await brain.journal.commit(*map(proposing.proposed, drafts))
    return {
        "transcripts": read,
        "procedures": len(found),
        "proposed": [{"id": item.id, "summary": item.summary} for item in drafts],
        "notices": folder.faults,
    }


async def install(choice: Choice) -> list[NewEvent]:
    draft = choice.proposal.subject
    path, data = _file(draft["name"]), draft["text"].encode()
    try:
        await off_loop(files.create, path, data)
    except FileExistsError:
        if await off_loop(path.read_bytes) != data:
            raise BrainError(
                f"{path} exists, and is left as it is. Move it, and approve again."
            ) from None
    choice.said = f"Installed as /{draft['name']}, in {path}."
    return []
