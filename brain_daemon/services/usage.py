"""Store what the meters have counted."""

from pathlib import Path

from brain_daemon import metering
from brain_daemon.core.errors import StoreError
from brain_daemon.store import usage
from brain_daemon.store.database import DamagedError


async def save(path: Path, day: str) -> None:
    """What cannot be stored now stays counted, for the next time."""
    if not (amounts := metering.unsaved.copy()):
        return
    metering.unsaved.clear()
    try:
        async with usage.opened(path) as opened:
            await opened.write(usage.add, day, amounts)
    except StoreError as error:
        metering.unsaved.update(amounts)
        remedy = " Delete it to start the count afresh." * isinstance(error, DamagedError)
        raise StoreError(f"{error}.{remedy}") from error
