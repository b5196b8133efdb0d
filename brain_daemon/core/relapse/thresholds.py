"""Read the thresholds in a kill's heading or rule, and compare other numbers with them."""

import ast
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import product
from typing import Any, NamedTuple

from brain_daemon.core import expressions
from brain_daemon.core.errors import UsageError
from brain_daemon.core.relapse.passages import Passage, spelled_out
from brain_daemon.core.words import stems


class Unit(NamedTuple):
    kind: str  # Empty for a bare number.
    size: Decimal  # In dollars, wholes or seconds.


_BARE = Unit("", Decimal(1))
_UNITS = {
    spelling: Unit(kind, Decimal(size))
    for kind, size, spellings in (
        ("money", "1", "$ £ € usd usdc usdt dollar dollars bucks"),
        ("money", "0.01", "c ¢ cent cents"),
        ("share", "0.01", "% pct percent"),
        ("share", "0.0001", "bp bps"),
        ("time", "0.001", "ms millis"),
        ("time", "1", "s sec secs second seconds"),
        ("time", "60", "m min mins minute minutes"),
        ("time", "3600", "h hr hrs hour hours"),
        ("time", "86400", "d day days"),
        ("time", "604800", "week weeks"),
        ("multiple", "1", "x ×"),
    )
    for spelling in spellings.split()
}
# What code may mean by a bare number, besides the unit that the threshold is written in.
_IMPLIED = {"money": ("$", "c"), "share": ("%", "bp"), "time": ("s", "ms")}
_ABOVE = (
    "above|over|past|beyond|exceeding|(?:more|greater|higher|longer|bigger|larger|wider|older) than"
)
_BELOW = "below|under|sub|(?:less|fewer|lower|shorter|smaller|tighter|narrower|cheaper) than"
_AMOUNT = re.compile(
    rf"(?:(?P<above>\b(?:{_ABOVE}|at least)|(?<![-=])>=?|≥)|(?P<below>\b(?:{_BELOW}|at most)|<=?|≤)"
    r"|(?P<former>\b(?:from|instead of)))?(?: |(?<=[a-z])-)?"
    r"(?P<minus>(?<![\w-])[-−])?(?P<sign>[$£€])?"
    r"(?<![\w.])(?P<digits>\d{1,3}(?:[,_]\d{3}){1,4}(?!\d)|\.\d{1,9}"
    r"|\d{1,12}(?:\.\d{1,9})?(?:e-?\d\b)?)(?![.:]?\d)"
    r"(?P<thousands>k\b)?(?:[ -]?(?P<unit>[%¢×]|[a-z]+))?(?P<plus>\+| or (?:more|higher|above))?",
    re.I,
)
# A number further than this from a threshold is taken to measure something else.
_FURTHEST_BARE, _FURTHEST = 8, 30


class Amount(NamedTuple):
    written: str
    value: Decimal
    unit: Unit
    direction: int  # 1 after "above", -1 after "below", else 0.
    includes_value: bool


class Threshold(NamedTuple):
    """What is killed lies beyond `value`, in `direction`."""

    value: Decimal
    unit: Unit
    direction: int
    includes_value: bool
    subject: frozenset[str]  # Stems of the heading, or of the rule's field.

    def is_passed_by(self, value: Decimal) -> bool:
        value = abs(value) if self.value > 0 else value  # "A stop at -3%" is over 2%.
        return (value - self.value) * self.direction > 0 or (
            self.includes_value and value == self.value
        )


class Comparison(NamedTuple):
    written: str
    is_past: bool


def _amounts(text: str) -> Iterator[Amount]:
    """Yield the numbers that a text gives, without those that it moves away from."""
    for found in _AMOUNT.finditer(text):
        if found["former"]:
            continue
        value = Decimal(re.sub("[,_]", "", found["digits"])) * (1000 if found["thousands"] else 1)
        after = (found["unit"] or "").lower()
        if found["sign"] and after == "m":
            value *= 1_000_000
        # In "timeout ms = 300" the name holds the unit. A leading "min" is no minute.
        named = re.search(
            r"[a-z] ([a-z]+) ?[=:]? ?$", text[max(0, found.start() - 24) : found.start()], re.I
        )
        spellings = (found["sign"], after, named and named[1].lower())
        spelling = next((one for one in spellings if one in _UNITS), "")
        bound = (found["above"] or found["below"] or "").lower()
        yield Amount(
            "".join(found[part] or "" for part in ("minus", "sign", "digits", "thousands")),
            -value if found["minus"] else value,
            _UNITS.get(spelling or "", _BARE),
            -1 if found["below"] else int(bool(found["above"] or found["plus"])),
            bool(found["plus"]) or bound in (">=", "<=", "≥", "≤", "at least", "at most"),
        )


def of_kill(heading: str, rule: str | None) -> list[Threshold]:
    """Return the thresholds of a heading and of a rule. One that both give is listed once."""
    stated = []
    for amount in _amounts(spelled_out(heading)):
        if amount.direction and amount.value:
            is_a_price = (
                amount.unit.kind in ("money", "") and 0 < amount.value * amount.unit.size < 1
            )
            subject = frozenset(stems(f"{heading} price" if is_a_price else heading))
            stated.append(Threshold(*amount[1:], subject))
    with suppress(UsageError):
        for bound in _bounds(expressions.parse_rule(rule)) if rule else ():
            bare = _bare(bound.value)
            same = [one for one in stated if one.value == bare.value * _scale(bare, one)]
            for one in same:
                stated.remove(one)
            stated += [one._replace(subject=one.subject | bound.subject) for one in same] or [bound]
    return stated


def _bare(value: Decimal) -> Amount:
    return Amount("", value, _BARE, 0, includes_value=False)


def _bounds(node: ast.expr) -> Iterator[Threshold]:
    """Yield a rule's plain comparisons of a field with a number. A range is no threshold."""
    if isinstance(node, ast.BoolOp):
        bounds = [bound for part in node.values for bound in _bounds(part)]
        ranges = {(b.subject, -b.direction) for b in bounds if isinstance(node.op, ast.And)}
        yield from (bound for bound in bounds if (bound.subject, bound.direction) not in ranges)
    elif isinstance(node, ast.Compare) and len(node.ops) == 1:
        direction = {ast.Gt: 1, ast.GtE: 1, ast.Lt: -1, ast.LtE: -1}.get(type(node.ops[0]), 0)
        name, number = node.left, node.comparators[0]
        if isinstance(name, ast.Constant | ast.UnaryOp):
            name, number, direction = number, name, -direction
        is_field = isinstance(name, ast.Name | ast.Attribute)
        value = expressions.number(ast.unparse(number).strip("'"))
        if direction and is_field and value:
            words = spelled_out(ast.unparse(name)).lower()
            unit = _UNITS.get(words.rpartition(" ")[2], _BARE) if " " in words else _BARE
            is_inclusive = isinstance(node.ops[0], ast.GtE | ast.LtE)
            subject = frozenset(stems(words))
            yield Threshold(Decimal(str(value)), unit, direction, is_inclusive, subject)


def _scale(amount: Amount, threshold: Threshold) -> Decimal:
    """Return what turns an amount into the threshold's unit, or 0 if they cannot be compared."""
    ours, theirs = threshold.unit, amount.unit
    if ours.kind and theirs.kind:
        scales, furthest = [theirs.size / ours.size] * (ours.kind == theirs.kind), _FURTHEST
    else:
        implied = [_UNITS[spelling].size for spelling in _IMPLIED.get(ours.kind, ())]
        in_cents = [_UNITS["c"].size] * (ours == _BARE and 0 < threshold.value < 1)
        sizes = [ours.size, theirs.size, *implied, *in_cents]
        scales, furthest = [Decimal(1), *(size / ours.size for size in sizes)], _FURTHEST_BARE

    def distance(scale: Decimal) -> float:
        return abs(math.log(abs(amount.value * scale / threshold.value)))

    near = [scale for scale in scales if amount.value and distance(scale) <= math.log(furthest)]
    return min(near, key=distance, default=Decimal(0))


class _Change(NamedTuple):
    """A number that an edit changes, in the threshold's unit."""

    written: str
    was_past: bool
    is_past: bool  # It ends past the threshold, and has moved away from the safe side.
    is_named_alike: bool  # Its line has a word of the threshold's subject.


def compare(passage: Passage, thresholds: Sequence[Threshold]) -> list[Comparison]:
    """Say of each number that the passage sets whether it is past one of the thresholds."""
    found: dict[str, bool] = {}
    for threshold in thresholds:
        for one in _changes(passage, [threshold]) or _stated(passage, threshold):
            found[one.written] = found.get(one.written, False) or one.is_past
    return [Comparison(*pair) for pair in found.items()]


def _changes(passage: Passage, thresholds: Sequence[Threshold]) -> list[_Change]:
    found = []
    for threshold, (before, after) in product(thresholds, passage.changed_numbers):
        is_named_alike = any(map(str.isalpha, threshold.subject.intersection(stems(after))))
        for old, new in zip(_amounts(before), _amounts(after), strict=False):
            if old.value != new.value and (
                scale := _scale(old, threshold) or _scale(new, threshold)
            ):
                was_past, is_past = (threshold.is_passed_by(a.value * scale) for a in (old, new))
                is_outward = (new.value - old.value) * threshold.direction > 0
                found.append(_Change(new.written, was_past, is_past and is_outward, is_named_alike))
    return found


def _stated(passage: Passage, threshold: Threshold) -> list[Comparison]:
    added = "; ".join(line.text for line in passage.lines if line.mark == "+")
    found = []
    for amount in _amounts(added if passage.lines else passage.context):
        value = amount.value * _scale(amount, threshold)
        is_past = threshold.is_passed_by(value)
        # "Under 10c" overlaps "under 5c", and "the 0.80 cap" only names the threshold.
        if value and (
            is_past or (amount.direction != threshold.direction and value != threshold.value)
        ):
            found.append(Comparison(amount.written, is_past))
    return found


def stays_within(passage: Passage, thresholds: Sequence[Threshold]) -> bool:
    """Return whether an edit only changes numbers that the thresholds limit, and passes none."""
    changes = _changes(passage, thresholds)
    is_only_those = passage.changes_only_numbers and any(c.is_named_alike for c in changes)
    return is_only_those and not any(change.is_past for change in changes)


def crosses(passage: Passage, thresholds: Sequence[Threshold]) -> bool:
    """Return whether an edit takes a setting that is named like a threshold's subject across it."""
    return any(
        c.is_named_alike and c.is_past and not c.was_past for c in _changes(passage, thresholds)
    )


def trade_is_within(entry: Mapping[str, Any], thresholds: Sequence[Threshold]) -> bool:
    """Return whether a trade's own numbers show that it meets none of a kill's thresholds."""
    numbers = {
        name: n for name, value in entry.items() if (n := expressions.number(value)) is not None
    }
    sides = []
    for threshold, name in product(thresholds, numbers):
        if threshold.subject.intersection(stems(spelled_out(name))):
            amount = _bare(Decimal(str(numbers[name])))
            is_dollars = threshold.unit.kind == "money" and (name != "price" or amount.value <= 1)
            scale = 1 / threshold.unit.size if is_dollars else _scale(amount, threshold) or 1
            sides.append(threshold.is_passed_by(amount.value * scale))
    return bool(sides) and not any(sides)
