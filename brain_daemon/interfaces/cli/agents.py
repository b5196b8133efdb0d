"""Commands that connect agents to the brain, and show what they did with it."""

from collections.abc import Iterator
from pathlib import Path

import click

from brain_daemon.home import Home
from brain_daemon.interfaces.cli import completion
from brain_daemon.interfaces.cli.output import Reply, bold, call, dim, plural, prints


@click.command()
@click.option("--http", "over_http", is_flag=True, help="Serve on loopback, with a token.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=7788, show_default=True, help="For --http."
)
@prints(lambda _: [])
def mcp(over_http: bool, port: int) -> None:
    """Serve the brain's tools to an MCP client, on stdio."""
    from brain_daemon.interfaces import mcp as served

    if not over_http:
        served.serve_stdio()
    home = Home.from_environment()
    secret, listener = served.token(home), served.listen(port)
    url = f"http://{served.LOOPBACK}:{listener.getsockname()[1]}/mcp"
    click.echo(f"Serving {url} with the bearer token in {home.mcp_token}", err=True)
    served.serve_http(listener, secret)


@click.group()
def hooks() -> None:
    """Put the brain into Claude Code's sessions."""


def _show_change(reply: Reply) -> Iterator[str]:
    yield f"{'Changed' if reply['changed'] else 'Nothing to change in'} {reply['settings']}"
    if reply["backup"]:
        yield dim(f"The earlier settings are in {reply['backup']}")
    if "mcp" in reply:
        yield "The hooks and /memory-review hold from the next session. For the tools too:"
        yield f"  {reply['mcp']}"


_in_settings = click.option(
    "--settings",
    metavar="FILE",
    shell_complete=completion.paths,
    help="Claude Code's.  [default: ~/.claude/settings.json]",
)


def _change(action: str, settings: str | None) -> Reply:
    from brain_daemon.runtime import local

    path = Path(settings).expanduser().absolute() if settings else None
    return local.change_hooks(Home.from_environment(), path, install=action == "install")


@hooks.command()
@_in_settings
@prints(_show_change)
def install(settings: str | None) -> Reply:
    """Add the hooks, the ask-first rules and /memory-review. All else is kept, with a backup."""
    return _change("install", settings)


@hooks.command()
@_in_settings
@prints(_show_change)
def uninstall(settings: str | None) -> Reply:
    """Take out what `hooks install` added."""
    return _change("uninstall", settings)


def _show_edits(reply: Reply) -> Iterator[str]:
    for row in reply["edits"]:
        change = f"{row['tool']} +{row['lines_added']} -{row['lines_removed']}"
        yield f"{dim(row['ts'][:19] + 'Z')} {bold(change)} {row['path']}"
        yield from (f"  {name}: {row[name]}" for name in ("asked", "said") if row[name])
        for sign, name in (("-", "old"), ("+", "new")):
            yield from (dim(f"  {sign} {line}") for line in row[name].splitlines()[:3])
    if not reply["edits"]:
        yield "No edit of it is recorded. Only those that Claude Code's hooks saw are."


@click.command()
@click.argument("path", shell_complete=completion.paths)
@click.option("--limit", type=int, default=20, show_default=True, help="How many.")
@prints(_show_edits)
def edits(path: str, limit: int) -> Reply:
    """Tell when and why an assistant changed a file, or any in a folder."""
    return call("edits", path=str(Path(path).expanduser().absolute()), limit=limit)


def _show_traces(reply: Reply) -> Iterator[str]:
    yield (
        f"{plural(reply['traces'], 'trace')} from the last {reply['keep_days']:g} days, of which "
        f"{reply['reported']:,} have their use reported."
    )
    yield bold(
        f"\nDead weight: shown 3 times or more, and never used ({len(reply['dead_weight'])})"
    )
    for row in reply["dead_weight"]:
        what = row["path"] or f"event {row['event_id']}: {row['summary']}"
        yield f"  {row['shown']:>4}  {what}  {dim(row['reasons'] or '')}"
    yield bold(
        f"\nUnhelpful queries: under 20% of results used ({len(reply['unhelpful_queries'])})"
    )
    for row in reply["unhelpful_queries"]:
        yield f"  {row['used']} of {row['shown']} in {row['traces']} searches  {row['query']}"


@click.command()
@click.option("--limit", type=int, default=20, show_default=True, help="How many of each.")
@prints(_show_traces)
def traces(limit: int) -> Reply:
    """Show the memories that agents never use, and the queries that do not help."""
    return call("traces", limit=limit)
