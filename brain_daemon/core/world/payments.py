"""Compare a statement with the bank's."""

import re
from collections.abc import Sequence
from decimal import Decimal

from brain_daemon.core.world import cues
from brain_daemon.core.world.cues import Change
from brain_daemon.core.world.days import MONTHS
from brain_daemon.core.world.facts import PER_PERIOD
from brain_daemon.core.world.finding import Finding
from brain_daemon.core.world.material import Material
from brain_daemon.core.world.matter import Matter
from brain_daemon.core.world.ties import Tie, Ties

_COSTS_MONEY = cues.phrases("renew, buy, order, book, send, donate, top up, contribute, fund")
_NO_PAYMENT = cues.phrases("^\\W*(?:to-?do\\W*)?(?:cancel|ask|query|dispute|check|find out|review)")
_CODES = {"€": ("EUR", "€"), "£": ("GBP", "£"), "¥": ("JPY", "CNY", "¥")}
_TO_BILL = cues.phrases("^\\W*(?:to-?do\\W*)?(?:send|raise|issue|draft) .*invoice")
_SO_MANY = re.compile(r"\b(\d{1,3}) ?(?:[a-z]{1,8} )?(?:[x×@]|at(?= [$€£])) ?[$€£]?\d")
# Another sum sooner than this after the usual one is an extra purchase, and no new price.
_BILLING_DAYS = 25
_EARLY_DAYS = 7
_LARGE = 1000
# A bank's fee may come off on the way, and tax or a card fee on top.
_LEAST, _MOST = Decimal("0.97"), Decimal("1.25")


def compare(matter: Matter, transactions: Sequence[Material], ties: Ties) -> Finding | None:
    ours = [one for one in transactions if _is_theirs(matter, one, ties.of(one))]
    amounts = [one.value for one in matter.sums if one.unit != "%"]
    if len(amounts) == 1 and (count := _SO_MANY.search(matter.text)):
        amounts = [amounts[0] * int(count[1])]
    if not ours or _NO_PAYMENT.search(matter.text):
        return None
    is_due = cues.PAYS.search(matter.text) or _COSTS_MONEY.search(matter.text)
    if (matter.is_open and (is_due or amounts)) or (is_due and matter.is_a_state):
        returned = (one for one in transactions if _is_the_return_of(one, ours))
        bounced = None if re.search("(?i)refund", matter.text) else next(returned, None)
        if bounced and bounced.at >= ours[-1].at:
            return Finding(bounced, bounced.subject)
        found = _settled(matter, ours, amounts)
        is_known = found and ((tie := ties.of(found.material)).who or tie.has_reference)
        return (
            found._replace(is_certain=False)
            if found and (not is_known or _may_be_another_months(matter, found.material))
            else found
        )
    same = [one for one in ours if abs(_amount(one)) in amounts]
    if same and (ours[-1].at - same[-1].at).days < _BILLING_DAYS:
        return Finding(same[-1], same[-1].subject)
    last, is_regular = ours[-1], len(amounts) == 1 and PER_PERIOD.search(matter.text)
    if is_regular and _is_near(last, amounts[0]) and not cues.A_PART.search(last.parties):
        return Finding(last, last.subject, Change.REPRICED, amount=abs(_amount(last)))
    return None


def _amount(transaction: Material) -> Decimal:
    return Decimal(transaction.fields["amount"])


def _is_the_return_of(transaction: Material, ours: Sequence[Material]) -> bool:
    return any(
        _amount(transaction) == -_amount(one) and len(transaction.words & one.words) > 1
        for one in ours
        if (one.at, one.id) < (transaction.at, transaction.id)
    )


def _is_for(transaction: Material, amounts: Sequence[Decimal]) -> bool:
    """A payment abroad gives the sum in its description."""
    told = [one.value for passage in transaction.passages for one in passage.facts.sums if one.unit]
    return abs(_amount(transaction)) in amounts or any(value in amounts for value in told)


def _is_near(transaction: Material, amount: Decimal) -> bool:
    return amount * 2 / 3 <= abs(_amount(transaction)) <= amount * 3 / 2


def _is_in_another_currency(matter: Matter, transaction: Material) -> bool:
    theirs, ours = transaction.fields.get("currency"), {one.unit for one in matter.sums} - {"", "%"}
    if (
        not theirs
        or not ours
        or any(one.unit for p in transaction.passages for one in p.facts.sums)
    ):
        return False
    others = [code for codes in _CODES.values() for code in codes]
    return not any(
        theirs in _CODES[unit] if unit in _CODES else theirs not in others for unit in ours
    )


def _is_too_early(matter: Matter, transaction: Material) -> bool:
    """For "pay on 14 January", December's payment is the one before."""
    fixed = [
        d
        for d in matter.days
        if re.search(r"(?i)(?<!due )\bon $", matter.statement.text[: d.start])
    ]
    return matter.is_open and any(
        (day.dates[0] - transaction.at.date()).days > _EARLY_DAYS for day in fixed
    )


def _may_be_another_months(matter: Matter, transaction: Material) -> bool:
    months = {name for series, name in matter.facts.editions if series == "month"}
    is_owed = cues.COMES_IN.search(matter.text) or matter.references & transaction.numbers
    told = {word[:3] for word in transaction.words} | {MONTHS[transaction.at.month - 1]}
    return bool(months) and not is_owed and months.isdisjoint(told)


def _is_theirs(matter: Matter, transaction: Material, tie: Tie) -> bool:
    has_the_sum = any(abs(_amount(transaction)) == one.value for one in matter.sums)
    if _is_in_another_currency(matter, transaction) or _is_too_early(matter, transaction):
        return False
    if tie.has_reference:
        return tie.who or has_the_sum or bool(tie.what)
    lengths = {len(reference) for reference in matter.references}
    if tie.is_another or any(len(number) in lengths for number in transaction.numbers):
        return False
    # With no name to go by, only a sum that is unlikely to come twice will do.
    is_rare = abs(_amount(transaction)) >= _LARGE or _amount(transaction) % 1 != 0
    is_unnamed = is_rare and matter.is_open and not matter.sure_names and not tie.is_name_known
    return (tie.who and (tie.is_same or has_the_sum or not matter.common)) or (
        has_the_sum and (bool(tie.what) or is_unnamed)
    )


def _settled(
    matter: Matter, ours: Sequence[Material], amounts: Sequence[Decimal]
) -> Finding | None:
    sign = (
        -1 if cues.GOES_OUT.search(matter.text) else 1 if cues.COMES_IN.search(matter.text) else 0
    )
    if _TO_BILL.search(matter.text):
        sign = 1
    paid = [one for one in ours if _amount(one) * sign >= 0]
    if not paid:
        return None
    last, total = paid[-1], abs(sum(map(_amount, paid), Decimal()))
    if exact := [one for one in paid if _is_for(one, amounts)]:
        is_certain = (
            bool(sign or matter.references & exact[-1].numbers)
            and abs(_amount(exact[-1])) in amounts
        )
        return Finding(exact[-1], exact[-1].subject, Change.PAID, is_certain=is_certain)
    if amounts:
        is_whole = max(amounts) * _LEAST <= total <= max(amounts) * _MOST
        is_certain = total == max(amounts) and bool(matter.references & last.numbers)
        return Finding(last, last.subject, Change.PAID if is_whole else None, is_certain=is_certain)
    if not cues.PAYS.search(matter.text):
        return None
    # Never certain: with no sum to compare, a payer could settle it with a cent.
    return Finding(last, last.subject, None if cues.A_PART.search(last.parties) else Change.PAID)
