"""Train the adapters: `make adapters`, or `make adapters ONLY=relapse` for one of them."""

import sys
from collections.abc import Callable

import torch

from scripts.training import nominator, relapse

_JOBS: dict[str, Callable[[], None]] = {
    "nominator": nominator.train,
    "relapse": relapse.train,
    "relapse-last-pass": lambda: relapse.train(first_pass=1),
}

if __name__ == "__main__":
    # In this order: the judge's hardest cases are the wrong kills that the nominator brings it.
    for name in sys.argv[1:] or ("nominator", "relapse"):
        torch.manual_seed(0)
        _JOBS[name]()
