"""Run the real daemon under load, break things, and account for every input."""
