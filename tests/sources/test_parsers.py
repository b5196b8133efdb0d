"""What holds for every input to the project's own readers of files."""

import plistlib
from email.message import EmailMessage

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brain_daemon.core.encoding import line_text
from brain_daemon.core.errors import ConfigError
from brain_daemon.settings import loading
from brain_daemon.settings.schema import Settings
from brain_daemon.sources import json_lines, links
from brain_daemon.sources.kinds import imap, imessage
from tests.sources import samples
from tests.support.generated import NAMES, PHRASES, joined
from tests.support.readers import items

few = settings(max_examples=30)
KEYS = (
    [
        f"{table}.{key}"
        for table, field in Settings.model_fields.items()
        for key in getattr(field.annotation, "model_fields", ["a"])
    ]
    + [f"bots.a.{key}" for key in ("log", "fields.pnl", "key")]
    + ["sources.a.location"]
)
VALUES = """0 -1 1e999 nan true "" "~x/" "/\\u0000" "1,5" "http://[" "imap://[" "../a" [] [1]
    [[]] {} {a=1} 2026-04-22""".split()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("parsers")


@few
@given(
    st.lists(PHRASES, min_size=2, max_size=5),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_lines_come_whole_or_not_at_all(folder, phrases, encoding, end):
    written = [f"{phrase}{'x' * 99 * ('fees' in phrase)}" for phrase in phrases]
    (path := folder / "a.jsonl").write_bytes("".join(w + end for w in written).encode(encoding))
    read = [line and line_text(line) for line in json_lines.lines(path, 99)]
    assert read == [None if "fees" in line else f"{line}\n" for line in written]


@few
@given(
    st.lists(st.tuples(PHRASES, PHRASES), min_size=1, max_size=3),
    st.sampled_from(["utf-8", "cp1252"]),
    st.sampled_from(["base64", "quoted-printable"]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_a_mailbox_reads_back_in_any_charset_and_transfer_encoding(
    folder, mails, charset, cte, end
):
    def written(subject, body):
        message = EmailMessage()
        message["Subject"] = subject
        message.set_content(body, charset=charset, cte=cte)
        return message.as_string()

    mailbox = samples.mbox(*(written(*mail) for mail in mails))
    (path := folder / "a.mbox").write_bytes(mailbox.replace("\n", end).encode())
    found, faults = items("mail", path)
    assert ([(item.fields["subject"], item.text) for item in found], faults) == (mails, [])


@few
@given(joined([*"&-é受+/,😀a \t"]))
def test_an_imap_folders_name_survives_the_wire(name):
    wire = imap._to_wire(name)
    assert (wire.isascii(), imap._from_wire(wire)) == (True, name)


@few
@given(PHRASES, st.sampled_from([1, 30, 20_000]), st.binary(max_size=9))
def test_an_archived_imessage_reads_back_at_any_length(words, times, after):
    size = len(data := (words * times).encode())
    mark, width = (b"", 1) if size < 128 else (b"\x81", 2) if size < 2**15 else (b"\x82", 4)
    body = b"\x04streamtyped NSString\x01\x94\x84\x01+" + mark + size.to_bytes(width, "little")
    assert imessage._archived_text(body + data + after) == words * times


@few
@given(
    st.lists(NAMES.map("https://example.org/{}?a=b".format), min_size=1, max_size=4, unique=True),
    st.sampled_from(["{}", "- {}", "1. <{}>", "* [A page]({})", "# Later\n\n {} "]),
    st.sampled_from([plistlib.FMT_XML, plistlib.FMT_BINARY]),
)
def test_links_read_back_from_a_list_or_a_shortcut(urls, form, kind):
    listed = "\n".join(map(form.format, urls))
    assert (links.only_links(listed), links.only_links(f"{listed}\nSee these.")) == (urls, [])
    assert links.read_shortcut(links.write_shortcut(urls[0])).links == urls[:1]
    assert links.read_webloc(plistlib.dumps({"URL": urls[0]}, fmt=kind)).links == urls[:1]


@few
@given(st.dictionaries(st.sampled_from(KEYS), st.sampled_from(VALUES), min_size=1, max_size=12))
def test_any_config_loads_or_is_refused_by_the_name_of_a_key(folder, stated):
    text = "\n".join(f"{key} = {value}" for key, value in stated.items())
    said = text
    try:
        loading.parse(text, folder / "config.toml")
    except ConfigError as error:
        said = str(error)
    assert any(".".join(key.split(".")[:2]) in said for key in stated)
