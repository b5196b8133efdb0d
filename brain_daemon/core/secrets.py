"""Find secrets by their shape or by their label, and blank them."""

import re
from functools import lru_cache
from typing import Any

_LABEL = (
    r"pass(?:word|wd|phrase)|(?<=_)pass|pwd|secret(?:[ _-]?(?:access[ _-]?)?key)?|token"
    r"|(?:api|access|private|signing|encryption|wallet)[ _-]?key"
)
_SECRET_KEY_NAME = re.compile(rf"(?:{_LABEL}|mnemonic|seed[ _-]?phrase|authorization)$", re.I)
# No seed list has these common words, and any twelve words of prose nearly always have one.
_SEED_WORD = (
    r"(?:\d{1,2}[.)] ?)?(?!(?:the|and|for|are|was|not|your|from|password)\b)"
    r"[a-z]{3,8}\b(?! ?[:=])"
)
_SHAPES = {
    "private key": r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----"
    r"(?:(?s:.){0,8000}?-----END [A-Z ]*-----|(?:\s+[A-Za-z0-9+/=]{16,})*)",
    "AWS key": r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    "GitHub token": r"\b(?:gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{22,})",
    "API key": r"\b(?:sk-(?=[\w-]{0,80}[\dA-Z])[\w-]{20,}|[sr]k_(?:live|test)_\w{16,}|whsec_\w{24,}"
    r"|AIza[\w-]{35}|(?:hf|npm)_[A-Za-z0-9]{30,}|glpat-[\w-]{20,}|pypi-AgE[\w-]{40,}"
    r"|SG\.[\w-]{20,}\.[\w-]{30,}|[xyz]prv[A-Za-z0-9]{100,})",
    "Slack token": r"\bxox[abeprs]-[\w-]{10,}",
    "Telegram token": r"(?<!\d)\d{8,10}:AA[\w-]{32,}",
    "JWT": r"(?<![\w-])eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}",
    "webhook": r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/"
    r"(?P<value>[\w/-]{20,})",
    "password": r"://[^\s/:@]{0,100}:(?P<value>[^\s/]{1,200})@",
    "token": r"(?i:\bbearer|\bauthorization: *basic) +(?P<value>(?=\S{0,60}[\d=])[\w.~+/=-]{16,})",
    "URL secret": r"[?&](?i:key|sig|signature|auth|x-amz-signature)=(?P<value>[\w%.~+/=-]{16,})",
    "seed phrase": r"(?i:(?:mnemonic|(?:seed|recovery)[ _-]?(?:phrase|words)|seed(?=[\"']?\s*[:=]))"
    rf"(?: is)?[\"'`*:=|\s]{{1,12}}(?P<value>{_SEED_WORD}(?:,?\s{{1,3}}{_SEED_WORD}){{11,23}}))",
    # 64 hex digits alone are as likely a market's id or a transaction's hash, so need a label.
    "wallet key": r"(?i:priv(?:ate)?[ _-]?key|wallet[ _-]?key|\bpk\b|_pk\b)(?s:.){0,30}?"
    r"(?P<value>(?:0x)?[0-9a-fA-F]{64})\b",
}
_PATTERNS = [(kind, re.compile(pattern)) for kind, pattern in _SHAPES.items()]
_LABELLED = re.compile(
    rf"(?P<label>{_LABEL})[\"'*]{{0,2}}[ \t]{{0,30}}(?P<joint>=>|:=|[:=|]| is\b:?)\*{{0,2}}"
    r"(?P<gap>[ \t]{0,30}\n{0,2}[ \t]{0,8})"
    r"(?:(?P<quote>[\"'`])(?P<quoted>(?:(?!(?P=quote)).){4,200})(?P=quote)"
    r"|(?P<bare>[^\s\"'`|]\S{3,}))",
    re.I,
)
# After a label that opens its line, the whole line is the password, spaces and all.
_PASSWORD_LINE = re.compile(
    r"(?im)^[-*> \t]{0,8}pass(?:word|phrase)\**[ \t]?[:=]\**[ \t]+"
    r"(?![\[$\"'`])(?P<value>\S+ \S.{0,100})$"
)
_REDACTED = "[redacted"


def redact(text: str) -> tuple[str, int]:
    """The text with each secret replaced by `[redacted KIND]`, and how many there were."""
    before = text.count(_REDACTED)
    for kind, pattern in _PATTERNS:
        group = "value" if "value" in pattern.groupindex else 0
        text = pattern.sub(lambda found, k=kind, g=group: _blank(found, g, k), text)  # type: ignore[misc]
    text = _PASSWORD_LINE.sub(lambda found: _blank(found, "value", "secret"), text)
    text = _LABELLED.sub(_blank_labelled, text)
    return text, max(0, text.count(_REDACTED) - before)


def redacted(text: str) -> str:
    return redact(text)[0]


def redact_json(value: Any, key: str = "") -> Any:
    """Blank secrets in every nested string, and all text under a key such as `password`."""
    if isinstance(value, dict):
        is_secret = bool(_SECRET_KEY_NAME.search(key))
        return {
            _redacted_name(name): redact_json(inner, key if is_secret else name)
            for name, inner in value.items()
        }
    if isinstance(value, list):
        return [redact_json(inner, key) for inner in value]
    if not isinstance(value, str):
        is_a_pin = type(value) is int and value > 999 and "pass" in key.lower()
        return f"{_REDACTED} secret]" if is_a_pin and _SECRET_KEY_NAME.search(key) else value
    named = _SECRET_KEY_NAME.search(key)
    if named and value and (named.group().lower() != "token" or _looks_random(value)):
        return f"{_REDACTED} secret]"
    return redacted(value)


def _redacted_name(name: str) -> str:
    return _remembered(name) if len(name) <= _REMEMBERED_CHARS else redacted(name)


_REMEMBERED_CHARS = 64
_remembered = lru_cache(1024)(redacted)  # Each line of a bot's log has the same names.


def _blank(found: re.Match[str], group: str | int, kind: str) -> str:
    start, end = found.span(group)
    return (
        f"{found.string[found.start() : start]}{_REDACTED} {kind}]{found.string[end : found.end()]}"
    )


def _blank_labelled(found: re.Match[str]) -> str:
    group = "quoted" if found["quote"] else "bare"
    value = found[group]
    is_password = found["label"].lower().startswith("p") and "key" not in found["label"].lower()
    is_adjacent = found["joint"] != "|" and "\n" not in found["gap"]
    if is_password:
        # "password: hunter" is one; "the password is stored in 1Password" is prose.
        rest_of_line = found.string[found.end() : found.end() + 2]
        stands_alone = "is" not in found["joint"] and not re.match(r" [a-z]", rest_of_line)
        is_word = not found["quote"] and (value.rstrip(".,;:").isalpha() or set(value) <= set("-:"))
        secret = (is_adjacent and stands_alone) or not is_word
    else:
        secret = _looks_random(value) or (is_adjacent and found["joint"] == "=" and len(value) >= 8)
    is_placeholder = value.startswith((_REDACTED, "${", "{{", "os.environ", "process.env"))
    return _blank(found, group, "secret") if secret and not is_placeholder else found.group()


def _looks_random(value: str) -> bool:
    # In a trader's notes "token: 0x…" is a contract's address, and "token: 4571…" an outcome's id.
    if re.fullmatch(r"(?:0x[0-9a-fA-F]{40}|\d+)\W*", value):
        return False
    has_digit = any(character.isdigit() for character in value)
    mixed_case = len(re.findall(r"[a-z][A-Z]", value)) >= 3
    return len(value) >= 12 and (has_digit or mixed_case) and "://" not in value
