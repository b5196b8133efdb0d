"""Which words tell one matter from another, and which mean much the same."""

import re
from collections import Counter
from collections.abc import Sequence

from brain_daemon.core.words import STOPWORDS, fold, stem
from brain_daemon.core.world.days import MONTH, WEEKDAY

WORD = re.compile(r"[^\W\d_]+\d{0,2}(?!\d)|[^\W\d_]+")


def _stems(listed: str) -> frozenset[str]:
    return frozenset(map(stem, listed.split()))


# Any task or appointment may have these.
_IDLE = _stems(" ".join(STOPWORDS)) | _stems(
    """todo wait await block blocker pending still need must yet not no nobody nothing due status
    state stage chase follow up get got give go make take put send ask tell say said see sort check
    find set keep want think remember forget hear word back out off over until till before after
    next last new now just only all again once week day month year today tomorrow morning afternoon
    evening time date am pm utc per each one two three th nd rd st ll re ve don haven hasn isn can
    won didn open item action plan note list upcoming misc admin overview thing stuff unpaid overdue
    outstanding owe confirm expect around via ref asap sure etc both own other more first second
    agreed current active stay mo end start old far same please thank hi hello sorry good great here
    very too well dear best regard cheers everything already really"""
)
PART_OF_MANY_NAMES = frozenset(
    """ltd llc inc co corp gmbh plc bank group labs lab studio studios media partners capital
    systems services solutions energy health insurance club school college university hotel press
    foods logistics consulting analytics software tech dental clinic garage exchange fund trust dr
    mr mrs ms st street road lane park hall room house home north south east west city county team
    support info hello mail billing accounts noreply reply orders news office the and of pro plus
    auto camp cafe market legal design data cloud bot app online store shop family service customer
    care admin contact sales help alerts notify notifications receipts bookings tickets members
    finance payments reception rent retainer invoice refund payment deposit transfer
    salary""".split()
)
_KINDRED = [
    _stems(family)
    for family in (
        "call meeting meet chat sync catch zoom talk",
        "appointment appt visit slot booking session",
        "invoice inv bill payment pay paid remittance balance settle receipt",
        "subscription renew renewal membership plan retainer contract",
        "price pricing rate cost quote quotation fee charge estimate premium",
        "contract agreement",
        "order parcel package delivery shipment deliver arrive",
        "flight fly depart departure",
        "deadline submission closing",
        "lesson class",
        "access login credentials account",
        "proposal bid pitch tender offer application",
    )
]
# One party has several of these with the owner, and word of one is no word of another.
_THINGS = _stems(
    """call meeting lunch dinner brunch breakfast coffee drinks workshop webinar demo interview
    party invoice statement deposit nda sow msa lease contract proposal report timesheet agenda
    newsletter quote flight hotel lesson appointment registration application survey"""
)
_COMMON_NOTES, _COMMON_SHARE = 20, 0.02
_CALENDAR_WORD = re.compile(rf"{MONTH}|{WEEKDAY}", re.I)


def tells(word: str) -> bool:
    return len(word) > 1 and stem(fold(word)) not in _IDLE and not _CALENDAR_WORD.fullmatch(word)


def topics_of(text: str) -> frozenset[str]:
    return frozenset(stem(word) for word in WORD.findall(fold(text)) if tells(word))


def common_words(notes: Sequence[str]) -> frozenset[str]:
    """In a vault about plugins, "plugin" tells no matter from another."""
    uses = Counter(topic for text in notes for topic in topics_of(text))
    least = max(_COMMON_NOTES, _COMMON_SHARE * len(notes))
    return frozenset(topic for topic, count in uses.items() if count >= least)


def qualified(text: str) -> frozenset[tuple[str, str]]:
    """Each telling word with the one just before it, as in "login bug"."""
    pairs = re.findall(r"\b(?=([^\W\d_]+) ([^\W\d_]+))", fold(text))
    return frozenset(
        (stem(first), stem(second))
        for first, second in pairs
        if tells(first) and tells(second) and not first.endswith(("ed", "ly"))
    )


def kindred(stems: frozenset[str]) -> frozenset[str]:
    return frozenset().union(*(family for family in _KINDRED if family & stems))


def names_another_thing(said: frozenset[str], ours: frozenset[str]) -> bool:
    things = said & _THINGS
    return bool(things) and things.isdisjoint(ours | kindred(ours))
