"""When a trade was made, and until when a verdict on it is in time."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timedelta, tzinfo
from typing import Any

from brain_daemon.core.expressions import number

_CLOCK_SKEW = timedelta(seconds=60)
# A bot asks, and logs the same trade a moment later, or logs its fill after its order.
_ONE_TRADE_LASTS = timedelta(hours=1)
_LAST_SECOND = 1e11


def time_of_trade(entry: Mapping[str, Any], zone: tzinfo) -> datetime | None:
    """From its `ts`: an ISO time, or seconds since 1970, or thousandths of them, and so on."""
    seconds = number(entry.get("ts"))
    with suppress(ValueError, OverflowError, OSError):
        if seconds is None:
            moment = datetime.fromisoformat(str(entry.get("ts")).strip().replace(" UTC", "Z"))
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


def is_another_trade(
    first: Mapping[str, Any], second: Mapping[str, Any], zone: tzinfo, settled_at: str | None
) -> bool:
    """Both have one id, and the second is open. A bot that restarts may count from 1 again."""
    one, other = time_of_trade(first, zone), time_of_trade(second, zone)
    markets = {str(entry["market"]).casefold() for entry in (first, second) if entry.get("market")}
    if not one or not other:
        return len(markets) > 1
    is_after_the_end = settled_at is not None and other > datetime.fromisoformat(settled_at)
    is_apart = is_after_the_end or len(markets) > 1 or abs(other - one) > _ONE_TRADE_LASTS
    return is_apart and one != other
