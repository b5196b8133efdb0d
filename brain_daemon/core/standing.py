"""One word for how a belief stands, which is also its colour."""

from brain_daemon.core.beliefs import Status
from brain_daemon.core.evidence import DECAYED_BELOW
from brain_daemon.core.vitals import ESTABLISHED_TRUST

KILLED = "killed"


def in_a_word(status: str, trust: float, *, is_narration: bool) -> str:
    if status != Status.ACTIVE:
        return KILLED if status == Status.KILLED else "retired"
    if is_narration:
        return "narration"
    if trust < DECAYED_BELOW:
        return "decayed"
    return "established" if trust >= ESTABLISHED_TRUST else "tentative"
