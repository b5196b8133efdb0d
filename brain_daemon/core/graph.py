"""Notes and claims as one graph, and which small part of it is worth showing."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from brain_daemon.core import places
from brain_daemon.core.standing import KILLED
from brain_daemon.core.words import fold

# An index note links to hundreds. With all of them drawn, nothing else could be seen.
_LINKS_DRAWN_EACH = 2
_FOLLOWED_EACH = 6


class Tie(StrEnum):
    LINK = "link"
    SUPPORT = "support"
    CONTRADICTION = "contradiction"


class Node(NamedTuple):
    id: str
    kind: str  # "note" or "claim".
    ref: str  # The note's path, or the claim's id.
    label: str
    trust: float | None
    tone: str  # From `core.standing`, or "plain" for a note with no claim.
    is_staked: bool = False  # A kill, or a belief in use.


class Edge(NamedTuple):
    source: str
    target: str
    kind: Tie


def is_drawn(path: str) -> bool:
    """A list of the brain's would tie all that is on it together, whatever each is about."""
    return not places.never_counts(path) and path not in places.LISTS


class Graph:
    def __init__(self, nodes: Iterable[Node], edges: Iterable[Edge]) -> None:
        self.nodes = {node.id: node for node in nodes}
        self._around: dict[str, dict[str, Edge]] = defaultdict(dict)
        for edge in edges:  # Of two between the same pair, the later stands.
            source, target, _ = edge
            if source != target and source in self.nodes and target in self.nodes:
                self._around[source][target] = self._around[target][source] = edge

    def degree(self, node: str) -> int:
        return len(self._around.get(node, ()))

    def _rank(self, node: str) -> tuple[bool, bool, int, str]:
        """The first is the most worth showing."""
        return (
            not self.nodes[node].is_staked,
            self.nodes[node].kind != "claim",
            -self.degree(node),
            node,
        )

    def neighbours(self, node: str, limit: int, but_for: Iterable[str] = ()) -> list[str]:
        others = self._around.get(node, {}).keys() - set(but_for)
        return heapq.nsmallest(limit, others, key=self._rank)

    def overview(self, limit: int) -> list[str]:
        """What is at stake and then the best connected, each with a few of its neighbours."""
        best = heapq.nsmallest(limit, self.nodes, key=self._rank)
        staked = [node for node in self.nodes.values() if node.is_staked]
        staked.sort(key=lambda node: (node.tone != KILLED, self._rank(node.id)))
        chosen = dict.fromkeys(node.id for node in staked[: limit // 2])
        for node in [*chosen, *best]:
            if len(chosen) >= limit - 1 and len(self.nodes) > limit:  # It would stand alone.
                break
            chosen |= dict.fromkeys([node, *self.neighbours(node, _FOLLOWED_EACH, chosen)])
        return list(chosen)[:limit]

    def named(self, query: str, limit: int) -> list[str]:
        words = fold(query).split()
        labels = {node.id: fold(node.label) for node in self.nodes.values()}
        found = [node for node, label in labels.items() if all(word in label for word in words)]
        return heapq.nsmallest(
            limit, found, key=lambda n: (labels[n].split() != words, self._rank(n))
        )

    def edges_among(self, shown: Sequence[str], focus: str | None) -> list[Edge]:
        """All evidence, all of the focus's, and each other note's most particular links."""
        among, drawn = set(shown), dict[Edge, None]()
        for node in shown:
            around = self._around.get(node, {})
            others = sorted(around.keys() & among, key=lambda other: (self.degree(other), other))
            links = [other for other in others if around[other].kind == Tie.LINK]
            left_out = set() if node == focus else set(links[_LINKS_DRAWN_EACH:])
            drawn |= dict.fromkeys(around[other] for other in others if other not in left_out)
        return list(drawn)
