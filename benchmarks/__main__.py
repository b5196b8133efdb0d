"""Run the benchmarks, and print each figure beside its target."""

import argparse
from collections.abc import Callable, Iterable
from pathlib import Path

from benchmarks import (
    agents,
    beliefs,
    chance,
    dashboard,
    datasets,
    footprint,
    kill_check,
    learning,
    ledger,
    mailbox,
    recall,
    trades,
    truth,
)
from benchmarks.measuring import Figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder of public data sets")
    parser.add_argument("--peer", type=Path, help="the Python of an environment with basic-memory")
    parser.add_argument("only", nargs="*", help="the benchmarks to run; by default, all")
    options = parser.parse_args()
    data = options.data
    no_data = [Figure("All that needs public data", "skipped: no DATA")]
    benchmarks: dict[str, Callable[[], Iterable[Figure]]] = {
        "locomo": lambda: recall.locomo(data, options.peer) if data else no_data,
        "kills": lambda: kill_check.run(data),
        "footprint": lambda: footprint.run(datasets.locomo(data).notes if data else {}),
        "twins": lambda: recall.twins(data),
        "beliefs": beliefs.run,
        "vault": lambda: ledger.real_vault(data) if data else [],
        "forecasts": lambda: ledger.forecasts(data) if data else [],
        "scale": lambda: ledger.scale(data) if data else [],
        "vitals": lambda: ledger.vitals(data) if data else [],
        "trades": trades.run,
        "hooks": lambda: agents.hooks(data),
        "events": agents.events,
        "truth": truth.scenarios,
        "chatter": lambda: truth.among_chatter(data) if data else [],
        "judge": lambda: truth.judge(data) if data else [],
        "mailbox": lambda: mailbox.run(data) if data else [],
        "dashboard": lambda: dashboard.run(data) if data else [],
        "chance": chance.run,
        "drift": lambda: learning.drift(data) if data else [],
        "tensions": learning.tensions,
        "scifact": lambda: recall.scifact(data) if data else [],
    }
    if unknown := set(options.only) - set(benchmarks):
        parser.error(f"no such benchmark: {', '.join(unknown)}")
    for name in options.only or benchmarks:
        for figure in benchmarks[name]():
            print(figure, flush=True)


if __name__ == "__main__":
    main()
