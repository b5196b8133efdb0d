"""What holds for every input to the project's own parsers of notes, lists and prose."""

from contextlib import suppress
from unicodedata import normalize

import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from brain_daemon.core import (
    adoption,
    daily_line,
    free_form,
    grammar,
    hypotheses,
    live_gates,
    note,
    secrets,
    values,
)
from brain_daemon.core.errors import UsageError
from brain_daemon.core.exam import paper
from brain_daemon.core.markdown import outline
from brain_daemon.core.sentences import sentences
from brain_daemon.core.wording import labelled, plain
from brain_daemon.core.words import claim_id, fold
from tests.support.generated import DAYS, NAMES, PHRASES, joined

few = settings(max_examples=50)
YAML_PARTS = [
    *"[]{}:,-?&*!|>'\"#%@\t\n ",
    "\n  ",
    ": ",
    "a",
    "&a ",
    "*a",
    "!!set ",
    "<<",
    "\\ud800",
]
MARKUP = joined(
    [*"#*_`[]|>-1.: \n", "\n\n", "```", "## ", "- ", "<!--", "Fees", " are high"], most=20
)


@few
@given(
    st.dictionaries(NAMES.map(str.lower), st.lists(PHRASES, max_size=3), min_size=1, max_size=3),
    st.booleans(),
    MARKUP,
)
def test_frontmatter_reads_back_in_either_style(properties, is_flow, body):
    header = yaml.safe_dump(properties, default_flow_style=None if is_flow else False)
    assert note.properties_and_body(f"---\n{header}---\n{body}") == (properties, body, None)


@settings(max_examples=200)
@given(joined(YAML_PARTS, most=12))
def test_any_frontmatter_costs_at_most_itself_and_never_exposes_the_note(header):
    read = note.parse(f"---\nprivate: true\nb: {header}\n---\n# Walrus\n\n[[Tusk]] #ice\n")
    assert (read.is_private, "Tusk" in read.links, "ice" in read.tags) == (True, True, True)
    assert any("Tusk" in chunk.text for chunk in read.chunks)


@few
@given(
    PHRASES,
    st.builds(hypotheses.Terms, kill_if=st.none() | PHRASES, review=DAYS.map(str), bot=NAMES),
)
def test_a_hypothesis_reads_back_and_a_new_status_changes_nothing_else(claim, terms):
    def read(text):
        properties, body, _ = note.properties_and_body(text)
        return vars(hypotheses.read_terms(properties, outline(body)))

    text = hypotheses.render(claim, terms, "2026-04-22", None)
    assert read(text) == vars(terms)
    killed = hypotheses.with_field(text, note.split_frontmatter(text)[0], "status", "killed")
    assert read(killed) == vars(terms) | {"status": "killed"}


@few
@given(MARKUP, PHRASES, PHRASES, st.none() | DAYS.map(str))
def test_a_question_is_added_once_reads_back_and_can_be_taken_out(text, asked, answer, expires):
    question = paper.Question(f"{asked}?", answer, None, expires)
    added = paper.with_question(text, list(question))
    assert paper.parse(added)[0] == [question]
    assert paper.with_question(added, list(question)) == added
    assert paper.parse(paper.without_question(added, question.id))[0] == []


@few
@given(
    st.lists(PHRASES, min_size=1, max_size=4),
    st.sampled_from(["- {}", "* {}\n", "1. {}\n   more", "## {}\nWhy: so", "| {} | 1 |"]),
)
def test_a_list_gives_its_entries_in_any_layout(titles, form):
    titles = [f"Grids beat {title}" for title in titles]
    head = "| Idea | Cost |\n|---|---|\n" * form.startswith("|")
    text = f"# Ideas\n\n{head}" + "".join(form.format(title) + "\n" for title in titles)
    assert [entry.title for entry in free_form.entries(text)] == titles


@few
@given(MARKUP, st.sampled_from(adoption.Shelf))
def test_what_is_adopted_points_at_a_line_that_holds_something(text, shelf):
    for found in adoption.candidates("a.md", shelf, text):
        assert text.split("\n")[found.line - 1].strip()


@few
@given(
    st.integers(1, 999),
    st.sampled_from(".,"),
    DAYS,
    st.sampled_from(["%Y-%m-%d", "%d.%m.%Y", "%d %B %Y"]),
)
def test_a_forecasts_terms_read_back(thousandths, mark, day, spelling):
    chance = f"{thousandths / 10}%".replace(".", mark)
    claim, terms = adoption.forecast_in(f"Churn stays very low ({chance}) by {day:{spelling}}")
    assert (claim, terms["by"]) == ("Churn stays very low", str(day))
    assert round(1000 * terms["p"]) == thousandths


@few
@given(joined([*"0123456789.,-/%$ ke²٣", "May", "1e-"], most=12))
def test_a_typed_value_is_refused_or_in_range(text):
    with suppress(UsageError):
        assert 0 <= values.read_probability(text) <= 1
    with suppress(UsageError):
        assert 0 <= values.read_dollars(text) < 1e15
    day = values.date_or_none(text)
    assert values.date_or_none(day) == day


@few
@given(st.lists(NAMES, unique=True), st.sampled_from(["{}\n", " {} # live\r\n", "#x\n\n{}\r"]))
def test_the_live_bots_read_back_among_remarks_and_blanks(names, form):
    assert live_gates.listed_bots(normalize("NFD", "".join(map(form.format, names)))) == names


@few
@given(MARKUP, PHRASES, PHRASES)
def test_the_daily_line_replaces_itself_and_nothing_else(text, first, second):
    once = daily_line.with_line(text, f"brain: {first}")
    twice = daily_line.with_line(once, f"brain: {second}")
    assert twice == daily_line.with_line(text, f"brain: {second}")
    assert daily_line.without_line(twice).rstrip("\n") == text.rstrip("\n")


@few
@given(
    st.lists(PHRASES, min_size=1, max_size=4), st.sampled_from([" ", "\n\n", "\r\n\r\n", "\n- "])
)
def test_sentences_come_back_as_they_were_joined(phrases, between):
    said = [f"We saw {phrase} today." for phrase in phrases]
    assert sentences(between.join(said)) == said


@few
@given(MARKUP, PHRASES, st.sampled_from(["{}: {}", "- **{}:** {}", "* __{}__:: {} "]))
def test_markup_comes_off_once_and_for_all(title, value, form):
    assert plain(plain(title)) == plain(title)
    assert labelled(form.format("Kill IF", value)) == ("kill if", value)
    assert claim_id(normalize("NFD", value.upper())) == claim_id(value)


@few
@given(joined("the our fees grids never are eat pays often edge of in not Why".split(), " "))
def test_a_subject_and_its_predicate_make_up_the_sentence(sentence):
    if split := grammar.parts(sentence):
        assert all(split)
        assert " ".join(split) == fold(sentence)


@few
@given(
    PHRASES,
    st.text("abcXYZ", min_size=30, max_size=36),
    st.sampled_from(
        ["ghp_{}", "api_key = {}", '"password": "{}"', "Bearer {}", "https://a:{}@example.org"]
    ),
)
def test_a_secret_goes_and_the_text_around_it_stays(words, letters, form):
    clean = secrets.redacted(f"{words}\n{form.format(f'7{letters}')}\n{words}")
    assert letters not in clean
    assert clean.split("\n")[::2] == [words, words]
    assert secrets.redacted(clean) == clean
