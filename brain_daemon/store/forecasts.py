"""Forecasts, the brain's and the owner's."""

from brain_daemon.core.forecasting import Forecast
from brain_daemon.store.database import Connection

_SELECT = f"SELECT {', '.join(Forecast._fields)} FROM forecasts"


def every(db: Connection) -> list[Forecast]:
    return list(map(Forecast._make, db.execute(f"{_SELECT} ORDER BY id")))


def by_id(db: Connection, forecast_id: int) -> Forecast | None:
    row = db.execute(f"{_SELECT} WHERE id = ?", (forecast_id,)).fetchone()
    return Forecast(*row) if row else None
