"""Notes and model replies that several of the ledger's tests start from."""

from typing import Any

from tests.support.sandbox import Sandbox

WEEKEND = "Spreads widen on prediction markets at weekends"
SOURCES = {
    "https://arxiv.org/abs/2601.00001": "paper",
    "https://www.reuters.com/markets/weekend": "news",
    "https://quant.example.net/weekends": "blog",
}


def agree(
    box: Sandbox, claim: str = WEEKEND, sources: dict[str, str] = SOURCES, **fields: object
) -> None:
    for number, (url, kind) in enumerate(sources.items()):
        path = f"learning/polymarket/{claim.split()[0]}-{number}.md"
        box.note(path, claim, source_url=url, source_type=kind, **fields)


def rated(*ratings: object) -> dict[str, Any]:
    alternatives = [{"explanation": f"Explanation {n}", "plausibility": n} for n in ratings]
    return {"reasoning": "Weighed.", "alternatives": alternatives}
