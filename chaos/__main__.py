"""`make chaos`: one line for each fault, and exit 1 if any went unnoticed or cost anything."""

import argparse
import os
import shutil
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from random import Random, randrange

from chaos import accounts
from chaos.faults import FAULTS, Fault, libfaketime
from chaos.load import Load
from chaos.rig import Rig

_KILL = "kill-9"
_LIMIT_SECONDS = 120
_WATCHDOG_EVERY_SECONDS = 30  # It is asked each second here, and its timer is not so quick.
_IN_ITS_NAMESPACE = "CHAOS_HAS_ITS_OWN_MOUNTS"
_ROW = "{:<18}{:<22}{:>8}{:>6}{:>9}"


def kill_again_and_again(rig: Rig, random: Random, times: int) -> tuple[bool, str]:
    """One in four falls while it starts. The rest fall within three seconds of its first answer."""
    noticed = 0
    for done in range(times):
        if done and random.random() < 0.25:
            rig.box.launch()
        else:
            rig.keep_running()
        time.sleep(random.uniform(0, 3))
        rig.kill()
        seen = rig.look("watchdog")
        noticed += (seen["exit_code"], seen.get("state")) == (1, "dead")
    return noticed == times, f"watchdog, {noticed} of {times}"


def suffer(rig: Rig, random: Random, fault: Fault) -> tuple[bool, str]:
    before = rig.look(fault.shown_by)
    for _ in range(_LIMIT_SECONDS):
        if not fault.shows(before, before):
            break
        time.sleep(1)
        before = rig.look(fault.shown_by)
    else:
        return False, "SHOWN BEFOREHAND"
    with fault.cause(rig, random):
        began = time.monotonic() - _WATCHDOG_EVERY_SECONDS * (fault.shown_by == "watchdog")
        while not (is_shown := fault.shows(last := rig.look(fault.shown_by), before)):
            if time.monotonic() - began > _LIMIT_SECONDS:
                print(f"{fault.shown_by} said: {last}", file=sys.stderr)
                break
            time.sleep(1)
        took = time.monotonic() - began
        time.sleep(random.uniform(3, 6))  # So that some input meets the fault.
    is_in_time = is_shown and took <= _LIMIT_SECONDS
    return is_in_time, f"{fault.shown_by}, {took:.0f} s" if is_in_time else "NOT NOTICED"


def run(rig: Rig, seed: int, names: list[str], kills: int) -> bool:
    load, has_passed = Load(rig, seed), True
    print(f"Seed {seed}. The counts of inputs, lost and doubled are of the whole run so far.")
    print(_ROW.format("Fault", "Shown by", "Inputs", "Lost", "Doubled"), flush=True)
    rig.keep_running()
    for name in names:
        random = Random(f"{seed} {name}")
        with load.running():
            time.sleep(random.uniform(3, 5))
            if name == _KILL:
                is_noticed, how = kill_again_and_again(rig, random, kills)
            else:
                is_noticed, how = suffer(rig, random, FAULTS[name])
            rig.keep_running()
            time.sleep(2)
        inputs, lost, doubled = accounts.settle(rig, load)
        print(_ROW.format(name, how, f"{inputs:,}", len(lost), len(doubled)), flush=True)
        for what, items in (("lost", lost), ("doubled", doubled)):
            if items:
                print(f"  {what}: {', '.join(items[:5])}")
        has_passed &= is_noticed and not lost and not doubled
    faults = [check for check in rig.look("doctor")["checks"] if check["state"] == "fail"]
    for check in faults:
        print(f"doctor: {check['detail']}")
    return has_passed and not faults


def main() -> None:
    parser = argparse.ArgumentParser("python -m chaos", description=__doc__)
    parser.add_argument("only", nargs="*", metavar="FAULT", help=", ".join([_KILL, *FAULTS]))
    parser.add_argument("--seed", type=int, default=randrange(10**6))
    parser.add_argument("--short", action="store_true", help="8 kills, and each kind of fault once")
    given = parser.parse_args()
    if unknown := set(given.only) - {_KILL, *FAULTS}:
        parser.error(f"there is no fault {unknown.pop()}")
    if not (shutil.which("unshare") and shutil.which("setpriv") and libfaketime()):
        sys.exit("This needs Linux, util-linux and libfaketime (apt-get install faketime).")
    if _IN_ITS_NAMESPACE not in os.environ:
        os.environ[_IN_ITS_NAMESPACE] = "1"
        own = ["unshare", "--mount", *["--map-root-user"] * bool(os.geteuid())]
        os.execvp(own[0], [*own, sys.executable, "-m", "chaos", *sys.argv[1:]])
    every = [_KILL, *(name for name, f in FAULTS.items() if not (given.short and f.is_slow))]
    root = Path(tempfile.mkdtemp(prefix="chaos-"))
    with closing(Rig(root)) as rig:
        has_passed = run(rig, given.seed, given.only or every, 8 if given.short else 200)
    if not has_passed:
        sys.exit(f"FAILED. The daemon's output is in {root / 'daemon.out'}.")
    shutil.rmtree(root)
    print("Passed: every fault was shown, and nothing was lost or doubled.")


if __name__ == "__main__":
    main()
