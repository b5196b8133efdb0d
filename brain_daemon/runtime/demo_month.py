"""The demo's made-up month, lived through the real operations with the clock moved."""

import json
import os
import tomllib
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from importlib.resources import files as package_files
from pathlib import Path
from random import Random
from typing import Any

import tomlkit

from brain_daemon.core.places import FINDINGS
from brain_daemon.home import Home
from brain_daemon.services import table
from brain_daemon.services.brain import Brain, open_brain, system_clock
from brain_daemon.services.operation import Call, Caller
from brain_daemon.services.signals import Progress
from brain_daemon.settings import loading
from brain_daemon.vault import capture_note, template

DAYS = 32
_TRADES_A_DAY = 9
_KINDS_OF_SOURCE = ("paper", "news", "blog", "own data")


@dataclass
class _Clock:
    now: datetime

    def __call__(self) -> datetime:
        return self.now


async def live(scratch: Path, home: Home, own: dict[str, Any], progress: Progress) -> None:
    """`own` holds the tables of the config that are not the demo's to choose."""
    config = own | {
        "vault": {"path": str(scratch / "vault")},
        "inbox": {"path": str(scratch / "inbox")},
        "ollama": {"enabled": False},
        "notify": {"desktop": False},
        "web": {"port": 0},
        "bots": {"sniper": {"log": str(scratch / "trades.jsonl")}},
        "sources": {"calendar": {"kind": "calendar", "location": str(scratch / "calendar.ics")}},
    }
    home.create()
    home.config.write_text(tomlkit.dumps(config), "utf-8")
    settings, today = loading.load(home.config), system_clock()
    template.add_missing(settings.vault.path)
    settings.inbox.path.mkdir()
    clock = _Clock(today - timedelta(DAYS))
    async with open_brain(home, settings, clock=clock) as brain:
        month = _Month(brain, scratch, brain.day_of(today))
        for ago in range(DAYS, -1, -1):
            clock.now = today - timedelta(ago)
            await month.live_a_day(ago)
            progress("Living a made-up month", DAYS - ago, DAYS)


class _Month:
    def __init__(self, brain: Brain, scratch: Path, today: date) -> None:
        self._brain, self._scratch, self._today = brain, scratch, today
        self._random = Random(4)
        script = package_files("brain_daemon") / "data" / "config" / "demo.toml"
        self._script = tomllib.loads(script.read_text("utf-8"))

    async def _do(self, method: str, **params: Any) -> dict[str, Any]:
        return await table.perform(Call(self._brain, Caller.OWNER), method, params)

    def _day(self, ago: int) -> date:
        return self._today - timedelta(ago)

    def _write(self, path: str, text: str) -> None:
        file = self._brain.vault.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, "utf-8")
        os.utime(file, (self._brain.clock().timestamp(),) * 2)

    async def live_a_day(self, ago: int) -> None:
        if ago == DAYS:
            self._write_the_notes()
        self._write_the_evidence(ago)
        self._write_the_calendar(has_moved=ago <= 4)
        for kill in self._script["kills"]:
            if kill["ago"] == ago:
                await self._do("kill", **{key: kill[key] for key in kill if key != "ago"})
        await self._trade(ago)
        await self._do("sync")
        await self._forecast(ago)
        if ago % 6 == 2:
            await self._do("check", text=self._script["relapses"][ago // 6 % 3])
        nightly = ["truth-check", "exam"] * (ago % 4 == 0) + ["decay", "backup", "canary"] * (
            not ago
        )
        for job in [*nightly, "health"]:
            await self._do("run_job", name=job)

    def _write_the_notes(self) -> None:
        days = {"tax_was": -6, "audit": -12, "workshop": -20}
        named = {key: f"{self._day(ago).day} {self._day(ago):%B %Y}" for key, ago in days.items()}
        for path, text in self._script["notes"].items():
            self._write(path, text.format(began=self._day(DAYS), **named))
        entries = (
            f"## {belief['claim']}\n- date: {self._day(max(belief['sources']))}\n"
            for belief in self._script["beliefs"]
            if belief.get("finding")
        )
        self._write(FINDINGS, "# Permanent findings\n\n" + "\n".join(entries))

    def _write_the_evidence(self, today: int) -> None:
        for belief in self._script["beliefs"]:
            dated = [(ago, "positive") for ago in belief["sources"]]
            dated += [(ago, "negative") for ago in belief.get("against", [])]
            for number, (ago, polarity) in enumerate(dated):
                if min(ago, DAYS) != today:
                    continue
                kind, topic = _KINDS_OF_SOURCE[number % 4], " ".join(belief["claim"].split()[:3])
                title = f"{topic}: {kind}"
                name = capture_note.file_name(str(self._day(ago)), title)
                properties = {
                    "claim": belief["claim"],
                    "date": str(self._day(ago)),
                    "source_type": kind,
                    "evidence_polarity": polarity,
                }
                link = " It bears on the [[Sniper]]." * (
                    belief["domain"] == "polymarket" and not number
                )
                body = f"Made up for the demo, from {self._random.randint(40, 900)} cases.{link}"
                text = capture_note.render(properties, title, "", [], body)
                self._write(f"learning/{belief['domain']}/{name}", text)

    def _write_the_calendar(self, *, has_moved: bool) -> None:
        entries = {"Tax review": -9 if has_moved else -6, "Security audit": -12}
        entries |= {"Pricing workshop": -20, "Month-end books": 0}
        events = (
            f"BEGIN:VEVENT\nUID:{number}\nSUMMARY:{title}\n"
            f"DTSTART;VALUE=DATE:{self._day(ago):%Y%m%d}\nEND:VEVENT\n"
            for number, (title, ago) in enumerate(entries.items())
        )
        text = f"BEGIN:VCALENDAR\nVERSION:2.0\n{''.join(events)}END:VCALENDAR\n"
        (self._scratch / "calendar.ics").write_text(text)

    async def _trade(self, ago: int) -> None:
        """The market is fair, but for the prices that the kills are about."""
        random, lines = self._random, []
        for number in range(_TRADES_A_DAY):
            price = round(random.triangular(0.2, 0.92, 0.6), 2)
            trade = {
                "id": f"t-{DAYS - ago}-{number}",
                "ts": self._brain.clock().timestamp(),
                "market": "btc-5m",
                "side": random.choice(["up", "down"]),
                "price": price,
                "stake": 5,
            }
            await self._do("check_trade", bot="sniper", trade=trade, timeout=0.01)
            has_won = random.random() < (price + 0.08 if 0.35 <= price <= 0.8 else price * 0.55)
            pnl = round(5 / price - 5, 2) if has_won else -5
            lines += [trade, {"id": trade["id"], "pnl": pnl}][: 1 if not ago and number > 6 else 2]
        with (self._scratch / "trades.jsonl").open("a") as log:
            log.writelines(json.dumps(line) + "\n" for line in lines)

    async def _forecast(self, ago: int) -> None:
        """Somewhat too sure of themselves, as most forecasters are."""
        for claim in self._script["forecasts"] if ago else []:
            p, worded = round(self._random.betavariate(1.6, 1.2), 2), claim.format(n=DAYS - ago + 1)
            made = await self._do("predict", claim=worded, p=p, by=str(self._day(ago)))
            came_true = self._random.random() < 0.5 + 0.75 * (p - 0.5)
            if ago > 1 or claim != self._script["forecasts"][0]:
                await self._do("resolve", id=made["id"], outcome="yes" if came_true else "no")
