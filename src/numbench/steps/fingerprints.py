"""Fingerprints: a hash of the syntax of each module that a step or a plug-in imports.

Stages depend on fingerprints and not on source files. So a comment reruns nothing, and a changed
statement reruns only the stages that import its module. Where `make same-results` has found that
a change moves no result, the changed code keeps the fingerprint that it had before.
"""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from numbench.io.errors import UserError
from numbench.io.files import digest_files, files_in, read_json
from numbench.io.paths import PACKAGE, built_in_methods
from numbench.steps.imports import (
    CHECKED_CHANGES,
    ImportedFiles,
    Package,
    module_name,
    read_source,
)

# By the name of a step or a plug-in: each new fingerprint, and the older one that it stands for.
CheckedChanges = dict[str, dict[str, str]]

_STEP_FILES = ("pipeline/steps/[a-z]*.py", "studies/*/steps/[a-z]*.py")
# These steps load every study through a registry, whose imports cannot be followed.
_VERBS_OF_ALL_CODE = ("validate", "score", "report")
# What a user's own method, encoding, loss, back end or task is built on.
_PUBLIC_PACKAGES = ("backends", "decoders", "encodings", "methods", "tasks", "text")


@dataclass(frozen=True)
class Code:
    """A copy of numbench's code. By default, the one that a stage is running."""

    package: Path = PACKAGE
    scripts: Path = PACKAGE.parents[1] / "stages"
    uses_checked_changes: bool = True

    def exact(self) -> Self:
        """Return the same code with fingerprints that every change moves, checked or not."""
        return replace(self, uses_checked_changes=False)

    def steps(self) -> list[str]:
        """Return the names of all steps, such as `train_numerals`: a verb, and what it acts on."""
        return sorted(self._step_files())

    def module_of(self, step: str) -> str:
        """Return the full name of a step's module."""
        return module_name(self.package, self._step_files()[step])

    def files_of_step(self, step: str) -> ImportedFiles:
        """Return the files that a step's fingerprint covers, with the script that starts it."""
        if _depends_on_all_code(step):
            return self._all_files()
        script = self.scripts / f"{step.partition('_')[0]}.py"
        return ImportedFiles(Package(self.package), [self.module_of(step)], [script])

    def files_of_module(self, module: str) -> ImportedFiles:
        """Return the files that the fingerprint of one of numbench's modules covers."""
        return ImportedFiles(Package(self.package), [module])

    def of_step(self, step: str) -> str:
        """Return the fingerprint of a step."""
        name = "package" if _depends_on_all_code(step) else step
        return self._fingerprint(name, self.files_of_step(step))

    def of_module(self, module: str) -> str:
        """Return the fingerprint of one of numbench's modules, with all that it imports."""
        return self._fingerprint(module, self.files_of_module(module))

    def of_method(self, name: str) -> str:
        """Return the fingerprint of a built-in method."""
        return self.of_module(f"numbench.methods.{name}")

    def of_encoding(self, name: str) -> str:
        """Return the fingerprint of a built-in encoding."""
        return self.of_module(f"numbench.encodings.{name}")

    def of_own_code(self, path: Path) -> str:
        """Return the fingerprint of a user's file or folder, with what it imports of numbench.

        It is made from the fingerprints of those modules, so a checked change leaves it as it was.
        """
        package = Package(self.package)
        digests, modules = [], set()
        for file in files_in(path):
            if file.suffix == ".py":
                source = read_source(file.read_bytes())
                digests.append(f"{file.name!a} {source.digest}")
                modules |= package.modules_named_by(source)
            else:
                digests.append(digest_files([file]))
        return _hash([*digests, *map(self.of_module, sorted(modules))]) + "\n"

    def fingerprints(self) -> dict[str, str]:
        """Return every fingerprint that the `code` stage writes, by the name of its file."""
        fingerprints = {step: self.of_step(step) for step in self.steps()}
        for name in built_in_methods(self.package):
            fingerprints[f"method_{name}"] = self.of_method(name)
        for name in _PUBLIC_PACKAGES:  # No stage depends on these: `make same-results` reads them.
            fingerprints[f"public_{name}"] = self.of_module(f"numbench.{name}")
        fingerprints["package"] = self._fingerprint("package", self._all_files())
        return fingerprints

    def _all_files(self) -> ImportedFiles:
        package = Package(self.package)
        return ImportedFiles(package, package.modules, self.scripts.glob("*.py"))

    def _step_files(self) -> dict[str, Path]:
        files: dict[str, Path] = {}
        for pattern in _STEP_FILES:
            for file in sorted(self.package.glob(pattern)):
                if file.stem in files:
                    raise UserError(
                        f"two steps are named {file.stem}: {files[file.stem]} and {file}. "
                        "Rename one."
                    )
                files[file.stem] = file
        return files

    def _fingerprint(self, name: str, files: ImportedFiles) -> str:
        """Hash the files with the name, since two modules that import each other have the same."""
        fingerprint = _hash([name, *sorted(files.digests)])
        if self.uses_checked_changes:
            fingerprint = oldest_fingerprint(fingerprint, read_json(self.package / CHECKED_CHANGES))
        return fingerprint + "\n"


def oldest_fingerprint(fingerprint: str, changes: CheckedChanges) -> str:
    """Return the fingerprint that this one stands for, through any chain of checked changes."""
    older = {new: old for of_one_name in changes.values() for new, old in of_one_name.items()}
    while fingerprint in older:
        fingerprint = older.pop(fingerprint)  # Popped, so that a cycle ends too.
    return fingerprint


def _depends_on_all_code(step: str) -> bool:
    return step.partition("_")[0] in _VERBS_OF_ALL_CODE


def _hash(lines: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()
