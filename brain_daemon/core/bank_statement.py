"""Read a bank's CSV: title rows, any delimiter, decimal commas, and one amount column or two."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from brain_daemon.core import written_dates
from brain_daemon.core.errors import UnreadableError
from brain_daemon.core.values import date_or_none
from brain_daemon.core.words import fold, one_line

# Tried in this order, so "Debit amount" is a debit and "Value date" a date.
_COLUMNS = {
    "ignored": r"balance|saldo|solde|local|original|foreign|fee",
    "date": r"date|datum|buchung(?:stag)?$|fecha|^data|wertstellung|valuta$",
    "direction": r"^(?:af bij|debit.credit|credit.debit|cr.dr|dr.cr|soll.haben)$"
    r"|^(?:transaction )?type$",
    "out": r"d[eé]bit|paid out|money out|withdrawal|^soll|^out$|cargo",
    "in": r"cr[eé]dit|paid in|money in|deposit|^haben|^in$|abono",
    "amount": r"amount|betrag|montant|import[eo]|bedrag|^value$|^valor|^umsatz(?: |$)",
    "currency": r"currency|währung|devise|moneda",
    "words": r"descri|omschrijving|payee|name|naam|merchant|memo|narrative|details|reference|libell"
    r"|concepto|verwendungszweck|empfänger|auftraggeber|buchungstext"
    r"|counter ?party|mededeling|notes",
}
_NUMERIC_DATE = re.compile(
    r"\s*(?:(\d{1,4})[./-](\d{1,2})[./-](\d{1,4})|(\d{4})(\d\d)(\d\d))(?!\d)"
)
_GOES_OUT = re.compile(r"(?:af|debit|dr|d|s|soll|withdrawal)$")
_HEADER_WITHIN = 40


class Transaction(NamedTuple):
    day: date
    amount: Decimal  # Under zero when money left.
    currency: str
    description: str


def transactions(text: str, stated_order: object, faults: list[str]) -> Iterator[Transaction]:
    columns, rows = _table(text)

    def cells(row: Sequence[str], kind: str) -> list[str]:
        return [
            cell.strip()
            for cell, of in zip(row, columns, strict=False)
            if of == kind and cell.strip()
        ]

    figures = [
        cell for row in rows for kind in ("amount", "in", "out") for cell in cells(row, kind)
    ]
    point = _decimal_mark(figures)
    days = [next(iter(cells(row, "date")), "") for row in rows]
    numeric = {
        day: tuple(filter(None, m.groups())) for day in days if (m := _NUMERIC_DATE.match(day))
    }
    parts = {day: (a, b, c) for day, (a, b, c) in numeric.items()}
    has_dots = all("." in day[:6] for day in parts)
    order = written_dates.order_of(
        [*parts.values()], stated_order, has_dots=has_dots, is_sorted=False
    )
    for row, written in zip(rows, days, strict=True):
        signed = [_amount(cell, point) for cell in cells(row, "amount")[:1]]
        signed = signed or [
            sign * abs(_amount(cell, point))
            for kind, sign in (("in", 1), ("out", -1))
            for cell in cells(row, kind)
        ]
        if not signed or not any(c.isdigit() for c in written):
            continue  # A total, a balance or a blank row.
        spelled = date_or_none(written) or date_or_none(written.replace("-", " "))
        day = (
            written_dates.read(parts[written], order)
            if written in parts
            else spelled and date.fromisoformat(spelled)
        )
        amount = sum(signed, Decimal())
        if not day or amount.is_nan():
            faults.append(f"the row of {written[:30]} has a date or an amount that cannot be read")
            continue
        is_out = any(_GOES_OUT.match(fold(cell)) for cell in cells(row, "direction"))
        currency = next(iter(cells(row, "currency")), "")
        yield Transaction(
            day,
            -abs(amount) if is_out else amount,
            currency,
            one_line(" ".join(cells(row, "words"))),
        )


def _table(text: str) -> tuple[list[str | None], list[list[str]]]:
    for delimiter in ",;\t|":
        try:
            rows = list(csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True))
        except csv.Error:
            continue
        for at, row in enumerate(rows[:_HEADER_WITHIN]):
            kinds = [
                next((k for k, p in _COLUMNS.items() if re.search(p, fold(one_line(cell)))), None)
                for cell in row
            ]
            if (
                "date" in kinds
                and "words" in kinds
                and not {"amount", "in", "out"}.isdisjoint(kinds)
            ):
                return kinds, rows[at + 1 :]
    raise UnreadableError(
        "it is no bank statement: no row names a date, a description and an amount"
    )


def _decimal_mark(figures: Sequence[str]) -> str:
    marks = {
        found[1] for figure in figures if (found := re.search(r"([.,])\d{1,2}(?!\d)\D*$", figure))
    }
    unclear = next((figure for figure in figures if re.search(r"\d[.,]\d{3}\D*$", figure)), None)
    if len(marks) > 1 or (unclear and not marks):
        raise UnreadableError(
            f"its amounts do not show which mark is the decimal one ({unclear or 'both are'})"
        )
    return marks.pop() if marks else "."


def _amount(cell: str, point: str) -> Decimal:
    digits = re.sub(rf"[^\d{point}]", "", cell).replace(",", ".")
    if not re.fullmatch(r"\d*\.?\d+", digits):
        return Decimal("NaN") if digits or cell.strip("-– ") else Decimal()
    is_negative = bool(re.search(r"[-−(]|\b(?:DR|S)$", cell))
    return -Decimal(digits) if is_negative else Decimal(digits)
