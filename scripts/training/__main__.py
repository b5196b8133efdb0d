"""Train the adapters: `make adapters`, or `make adapters ONLY=relapse` for one of them."""

import sys

import torch

from scripts.training import nominator, relapse

# In this order: the judge's hardest cases are the wrong kills that the nominator would bring it.
_ADAPTERS = {"nominator": nominator.train, "relapse": relapse.train}

if __name__ == "__main__":
    for name in sys.argv[1:] or _ADAPTERS:
        torch.manual_seed(0)
        _ADAPTERS[name]()
