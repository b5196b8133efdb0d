"""Dates as exports write them, in whichever order of day, month and year their locale has."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date

from brain_daemon.core.errors import UnreadableError

Parts = tuple[str, str, str]
ORDERS = ("dmy", "mdy", "ymd")
_BUDDHIST_ERA = 543


def read(parts: Parts, order: str) -> date:
    year, month, day = (int(parts[order.index(letter)]) for letter in "ymd")
    year += 2000 if year < 100 else -_BUDDHIST_ERA if year > 2500 else 0
    return date(year, month, day)


def order_of(written: Sequence[Parts], stated: object, *, has_dots: bool, is_sorted: bool) -> str:
    """Never a guess: when two orders fit and give other dates, the owner is asked."""
    if stated is not None and stated not in ORDERS:
        raise UnreadableError(f"date_order is one of {', '.join(ORDERS)}")
    usual = (
        ["ymd"]
        if all(len(parts[0]) == 4 for parts in written)
        else ["dmy"] + ["mdy"] * (not has_dots)
    )
    fitting = {}
    for order in [str(stated)] if stated else usual:
        with suppress(ValueError):
            fitting[order] = [read(parts, order) for parts in written]
    if is_sorted and (ordered := {o: days for o, days in fitting.items() if days == sorted(days)}):
        fitting = ordered
    if not fitting:
        raise UnreadableError("its dates fit no order of day, month and year that was tried")
    if len(set(map(tuple, fitting.values()))) > 1:
        example = next(parts for parts in written if int(parts[0]) != int(parts[1]))
        raise UnreadableError(
            f"is {'/'.join(example)} day first or month first? Say which with "
            "`brainctl sources read FILE --date-order dmy` (or mdy), or with the source's "
            "date_order option"
        )
    return next(iter(fitting))
