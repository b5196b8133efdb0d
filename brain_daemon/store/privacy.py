"""Which notes are private, and which claims they had a part in."""

from collections.abc import Collection, Sequence

from brain_daemon.core.beliefs import Relation
from brain_daemon.core.privacy import is_in
from brain_daemon.core.proposals import Matter
from brain_daemon.core.words import claim_id
from brain_daemon.store.database import EACH, Connection, listed

_REMEMBERED = "SELECT value FROM json_each((SELECT value FROM meta WHERE key = 'private'))"
_GONE = "WHERE value NOT IN (SELECT path FROM notes)"


def remembered_and_due(db: Connection) -> tuple[set[str], set[str]]:
    """The notes with claims that the log knows were private, and those that it should."""
    due = f"""SELECT path FROM notes WHERE is_private AND testimony NOT NULL
        UNION {_REMEMBERED} {_GONE}"""
    return {path for (path,) in db.execute(_REMEMBERED)}, {path for (path,) in db.execute(due)}


def private_paths(db: Connection, folders: Sequence[str], *, is_whole: bool) -> set[str]:
    """While the index is not whole, a source that it has yet to read counts as private."""
    found = {path for (path,) in db.execute("SELECT path FROM notes WHERE is_private")}
    found.update(path for (path,) in db.execute(f"{_REMEMBERED} {_GONE}"))
    if folders:
        every = db.execute("SELECT path FROM notes UNION SELECT path FROM sources")
        found.update(path for (path,) in every if is_in(path, folders))
    if not is_whole:
        unread = "SELECT path FROM sources WHERE present AND path NOT IN (SELECT path FROM notes)"
        found.update(path for (path,) in db.execute(unread))
    return found


def claims_from(db: Connection, paths: Collection[str]) -> set[str]:
    """Those that they state or ever stated, and those adopted from them."""
    if not paths:
        return set()
    stated = db.execute(
        f"""SELECT claim FROM evidence JOIN sources USING (note) WHERE path IN {EACH}
        UNION SELECT claim FROM notes WHERE claim NOT NULL AND path IN {EACH}""",
        [listed(paths)] * 2,
    )
    found = {claim for (claim,) in stated}
    adopted = db.execute(
        f"""SELECT payload ->> '$.subject.belief' FROM proposals
        WHERE kind = ? AND payload ->> '$.subject.path' IN {EACH}""",
        (Matter.ADOPT, listed(paths)),
    )
    return found | {claim_id(belief) for (belief,) in adopted if belief}


def with_dependants(db: Connection, claims: Collection[str]) -> set[str]:
    """Their rewordings, and the findings that were promoted on their evidence."""
    found, frontier = set(claims), set(claims)
    while frontier:
        rows = db.execute(
            f"""SELECT claim FROM edges WHERE other IN {EACH} AND relation IN (?, ?)
            UNION SELECT other FROM edges WHERE claim IN {EACH} AND relation = ?""",
            (listed(frontier), Relation.SAME, Relation.INHERITS, listed(frontier), Relation.SAME),
        )
        frontier = {claim for (claim,) in rows} - found
        found |= frontier
    return found
