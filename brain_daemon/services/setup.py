"""`init`: write the config, and add to the vault what it lacks. Safe to repeat."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from brain_daemon import files
from brain_daemon.core.data import Data
from brain_daemon.core.errors import UnavailableError
from brain_daemon.home import Home
from brain_daemon.models.ollama import Ollama, lacks
from brain_daemon.models.suite import Models
from brain_daemon.services import model_care
from brain_daemon.services.brain import off_loop
from brain_daemon.services.signals import Progress
from brain_daemon.settings import loading
from brain_daemon.settings.schema import BUILT_IN_EMBEDDER, Settings
from brain_daemon.vault import folder, template

PREFERRED_EMBEDDER = "nomic-embed-text"

# Given a role, the model that Ollama lacks for it and those that it has: one to use, or None.
Chooser = Callable[[str, str, list[str]], str | None]


@dataclass(frozen=True)
class Choices:
    vault: Path | None = None
    inbox: Path | None = None
    embed: str | None = None
    distil: str | None = None
    reason: str | None = None
    download: bool = True


class Setup(Data):
    home: str
    config: str
    config_changed: bool
    vault: str
    inbox: str
    added: list[str]
    models: dict[str, str]
    ollama_models: list[str] | None
    notices: list[str]


async def initialise(home: Home, choices: Choices, choose: Chooser, progress: Progress) -> Setup:
    is_first = not home.config.exists()
    given = {
        "vault.path": choices.vault,
        "inbox.path": choices.inbox,
        "models.embed": choices.embed,
        "models.distil": choices.distil,
        "models.reason": choices.reason,
    }
    changes = {key: str(value) for key, value in given.items() if value is not None}

    def settings_now() -> Settings:
        return loading.parse(loading.with_changes(home.config, changes), home.config)

    settings = settings_now()
    ollama = Ollama(settings.ollama)
    await ollama.probe()
    await ollama.close()
    if is_first:
        changes |= {"vault.path": str(settings.vault.path), "inbox.path": str(settings.inbox.path)}
        # Chosen once and written down: a change of embedder must never happen by itself.
        best = PREFERRED_EMBEDDER if ollama.has(PREFERRED_EMBEDDER) else BUILT_IN_EMBEDDER
        changes.setdefault("models.embed", best)
    notices = _offer_models(settings, ollama, choose, changes)
    settings = settings_now()

    home.create()
    added: list[str] = []
    try:
        if not is_first and choices.vault is None:
            # A new vault in the place of one that is merely away would empty the index.
            await off_loop(folder.require, settings.vault.path)
        added = await off_loop(template.add_missing, settings.vault.path)
        settings.inbox.path.mkdir(parents=True, exist_ok=True)
        if (is_first or choices.inbox) and (held := len(list(settings.inbox.path.glob("[!.]*")))):
            notices.append(
                f"The inbox already holds files or folders ({held}). The daemon and `sync` will "
                "move them all out of it, so name an empty folder if they should stay."
            )
    except UnavailableError as error:
        notices.append(str(error))
    changed = is_first or settings != loading.load(home.config)
    if changed:
        files.replace(home.config, loading.with_changes(home.config, changes).encode())
    notices += [
        f"{variable} is set, and wins over {key} in the config."
        for key, value in given.items()
        if value and (variable := f"BRAIN_{key.replace('.', '__').upper()}") in os.environ
    ]
    notices += await _download(settings, progress, wanted=choices.download)
    return Setup(
        home=str(home.root),
        config=str(home.config),
        config_changed=changed,
        vault=str(settings.vault.path),
        inbox=str(settings.inbox.path),
        added=added,
        models=settings.models.model_dump(include={"embed", "distil", "reason"}),
        ollama_models=ollama.installed,
        notices=notices,
    )


def _offer_models(
    settings: Settings, ollama: Ollama, choose: Chooser, changes: dict[str, str]
) -> list[str]:
    if ollama.installed is None:
        absent = (
            f"{ollama.fault}. Everything works without it, but for written summaries and answers."
        )
        return [absent] if ollama.fault else []
    writers = [
        name for name in ollama.installed if "embed" not in name and "minilm" not in name.lower()
    ]
    notices = []
    if settings.models.embed != BUILT_IN_EMBEDDER and not ollama.has(settings.models.embed):
        notices.append(f"{lacks(settings.models.embed)}, so search is by keywords until it does.")
    for role in ("distil", "reason"):
        wanted = getattr(settings.models, role)
        if ollama.has(wanted):
            continue
        if writers and (chosen := choose(role, wanted, writers)):
            changes[f"models.{role}"] = chosen
            continue
        instead = (
            f" To use one that it has: `brainctl init --{role}-model {writers[0]}`."
            if writers
            else ""
        )
        notices.append(f"{lacks(wanted)}.{instead}")
    return notices


async def _download(settings: Settings, progress: Progress, *, wanted: bool) -> list[str]:
    notices = []
    for missing in Models.from_settings(settings).missing:
        if missing.named_folder or not (wanted and settings.models.download):
            notices.append(f"Search and the kill check are limited: {missing.why_absent}.")
            continue
        try:
            await model_care.download(missing, progress)
        except UnavailableError as error:
            return [
                *notices,
                f"{error} Until then, search is by keywords and the kill check by wording.",
            ]
    return notices
