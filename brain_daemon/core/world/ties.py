"""Whether some material is about the same matter as a statement."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from brain_daemon.core.words import stem
from brain_daemon.core.world.material import MAIL, MESSAGE, Material
from brain_daemon.core.world.matter import Matter, Name
from brain_daemon.core.world.vocabulary import PART_OF_MANY_NAMES, kindred, topics_of

_SHORTEST_JOINED_NAME = 5
# One word of a longer name, if it is this long, is unlikely to be an everyday word too.
_TELLING_LETTERS = 7
# A dentist writes of one thing. Word from someone who writes often must name the matter.
_FEW_TALKS = 2
_UNIQUE_DIGITS = 5


class Tie(NamedTuple):
    who: bool  # It is from, to or about someone whom the statement names.
    is_party: bool  # From or to them.
    what: frozenset[str]  # The statement's other words that it has.
    of_interest: frozenset[str]  # Those words, whether it has them or not.
    has_reference: bool
    is_another: bool  # It names another invoice, month or phase.
    is_name_known: bool  # Some material has a name of the statement's.
    is_close: bool  # More than a name is shared.
    is_same: bool


def _talk(material: Material) -> object:
    if material.kind in (MAIL, MESSAGE):
        return material.thread, material.kind == MESSAGE and material.at.date()
    return material.id


class Ties:
    """The rest of the material shows which of the statement's words are names, and which rare."""

    def __init__(self, matter: Matter, materials: Sequence[Material]) -> None:
        self._matter = matter
        self._parties = {
            one.id: [n for n in matter.names if _is_a_party(n, one)] for one in materials
        }
        self._talks = defaultdict[object, set[object]](set)
        for one in materials:
            for key in [*self._parties[one.id], *(matter.all_topics & one.stems)]:
                self._talks[key].add(_talk(one))
        self._has_a_name = bool(matter.sure_names) or any(self._parties.values())
        self._is_name_known = any(self._parties.values()) or any(
            self._is_named(name, one) for name in matter.names for one in materials
        )

    def _is_rare(self, key: object) -> bool:
        return len(self._talks[key]) <= _FEW_TALKS

    def of(self, material: Material) -> Tie:
        matter, parties = self._matter, self._parties[material.id]
        named = [n for n in matter.names if n not in parties and self._is_named(n, material)]
        first = parties or named[:1]
        spent = {
            stem(word)
            for name in first
            for word in name
            if not self._is_common(word, name, material)
        }
        interest, own = matter.all_topics - spent, matter.topics - spent
        what, has_reference = (
            interest & material.stems - matter.common,
            bool(matter.references & material.numbers),
        )
        has_figure = any(matter.has_a_figure_of(passage.facts) for passage in material.passages)
        if first:
            is_close = bool(
                what or has_reference or has_figure or kindred(own) & material.stems - matter.common
            )
            is_quiet = all(
                self._is_rare(name if parties else stem(name[0]))
                and stem(name[0]) not in matter.common
                for name in first
            )
            is_same = is_close or is_quiet
        else:
            is_unique = any(
                len(number) >= _UNIQUE_DIGITS for number in matter.references & material.numbers
            )
            is_same = is_close = (
                is_unique
                or (has_reference and bool(what))
                or self._is_by_words(what, has_figure=has_figure)
            )
        is_another = not has_reference and self._is_another(material)
        is_same = is_same and not is_another
        return Tie(
            bool(first),
            bool(parties),
            what,
            interest,
            has_reference,
            is_another,
            self._is_name_known,
            is_close,
            is_same,
        )

    def _is_by_words(self, what: frozenset[str], *, has_figure: bool) -> bool:
        """With a name that the material lacks, it is likelier someone else's dinner or invoice."""
        line, title = self._matter.topics, topics_of(self._matter.title)
        if self._is_name_known:
            return len(what & line) >= 3 and len(line - what) <= 1 and title <= what
        if self._has_a_name:
            return len(what) > 1 and bool(what & line & title) and any(map(self._is_rare, what))
        if len(what) > 1:
            return 2 * len(what & line) >= len(line) or bool(what & line & title) or title <= what
        is_titled = bool(what & line & title) and all(map(self._is_rare, what))
        return is_titled and (len(line) <= 4 or has_figure)

    def _is_common(self, word: str, name: Name, material: Material) -> bool:
        """As "review" is in "Veltrane Review"."""
        is_small = word in material.small_words and word not in material.party_words
        return is_small and word != name[0] and word not in self._matter.sure_names

    def _is_named(self, name: Name, material: Material) -> bool:
        matter = self._matter
        held = [word for word in name if word in material.words]
        telling = [
            word
            for word in held
            if word not in PART_OF_MANY_NAMES and stem(word) not in matter.common
        ]
        if not telling or len(held) > 1:
            return bool(telling)
        word = held[0]
        is_plain_word = word in material.small_words and material.kind != MESSAGE
        is_in_the_title = word in matter.title.casefold()
        is_titled = matter.title.casefold().startswith(word)
        is_telling = len(word) >= _TELLING_LETTERS and not is_plain_word
        if is_telling and len(name) > 1:
            return word in matter.sure_names or word == name[0]
        if (
            is_telling
            and word not in material.small_words
            and len(matter.topics & material.stems) > 1
        ):
            return True
        if word != name[0] or (is_plain_word and not (is_titled and matter.is_a_state)):
            return False
        if word in matter.sure_names:
            return len(set(name) - PART_OF_MANY_NAMES) == 1 or word in material.names
        if word in material.names:
            return is_in_the_title or not matter.sure_names
        # It may be any first word, so it must be what the note or the line is about.
        is_its_subject = stem(word) in matter.topics or not self._has_a_name
        is_long = len(word) >= _SHORTEST_JOINED_NAME
        if matter.is_a_state and (is_titled or matter.text.casefold().startswith(word)):
            return is_its_subject and self._is_rare(stem(word))
        return is_titled and is_its_subject and is_long and self._is_rare(stem(word))

    def _is_another(self, material: Material) -> bool:
        said = [passage.facts for passage in material.passages]
        editions, ours = (
            {edition for one in said for edition in one.editions},
            self._matter.facts.editions,
        )
        rivals = {series for series, _ in ours} & {series for series, _ in editions}
        lengths = {len(reference) for reference in self._matter.references}
        is_renumbered = any(len(other) in lengths for one in said for other in one.references)
        return is_renumbered or bool(rivals - {series for series, _ in ours & editions})


def _is_a_party(name: Name, material: Material) -> bool:
    """Addresses run a name's words together, and banks cut them short."""
    return any(
        word == part
        or (len(part) >= _SHORTEST_JOINED_NAME and word.startswith(part))
        or (len(part) > _SHORTEST_JOINED_NAME and word.endswith(part))
        or (len(word) > _SHORTEST_JOINED_NAME and part.startswith(word))
        for part in (*name, "".join(name[:2]))
        if part not in PART_OF_MANY_NAMES
        for word in material.party_words
    )
