"""Read a bank's CSV: title rows, any delimiter, decimal commas, and one amount column or two."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

from brain_daemon.core import written_dates
from brain_daemon.core.errors import UnreadableError
from brain_daemon.core.values import date_or_none
from brain_daemon.core.words import fold, one_line

# Tried in this order, so "Debit amount" is a debit and "Value date" a date.
_COLUMNS = {
    "-": r"balance|saldo|solde|local|original|ursprung|foreign|\bfees?\b|manda[at]|creditor"
    r"|(?:card|account|check|cheque) (?:n[ou]|id)",
    "date": r"date|datum|buchung(?:stag)?$|fecha|^data|^dato|wertstellung|valuta$|^posted$",
    "direction": r"^(?:af.?bij|d[eé]bit\W+cr[eé]dit|credit\W+debit|cr\W+dr|dr\W+cr|soll\W+haben)"
    r"(?: indicator)?$|^(?:transaction )?type$",
    "status": r"^(?:status|state|info)$",
    "out": r"d[eé]bit|paid out|money out|withdrawal|^soll|^out$|cargo|belastung|uscite|outflow",
    "in": r"cr[eé]dit|paid in|money in|deposit|^haben|^in$|abono|gutschrift|entrate|inflow",
    "amount": r"amount|betrag|montant|import[eo]|bedrag|belopp|^value$|^valor|^umsatz(?: |$)"
    r"|^gross$",
    "currency": r"currency|w(?:ä|ae)hrung|devise|moneda|^munt$",
    "description": r"descri|omschrijving|payee|name|naam|merchant|memo|narrati|details|reference"
    r"|libell|concepto|verwendungszweck|empfänger|auftraggeber|beg(?:ü|ue)nstigter|text$"
    r"|zahlungspflichtige|counter ?party|mededeling|notes|particulars|beschreibung|causale",
}
_MONEY = ("amount", "in", "out")
_NUMERIC_DATE = re.compile(
    r"(?:(\d{1,4})[./-] ?(\d{1,2})[./-] ?(\d{1,4})|((?:19|20)\d\d)(\d\d)(\d\d))(?!\d)"
)
_UNIT = r"[A-Z]{0,3}[$€£¥₹₩₪₺]|[A-Z]{3}|kr\.?|zł|Kč|Fr\.|Rs\.?"
_FIGURE = re.compile(
    rf"(?=(?s:.){{1,60}}$)'?(?P<before>[-−–+(\s]*(?P<unit>{_UNIT})?[-−–+(\s]*)"
    r"(?P<digits>[.,]?\d(?:[\d.,'’\s]*\d)?)"
    rf"(?P<after>[-−+)\s]*(?P<unit_after>{_UNIT})?[-−+)\s]*(?P<way>(?i:[cd]r?|[sh]))?\.?)"
)
_OUT, _IN = "af debit débit dr d s soll withdrawal dbit".split(), "bij credit cr c h crdt".split()
_NOT_BOOKED = re.compile(r"pending|declined|denied|reverted|failed|cancell?ed|vorgemerkt")
_NO_TRANSACTION = re.compile(
    r"(?:(?:opening|closing|beginning|ending|starting|previous) balance(?: as of .*)?"
    r"|balance(?: (?:brought|carried) forward)?|(?:sub)?totals?|total \w+|summe|kontostand"
    r"|(?:anfangs|end)?saldo|(?:alter|neuer) kontostand)\W*$"
)
_SYMBOLS = {"€": "EUR", "£": "GBP", "₹": "INR"}
_HEADER_WITHIN = 40
_SAY = "with `brainctl sources read FILE --option {0}`, or with the source's option"


class Transaction(NamedTuple):
    day: date
    amount: Decimal  # Under zero when money left.
    currency: str
    description: str


class _Row(NamedTuple):
    line: int
    cells: list[str]


class _Table(NamedTuple):
    kinds: list[str]
    rows: list[_Row]
    header: Sequence[str] = ()

    def of(self, cells: Sequence[str], *kinds: str) -> list[str]:
        return [cell for cell, of in zip(cells, self.kinds, strict=False) if of in kinds and cell]


def transactions(
    text: str, options: Mapping[str, object], faults: list[str]
) -> Iterator[Transaction]:
    table = _table(text, options.get("columns"))
    rows = [row for row in table.rows if _is_booked(table, row.cells)]
    figures = [cell for row in rows for cell in table.of(row.cells, *_MONEY)]
    point = _decimal_mark(figures, options.get("decimal_mark"))
    written = [next(iter(table.of(row.cells, "date")), "") for row in rows]
    days = _days(written, options.get("date_order"))
    if options.get("spending", "negative") not in ("negative", "positive"):
        raise UnreadableError("the option spending is negative or positive")
    # Banks write what went out with a minus or without. The rarer sign is then a reversal.
    paid = [_amount(cell, point) or 0 for row in rows for cell in table.of(row.cells, "out")]
    signs = {
        "amount": -1 if options.get("spending") == "positive" else 1,
        "in": 1,
        "out": 1 if sum(a < 0 for a in paid) > sum(a > 0 for a in paid) else -1,
    }
    for (line, cells), day in zip(rows, written, strict=True):
        amount = _signed(table, cells, point, signs)
        if any(cells[len(table.kinds) :]):
            faults.append(f"line {line} has more cells than there are columns")
        elif amount is None:
            shown = " ".join(table.of(cells, *_MONEY))[:40] or "an empty cell"
            faults.append(f"line {line}: {shown} is no amount")
        elif day not in days:
            faults.append(f"line {line}: {day[:30] or 'an empty cell'} is no date")
        else:
            words = one_line(" ".join(table.of(cells, "description")))
            yield Transaction(days[day], amount, _currency(table, cells), words)


def _is_booked(table: _Table, cells: list[str]) -> bool:
    """Not a blank row, a repeated header, a total, or a payment that has not gone through."""
    said = [*table.of(cells, "date"), " ".join(table.of(cells, "description"))]
    is_dated = any(c.isdigit() for cell in table.of(cells, "date") for c in cell)
    has_a_figure = any(c.isdigit() for cell in table.of(cells, *_MONEY) for c in cell)
    return (
        (has_a_figure or (is_dated and bool(table.of(cells, "description", *_MONEY))))
        and not any(_NO_TRANSACTION.match(fold(cell)) for cell in (said if is_dated else cells))
        and not any(_NOT_BOOKED.search(fold(cell)) for cell in table.of(cells, "status", "date"))
    )


def _signed(
    table: _Table, cells: list[str], point: str, signs: Mapping[str, int]
) -> Decimal | None:
    found = [("amount", cell) for cell in table.of(cells, "amount")[:1]]
    found = found or [(kind, cell) for kind in ("in", "out") for cell in table.of(cells, kind)]
    if not found:
        return None
    total = Decimal()
    for kind, cell in found:
        if (amount := _amount(cell, point)) is None:
            return None
        says_which_way = (figure := _FIGURE.fullmatch(cell)) and figure["way"]
        total += amount if says_which_way and kind == "amount" else amount * signs[kind]
    ways = {fold(cell).rstrip(".") for cell in table.of(cells, "direction")}
    return -abs(total) if ways & set(_OUT) else total


def _amount(cell: str, point: str) -> Decimal | None:
    if not (found := _FIGURE.fullmatch(cell)):
        return None if cell.strip("-–") else Decimal()
    whole, _, fraction = found["digits"].partition(point)
    # Indian groups are of two digits, but for the last.
    if not re.fullmatch(r"\d*|\d{1,3}(?:\D\d{2,3})*\D\d{3}", whole) or re.search(r"\D", fraction):
        return None
    value = Decimal(re.sub(r"\D", "", whole) + f".{fraction or 0}")
    is_out = re.search("[-−–(]", found["before"] + found["after"])
    return -value if is_out or fold(found["way"] or "") in _OUT else value


def _decimal_mark(figures: Sequence[str], stated: object) -> str:
    if stated in (".", ","):
        return str(stated)
    numbers = [found["digits"] for cell in figures if (found := _FIGURE.fullmatch(cell))]
    # Three digits after a number's only mark show nothing.
    marks = {
        found[1] or found[2]: number
        for number in numbers
        if (
            found := re.search(
                r"([.,])(?:\d{1,2}|\d{4,})$|(?:\.\d+(?=,)|,\d+(?=\.))(.)\d+$", number
            )
        )
    }
    unclear = [number for number in numbers if re.search(r"[.,]\d{3}$", number)]
    if len(marks) > 1 or (unclear and not marks) or stated is not None:
        examples = " and ".join(marks.values() or unclear[:1])
        raise UnreadableError(
            f"its amounts do not show which mark is the decimal one ({examples}). Say which "
            + _SAY.format("decimal_mark=.")
        )
    return next(iter(marks), ".")


def _currency(table: _Table, cells: list[str]) -> str:
    figures = filter(None, map(_FIGURE.fullmatch, table.of(cells, *_MONEY)))
    named = [
        *table.of(cells, "currency"),
        *(found["unit"] or found["unit_after"] for found in figures),
        *re.findall(
            r"[$€£¥₹]|(?<=[( ])[A-Z]{3}(?=\)|$)", "\n".join(table.of(table.header, *_MONEY))
        ),
    ]
    unit = next((name for name in named if name and name not in ("OUT", "AMT")), "")
    return _SYMBOLS.get(unit, unit)


def _days(written: Sequence[str], stated_order: object) -> dict[str, date]:
    numeric = {w: tuple(filter(None, m.groups())) for w in written if (m := _NUMERIC_DATE.match(w))}
    parts = {text: (a, b, c) for text, (a, b, c) in numeric.items()}
    days = {text: day for text in written if text not in parts and (day := _spelled(text))}
    # A date that starts with its year is read so, whatever the others are.
    for has_year_first in (True, False):
        some = {text: p for text, p in parts.items() if (len(p[0]) == 4) == has_year_first}
        has_dots = all("." in text[:6] for text in some)
        order = written_dates.order_of(
            [*some.values()], stated_order, has_dots=has_dots, is_sorted=False
        )
        days |= {text: written_dates.read(p, order) for text, p in some.items()}
    return days


def _spelled(text: str) -> date | None:
    spaced = " ".join(re.findall(r"\d+(?:st|nd|rd|th)?|[^\W\d]+", text.replace("Sept ", "Sep ")))
    spaced = re.sub(r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)\w* ", "", spaced)
    with suppress(ValueError):
        return datetime.strptime(spaced, "%d %b %y").date()  # noqa: DTZ007 - a day has no zone
    found = date_or_none(spaced)
    return date.fromisoformat(found) if found else None


def _table(text: str, columns: object) -> _Table:
    readings = [_rows(text, delimiter) for delimiter in ",;\t|"]
    if text and not any(readings):
        raise UnreadableError(
            f"a cell is longer than {csv.field_size_limit():,} characters, or a quote is left open"
        )
    if columns is None:
        for rows in readings:
            for at, (_, header) in enumerate(rows[:_HEADER_WITHIN]):
                kinds = [_kind(cell) for cell in header]
                if {"date", "description"} <= set(kinds) and set(_MONEY) & set(kinds):
                    return _with_directions(_Table(kinds, rows[at + 1 :], header))
    rows = max(readings, key=lambda rows: sum(_looks_booked(row.cells) for row in rows))
    first = next((at for at, row in enumerate(rows) if _looks_booked(row.cells)), None)
    if columns is not None:
        return _Table(_stated_kinds(columns), rows[first or 0 :])
    # Under a header that names something else, dates and numbers are no bank's.
    has_header = any(sum(map(bool, row.cells)) > 2 for row in rows[:first])
    if first is not None and not has_header and (shown := _inferred_kinds(rows[first:])):
        return _Table(shown, rows[first:])
    raise UnreadableError(
        "no row names a date, a description and an amount. If it is a bank statement, name its "
        "columns " + _SAY.format("columns=date,description,out,in,-")
    )


def _rows(text: str, delimiter: str) -> list[_Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        return [_Row(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error:
        return []


def _kind(heading: str) -> str:
    name = fold(one_line(heading.replace("_", " ")))
    return next((kind for kind, sign in _COLUMNS.items() if re.search(sign, name)), "-")


def _stated_kinds(columns: object) -> list[str]:
    names = columns if isinstance(columns, list) else str(columns).split(",")
    kinds = [str(name).strip() for name in names]
    if not set(kinds) <= set(_COLUMNS) or "date" not in kinds or not set(_MONEY) & set(kinds):
        raise UnreadableError(
            f"columns needs a date and an amount, and takes only these: {', '.join(_COLUMNS)}"
        )
    return kinds


def _column(rows: Sequence[_Row], at: int) -> list[str]:
    return ["".join(row.cells[at : at + 1]) for row in rows]


def _is_a_direction(cells: Sequence[str]) -> bool:
    ways = {fold(cell).rstrip(".") for cell in cells if cell}
    return bool(ways) and ways <= {*_OUT, *_IN}


def _with_directions(table: _Table) -> _Table:
    """The column of CR and DR goes under many names, or none."""
    rows = [row for row in table.rows if _looks_booked(row.cells)]
    kinds = [*table.kinds, "-"]
    for at, kind in enumerate(kinds):
        is_beside_it = "amount" in kinds[max(0, at - 1) : at + 2]
        if (kind in ("in", "out") or is_beside_it) and _is_a_direction(_column(rows, at)):
            kinds[at] = "direction"
    return table._replace(kinds=kinds if kinds[-1] != "-" else kinds[:-1])


def _is_a_date(cell: str) -> bool:
    return bool(_NUMERIC_DATE.match(cell) or (len(cell) < 30 and _spelled(cell)))


def _looks_booked(cells: Sequence[str]) -> bool:
    return any(map(_FIGURE.fullmatch, cells)) and any(map(_is_a_date, cells)) and len(cells) > 2


def _inferred_kinds(rows: list[_Row]) -> list[str] | None:
    """With no header, only what the cells prove: by a sign, a CR or DR, or a running balance."""
    rows = [row for row in rows if _looks_booked(row.cells)]
    columns = [_column(rows, at) for at in range(max(len(row.cells) for row in rows))]
    kinds = [_kind_of_cells([cell for cell in column if cell]) for column in columns]
    money = [at for at, kind in enumerate(kinds) if kind == "amount"]
    if not money or not {"date", "description"} <= set(kinds):
        return None
    point = _decimal_mark([cell for at in money for cell in columns[at]], None)
    values = [[_amount(cell, point) or Decimal() for cell in columns[at]] for at in money]
    signs_of = {"amount": 1, "in": 1, "out": -1}
    if len(money) == 1:
        return kinds if "direction" in kinds or min(values[0]) < 0 else None
    for meaning in (["amount"], ["out", "in"], ["in", "out"]):
        if len(meaning) + 1 == len(money):
            moves = [
                sum(signs_of[kind] * value for kind, value in zip(meaning, row, strict=False))
                for row in zip(*values, strict=True)
            ]
            steps = [after - before for before, after in pairwise(values[-1])]
            if steps and (steps == moves[1:] or [-step for step in steps] == moves[:-1]):
                named = dict(zip(money, [*meaning, "-"], strict=True))
                return [named.get(at, kind) for at, kind in enumerate(kinds)]
    return None


def _kind_of_cells(cells: Sequence[str]) -> str:
    if cells and all(map(_is_a_date, cells)):
        return "date"
    if _is_a_direction(cells):
        return "direction"
    if all(map(_FIGURE.fullmatch, cells)):
        return "amount" if any(re.search(r"[.,]\d\d?\D*$", cell) for cell in cells) else "-"
    if all(re.fullmatch("[A-Z]{3}", cell) for cell in cells) and len(set(cells)) == 1:
        return "currency"
    return "description" if any(c.isalpha() for cell in cells for c in cell) else "-"
