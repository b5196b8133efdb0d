"""Take in an edit of `config.toml` while the daemon runs."""

from dataclasses import dataclass

from brain_daemon.core.errors import ConfigError
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.signals import Topic
from brain_daemon.settings import loading

# These tables are read at each use. The others shape things that are built once, at the start.
LIVE_TABLES = """agents backup beliefs bots domains drift events exam fetch mirror notify
    oversight privacy skills sources tensions truth tune watchdog""".split()


@dataclass
class _Seen:
    content: bytes | None = None


async def take_edits(brain: Brain) -> None:
    seen = brain.state(_Seen)
    try:
        content = await off_loop(brain.home.config.read_bytes)
        if content == seen.content:
            return
        seen.content = content
        edited = await off_loop(loading.load, brain.home.config)
    except (ConfigError, OSError) as error:
        brain.report("config", f"The earlier settings stay in force. {error}")
        return
    brain.settings = brain.settings.model_copy(update={t: getattr(edited, t) for t in LIVE_TABLES})
    brain.signals.announce(Topic.SETTINGS)
    pending = ", ".join(
        f"[{table}]" for table, value in edited if value != getattr(brain.settings, table)
    )
    brain.report(
        "config", f"Restart the daemon to apply the change to {pending}." if pending else None
    )
