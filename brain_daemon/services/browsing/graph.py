"""The graph of notes and claims, a screenful at a time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from pydantic import Field

from brain_daemon.core.beliefs import UNSTATED, Belief, Status, by_wording
from brain_daemon.core.data import Data
from brain_daemon.core.errors import NotFoundError
from brain_daemon.core.evidence import AGAINST
from brain_daemon.core.graph import Edge, Graph, Node, Tie, is_drawn
from brain_daemon.core.links import Resolver, label
from brain_daemon.core.standing import KILLED, in_a_word
from brain_daemon.services import hearing, indexing, ledger
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.operation import OWNER_ONLY, Call, Line, Operation, Request
from brain_daemon.store import ledger as stored
from brain_daemon.store import note_links
from brain_daemon.store.database import Connection
from brain_daemon.store.note_links import Linking

_MOST_SHOWN = 500


@dataclass(frozen=True)
class _Rows:
    notes: list[Linking]
    headlines: dict[str, str]
    places: dict[str, str]
    marked: list[tuple[str, str]]
    contradictions: list[tuple[str, str]]

    @classmethod
    def read(cls, db: Connection) -> "_Rows":
        queries = (note_links.every, note_links.headlines, note_links.places, note_links.marked)
        every, headlines, sources, marked = queries
        return cls(every(db), headlines(db), sources(db), marked(db), stored.contradictions(db))


@dataclass
class _Built:
    state: object = None
    graph: Graph | None = None


async def _current(brain: Brain) -> Graph:
    built = brain.state(_Built)
    async with brain.locks["graph"]:
        state = (brain.state(indexing.Scans).version, brain.journal.last_notable, brain.today())
        if built.graph is None or built.state != state:
            beliefs = [b for b in await ledger.weighed(brain) if b.reason != UNSTATED]
            rows, known = await brain.journal.read(_Rows.read), by_wording(beliefs)
            built.graph = await off_loop(
                lambda: Graph(_nodes(rows, beliefs, known), _edges(rows, beliefs, known))
            )
            built.state = state
        return built.graph


def _standing(belief: Belief | None) -> tuple[float | None, str]:
    if belief is None:
        return None, "plain"
    trust = belief.posterior.trust
    word = in_a_word(belief.status, trust, is_narration=belief.is_narration)
    return trust if belief.is_valid else None, word


def _nodes(rows: _Rows, beliefs: Sequence[Belief], known: Mapping[str, Belief]) -> Iterator[Node]:
    killed = {
        path: known[kill] for path, kill in rows.marked if _standing(known.get(kill))[1] == KILLED
    }
    for path, title, _ in rows.notes:
        if is_drawn(path):
            belief = killed.get(path) or known.get(rows.headlines.get(path, ""))
            yield Node(f"note:{path}", "note", path, label(title, path), *_standing(belief))
    for belief in beliefs:
        is_staked = belief.in_use or belief.status == Status.KILLED
        yield Node(
            f"claim:{belief.id}", "claim", belief.id, belief.text, *_standing(belief), is_staked
        )


def _edges(rows: _Rows, beliefs: Sequence[Belief], known: Mapping[str, Belief]) -> Iterator[Edge]:
    resolver = Resolver(note.path for note in rows.notes)
    for path, _, targets in rows.notes:
        for target in targets:
            yield Edge(f"note:{path}", f"note:{resolver.resolve(target, path)}", Tie.LINK)
    for path, kill in rows.marked:
        if kill in known and known[kill].status == Status.KILLED:
            yield Edge(f"note:{path}", f"claim:{known[kill].id}", Tie.SUPPORT)
    for belief in beliefs:
        for piece in (piece for source in belief.sources for piece in source.pieces):
            tie = Tie.CONTRADICTION if piece.polarity == AGAINST else Tie.SUPPORT
            yield Edge(f"note:{rows.places.get(piece.note)}", f"claim:{belief.id}", tie)
    for one, other in rows.contradictions:
        if one in known and other in known:
            yield Edge(f"claim:{known[one].id}", f"claim:{known[other].id}", Tie.CONTRADICTION)


class GraphRequest(Request):
    focus: Line | None = None  # A node to add the neighbours of. With none, an overview.
    keep: list[Line] = Field([], max_length=_MOST_SHOWN)  # What is shown, the least wanted last.
    add: int = Field(24, ge=0, le=_MOST_SHOWN)
    limit: int = Field(200, ge=1, le=_MOST_SHOWN)


class NodeRow(Data):
    id: str
    kind: str
    ref: str
    label: str
    trust: float | None
    tone: str
    degree: int


class EdgeRow(Data):
    source: str
    target: str
    kind: Tie


class GraphReply(Data):
    nodes: list[NodeRow]
    edges: list[EdgeRow] = []
    total: int
    notices: list[str] = []


def _rows(graph: Graph, shown: Sequence[str]) -> list[NodeRow]:
    return [NodeRow(**graph.nodes[node]._asdict(), degree=graph.degree(node)) for node in shown]


async def _graph(call: Call, request: GraphRequest) -> GraphReply:
    notices = await hearing.ensure_current(call.brain, call.progress)
    graph, focus = await _current(call.brain), request.focus
    if focus and focus not in graph.nodes:
        raise NotFoundError("That note or claim is not in the graph.")

    def choose() -> GraphReply:
        kept = [node for node in request.keep if node in graph.nodes]
        new = (
            [focus, *graph.neighbours(focus, request.add, kept)]
            if focus
            else graph.overview(request.add)
        )
        shown = list(dict.fromkeys([*new, *kept]))[: request.limit]
        return GraphReply(
            nodes=_rows(graph, shown),
            edges=[EdgeRow(**edge._asdict()) for edge in graph.edges_among(shown, focus)],
            total=len(graph.nodes),
            notices=notices,
        )

    return await off_loop(choose)


class FindRequest(Request):
    query: Line
    limit: int = Field(8, ge=1, le=100)


async def _find(call: Call, request: FindRequest) -> GraphReply:
    graph = await _current(call.brain)
    found = await off_loop(graph.named, request.query, request.limit)
    return GraphReply(nodes=_rows(graph, found), total=len(graph.nodes))


GRAPH = Operation("graph", GraphRequest, GraphReply, OWNER_ONLY, _graph)
FIND = Operation("graph_find", FindRequest, GraphReply, OWNER_ONLY, _find)
