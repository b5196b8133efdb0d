"""The English phrases that the comparison goes by."""

import re
from enum import StrEnum
from typing import Any, cast


class _CompiledWhenUsed:
    """Compiling them all would add a twentieth to every start."""

    def __init__(self, pattern: str) -> None:
        self.pattern = pattern

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, found := getattr(re.compile(self.pattern, re.I), name))
        return found


def phrases(listed: str) -> re.Pattern[str]:
    """Any of these patterns, which commas separate, as whole words in any case."""
    unwrapped = re.sub(r"\|\n\s*", "|", listed)
    each = (" ".join(pattern.split()) for pattern in re.split(r",\s", unwrapped))
    return cast("re.Pattern[str]", _CompiledWhenUsed(rf"(?<!\w)(?:{'|'.join(each)})(?!\w)"))


class Change(StrEnum):
    """What has become of a statement. Each is also the word that a correction writes."""

    MOVED = "moved"
    REPRICED = "changed"
    CANCELLED = "cancelled"
    POSTPONED = "postponed"
    PAID = "paid"
    DONE = "done"
    RECEIVED = "received"
    ANSWERED = "answered"
    SIGNED = "signed"
    APPROVED = "approved"
    DECLINED = "declined"
    RUNNING = "running"
    PAUSED = "paused"
    ENDED = "ended"
    OUTDATED = "outdated"


# In a note.
OPEN = phrases("""to[- ]?do, waiting, awaiting, wait for, blocked, blocker, stuck, pending, unpaid,
    overdue, outstanding, owes?, owed, owing, unsigned, unresolved, unanswered, unconfirmed, yet,
    still, needs?, must, have to, got to, remember to, don't forget, chase, chasing, follow[- ]up,
    haven't, hasn't, no (?:word|reply|answer|response|news|sign|payout|decision|fix),
    nothing (?:back|from), tb[cd], not (?:been )?(?:\\w+ed|paid|sent|done|heard|back),
    can't \\w+ .{1,40} until, promised, has (?:my|our), expect(?:ing|ed), on order,
    back[- ]?order(?:ed)?, due, fixme, so far, to go, no \\w+ date, urgent, bug, missing, undecided,
    looking for, to (?:write|do|send|pay|book)(?=\\W*$), keeps \\w+ing,
    will (?:send|pay|sign|deliver|confirm|get back), next (?:step|action):""")
FLAG = re.compile(
    "(?:^|\\| )[⚠⏳⌛🔴🚩❗🚧⛔☐⬜](?!\\W*note)"
    "|[⚠⏳⌛🔴🚩🚧⛔]\\W*$|#(?:todo|waiting|flag|blocked)\\b",
    re.I,
)
HISTORY = phrases("""paid, lost, spent, bought, made, earned, won, sold, received, was, were, had,
    went, met, did, done, sent""")
ABOUT_MONEY = phrases("""price[sd]?, pricing, costs?, rates?, fees?, rent, quote[sd]?, estimate,
    owes?, owed, pay, paid, bill, invoice, budget, charges?, premium, salary, retainer, refund,
    deposit, total, wants, asking, offer(?:ed)?, tax, fine, subscription, membership, listed,
    agreed, loan, mortgage, spend, balance, tuition""")
COMES_IN = phrases("""owes?d? (?:me|us), (?<!i )owes, owed, chase, refund(?:ed)?, reimburse\\w*,
    rebate, waiting, awaiting, receivables?, payout, compensation,
    (?:get|for) .{1,40} to (?:pay|settle), has(?:n't| not) paid, collect, invoiced, received, claim,
    credit, (?:back|due) from, expect\\w+""")
GOES_OUT = phrases("""(?:i|we) (?:still )?owe,
    (?:need|have|got|remember|forget|still|left) to (?:pay|settle), (?<=\\| )to pay,
    ^\\W*(?:to-?do\\W*)?(?:still )?(?:pay|settle|owe|renew|buy|order|book|transfer|send|repay|
    reimburse|refund|venmo|wire)""")
PAYS = phrases("""pay, paid, unpaid, settle, owes?, owed, owing, overdue, outstanding, refund,
    repay, reimburse\\w*, payments?, payout, rebate, deposit, bill, fine, invoice[sd]?, inv,
    transfer, wire""")
A_STATE = phrases("""(?:is|are|'s|'m|remains?|currently|now|\\|) (?:\\w+ ){0,2}(?:active|live|
    running|ongoing|under ?way|in progress|on track|paused|on hold|on ice|halted|suspended|stopped|
    frozen|parked|down|offline|disabled|shelved|stalled|paper|in draft|in beta|broken|under review|
    in review|shortlisted|submitted|negotiating|in talks|on the market|listed|trading|open|
    unsigned|considering|thinking), (?:status|state|stage)\\W*:.*, wait-?list(?:ed)?, waiting list,
    in progress, on hold, (?:under|in(?: \\w+)?) review, in the running, for sale,
    (?:main|our|day-to-day \\w*) ?contact, account manager, paper trading,
    (?:under|in) (?:negotiation|development), going ahead, (?:is|are) being \\w+ed,
    (?<=[:,|] )(?:active|live|running|paused|open|held), ongoing, under ?way, suspended, paused,
    half ?way, \\d+% (?:through|done|complete), failing, sold out,
    in (?:production|underwriting|transit|escrow),
    (?:is|are) (?:at|with) (?-i:[A-Z])\\w+(?: \\w+)? (?:for|having|being|getting), retainer""")
STATE_HEADING = phrases("status, state, pipeline, leads, shortlist")

# In a message.
MOVES = phrases("""mov(?:e|ed|es|ing), resched\\w+, rearrang\\w+, rebook\\w*, postpon\\w+,
    push(?:ed|es|ing)?,
    (?:brought|bring|bringing|pulled|pulling|put) (?:\\w+ ){0,4}(?:forward|back|in),
    bump(?:ed|ing)?, shift(?:ed|ing)?, switch(?:ed|ing)?, swap(?:ped|ping)?, chang(?:e|ed|es|ing),
    slip(?:ped|s|ping)?, slid, delay(?:ed)?, extend(?:ed|ing)?, extension, defer(?:red)?, now,
    instead, rather than, new (?:date|time|slot|deadline|\\w+ (?:date|time)), revised, updated,
    amended, make it, earlier, later, previously, relisted, adjourned, continued to,
    transferred, put you down, through, not the,
    (?:not|\\w+n't) (?:\\w+ ){1,4}(?:until|till)""")
CONFIRMS = phrases("reminder, confirm(?:ed|ing|ation)?, booked, scheduled, see you")
REPRICES = phrases("""increas\\w+, decreas\\w+, ris(?:e|es|ing), rais(?:e|ed|ing), reduc\\w+, cut,
    (?:go|goes|going|gone|went|come|came|comes|put|putting) (?:\\w+ ){0,3}(?:up|down), down to,
    up to, drop(?:ped|s|ping)?, lower(?:ed)?, knocked, now, new, revis\\w+, updat\\w+, amend\\w+,
    adjust\\w+, correct(?:ed|ion), chang\\w+, instead, rather than, brings?, takes (?:it|the),
    comes to, effective, agreed?, (?:i'm|we're) at, total, settled (?:on|at), onwards?,
    bump(?:ed|ing)?, will be, replaces, approved, final, deal, mov(?:e|ed|es|ing), actually,
    make it, recalculated, starting""")
A_PART = phrases("""partial(?:ly)?, part, half, instal?lment, on account, the rest, remainder,
    remaining, so far, towards?, first \\w+ of""")
NOT_THE_PRICE = phrases("""paid, sent, deposit, refund\\w*, extra, additional, separate(?:ly)?,
    optional, add-on, on top, discount of,
    new (?:customers|clients|members|sign-?ups|tenants|subscribers), upgrade, switch to, opt in""")
CANCELS = phrases("""cancell?(?:ed|ing), cancellation (?:is )?confirm\\w+,
    (?:(?:ha(?:ve|s|d|ving)|needs?|decided|going|got) to|gotta|must|let's|please|\\w+'ll|
    will) (?:cancel|scrap|skip|withdraw|bail), call(?:ed|ing)? (?:\\w+ ){0,3}off, scrapp(?:ed|ing),
    (?:is|are|'s|\\w+'s) off(?! (?:to|on|sick|work|until|the|next)), axed,
    no (?:game|match|class|lesson|meeting|session|practice|standup|training), shelv(?:ed|ing),
    (?:not|n't|won't|\\w+n't|no longer) (?:be )?(?:go(?:ing)? ahead|happening|tak(?:e|ing) place|
    proceed(?:ing)?|running|coming), withdr(?:awn|ew|awing), pull(?:ed|ing)? (?:out|the|their),
    drop(?:ped|ping)? out, fell through, fallen through, back(?:ed|ing) out, take me off, binned,
    canned, off the hook, to pull (?:out|the), rain ?check, skipping, decided to skip,
    (?:can't|cannot|can no longer|won't be able to|unable to) (?:make|come|attend|host|
    do(?= .{1,20} after all))""")
POSTPONES = phrases(
    "postpon(?:ed|ing), to postpone, on hold, until further notice, put off, rescheduled"
)
NOT_NEEDED = phrases("""no longer (?:need(?:ed)?|required|necessary),
    no need (?:to|for)(?! (?:do|bring|reply|respond|confirm|print|call|worry)), don't bother,
    (?:don't|do not|won't) need(?! .{1,40} (?:until|till))(?! to (?:do|bring|reply|respond|take|
    confirm|print|call)), never ?mind, forget (?:about )?the, waived, written off,
    don't worry about""")
TAKES_BACK = phrases("""(?:ignore|disregard) (?:me|my|that|what|this|(?:the|our) (?:last |
    previous |earlier )?(?:message|e?-?mail|text|notice)), back to (?:the|our|plan), scratch that,
    please disregard, voided, like we first said, in error, by mistake, false alarm, back on,
    reinstated, (?:as|the|your|our) original(?:ly)?(?! \\w+ (?:of|was)),
    (?:keep|keeping|leave|stick|sticking) (?:it|to|with|the), bounced, reversed, spoke too soon""")
SPARES_THE_REST = phrases("""(?:all |no )?others? (?:\\w+ ){0,4}(?:stands?|unchanged|unaffected|
    not|on schedule|change|as), (?:does|do|is|are|will)(?:n't| not) (?:alter|appl|affect|chang)\\w+,
    the rest of .{1,30} (?:is|are) as, new (?:reservations|bookings|orders)""")
RESUMES = phrases("resumed, recovered, reconnected, restarted, started, back (?:up|online)")
STAYS = phrases("""unchanged, as (?:before|planned|usual|agreed|scheduled), no changes?, stays?,
    stands, still (?:on|good|fine|going|happening),
    (?:not|n't|isn't|won't) (?:be )?(?:chang|affect|mov)\\w+, remains?, unaffected,
    go(?:es|ing) ahead, keep your, where it is, locked, grandfathered""")
STILL_OPEN = phrases("""still, yet, remains?, remaining, follows, the rest, nearly, almost, halfway,
    left to, so far, to follow, only .{1,30} left,
    (?:'m|'re|am|are|is) (?:waiting|working) (?:on|for), in progress, under review,
    out of (?:the )?office, automatic reply, get back to you, looking into, bear with,
    in the meantime, on track, back-?ordered, estimated to, part of your order,
    any (?:news|update|word), resend, resubmit, (?:payment|card|transaction).{0,30} declined,
    in the queue, being (?:reviewed|processed),
    first (?:half|part|pass|batch|two|three|four|five|few|\\d+), one of the, not (?:the )?final,
    \\d+ (?:out )?of (?:the )?\\d+, (?:to go|next|left|(?:they|it)'(?:re|s) back)(?=\\W*$),
    reopened, (?:broken|failing|happening|down) again, open balance, balance (?:due|owing),
    (?:amount|payment|now|past) due, (?:i'm|we're) expecting, the other [$€£]?\\d[\\d,.]*k?""")
WAS_OPEN = phrases(
    "outstanding, pending, delayed, failed, reminder, overdue, unpaid, missing, wrong"
)
YES = phrases("""yes, yep, yeah, yup, sure, ok(?:ay)?, fine, works, good, great, perfect, deal,
    done, agreed?, confirmed, see you, let's, no (?:problem|worries|prob), np, suits, will do,
    of course, grand, lovely, fair, go on, alright, cool, sold, it is, accept(?:ed)?, go ahead,
    👍""")
NO = phrases("""no(?! (?:problem|worries|prob)), nope, nah, can't(?! wait| be helped), cannot,
    afraid, rather, (?:doesn't|won't|don't) (?:work|suit), keep, stick, stays?,
    let me (?:check|think|see|ask), maybe, not sure, prefer, unfortunately, declines?, staying,
    get back to you, too (?:low|high|much|late|early)""")
THANKS = phrases("""thanks, thank you, thx, ta, cheers, merci, got (?:it|them), legend, lifesaver,
    appreciated?, too kind, 🙏, all good, (?:looks?|are|is) (?:great|gorgeous|perfect|lovely)""")
PUTS_OFF = phrases("""will, \\w+'ll, going to, to follow, go(?:es)? out, nothing, not, \\w+n't,
    no word, next (?:week|month), another (?:week|day|month|few), tomorrow, soon, shortly, later,
    separate, (?:is|are) with, (?:month|week)[- ]end, end of, once, when, hoping""")
