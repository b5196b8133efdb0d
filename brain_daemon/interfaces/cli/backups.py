"""Commands that pack a whole brain, and bring one back."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from brain_daemon.core.errors import BrainError
from brain_daemon.home import Home
from brain_daemon.interfaces.cli import completion
from brain_daemon.interfaces.cli.lifecycle import as_path
from brain_daemon.interfaces.cli.output import Reply, call, plural, prints, progress


def _show_backup(reply: Reply) -> Iterator[str]:
    held = f"{plural(reply['events'], 'event')} and {plural(reply['files'], 'file')}"
    yield f"{reply['path']}\n  {held}, {reply['bytes'] / 1e6:,.1f} MB, read back whole"


@click.command()
@click.argument("path", shell_complete=completion.paths, default=".")
@prints(_show_backup)
def backup(path: str) -> Reply:
    """Pack the vault, the event log and the config into one archive.

    PATH is a new file, or a folder to make one in. The daemon may go on running.
    """
    target = Path(path).expanduser().resolve()
    if path.endswith("/") and not target.is_dir():
        raise BrainError(f"There is no folder {target}. Make it first.")
    return call("backup", path=str(target))


def _show_restored(reply: Reply) -> Iterator[str]:
    until = f", up to {reply['last_event_at'][:16]}Z" if reply["last_event_at"] else ""
    yield f"Restored {plural(reply['events'], 'event')}{until}, from {reply['source']}."
    if reply["salvaged"]:
        yield f"The last {reply['salvaged']:,} were saved from the damaged log."
    yield from (f"  {name:<7}{reply[name]}" for name in ("home", "vault", "inbox") if reply[name])
    if reply["replaced"]:
        yield f"What was here before is kept in {reply['replaced']}."


@click.command()
@click.argument("source", shell_complete=completion.paths, required=False, callback=as_path)
@click.option(
    "--vault",
    metavar="DIR",
    shell_complete=completion.paths,
    callback=as_path,
    help="Where the vault goes.",
)
@click.option(
    "--inbox",
    metavar="DIR",
    shell_complete=completion.paths,
    callback=as_path,
    help="Where the inbox goes.",
)
@click.option("--keep-vault", is_flag=True, help="Use the vault that is there, and unpack none.")
@click.option("--force", is_flag=True, help="Move a sound events.db aside, though it holds more.")
@prints(_show_restored)
def restore(**choices: Any) -> Reply:
    """Bring a brain back from an archive, or its log from a nightly backup.

    SOURCE may be a folder. With none, it takes the last sound nightly backup.
    Nothing is overwritten.
    """
    from brain_daemon.runtime import local

    return local.restore(Home.from_environment(), choices, progress)
