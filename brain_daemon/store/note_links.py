"""The notes' links, as they are written. `core.links` says which note each one means."""

import json
from typing import NamedTuple

from brain_daemon.store.database import Connection


class Linking(NamedTuple):
    path: str
    title: str
    targets: list[str]


def paths(db: Connection) -> list[str]:
    return [path for [path] in db.execute("SELECT path FROM notes")]


def every(db: Connection) -> list[Linking]:
    rows = db.execute("SELECT path, title, links FROM notes")
    return [Linking(path, title, json.loads(links)) for path, title, links in rows]


def naming(db: Connection, name: str) -> list[Linking]:
    """Each note with those of its links that may end in this name."""
    # The column is ASCII, and LIKE folds only that, so any other letter has to be a wildcard.
    pattern = "".join(c if c.isascii() and (c.isalnum() or c in " -") else "%" for c in name)
    rows = db.execute(
        """SELECT path, title, (SELECT json_group_array(value) FROM json_each(links)
            WHERE json_quote(value) LIKE ?1) FROM notes WHERE links LIKE ?1""",
        [f'%{pattern}"%' if name.isascii() else f"%{pattern}%"],
    )
    return [Linking(path, title, json.loads(links)) for path, title, links in rows]


def headlines(db: Connection) -> dict[str, str]:
    """The claim that each note argues for, where it has one."""
    return dict(db.execute("SELECT path, claim FROM notes WHERE claim NOT NULL"))


def places(db: Connection) -> dict[str, str]:
    """Where each of the ledger's notes now is."""
    return dict(db.execute("SELECT note, path FROM sources WHERE present"))


def marked(db: Connection) -> list[tuple[str, str]]:
    """Each note that asserts a killed belief, with that kill."""
    return db.execute("SELECT path, kill_id FROM marks JOIN notes ON id = note_id").fetchall()
