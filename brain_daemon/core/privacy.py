"""What must not leave the vault: private notes, all that comes of them, and sums of money."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import zip_longest
from urllib.parse import unquote

from brain_daemon.core import findings, markdown, places
from brain_daemon.core.kill_entries import read_title
from brain_daemon.core.kills import Kill
from brain_daemon.core.proposals import Matter, Proposal
from brain_daemon.core.wording import plain
from brain_daemon.core.words import claim_id

_NO = ("", "false", "no", "off", "0", "n", "none", "null", "~")
_LINK = re.compile(r"\[\[([^\[\]|#\n]+)|\]\(<?([^()#>\n]+\.md)")
_BOLD = re.compile(r"\*\*(.+)\*\*")
_PRIVATE_BULLET = re.compile(r"\s*[-*+] +\**private\**:\**\s*(\w*)", re.I)
_DIGITS = r"[-+−]?\d(?:(?:[\d,.'\u00a0\u202f]| (?=\d{3}\b))*\d)?"
_AMOUNT = rf"{_DIGITS}(?: ?(?:k|m|bn|million|billion|thousand)\b)?"
_CURRENCY = r"(?:usd[ct]?|eur|gbp|chf|jpy|cad|aud|dollars?|euros?|pounds?|bucks|cents?)"
_LABEL = r"(?:cost|pnl|p&l|profit|loss|stake|balance|bankroll|revenue|salary|amount)s?(?:_usd)?"
_MONEY = re.compile(
    rf"[-+−]?(?:[$€£¥₿]|\b{_CURRENCY}\b) ?{_AMOUNT}"
    rf"|(?<![\w.,]){_AMOUNT} ?(?:[$€£¥¢]|(?:{_CURRENCY}|btc|eth|sats)\b(?! ?\d))"
    rf"|(?P<label>\b{_LABEL}[\"*]{{0,2}}(?: ?[:=<>]+\**| of| is(?: now)?| was)? {{0,8}}\"?"
    rf"|\b(?:won|lost|even) (?=[-+]))(?>{_AMOUNT})(?! ?%)",
    re.I,
)


def is_yes(value: object) -> bool:
    """For `private:`, where a word that is not understood must hide and not show."""
    return str(value).strip().casefold() not in _NO


def without_money(text: str) -> str:
    return _MONEY.sub(lambda found: f"{found['label'] or ''}[amount]", text)


def marked_entries(text: str) -> Iterator[str]:
    """The ids of a list's entries that have `- private: true` under their heading."""
    shape = markdown.outline(text)
    for heading, following in zip_longest(shape.headings, shape.headings[1:]):
        below = shape.lines[heading.line : following.line if following else None]
        if any((found := _PRIVATE_BULLET.match(line)) and is_yes(found[1]) for line in below):
            yield claim_id(read_title(heading.text)[0])


def _key(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold().strip("/")


def is_in(path: str, folders: Iterable[str]) -> bool:
    return any(f"{_key(path)}/".startswith(f"{_key(folder)}/") for folder in folders)


@dataclass(frozen=True)
class Veil:
    """With no arguments it hides nothing."""

    folders: tuple[str, ...] = ()
    paths: frozenset[str] = frozenset()
    claims: frozenset[str] = frozenset()  # Any that a private note had a part in.
    is_drawn: bool = False  # Then it also hides what is marked private in its own right.

    def hides_path(self, path: str) -> bool:
        return path in self.paths or is_in(path, self.folders)

    def hides_note(self, path: str) -> bool:
        """The brain's own pages, and stray copies of its lists, mix private and public lines."""
        return self.hides_path(path) or (places.never_counts(path) and path not in places.LISTS)

    def hides_claim(self, text: str) -> bool:
        return claim_id(text) in self.claims

    def hides_finding(self, finding: findings.Finding) -> bool:
        is_marked = is_yes(finding.fields.get("private", "")) or self.hides_path(places.FINDINGS)
        return is_marked or self.is_linked_from(finding.text)

    def hides_kill(self, kill: Kill) -> bool:
        is_marked = kill.id in self.claims or self.hides_path(places.KILL_LIST)
        return is_marked or self.is_linked_from(
            "\n".join([kill.why, *kill.watch, *kill.like, *kill.unlike])
        )

    def hides_cite(self, cite: str) -> bool:
        path, _, claim = cite.partition("#")
        return self.hides_path(path) or self.hides_claim(claim)

    def hides_proposal(self, item: Proposal, *, lessons_too: bool = True) -> bool:
        about, is_unread = item.subject, lessons_too and item.kind == Matter.LESSON
        named = [*item.claims, *about.get("members", ()), about.get("hypothesis"), about.get("id")]
        said = [about.get("claim"), *re.findall(r'"([^"]+)"', item.summary)]
        return (
            (self.is_drawn and bool(is_unread or about.get("is_private")))
            or not self.claims.isdisjoint(named)
            or any(map(self.hides_path, [str(about.get("path", "")), *about.get("paths", ())]))
            or any(self.hides_claim(text) for text in said if isinstance(text, str))
            or self.is_linked_from("\n".join([item.summary, *item.details]))
        )

    def is_linked_from(self, text: str) -> bool:
        """An entry of the lists that cites a private note is taken to come of it."""
        for wiki, plain_link in _LINK.findall(text) if self.paths or self.folders else ():
            target = re.sub(r"^(?:\.*/)+", "", unquote(wiki or plain_link).strip(" \\"))
            ending = f"/{_key(target).removesuffix('.md')}.md"
            if self.hides_path(target) or any(f"/{_key(p)}".endswith(ending) for p in self.paths):
                return True
        return False

    def shown_part(self, path: str, text: str) -> str:
        """Of a note that is not hidden. `text` has Unix line ends."""
        if self.claims and markdown.block_content(text, markdown.DISPROOF_BLOCK).strip():
            text = markdown.replace_block(text, markdown.DISPROOF_BLOCK, "")
        if listed := markdown.block_content(text, markdown.HYPOTHESES_BLOCK):
            kept = (
                item
                for item in re.split(r"(?m)^(?=- )", listed)
                if not self.is_linked_from(item)
                and not any(map(self.hides_heading, _BOLD.findall(item)))
            )
            text = markdown.replace_block(text, markdown.HYPOTHESES_BLOCK, "".join(kept).strip())
        if path not in (places.FINDINGS, places.KILL_LIST):
            return text
        shape, dropped = markdown.outline(text), set[int]()
        for at, heading in enumerate(shape.headings):
            later = (h.line for h in shape.headings[at + 1 :] if h.level <= heading.level)
            if self.hides_heading(heading.text):
                dropped.update(range(heading.line, next(later, len(shape.lines))))
        return "\n".join(line for at, line in enumerate(shape.lines) if at not in dropped)

    def hides_passage(self, path: str, heading: str) -> bool:
        """`heading` is a chunk's trail of them."""
        is_a_list = path in (places.FINDINGS, places.KILL_LIST)
        return is_a_list and any(map(self.hides_heading, [heading, *heading.split(" › ")]))

    def hides_heading(self, heading: str) -> bool:
        return self.hides_claim(plain(heading)) or self.hides_claim(read_title(heading)[0])


NO_VEIL = Veil()
