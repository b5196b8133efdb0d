"""The built-in models, pinned to a revision and to each file's hash, and where they are on disk."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from brain_daemon.core.errors import UnavailableError


@dataclass(frozen=True)
class PinnedFile:
    name: str
    size: int
    sha256: str


@dataclass(frozen=True)
class PinnedModel:
    role: str
    repo: str
    revision: str
    files: tuple[PinnedFile, ...]

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)


EMBEDDER = PinnedModel(
    "embedder",
    "Xenova/all-MiniLM-L6-v2",
    "751bff37182d3f1213fa05d7196b954e230abad9",
    (
        PinnedFile(
            "tokenizer.json",
            711_661,
            "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
        ),
        PinnedFile(
            "onnx/model.onnx",
            90_387_606,
            "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e",
        ),
    ),
)
JUDGE = PinnedModel(
    "judge",
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli",
    "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
    (
        PinnedFile(
            "tokenizer.json",
            8_656_646,
            "05402ffae6dd382a8491b1d29bfc139bec5d332662e86a026f433ce54c25c202",
        ),
        PinnedFile(
            "model.safetensors",
            368_877_646,
            "06d6fd89edd4f97816831626daafbdb0b029cf63bae8edc0bccab1d64e2e7707",
        ),
    ),
)
# Fetched only when there is a voice memo to transcribe.
SPEECH = PinnedModel(
    "speech",
    "openai/whisper-base",
    "e37978b90ca9030d5170a5c07aadb050351a65bb",
    (
        PinnedFile(
            "config.json", 1983, "a153c53883a6799b6f056b4a8d1a515c9926d03994682ba88a7616618d7da0c1"
        ),
        PinnedFile(
            "generation_config.json",
            3807,
            "444b3f636d2fff89dd9ecf549e2a085b61f7ff0fa0246d4628bac6a3b8cc9ba4",
        ),
        PinnedFile(
            "tokenizer.json",
            2_480_466,
            "27fc476bfe7f17299480be2273fc0608e4d5a99aba2ab5dec5374b4482d1a566",
        ),
        PinnedFile(
            "model.safetensors",
            290_403_936,
            "07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b",
        ),
    ),
)
RERANKER = PinnedModel(
    "reranker",
    "cross-encoder/ms-marco-MiniLM-L6-v2",
    "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    (
        PinnedFile(
            "tokenizer.json",
            711_396,
            "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66",
        ),
        PinnedFile(
            "model.safetensors",
            90_870_598,
            "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
        ),
    ),
)
BUILT_IN = {model.role: model for model in (EMBEDDER, JUDGE)}
BY_ROLE = BUILT_IN | {model.role: model for model in (SPEECH, RERANKER)}


def first_altered_file(model: PinnedModel, folder: Path) -> Path | None:
    """The first file in `folder` that is not the pinned one."""
    for file in model.files:
        with (folder / file.name).open("rb") as stream:
            if hashlib.file_digest(stream, "sha256").hexdigest() != file.sha256:
                return folder / file.name
    return None


class ModelFiles:
    """One model's files: in a folder that the owner named, else in the Hugging Face cache."""

    def __init__(self, model: PinnedModel, named_folder: Path | None = None) -> None:
        self.model = model
        self.named_folder = named_folder
        self.folder = named_folder or _cached_snapshot(model)
        self._verified = named_folder is None  # The cache is verified as it is downloaded.

    @property
    def present(self) -> bool:
        try:
            return all((self.folder / f.name).stat().st_size == f.size for f in self.model.files)
        except OSError:
            return False

    @property
    def why_absent(self) -> str:
        if self.named_folder is None:
            return f"the {self.model.role} is not downloaded yet (`brainctl sync` fetches it)"
        names = " and ".join(file.name for file in self.model.files)
        return (
            f"models.{self.model.role}_folder ({self.named_folder}) must hold {names} "
            f"of {self.model.repo}, revision {self.model.revision[:12]}"
        )

    def require(self) -> Path:
        """The folder, once it is known to hold the pinned files. May hash them, so it blocks."""
        if not self.present:
            raise UnavailableError(self.why_absent)
        if not self._verified:
            if altered := first_altered_file(self.model, self.folder):
                raise UnavailableError(f"{altered} is not the pinned file: {self.why_absent}")
            self._verified = True
        return self.folder


def _cached_snapshot(model: PinnedModel) -> Path:
    # The hub's own look-up would import an HTTP client into a daemon that never needs one.
    from huggingface_hub.constants import HF_HUB_CACHE

    repo_folder = "models--" + model.repo.replace("/", "--")
    return Path(HF_HUB_CACHE) / repo_folder / "snapshots" / model.revision
