"""What must not leave the vault: private notes, all that comes of them, and sums of money."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from brain_daemon.core import findings, markdown, places
from brain_daemon.core.kill_entries import read_title
from brain_daemon.core.kills import Kill
from brain_daemon.core.proposals import Proposal
from brain_daemon.core.wording import plain
from brain_daemon.core.words import claim_id

_NO = ("", "false", "no", "off", "0", "n", "none", "null", "~")
_WIKILINK = re.compile(r"\[\[([^\[\]|#\n]+)")
_AMOUNT = r"[-+−]?\d(?:[\d,.'\u00a0]*\d)?(?: ?(?:k|m|bn|million|billion|thousand)\b)?"
_CURRENCY = r"(?:usd[ct]?|eur|gbp|chf|jpy|cad|aud|dollars?|euros?|pounds?|bucks|cents?)"
_MONEY = re.compile(
    rf"[-+−]?(?:[$€£¥₿]|\b{_CURRENCY}\b) ?{_AMOUNT}|(?<![\w.,]){_AMOUNT} ?(?:[$€£¥¢]|{_CURRENCY}\b)"
    r"|(?P<label>\b(?:cost|pnl|p&l|profit|loss|stake|balance|bankroll|revenue|salary|amount)s?"
    rf"[\"*]{{0,2}}(?: ?[:=<>]+\**| of| is| was)? ?\"?|\b(?:won|lost|even) (?=[-+]))"
    rf"(?>{_AMOUNT})(?! ?%)",
    re.I,
)


def is_yes(value: object) -> bool:
    """For `private:`, where a word that is not understood must hide and not show."""
    return str(value).strip().casefold() not in _NO


def without_money(text: str) -> str:
    return _MONEY.sub(lambda found: f"{found['label'] or ''}[amount]", text)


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
        return is_marked or self.is_linked_from(kill.why)

    def hides_cite(self, cite: str) -> bool:
        path, _, claim = cite.partition("#")
        return self.hides_path(path) or self.hides_claim(claim)

    def hides_proposal(self, item: Proposal) -> bool:
        about = item.subject
        named = [*item.claims, *about.get("members", ()), about.get("hypothesis"), about.get("id")]
        said = [about.get("claim"), *re.findall(r'"([^"]+)"', item.summary)]
        return (
            (self.is_drawn and bool(about.get("is_private")))
            or not self.claims.isdisjoint(named)
            or self.hides_path(str(about.get("path", "")))
            or any(self.hides_claim(text) for text in said if isinstance(text, str))
            or self.is_linked_from("\n".join([item.summary, *item.details]))
        )

    def is_linked_from(self, text: str) -> bool:
        """An entry of the lists that cites a private note is taken to come of it."""
        targets = {target.strip().removesuffix(".md") + ".md" for target in _WIKILINK.findall(text)}
        names = {_key(path).rpartition("/")[2] for path in self.paths} if targets else set()
        return any(self.hides_path(target) or _key(target) in names for target in targets)

    def shown_part(self, path: str, text: str) -> str:
        """Of a note that is not hidden. `text` has Unix line ends."""
        for block in (markdown.DISPROOF_BLOCK, markdown.HYPOTHESES_BLOCK):
            lines = markdown.block_content(text, block)
            if lines.strip() and self.claims:
                text = markdown.replace_block(text, block, "")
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
