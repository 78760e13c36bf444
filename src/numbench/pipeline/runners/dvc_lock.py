"""Write dvc.lock an entry at a time, and leave it as `dvc repro` would.

DVC parses and writes the whole file after each stage, which takes seconds once there are hundreds.
"""

import re
from pathlib import Path
from typing import Any

from dvc.stage.serialize import to_lockfile
from dvc.utils.serialize import dumps_yaml

from numbench.io.files import write_text

_LOCK = Path("dvc.lock")
_HEAD = "schema: '2.0'\nstages:\n"
# YAML's anchors are numbered through the whole file, and DVC's datasets follow the stages.
_REACHES_BEYOND_AN_ENTRY = re.compile(r"&id\d|^(?!schema:|stages:)\S", re.MULTILINE)


def record_stage(stage: Any) -> None:
    """Put a finished stage's entry in dvc.lock. The caller holds DVC's lock."""
    _, (entry,) = _split(dumps_yaml({"stages": to_lockfile(stage)}))
    head, entries = _split(_read())
    if head != _HEAD or _REACHES_BEYOND_AN_ENTRY.search("".join([*entries, entry])):
        stage.dump(update_pipeline=False)
        return
    by_name = {_name_of(each): each for each in [*entries, entry]}
    write_text(_LOCK, head + "".join(by_name.values()))
    stage.repo.scm_context.track_file(str(_LOCK))


def order_lock(names: list[str]) -> None:
    """Put the entries of dvc.lock, which are added as stages end, in the order of `dvc repro`."""
    text = _read()
    head, entries = _split(text)
    place = {name: at for at, name in enumerate(names)}
    entries.sort(key=lambda entry: place.get(_name_of(entry), len(place)))
    if (ordered := head + "".join(entries)) != text:
        write_text(_LOCK, ordered)


def _read() -> str:
    return _LOCK.read_text(encoding="utf-8") if _LOCK.exists() else ""


def _split(text: str) -> tuple[str, list[str]]:
    """Return what comes before the stages, and each stage's entry."""
    head, *entries = re.split(r"(?m)^(?=  \S)", text)
    return head, entries


def _name_of(entry: str) -> str:
    return entry.partition("\n")[0].strip().removesuffix(":")
