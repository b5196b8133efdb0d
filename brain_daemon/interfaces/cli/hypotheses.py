"""Commands for hypotheses."""

from collections.abc import Iterator
from typing import Any

import click

from brain_daemon.core.values import read_dollars
from brain_daemon.interfaces.cli.kills import disproof
from brain_daemon.interfaces.cli.output import Reply, alarming, bold, call, dim, prints


def _one(row: Reply) -> Iterator[str]:
    yield f"{bold(row['claim'])}  " + dim(f"{row['id'][:8]}, {row['status']}, {row['path']}")
    for name, key in (("kill if", "kill"), ("double down if", "double_down")):
        if criterion := row[f"{key}_if"]:
            yield f"  {name}: {criterion}" + (f" {alarming('MET')}" if row[f"{key}_met"] else "")
    if row["so_far"]:
        scope = "".join(f" {key} {row[key]}" for key in ("since", "where") if row[key])
        yield f"  {row['bot']}{scope}: {row['so_far']}"
    if row["review"] and row["status"] == "active":
        yield f"  review on {row['review']}"


def _show_one(reply: Reply) -> Iterator[str]:
    for match in reply["matches"]:
        yield from disproof(match)
    if reply["hypothesis"]:
        yield from _one(reply["hypothesis"])
    else:
        yield "No hypothesis was made. Revive the belief or, if this is another idea, add --anyway."


def _show_all(reply: Reply) -> Iterator[str]:
    for row in reply["hypotheses"]:
        yield from _one(row)
        yield from (f"  {why}" for why in row["unchecked"])
    if not reply["hypotheses"]:
        yield 'No such hypothesis. Start one: brainctl hypothesis new "CLAIM" --kill-if …'


@click.group()
def hypothesis() -> None:
    """State, list, kill and confirm the ideas that you are testing."""


@hypothesis.command()
@click.argument("claim")
@click.option("--kill-if", required=True, metavar="CRITERION", help="What result would end it.")
@click.option("--double-down-if", metavar="CRITERION", help="What result would confirm it.")
@click.option("--review", metavar="DATE", help="When to look at it again; by default in 30 days.")
@click.option("--bot", metavar="ID", help="The bot whose results the criteria are about.")
@click.option("--since", metavar="DATE", help="Count only its trades from this day on.")
@click.option("--where", metavar="EXPR", help="Count only such trades: 'price < 0.35'.")
@click.option("--domain", metavar="NAME", help="It sets how fast the evidence fades.")
@click.option("--anyway", is_flag=True, help="It only resembles the killed belief that it matches.")
@prints(_show_one, is_no=lambda reply: reply["hypothesis"] is None)
def new(**terms: Any) -> Reply:
    """State a hypothesis. Exits 1, and makes none, if it brings back a killed belief.

    With --bot, the daemon checks a criterion such as 'trades >= 100 and win_rate < 50%'.
    """
    return call("new_hypothesis", **terms)


@hypothesis.command("list")
@click.option("--all", is_flag=True, help="Also those that are settled.")
@prints(_show_all)
def list_hypotheses(**filters: Any) -> Reply:
    """List the active hypotheses, with their results so far."""
    return call("hypotheses", **filters)


@hypothesis.command()
@click.argument("hypothesis")
@click.option("--why", required=True, help="What disproved it.")
@click.option("--cost", metavar="USD", help="What testing it cost.")
@click.option("--rule", metavar="EXPR", help="Veto the trades that match: 'price > 0.80'.")
@prints(_show_one)
def kill(cost: str | None, **terms: Any) -> Reply:
    """Put a hypothesis on the kill list.

    HYPOTHESIS is its claim, its file's name or the start of its id.
    """
    return call("kill_hypothesis", cost=None if cost is None else read_dollars(cost), **terms)


@hypothesis.command()
@click.argument("hypothesis")
@click.option("--why", help="What showed it to be true.")
@prints(_show_one)
def confirm(**terms: Any) -> Reply:
    """Make a hypothesis a confirmed finding."""
    return call("confirm_hypothesis", **terms)
