"""Commands that show the brain's state, and bring it up to date."""

from collections.abc import Iterator

import click

from brain_daemon.core.score_wording import log_state
from brain_daemon.home import Home
from brain_daemon.interfaces.cli.health import coloured
from brain_daemon.interfaces.cli.output import Reply, alarming, bold, call, dim, plural, prints
from brain_daemon.runtime import client

_LISTED = 15


def _section(title: str, lines: list[str]) -> Iterator[str]:
    if lines:
        yield f"\n{title}"
        yield from (f"  {line}" for line in lines[:_LISTED])
    if len(lines) > _LISTED:
        yield dim(f"  and {len(lines) - _LISTED} more, which --json lists")


def _counts(reply: Reply) -> str:
    counts = reply["counts"]
    others = (
        plural(counts[f"{noun}s"], noun)
        for noun in ("capture", "claim", "kill", "verdict", "event")
    )
    embedded = f"{counts['embedded']:,} of {plural(counts['chunks'], 'passage')} embedded"
    return f"{plural(counts['notes'], 'note')} ({embedded}), {', '.join(others)}"


def _times(count: int) -> str:
    return "" if count == 1 else f" ({count:,})"


def _attention(reply: Reply) -> Iterator[str]:
    waiting = [
        f"{item['what']}{_times(item['count'])}: {item['reason']}" for item in reply["waiting"]
    ]
    if count := reply["counts"]["review"]:
        waiting.append(f"{plural(count, 'item')} for you: `brainctl review`")
    yield from _section(bold("Waiting"), waiting)
    aside = [
        f"{item['name']}: {item['reason']}\n    {dim(item['path'])}" for item in reply["set_aside"]
    ]
    yield from _section(bold("Set aside"), aside)
    yield from _section(alarming("Problems"), reply["problems"])


def _show_status(reply: Reply) -> Iterator[str]:
    if reply["running"]:
        yield bold(f"Running (pid {reply['pid']}, version {reply['version']})")
    else:
        yield f"{alarming('Not running.')} Use `brainctl service start`, or `brainctl run`."
    if reply["vault"]:
        yield _counts(reply)
    rows = {name: reply[name] for name in ("vault", "inbox", "home") if reply[name]} | reply[
        "models"
    ]
    if workers := reply["workers"]:
        rows["workers"] = (
            f"{sum(w['state'] == 'running' for w in workers)} of {len(workers)} running"
        )
    if reply["dashboard"]:
        rows["web"] = reply["dashboard"] + dim(" (`brainctl open`)")
    if reply["health"]:
        rows["health"] = coloured(reply["health"]) + dim(" (`brainctl health`)")
    yield from (f"  {name:<9}{value}" for name, value in rows.items())
    for worker in workers:
        if worker["state"] != "running" or worker["restarts"]:
            state = f"{worker['name']}: {worker['state']}, {plural(worker['restarts'], 'restart')}"
            yield f"    {alarming(state)} {worker['last_error'] or worker['doing'] or ''}"
        elif worker["backlog"]:
            yield f"    {worker['name']}: {worker['doing']}, {worker['backlog']:,} to go"
    bots = [
        f"{bot['name']}: {bot['mode']}, {plural(bot['verdicts'], 'verdict')}, {bot['vetoes']:,} "
        f"vetoed; log {(str if bot['state'] == 'active' else alarming)(log_state(bot))}  "
        + dim(bot["log"])
        for bot in reply["bots"]
    ]
    yield from _section(bold("Bots"), bots)
    captured = [f"{row['name']} → {row['path']}" for row in reply["recent_captures"]]
    yield from _section(bold("Latest captures"), captured)
    over = [
        f"{row['what']} " + dim(f"{row['ts'][:16]}Z{_times(row['times'])}")
        for row in reply["incidents"]
    ]
    yield from _section(bold("In the last day"), over)
    yield from _attention(reply)


@click.command()
@prints(_show_status, is_no=lambda reply: not reply["running"])
def status() -> Reply:
    """Show what the brain holds, what waits and what is wrong.

    Exits 1 when the daemon is not running.
    """
    return client.status(Home.from_environment())


def _show_standing(reply: Reply) -> Iterator[str]:
    yield _counts(reply)
    yield from _attention(reply)


@click.command()
@prints(_show_standing)
def sync() -> Reply:
    """Catch up with the inbox, the vault and the bots' logs."""
    return call("sync")


@click.command()
@prints(_show_standing)
def rebuild() -> Reply:
    """Make index.db again, from the vault and the event log."""
    return call("rebuild")


@click.command()
@click.option("--minutes", type=float, help="Resume by itself after this long.")
@prints(
    lambda reply: [f"Background generation waits until {reply['until'] or '`brainctl resume`'}."]
)
def pause(minutes: float | None) -> Reply:
    """Hold back the language model's background work."""
    return call("pause", minutes=minutes)


@click.command()
@prints(lambda _: ["Background generation may run."])
def resume() -> Reply:
    """End a pause."""
    return call("resume")
