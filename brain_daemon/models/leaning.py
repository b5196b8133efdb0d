"""The weights by which the truth check reads a message's wording. `make leaning` fits them."""

from functools import cache
from pathlib import Path

FILE = Path(__file__).with_name("leaning_weights.tsv")


@cache
def weights() -> dict[str, float]:
    rows = (line.partition("\t") for line in FILE.read_text("utf-8").splitlines())
    return {term: float(weight) for weight, _, term in rows}
