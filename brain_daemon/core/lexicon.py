"""The English words that the grammar goes by, and what a word's ending tells of it."""

AUXILIARIES = frozenset(
    """is are am was were has have had does do did can could will would should must may might cannot
    shall""".split()
)
# Hardly ever nouns.
VERBS = frozenset(
    """absorb accelerate accept achieve adapt add adjust affect agree allow amplify appear apply
    arise arrive assume attenuate attract avoid become begin behave believe belong bind boil bring
    cancel choose close collapse come compound compress confirm consist contain continue contribute
    converge convert correlate crave create decide degrade delete deliver deny depend destroy detect
    deteriorate determine differ diminish disappear discourage disrupt distort diverge dominate earn
    eat eliminate emerge enable encourage encrypt enhance ensure erase erode exceed exclude execute
    exhibit exist expand expect expire explain expose fail find fluctuate follow forget generate get
    give go grow guarantee happen hide hurt ignore impair imply improve include indicate induce
    inflate influence inhibit interact involve justify keep know learn lend lengthen lessen let
    listen live lose lower maintain make manage meet mislead mitigate multiply narrow occur offset
    operate outgrow outlast outpace outperform outrank outsell outweigh overestimate overfit
    overprice overreact overshoot overstate overtake overvalue owe pay perform persist persuade
    possess postpone precede predict prefer prevent produce promote protect prove provide raise
    reach receive recover recur reduce reflect refuse regulate reject rely remain remove renew
    reopen replace require resist resolve respond restore retain reveal reverse revert rotate save
    seem sell send serve settle shorten shrink skew soften speak spend stay strengthen struggle
    succeed suffer suggest suit suppress sustain take teach tell tend think threaten thrive tighten
    treat undercut underestimate undermine underperform underprice understate undervalue vanish vary
    weaken widen wipe withstand worsen write""".split()
)
# As often nouns: "Trading costs", "Price changes in March".
NOUNS_TOO = frozenset(
    """beat benefit bleed block boost bounce break burn buy cache cap carry catch cause change
    charge churn clear climb cluster control cost count cover crash cut decay decline decrease delay
    double drain drift drive drop end exit fade fall favor favour fill fit fix gain halve handle
    harm hedge help hit hold increase jump kill lack lag last lead leak leave lift limit match
    matter mean miss move need offer open pass peak quote rally read rebound report reset result
    retry return rise run scale ship show slip slow speed spike stall start stick stop support
    survive target track trade trigger turn use want win work yield""".split()
)
VERBS_ON_THEIR_OWN = frozenset("works matters helps scales lasts leads".split())
IDIOMS = frozenset(["results in", "results from", "runs on", "falls on", "ends on", "starts at"])
PLURALS_THAT_QUALIFY = frozenset(
    """sales options futures earnings savings analytics metrics news sports rewards settings systems
    notes links tools operations payments analysis devops windows aws macos ios kubernetes postgres
    redis""".split()
)
KINDS_OF_NOTE = frozenset(
    """analysis checklist comparison dive draft explained faq guide ideas index list log notes
    overview plan questions recap reference research review summary template thoughts tips todo
    update""".split()
)
IRREGULAR_PASTS = frozenset(
    """ate became began bought broke brought came caught drove fell gave got grew held kept knew led
    lost made paid ran rose sank shrank sold spent taught took went won""".split()
)
PREPOSITIONS = frozenset(
    """of for on in at by with from to about and or vs per into as after before during between over
    under around when if than""".split()
)
ADVERBS = frozenset("never always often usually rarely seldom still also only just not".split())
_BEFORE_A_NOUN = frozenset(
    """a an the my our your their his her its this these those of for on in at by with from to about
    and or vs some any each every no new top best""".split()
)
_OPENS_AN_OBJECT = frozenset(
    """a an the my our your their its all most more less fewer no nothing us you me them it every
    better worse faster slower higher lower best well money up down off out only twice
    half""".split()
)


def is_plural(word: str) -> bool:
    """Or a verb's third person, which looks the same."""
    is_regular = len(word) > 2 and word.endswith("s") and not word.endswith(("ss", "us", "'s"))
    return is_regular or word in ("people", "men", "women", "children")


def is_past(word: str) -> bool:
    return word in IRREGULAR_PASTS or (len(word) > 4 and word.endswith("ed") and word[-3] != "e")


def is_adverb(word: str) -> bool:
    is_adjective = word in ("daily", "weekly", "monthly", "yearly", "hourly", "early", "family")
    return word in ADVERBS or (word.endswith("ly") and len(word) > 5 and not is_adjective)


def comes_before_a_noun(word: str) -> bool:
    return word in _BEFORE_A_NOUN or word.endswith("'s")


def opens_an_object(word: str) -> bool:
    return word in _OPENS_AN_OBJECT or word[0] in "0123456789$€£"


def verb_of(word: str) -> str | None:
    """The listed verb that this is the third person or the past of."""
    if not is_plural(word) and not is_past(word):
        return None
    forms = (word[:-1], word[:-2], f"{word[:-3]}y", word[:-3] if is_past(word) else "")
    return next((form for form in forms if form in VERBS or form in NOUNS_TOO), None)
