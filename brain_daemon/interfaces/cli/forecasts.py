"""Commands for forecasts, and for how good they have been."""

from collections.abc import Iterator
from typing import Any

import click

from brain_daemon.interfaces.cli.output import Reply, bold, call, dim, prints


def show_forecast(row: Reply) -> Iterator[str]:
    yield f"{row['id']:>6}  {row['p']:4.0%} by {row['by']}  {row['claim']} " + dim(
        f"({row['author']})"
    )
    if row["outcome"]:
        yield f"        {bold(row['outcome'])}: {row['reason']}"


@click.command()
@click.argument("claim")
@click.option("--p", required=True, metavar="P", help="How likely it is: 0.7, or 70%.")
@click.option("--by", required=True, metavar="DATE", help="The day by which it will be known.")
@click.option(
    "--on-evidence", is_flag=True, help="Let fresh sources settle it, as for the brain's."
)
@prints(show_forecast)
def predict(**terms: Any) -> Reply:
    """Record a forecast of your own."""
    return call("predict", **terms)


@click.command()
@click.argument("id")
@click.argument("outcome", type=click.Choice(["yes", "no", "void"], case_sensitive=False))
@prints(show_forecast)
def resolve(**terms: Any) -> Reply:
    """Say how a forecast came out, or correct that."""
    return call("resolve", **terms)


def _show_forecasts(reply: Reply) -> Iterator[str]:
    for row in reply["forecasts"]:
        yield from show_forecast(row)
    if not reply["forecasts"]:
        yield 'No such forecast. Make one: brainctl predict "CLAIM" --p 0.7 --by DATE'


@click.command()
@click.option("--all", is_flag=True, help="Also those that are resolved.")
@prints(_show_forecasts)
def forecasts(**filters: Any) -> Reply:
    """List the open forecasts, the soonest first."""
    return call("forecasts", **filters)


def _show_calibration(reply: Reply) -> Iterator[str]:
    yield from reply["summary"]
    if reply["n"]:
        yield dim("\nbin             n   said  came true  95% interval")
    for row in (row for row in reply["bins"] if row["n"]):
        low, high = row["interval"]
        yield (
            f"{row['low']:3.0%} to {row['high']:<4.0%} {row['n']:5}  {row['forecast']:5.0%}  "
            f"{row['observed']:9.0%}  {low:.0%} to {high:.0%}"
        )


@click.command()
@click.option("--author", type=click.Choice(["brain", "owner", "agent"]), help="Only theirs.")
@prints(_show_calibration)
def calibration(author: str | None) -> Reply:
    """Show how good the forecasts have been."""
    return call("calibration", author=author)
