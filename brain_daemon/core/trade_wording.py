"""Put a trade into words, for the models that read only sentences."""

import re
from collections.abc import Mapping
from typing import Any

from brain_daemon.core.expressions import number
from brain_daemon.core.words import one_line

_RATIONALES = ("reason", "rationale", "thesis", "strategy", "signal", "note", "comment", "why")
_WORDS = re.compile(r"[^\W\d_]{2}")
_CODE = re.compile(r"\b(?:0x[0-9a-fA-F]+|\d{7,}|[0-9a-f]{16,})\b")
_MAX_CHARS = 300


def _spelled(value: Any) -> str:
    """`btc-updown-15m-1769891400` reads as "btc updown 15m"."""
    is_text = isinstance(value, str) and number(value) is None
    text = one_line(_CODE.sub(" ", re.sub("[-_]", " ", value[:_MAX_CHARS]))) if is_text else ""
    return text if _WORDS.search(text) else ""


def action(entry: Mapping[str, Any]) -> str:
    side, price = _spelled(entry.get("side")), number(entry.get("price"))
    names = (_spelled(entry.get(name)) for name in ("market", "question", "symbol", "asset"))
    market, span = next(filter(None, names), ""), str(entry.get("timeframe") or "")[:10]
    market = market if span in market or not span.isalnum() else f"{market} {span}"
    parts = ["Betting", side, market and f"on {market}", price and f"at a price of {price:g}"]
    return " ".join(str(part) for part in parts if part)


def premises(entry: Mapping[str, Any]) -> list[str]:
    """What must be believed to make this trade: that it pays, and any reason that the bot gives."""
    reasons = [said for name in _RATIONALES if (said := _spelled(entry.get(name)))]
    return [f"{action(entry)} is profitable"] + [
        said if len(said.split()) > 3 else f"{said} is profitable" for said in reasons
    ]


def description(entry: Mapping[str, Any]) -> str:
    said = (f"{_spelled(name)} {_spelled(value)}".strip() for name, value in entry.items())
    return f"A trade: {action(entry)}. {', '.join(filter(None, said))}"[: 3 * _MAX_CHARS]
