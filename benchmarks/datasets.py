"""The public data sets as vaults with questions. docs/benchmarks.md gives the folder's layout."""

import gzip
import json
import math
import re
import tarfile
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

from brain_daemon.core.values import read_date

OWN = Path(__file__).with_name("data")
_UNANSWERABLE = 5  # LoCoMo's category of questions that have no answer in the conversation.


class Collection(NamedTuple):
    notes: dict[str, str]
    questions: list[tuple[str, set[str]]]  # Each with the paths of the notes that answer it.


def json_lines(path: Path) -> list[Any]:
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return [json.loads(line) for line in data.splitlines() if line.strip()]


def locomo(data: Path, *, ending: date | None = None) -> Collection:
    """One note for each session. With `ending`, each is dated so that its talk ends on that day."""
    notes, questions = {}, []
    for sample in json.loads(gzip.decompress((data / "locomo" / "locomo.json.gz").read_bytes())):
        talk, folder = sample["conversation"], sample["sample_id"]
        days = {
            key: read_date(talk[f"{key}_date_time"].partition(" on ")[2])
            for key in filter(re.compile(r"session_\d+").fullmatch, talk)
        }
        for key, day in days.items():
            header = f"---\ndate: {ending - (max(days.values()) - day)}\n---\n" if ending else ""
            title = f"# {talk['speaker_a']} and {talk['speaker_b']}, {talk[f'{key}_date_time']}"
            turns = [f"{turn['speaker']}: {turn['text']}" for turn in talk[key]]
            notes[f"{folder}/{key}.md"] = header + "\n\n".join([title, *turns]) + "\n"
        for item in sample["qa"]:
            sessions = re.findall(r"D(\d+):", " ".join(item["evidence"]))
            if sessions and item["category"] != _UNANSWERABLE:
                questions.append((item["question"], {f"{folder}/session_{n}.md" for n in sessions}))
    return Collection(notes, questions)


def scifact(data: Path) -> Collection:
    """One note for each abstract. A claim's cited abstracts are relevant, as in BEIR."""
    notes = {
        f"{paper['doc_id']}.md": f"# {paper['title']}\n\n{' '.join(paper['abstract'])}\n"
        for paper in json_lines(data / "scifact" / "corpus.jsonl.gz")
    }
    questions = [
        (claim["claim"], {f"{cited}.md" for cited in claim["cited_doc_ids"]})
        for claim in json_lines(data / "scifact" / "claims_train.jsonl.gz")
    ]
    return Collection(notes, questions)


def hub_notes(data: Path) -> Iterator[str]:
    """The text of each note in the Obsidian Hub's vault."""
    with tarfile.open(data / "vaults" / "obsidian-hub.tar.gz") as archive:
        for member in archive:
            if member.name.endswith(".md") and (file := archive.extractfile(member)):
                yield file.read().decode(errors="replace")


def hub_questions() -> list[str]:
    return (OWN / "hub_questions.txt").read_text("utf-8").splitlines()


def ndcg_at_10(
    questions: Sequence[tuple[str, set[str]]], found: Mapping[str, Sequence[str]]
) -> float:
    def one(question: str, relevant: set[str]) -> float:
        ranks = [rank for rank, path in enumerate(found[question][:10]) if path in relevant]
        return _gain(ranks) / _gain(range(min(10, len(relevant))))

    return mean(one(*question) for question in questions)


def _gain(ranks: Sequence[int]) -> float:
    return sum(1 / math.log2(rank + 2) for rank in ranks)
