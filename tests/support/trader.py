"""A kill list as a trader keeps it, written with no knowledge of the product."""

from pathlib import Path

from brain_daemon.core.places import KILL_LIST

MARTINGALE = "Martingale sizing after losses"
CAP = "Entries above $0.80"
CONFIG = "STAKE_USD = 5\nMAX_ENTRY_PRICE = 0.80\nPOLL_SECONDS = 2\n"


def keep_the_list(box):
    text = (Path(__file__).parents[1] / "data" / "traders_kill_list.md").read_text("utf-8")
    return box.write(KILL_LIST, text)
