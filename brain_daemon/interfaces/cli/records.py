"""Commands that record and list events."""

import json
from collections.abc import Iterator
from typing import Any

import click

from brain_daemon.core.errors import UsageError
from brain_daemon.interfaces.cli.output import Reply, call, dim, prints


@click.group()
def event() -> None:
    """Record and list events."""


@event.command()
@click.option("--source", required=True, help="Where it comes from.")
@click.option("--type", required=True, help="What kind of event it is.")
@click.option("--payload", required=True, metavar="JSON", help="An object.")
@click.option("--actor", help="Who did it.")
@click.option("--ts", metavar="TIME", help="When it happened, if not now.")
@click.option(
    "--attachment", "attachment_uri", metavar="URI", help="A file or page that it is about."
)
@click.option("--dedupe-key", help="Recording this key again adds nothing.")
@prints(
    lambda reply: [
        f"{'Already recorded as' if reply['deduped'] else 'Recorded'} event {reply['event_id']}."
    ]
)
def record(payload: str, **fields: Any) -> Reply:
    """Append an event to the log."""
    try:
        parsed = json.loads(payload)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"--payload is not JSON: {error}") from error
    return call("record_event", payload=parsed, **fields)


def _show_events(reply: Reply) -> Iterator[str]:
    for row in reply["events"]:
        payload = json.dumps(row["payload"], ensure_ascii=False)
        yield f"{row['id']} {dim(row['ts'])} {row['source']} {row['type']} {payload[:160]}"
    if not reply["events"]:
        yield "No event matches."


@event.command()
@click.option("--source", help="Only from this source.")
@click.option("--type", help="Only of this type.")
@click.option("--actor", help="Only by this actor.")
@click.option("--since", metavar="TIME", help="From this date or time on.")
@click.option("--until", metavar="TIME", help="Up to and including this date or time.")
@click.option("--limit", type=int, default=100, show_default=True, help="How many.")
@click.option("--order", type=click.Choice(["desc", "asc"]), default="desc", help="By time.")
@prints(_show_events)
def query(**filters: Any) -> Reply:
    """List events."""
    return call("query_events", **filters)
