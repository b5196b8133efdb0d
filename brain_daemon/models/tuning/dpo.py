"""Direct preference optimisation of a LoRA adapter, and scoring with one, in MLX."""

import json
import random
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

import mlx.core as mx
from mlx import nn, optimizers
from mlx.utils import tree_flatten
from mlx_lm import load
from mlx_lm.tuner.utils import linear_to_lora_layers, load_adapters

from brain_daemon.core.learning.pairs import Pair
from brain_daemon.models.tuning.adapter import CONFIG, WEIGHTS, Recipe

Report = Callable[[str, int, int], None]
_RANK, _SCALE = 8, 2.0
# Ollama reorders the query and key weights of a Llama, so those are left alone.
_ADAPTED = ["self_attn.v_proj", "self_attn.o_proj", "mlp.up_proj", "mlp.down_proj"]
# For the whole reply, and for its first word, which the template's wording would otherwise drown.
_BETAS = (0.05, 1.0)
_SEED = 0


class _Encoded(NamedTuple):
    tokens: Any  # The prompt with the chosen reply, and with the rejected one, padded alike.
    start: int
    mask: Any


class _Model:
    def __init__(self, base: Path) -> None:
        self.network, self._tokenizer, *_ = load(str(base))
        if not mx.metal.is_available():  # On a CPU, only this type has fast matrix products.
            self.network.set_dtype(mx.float32)

    def encode(self, pair: Pair) -> _Encoded:
        # As one message, since some templates refuse a system message.
        asked = [{"role": "user", "content": f"{pair.system}\n\n{pair.prompt}"}]
        prompt = list(self._tokenizer.apply_chat_template(asked, add_generation_prompt=True))
        replies = [
            self._tokenizer.encode(reply, add_special_tokens=False)
            for reply in (pair.chosen, pair.rejected)
        ]
        width = max(map(len, replies))
        return _Encoded(
            mx.array([prompt + reply + [0] * (width - len(reply)) for reply in replies]),
            len(prompt),
            mx.array([[at < len(reply) for at in range(width)] for reply in replies]),
        )

    def margins(self, pair: _Encoded) -> Any:
        """How much likelier the chosen reply is in log odds: as a whole, and by its first word."""
        logits = self.network(pair.tokens[:, :-1])[:, pair.start - 1 :].astype(mx.float32)
        each = -nn.losses.cross_entropy(logits, pair.tokens[:, pair.start :]) * pair.mask
        return mx.stack([each[0].sum() - each[1].sum(), each[0, 0] - each[1, 0]])

    def leaning(self, pair: Pair) -> float:
        """The first word's margin alone, which needs only the prompt to be read."""
        tokens, start, _ = self.encode(pair)
        logits = self.network(tokens[:1, :start])[0, -1].astype(mx.float32)
        return float((logits[tokens[0, start]] - logits[tokens[1, start]]).item())


def train(base: Path, pairs: Sequence[Pair], recipe: Recipe, into: Path, report: Report) -> Any:
    mx.random.seed(_SEED)
    model = _Model(base)
    encoded = [model.encode(pair) for pair in pairs]
    # Worked out before the adapter is added, which spares a second copy of the model.
    references = []
    for done, one in enumerate(encoded):
        report("Reading the pairs", done, len(pairs))
        references.append(mx.array(model.margins(one).tolist()))

    lora = {"rank": _RANK, "scale": _SCALE, "dropout": 0.0, "keys": _ADAPTED}
    layers = min(recipe.layers, len(model.network.layers))
    model.network.freeze()
    linear_to_lora_layers(model.network, layers, lora)

    def loss_on(at: int) -> Any:
        gained = mx.array(_BETAS) * (model.margins(encoded[at]) - references[at])
        return -nn.log_sigmoid(gained).mean()

    with_gradient = nn.value_and_grad(model.network, lambda step: sum(map(loss_on, step)) / 2)
    steps, losses = list(_steps(pairs, recipe.epochs)), []
    optimiser = optimizers.Adam(optimizers.linear_schedule(recipe.learning_rate, 0, len(steps)))
    for done, step in enumerate(steps):
        report("Training", done, len(steps))
        loss, gradient = with_gradient(step)
        optimiser.update(model.network, optimizers.clip_grad_norm(gradient, 1.0)[0])
        mx.eval(model.network.trainable_parameters(), optimiser.state, loss)
        if not mx.isfinite(loss).item():
            raise ArithmeticError("the loss is no longer finite; lower tune.learning_rate")
        losses.append(loss.item())

    mx.save_safetensors(
        str(into / WEIGHTS), dict(tree_flatten(model.network.trainable_parameters()))
    )
    # MLX reads `scale`, and Ollama reads `alpha`, which it divides by the rank.
    parameters = lora | {"alpha": int(_SCALE * _RANK)}
    (into / CONFIG).write_text(json.dumps({"num_layers": layers, "lora_parameters": parameters}))
    tail = losses[-max(1, len(losses) // recipe.epochs) :]
    return {"steps": len(steps), "first_loss": losses[0], "last_loss": sum(tail) / len(tail)}


def _steps(pairs: Sequence[Pair], epochs: int) -> Iterator[tuple[int, ...]]:
    """A kill and a finding in each, so that nothing is gained by always saying no."""
    kinds = [
        [at for at, pair in enumerate(pairs) if pair.holds == holds] for holds in (False, True)
    ]
    shuffler = random.Random(_SEED)
    for _ in range(epochs):
        orders = [cycle(shuffler.sample(kind, len(kind))) for kind in kinds]
        yield from islice(zip(*orders, strict=True), len(pairs) // 2)


def leanings(base: Path, pairs: Sequence[Pair], adapter: Path, report: Report) -> Any:
    model, found = _Model(base), dict[str, list[float]](base=[], adapter=[])
    for name, margins in found.items():
        if name == "adapter":
            load_adapters(model.network, str(adapter))
        for done, pair in enumerate(pairs):
            report(f"Asking the {name}", done, len(pairs))
            margins.append(model.leaning(pair))
    return found
