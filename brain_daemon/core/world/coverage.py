"""Which sources would have had word of a statement, so that their silence means something."""

from collections.abc import Mapping, Sequence

from brain_daemon.core.world import cues
from brain_daemon.core.world.material import Material
from brain_daemon.core.world.matter import Matter

# These count only for a statement that they have spoken of before.
_NOT_OF_THE_OWNERS_AFFAIRS = ("feed", "page", "x", "git", "claude-code", "voice", "folder")


def gap(
    matter: Matter, related: Sequence[Material], ailing: Mapping[str, tuple[str, str]]
) -> str | None:
    """`ailing` has the kind and state of each source that is not ok."""
    would_know = {
        "calendar": bool(matter.days),
        "bank": bool(matter.sums or cues.PAYS.search(matter.text)),
        **dict.fromkeys(_NOT_OF_THE_OWNERS_AFFAIRS, False),
    }
    return next(
        (
            f"the source {name} {'has' if state in ('failed', 'not run') else 'is'} {state}"
            for name, (kind, state) in ailing.items()
            if would_know.get(kind, True) or any(one.via == name for one in related)
        ),
        None,
    )
