"""The training loop that both adapters use."""

import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

_Batch = TypeVar("_Batch")
# A step is two batches, each on a core of its own: that is faster than sharing out each sum.
_BATCHES_A_STEP = 2
_WARM_UP_SHARE = 0.04
_REPORTS = 20


def fit(
    weights: Sequence[torch.Tensor],
    batches: Sequence[_Batch],
    loss_of: Callable[[_Batch], torch.Tensor],
    rate: float,
    save: Callable[[], None],
) -> None:
    """Take the batches in order, with a rate that rises briefly and then falls to nothing."""
    torch.set_num_threads(max(1, (os.cpu_count() or 1) // _BATCHES_A_STEP))
    steps, began = len(batches) // _BATCHES_A_STEP, time.monotonic()
    optimiser = torch.optim.AdamW(weights, rate, betas=(0.9, 0.99), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (steps * _WARM_UP_SHARE), 1 - step / steps)
    )

    def gradients(batch: _Batch) -> tuple[float, Sequence[torch.Tensor]]:
        loss = loss_of(batch)
        return loss.item(), torch.autograd.grad(loss, weights)

    losses: list[float] = []
    with ThreadPoolExecutor(_BATCHES_A_STEP) as cores:
        for step in range(1, steps + 1):
            due = batches[(step - 1) * _BATCHES_A_STEP : step * _BATCHES_A_STEP]
            found, slopes = zip(*cores.map(gradients, due), strict=True)
            losses += found
            for weight, *parts in zip(weights, *slopes, strict=True):
                weight.grad = sum(parts)
            torch.nn.utils.clip_grad_norm_(weights, 2.0)
            optimiser.step()
            schedule.step()
            if step % max(1, steps // _REPORTS) == 0 or step == steps:
                minutes, loss = (time.monotonic() - began) / 60, sum(losses) / len(losses)
                print(f"step {step} of {steps}, {minutes:.1f} min, loss {loss:.3f}", flush=True)
                losses.clear()
                save()
