"""Run the benchmarks, and print each figure beside its target."""

import argparse
import tempfile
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
    relapses,
    sizes,
    soak,
    trades,
    truth,
)
from benchmarks.measuring import Figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder of public data sets")
    parser.add_argument("--peer", type=Path, help="the Python of an environment with basic-memory")
    parser.add_argument("--keep", type=Path, help="keep the large indexes here, for the next run")
    parser.add_argument("only", nargs="*", help="the benchmarks to run; by default, all")
    options = parser.parse_args()
    data, scratch = options.data, tempfile.TemporaryDirectory()
    keep = (options.keep or Path(scratch.name)).resolve()
    no_data = [Figure("All that needs public data", "skipped: no DATA")]
    benchmarks: dict[str, Callable[[], Iterable[Figure]]] = {
        "locomo": lambda: recall.locomo(data, options.peer) if data else no_data,
        "kills": lambda: kill_check.run(data),
        "relapses": lambda: relapses.accuracy("held_out"),
        "everyday": lambda: relapses.everyday(data),
        "long-lists": relapses.scale,
        "sick": lambda: kill_check.sick(data) if data else [],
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
        "dashboard": lambda: dashboard.run(data, keep) if data else [],
        "chance": chance.run,
        "drift": lambda: learning.drift(data) if data else [],
        "tensions": learning.tensions,
        "rerank": lambda: recall.reranked(data) if data else [],
        "500": lambda: sizes.small(data, options.peer) if data else [],
        "indexing": lambda: sizes.while_indexing(data) if data else [],
        "6571": lambda: sizes.real(data, keep) if data else [],
        "50000": lambda: sizes.large(data, keep) if data else [],
        "million": lambda: sizes.events(data, keep) if data else [],
        "soak": lambda: soak.run(data, keep) if data else [],
        "scifact": lambda: recall.scifact(data) if data else [],
    }
    if unknown := set(options.only) - set(benchmarks):
        parser.error(f"no such benchmark: {', '.join(unknown)}")
    with scratch:
        for name in options.only or benchmarks:
            for figure in benchmarks[name]():
                print(figure, flush=True)


if __name__ == "__main__":
    main()
