"""Commands for mail, calendars, chats and the other sources."""

from collections.abc import Iterator
from pathlib import Path

import click

from brain_daemon.core.errors import UsageError
from brain_daemon.interfaces.cli import completion
from brain_daemon.interfaces.cli.output import (
    Reply,
    alarming,
    bold,
    call,
    dim,
    plural,
    prints,
    run_bare,
)


def _show_sources(reply: Reply) -> Iterator[str]:
    for row in reply["sources"]:
        state = row["state"] if row["state"] == "ok" else alarming(row["state"])
        new = f" ({row['added']:,} new)" if row["added"] else ""
        newest = f", the newest of {row['newest'][:10]}" if row["newest"] else ""
        events = plural(row["events"], "event")
        yield f"{bold(row['name'])} {dim(row['kind'])}  {state}: {events}{new}{newest}"
        yield from (f"  {fault}" for fault in filter(None, [row["error"], *row["faults"]]))
    if not reply["sources"]:
        yield "No sources yet. Add [sources.NAME] to the config, or drop a file in the inbox."


@click.group(invoke_without_command=True)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
@click.pass_context
def sources(context: click.Context, /, as_json: bool) -> None:
    """Show each source's state and newest date."""
    run_bare(context, prints(_show_sources)(lambda: call("sources")), {"as_json": as_json})


@sources.command()
@click.argument("name", required=False)
@prints(_show_sources, is_no=lambda reply: any(row["error"] for row in reply["sources"]))
def run(name: str | None) -> Reply:
    """Read one source now, or all. Exits 1 if one fails."""
    return call("run_sources", name=name)


@sources.command()
@click.argument("file", shell_complete=completion.paths)
@click.option("--kind", help="If its name and start do not show it.")
@click.option(
    "--date-order", type=click.Choice(["dmy", "mdy", "ymd"]), help="If its dates do not show it."
)
@click.option(
    "--option", "options", multiple=True, metavar="NAME=VALUE", help="One that its kind takes."
)
@prints(
    lambda reply: [
        f"Read {plural(reply['read'], 'item')} as {reply['kind']}; {reply['added']:,} new."
    ]
)
def read(file: str, kind: str | None, date_order: str | None, options: tuple[str, ...]) -> Reply:
    """Read one file or folder once, as the inbox would. It stays where it is."""
    path = str(Path(file).expanduser().absolute())
    if not all("=" in option for option in options):
        raise UsageError("Write --option as NAME=VALUE.")
    named = dict(option.split("=", 1) for option in options)
    return call("read_source_file", file=path, kind=kind, date_order=date_order, options=named)
