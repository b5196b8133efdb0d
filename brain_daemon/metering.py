"""Count the models' time, and uses, against the feature that they were for."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from brain_daemon.core.features import Feature, Meter

_feature: ContextVar[Feature] = ContextVar("feature", default=Feature.UPKEEP)
# By feature and meter, until `services.usage` stores it.
unsaved = Counter[tuple[Feature, Meter]]()


@contextmanager
def charged_to(feature: Feature | None) -> Iterator[None]:
    token = _feature.set(feature or _feature.get())
    try:
        yield
    finally:
        _feature.reset(token)


@contextmanager
def model_time() -> Iterator[None]:
    began = time.monotonic()
    try:
        yield
    finally:
        unsaved[_feature.get(), Meter.MICROSECONDS] += round(1e6 * (time.monotonic() - began))


def count_use(feature: Feature) -> None:
    unsaved[feature, Meter.USES] += 1
