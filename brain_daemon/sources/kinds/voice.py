"""Voice memos, transcribed on this machine. It needs the `voice` extra."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import av
from faster_whisper import WhisperModel

from brain_daemon.core.errors import UnavailableError
from brain_daemon.sources.items import Item, Source, UnreadableError
from brain_daemon.sources.sniffing import AUDIO


def read(source: Source) -> Iterator[Item]:
    return source.each_file(_file, *(f"*{suffix}" for suffix in AUDIO))


@cache
def _model(named: str, converted: str) -> WhisperModel:
    folder = Path(named if (Path(named) / "model.bin").exists() else converted)
    try:
        if not folder.exists():
            from brain_daemon.sources import whisper_weights

            whisper_weights.convert(Path(named), folder)
        return WhisperModel(str(folder), "cpu", compute_type="int8", local_files_only=True)
    except Exception as error:  # The memo is not at fault, so it waits.
        raise UnavailableError(f"the speech model in {named} does not load ({error})") from error


def _file(source: Source, path: Path) -> Iterator[Item]:
    try:
        recorded = _recorded(path)
        model = _model(source.options["model"], source.options["converted"])
        # Without the filter, Whisper makes up words for silence.
        segments, _ = model.transcribe(
            str(path), source.option("language", "") or None, vad_filter=True, temperature=0
        )
    except av.FFmpegError as error:
        raise UnreadableError(
            f"it is no recording that can be played ({error.strerror})"
        ) from error
    said = []
    for segment in segments:
        said.append(segment.text.strip())
        source.keep_alive()
    if not (text := " ".join(said).strip()):
        raise UnreadableError("no speech was heard in it")
    with path.open("rb") as stream:
        key = hashlib.file_digest(stream, "sha256").hexdigest()
    yield from Item(key, "voice", text, recorded, text, fields={"file": path.name}).in_parts()


def _recorded(path: Path) -> datetime:
    with av.open(str(path)) as container:
        if not container.streams.audio:
            raise UnreadableError("it has no sound")
        with suppress(KeyError, ValueError):
            return datetime.fromisoformat(container.metadata["creation_time"])
    return datetime.fromtimestamp(path.stat().st_mtime, UTC)
