"""The base of every request, reply and row."""

from pydantic import BaseModel


class Data(BaseModel, defer_build=True):
    """Its validator is built at first use: a command needs a few, and there are hundreds."""
