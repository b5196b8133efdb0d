"""Commands that train a model on the kills and findings, test it, and put it into Ollama."""

from collections.abc import Iterator

import click

from brain_daemon.interfaces.cli.output import Reply, bold, call, dim, plural, prints


@click.group()
def tune() -> None:
    """Train an adapter on your kills and findings (optional)."""


def _show_dataset(reply: Reply) -> Iterator[str]:
    yield (
        f"{plural(reply['train'], 'pair')} to train on and {reply['test']:,} held out, from "
        f"{plural(reply['kills'], 'kill')} and {plural(reply['findings'], 'confirmed finding')}."
    )
    yield from [f"Left out as private: {reply['private']:,}."] if reply["private"] else []
    yield from [f"Too few to train on yet: {reply['shortfall']}."] if reply["shortfall"] else []
    yield dim(reply["path"])


@tune.command()
@prints(_show_dataset)
def dataset() -> Reply:
    """Write the preference pairs, as JSON lines."""
    return call("tune_dataset")


def _show_training(reply: Reply) -> Iterator[str]:
    yield (
        f"Trained {bold(reply['adapter'])} on {plural(reply['pairs'], 'pair')}, in "
        f"{plural(reply['steps'], 'step')}. The loss went from {reply['first_loss']:.2f} to "
        f"{reply['last_loss']:.2f}."
    )
    yield "That shows no benefit yet. To test it: brainctl tune compare"
    yield dim(reply["path"])


@tune.command()
@prints(_show_training)
def train() -> Reply:
    """Write the pairs afresh, and train this week's adapter on them."""
    return call("tune_train")


def _share(share: Reply, sign: str = "") -> str:
    low, high = share["interval"]
    return f"{share['value']:{sign}.0%} ({low:{sign}.0%} to {high:{sign}.0%})"


def _show_comparison(reply: Reply) -> Iterator[str]:
    yield f"{bold(reply['outcome'].upper())} {reply['adapter']} against {reply['base']}"
    yield f"  base model right  {_share(reply['base_right'])}"
    yield f"  adapter right     {_share(reply['adapter_right'])}"
    yield f"  gain              {_share(reply['gain'], '+')}"
    yield dim(
        f"On {reply['prompts']} held-out prompts about {reply['claims']} claims, with 95% "
        "intervals. Guessing scores 50%."
    )


@tune.command()
@click.argument("adapter", required=False)
@prints(_show_comparison)
def compare(adapter: str | None) -> Reply:
    """Test ADAPTER, or the newest, against its base model."""
    return call("tune_compare", adapter=adapter)


def _show_serving(reply: Reply) -> Iterator[str]:
    what = f"the adapter {reply['adapter']}" if reply["adapter"] else "the base model alone"
    yield f"In Ollama, {bold(reply['model'])} is now {what}."


@tune.command()
@click.argument("adapter", required=False)
@prints(_show_serving)
def promote(adapter: str | None) -> Reply:
    """Put ADAPTER, or the newest, into Ollama if it clearly won."""
    return call("tune_promote", adapter=adapter)


@tune.command()
@prints(_show_serving)
def rollback() -> Reply:
    """Undo the last promotion."""
    return call("tune_rollback")


def _show_adapters(reply: Reply) -> Iterator[str]:
    for row in reply["adapters"]:
        tested = row["comparison"]
        result = f"{tested['outcome']}, {_share(tested['gain'], '+')}" if tested else "untested"
        yield f"{bold(row['name'])}  {result}{', promoted' * row['is_promoted']}"
    yield from [] if reply["adapters"] else ["No adapter has been trained."]
    yield dim(f"Weekly training is {'on' if reply['enabled'] else 'off'} (tune.enabled).")


@tune.command("list")
@prints(_show_adapters)
def list_adapters() -> Reply:
    """List the adapters, with their results."""
    return call("tune_list")
