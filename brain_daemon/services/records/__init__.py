"""Outside events: record, govern, search, move and redact them, and trace their use."""
