"""Have the speech model at hand, or say what it waits for."""

import sys
from importlib.util import find_spec

from brain_daemon.core.errors import UnavailableError
from brain_daemon.core.words import text_hash
from brain_daemon.models.catalog import SPEECH, ModelFiles
from brain_daemon.services import model_care
from brain_daemon.services.brain import Brain
from brain_daemon.services.signals import Progress

_INSTALL = (
    "transcribing needs the voice extra: run "
    f"`{sys.executable} -m pip install faster-whisper safetensors`"
)


async def model_options(brain: Brain, progress: Progress) -> dict[str, str]:
    if not (find_spec("faster_whisper") and find_spec("safetensors")):
        raise UnavailableError(_INSTALL)
    folder, files = brain.settings.models.speech_folder, ModelFiles(SPEECH)
    if folder and not folder.is_dir():
        raise UnavailableError(f"models.speech_folder ({folder}) is no folder")
    async with brain.locks["download"]:
        if folder is None and not files.present:
            if not brain.settings.models.download:
                raise UnavailableError(
                    f"{SPEECH.repo} is needed: set models.download or models.speech_folder"
                )
            await model_care.download(files, progress)
    model = str(folder or files.folder)
    return {"model": model, "converted": str(brain.home.speech / text_hash(model)[:12])}
