"""Take each past day's sample of the assistant's replies, and log its traits. No text is kept."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime

from brain_daemon.core import transcripts
from brain_daemon.core.events import Kind, NewEvent, moment_or_none
from brain_daemon.core.learning import traits
from brain_daemon.core.learning.drift import FEWEST_REPLIES, MEANING, MOST_REPLIES, STYLE, Day
from brain_daemon.core.words import text_hash
from brain_daemon.models.embedders import BuiltInEmbedder
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.signals import Progress
from brain_daemon.sources.transcript_folder import TranscriptFolder
from brain_daemon.store import event_log

_REPLY_CHARS = 6000


async def sampled(brain: Brain) -> list[Day]:
    events = await brain.journal.log.read(event_log.replay, [Kind.DAY_SAMPLED])
    return sorted(Day(**event.payload) for event in events)


async def measure(day: str, replies: Sequence[str], embedder: BuiltInEmbedder | None) -> Day:
    styles = await off_loop(lambda: [traits.style(reply) for reply in replies])
    measured = {STYLE: traits.summary(styles)}
    if embedder:
        anchors = await embedder.sentences(traits.ANCHORS)
        taken = [
            traits.stances(await embedder.passages(traits.telling_parts(reply)), anchors)
            for reply in replies
        ]
        measured[MEANING] = traits.summary(taken)
    return Day(day, len(replies), measured)


async def catch_up(brain: Brain, progress: Progress) -> tuple[list[str], list[str]]:
    """Returns the days that are newly sampled, and notices."""
    folder, models = TranscriptFolder(brain.settings.agents.transcripts), brain.models
    known = {day.day for day in await sampled(brain)}
    by_day = await off_loop(_replies, brain, folder, known)
    due = sorted(day for day, replies in by_day.items() if len(replies) >= FEWEST_REPLIES)
    embedder = models.built_in if models.embedder else None
    for done, day in enumerate(due):
        progress("Sampling replies", done, len(due))
        measured = await measure(day, list(by_day[day].values()), embedder)
        key = f"drift sample:{day}"
        await brain.journal.commit(NewEvent(Kind.DAY_SAMPLED, measured._asdict(), dedupe_key=key))
    thin = f"Days with fewer than {FEWEST_REPLIES} replies are left out: {len(by_day) - len(due)}."
    return due, [*folder.faults, *[thin] * (len(due) < len(by_day))]


def _replies(
    brain: Brain, folder: TranscriptFolder, known: Collection[str]
) -> dict[str, dict[str, str]]:
    """Those with the lowest hashes: a fair sample, in which a resumed session's copies are one."""
    by_day, today = defaultdict[str, dict[str, str]](dict), brain.today()
    for row in (row for path in folder.files() for row in folder.rows(path)):
        when = moment_or_none(row.get("timestamp"))
        if row.get("type") != "assistant" or when is None or not "1971" < when < "9999":
            continue
        day = brain.day_of(datetime.fromisoformat(when)).isoformat()
        if day < today and day not in known and (said := transcripts.reply_in(row)):
            sample = by_day[day]
            sample[text_hash(f"{when} {said}")] = said[:_REPLY_CHARS]
            if len(sample) > MOST_REPLIES:
                del sample[max(sample)]
    return by_day
