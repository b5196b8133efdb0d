"""The event log and the index. All SQL lives here."""
