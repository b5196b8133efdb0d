"""Structured logs: JSON lines in a rotating file, and readable ones on the daemon's terminal."""

import logging
import sys
from logging.handlers import RotatingFileHandler

import structlog
from structlog.stdlib import ProcessorFormatter
from structlog.typing import Processor

from brain_daemon.home import Home
from brain_daemon.settings.schema import LogSettings

_NOISY = ("httpx", "httpcore", "watchfiles", "markdown_it", "asyncio", "tzlocal", "uvicorn")


def configure(home: Home | None, settings: LogSettings, *, console: bool = False) -> None:
    """Only the lock's holder may name a home: two processes cannot rotate one file."""
    shared: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper("iso"),
        structlog.processors.format_exc_info,
    ]
    structlog.configure(
        processors=[*shared, ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        wrapper_class=structlog.stdlib.BoundLogger,
    )
    outputs: dict[logging.Handler, Processor] = {}
    if home:
        home.create()
        size = int(settings.max_mb * 1e6)
        file = RotatingFileHandler(home.log, "a", size, settings.keep, "utf-8", delay=True)
        outputs[file] = structlog.processors.JSONRenderer()
    if console:
        outputs[logging.StreamHandler()] = structlog.dev.ConsoleRenderer(
            colors=sys.stderr.isatty(), exception_formatter=structlog.dev.plain_traceback
        )
    for handler, renderer in outputs.items():
        handler.setFormatter(ProcessorFormatter(renderer, foreign_pre_chain=shared))
    handlers = list(outputs) or [logging.NullHandler()]
    logging.basicConfig(level=settings.level.upper(), handlers=handlers, force=True)
    for name in _NOISY:
        logging.getLogger(name).setLevel(logging.WARNING)
