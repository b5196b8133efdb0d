"""When a trade was made, and until when a verdict on it is in time."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any

from brain_daemon.core.expressions import number
from brain_daemon.core.secrets import redact_json
from brain_daemon.core.trades import TradeLine

_CLOCK_SKEW = timedelta(seconds=60)
# A bot asks, and logs the same trade a moment later, or logs its fill after its order.
_ONE_TRADE_LASTS = timedelta(hours=1)
_LAST_SECOND = 1e11
_COUNT = re.compile(r"\d{1,19}")
_COMPACT = re.compile(r"(20\d\d[01]\d[0-3]\d)(\d{6})?")
_YEAR_FIRST = re.compile(r"^(\d{4})[/.](\d\d)[/.]")
# When a trade ended whose outcome stands earlier in the log than the line at hand.
EARLIER_IN_THE_LOG = datetime(1970, 1, 1, tzinfo=UTC)


def time_of_trade(entry: Mapping[str, Any], zone: tzinfo) -> datetime | None:
    """From its `ts`: an ISO time, or seconds since 1970, or thousandths of them, and so on."""
    written = str(entry.get("ts")).strip().upper()
    # As text, nanoseconds have more digits than `number` takes.
    seconds = float(written) if _COUNT.fullmatch(written) else number(entry.get("ts"))
    if compact := _COMPACT.fullmatch(written):  # As a count, it would be centuries off, or 1970.
        written, seconds = "T".join(filter(None, compact.groups())), None
    with suppress(ValueError, OverflowError, OSError):
        if seconds is None:
            written = _YEAR_FIRST.sub(r"\1-\2-", written)
            moment = datetime.fromisoformat(re.sub(" (?:UTC|GMT)$", "Z", written))
            return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(zone)
        while seconds > _LAST_SECOND:
            seconds /= 1000
        return datetime.fromtimestamp(seconds, zone)
    return None


def day_of_trade(entry: Mapping[str, Any], zone: tzinfo) -> str | None:
    moment = time_of_trade(entry, zone)
    return moment.date().isoformat() if moment else None


def deadline(
    made: datetime | None, now: datetime, not_before: datetime | None, seconds: float
) -> datetime | None:
    """`not_before` stands in for a time that is missing or in the future. None means late."""
    start = min(made, now) if made and made <= now + _CLOCK_SKEW else not_before
    if start is None or (now - start).total_seconds() > seconds:
        return None
    return start + timedelta(seconds=seconds)


def own_id(
    line: TradeLine, first: Mapping[str, Any] | None, zone: tzinfo, ended: datetime | None
) -> str:
    """A bot that restarts may count from 1 again. Such a trade gets its time added to the id.

    `first` is the entry that had the id before, and `ended` is when that one is known to be over.
    """
    if first is None or line.entry is None:
        return line.trade_id
    second = redact_json(line.entry)  # As the first was stored.

    def differs(name: str) -> bool:
        """Not if the mapping has changed, and the old value is still among the bot's own fields."""
        said = {str(value).casefold() for value in second.values()}
        return (
            bool(first.get(name) and second.get(name)) and str(first[name]).casefold() not in said
        )

    one, other = time_of_trade(first, zone), time_of_trade(second, zone)
    is_another = differs("market")
    if one and other:
        is_apart = abs(other - one) > _ONE_TRADE_LASTS or (ended is not None and other > ended)
        # A line with an outcome may bear the time of that, so only its market tells.
        is_another = (is_another or (is_apart and not line.is_settled)) and differs("ts")
    mark = str(second.get("ts") or second.get("market"))[:100]
    return f"{line.trade_id}@{mark}" if is_another and (not one or one != other) else line.trade_id
