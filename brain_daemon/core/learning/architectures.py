"""Which models Ollama can run with an adapter."""

from collections.abc import Mapping
from typing import Any

# By Hugging Face's name for each, with the family that Ollama files it under.
_FAMILIES = {
    "LlamaForCausalLM": "llama",
    "MistralForCausalLM": "llama",
    "Gemma2ForCausalLM": "gemma2",
}


def family(config: Mapping[str, Any]) -> str | None:
    return _FAMILIES.get(_named(config))


def refusal(config: Mapping[str, Any]) -> str | None:
    """`config` is the model's `config.json`."""
    if family(config):
        return None
    return (
        f"its architecture is {_named(config)}, and Ollama takes adapters only for Llama, Mistral "
        "and Gemma 2 models"
    )


def _named(config: Mapping[str, Any]) -> str:
    listed = config.get("architectures")
    return str(listed[0] if isinstance(listed, list) and listed else "not stated")
