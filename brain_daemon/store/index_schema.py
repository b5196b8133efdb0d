"""The tables of `index.db`. Everything in them can be made again from the vault and the log."""

APPLICATION_ID = 0x42524E49
MIGRATIONS = [
    """
    CREATE TABLE meta (key TEXT PRIMARY KEY, value ANY) STRICT;

    -- From the vault.
    CREATE TABLE notes (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        path TEXT NOT NULL UNIQUE,
        signature TEXT NOT NULL,
        hash TEXT NOT NULL,
        title TEXT NOT NULL,
        aliases TEXT NOT NULL,
        tags TEXT NOT NULL,
        links TEXT NOT NULL,
        capture_id TEXT,
        problem TEXT,
        -- Kills up to this event have been looked for in the note.
        screened INTEGER NOT NULL DEFAULT 0
    ) STRICT;
    CREATE INDEX notes_by_capture ON notes (capture_id) WHERE capture_id IS NOT NULL;
    CREATE INDEX notes_with_problems ON notes (path) WHERE problem IS NOT NULL;
    CREATE INDEX notes_by_screening ON notes (screened);
    CREATE TABLE chunks (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        note_id INTEGER NOT NULL,
        position INTEGER NOT NULL,
        embedded INTEGER NOT NULL DEFAULT 0,
        hash TEXT NOT NULL,
        heading TEXT NOT NULL,
        context TEXT NOT NULL,
        text TEXT NOT NULL
    ) STRICT;
    CREATE INDEX chunks_by_note ON chunks (note_id, position);
    CREATE INDEX chunks_by_hash ON chunks (hash, embedded);
    CREATE INDEX chunks_to_embed ON chunks (id) WHERE NOT embedded;
    CREATE VIRTUAL TABLE note_words USING fts5 (
        names, body, tokenize = 'porter unicode61 remove_diacritics 2'
    );
    CREATE VIRTUAL TABLE chunk_words USING fts5 (
        body, tokenize = 'porter unicode61 remove_diacritics 2'
    );
    -- `chunk_vectors` is made with the first vector, whose length it needs. A removed chunk's
    -- vector waits here, for a rename or an undo to bring the text back.
    CREATE TABLE spare_vectors (hash TEXT PRIMARY KEY, vector BLOB NOT NULL) STRICT;
    CREATE TABLE marks (
        note_id INTEGER NOT NULL,
        kill_id TEXT NOT NULL,
        quote TEXT NOT NULL,
        score REAL NOT NULL,
        PRIMARY KEY (note_id, kill_id)
    ) STRICT;

    -- From the log.
    CREATE TABLE readings (pair TEXT PRIMARY KEY, probabilities TEXT NOT NULL) STRICT;
    CREATE TABLE captures (
        id TEXT PRIMARY KEY,
        event_id INTEGER NOT NULL,
        ts TEXT NOT NULL,
        path TEXT NOT NULL,
        name TEXT NOT NULL,
        written INTEGER NOT NULL DEFAULT 0,
        wants_summary INTEGER NOT NULL
    ) STRICT;
    CREATE TABLE failures (item TEXT PRIMARY KEY, count INTEGER NOT NULL) STRICT;
    CREATE TABLE set_aside (
        kept_as TEXT PRIMARY KEY, name TEXT NOT NULL, reason TEXT NOT NULL, ts TEXT NOT NULL
    ) STRICT;
    CREATE TABLE verdicts (
        event_id INTEGER PRIMARY KEY,
        bot TEXT NOT NULL,
        trade_id TEXT NOT NULL,
        verdict TEXT NOT NULL,
        ts TEXT NOT NULL,
        payload TEXT NOT NULL
    ) STRICT;
    CREATE INDEX verdicts_by_bot ON verdicts (bot, verdict);
    CREATE INDEX verdicts_in_order ON verdicts (bot);
    CREATE TABLE outcomes (
        bot TEXT NOT NULL, trade_id TEXT NOT NULL, outcome TEXT NOT NULL,
        PRIMARY KEY (bot, trade_id)
    ) STRICT;
    CREATE TABLE bad_lines (
        bot TEXT PRIMARY KEY, count INTEGER NOT NULL, reason TEXT NOT NULL
    ) STRICT
    """
]
