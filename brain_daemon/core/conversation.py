"""Put what is said in a coding session into the forms that the kill check reads best."""

import re

from brain_daemon.core.sentences import sentences

_VERBS = """add apply bet bring build buy change copy create cut deploy disable drop enable go
implement increase lower make move put raise reduce remove replace retry run sell set start switch
try turn use wrap write""".split()
_ORDER = re.compile(
    r"(?:(?:ok(?:ay)?|so|now|then|next|please|just),? )*"
    r"(?:(?:can|could|would) you |i['’]ll |i will |i['’]m going to |let me |go ahead and )?"
    rf"(?:(?:please|just|also) )*(?P<action>(?:{'|'.join(_VERBS)}) .+)",
    re.I,
)
_OF_THE_DEAD = re.compile(
    r"\b(?:kill(?:ed| ?list)|kill_list|disprove[dn]|disproof|debunked|ruled out|dead)\b", re.I
)
_MEMBER = re.compile(r"\s*(?:[-*+>|]|\d+[.)]|$)")


def with_orders_as_proposals(text: str) -> tuple[str, bool]:
    """ "Put Redis in front" proposes as much as "Let's put Redis in front". Says if any did."""
    said = [(sentence, _ORDER.fullmatch(sentence)) for sentence in sentences(text)]
    if not any(order for _, order in said):
        return text, False
    return "\n\n".join(f"Let's {order['action']}" if order else one for one, order in said), True


def without_reports(text: str) -> str:
    """An assistant that tells its user an idea is dead is not bringing it back."""
    kept, is_listing = [], False
    for line in text.split("\n"):
        is_listing = is_listing and bool(_MEMBER.match(line))
        if _OF_THE_DEAD.search(line):
            is_listing = (
                is_listing or line.rstrip("* ").endswith(":") or line.startswith(("#", "|"))
            )
        elif not is_listing:
            kept.append(line)
    return "\n".join(kept)
