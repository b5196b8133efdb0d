import os
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import settings as hypothesis_settings

from brain_daemon.models.catalog import BUILT_IN, ModelFiles
from brain_daemon.models.download import download
from brain_daemon.services import table
from brain_daemon.services.brain import open_brain
from brain_daemon.services.operation import Call, Caller
from brain_daemon.settings import loading
from brain_daemon.vault import template
from tests.support.sandbox import Sandbox
from tests.support.servers import ScriptedOllama, Site

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def built_in_models():
    for model in BUILT_IN.values():
        if not ModelFiles(model).present:
            download(model)


@pytest.fixture
def box(tmp_path, monkeypatch):
    """A set-up home with no daemon and no Ollama. This process sees the same settings."""
    with closing(Sandbox(tmp_path)) as sandbox:
        for name in [name for name in os.environ if name.startswith("BRAIN_")]:
            monkeypatch.delenv(name)
        sandbox.home.create()
        sandbox.home.config.write_text(
            f'[vault]\npath = "{sandbox.vault}"\n'
            f'[inbox]\npath = "{sandbox.inbox}"\nsettle_seconds = 0.05\n'
            '[schedule]\ntimezone = "UTC"\n'
        )
        template.add_missing(sandbox.vault)
        sandbox.inbox.mkdir()
        yield sandbox


class Clock:
    def __init__(self):
        self.now = datetime(2026, 4, 22, 12, tzinfo=UTC)

    def __call__(self):
        return self.now

    def advance(self, **span):
        self.now += timedelta(**span)


@pytest.fixture
def clock():
    return Clock()


class InProcess:
    """Opens the sandbox's brain here, as a command with no daemon does."""

    def __init__(self, box, clock, monkeypatch):
        self._box, self._clock, self._monkeypatch = box, clock, monkeypatch
        self._opened = None
        self.brain = None

    async def open(self, **settings):
        await self.close()
        self._box.set(**settings)
        for name, value in self._box.env.items():
            self._monkeypatch.setenv(name, value)
        opening = open_brain(self._box.home, loading.load(self._box.home.config), clock=self._clock)
        self.brain = await opening.__aenter__()
        self._opened = opening
        return self.brain

    async def close(self):
        if self._opened:
            await self._opened.__aexit__(None, None, None)
        self._opened = None

    async def __call__(self, method, caller=Caller.OWNER, **params):
        if not self._opened:
            await self.open()
        return await table.perform(Call(self.brain, caller), method, params)

    async def claims(self, **filters):
        """The ledger's rows, by their text."""
        return {row["text"]: row for row in (await self("claims", **filters))["claims"]}

    async def queue(self, kind=None):
        return (await self("review", kind=kind))["items"]

    async def job(self, name):
        return await self("run_job", name=name)

    async def lose_the_index(self):
        await self.close()
        self._box.home.index_db.unlink()
        await self.open()

    async def paths(self, query):
        return [hit["path"] for hit in (await self("ask", query=query))["hits"]]


@pytest.fixture
async def do(box, clock, monkeypatch):
    local = InProcess(box, clock, monkeypatch)
    yield local
    await local.close()


@pytest.fixture
def no_models(box):
    """For behaviour that no model has a part in."""
    box.set(retrieval__mode="keyword")


@pytest.fixture
def site():
    with closing(Site()) as server:
        yield server


@pytest.fixture
def ollama(box):
    with closing(ScriptedOllama("writer:latest")) as server:
        box.set(
            ollama__url=server.url,
            ollama__generate_on_battery=True,
            models__distil="writer",
            models__reason="writer",
        )
        yield server
