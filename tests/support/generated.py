"""Strategies that the property tests share."""

from collections.abc import Sequence
from datetime import date, datetime

from hypothesis import strategies as st


def joined(parts: Sequence[str], between: str = "", most: int = 8) -> st.SearchStrategy[str]:
    return st.lists(st.sampled_from(parts), min_size=1, max_size=most).map(between.join)


DAYS = st.dates(date(2001, 1, 1), date(2068, 12, 31))
MOMENTS = st.datetimes(datetime(2001, 1, 1), datetime(2068, 12, 31))  # noqa: DTZ001
NAMES = joined(["Ann", "Zoë", "bo", "é", "x7"], most=3)
# All within Windows-1252, with the marks that end a cell or a value in one format or another.
PHRASES = joined(["café", "Zoë’s", "fees", "a,b", "x;y", 'say "no"', "€5", "it's", "A&B"], " ", 4)
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | joined(["a", "1", ",", "\ud800", " "]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=2),
    max_leaves=3,
)
