"""What a statement is about: its names, its words, and its days, times and sums."""

import re
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property

from brain_daemon.core.words import fold
from brain_daemon.core.world import cues
from brain_daemon.core.world.days import EACH_WEEK, Day
from brain_daemon.core.world.facts import PER_PERIOD, Facts, Sum, Time, digits, facts
from brain_daemon.core.world.statements import FRONTMATTER, REMARK, Statement, is_history, plain
from brain_daemon.core.world.vocabulary import PART_OF_MANY_NAMES, WORD, tells, topics_of

_WAS = re.compile(
    r"\b(?:from|was|previously|originally|instead of|rather than|not)\W+(?:the )?$", re.I
)
_TELLS_OF_A_CHANGE = cues.phrases("moved, changed, up from, down from, was, not, instead")
_UNREAD = re.compile(rf"{REMARK.pattern}|~~[^~]*~~|\w+://\S+")
_CAPITAL = r"[A-ZÀ-ÖØ-Þ][^\W\d_]+"
Name = tuple[str, ...]


@dataclass(frozen=True)
class Matter:
    statement: Statement
    title: str
    written: datetime  # In the owner's zone. Its dates are read from here.
    common: frozenset[str] = field(default=frozenset(), compare=False)  # Words of many notes.

    @cached_property
    def text(self) -> str:
        return plain(self.statement.text)

    @cached_property
    def setting(self) -> str:
        heading = self.statement.heading
        return f"{plain(self.title)} . {plain(heading) if heading != FRONTMATTER else ''}"

    @cached_property
    def is_open(self) -> bool:
        return self.statement.is_open

    @cached_property
    def is_a_state(self) -> bool:
        return self.statement.is_a_state

    @cached_property
    def facts(self) -> Facts:
        """Their places are in the statement's own text, markup and all."""
        text = _UNREAD.sub(lambda found: " " * len(found[0]), self.statement.text)
        return facts(text, self.written)

    def _in_force(self, start: int) -> bool:
        return not (
            _TELLS_OF_A_CHANGE.search(self.text) and _WAS.search(self.statement.text[:start])
        )

    @cached_property
    def days(self) -> list[Day]:
        """Those that lay ahead when it was written."""
        ahead = [d for d in self.facts.days if d.dates[0] >= self.written.date()]
        exact = [d for d in ahead if not d.is_weekday and self._in_force(d.start)]
        return exact or [d._replace(dates=d.dates[:2]) for d in ahead if d.is_weekday][:1]

    @cached_property
    def dates(self) -> frozenset[date]:
        return frozenset(day for mention in self.days for day in mention.dates)

    @cached_property
    def times(self) -> list[Time]:
        return [time for time in self.facts.times if self._in_force(time.start)]

    @cached_property
    def sums(self) -> list[Sum]:
        stated = [one for one in self.facts.sums if self._in_force(one.start)]
        if exact := [one for one in stated if not one.is_plain]:
            return [one for one in exact if one.unit != "%"] or exact
        setting = f"{self.text} {self.statement.heading}"
        is_of_money = cues.ABOUT_MONEY.search(setting) or PER_PERIOD.search(self.text)
        return [one for one in stated if is_of_money and one.value >= 10 and not one.is_a_year][-1:]

    @cached_property
    def references(self) -> frozenset[str]:
        """In a table, a bare number beside a sum is one too."""
        bare = (one for one in self.facts.sums if one.is_plain and one not in self.sums)
        in_cells = {digits(f"{one.value:.0f}") for one in bare if one.value >= 100}
        return self.facts.references | (in_cells if self.text.startswith("|") else set())

    @cached_property
    def names(self) -> list[Name]:
        """Runs of words with a capital. A first word may or may not be a name."""
        runs: list[list[str]] = [[]]
        for word in re.findall(r"[^\W\d_]+|[^\w\s&']", f"{self.text} . {self.setting}"):
            if word[0].isupper() and tells(word) and not (word.isupper() and len(word) < 5):
                runs[-1].append(fold(word))
            elif runs[-1]:
                runs.append([])
        return list(dict.fromkeys(tuple(run) for run in runs if run))

    @cached_property
    def sure_names(self) -> frozenset[str]:
        inside = re.findall(
            rf"(?<=[a-z,/] ){_CAPITAL}|(?<=\(){_CAPITAL}|{_CAPITAL}(?='s )", self.text
        )
        inside += re.findall(rf"\[\[({_CAPITAL})", self.statement.text)
        return (
            frozenset(
                fold(word)
                for word in inside
                if tells(word) and not (word.isupper() and len(word) < 5)
            )
            - PART_OF_MANY_NAMES
        )

    @cached_property
    def topics(self) -> frozenset[str]:
        return topics_of(self.text)

    @cached_property
    def all_topics(self) -> frozenset[str]:
        return self.topics | topics_of(self.setting)

    @cached_property
    def search_words(self) -> tuple[list[str], list[str]]:
        """Material that may be about it has one of the first, or two of the second."""
        names = [word for run in self.names for word in run if word not in PART_OF_MANY_NAMES]
        words = [word for word in WORD.findall(fold(f"{self.text} {self.setting}")) if tells(word)]
        titled = [
            word
            for word in WORD.findall(fold(self.title))
            if word in fold(self.text) and tells(word)
        ]
        return [*dict.fromkeys([*self.references, *names, *titled])], [*dict.fromkeys(words)]

    def is_worth_a_check(self, oldest: date, *, is_timely: bool) -> bool:
        """A line whose days lie before `oldest` is history, unless it is still open."""
        if self.is_open or self.is_a_state:
            return True
        if self.days:
            said = (self.statement.text[day.start : day.end] for day in self.days)
            if not (is_timely or self.times or any(re.search(r"\d", one) for one in said)):
                return False
            return max(day.dates[-1 if day.is_range else 0] for day in self.days) >= oldest
        return bool(EACH_WEEK.search(self.text) or (self.sums and not is_history(self.text)))

    def has_a_figure_of(self, said: Facts) -> bool:
        return bool(
            self.references & said.references
            or any(self.dates.intersection(day.dates) for day in said.days)
            or any(ours.may_be(theirs) for ours in self.sums for theirs in said.sums)
        )
