"""Read a bot's log line as a trade, and judge the trade by the kill rules."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import Any, Literal

from brain_daemon.core import expressions
from brain_daemon.core.encoding import valid_unicode
from brain_daemon.core.errors import BrainError, UnreadableError
from brain_daemon.core.expressions import OUTCOME_FIELDS
from brain_daemon.core.kills import Kill
from brain_daemon.core.words import text_hash

_ENTRY_FIELDS = ("market", "side", "price", "stake")
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_UNSETTLED = ("none", "", "null", "pending", "open", "n/a", "-")
_MAX_NESTING = 20


@dataclass(frozen=True)
class TradeLine:
    trade_id: str
    entry: dict[str, Any] | None  # The mapped fields and the bot's own, without the outcome.
    outcome: dict[str, Any] | None
    fault: str | None  # Why the outcome could not be read, when the entry could.


@dataclass(frozen=True)
class Ruling:
    verdict: Literal["approve", "veto"]
    confidence: float
    broken: list[Kill]
    undecided: dict[str, str]  # The claim of each rule that could not be applied, and why.


def read_line(text: str, mapping: Mapping[str, str]) -> TradeLine:
    """Raises UnreadableError for a line that is neither an entry nor an outcome."""
    try:
        row = json.loads(text, parse_constant=lambda _: None)
    except (ValueError, RecursionError) as error:
        hint = "; save the log as UTF-8" if "\x00" in text else ""
        raise UnreadableError(f"not JSON ({error}){hint}") from error
    if not isinstance(row, dict):
        raise UnreadableError("not a JSON object")
    fields = _mapped(_storable(row, _MAX_NESTING), mapping)
    outcome, fault = _outcome(fields)
    hidden = {*OUTCOME_FIELDS, *(mapping.get(name) for name in OUTCOME_FIELDS)}
    entry = {name: value for name, value in fields.items() if name not in hidden}
    is_entry = any(fields.get(name) is not None for name in _ENTRY_FIELDS)
    if not is_entry and fault:
        raise UnreadableError(fault)
    if not is_entry and outcome is None:
        names = ", ".join(_ENTRY_FIELDS + OUTCOME_FIELDS)
        raise UnreadableError(f"it has none of {names}; map the bot's names with `fields`")
    if fields.get("id") not in (None, ""):
        given = fields["id"]
        trade_id = str(int(given) if isinstance(given, float) and given.is_integer() else given)
    elif outcome is None:
        trade_id = text_hash(json.dumps(row, sort_keys=True))[:16]
    else:
        raise UnreadableError("an outcome with no id; map the bot's name for it with `fields`")
    return TradeLine(trade_id, entry if is_entry else None, outcome, fault)


def apply_rules(kills: Iterable[Kill], entry: Mapping[str, Any]) -> Ruling:
    broken, undecided = [], {}
    for kill in kills:
        try:
            if kill.rule and expressions.holds(kill.rule, entry):
                broken.append(kill)
        except BrainError as error:
            undecided[kill.claim] = str(error)
    # That no rule objects says nothing about whether the trade will win.
    return Ruling("veto" if broken else "approve", 1.0 if broken else 0.5, broken, undecided)


def day_of_trade(entry: Mapping[str, Any], zone: tzinfo) -> str | None:
    """From its `ts`: an ISO time, or seconds or milliseconds since 1970."""
    seconds = expressions.number(entry.get("ts"))
    with suppress(ValueError, OverflowError, OSError):
        if seconds is not None:
            moment = datetime.fromtimestamp(seconds / 1000 if seconds > 1e11 else seconds, zone)
        else:
            moment = datetime.fromisoformat(str(entry.get("ts")))
        return (moment.astimezone(zone) if moment.tzinfo else moment).date().isoformat()
    return None


def _mapped(row: dict[str, Any], mapping: Mapping[str, str]) -> dict[str, Any]:
    fields = dict(row)
    for ours, theirs in mapping.items():
        if theirs in row:
            fields[ours] = row[theirs]
            continue
        # An outcome line lacks the entry's fields, and the other way round. A field of our name
        # means something else to this bot, so it must not stand in.
        fields.pop(ours, None)
        with suppress(BrainError):
            value = expressions.evaluate(expressions.parse(theirs), row)
            fields[ours] = _storable(value, _MAX_NESTING)
    return fields


def _outcome(fields: Mapping[str, Any]) -> tuple[dict[str, Any] | None, str | None]:
    pnl = expressions.number(fields.get("pnl"))
    won = _TRUTH.get(str(fields.get("won")).lower().removesuffix(".0"))
    for name, value in (("pnl", pnl), ("won", won)):
        if value is None and str(fields.get(name)).lower() not in _UNSETTLED:
            return None, f"cannot read {name} = {fields[name]!r:.40}"
    if pnl is None and won is None:
        return None, None
    return {"pnl": pnl, "won": pnl > 0 if won is None and pnl else won}, None


def _storable(value: Any, depth: int) -> Any:
    """JSON can spell lone surrogates and infinite numbers, which the event log cannot hold."""
    if depth < 0:
        raise UnreadableError(f"nested more than {_MAX_NESTING} levels deep")
    if isinstance(value, dict):
        return {valid_unicode(key): _storable(inner, depth - 1) for key, inner in value.items()}
    if isinstance(value, list | tuple | set):
        return [_storable(inner, depth - 1) for inner in value]
    if isinstance(value, float):
        return expressions.number(value)
    return valid_unicode(value) if isinstance(value, str) else value
