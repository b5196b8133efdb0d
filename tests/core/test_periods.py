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
        ("trades last week", "2026-04-13", "2026-04-19"),
        ("trades last month", "2026-03-01", "2026-03-31"),
    ],
)
def test_a_question_names_its_days(question, first, last):
    assert list(map(str, asked_about(question, TODAY))) == [first, last]


@pytest.mark.parametrize(
    "question",
    ["it may fail", "3/4 of fills", "the 2nd try", "port 2024", "on 3/4/2025", "Friday fees"],
)
def test_what_names_no_sure_day(question):
    assert asked_about(question, TODAY) is None


@given(
    st.dates(date(2000, 1, 1), date(2099, 12, 31)),
    st.sampled_from(["%Y-%m-%d", "%d %B, %Y", "%B %d, %Y", "%d %b %Y", "%d.%m.%Y"]),
)
def test_any_spelling_of_a_full_date_is_that_day(day, spelling):
    assert asked_about(f"What happened on {day.strftime(spelling)}?", TODAY) == (day, day)
