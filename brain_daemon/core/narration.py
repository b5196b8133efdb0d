"""Tell narration, which was only true in the moment, from a claim that is meant to last.

A wrong mark hides a belief from recall, while a missed one costs little. So each rule needs a
plain sign of one occasion, and any sign of a general truth overrules them all.
"""

import re

from brain_daemon.core.words import fold

_CHECK = (
    r"(?:tests?|specs?|suite|ci|builds?|lint(?:er)?|mypy|ruff|pytest|type ?check(?:er)?|pipeline"
    r"|checks?|migration|deploy(?:ment)?|rebase|merge|backfill|job|script|install|rollback|export)"
)
_RESULT = (
    r"(?:pass(?:es|ed|ing)?|fail(?:s|ed|ing)?|green|red|succeed(?:s|ed)|finished|completed?|done"
    r"|broken|clean|running|queued|timed out|errored)"
)
_DETAIL = (
    r"(?:now|again|locally|successfully|cleanly|on (?:main|master|ci|the branch|staging|line \d+)"
    r"|after the (?:fix|rebase|change|merge)|with (?:no|\d+) \w+|(?:in|after) \d[\w. ]{0,14})"
)
_SMALL_STEP = (
    r"(?:merged|pushed|pulled|committed|amended|rebased|reverted|cherry-picked|squashed|stashed"
    r"|(?:re)?deployed|restarted|rebooted|re-?ran|ran|(?:re)?opened|closed|bumped|renamed|tagged"
    r"|checked out|rolled back|kicked off|(?:re)?installed|(?:re)?created|regenerated|rebuilt|added"
    r"|removed|deleted|fixed|updated|cleared|applied|uploaded|downloaded|started|killed|spawned"
    r"|pasted|skimmed|marked|seeded|replied|sent|saved|edited|tweaked|reset|retried|cancell?ed)"
)
_SHORT_TIME = r"(?:seconds?|minutes?|secs?|mins?)"


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{pattern})" for pattern in patterns))


# Enough on its own.
_PLAINLY_MOMENTARY = _any_of(
    # "merged as abc123": a hash has both a digit and a letter.
    r"\b(?:merged|pushed|committed|landed|reverted|rebased|deployed|cherry-picked|squashed|head is"
    r"|tagged)\b.{0,40}\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{6,40}\b",
    r"^(?:pr|pull request|mr|ticket|issue) ?#?\d+ (?:is |was |has been |got )?(?:now )?"
    r"(?:merged|open|opened|closed|approved|ready|up|green|awaiting|waiting)\b",
    rf"^(?:\w+ ){{0,4}}{_CHECK} (?:run )?(?:is |are |was |were |went )?"
    rf"(?:now |still |all |just |finally )*{_RESULT}(?: {_DETAIL}){{0,3}}(?:$|,)",
    r"^\d+ (?:of \d+ )?(?:tests? )?(?:passed|failed|passing|failing|skipped)\b",
    r"(?<!as )\bjust (?:\w+ed|came|got|went|sent|ran|hit|saw|put)\b(?! (?:by|to|as)\b)",
    r"^(?:now|currently|still) \w+ing\b|^waiting (?:for|on) (?:the )?(?:ci|build|tests?|review)\b",
    r"^(?:let me|now let me|next,? i(?:'ll| will)|i(?:'ll| will) now|(?:i'm )?about to|hmm,?) ",
    rf"\b(?:just now|{_SHORT_TIME} (?:ago|remaining|left|to go)|this session|in the middle of)\b",
    rf"\b(?:for the next|starts in|back in) (?:\w+ ){{1,2}}{_SHORT_TIME}\b",
    r"^(?:the )?working (?:tree|directory) is (?:now )?(?:clean|dirty)$",
    r"\b(?:\d+ (?:commits?|blocks) (?:ahead|behind)|is back up|\d+% (?:done|through|complete))\b",
    r"\bexited with (?:code|status) \d+$|\b(?:is|am|are) on \w+ \d+ of \d+\b",
)
# Any two of these three kinds of sign.
_UNDER_WAY = _any_of(
    r"(?:\b(?:is|are|am|been)|'m|'re) (?:now |still |currently )?(?!\w*thing)\w{2,}ing\b",
    r"(?:,|\band|\bso) (?:now )?(?!including|making|leaving|meaning)"
    r"\w{2,}ing (?:the|it|a|for|now)\b",
    r"^(?:trying|waiting|checking|retrying|rerunning|investigating|debugging|looks like)\b",
    rf"^(?:(?:i|we)(?: have|'ve)? )?{_SMALL_STEP} (?:the|my|that|an?|to|it|out|latest|and)\b",
    r"\b(?:is|are) (?:now |still )?(?:up|live|stuck|attached|loaded|uncommitted|in progress)\b",
)
_ONE_OCCASION = _any_of(
    r"\bthis (?:time|run|cycle|check|attempt|morning|afternoon|evening)\b",
    r"\b(?:right now|at the moment|at last|latest attempt|that attempt|tonight)\b",
    r"\b(?:deploy|build|run|job|order|step|customer|ticket|pr|file|line) #?\d+\b",
)
_WORKBENCH = re.compile(
    rf"\b(?:{_CHECK}|commit|branch|pr|diff|head|terminals?|process|quer(?:y|ies)|traceback|typo"
    r"|(?:sub)?agent|runner|venv|virtualenv|profiler|variable|assertion|readme|daemon|container"
    r"|tunnel|lock ?file|upload|download|conflicts?|main|master|staging|origin|imports?|logs?)\b"
)
# Lasting claims use these too, so they count only beside something that is under way.
_FOR_NOW = re.compile(rf"\b(?:again|yet|so far|for now|today|earlier|\w+ {_SHORT_TIME})\b")
_GENERAL = re.compile(
    r"\b(?:always|never|usually|often|typically|tends?|every|each|per|when(?:ever)?|unless|because"
    r"|since|must|should|cannot|requires?|means|causes?|prevents?|than|any|instead|lessons?"
    r"|decided|policy|years?|months?|weeks?|quarter|20\d\d|permanently|for good)\b|^(?:if|an?)\b"
)
_MAX_WORDS = 20


def is_narration(claim: str) -> bool:
    said = fold(claim).replace("`", "").split()
    text = " ".join(said).rstrip(".!…")
    if len(said) > _MAX_WORDS or _GENERAL.search(text):
        return False
    is_under_way = bool(_UNDER_WAY.search(text))
    is_once = bool(_ONE_OCCASION.search(text) or (is_under_way and _FOR_NOW.search(text)))
    signs = is_under_way + is_once + bool(_WORKBENCH.search(_ONE_OCCASION.sub("", text)))
    return signs >= 2 or bool(_PLAINLY_MOMENTARY.search(text))
