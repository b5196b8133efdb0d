from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain_daemon.core.periods import asked_about

TODAY = date(2026, 4, 22)


@pytest.mark.parametrize(
    ("question", "first", "last"),
    [
        ("fees in November 2024", "2024-11-01", "2024-11-30"),
        ("what broke in February", "2026-02-01", "2026-02-28"),
        ("what broke in October", "2025-10-01", "2025-10-31"),
        ("the call on 3 June", "2025-06-03", "2025-06-03"),
        ("the call on March 3rd", "2026-03-03", "2026-03-03"),
        ("what did I decide yesterday", "2026-04-21", "2026-04-21"),
        ("fees in March of 2024", "2024-03-01", "2024-03-31"),
        ("fees in March last year", "2025-03-01", "2025-03-31"),
        ("fees in March 1999", "1999-03-01", "1999-03-31"),
        ("the call on 9 Feb last year", "2025-02-09", "2025-02-09"),
        ("the trip 3-10 March 2026", "2026-03-03", "2026-03-10"),
        ("what broke last Friday", "2026-04-17", "2026-04-17"),
        ("NOTES İN APRİL", "2026-04-01", "2026-04-30"),
        ("trades last week", "2026-04-13", "2026-04-19"),
        ("trades last month", "2026-03-01", "2026-03-31"),
    ],
)
def test_a_question_names_its_days(question, first, last):
    assert list(map(str, asked_about(question, TODAY))) == [first, last]


@pytest.mark.parametrize(
    "question",
    [
        "it may fail",
        "top 10 may help",
        "before March 2026",
        "due on 5 January",
        "the last month of the lease",
        "PLANS FOR FRİDAY",
        "3/4 of fills",
        "the 2nd try",
        "port 2024",
        "on 3/4/2025",
        "Friday fees",
    ],
)
def test_what_names_no_sure_day(question):
    assert asked_about(question, TODAY) is None


@given(
    st.dates(date(2000, 1, 1), date(2099, 12, 31)),
    st.sampled_from(["%Y-%m-%d", "%d %B, %Y", "%B %d, %Y", "%d %b %Y", "%d.%m.%Y"]),
)
def test_any_spelling_of_a_full_date_is_that_day(day, spelling):
    assert asked_about(f"What happened on {day.strftime(spelling)}?", TODAY) == (day, day)


_PARTS = (
    "29 31 0 3rd 12/13 2024 9999 Feb may ſep FRİ last next year week of in on before , - to".split()
)


@given(
    st.lists(st.sampled_from(_PARTS), max_size=6).map(" ".join),
    st.dates(date(2020, 1, 1), date(2040, 1, 1)),
)
def test_any_words_give_no_period_or_one_of_a_month_at_most(question, today):
    period = asked_about(question, today)
    assert period is None or 0 <= (period.last - period.first).days <= 31
