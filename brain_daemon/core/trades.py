"""Read a bot's log line as an entry, an outcome or both, and keep the two apart."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from brain_daemon.core import expressions
from brain_daemon.core.encoding import line_text, valid_unicode
from brain_daemon.core.errors import BrainError, UnreadableError
from brain_daemon.core.expressions import OUTCOME_FIELDS
from brain_daemon.core.log_cursor import MAX_LINE_BYTES
from brain_daemon.core.words import text_hash

Entry = dict[str, Any]  # The mapped fields and the bot's own, without the outcome.
OpenTrades = dict[str, dict[str, Entry]]  # By what an exit would join on, then by id, oldest first.

ENTRY_FIELDS = ("market", "side", "price", "stake")
_SETTLING_FIELDS = (*OUTCOME_FIELDS, "resolved")
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_UNSETTLED = ("none", "", "null", "pending", "open", "n/a", "-")
_HINDSIGHT = re.compile(
    r"(?:^|_)(?:outcome|result|status|resol\w+|settle\w*|exit\w*|closed?|final|payout|profit|pnl"
    r"|reali[sz]ed|roi|win|winner|won|lost|loss)(?:_|$)"
)
_MAX_NESTING = 20
_MAX_ID_CHARS = 200
_MAX_SALVAGE_TRIES = 50
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)


class Outcome(NamedTuple):
    pnl: float | None
    won: bool | None


@dataclass(frozen=True)
class Layout:
    """How one bot's lines are read. The settings of the same names say what each part means."""

    fields: Mapping[str, str] = field(default_factory=dict)
    key: tuple[str, ...] = ()
    join: tuple[str, ...] = ()
    exit_when: str | None = None
    skip_when: str | None = None
    outcome_fields: tuple[str, ...] = ()

    @cached_property
    def fingerprint(self) -> str:
        return text_hash(repr(self))[:12]

    @cached_property
    def hidden(self) -> frozenset[str]:
        """The outcome, and whatever only the outcome is worked out from."""
        settling, entering = set[str](), set(ENTRY_FIELDS)
        for ours, theirs in self.fields.items():
            sources = {theirs, *(name.split(".")[0] for name in expressions.fields_named(theirs))}
            if ours in _SETTLING_FIELDS:
                settling |= sources
            else:
                entering |= {ours, *sources}
        return frozenset({*_SETTLING_FIELDS, *self.outcome_fields, *(settling - entering)})


@dataclass(frozen=True)
class TradeLine:
    trade_id: str  # Of an exit, this names the line: its trade is found through `join`.
    entry: Entry | None
    outcome: Outcome | None
    fault: str | None = None  # Why the outcome could not be read, when the entry could.
    join: str | None = None
    exit: dict[str, Any] | None = None
    is_settled: bool = False  # It is over, whether or not the line says how it ended.


class BadLine(NamedTuple):
    text: str
    reason: str


def read_line(data: bytes, layout: Layout) -> Iterator[TradeLine | BadLine]:
    """Usually one. A bot that died in mid-line leaves a torn one, and its next on the same line."""
    text = line_text(data).strip()
    if len(data) > MAX_LINE_BYTES:
        yield BadLine(text, f"longer than {MAX_LINE_BYTES} bytes")
        return
    for written, row in _objects(text):
        try:
            if isinstance(row, Exception):
                hint = "; save the log as UTF-8" if "\x00" in written else ""
                raise UnreadableError(f"not JSON ({row}){hint}")
            if not isinstance(row, dict):
                raise UnreadableError("not a JSON object")
            if trade := read_row(row, layout):
                yield trade
        except UnreadableError as error:
            yield BadLine(written, str(error))


def _objects(text: str) -> Iterator[tuple[str, Any]]:
    while text:
        try:
            row, end = _DECODER.raw_decode(text)
        except (ValueError, RecursionError) as error:
            row, end = error, _start_of_last_object(text)
        if not isinstance(row, dict | Exception):
            end = len(text)
        yield text[:end], row
        text = text[end:].lstrip()


def _start_of_last_object(text: str) -> int:
    """Only of a line that began as JSON: `DEBUG would buy {…}` is no trade."""
    openings = re.finditer(r"\{\s*\"", text[1:] if text.startswith("{") else "")
    for opening in islice(openings, _MAX_SALVAGE_TRIES):
        with suppress(ValueError, RecursionError):
            if _DECODER.raw_decode(text, opening.start() + 1)[1] == len(text):
                return opening.start() + 1
    return len(text)


def read_row(row: dict[str, Any], layout: Layout) -> TradeLine | None:
    """None for one that the layout skips. Raises UnreadableError for one that is no trade."""
    row = _storable(row, _MAX_NESTING)
    fields = _mapped(row, layout.fields)
    if _meets(layout.skip_when, row | fields):
        return None
    outcome, fault = _outcome(fields)
    join = text_hash(_named_by(layout.join, fields, "join"))[:24] if layout.join else None
    if join and (_meets(layout.exit_when, row | fields) if layout.exit_when else outcome or fault):
        return TradeLine(_hash_of(row), None, outcome, fault, join, exit=row, is_settled=True)
    is_entry = any(fields.get(name) is not None for name in ENTRY_FIELDS)
    if not is_entry and fault:
        raise UnreadableError(fault)
    if not is_entry and outcome is None:
        if not fields.keys().isdisjoint(_SETTLING_FIELDS):
            return None  # Word that it is still open.
        names = ", ".join(ENTRY_FIELDS + OUTCOME_FIELDS)
        raise UnreadableError(f"it has none of {names}; map the bot's names with `fields`")
    is_settled = bool(outcome or fault or _truth(fields.get("resolved")))
    entry = _entry(fields, layout, is_settled=is_settled) if is_entry else None
    trade_id = _id_of(row, fields, layout, has_outcome=outcome is not None)
    return TradeLine(trade_id, entry, outcome, fault, join, is_settled=is_settled)


def _id_of(row: Entry, fields: Entry, layout: Layout, *, has_outcome: bool) -> str:
    if layout.key:
        return _named_by(layout.key, fields, "key")
    if fields.get("id") not in (None, ""):
        return _named_by(("id",), fields, "id")
    if has_outcome:
        hint = "set the bot's `fields`, or `key` and `join`"
        if "id" in layout.fields:
            hint = f"that is mapped from `{layout.fields['id']}`, which the line lacks"
        raise UnreadableError(f"an outcome with no id; {hint}")
    return _hash_of(row)


def close(open_trades: OpenTrades, line: TradeLine, layout: Layout) -> tuple[str, Outcome]:
    """Take out the oldest trade that an exit joins. Its mapping may name `entry.stake`."""
    assert line.join and line.exit  # noqa: PT018
    if not (candidates := open_trades.get(line.join)):
        raise UnreadableError(f"an exit with no open entry of the same {', '.join(layout.join)}")
    trade_id, entry = next(iter(candidates.items()))
    outcome = outcome_of_exit(line.exit, entry, layout)
    del candidates[trade_id]
    if not candidates:
        del open_trades[line.join]
    return trade_id, outcome


def outcome_of_exit(row: dict[str, Any], entry: Entry, layout: Layout) -> Outcome:
    outcome, fault = _outcome(_mapped({"entry": entry} | row, layout.fields))
    if outcome is None:
        raise UnreadableError(fault or "an exit with neither pnl nor won")
    return outcome


def adds_to(before: Outcome, later: Outcome) -> bool:
    """A later outcome corrects an earlier one, but a bare `won` does not wipe out its pnl."""
    return later != before and (later.pnl is not None or later.won != before.won)


def _entry(fields: Mapping[str, Any], layout: Layout, *, is_settled: bool) -> Entry:
    def is_hindsight(name: str) -> bool:
        snake_case = re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", name).lower()
        return name not in layout.fields and bool(_HINDSIGHT.search(snake_case))

    return {
        name: value
        for name, value in fields.items()
        if name not in layout.hidden and not (is_settled and is_hindsight(name))
    }


def _meets(condition: str | None, fields: Mapping[str, Any]) -> bool:
    try:
        return bool(condition and expressions.holds(condition, fields, as_a_rule=False))
    except BrainError:
        return False


def _hash_of(row: Mapping[str, Any]) -> str:
    return text_hash(json.dumps(row, sort_keys=True))[:16]


def _named_by(names: tuple[str, ...], fields: Mapping[str, Any], setting: str) -> str:
    values = [fields.get(name) for name in names]
    if None in values:
        raise UnreadableError(f"it lacks {names[values.index(None)]}, which `{setting}` names")
    name = "|".join(str(int(v) if isinstance(v, float) and v.is_integer() else v) for v in values)
    name = name.casefold() if setting == "join" else name
    return name if len(name) <= _MAX_ID_CHARS else text_hash(name)[:32]


def _mapped(row: dict[str, Any], mapping: Mapping[str, str]) -> dict[str, Any]:
    fields = dict(row)
    for ours, theirs in mapping.items():
        if theirs in row:
            fields[ours] = row[theirs]
            continue
        try:
            value = expressions.evaluate(expressions.parse(theirs), fields)
            fields[ours] = _storable(value, _MAX_NESTING)
        except BrainError:
            # An outcome line lacks the entry's fields, and the other way round. A field of our
            # name means something else to this bot, so it must not stand in.
            fields.pop(ours, None)
    return fields


def _truth(value: Any) -> bool | None:
    return _TRUTH.get(str(value).strip().lower().removesuffix(".0"))


def _outcome(fields: Mapping[str, Any]) -> tuple[Outcome | None, str | None]:
    if _truth(fields.get("resolved")) is False:  # Its `won: false` is a placeholder.
        return None, None
    pnl, won = expressions.number(fields.get("pnl")), _truth(fields.get("won"))
    for name, value in (("pnl", pnl), ("won", won)):
        if value is None and str(fields.get(name)).strip().lower() not in _UNSETTLED:
            return None, f"cannot read {name} = {fields[name]!r:.40}"
    if pnl is None and won is None:
        return None, None
    return Outcome(pnl, pnl > 0 if won is None and pnl else won), None


def _storable(value: Any, depth: int) -> Any:
    """JSON can spell lone surrogates and infinite numbers, which the event log cannot hold."""
    if isinstance(value, str):
        return value if value.isascii() else valid_unicode(value)
    if isinstance(value, float):
        return expressions.number(value)
    if depth < 0:
        raise UnreadableError(f"nested more than {_MAX_NESTING} levels deep")
    if isinstance(value, dict):
        return {_storable(key, 0): _storable(inner, depth - 1) for key, inner in value.items()}
    if isinstance(value, list | tuple | set):
        return [_storable(inner, depth - 1) for inner in value]
    return value


def stake_of(entry: Mapping[str, Any]) -> float | None:
    given = entry.get("stake")
    stake = None if isinstance(given, bool) else expressions.number(given)
    return stake if stake and stake > 0 else None
