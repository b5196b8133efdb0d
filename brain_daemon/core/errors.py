"""Failures that the owner can act on. Each message names the cause and any fix."""


class BrainError(Exception):
    """An expected failure. Anything else that is raised is a bug."""

    kind = "failed"


class UsageError(BrainError):
    """The request itself is wrong."""

    kind = "usage"


class NotFoundError(BrainError):
    """What was named is not there."""


class ConfigError(BrainError):
    kind = "config"


class StoreError(BrainError):
    kind = "store"


class UnavailableError(BrainError):
    """An outage: the work is sound and waits, and the wait does not count against it."""

    kind = "unavailable"


class UnreadableError(BrainError):
    """The item is at fault, and trying again would not help."""

    kind = "unreadable"
