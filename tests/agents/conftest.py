from functools import partial

import pytest

from brain_daemon.services.operation import Caller


@pytest.fixture
def agent(do):
    async def calling(method, **params):
        return await do(method, Caller.AGENT, **params)

    return calling


@pytest.fixture
def record(do):
    async def recorded(summary, kind="note", by=do, more=None, **fields):
        payload = {"summary": summary, **(more or {})}
        request = partial(by, "record_event", source="s", type=kind, payload=payload)
        return (await request(**fields))["event_id"]

    return recorded
