"""Shell completion: the script for each shell, and the words that only the brain knows."""

from collections.abc import Callable, Iterable

import click
from click.shell_completion import CompletionItem, get_completion_class

from brain_daemon.interfaces.cli.output import Reply, prints

Completer = Callable[[click.Context, click.Parameter, str], list[str]]


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@prints(lambda reply: [reply["script"]])
def completion(shell: str) -> Reply:
    """Print the script that makes Tab complete brainctl's words.

    Add `eval "$(brainctl completion bash)"` to ~/.bashrc (bash 4.4 or later), or the same with zsh
    to ~/.zshrc, after compinit. For fish, add `brainctl completion fish | source` to config.fish.
    """
    writer = get_completion_class(shell)
    assert writer
    root = click.get_current_context().find_root().command
    return {"script": writer(root, {}, "brainctl", "_BRAINCTL_COMPLETE").source()}


def paths(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[CompletionItem]:
    return [CompletionItem(typed, type="file")]


def _among(words: Callable[[], Iterable[str]]) -> Completer:
    return lambda _context, _parameter, typed: [word for word in words() if word.startswith(typed)]


@_among
def jobs() -> Iterable[str]:
    from brain_daemon.services.jobs import NAMES

    return NAMES


@_among
def review_kinds() -> Iterable[str]:
    from brain_daemon.core.proposals import Matter

    return [kind.value for kind in Matter]
