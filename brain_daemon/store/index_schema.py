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
        screened INTEGER NOT NULL DEFAULT 0,
        modified REAL NOT NULL,
        date TEXT,
        domain TEXT,
        is_narration INTEGER NOT NULL,
        is_private INTEGER NOT NULL,
        -- The claim that the whole note argues for.
        claim TEXT,
        is_hypothesis INTEGER NOT NULL,
        -- The ledger has taken in the testimony as it now stands.
        heard INTEGER NOT NULL DEFAULT 0,
        testimony TEXT,
        -- What it says of the outside world. Null until that is asked for.
        statements TEXT
    ) STRICT;
    CREATE INDEX notes_to_hear ON notes (modified, path) WHERE NOT heard AND testimony NOT NULL;
    CREATE INDEX notes_that_testify ON notes (path) WHERE testimony NOT NULL OR problem NOT NULL;
    CREATE INDEX notes_of_narration ON notes (id) WHERE is_narration;
    CREATE INDEX notes_in_private ON notes (path) WHERE is_private;
    CREATE INDEX notes_of_hypotheses ON notes (path) WHERE is_hypothesis;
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
    CREATE TABLE claim_vectors (claim TEXT PRIMARY KEY, vector BLOB NOT NULL) STRICT;

    -- From the log. A row with `since` and `until` holds for that span, which gives past states.
    CREATE TABLE sources (
        note TEXT PRIMARY KEY,
        path TEXT NOT NULL,
        fingerprint TEXT NOT NULL,
        url TEXT,
        cited_url TEXT,
        is_source INTEGER NOT NULL,
        arrived INTEGER NOT NULL,
        arrived_at TEXT NOT NULL,
        file_date TEXT NOT NULL,
        present INTEGER NOT NULL
    ) STRICT;
    -- Each URL and text that any source has ever had.
    CREATE TABLE sightings (key TEXT PRIMARY KEY, arrived INTEGER NOT NULL) STRICT, WITHOUT ROWID;
    CREATE INDEX sources_by_path ON sources (path, present);
    CREATE INDEX sources_by_text ON sources (fingerprint);
    CREATE INDEX sources_by_arrival ON sources (arrived);
    CREATE TABLE claims (
        sequence INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        text TEXT NOT NULL,
        since TEXT NOT NULL,
        compared INTEGER NOT NULL DEFAULT 0
    ) STRICT;
    CREATE INDEX claims_to_compare ON claims (sequence) WHERE NOT compared;
    CREATE TABLE evidence (
        claim TEXT NOT NULL,
        note TEXT NOT NULL,
        polarity INTEGER NOT NULL,
        role TEXT NOT NULL,
        date TEXT NOT NULL,
        is_verified INTEGER NOT NULL,
        url TEXT,
        fingerprint TEXT,
        source_type TEXT NOT NULL,
        domain TEXT,
        is_narration INTEGER NOT NULL,
        first_date TEXT NOT NULL,
        stated TEXT,
        arrived INTEGER NOT NULL,
        since TEXT NOT NULL,
        until TEXT
    ) STRICT;
    CREATE INDEX evidence_by_claim ON evidence (claim, until);
    CREATE INDEX evidence_by_note ON evidence (note, claim, until);
    CREATE INDEX evidence_in_roles ON evidence (role) WHERE role != 'note' AND until IS NULL;
    CREATE TABLE edges (
        relation TEXT NOT NULL, claim TEXT NOT NULL, other TEXT NOT NULL,
        since TEXT NOT NULL, until TEXT
    ) STRICT;
    CREATE INDEX edges_from ON edges (claim);
    CREATE INDEX edges_to ON edges (other);
    CREATE TABLE rulings (
        sequence INTEGER PRIMARY KEY,
        claim TEXT NOT NULL,
        is_retired INTEGER NOT NULL,
        why TEXT NOT NULL,
        successor TEXT,
        since TEXT NOT NULL
    ) STRICT;
    CREATE INDEX rulings_by_claim ON rulings (claim);
    CREATE TABLE kills (
        claim TEXT NOT NULL, why TEXT NOT NULL, date TEXT NOT NULL, since TEXT NOT NULL, until TEXT
    ) STRICT;
    CREATE INDEX kills_by_claim ON kills (claim);
    CREATE TABLE uses (claim TEXT, day TEXT, PRIMARY KEY (claim, day)) STRICT, WITHOUT ROWID;
    CREATE TABLE history (
        claim TEXT NOT NULL, sequence INTEGER NOT NULL, ts TEXT NOT NULL, what TEXT NOT NULL
    ) STRICT;
    CREATE INDEX history_by_claim ON history (claim);
    CREATE TABLE gatings (
        purpose TEXT, claim TEXT, payload TEXT NOT NULL, PRIMARY KEY (purpose, claim)
    ) STRICT;
    CREATE TABLE edits (sequence INTEGER PRIMARY KEY, payload TEXT NOT NULL) STRICT;
    CREATE TABLE statements (key TEXT PRIMARY KEY, state TEXT NOT NULL) STRICT;
    CREATE TABLE amendments (
        id TEXT PRIMARY KEY,
        sequence INTEGER NOT NULL,
        ts TEXT NOT NULL,
        is_undone INTEGER NOT NULL,
        payload TEXT NOT NULL
    ) STRICT;
    CREATE TABLE proposals (
        id TEXT PRIMARY KEY,
        kind TEXT NOT NULL,
        sequence INTEGER NOT NULL,
        is_open INTEGER NOT NULL,
        payload TEXT NOT NULL
    ) STRICT;
    CREATE INDEX proposals_open ON proposals (kind) WHERE is_open;
    CREATE TABLE decisions (
        id TEXT PRIMARY KEY, kind TEXT NOT NULL, decision TEXT NOT NULL, until TEXT
    ) STRICT;
    CREATE TABLE forecasts (
        id INTEGER PRIMARY KEY,
        author TEXT NOT NULL,
        claim TEXT NOT NULL,
        text TEXT NOT NULL,
        p REAL NOT NULL,
        raw_p REAL NOT NULL,
        made TEXT NOT NULL,
        due TEXT NOT NULL,
        on_evidence INTEGER NOT NULL,
        outcome TEXT,
        reason TEXT,
        resolved TEXT
    ) STRICT;
    CREATE TABLE records (
        id INTEGER PRIMARY KEY,
        ts TEXT NOT NULL,
        source TEXT NOT NULL,
        type TEXT NOT NULL,
        actor TEXT,
        channel TEXT NOT NULL,
        summary TEXT NOT NULL,
        provenance_status TEXT NOT NULL,
        review_status TEXT NOT NULL,
        lifecycle_status TEXT NOT NULL,
        sensitivity_tier TEXT NOT NULL,
        memory_type TEXT,
        stale_after TEXT,
        can_use_as_evidence INTEGER NOT NULL,
        can_use_as_instruction INTEGER NOT NULL,
        is_narration INTEGER NOT NULL,
        by_owner INTEGER NOT NULL DEFAULT 0,
        note TEXT,
        file TEXT,
        -- For a source's event, what its later versions share with it.
        thing TEXT,
        embedded INTEGER NOT NULL,
        CHECK (NOT can_use_as_instruction OR provenance_status IN ('user_confirmed', 'imported'))
    ) STRICT;
    CREATE INDEX records_by_time ON records (ts);
    CREATE INDEX records_by_file ON records (file) WHERE file NOT NULL;
    CREATE INDEX records_by_thing ON records (thing) WHERE thing NOT NULL;
    CREATE INDEX records_to_embed ON records (id) WHERE NOT embedded;
    CREATE INDEX records_to_review ON records (id)
        WHERE review_status = 'pending' AND channel != 'imported';
    CREATE INDEX records_of_decisions ON records (ts) WHERE memory_type = 'decision';
    CREATE VIRTUAL TABLE record_words USING fts5 (
        body, tokenize = 'porter unicode61 remove_diacritics 2'
    );
    CREATE TABLE links (
        id INTEGER PRIMARY KEY,
        from_event_id INTEGER NOT NULL,
        to_event_id INTEGER NOT NULL CHECK (to_event_id != from_event_id),
        relation TEXT NOT NULL,
        weight REAL NOT NULL,
        decay_weight REAL NOT NULL,
        valid_from TEXT,
        valid_until TEXT,
        created_by TEXT,
        rationale TEXT,
        review_status TEXT NOT NULL,
        UNIQUE (from_event_id, to_event_id, relation)
    ) STRICT;
    CREATE INDEX links_to ON links (to_event_id);
    CREATE INDEX links_to_review ON links (id) WHERE review_status = 'pending';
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
        late INTEGER NOT NULL,
        live INTEGER NOT NULL,
        ts TEXT NOT NULL,
        payload TEXT NOT NULL
    ) STRICT;
    CREATE INDEX verdicts_by_bot ON verdicts (bot, verdict);
    CREATE INDEX verdicts_by_trade ON verdicts (bot, trade_id);
    CREATE INDEX verdicts_in_order ON verdicts (bot);
    CREATE TABLE outcomes (
        sequence INTEGER PRIMARY KEY,
        bot TEXT NOT NULL, trade_id TEXT NOT NULL, pnl REAL, won INTEGER,
        UNIQUE (bot, trade_id)
    ) STRICT;
    CREATE TABLE bad_lines (
        bot TEXT, layout TEXT, count INTEGER NOT NULL, reason TEXT NOT NULL, ts TEXT NOT NULL,
        PRIMARY KEY (bot, layout)
    ) STRICT
    """
]
