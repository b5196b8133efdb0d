"""Commands that put notes in and get them out."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

import click

from brain_daemon.core.errors import BrainError
from brain_daemon.interfaces.cli import completion
from brain_daemon.interfaces.cli.beliefs import standing
from brain_daemon.interfaces.cli.kills import disproof
from brain_daemon.interfaces.cli.output import (
    Reply,
    alarming,
    bold,
    call,
    dim,
    plural,
    prints,
    text_or_stdin,
)
from brain_daemon.interfaces.cli.records import show_record

_LOOKS_LIKE_A_FILE = re.compile(
    r"(?:\.{0,2}|~)/\S+|\S+\.(?:pdf|docx|html?|md|txt|url|webloc)", re.I
)


def show_hits(reply: Reply) -> Iterator[str]:
    if answer := reply["answer"]:
        yield answer["text"]
        yield dim(f"({answer['model']}, from {', '.join(answer['cites'])})\n")
    for number, hit in enumerate(reply["hits"], 1):
        place = " › ".join(filter(None, [hit["path"], hit["heading"]]))
        yield f"{number}. {bold(hit['title'])}  {dim(place)}"
        for kill in filter(None, [hit["killed"], *hit["also_killed"]]):
            yield from disproof(kill, "   ")
        if (belief := hit["belief"]) and not hit["killed"]:
            yield f"   {standing(belief)}"
        yield f"   {hit['snippet']}"
        for one in hit["corrections"]:
            yield f"   {alarming('BEHIND')} {one['line']} → {bold(one['now'])}"
            yield dim(f'   by {one["source"]}: "{one["quote"]}" (review approve {one["id"]})')
    yield from (line for row in reply["events"] for line in show_record(row))
    if not reply["hits"] and not reply["events"]:
        yield "No note matches."
    elif period := reply.get("period"):
        yield dim(f"Notes from around {' to '.join(dict.fromkeys(period))} were preferred.")


@click.command()
@click.argument("query", nargs=-1, required=True)
@click.option("--limit", type=int, default=10, show_default=True, help="How many notes.")
@click.option("--answer", is_flag=True, help="Add a cited answer from the language model.")
@click.option("--session", is_flag=True, help="Include narration, which was only true at the time.")
@prints(show_hits)
def ask(query: tuple[str, ...], limit: int, answer: bool, session: bool) -> Reply:
    """Search notes and events by words and by meaning."""
    return call("ask", query=text_or_stdin(query), limit=limit, answer=answer, session=session)


def show_capture(reply: Reply) -> Iterator[str]:
    yield {
        "captured": f"Captured as {reply['path']}",
        "duplicate": f"Already captured, as {reply['path']}",
        "queued": f"Queued {plural(reply['links'], 'link')} for the daemon or `brainctl sync`.",
    }[reply["outcome"]]
    if reply["redactions"]:
        yield f"Redacted {plural(reply['redactions'], 'secret')}."
    for kill in reply["killed"]:
        yield from disproof(kill)


@click.command()
@click.argument(
    "thing", metavar="TEXT|FILE|URL", shell_complete=completion.paths, nargs=-1, required=True
)
@click.option("--domain", metavar="NAME", help="File it under learning/NAME.")
@click.option("--text", "is_text", is_flag=True, help="Take it as text, whatever it looks like.")
@prints(show_capture)
def capture(thing: tuple[str, ...], domain: str | None, is_text: bool) -> Reply:
    """Make a note of a text, a file or a web page.

    A file stays where it is. - reads standard input.
    """
    given = text_or_stdin(thing)
    if is_text or thing == ("-",):
        return call("capture", text=given, domain=domain)
    if re.fullmatch(r"\w+://\S+", given):
        return call("capture", url=given, domain=domain)
    # Unlike pathlib's, these raise nothing for a text that is no valid path.
    path = os.path.expanduser(given)  # noqa: PTH111
    if os.path.exists(path):  # noqa: PTH110
        return call("capture", file=str(Path(path).absolute()), domain=domain)
    if len(thing) > 1 and all(map(os.path.isfile, thing)):
        raise BrainError("Capture one file at a time, or drop them all in the inbox.")
    if _LOOKS_LIKE_A_FILE.fullmatch(given):
        raise BrainError(f"There is no file {given}. To capture those very words, add --text.")
    return call("capture", text=given, domain=domain)
