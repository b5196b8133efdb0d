"""What holds for every input to the project's own parsers of values, rules and tables."""

import csv
import io
import json
import plistlib
import shlex
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from unicodedata import normalize

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from brain_daemon.core import (
    bank_statement,
    claude_settings,
    criteria,
    expressions,
    foreign_events,
    links,
    moment_format,
    service_definitions,
    transcripts,
    values,
    whatsapp,
    written_dates,
)
from brain_daemon.core.encoding import decode, line_text
from brain_daemon.core.errors import UnreadableError, UsageError
from brain_daemon.core.events import moment_or_none, timestamp
from brain_daemon.core.log_names import LogName
from brain_daemon.core.rate import LastMinute
from brain_daemon.core.trade_times import time_of_trade
from brain_daemon.core.urls import canonical_url
from brain_daemon.core.world.days import days
from brain_daemon.core.world.facts import facts
from tests.support.generated import DAYS, JSON, MOMENTS, NAMES, PHRASES, joined

few = settings(max_examples=50)
CENTS = st.integers(1, 10**9)
ENCODINGS = st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
ENDS = st.sampled_from(["\n", "\r\n", "\r"])
MARKS = st.sampled_from([("", "."), (",", "."), ("", ","), (".", ","), (" ", ","), ("'", ".")])
RULE_PARTS = "price side a.b 0.5 0,5 1e9 'up' < >= == in and or not ( ) [ ] - * / ** abs if else"


def grouped(cents, marks):
    return f"{cents // 100:,}".replace(",", marks[0]) + f"{marks[1]}{cents % 100:02}"


@few
@given(st.lists(PHRASES, min_size=2), ENCODINGS, ENDS, PHRASES)
def test_text_reads_the_same_in_any_encoding_and_an_edit_keeps_the_rest(lines, encoding, end, new):
    data = "".join(line + end for line in lines).encode(encoding)
    saved = decode(data)
    assert saved.text == "".join(f"{line}\n" for line in lines)
    edited = saved.with_text(f"{saved.text}{new}\n")
    assert edited.startswith(data)
    assert decode(edited).text == f"{saved.text}{new}\n"


@few
@given(st.binary())
def test_any_bytes_are_refused_or_give_text_that_can_be_stored(data):
    line_text(data).encode()
    with suppress(UnreadableError):
        assert b"\r" not in decode(data).text.encode()


@given(
    DAYS,
    st.sampled_from("%Y-%m-%d|%Y/%m/%d|%d.%m.%Y|%d/%m/%Y|%m/%d/%Y|%d %B %Y|%b %d, %Y".split("|")),
)
def test_a_date_is_read_rightly_or_refused_for_having_two_readings(day, spelling):
    is_ambiguous = spelling.endswith("/%Y") and day.month != day.day <= 12
    assert values.date_or_none(day.strftime(spelling)) == (None if is_ambiguous else str(day))


@few
@given(CENTS, MARKS, st.sampled_from(["{}", "${}", "{} USD", "-${}"]))
def test_dollars_read_back_in_any_grouping(cents, marks, form):
    assert values.read_dollars(form.format(grouped(cents, marks))) == cents / 100


@few
@given(st.integers(0, 1000), st.sampled_from(".,"))
def test_a_probability_is_the_same_as_a_share_and_as_a_percentage(thousandths, mark):
    for written in (f"{thousandths / 1000}", f"{thousandths / 10}%"):
        assert round(1000 * values.read_probability(written.replace(".", mark))) == thousandths


@few
@given(
    st.lists(DAYS, min_size=1, max_size=5), st.sampled_from(["%d %m %Y", "%m %d %Y", "%Y %m %d"])
)
def test_the_order_of_dates_is_never_guessed_wrongly(written, spelling):
    parts = [tuple(day.strftime(spelling).split()) for day in written]
    try:
        order = written_dates.order_of(parts, None, has_dots=False, is_sorted=False)
    except UnreadableError:
        assert all(day.day <= 12 for day in written)
    else:
        assert [written_dates.read(one, order) for one in parts] == written


@few
@given(
    st.lists(st.tuples(DAYS, CENTS, st.sampled_from([1, -1]), PHRASES), min_size=1, max_size=4),
    st.sampled_from(",;\t|"),
    MARKS,
    st.sampled_from(["%Y-%m-%d", "%d.%m.%Y", "%d %b %Y"]),
    st.sampled_from([str.lower, str.upper, str.title]),
    st.lists(st.sampled_from([[], ["Statement"], ["Account", "12 34"], ["", "", ""]]), max_size=3),
)
def test_a_statement_reads_back_however_it_is_laid_out(rows, delimiter, marks, form, case, above):
    out, faults = io.StringIO(), []
    table = csv.writer(out, delimiter=delimiter, lineterminator="\n")
    table.writerows([*above, map(case, ["date", "description", "amount"])])
    for day, cents, sign, words in rows:
        table.writerows([[day.strftime(form), words, "-" * (sign < 0) + grouped(cents, marks)], []])
    read = list(bank_statement.transactions(out.getvalue(), {}, faults))
    assert read == [
        (day, Decimal(sign * cents) / 100, "", words) for day, cents, sign, words in rows
    ]
    assert faults == []


@few
@given(
    st.lists(
        st.tuples(MOMENTS, NAMES, st.lists(PHRASES, min_size=1, max_size=2)), min_size=1, max_size=4
    ),
    st.sampled_from(
        [
            ("%d/%m/%Y, %H:%M - ", "dmy"),
            ("[%d.%m.%y, %H:%M:00] ", "dmy"),
            ("%m/%d/%y, %I:%M\u202f%p - ", "mdy"),
            ("\u200e[%Y-%m-%d %H:%M:00] ", None),
        ]
    ),
)
def test_a_chat_reads_back_in_any_locale(rows, locale):
    said = [(at.replace(second=0, microsecond=0), who, "\n".join(text)) for at, who, text in rows]
    export = "".join(f"{at.strftime(locale[0])}{who}: {text}\n" for at, who, text in said)
    assert list(whatsapp.messages(export, locale[1])) == said


@given(
    joined(RULE_PARTS.split(), " "), st.dictionaries(st.sampled_from(["price", "side", "a"]), JSON)
)
def test_a_rule_is_refused_or_undecided_or_true_or_false(rule, fields):
    with suppress(UsageError, expressions.UndecidedError):
        assert expressions.holds(f"price < {rule}", fields) in (True, False)


@few
@given(
    *[st.integers(-999, 999).map(lambda n: n / 8)] * 3,
    st.sampled_from("+-*"),
    st.sampled_from(["<", ">=", "==", "!="]),
)
def test_a_rule_agrees_with_python_whether_numbers_come_as_text_or_not(a, b, c, sign, comparison):
    rule = f"a {sign} b {comparison} {c}"
    for fields in ({"a": a, "b": b}, {"a": str(a), "b": f" {b} "}):
        assert expressions.holds(rule, fields) == eval(rule, {"a": a, "b": b})


@few
@given(st.integers(1, 99), st.integers(1, 2000), st.integers(0, 1000), st.integers(1, 1000))
def test_a_criterion_in_words_means_what_its_formula_does(percent, least, wins, losses):
    results = criteria.Results(wins + losses, wins, losses, wins / (wins + losses), None)
    said = f"If the win rate falls below {percent}% after {least:,} trades."
    is_met = results.trades >= least and results.win_rate < percent / 100
    assert criteria.is_met(said, results) == is_met


@few
@given(MOMENTS, st.integers(-48, 56), st.sampled_from([1, 10**3, 10**6, 10**9]))
def test_a_time_is_the_same_in_any_zone_and_unit(naive, quarters, unit):
    moment = naive.replace(microsecond=0, tzinfo=UTC)
    local = moment.astimezone(timezone(timedelta(minutes=15 * quarters))).isoformat()
    count = int(moment.timestamp()) * unit
    assert moment_or_none(local) == timestamp(moment)
    for ts in (local, count, str(count)):
        assert time_of_trade({"ts": ts}, UTC) == moment


@few
@given(MOMENTS, PHRASES)
def test_a_moment_pattern_agrees_with_strftime(moment, literal):
    pattern = f"YYYY-MM-DD [{literal}] dddd MMM GGGG-WW E DDDD HH:mm:ss hh A"
    spelling = f"%Y-%m-%d {literal} %A %b %G-%V %u %j %H:%M:%S %I %p"
    assert moment_format.written(pattern, moment) == moment.strftime(spelling)


@few
@given(DAYS, st.sampled_from(["%Y-%m-%d", "%d %B %Y", "%b %d, %Y", "%d.%m.%Y", "%m/%d/%Y"]), CENTS)
def test_a_day_a_time_and_a_sum_are_found_in_running_text(day, spelling, cents):
    text = f"Pay ${grouped(cents, ',.')} on {day.strftime(spelling)} at 14:30, please."
    [found] = days(text, date(2026, 4, 22))
    assert day in found.dates
    stated = facts(text, datetime(2026, 4, 22, tzinfo=UTC))
    assert [one.value for one in stated.sums] == [Decimal(cents) / 100]
    assert [one.minutes[0] for one in stated.times] == [14 * 60 + 30]


@few
@given(PHRASES, JSON, st.sampled_from(["utf-8", "utf-8-sig", "cp1252"]))
def test_a_transcript_gives_what_was_said_whatever_lies_around_it(words, other, encoding):
    content = [other, {"type": "text", "text": f"<system-reminder>x</system-reminder>{words}"}]
    row = json.dumps({"type": "user", "message": {"content": content}}, ensure_ascii=False)
    noise = json.dumps({"type": other, "message": other}).encode()
    read = transcripts.turns([noise, row[:20].encode(), row.encode(encoding, "replace")])
    assert [(turn.role, turn.text) for turn in read] == [("user", words)]


@few
@given(st.fixed_dictionaries(dict.fromkeys(["id", "ts", "type", "payload", "weight"], JSON)))
def test_a_foreign_row_is_refused_or_gives_what_the_log_can_hold(row):
    with suppress(UnreadableError):
        event = foreign_events.event(row | {"source": "s"}, scan=True)
        json.dumps([event.type, event.payload], allow_nan=False, ensure_ascii=False).encode()
    edge = {"from_event_id": 1, "to_event_id": 2, "relation": "supersedes"}
    assert 0 <= foreign_events.link(row | edge, {"1": 1, "2": 2}).weight <= 1


@few
@given(st.dictionaries(NAMES, JSON, max_size=3), st.lists(PHRASES, min_size=1, max_size=2))
def test_hooks_go_into_claudes_settings_once_and_come_out_without_a_trace(others, asked):
    theirs, rules = others | {"permissions": {"ask": asked}}, claude_settings.ask_rules(["/v"])
    once = claude_settings.installed(theirs, "/bin/brain-hook", rules, [])
    assert claude_settings.installed(once, "/bin/brain-hook", rules, []) == once
    assert json.dumps(claude_settings.uninstalled(once, rules)) == json.dumps(theirs)


@few
@given(st.dictionaries(NAMES, PHRASES, max_size=3), ENDS)
def test_a_services_variables_read_back_from_either_definition(variables, end):
    stated = (f"Environment={shlex.quote(f'{name}={value}')}" for name, value in variables.items())
    unit = end.join(["[Unit]", "Environment=A=b", "[Service]", "# Environment=C=d", *stated])
    assert service_definitions.of_unit([unit], "/home/a") == variables
    agent = plistlib.dumps({"EnvironmentVariables": variables})
    assert service_definitions.of_plist(agent) == variables


@few
@given(st.sampled_from([None, "box", "me@box.example"]), NAMES, NAMES, DAYS)
def test_a_logs_name_splits_and_knows_only_its_own_copies(host, folder, stem, day):
    name = LogName.of(f"{host or ''}{':' * bool(host)}/{folder}/{stem}.jsonl")
    assert name == (host, f"/{folder}", f"{stem}.jsonl")
    assert all(map(name.is_rotated_copy, [f"{name.name}.2.gz", f"{stem}-{day}.jsonl"]))
    assert not any(map(name.is_rotated_copy, [name.name, name.veto_file, f"{stem}-2.jsonl"]))


@few
@given(
    st.lists(NAMES, max_size=3),
    st.permutations(["a=1", "b=", "utm_source=x"]),
    st.sampled_from(["https://www.", "HTTP://m.", ""]),
)
def test_a_page_has_one_spelling(steps, query, start):
    path = "".join(f"/{step}" for step in steps)
    spelled = canonical_url(f"{start}Example.org{path}/?{'&'.join(query)}#top")
    assert spelled == f"example.org{path}?a=1&b=" == canonical_url(spelled)


@few
@given(st.lists(st.lists(NAMES, min_size=1, max_size=3).map("/".join), min_size=1, max_size=5))
def test_a_link_finds_its_note_in_any_case_and_unicode_form(names):
    assume(len({name.casefold() for name in names}) == len(names))
    resolver = links.Resolver(f"{name}.md" for name in names)
    for name in names:
        assert resolver.resolve(normalize("NFD", name.upper()), "a.md") == f"{name}.md"


@few
@given(st.lists(st.integers(0, 200)).map(sorted), st.integers(1, 4))
def test_a_rate_refuses_just_what_is_past_it(times, most):
    rate, admitted = LastMinute(), []
    for now in times:
        has_room = sum(then > now - 60 for then in admitted) < most
        assert (rate.admit(now, most) == 0) == has_room
        admitted += [now] * has_room
