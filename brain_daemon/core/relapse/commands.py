"""Put a shell command into the form in which the kill check reads it."""

import re

from brain_daemon.core import places

# One command of a chain or a script: up to a separator that is in no quotes and no here-document.
_COMMAND = re.compile(
    r"""(?:<<-? *['"]?(?P<end>\w+).*?^\s*(?P=end)$"""
    r"""|'[^']*'|"(?:\\.|[^"\\])*+"|\\.|(?!&&|\|\|)[^;\n])++""",
    re.S | re.M,
)
_BRAINCTL = re.compile(r"\s*(?:\w+=\S*\s+)*(?:\S*/)?brainctl\s")


def as_text(command: str) -> str:
    """Return a command without its parts that only speak to the brain or touch its lists."""
    parts = [found[0].strip("&| \n") for found in _COMMAND.finditer(command)]
    kept = [part for part in parts if part and not _is_about_the_lists(part)]
    text = command.strip() if len(kept) == len(list(filter(None, parts))) else "\n".join(kept)
    return f"~~~\n{text}\n~~~" if "\n" in text else text


def _is_about_the_lists(part: str) -> bool:
    is_a_heredoc = "<<" in part.partition("\n")[0]
    named_in = part.partition("\n")[0] if is_a_heredoc else part
    return bool(_BRAINCTL.match(part)) or places.names_a_list(named_in.partition(" #")[0])
