"""Dates as exports write them, in whichever order of day, month and year their locale has."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date

from brain_daemon.core.errors import UnreadableError

Parts = tuple[str, str, str]
ORDERS = ("dmy", "mdy", "ymd")
_FIRST = {"dmy": "day", "mdy": "month", "ymd": "year"}
_BUDDHIST_ERA = 543


def read(parts: Parts, order: str) -> date:
    year, month, day = (int(parts[order.index(letter)]) for letter in "ymd")
    year += 2000 if year < 100 else -_BUDDHIST_ERA if year > 2500 else 0
    return date(year, month, day)


def order_of(written: Sequence[Parts], stated: object, *, has_dots: bool, is_sorted: bool) -> str:
    """Never a guess: when two orders fit and give other dates, the owner is asked."""
    if stated is not None and stated not in ORDERS:
        raise UnreadableError(f"date_order is one of {', '.join(ORDERS)}")
    if not written or all(len(parts[0]) == 4 for parts in written):
        tried = ["ymd"]  # Whatever was stated, which may be meant for the other files of a folder.
    else:
        tried = [str(stated)] if stated else ["dmy", "ymd"] if has_dots else list(ORDERS)
    fitting = {o: days for o in tried if (days := _all_read(written, o)) is not None}
    if not fitting:
        order = min(tried, key=lambda o: sum(_all_read([p], o) is None for p in written))
        odd = next(parts for parts in written if _all_read([parts], order) is None)
        raise UnreadableError(f"{'/'.join(odd)} is no date in the order {order}")
    # Most short dates also fit year first. That is in question only if it brings them closer.
    if len(fitting) > 1 and "ymd" in fitting:
        spans = {order: max(days) - min(days) for order, days in fitting.items()}
        if 2 * spans.pop("ymd") >= min(spans.values()):
            del fitting["ymd"]
    if is_sorted and (ordered := {o: days for o, days in fitting.items() if days == sorted(days)}):
        fitting = ordered
    for parts, *days in zip(written, *fitting.values(), strict=True):
        if len(set(days)) > 1:
            first, *others = fitting
            choice = " or ".join(f"{_FIRST[order]} first" for order in fitting)
            raise UnreadableError(
                f"is {'/'.join(parts)} {choice}? Say which with `brainctl sources read FILE "
                f"--date-order {first}` (or {', '.join(others)}), or with the source's "
                "date_order option"
            )
    return next(iter(fitting))


def _all_read(written: Sequence[Parts], order: str) -> list[date] | None:
    with suppress(ValueError):
        return [read(parts, order) for parts in written]
    return None
