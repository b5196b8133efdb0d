import pytest
import tomlkit


class Sources:
    """The sandbox's sources, run in this process, and the files that they read."""

    def __init__(self, box, do):
        self._box, self._do = box, do
        self._config, self._named = box.home.config.read_text(), {}
        self.root = box.root / "data"
        self.root.mkdir()

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    async def add(self, name, kind, location, **settings):
        self._named[name] = {"kind": kind, "location": str(location), **settings}
        await self._save()

    async def remove(self, name):
        del self._named[name]
        await self._save()

    async def _save(self):
        fetch = {"allow_hosts": ["127.0.0.1"]}
        tables = tomlkit.dumps({"fetch": fetch, "sources": self._named})
        self._box.home.config.write_text(f"{self._config}\n{tables}")
        await self._do.close()

    async def run(self, name):
        [row] = (await self._do("run_sources", name=name))["sources"]
        return row

    async def read(self, name, content, **request):
        return await self._do("read_source_file", file=str(self.write(name, content)), **request)

    async def events(self):
        """The last version of each thing, oldest first."""
        logged = (await self._do("query_events", limit=10_000, order="asc"))["events"]
        ours = sorted((e for e in logged if e["channel"] == "source"), key=lambda e: e["id"])
        last = {(e["source"], e["payload"]["item"]["key"]): e for e in ours}
        return sorted(last.values(), key=lambda event: event["ts"])

    async def payloads(self):
        return [event["payload"] for event in await self.events()]

    async def summaries(self):
        return [payload["summary"] for payload in await self.payloads()]

    async def own(self):
        return [p["summary"] for p in await self.payloads() if p["item"]["is_own"]]


@pytest.fixture
def sources(box, do, no_models):
    return Sources(box, do)
