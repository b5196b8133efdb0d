"""Keep the exam's file: questions come from the day's notes, and go when they have expired."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from brain_daemon.core import places
from brain_daemon.core.encoding import decode
from brain_daemon.core.errors import BrainError, StoreError, UnreadableError
from brain_daemon.core.events import Kind, NewEvent
from brain_daemon.core.exam import admission, marking, paper, setting
from brain_daemon.core.exam.admission import Ruling
from brain_daemon.core.exam.paper import Question
from brain_daemon.core.places import EXAM
from brain_daemon.core.proposals import Matter, Proposal, proposal_id
from brain_daemon.core.queueing import Priority
from brain_daemon.core.secrets import redacted
from brain_daemon.core.wording import plain
from brain_daemon.core.words import one_line
from brain_daemon.core.world import statements
from brain_daemon.models import prompts
from brain_daemon.services import editing, privacy, proposing
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.editing import Edit
from brain_daemon.services.nightly import corrections, stated
from brain_daemon.services.proposing import Choice
from brain_daemon.store import event_log, notes, proposals
from brain_daemon.store.notes import StoredNote

_NOTES_READ = 40
_NOTES_FOR_THE_MODEL = 10
_OF_ONE_NOTE = 3
_MOST_WAITING = 20


async def _parsed(brain: Brain) -> tuple[list[Question], list[str]]:
    try:
        return paper.parse(decode(await editing.read(brain, EXAM) or b"").text)
    except UnreadableError as error:
        raise UnreadableError(f"{EXAM} cannot be read: {error}") from error


async def read(brain: Brain) -> tuple[list[Question], list[str]]:
    found, faults = await _parsed(brain)
    for question in found:
        if question.note and not await brain.index.read(notes.linked_as, question.note):
            faults.append(f'"{question.text}": there is no note {question.note}')
    return found, [f"{EXAM}: {fault}." for fault in faults]


async def _written(brain: Brain, path: str) -> datetime:
    """What a date with no year is read from."""
    day = places.day_in_the_name(path) or await brain.index.read(notes.day_of, path)
    return brain.start_of(day if day and "1971" < day <= brain.today() else brain.today())


async def retire(brain: Brain) -> int:
    """Only those that entered by themselves. The owner's own are theirs to delete."""
    present, _ = await _parsed(brain)
    ours = [question for question in present if question.added]
    gone = [
        question
        for question in ours
        if question.has_expired(brain.today()) or await _has_lost_its_ground(brain, question)
    ]
    excess = len(present) - len(gone) - brain.settings.exam.most_questions
    gone += [question for question in ours if question not in gone][: max(0, excess)]
    waiting = await proposing.undecided(brain, Matter.QUESTION)
    await brain.journal.commit(
        *(editing.planned(EXAM, Edit.REMOVE_QUESTION, question_id=one.id) for one in gone),
        *(
            proposing.closed(item.id)
            for item in waiting.values()
            if _of(item.subject).has_expired(brain.today())
        ),
    )
    await editing.flush(brain)
    return len(gone)


async def _has_lost_its_ground(brain: Brain, question: Question) -> bool:
    """Its note is now private, or says something else. One that has vanished is a real miss."""
    for note in await brain.index.read(notes.linked_as, question.note or ""):
        text = await off_loop(stated.text_of, brain, note.path)
        written = await _written(brain, note.path)
        suggested = await off_loop(setting.suggested, note.title, text, written)
        answers = {answer for asked, answer in suggested if Question(asked, "").id == question.id}
        is_kept = await off_loop(marking.is_in, question.answer, text, written)
        is_changed = not is_kept or (answers and question.answer not in answers)
        return bool(text and is_changed) or (await privacy.veil(brain)).hides_path(note.path)
    return False


async def propose(
    brain: Brain, since: datetime, no_model: str | None, notices: list[str]
) -> Counter[Ruling]:
    veil, counts = await privacy.veil(brain), Counter[Ruling]()
    changed = await brain.index.read(notes.changed_since, since.timestamp())
    # The file of questions is no private note, so nothing private may go into it.
    fit = [
        n for n in changed if places.is_the_owners_to_keep(n.path) and not veil.hides_path(n.path)
    ]
    present, _ = await _parsed(brain)
    entered = await brain.journal.log.read(event_log.replay, [Kind.QUESTION_ENTERED])
    asked = await brain.journal.read(proposals.ever_made, Matter.QUESTION)
    # One that the owner has deleted or rejected does not come back.
    past = [
        _of(said) for said in (*(e.payload for e in entered), *(p.subject for p in asked.values()))
    ]
    room = _MOST_WAITING - len(await proposing.undecided(brain, Matter.QUESTION))
    room = min(room, brain.settings.exam.new_questions)
    for number, note in enumerate(fit[:_NOTES_READ]):
        if (left := brain.settings.exam.new_questions - counts[Ruling.ENTERS]) <= 0:
            break
        text, written = (
            await off_loop(stated.text_of, brain, note.path),
            await _written(brain, note.path),
        )
        use_model = not no_model and number < _NOTES_FOR_THE_MODEL
        pairs = await _suggestions(brain, note, text, written, notices, use_model=use_model)
        taken = 0
        for wording, answer in pairs:
            question = admission.with_expiry(Question(wording, answer, note.path), written)
            rivals = [*present, *(one for one in past if one.answer == answer)]
            today = brain.day_of(brain.clock())
            ruling, doubt = await off_loop(admission.ruling, question, text, written, today, rivals)
            if taken == min(left, _OF_ONE_NOTE) or (
                ruling == Ruling.WAITS and counts[ruling] >= room
            ):
                continue
            counts[ruling] += 1
            if ruling == Ruling.ENTERS:
                await brain.journal.commit(*_entered(question._replace(added=brain.today())))
            elif ruling == Ruling.WAITS:
                await brain.journal.commit(proposing.proposed(_proposal(question, doubt)))
            else:
                continue
            present.append(question)
            taken += ruling == Ruling.ENTERS
    await editing.flush(brain)
    return counts


async def _suggestions(
    brain: Brain,
    note: StoredNote,
    text: str,
    written: datetime,
    notices: list[str],
    *,
    use_model: bool,
) -> Sequence[tuple[str, str]]:
    pairs, model = list[tuple[str, str]](), brain.settings.models.reason
    if not text.strip() or (await corrections.of_notes(brain, [note.path]))[note.path]:
        return pairs  # It is known to be behind.
    if use_model:
        prompt = prompts.questions(note.title, text, brain.settings.ollama.num_ctx)
        try:
            reply = await brain.models.ollama.generate(
                model, prompt, prompts.Questions, Priority.BACKGROUND
            )
            pairs += [(one.question, one.answer) for one in reply.questions]
        except StoreError:
            raise
        except BrainError as error:
            notices.append(f"No questions from {model} on {note.path}: {error}.")
    if not statements.is_from_elsewhere(text):
        pairs += await off_loop(setting.suggested, note.title, text, written)
    tidy = [(plain(one_line(asked)), one_line(answer)) for asked, answer in pairs]
    return [(q, a) for q, a in tidy if len(q.split()) > 2 and a and redacted(q + a) == q + a]


def _fields(question: Question) -> dict[str, str | None]:
    return {"question": question.text, "answer": question.answer, "path": question.note}


def _of(said: dict[str, str]) -> Question:
    return Question(said["question"], said["answer"], said["path"], said.get("expires"))


def _entered(question: Question) -> list[NewEvent]:
    return [
        NewEvent(Kind.QUESTION_ENTERED, _fields(question)),
        editing.planned(EXAM, Edit.ADD_QUESTION, entry=list(question)),
    ]


def _proposal(question: Question, doubt: str) -> Proposal:
    return Proposal(
        proposal_id(Matter.QUESTION, question.id, question.answer),
        Matter.QUESTION,
        question.text,
        [f"Answer: {question.answer}", f"From {question.note}", doubt],
        subject=_fields(question) | {"expires": question.expires},
    )


async def approve(choice: Choice) -> list[NewEvent]:
    question = _of(choice.proposal.subject)
    choice.said = f"It is in {EXAM}."
    return _entered(question._replace(text=plain(one_line(choice.wording or question.text))))
