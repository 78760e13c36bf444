"""Record which changed steps and plug-ins gave the same outputs in the two runs of same_results.py.

A fingerprint is checked if every stage that depends on it ran on both sides, and wrote the same
files. Both fingerprints are read from what the runs wrote, however each commit computes them.
"""

import json
import re
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from dvc.repo import Repo

from numbench.io.files import files_in, read_json, write_json
from numbench.io.paths import ENCODING_FINGERPRINTS, FINGERPRINTS
from numbench.steps.fingerprints import CheckedChanges, oldest_fingerprint

# The keys of a provenance record that tell of the occasion or the machine, and not of the code.
_OF_THE_OCCASION = {"commit", "date", "kernels", "seconds", "versions"}
# These cover the models' dates too, and so always differ. The models themselves are compared.
_HASHES_OF_MODELS = Path("data/transfers")
_TRAINED_MODEL = re.compile(r"seed\d+")  # Its `revision` is such a hash.


class Change(NamedTuple):
    """The fingerprint of a step or a plug-in, in the commit and in the working tree."""

    name: str
    old: str
    new: str


class _Stage(NamedTuple):
    fingerprints: dict[str, str]  # Those that it depends on, by the name of a step or a plug-in.
    outputs: set[Path]
    has_run: bool


def find_checked_changes(before: Path, after: Path, unchecked: Collection[str]) -> list[Change]:
    """Return the changes that moved no output, apart from `unchecked`. Print those that did."""
    old_stages, new_stages = _read_stages(before), _read_stages(after)
    changes: dict[str, Change] = {}
    not_run = set(unchecked)
    differing: defaultdict[str, list[str]] = defaultdict(list)
    for address, stage in new_stages.items():
        old = old_stages.get(address)
        if old is None or not (old.has_run and stage.has_run):
            not_run.update(stage.fingerprints)
            continue
        is_same = old.outputs == stage.outputs and all(
            _has_same_files(before / output, after / output)
            for output in stage.outputs
            if output.parent != _HASHES_OF_MODELS
        )
        for name, fingerprint in stage.fingerprints.items():
            if not is_same:
                differing[name].append(address)
            elif name in old.fingerprints:
                changes[name] = Change(name, old.fingerprints[name], fingerprint)
    for name, addresses in sorted(differing.items()):
        print(f"{name} is not recorded as checked: {addresses[0]} wrote other files.")
    return [changes[name] for name in sorted(changes.keys() - not_run - differing.keys())]


def record_checked_changes(changes: list[Change], path: Path) -> None:
    """Add the changes to the record at `path`, each with the oldest fingerprint of its chain.

    A fingerprint that already stands for another keeps it, since workspaces have stored that one.
    """
    record: CheckedChanges = read_json(path)
    added = []
    for name, old, new in changes:
        oldest = oldest_fingerprint(old, record)
        if oldest != new and oldest_fingerprint(new, record) == new:
            record.setdefault(name, {})[new] = oldest
            added.append(name)
    if added:
        write_json(path, dict(sorted(record.items())))
        print(f"Recorded as checked, in {path}: {', '.join(added)}. Commit it with the change.")


def _read_stages(workspace: Path) -> dict[str, _Stage]:
    """Return all of a workspace's stages by their DVC addresses, whether or not they have run."""
    with Repo(str(workspace)) as repo:
        return {
            stage.name: _Stage(
                _fingerprints_of(workspace, [Path(each.def_path) for each in stage.deps]),
                {Path(each.def_path) for each in stage.outs},
                has_run=all(each.hash_info for each in stage.outs),
            )
            for stage in repo.index.stages
        }


def _fingerprints_of(workspace: Path, dependencies: list[Path]) -> dict[str, str]:
    """Return the fingerprints of numbench's code that a stage's dependencies hold.

    That of the whole package is left out. It also covers what no stage of this workspace runs, and
    its stages are cheap. Those of the public packages, on which users' own code is built, are added
    for every other stage, since any of them can be the one that shows a change there.
    """
    found: dict[str, str] = {}
    for dependency in dependencies:
        if not (file := workspace / dependency).is_file():
            continue
        if dependency.parent == FINGERPRINTS:
            found[file.name] = file.read_text()
        elif dependency.parent == ENCODING_FINGERPRINTS:
            found[f"encoding_{file.name}"] = file.read_text()
        elif dependency.is_relative_to("data/decoders") and file.suffix == ".json":
            sources = read_json(file).get("sources", {})
            found |= {name: x for name, x in sources.items() if name.startswith("numbench.")}
    whole_package = [file.read_text() for file in files_in(workspace / FINGERPRINTS / "package")]
    found = {name: text for name, text in found.items() if text not in whole_package}
    if found:
        found |= {x.name: x.read_text() for x in (workspace / FINGERPRINTS).glob("public_*")}
    return {name: text.strip() for name, text in found.items()}


def _has_same_files(before: Path, after: Path) -> bool:
    """Return whether two outputs are the same, but for when and by which commit they were made.

    Unlike a result, an output may gain nothing: workspaces that keep the old one would lack it.
    """
    old, new = (
        {file.relative_to(output): file for file in files_in(output)} for output in (before, after)
    )
    return old.keys() == new.keys() and all(_content(old[x]) == _content(new[x]) for x in old)


def _content(file: Path) -> Any:
    """Return a file's bytes, or its records without the keys that differ between any two runs."""
    if file.match("provenance*.json"):
        return _without_occasion(read_json(file))
    if file.name == "replies.jsonl":  # Each line has its provenance in it.
        return [_without_occasion(json.loads(line)) for line in file.read_bytes().splitlines()]
    return file.read_bytes()


def _without_occasion(record: Any) -> Any:
    if not isinstance(record, dict):
        return record
    is_trained = _TRAINED_MODEL.fullmatch(str(record.get("model")))
    left_out = _OF_THE_OCCASION | {"revision"} if is_trained else _OF_THE_OCCASION
    return {key: _without_occasion(x) for key, x in record.items() if key not in left_out}
