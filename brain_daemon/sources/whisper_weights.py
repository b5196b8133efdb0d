"""Turn Whisper's published safetensors into the form that faster-whisper loads, with no PyTorch."""

import json
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from safetensors.numpy import load_file
from tokenizers import Tokenizer

Weights = Mapping[str, Any]
_TIMESTAMP_SECONDS = 0.02


def convert(published: Path, target: Path) -> None:
    """`target` appears whole or not at all."""
    shape, rules = (
        json.loads((published / name).read_bytes())
        for name in ("config.json", "generation_config.json")
    )
    spec = WhisperSpec(
        shape["encoder_layers"],
        shape["encoder_attention_heads"],
        shape["decoder_layers"],
        shape["decoder_attention_heads"],
    )
    _fill(spec, load_file(published / "model.safetensors"))
    spec.config.suppress_ids = rules["suppress_tokens"]
    spec.config.suppress_ids_begin = rules["begin_suppress_tokens"]
    spec.config.alignment_heads = rules["alignment_heads"]
    spec.config.lang_ids = sorted(rules["lang_to_id"].values())
    numbered = Tokenizer.from_file(str(published / "tokenizer.json")).get_vocab()
    tokens = sorted(numbered, key=numbered.__getitem__)
    times = range(shape["vocab_size"] - len(tokens))
    spec.register_vocabulary([*tokens, *(f"<|{n * _TIMESTAMP_SECONDS:.2f}|>" for n in times)])
    spec.validate()
    spec.optimize(quantization="int8")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        (staged := Path(scratch, "model")).mkdir()
        spec.save(str(staged))
        shutil.copyfile(published / "tokenizer.json", staged / "tokenizer.json")
        if not target.exists():
            staged.rename(target)


def _fill(spec: Any, weights: Weights) -> None:
    for name, half in (("model.encoder", spec.encoder), ("model.decoder", spec.decoder)):
        half.position_encodings.encodings = weights[f"{name}.embed_positions.weight"]
        _norm(half.layer_norm, weights, f"{name}.layer_norm")
        for number, layer in enumerate(half.layer):
            at = f"{name}.layers.{number}"
            _attention(layer.self_attention, weights, f"{at}.self_attn", ["qkv"])
            if half is spec.decoder:
                _attention(layer.attention, weights, f"{at}.encoder_attn", ["q", "kv"])
            _linear(layer.ffn.linear_0, weights, f"{at}.fc1")
            _linear(layer.ffn.linear_1, weights, f"{at}.fc2")
            _norm(layer.ffn.layer_norm, weights, f"{at}.final_layer_norm")
    _linear(spec.encoder.conv1, weights, "model.encoder.conv1")
    _linear(spec.encoder.conv2, weights, "model.encoder.conv2")
    words = weights["model.decoder.embed_tokens.weight"]
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = words


def _attention(spec: Any, weights: Weights, name: str, stacks: list[str]) -> None:
    for linear, letters in zip(spec.linear, stacks, strict=False):
        _linear(linear, weights, *(f"{name}.{letter}_proj" for letter in letters))
    _linear(spec.linear[-1], weights, f"{name}.out_proj")
    _norm(spec.layer_norm, weights, f"{name}_layer_norm")


def _linear(spec: Any, weights: Weights, *names: str) -> None:
    """Several are stacked into one. The keys' projection has no bias, so it gets zeros."""
    matrices = {name: weights[f"{name}.weight"] for name in names}
    spec.weight = np.concatenate(list(matrices.values()))
    spec.bias = np.concatenate(
        [weights.get(f"{name}.bias", np.zeros(len(m), m.dtype)) for name, m in matrices.items()]
    )


def _norm(spec: Any, weights: Weights, name: str) -> None:
    spec.gamma, spec.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]
