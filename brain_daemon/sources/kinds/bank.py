"""Bank statements, as CSV."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime, time
from pathlib import Path

from brain_daemon.core import bank_statement
from brain_daemon.core.encoding import decode
from brain_daemon.sources import whole_files
from brain_daemon.sources.items import Item, Source


def read(source: Source) -> Iterator[Item]:
    return source.each_file(_file, "*.csv", "*.tsv")


def _file(source: Source, path: Path) -> Iterator[Item]:
    text, repeats = decode(whole_files.read(path)).text, Counter[str]()
    rows = bank_statement.transactions(text, source.options, source.faults)
    for day, amount, currency, description in rows:
        # Two coffees on one day are two, and the same two in an overlapping statement are not more.
        key = f"{day} {amount:.2f} {description}"
        repeats[key] += 1
        money = f"{abs(amount):,.2f} {currency}".strip()
        yield Item(
            f"{key} {repeats[key]}",
            "transaction",
            f"{'Paid' if amount < 0 else 'Received'} {money}: {description}",
            datetime.combine(day, time(12)),
            is_own=True,
            fields={"date": day, "amount": f"{amount:.2f}", "currency": currency},
        )
