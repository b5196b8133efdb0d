"""For each kind of open line, the English phrases that would end it."""

import re
from typing import NamedTuple

from brain_daemon.core.world.cues import PAYS, Change, phrases


class Ending(NamedTuple):
    """A line that says `holds` is behind once a message says `ends`."""

    change: Change
    holds: re.Pattern[str]
    ends: re.Pattern[str]


_THANKS = "thank(?:s| you)(?: \\w+){0,2} for"
_AWAITS_A_DECISION = phrases("""pending, awaiting, waiting, (?:under|in) review, submitted, applied,
    shortlisted, decision, approv\\w+, sign-?off, signing off, application, proposal, bid, offer,
    negotiat\\w+, considering, hear (?:back|from), undecided, pitch(?:ed)?, verification, in talks,
    wait-?list\\w*, waiting list, blocked, prospect, lead, in the running, kyc, review, thinking,
    appeal, claim, dispute""")
_RUNS = phrases("""active, live, running, ongoing, under ?way, in progress, on track, trading, open,
    working (?:on|with), retainer, subscri\\w+, renews, employed, enrolled, listed, on the market,
    for sale, in production, rolling, going ahead, in development, days? a (?:week|month)""")
_IS_PAID_FOR = phrases("a (?:week|month), monthly, /mo(?:nth)?, pcm")
STANDS_STILL = phrases("""paused, on hold, on ice, halted, suspended, stopped, frozen, parked, down,
    offline, disabled, dormant, shelved, stalled, switched off, is off,
    not (?:\\w+ )?(?:live|deployed|started|launched), paper, backtest\\w*, dry[- ]run, staging,
    testnet, sandbox, beta, pre-?launch, locked, restricted""")
ENDINGS = [
    Ending(
        Change.PAID,
        PAYS,
        phrases(f"""paid, repaid, settled, transferred, wired, refunded, reimbursed, remitted,
            landed, hit (?:\\w+ ){1, 3}account, cleared, credited,
            (?:all|we're|we are) (?:square|even|quits), (?:payment )?receipt,
            (?:gone|went|came|come) through, venmo'?e?d, zelled,
            (?:payment|refund|transfer|funds|money)(?: \\S+){{0,7}} (?:made|received|sent|
            processed|issued|released|successful|arrived),
            (?:received|sent|got|processed|issued|released|made)(?: \\w+){{0,3}} (?:payment|money|
            refund|funds|transfer|[$€£]?\\d[\\d,.]*k?),
            {_THANKS} (?:your|the) (?:payment|money|transfer|cash), {_THANKS} (?:paying|settling),
            balance\\W+(?:is )?(?:now )?[$€£]?(?:0|nil|zero)"""),
    ),
    Ending(
        Change.SIGNED,
        phrases(
            """(?:un|counter-?)?sign(?:ed|ing|ature|atures)?, draft, negotiat\\w+, contract, nda,
            sow, lease"""
        ),
        phrases(f"(?:counter-?)?signed, executed, {_THANKS} signing"),
    ),
    Ending(
        Change.DECLINED,
        _AWAITS_A_DECISION,
        phrases("""rejected, declined, denied, refused, unsuccessful, turned (?:\\w+ )?down, regret,
            (?:go|gone|going|went|forward|ahead|proceed) (?:with (?:an?|another|someone|the other)|
            in (?:another|a different)), elsewhere,
            (?:preferred|chosen?|picked|selected|hired|appointed) (?:an?|another|someone),
            paths cross, better news, decided (?:not|against|to pass),
            (?:going to|have to|will|we'll|we're) pass(?:ing)?,
            (?:not|won't|unable to) (?:be |been )?(?:selected|accept(?:ed)?|approve|approved|
            successful|mov\\w+ forward|proceed\\w*|tak\\w+ (?:\\w+ ){1,3}(?:further|forward)|
            offer)"""),
    ),
    Ending(
        Change.APPROVED,
        _AWAITS_A_DECISION,
        phrases("""approved, accepted, granted, awarded, signed off, verified, cleared, upheld,
            in your favou?r, green ?li(?:t|ght|ghted), go-ahead,
            (?:pleased|delighted|happy) to (?:offer|confirm|accept), congratulations, said yes,
            (?:a )?(?:spot|place) (?:has )?(?:opened|come) up, (?:we|i)'ll take it,
            now (?:registered|enrolled), acceptance, it's a (?:yes|go),
            (?:you|we)(?:'ve| have)? (?:won|got the), good to go, (?:is|are) yours, let's go ahead,
            we're in, you're in, successful, selected"""),
    ),
    Ending(
        Change.RUNNING,
        STANDS_STILL,
        phrases("""resum(?:ed|ing), restart(?:ed|ing), un(?:paused|frozen|locked|blocked),
            re-?enabled, reactivated, restored, lifted, reopened, launched, deployed, released,
            kicked off, back (?:on|up|online|in action|live|running|trading),
            (?:is|are|went|gone|now|it's|\\w+'s) (?:now )?(?:live|running|active),
            (?:switched|turned|flipped|moved|promoted|put|pushed) (?:\\w+ ){0,4}(?:live|production|
            prod|mainnet), (?:switched|turned) (?:\\w+ ){0,3}on, (?:real|actual) money, live trades,
            pick(?:ing)? (?:\\w+ ){1,4}back up, (?:running|trading|live) (?:again|since),
            (?:site|it|app|shop) is up"""),
    ),
    Ending(
        Change.PAUSED,
        _RUNS,
        phrases("""paus(?:ed|ing), on hold, on ice, halted, suspend(?:ed|ing), stopp(?:ed|ing),
            frozen, parked, postponed, disabled, shelv(?:ed|ing), offline,
            (?:switched|turned|shut) (?:\\w+ ){0,3}(?:off|down)"""),
    ),
    Ending(
        Change.ENDED,
        re.compile(f"{_RUNS.pattern}|{_IS_PAID_FOR.pattern}", re.I),
        phrases("""terminat(?:ed|ing), cancell?(?:ed|ing), end(?:ed|ing), closed, retired, killed,
            sold, (?:wound|winding|shutting) (?:\\w+ ){0,2}(?:down|up), wrapped(?: up)?,
            discontinued, decommissioned, called off, scrapped, pull(?:ed|ing) the plug,
            (?:not|won't) (?:be )?(?:renew|continu)\\w*, concluded,
            (?:gave|giving|given) (?:\\w+ )?notice, delisted, resigned, quit, walked(?: away)?,
            pull(?:ed)? out, canned, fell through, liquidated,
            (?:project|engagement|work|migration) (?:is|was|has been) (?:now )?(?:complete|
            finished|done)\\w*"""),
    ),
    Ending(
        Change.ENDED,
        phrases("contact, account manager"),
        phrases(
            """last day, left the (?:company|firm), (?:tak(?:es|en|ing)|took) over, inherited,
            moved on"""
        ),
    ),
    Ending(
        Change.RECEIVED,
        phrases("""waiting, awaiting, wait for, needs?, missing, expect\\w+, arriv\\w+,
            order(?:ed)?, blocked, until, pending, nothing, in \\w+ review, chase, get, collect,
            pick up, back, no \\w+, owes?, still (?:has|with|at), has (?:my|our), hasn't,
            haven't"""),
        phrases("""attach(?:ed|ing), enclosed?, received,
            here(?:'s| is| are| you go| it is| they are), arrived, delivered, (?:turned|showed) up,
            came(?! across), (?:come|came) through, hit (?:\\w+ ){1,3}account, issued, raised,
            uploaded,
            (?:is|are|and|all) (?:now |all )?(?:ready|available|active|enabled|in (?:the|your)),
            shared, granted, picked (?:\\w+ ){0,3}up, collected, returned,
            dropped (?:\\w+ ){0,3}(?:off|back|round|in|at), left (?:the|your|it),
            (?:just|have|i've|we've|i|we) (?:sent|emailed|added|given), got (?:the|my|it|them|your),
            provisioned, handed, i'm in(?=\\W*$), picking up, whitelisted, allowlisted, unblocked,
            you (?:now have|should have|have access)"""),
    ),
    Ending(
        Change.DONE,
        phrases("""send, e-?mail, submit, fil(?:e|ed|ing), share, write, draft, reply, respond,
            return, forward, post, mail, deliver, give, upload, invoice, owe, prepare, finish,
            provide, apply, get .{1,40} to, sent, submitted, hand in, due (?:to|by), review,
            feedback"""),
        phrases(f"""sent, attach(?:ed|ing), enclosed, here(?:'s| is| are), submitted, e?-?filed,
            posted, mailed, emailed, uploaded, shared, delivered, returned, received, forwarded,
            accepted, receipt, lodged, transmitted, left (?:the|your|it|them),
            dropped (?:\\w+ ){{0,3}}(?:off|back|round|in), got (?:the|your|it),
            {_THANKS} (?:the|your|\\w+ing) (?!patience|business|understanding|message|e?-?mail|
            note|interest|wait|reminder|call|time|chas|ask|let|your patience)\\w+"""),
    ),
    Ending(
        Change.DONE,
        phrases(
            """book(?:ed|ing)?, reserve, schedule, arrange, register, sign up, enrol+,
            make an? appointment, rsvp, set up"""
        ),
        phrases("""booked, reserved, confirmed, confirmation, scheduled, registered, enrolled,
            arranged, signed (?:\\w+ )?up, you're (?:all set|in|down),
            (?:have|putting|put) you down"""),
    ),
    Ending(
        Change.DONE,
        phrases("buy, order, purchase, get, replace, find, hire"),
        phrases(f"bought, ordered, purchased, found, hired, {_THANKS} your (?:order|purchase)"),
    ),
    Ending(
        Change.DONE,
        phrases("cancel, close, terminate, unsubscribe, shut down, stop"),
        phrases("""cancell?ed, cancellation, closed, terminated, shut down, sorry to see you go,
            (?<=not be )(?:billed|charged) again"""),
    ),
    Ending(Change.DONE, phrases("renew(?:al|ing)?"), phrases("renewed, new expiry, receipt")),
    Ending(
        Change.DONE,
        phrases("introduce, intro, connect"),
        phrases(
            f"""introduc(?:ed|ing), (?-i:meet [A-Z]\\w+),
            {_THANKS} (?:the intro\\w*|connecting|putting)"""
        ),
    ),
]
# What ends any open task or flag.
FINISHES = phrases("""done, finished, completed?, sorted, fixed, resolved, repaired, all set,
    handled, taken care of, (?:is|are|now|been) set up, filled, merged,
    (?:is|are|now|went|it's) (?:now )?live, (?:working|works) (?:again|now|fine), installed,
    replaced, published, closed out, closing the ticket, patched, solved,
    (?:can|to) close (?:it|this|the),
    (?:deployed|shipped|released|pushed|rolled out) (?:a|the) (?:fix|patch),
    (?:fix|patch) (?:is|went|has) (?:on|in|out|live|gone)""")
AWAITS_AN_ANSWER = phrases("""answer, reply, response, feedback, hear(?:d)?, word, comments,
    opinion, advice, thoughts, get back, verdict, results?, whether,
    to (?:confirm|say|tell|pick|choose|decide)""")
AWAITS_A_PRICE = phrases("quot(?:e|es|ation), estimate, pric(?:e|ing)")
AWAITS_A_DATE = phrases(
    "no (?:\\w+ )?(?:date|time|call|meeting), tb[cd], (?:date|time) (?:yet|not)"
)
TO_ARRANGE = phrases(
    """^\\W*(?:to-?do\\W*)?(?:need to )?(?:book|schedule|arrange|set up|make an? (?:\\w+
    )?(?:appointment|booking))"""
)
FIXES_A_DATE = phrases(
    "confirm\\w*, booked, scheduled, see you, (?:be|is) with you, have you down, invit\\w+"
)
OWES = phrases("""owe[sd]?, owing, unpaid, overdue, ^\\W*(?:to-?do\\W*)?(?:pay|settle|repay),
    (?:not|\\w+n't) (?:paid|settled), to pay, invoice .{1,40} open, refund, compensation, back from,
    balance""")
AWAITED = phrases("get, waiting, awaiting, needs?, chase, missing")
TO_ASK = phrases("^\\W*(?:to-?do\\W*)?(?:ask|check with|find out|email|message|text|ping)")
UNDER_WAY = phrases(
    """in progress, under ?way, ongoing, going ahead, development, on the market, hiring, broken,
    open, in draft"""
)
PROMISES_MORE = phrases("""will, \\w+'ll, shortly, soon, next week, tomorrow, later, chance, away,
    go out, expect\\w*, nothing, no (?:news|word|decision),
    \\w+n't (?:had|got|looked|read|heard|decided)""")
# Any verb in the past, but for those of talking, starting and being on the way.
A_DEED = phrases("""(?!(?:ask|chas|mention|start|look|wonder|tri|hop|want|need|plann|promis|expect|
    remind|talk|discuss|work|shipp|dispatch|order|request|receiv|notic|miss|check|delay|schedul|
    book|interest|tir|excit|pleas|concern|worri|suppos|us|relat|detail|updat|draft|rais|logg|
    report|escalat|pass|reproduc|mov|chang|attempt)ed)[a-z]{2,}[a-df-z]ed, found, left, set, put,
    took, brought, gave, wrote, came, read, got""")
