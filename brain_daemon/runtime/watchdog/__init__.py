"""The watchdog. It imports only the standard library, and runs from a copy of its own."""
