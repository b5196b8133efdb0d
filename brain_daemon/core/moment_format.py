"""Write a time by a Moment.js pattern, as Obsidian names its daily notes. In English only."""

import re
from datetime import datetime, timedelta

_TOKEN = re.compile(
    r"\[([^\]]*)\]|YYYY|YY|Q|M{1,4}|Do|D{1,4}|d{1,4}|E|GGGG|gggg|W{1,2}|w{1,2}|HH?|hh?|mm?|ss?|A|a"
)
_MONTHS = """January February March April May June July August September October November
    December""".split()
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()


def written(pattern: str, moment: datetime) -> str:
    month, weekday, iso = _MONTHS[moment.month - 1], _DAYS[moment.weekday()], moment.isocalendar()
    # An English week starts on Sunday, and belongs to the year that its Saturday is in.
    saturday = moment + timedelta(6 - iso.weekday % 7)
    ending = {1: "st", 2: "nd", 3: "rd"}.get(moment.day % 20 if moment.day < 31 else 1, "th")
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
        "YYYY": moment.year,
        "YY": f"{moment.year % 100:02}",
        "GGGG": iso.year,
        "gggg": saturday.year,
        "Q": (moment.month + 2) // 3,
        "MMMM": month,
        "MMM": month[:3],
        "DDDD": f"{moment.timetuple().tm_yday:03}",
        "DDD": moment.timetuple().tm_yday,
        "Do": f"{moment.day}{ending}",
        "dddd": weekday,
        "ddd": weekday[:3],
        "dd": weekday[:2],
        "d": iso.weekday % 7,
        "E": iso.weekday,
        "A": "AM" if moment.hour < 12 else "PM",
        "a": "am" if moment.hour < 12 else "pm",
    }
    return _TOKEN.sub(lambda found: str(values.get(found[0], found[1])), pattern)
