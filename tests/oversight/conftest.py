import json
import sys

import pytest

from tests.support.bots import add_bot


@pytest.fixture
def log(box):
    return add_bot(box)


@pytest.fixture
def judged(do):
    """Syncs, and gives the verdicts by trade, oldest first."""

    async def synced():
        await do("sync")
        rows = (await do("verdicts", limit=100_000))["verdicts"]
        by_id = {row["trade_id"]: row for row in reversed(rows)}
        assert len(by_id) == len(rows)
        return by_id

    return synced


@pytest.fixture
def entry(clock):
    def made_now(trade_id, price=0.5, **fields):
        return {"id": trade_id, "ts": clock.now.timestamp(), "price": price, "stake": 4, **fields}

    return made_now


@pytest.fixture
def told(box):
    """What `notify.command` has been given."""
    path = box.root / "told"
    script = f"import sys; print(*sys.argv[1:], file=open({str(path)!r}, 'a'))"
    box.set(notify__command=json.dumps([sys.executable, "-S", "-c", script]))
    return lambda: path.read_text() if path.exists() else ""
