"""What a message says of an open task, of something awaited, or of a project's state."""

import re
from collections.abc import Iterator
from functools import lru_cache

from brain_daemon.core.words import fold, stem
from brain_daemon.core.world import cues, endings
from brain_daemon.core.world.cues import Change
from brain_daemon.core.world.exchange import Exchange
from brain_daemon.core.world.finding import Finding
from brain_daemon.core.world.material import Material, Passage
from brain_daemon.core.world.matter import Matter
from brain_daemon.core.world.mood import Mood, clause, mood
from brain_daemon.core.world.replies import acknowledged, answered, arranged, is_partial
from brain_daemon.core.world.vocabulary import topics_of

_TASK_VERB = re.compile(
    r"(?:^\W*(?:(?:to-?do|fixme|next \w+)\W*)?|\b(?:needs?|have|got|remember|forget|yet"
    r"|promised|waiting .{1,30}?) to |\b(?:must|i'd|and) )"
    r"(?!to-?do|still|need|wait|the\b|an?\b)([a-z]{3,})\b",
    re.I,
)
_WANTED_DONE = re.compile(
    r"(?i)\b(?:not|\w+n't|get .{1,30}?|until .{1,30}?)(?: been| yet)? (\w+ed)\b"
)
_IRREGULAR = dict(
    pair.split(":")
    for pair in """write:wrote|written send:sent buy:bought sell:sold pay:paid make:made do:did
    build:built give:gave|given take:took|taken bring:brought find:found tell:told speak:spoken?
    run:ran put:put shut:shut meet:met ring:rang|called call:called|spoken?|rang
    withdraw:withdrew|withdrawn choose:chosen? hang:hung""".split()
)
_NO_DEED = frozenset("chase ask remind follow check get decide think consider look".split())
_HOLDS_BACK = cues.phrases(
    "draft, outline, first, part(?:ial)?, preliminary, rough, some, un\\w+ed"
)
_STATES = (Change.RUNNING, Change.PAUSED, Change.ENDED)


@lru_cache(maxsize=16)
def _endings(matter: Matter) -> list[tuple[Change, re.Pattern[str]]]:
    """The phrases that would end this statement, the most telling first."""
    is_a_state, found = matter.is_a_state, []
    text = matter.text + (" waiting" if endings.AWAITED.search(matter.statement.heading) else "")
    text += " buy" if re.search(r"(?i)to (?:buy|order)|shopping", matter.statement.heading) else ""
    if matter.sums and matter.is_open and endings.OWES.search(text):
        return [(change, ends) for change, _, ends in endings.ENDINGS if change == Change.PAID]
    is_still = bool(endings.STANDS_STILL.search(text))
    for change, holds, ends in endings.ENDINGS:
        is_ruled_out = is_still and change == Change.PAUSED
        if (
            holds.search(text)
            and not is_ruled_out
            and (matter.is_open or is_a_state or change in _STATES)
        ):
            found.append((change, ends))
    if matter.is_open:
        for verb in sorted({fold(verb) for verb in _TASK_VERB.findall(text)} - _NO_DEED):
            root = re.escape(stem(verb).removesuffix("i"))
            past = _IRREGULAR.get(verb, rf"{root}\w{{0,3}}ed")
            found.append(
                (Change.DONE, cues.phrases(rf"(?:{past}), (?:thanks|you) for {root}\w{{0,2}}ing"))
            )
        found += [(Change.DONE, cues.phrases(verb)) for verb in _WANTED_DONE.findall(text)]
    is_finite = matter.is_open or endings.UNDER_WAY.search(text)
    return found + [(Change.DONE, endings.FINISHES)] * bool(is_finite)


def compare(exchange: Exchange) -> Finding | None:
    matter, material = exchange.matter, exchange.material
    if not _endings(matter):
        return None
    ended, unfinished = list[tuple[Change, Passage]](), list[Passage]()
    for change, cue in _endings(matter):
        for passage, found in exchange.uses(cue):
            how = mood(passage.text, found.start(), _last_word(found))
            is_decided = how == Mood.PROMISED and change in (
                Change.PAUSED,
                Change.ENDED,
                Change.DECLINED,
            )
            if (how == Mood.SAID or is_decided) and not _is_known(matter, found[0]):
                ended.append((change, passage))
            elif (
                how != Mood.SAID
                and exchange.names_it(passage)
                and _is_near_it(exchange, passage, found)
            ):
                unfinished.append(passage)
    ended.sort(key=lambda pair: (pair[1].is_subject, not exchange.names_it(pair[1])))
    if any(_weight(exchange, p) > 1 and not p.is_subject for p in exchange.passages):
        ended = [(c, p) for c, p in ended if c != Change.DONE or not _is_foreign(exchange, p)]
    unfinished += _still_open(exchange, ended)
    if unfinished and not ended and (booked := arranged(exchange)):
        return booked
    if unfinished and not _is_a_ruling(exchange, ended, unfinished):
        return Finding(material, unfinished[0].quote)
    if ended:
        change, passage = ended[0]
        is_whole = not any(
            _HOLDS_BACK.search(p.text) or cues.PUTS_OFF.search(p.text) for p in material.passages
        )
        is_certain = (
            is_whole
            and exchange.names_it(passage)
            and exchange.tie.who
            and _covers(matter, material)
        )
        return Finding(material, passage.quote, change, is_certain=is_certain)
    if not matter.is_open:
        return None
    if dropped := exchange.says(cues.NOT_NEEDED):
        return Finding(material, dropped.quote, Change.CANCELLED)
    return arranged(exchange) or answered(exchange) or acknowledged(exchange)


def _is_a_ruling(
    exchange: Exchange, ended: list[tuple[Change, Passage]], unfinished: list[Passage]
) -> bool:
    """A decision stands, though the money that follows from it is yet to come."""
    changes = {
        change
        for change, passage in ended
        if exchange.names_it(passage) or exchange.tie.has_reference
    }
    is_only_money = all(re.match(r"(?i)payment|funds", passage.text) for passage in unfinished)
    is_a_state = ended and ended[0][0] in _STATES and ended[0][1] not in unfinished
    return (
        bool(is_a_state)
        or Change.DECLINED in changes
        or (Change.APPROVED in changes and is_only_money)
    )


def _is_near_it(exchange: Exchange, passage: Passage, found: re.Match[str]) -> bool:
    start, end = clause(passage.text, found.start())
    said = topics_of(passage.text[start:end])
    return bool(said & exchange.tie.of_interest) or len(said) <= 2 or start == 0


def _still_open(exchange: Exchange, ended: list[tuple[Change, Passage]]) -> Iterator[Passage]:
    change, last = ended[0] if ended else (None, None)
    if change in _STATES or change == Change.DECLINED:
        return
    for passage, found in exchange.uses(cues.STILL_OPEN):
        how = mood(passage.text, found.start())
        if found[0].lower() == "yet" or how in (Mood.SAID, Mood.PROMISED) or not ended:
            yield passage
    # "The overdue invoice has been paid" only names what it ends.
    for passage, found in exchange.uses(cues.WAS_OPEN):
        is_a_label = ended and (passage.is_subject or any(passage is done for _, done in ended))
        if not is_a_label and (mood(passage.text, found.start()) == Mood.SAID or not ended):
            yield passage
    if last and (exchange.is_denied or (change == Change.PAID and is_partial(exchange, last))):
        yield last
    # What is done is something else, and the matter itself is put off.
    theirs = _weight(exchange, last) if last else 0
    for passage, _ in exchange.uses(cues.PUTS_OFF):
        is_about_it = _weight(exchange, passage) > theirs or (
            last and not theirs and _is_foreign(exchange, last)
        )
        if (
            is_about_it
            and all(passage is not done for _, done in ended)
            and not (ended and passage.is_subject)
        ):
            yield passage


def _weight(exchange: Exchange, passage: Passage) -> int:
    """How much of the matter it names."""
    figure = exchange.matter.has_a_figure_of(passage.facts)
    return (
        len(exchange.tie.of_interest & passage.stems) + figure + _names_its_party(exchange, passage)
    )


def _is_foreign(exchange: Exchange, passage: Passage) -> bool:
    """It has a subject of its own, where "all done" has none."""
    return (
        not exchange.names_it(passage)
        and len(topics_of(passage.text) - exchange.matter.all_topics) > 2
    )


def _names_its_party(exchange: Exchange, passage: Passage) -> bool:
    named = (exchange.matter.topics - exchange.tie.of_interest) & passage.stems
    return bool(named - set(map(stem, exchange.material.party_words)))


def _last_word(found: re.Match[str]) -> int | None:
    """In "the payment has not been made", the denial is inside the phrase."""
    is_a_span = re.match(r"(?i)payment|refund|transfer|funds|money", found[0])
    return found.end() if is_a_span else None


def _is_known(matter: Matter, phrase: str) -> bool:
    """The line itself says so: "submitted, awaiting a decision"."""
    found = re.search(rf"(?i)\b{re.escape(phrase)}\b", matter.text)
    if not found or endings.AWAITED.search(
        f"{matter.statement.heading} {matter.text[: found.start()]}"
    ):
        return False
    return mood(matter.text, found.start()) == Mood.SAID


def _covers(matter: Matter, material: Material) -> bool:
    shared = matter.topics & (material.stems | set(map(stem, material.party_words)))
    return 3 * len(shared) >= 2 * len(matter.topics)


def by_its_title(matter: Matter, material: Material) -> Finding | None:
    """A commit, or a task ticked off elsewhere, names what was done in no particular tense."""
    is_done = material.kind == "commit" or material.subject.endswith(": completed")
    shared = matter.topics & material.passages[0].stems if material.passages else frozenset()
    if is_done and matter.statement.is_flag and len(shared) >= max(2, 0.75 * len(matter.topics)):
        return Finding(material, material.passages[0].quote, Change.DONE)
    return None
