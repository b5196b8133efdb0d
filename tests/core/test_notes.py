import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer

from brain_daemon.core import note
from brain_daemon.core.encoding import decode
from brain_daemon.core.errors import UnreadableError
from brain_daemon.core.keywords import snippet
from brain_daemon.core.markdown import inert, outline
from brain_daemon.core.ranking import rank
from brain_daemon.core.sentences import sentences
from brain_daemon.models.catalog import EMBEDDER, ModelFiles

MARKDOWN = st.lists(
    st.sampled_from(
        ["# ", "## ", "\n", "\n\n", "---\n", "```", "<!--", "-->", "[[", "]]", "a: ", "- "]
    )
    | st.text(st.characters(exclude_characters="\r", exclude_categories=["Cs"]), max_size=30)
).map("".join)


def test_frontmatter_aliases_tags_and_links_are_read_as_obsidian_does():
    parsed = note.parse(
        "---\nAliases: [Fade, no]\ntag: Trading, btc/5m\nup: '[[Strategies]]'\n---\n# Crowd\n"
        "See [[dir/Fees.md|the fees]], ![[Chart#Top]] and [x](My%20Note.md). #idea #2026\n"
        "`#code [[Inline]]`\n```\n#fenced [[Fenced]]\n```\n"
    )
    assert parsed.title == "Crowd"
    assert parsed.aliases == ["Fade", "no"]
    assert parsed.tags == ["trading", "btc/5m", "idea"]
    assert parsed.links == ["Strategies", "dir/Fees", "Chart", "My Note"]


@pytest.mark.parametrize("header", ["tags: [a\nkey: 'open", "just words", "a: " + "[" * 30000])
def test_broken_frontmatter_is_reported_and_costs_no_text(header):
    parsed = note.parse(f"---\n{header}\n---\nThe body survives.")
    assert "frontmatter" in parsed.problem
    assert parsed.chunks[-1].text.endswith("The body survives.")


def test_a_template_field_is_no_fault():
    parsed = note.parse("---\ncreated: {{date}}\ntags: [book]\n---\n")
    assert (parsed.problem, parsed.tags) == (None, ["book"])


def test_chunks_follow_headings_and_not_lines_in_code():
    parsed = note.parse("# T\nintro\n## A\n```sh\n# comment\n```\n### B\ndeep\n## Alone\n")
    assert [(c.heading, c.text) for c in parsed.chunks] == [
        ("", "intro"),
        ("A", "```sh\n# comment\n```"),
        ("A › B", "deep"),
        ("Alone", "Alone"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Plain words in a sentence. ",
        "市场在周末很安静",
        "주말에는 시장이 조용합니다 ",
        "0xac06178b5407f3ac",
        "|-|:",
        "Рынок тих. ",
    ],
)
def test_chunks_fit_the_real_tokenizer(text):
    tokenizer = Tokenizer.from_file(str(ModelFiles(EMBEDDER).folder / "tokenizer.json"))
    tokenizer.no_truncation()
    chunks = note.parse(f"# {text * 30}\n\n{text * 300}").chunks
    assert len(chunks) > 1
    assert max(len(tokenizer.encode(chunk.passage).ids) for chunk in chunks) <= 256


@given(st.text("abc 語.\n", max_size=3000))
def test_chunking_loses_no_text(text):
    chunked = "".join(chunk.text for chunk in note.parse(text).chunks)
    assert "".join(chunked.split()) == "".join(text.split())


@given(MARKDOWN)
def test_any_markdown_parses_into_bounded_chunks(text):
    assert all(0 < len(chunk.text) <= 600 for chunk in note.parse(text).chunks)


@given(MARKDOWN)
def test_inert_text_can_forge_no_mark_and_open_no_tag(text):
    shape = outline(inert(f"{text}\n<!-- brain:summary -->\n<script>\n<% run %>"))
    assert not any("<!--" in line or "<%" in line for line in shape.lines)
    assert all(
        at in shape.literal_lines for at, line in enumerate(shape.lines) if "<script" in line
    )


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
)
def test_text_is_decoded_however_it_was_saved_and_is_saved_alike(encoding):
    data = "Café costs €3 – “cheap”\r\nSecond line\r\n".encode(encoding)
    saved = decode(data)
    assert saved.text == "Café costs €3 – “cheap”\nSecond line\n"
    assert saved.encode(saved.raw) == data


def test_binary_data_is_not_text():
    with pytest.raises(UnreadableError, match="binary"):
        decode(bytes(range(256)) * 4)


def test_sentences_undo_wrapping_and_keep_list_items_apart():
    text = (
        "The spread was far wider than we had ever seen it on a Saturday, e.g. on\n"
        "Kalshi. It was **2.5** cents.\n- first item\n- see [[Fees|the fees]] ~~wrong~~\n"
    )
    assert sentences(text) == [
        "The spread was far wider than we had ever seen it on a Saturday, e.g. on Kalshi.",
        "It was 2.5 cents.",
        "first item",
        "see the fees",
    ]


def test_a_snippet_shows_the_part_that_matches():
    shown = snippet(
        "Nothing here at all. " * 20 + "The stories were told. " + "More. " * 60, "story"
    )
    assert "stories were told" in shown
    assert shown[0] == shown[-1] == "…"


def test_ranking_sums_signals_and_drops_what_is_unrelated():
    keywords = [(1, 10, 4.0), (2, 20, 3.9)]
    cosines = [(2, 21, 0.7), (1, 10, 0.3), (3, 30, 0.1)]
    ranked = rank({1: 2.0, 2: 2.0}, keywords, cosines, 0.2, 10)
    assert [(hit.note_id, hit.chunk_id) for hit in ranked] == [(2, 21), (1, 10)]


def test_harmless_inline_code_is_kept_as_it_is():
    assert inert("`Vec<String>` and `<img src=x>`") == "`Vec<String>` and `&lt;img src=x>`"
