"""The truth check's rules, on single lines and messages."""

from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain_daemon.core.exam import paper, setting
from brain_daemon.core.world import rewriting
from brain_daemon.core.world.checking import check
from brain_daemon.core.world.facts import facts
from brain_daemon.core.world.finding import News
from brain_daemon.core.world.material import Material
from brain_daemon.core.world.matter import Matter
from brain_daemon.core.world.statements import of_a_note
from brain_daemon.models.leaning import weights

WRITTEN, LATER = datetime(2026, 4, 10, tzinfo=UTC), datetime(2026, 4, 17, tzinfo=UTC)
CALL = "Call with Dana on 2026-05-04 at 10:00"
UNPAID = "Invoice 1042 to Veltrane ($900) is unpaid"


def matter(line):
    return Matter(of_a_note(line)[0], "Veltrane", WRITTEN)


def news(line, *materials):
    found = check(matter(line), materials, WRITTEN, weights()).finding
    return found and found.news and str(found.news)


def mail(text, at=LATER, number=1):
    return Material(number, "mail", at, "Hello", text, "dana", "Dana Reyes dana@veltrane.example")


def payment(number, amount, description):
    return Material(
        number, "transaction", LATER, description, parties=description, fields={"amount": amount}
    )


@pytest.mark.parametrize(
    "text",
    [
        "28 April",
        "Apr 28th",
        "28\u00a0April",
        "4/28",
        "28/04/26",
        "28.4.2026",
        "Tues the 28th",
        "2026-04-28T09:00",
    ],
)
def test_a_day_is_one_value_however_it_is_spelled(text):
    assert [day.dates[0] for day in facts(f"on {text}.", WRITTEN).days] == [date(2026, 4, 28)]


@pytest.mark.parametrize("text", ["$1,200", "1.200,00 €", "USD 1200", "£1.2k", "1,200.00"])
def test_so_is_a_sum(text):
    assert [one.value for one in facts(f"It costs {text}.", WRITTEN).sums] == [1200]


@pytest.mark.parametrize(
    ("line", "said", "expected"),
    [
        (CALL, "Our call has been rescheduled to May 6 at 2pm.", "moved to 2026-05-06 14:00"),
        (CALL, "Our call is on 2026-05-08.", "moved to 2026-05-08"),
        (CALL, "Our call on the 4th is now at 11.30.", "moved to 11:30"),
        (CALL, "We pushed the call back a week.", "moved to 2026-05-11"),
        (CALL, "The call is cancelled.", "cancelled"),
        (CALL, "Confirming our call on 5/4 at 6am Eastern.", None),
        (CALL, "Could we move the call to 6 May?", None),
        (CALL, "The call has not been cancelled.", None),
        (CALL, "I moved our lunch from 2 May to 9 May.", None),
        (UNPAID, "The overdue invoice 1042 has been paid in full.", "paid"),
        (UNPAID, "Invoice 1042 will be paid next week.", None),
        (UNPAID, "We paid invoice 1017 today.", None),
        (UNPAID, "We paid $400 of invoice 1042.", None),
        ("The Veltrane quote is $4,200.", "The quote is $4,800.", "changed to 4800.00"),
        ("The Veltrane project is active.", "The project is finished.", "ended"),
        ("The Veltrane project is active.", "We have cancelled the project.", "ended"),
        ("The Veltrane project is active.", "The project is going well.", None),
        ("- [ ] Finish the Veltrane migration", "The migration is done.", "done"),
        ("- [ ] Finish the Veltrane migration", "I had a thought about the migration.", None),
        ("Waiting for Dana to sign the contract", "I signed the contract today.", "signed"),
    ],
)
def test_what_a_message_makes_of_a_line(line, said, expected):
    assert news(line, mail(said)) == expected


def test_the_latest_word_stands_and_an_older_one_is_none():
    moved = mail("The call has moved to 6 May.")
    assert news(CALL, moved, mail("Ignore my last message.", LATER.replace(day=18), 2)) is None
    assert news(CALL, mail(moved.text, WRITTEN.replace(day=9))) is None


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([("500", "VELTRANE 1042"), ("400", "VELTRANE 1042")], "paid"),
        ([("500", "VELTRANE 1042")], None),
        ([("900", "VELTRANE 1017")], None),
        ([("900", "SOMEONE ELSE")], None),
        ([("900", "BACS VELTRANE 1042"), ("-900", "RETURNED BACS VELTRANE")], None),
    ],
)
def test_what_payments_make_of_an_invoice(rows, expected):
    assert news(UNPAID, *(payment(number, *row) for number, row in enumerate(rows))) == expected


@pytest.mark.parametrize(
    ("note", "now", "line"),
    [
        ("- [ ] Pay Ana ^a1", News("paid"), "- [x] Pay Ana *(brain: paid, by x)* ^a1"),
        (
            "| [[A|B]] | unpaid |",
            News("paid"),
            "| ~~[[A|B]]~~ | ~~unpaid~~ *(brain: paid, by x)* |",
        ),
        ("---\nstatus: active\n---\n", News("ended"), "status: ended"),
        ("---\ndue: 2026-05-04\n---\n", News("moved", "2026-05-11"), "due: 2026-05-11"),
        (
            "Rent is £1.2k",
            News("changed", amount="1425.00"),
            "Rent is £1,425 *(brain: changed, by x)*",
        ),
        (
            "See [[2026-05-04]]",
            News("moved", "2026-05-11"),
            "~~See [[2026-05-04]]~~ *(brain: moved to 2026-05-11, by x)*",
        ),
    ],
)
def test_a_correction_keeps_the_lines_form(note, now, line):
    assert rewriting.corrected(matter(note), now, "x") == line


def test_the_same_words_under_another_heading_or_in_code_are_left():
    text = "## A\n- [ ] pay\n```\n- [ ] pay\n```\n## B\n- [ ] pay\n"
    assert rewriting.with_line_replaced(text, "A", "- [ ] pay", "x") == text.replace(
        "- [ ] pay", "x", 1
    )


PIECES = """- [ ] | # \n 0 1 29 31 99 2026 9999 / . : , $ % k am May Feb th Friday to at moved
    paid Dana é İ --- status: half is was"""
TEXTS = st.lists(st.sampled_from([*PIECES.split(" "), " ", " "]), max_size=30).map("".join)


@given(TEXTS, TEXTS)
def test_any_line_and_message_can_be_compared_and_any_edit_undone(note, said):
    for statement in of_a_note(note):
        about = Matter(statement, "Dana", WRITTEN)
        found = check(about, [mail(said)], WRITTEN, weights()).finding
        assert found is None or mail(said).holds(found.quote)
        assert "\n" not in rewriting.corrected(about, News("moved", "2026-05-11", "10:00"), "x")
    assert all(asked.endswith("?") for asked, _ in setting.suggested("Dana", note, WRITTEN))
    assert all(question.answer for question in paper.parse(note)[0])
    added = rewriting.with_line_added(note, "- jot")
    assert rewriting.without_line(added, "- jot").rstrip("\n") == note.rstrip("\n")
