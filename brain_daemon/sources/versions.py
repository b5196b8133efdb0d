"""Whether what a source holds now replaces what was logged for the same thing."""

from collections.abc import Collection
from typing import Any

Payload = dict[str, Any]


def replaces(payload: Payload, last: Payload, configured: Collection[str]) -> bool:
    """`last` is empty when nothing is logged, and `configured` names the config's sources."""
    if "item" not in last:
        return not last  # It was redacted, and must not come back.
    old, new = last["item"], payload["item"]
    if old.get("via") != new["via"]:
        if not new["is_configured"]:
            return False
        # Two sources that hold one thing must not take turns. A renamed one carries on.
        if not old.get("is_configured") or old.get("via") in configured:
            return not old.get("is_configured") or (new["is_own"] and not old.get("is_own"))
    elif not new["is_configured"] and "" < new["revision"] < old.get("revision", ""):
        return False  # Files are dropped in any order.
    if (old.get("digest"), last.get("private")) != (new["digest"], payload["private"]):
        return True
    if old.get("is_own") and not new["is_own"]:
        # A copy of sent mail in another folder takes nothing back, but the owner's config can.
        return bool(old.get("owner") != new["owner"])
    return bool(new["is_own"] and (not old.get("is_own") or old.get("owner") != new["owner"]))
