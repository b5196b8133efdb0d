"""Steady input of every kind, with a record of what the brain was given or acknowledged."""

import json
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from random import Random

from brain_daemon.core.errors import BrainError
from chaos.rig import Rig

SOURCE = "chaos"
_GOODS = "copper timber barley cotton cement glass rubber cocoa zinc wool salt paper".split()
_PORTS = "Antwerp Busan Callao Durban Genoa Halifax Izmir Kochi Lagos Mombasa".split()


class Load:
    def __init__(self, rig: Rig, seed: int) -> None:
        self._rig, self._random = rig, Random(seed)
        self.events: dict[int, int] = {}  # Each one's number, and the id that it was given.
        self.drops: list[str] = []
        self.trades: list[str] = []
        self.notes: list[str] = []
        self._checked = 0

    @contextmanager
    def running(self) -> Iterator[None]:
        done = threading.Event()
        paces = {self._record: 0.05, self._trade: 0.1, self._check: 0.5, self._ask: 1}
        paces |= {self._drop: 3, self._save: 3}

        def repeat(step: Callable[[], None], seconds: float) -> None:
            while not done.wait(seconds):
                with suppress(BrainError, OSError):  # Refused, and so not acknowledged.
                    step()

        threads = [threading.Thread(target=repeat, args=pace) for pace in paces.items()]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            done.set()
            for thread in threads:
                thread.join()

    def _record(self) -> None:
        """With no answer it is sent again under the same key, as a careful client would."""
        number = len(self.events)
        payload = {"summary": f"Reading {number}", "number": number}
        self.events[number] = self._rig.call(
            "record_event", source=SOURCE, type="reading", payload=payload, dedupe_key=str(number)
        )["event_id"]

    def _entry(self, trade_id: str) -> dict[str, object]:
        price = round(self._random.uniform(0.3, 0.95), 2)
        return {"id": trade_id, "ts": time.time(), "market": "btc", "price": price, "stake": 2}

    def _trade(self) -> None:
        line = json.dumps(self._entry(trade_id := f"logged-{len(self.trades)}")) + "\n"
        with self._rig.bot_log.open("a") as log:
            log.write(line)
        self.trades.append(trade_id)

    def _check(self) -> None:
        trade_id = f"checked-{self._checked}"
        self._rig.call("check_trade", bot="sniper", trade=self._entry(trade_id))
        self._checked += 1
        self.trades.append(trade_id)

    def _ask(self) -> None:
        self._rig.call("ask", query=f"shipments of {self._random.choice(_GOODS)}")

    def _sentence(self) -> str:
        goods, port = self._random.choice(_GOODS), self._random.choice(_PORTS)
        return f"A ship brought {self._random.randint(10, 900)} tonnes of {goods} to {port}."

    def _drop(self) -> None:
        word = f"drop{len(self.drops)}x"
        unfinished = self._rig.box.inbox / f"{word}.part"
        # Long enough for the language model to be asked for a summary.
        unfinished.write_text(f"Report {word}\n\n" + " ".join(self._sentence() for _ in range(16)))
        unfinished.rename(unfinished.with_suffix(".txt"))
        self.drops.append(word)

    def _save(self) -> None:
        word = f"note{len(self.notes)}x"
        text = f"---\nclaim: Berth {word} takes deep ships\n---\n{self._sentence()}\n"
        (self._rig.box.vault / "memory" / f"{word}.md").write_text(text)
        self.notes.append(word)
