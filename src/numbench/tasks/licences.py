"""Which texts may be passed on. A reply can quote its question, so the same goes for it."""

import os
from collections.abc import Sequence
from pathlib import Path

from numbench.config.corpora import Source, read_sources
from numbench.io.paths import cache_folder, template
from numbench.tasks.opening import PUBLISHED
from numbench.tasks.registry import TASKS, is_generated, original_of

_OPEN_LICENCES = ("MIT", "CC BY 4.0")


def are_open(sources: Sequence[str]) -> bool:
    """Tell whether there are sources, and corpora.yaml gives each a licence for passing it on."""
    catalogue = _catalogue()
    licences = [catalogue[name].licence if name in catalogue else "" for name in sources]
    return bool(licences) and all(licence in _OPEN_LICENCES for licence in licences)


def is_public(task: str) -> bool:
    """Tell whether git may keep the replies to a task. It never may for a user's own."""
    return is_generated(task) or are_open(_sources_of(task))


def is_at_hand(task: str) -> bool:
    """Tell whether a built-in task can be opened with no download."""
    mirror, catalogue = os.environ.get("NUMBENCH_MIRROR"), _catalogue()
    folders = [cache_folder("downloads"), *([Path(mirror)] if mirror else [])]
    files = [Path(name, x.name) for name in _sources_of(task) for x in catalogue[name].files]
    return all(any((folder / file).is_file() for folder in folders) for file in files)


def _sources_of(task: str) -> list[str]:
    """Return the entries of corpora.yaml that a built-in task reads."""
    name = original_of(task) or task
    if name in PUBLISHED:
        return PUBLISHED[name].sources
    return [name] if name in TASKS and name in _catalogue() else []


def _catalogue() -> dict[str, Source]:
    return read_sources(template("corpora.yaml"))
