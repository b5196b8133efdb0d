"""Go through a folder of Claude Code transcripts, a line at a time."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from brain_daemon.core import transcripts
from brain_daemon.core.encoding import line_text
from brain_daemon.core.errors import UnreadableError
from brain_daemon.home import claude_folder
from brain_daemon.sources import json_lines
from brain_daemon.urgency import give_way

# A longer line holds a pasted file or an image, and is passed over.
MAX_LINE_BYTES = 2_000_000


class TranscriptFolder:
    def __init__(self, named: Path | None) -> None:
        self.folder = named or claude_folder() / "projects"
        self.faults: list[str] = []

    def files(self) -> list[Path]:
        try:
            next(self.folder.iterdir(), None)
        except OSError as error:
            raise UnreadableError(
                f"The transcripts in {self.folder} cannot be read ({error.strerror}). Name their "
                "folder with agents.transcripts."
            ) from error
        return sorted(self.folder.rglob("*.[jJ][sS][oO][nN][lL]"))

    def rows(self, path: Path) -> Iterator[dict[str, Any]]:
        """A file that cannot be read, or has no line that can, is noted among the faults."""
        is_empty, has_rows = True, False
        try:
            for line in json_lines.lines(path, MAX_LINE_BYTES):
                give_way()
                is_empty = is_empty and line is not None and not line_text(line).strip()
                if line and (row := transcripts.row_of(line)):
                    has_rows = True
                    yield row
        except OSError as error:
            self.faults.append(f"{path} was not read: {error.strerror}.")
        else:
            if not is_empty and not has_rows:
                self.faults.append(f"{path} was not read: a transcript is one JSON object a line.")
