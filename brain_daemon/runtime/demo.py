"""The demo's script. It runs the real operations, in a home that it then deletes."""

import json
import os
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import anyio

from brain_daemon.core.errors import ConfigError
from brain_daemon.home import Home
from brain_daemon.runtime import client, daemon, demo_month, logs
from brain_daemon.services import table
from brain_daemon.services.brain import open_brain
from brain_daemon.services.operation import Call, Caller
from brain_daemon.services.signals import Progress
from brain_daemon.settings import loading
from brain_daemon.settings.schema import LogSettings, Settings
from brain_daemon.vault import template

_DROPS = {
    "Fee review.md": "On Polymarket, taker fees and slippage took 3.1 cents of every dollar that "
    "the sniper staked in March. Resting orders would have avoided most of it.",
    "Server move.md": "The bot now runs in Dublin. Round trips to the exchange fell to 24 ms.",
    "Renewals.md": "Two customers renewed for a year after the invoice reminders went out.",
}
_KILL = {
    "claim": "Betting against the crowd on BTC 5-minute markets is profitable",
    "why": "312 trades won 44% of the time, and the crowd was simply right",
    "cost": 1840,
    "rule": 'market == "btc-5m" and price < 0.35',
}
_SAID = {
    "question": "how much do trading costs eat?",
    "relapse": "let's fade the majority on five-minute Bitcoin, it makes money",
    "opposite": "Betting against the crowd on BTC 5-minute markets loses money",
}
_TRADES = [
    {"id": "t-101", "market": "btc-5m", "side": "up", "price": 0.56, "stake": 5},
    {"id": "t-102", "market": "btc-5m", "side": "down", "price": 0.28, "stake": 5},
]


def run_demo(progress: Progress) -> dict[str, Any]:
    with tempfile.TemporaryDirectory(prefix="brain-demo-") as scratch:
        return anyio.run(_tour, Path(scratch), progress)


def serve_a_month(progress: Progress, on_ready: Callable[[dict[str, Any]], None]) -> None:
    """Until Ctrl-C. `on_ready` gets the reply of `open`."""
    with tempfile.TemporaryDirectory(prefix="brain-demo-") as folder:
        scratch, home = Path(folder), Home(Path(folder, "home"))
        own = _own_tables(scratch)
        # One of these could point the demo at the owner's own vault.
        for name in [name for name in os.environ if name.startswith("BRAIN_")]:
            del os.environ[name]
        logs.configure(home, LogSettings())
        anyio.run(demo_month.live, scratch, home, own, progress)

        def open_when_ready() -> None:
            while True:
                with suppress(client.NoDaemonError):
                    return on_ready(client.over_socket(home, "open", {}))
                time.sleep(0.1)

        threading.Thread(target=open_when_ready, daemon=True).start()
        daemon.run(home, quiet=True)


def _own_tables(scratch: Path) -> dict[str, Any]:
    """Of the owner's own settings, only where the built-in models come from."""
    try:
        own = loading.load(Home.from_environment().config)
    except ConfigError:
        own = loading.parse("", scratch / "config.toml")
    wanted = {"download", "embedder_folder", "judge_folder"}
    return {"models": own.models.model_dump(mode="json", include=wanted, exclude_none=True)}


def _settings(scratch: Path) -> Settings:
    return Settings.model_validate(
        {
            "vault": {"path": scratch / "vault"},
            "inbox": {"path": scratch / "inbox", "settle_seconds": 0.1},
            "ollama": {"enabled": False},
            **_own_tables(scratch),
            "bots": {"sniper": {"log": str(scratch / "trades.jsonl")}},
        }
    )


async def _tour(scratch: Path, progress: Progress) -> dict[str, Any]:
    home, settings = Home(scratch / "home"), _settings(scratch)
    logs.configure(home, settings.log)
    template.add_missing(settings.vault.path)
    settings.inbox.path.mkdir()
    for name, text in _DROPS.items():
        (settings.inbox.path / name).write_text(text)
    log = Path(settings.bots["sniper"].log)
    async with open_brain(home, settings) as brain:

        async def do(method: str, **params: Any) -> dict[str, Any]:
            return await table.perform(Call(brain, Caller.OWNER, progress), method, params)

        await do("sync")
        tour = {"said": _SAID, "recall": await do("ask", query=_SAID["question"], limit=1)}
        tour["kill"] = await do("kill", **_KILL)
        tour["check"] = await do("check", text=_SAID["relapse"])
        tour["opposite"] = await do("check", text=_SAID["opposite"])
        await anyio.Path(log).write_text("".join(json.dumps(trade) + "\n" for trade in _TRADES))
        problems = (await do("sync"))["problems"]
        return tour | {
            "verdicts": await do("verdicts"),
            "notices": problems + tour["check"]["notices"],
        }
