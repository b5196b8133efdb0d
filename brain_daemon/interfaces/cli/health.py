"""Commands that say whether the beliefs are sound, and whether the brain works."""

import sys
from collections.abc import Iterator

import click

from brain_daemon.home import Home
from brain_daemon.interfaces.cli.output import Reply, bold, call, dim, prints, progress, run_bare

_COLOURS = {
    **dict.fromkeys(["ok", "healthy"], "green"),
    **dict.fromkeys(["warn", "degraded", "ailing"], "yellow"),
    **dict.fromkeys(["critical", "error", "fail", "unhealthy", "dead", "stuck"], "red"),
}


def coloured(state: str, width: int = 0) -> str:
    colour = _COLOURS.get(state)
    return click.style(state.ljust(width), fg=colour) if colour else state.ljust(width)


def _show_vital(name: str, vital: Reply) -> Iterator[str]:
    is_known = vital["state"] != "unknown"
    value = f"{vital['value']:.2f}" if is_known else "   -"
    counted = f"N = {vital['n']:,} {vital['counted']}"
    lines = f"{vital['warn']:.2f} / {vital['critical']:.2f}, {vital['lines']}"
    if not is_known:
        counted += "" if vital["parts"] else f", needs {vital['needs']}"
    yield f"  {name:<12} {value}  {coloured(vital['state'], 9)}{dim(lines)}  {counted}"
    for key, part in vital["parts"].items():
        has_data = part["n"] >= part["needs"]
        said = f"{part['value']:.2f}" if has_data else f"needs {part['needs']}"
        yield dim(
            f"      {key}: {said}, N = {part['n']:,}{', the worst' * (key == vital['worst'])}"
        )
    if vital["advice"]:
        yield from _examples(vital["beliefs"])


def _examples(rows: list[Reply]) -> Iterator[str]:
    yield from (dim(f"      {row['id'][:8]} {row['text']}") for row in rows)


def _show_health(reply: Reply) -> Iterator[str]:
    too_little = ": there is too little data for any vital" * (reply["verdict"] == "unknown")
    yield f"{bold('Health:')} {coloured(reply['verdict'])}{too_little}"
    for name, vital in reply["vitals"].items():
        yield from _show_vital(name, vital)
    beliefs = reply["beliefs"]
    yield (
        f"\nNot counted: {beliefs['not_in_use']:,} valid beliefs that are not in use "
        f"({beliefs['not_in_use_stale']:,} stale, {beliefs['not_in_use_low_trust']:,} of low "
        f"trust), {beliefs['retired']:,} retired, and {beliefs['forecasts_on_retired']:,} "
        "forecasts on those."
    )
    yield f"Integrity: {coloured(reply['integrity']['state'])}"
    for fault in reply["integrity"]["faults"]:
        yield f"  {fault['says']}: {fault['count']:,}"
        yield from _examples(fault["examples"])
    if proof := reply["proof_of_life"]:
        yield f"Canary: {coloured('fail' if proof['failures'] else 'ok')}, at {proof['ts'][:16]}Z"
    if reply["actions"]:
        yield bold("\nWhat to do")
        yield from (f"  {action}" for action in reply["actions"])


@click.group(invoke_without_command=True)
@click.pass_context
@click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
def health(context: click.Context, as_json: bool) -> None:
    """Show the vitals of your beliefs, and what to do about them."""
    run_bare(context, prints(_show_health)(lambda: call("health")), {"as_json": as_json})


def _show_lines(reply: Reply) -> Iterator[str]:
    yield dim("vital         warn  critical")
    for name, row in reply["vitals"].items():
        known = dim(f"{row['lines']}; known on {row['days']} days")
        yield f"{name:<12} {row['warn']:.3f}  {row['critical']:.3f}     {known}"


@health.command()
@click.option("--reset", is_flag=True, help="Go back to the default lines.")
@prints(_show_lines)
def tune(reset: bool) -> Reply:
    """Draw the vitals' lines from 30 days or more of their own record."""
    return call("health_tune", reset=reset)


def _show_checks(reply: Reply) -> Iterator[str]:
    for check in reply["checks"]:
        yield f"{coloured(check['state'], 6)}{check['name']:<13}{check['detail']}"
        if check["fix"]:
            yield f"{'':<14}{dim('fix:')} {bold(check['fix'])}"


@click.command()
@prints(_show_checks, is_no=lambda reply: not reply["ok"])
def doctor() -> Reply:
    """Check every part, and give the command that fixes each fault.

    Exits 1 when a check fails. A warning is no failure.
    """
    try:
        from brain_daemon.runtime import doctor
    except (ImportError, SyntaxError) as error:
        fix = f"In the project's folder: {sys.executable} -m pip install --force-reinstall ."
        broken = {"name": "installation", "state": "fail", "detail": repr(error), "fix": fix}
        return {"ok": False, "checks": [broken]}
    return doctor.examine(Home.from_environment(), progress)


def _show_round(reply: Reply) -> Iterator[str]:
    yield f"{coloured(reply['state'])}: {reply['why']}"
    yield from ["The service has been restarted."] * reply["restarted"]


@click.command()
@prints(_show_round, is_no=lambda reply: not reply["ok"])
def watchdog() -> Reply:
    """Read the heartbeat, restart the service if need be, and say so.

    Exits 1 when the heartbeat is stale, or a worker is stuck or parked.
    """
    from brain_daemon.runtime.watchdog import main

    return main.run(Home.from_environment())
