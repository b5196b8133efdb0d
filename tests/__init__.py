"""Behaviour, tested through the real parts."""
