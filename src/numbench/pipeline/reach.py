"""Find the statements of numbench that some code can run, by following the names that it uses.

A function or a class is reached as a whole. Importing a module reaches only those of its
statements that can do more than define a name.
"""

import hashlib
import sys
from collections import defaultdict, deque
from collections.abc import Iterable
from pathlib import Path

from numbench.pipeline.statements import Source, Statement, read_source

# Code that uses one of these can read any function's annotations.
_READERS_OF_ANNOTATIONS = {
    *("__annotations__", "get_annotations", "get_type_hints", "validate_call"),
    *("singledispatch", "singledispatchmethod", "jit"),
}


class Package:
    """numbench's files, each read once. Make a new one to see an edit."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._files: dict[str, Path | None] = {}
        self._contents: dict[Path, bytes] = {}
        self._listings: dict[Path, set[str]] = {}

    def file_of(self, module: str) -> Path | None:
        """Return the file of a module or a package of numbench, if there is one of that name."""
        if module not in self._files:
            path = self.folder.joinpath(*module.split(".")[1:])
            tried = (path / "__init__.py", path.with_name(f"{path.name}.py"))
            is_ours = module.partition(".")[0] == "numbench"
            self._files[module] = next(filter(Path.is_file, tried), None) if is_ours else None
        return self._files[module]

    def content(self, file: Path) -> bytes:
        if file not in self._contents:
            self._contents[file] = file.read_bytes()
        return self._contents[file]

    def files_beside(self, file: Path, names: frozenset[str]) -> list[Path]:
        """Return the files with one of these names, such as templates, in a module's folder."""
        if (folder := file.parent) not in self._listings:
            self._listings[folder] = {path.name for path in folder.iterdir()}
        named = (folder / name for name in sorted(self._listings[folder] & names))
        return list(filter(Path.is_file, named))


class Reach:
    """All that some files and some modules of numbench, each taken as a whole, can run."""

    def __init__(
        self,
        package: Package,
        files: Iterable[Path] = (),
        modules: Iterable[str] = (),
        verbatim: bool = False,
    ) -> None:
        self._package, self._verbatim = package, verbatim
        self._roots = sorted(files), sorted(modules)
        self._sources: dict[str, Source] = {}  # By a module's name, or by another file's path.
        self._files: dict[str, Path] = {}
        self._definers: dict[str, dict[str, list[int]]] = {}
        self._reached: defaultdict[str, set[int]] = defaultdict(set)
        self._waiting: deque[tuple[str, str]] = deque()
        self._followed: set[tuple[str, str]] = set()
        self._on_import: dict[str, None] = {}  # Libraries, and our own side effects, in order.
        self._of_libraries: set[str] = set()  # Any of these can be a module that acts on import.
        self.data: set[Path] = set()
        for file in self._roots[0]:
            if file.suffix == ".py":
                self._open(str(file), file, read_source(package.content(file)))
                self._waiting.append((str(file), "*"))
            else:
                self.data.add(file)
        for module in self._roots[1]:
            self._import(module)
            self._reach_own_statements(module)
        while self._waiting:
            if (use := self._waiting.popleft()) not in self._followed:
                self._followed.add(use)
                self._follow(*use)

    def statements(self) -> dict[Path, list[Statement]]:
        """Return each file that is imported, with those of its statements that are reached."""
        return {self._files[key]: self._reached_in(key) for key in self._sources}

    def fingerprint(self) -> str:
        """Hash what is reached. Folders outside the package are left out, so all copies agree."""
        uses = {part for _, name in self._followed for part in name.split(".")}
        if uses & _READERS_OF_ANNOTATIONS and not self._verbatim:
            return Reach(self._package, *self._roots, verbatim=True).fingerprint()
        lines = [
            f"{self._label(key)!a} {' '.join(each.digest for each in reached)}"
            for key in self._sources
            if (reached := self._reached_in(key))
        ]
        for file in self.data:
            lines.append(f"{file.name!a} {hashlib.sha256(self._package.content(file)).hexdigest()}")
        text = "\n".join([*sorted(lines), *self._on_import, *sorted(self._of_libraries)])
        return hashlib.sha256(text.encode()).hexdigest() + "\n"

    def _label(self, key: str) -> str:
        return self._files[key].name if key == str(self._files[key]) else key

    def _reached_in(self, key: str) -> list[Statement]:
        return [self._sources[key].statements[at] for at in sorted(self._reached[key])]

    def _import(self, name: str) -> None:
        """Do as Python does to import a full name: run each package on the way, then the module."""
        parts = name.split(".")
        if parts[0] != "numbench":
            if parts[0] and parts[0] not in sys.stdlib_module_names:
                self._on_import[parts[0]] = None
                self._of_libraries.add(name)
            return
        for module in (".".join(parts[: at + 1]) for at in range(len(parts))):
            if module not in self._sources and (file := self._package.file_of(module)):
                own_name = f"{module}.__init__" if file.stem == "__init__" else module
                source = read_source(self._package.content(file), own_name, self._verbatim)
                self._open(module, file, source)
                for named in self._package.files_beside(file, source.strings):
                    if named.suffix == ".py":
                        self._use(f"{own_name.rpartition('.')[0]}.{named.stem}.*")
                    else:
                        self.data.add(named)

    def _open(self, key: str, file: Path, source: Source) -> None:
        self._sources[key], self._files[key] = source, file
        definers = self._definers[key] = defaultdict(list)
        for at, statement in enumerate(source.statements):
            for name in statement.defines:
                definers[name].append(at)
            if statement.loads:
                self._import(statement.loads)
            if statement.acts:
                self._on_import[statement.digest] = None
                self._reach(key, at)

    def _reach_own_statements(self, module: str) -> None:
        """Reach all of a module, but of those that it imports only what it uses."""
        for at, each in enumerate(
            self._sources[module].statements if module in self._sources else ()
        ):
            if not (each.loads and self._package.file_of(each.imports[0])):
                self._reach(module, at)

    def _follow(self, key: str, use: str) -> None:
        """Reach what a name, with its attributes, means in a file. `*` is all of the file."""
        if key not in self._sources:
            return
        first, dot, rest = use.partition(".")
        if first in ("*", "__dict__"):
            for at in range(len(self._sources[key].statements)):
                self._reach(key, at, ".*")
            return
        for at in self._definers[key].get(first, ()):
            self._reach(key, at, dot + rest)
        if self._files[key].stem == "__init__" and self._package.file_of(f"{key}.{first}"):
            self._use(f"{key}.{use}")

    def _reach(self, key: str, at: int, attributes: str = "") -> None:
        statement, is_new = self._sources[key].statements[at], at not in self._reached[key]
        self._reached[key].add(at)
        if statement.loads:
            self._use(statement.imports[0] + attributes)
        elif is_new:
            self._waiting.extend((key, use) for use in statement.uses)
            for name in statement.imports:
                self._import(name)
                self._use(name)

    def _use(self, name: str) -> None:
        """Reach a full name. A module that is itself handed round is reached as a whole."""
        if name.partition(".")[0] != "numbench":
            self._followed.add(("", name))
            return
        self._import(name)
        module = name
        rest: list[str] = []
        while not self._package.file_of(module):
            module, _, last = module.rpartition(".")
            rest.insert(0, last)
        self._waiting.append((module, ".".join(rest) or "*"))
        if not rest and (file := self._files[module]).stem == "__init__":
            for inner in sorted({path.stem for path in file.parent.iterdir()} - {"__init__"}):
                if self._package.file_of(f"{module}.{inner}"):
                    self._use(f"{module}.{inner}")
