"""Write a time by a Moment.js pattern, as Obsidian names its daily notes. In English only."""

import re
from datetime import datetime, timedelta

from brain_daemon.core.errors import UnreadableError

_TOKEN = re.compile(
    r"\[([^\]]*)\]|[QMDWw]o|DDDo|do|Y{1,4}|M{1,4}|D{1,4}|d{1,4}|G{2,4}|g{2,4}|LTS?|L{1,4}|l{1,4}"
    r"|([WwHhkmsZ])\2?|[QEeAaNSXxy]"
)
_MONTHS = """January February March April May June July August September October November
    December""".split()
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()


def written(pattern: str, moment: datetime) -> str:
    month, weekday, iso = _MONTHS[moment.month - 1], _DAYS[moment.weekday()], moment.isocalendar()
    # An English week starts on Sunday, and belongs to the year that its Saturday is in.
    saturday = moment + timedelta(6 - iso.weekday % 7)
    numbers = {
        "M": moment.month,
        "D": moment.day,
        "W": iso.week,
        "w": (saturday.timetuple().tm_yday + 6) // 7,
        "H": moment.hour,
        "h": moment.hour % 12 or 12,
        "m": moment.minute,
        "s": moment.second,
    }
    values: dict[str, object] = {
        **numbers,
        **{2 * token: f"{number:02}" for token, number in numbers.items()},
        **{f"{token}o": _ordinal(numbers[token]) for token in "MDWw"},
        **dict.fromkeys(["YYYY", "Y"], moment.year),
        "LL": f"{month} {moment.day}, {moment.year}",
        "ll": f"{month[:3]} {moment.day}, {moment.year}",
        "e": iso.weekday % 7,
        "YY": f"{moment.year % 100:02}",
        "GGGG": iso.year,
        "gggg": saturday.year,
        "Q": (moment.month + 2) // 3,
        "MMMM": month,
        "MMM": month[:3],
        "DDDD": f"{moment.timetuple().tm_yday:03}",
        "DDD": moment.timetuple().tm_yday,
        "dddd": weekday,
        "ddd": weekday[:3],
        "dd": weekday[:2],
        "d": iso.weekday % 7,
        "E": iso.weekday,
        "A": "AM" if moment.hour < 12 else "PM",
        "a": "am" if moment.hour < 12 else "pm",
    }

    def filled(found: re.Match[str]) -> str:
        if found[1] is None and found[0] not in values:
            raise UnreadableError(
                f"The date format {pattern!r} has {found[0]}, which is not supported."
            )
        return str(values.get(found[0], found[1]))

    return _TOKEN.sub(filled, pattern)


def _ordinal(number: int) -> str:
    ending = "th" if 10 < number < 14 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{ending}"
