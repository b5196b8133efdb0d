"""The brain: a local memory that stops you from re-believing what you have disproven."""

__version__ = "0.1.0"
