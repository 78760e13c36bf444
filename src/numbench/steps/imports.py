"""Find the files of numbench that some code imports, and hash their syntax.

Comments, docstrings and layout are left out. The hash is the same on every version of Python,
which that of `ast.dump` is not.
"""

import ast
import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from numbench.io.files import digest_files, read_json, write_text

# Within the package. Only tools/same_results.py writes it, and it is in no fingerprint.
CHECKED_CHANGES = Path("steps/checked_changes.json")
# The kernels belong to the machine, like the versions of the libraries, and rerun nothing.
OF_THE_MACHINE = Path("backends/kernels.py")
_SPELLED_OUT = re.compile(r"numbench(\.\w+)+(:\w+)?")
# These fields say how something was written, or follow from where it stands.
_IGNORED_FIELDS = {"ctx", "kind", "type_comment", "type_ignores"}


class SourceFile(NamedTuple):
    """The hash of a file's syntax, and what the file refers to outside itself."""

    digest: str
    imports: frozenset[str] = frozenset()  # In full: `from a.b import c` gives `a.b.c`.
    strings: frozenset[str] = frozenset()


# The files that have been parsed: each by the hash of its bytes, and how it was read.
_parsed: dict[str, SourceFile] = {}


class Package:
    """The modules of one copy of numbench. Make a new one to see a file that was added."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        files = [folder / "__init__.py", *folder.glob("[!_]*/**/*.py")]  # Not a wheel's _template.
        self.modules = {module_name(folder, file): file for file in files}

    def modules_named_by(self, source: SourceFile) -> set[str]:
        """Return the modules that a file imports from, or spells out as `numbench.a.b:Name`."""
        spelled = (
            text.partition(":")[0] for text in source.strings if _SPELLED_OUT.fullmatch(text)
        )
        paths = (self.modules_on_the_way(name) for name in (*source.imports, *spelled))
        return {modules[-1] for modules in paths if modules}

    def modules_on_the_way(self, name: str) -> list[str]:
        """Return each package that importing a full name runs, and then the module that has it."""
        return [prefix for prefix in _prefixes(name) if prefix in self.modules]


class ImportedFiles:
    """The files of numbench that some modules and scripts import, directly or through others.

    Importing `a.b` runs the package `a` too. What `a` merely re-exports is followed only for code
    that imports from `a` itself, or every step would depend on all of the public names.
    """

    def __init__(self, package: Package, modules: Iterable[str], scripts: Iterable[Path] = ()):
        self._package = package
        self._waiting = set(modules)
        self._added: set[tuple[str, bool]] = set()
        self.files: set[Path] = set()
        # Each file's name and hash. They name no folder above the code, so that all copies agree.
        self.digests: set[str] = set()
        for script in scripts:
            self._add_source(script.name, script, read_source(script.read_bytes()))
        while self._waiting:
            name = self._waiting.pop()
            for module in package.modules_on_the_way(name):
                self._add_module(module, with_exports=module == name)

    def _add_module(self, module: str, with_exports: bool) -> None:
        file = self._package.modules[module]
        if (module, with_exports) in self._added or file == self._package.folder / OF_THE_MACHINE:
            return
        self._added.add((module, with_exports))
        its_package = module if file.stem == "__init__" else module.rpartition(".")[0]
        source = read_source(file.read_bytes(), its_package, with_exports)
        self._add_source(module, file, source)
        for neighbour in file.parent.iterdir():
            if neighbour.name in source.strings:
                self._add_named_file(its_package, neighbour)

    def _add_source(self, name: str, file: Path, source: SourceFile) -> None:
        self.files.add(file)
        self.digests.add(f"{name} {source.digest}")
        self._waiting |= self._package.modules_named_by(source)

    def _add_named_file(self, its_package: str, file: Path) -> None:
        """Add a file, such as a template, that lies beside a module which names it."""
        if file.suffix == ".py":
            self._waiting.add(module_name(self._package.folder, file))
        elif file.is_file() and file != self._package.folder / CHECKED_CHANGES:
            self.files.add(file)
            self.digests.add(f"{its_package} {digest_files([file])}")


def module_name(package: Path, file: Path) -> str:
    """Return the full name of the module in a file of numbench."""
    parts = file.parts[len(package.parts) :]
    return ".".join(["numbench", *parts]).removesuffix(".py").removesuffix(".__init__")


def read_source(content: bytes, package: str = "", with_exports: bool = True) -> SourceFile:
    """Parse a file of `package`. One that is not valid Python is hashed byte for byte.

    Unless `with_exports` is set, `__all__` and the imports that only serve it are left out.
    """
    key = f"{hashlib.sha256(content).hexdigest()} {package} {with_exports}"
    if key not in _parsed:
        _parsed[key] = _parse(content, package, with_exports)
    return _parsed[key]


@contextmanager
def remembering_syntax(file: Path, afresh: bool = False) -> Iterator[None]:
    """Keep what `read_source` has parsed in a file, so that the next stage need not parse it.

    The file is passed over if it is damaged, or if another version of this module wrote it.
    """
    version, known = digest_files([Path(__file__)]), {}
    with suppress(OSError, ValueError, LookupError, TypeError):
        for key, (digest, imports, strings) in () if afresh else read_json(file)[version].items():
            known[key] = SourceFile(digest, frozenset(imports), frozenset(strings))
    _parsed.update(known)
    yield
    if _parsed != known:
        with suppress(OSError):
            write_text(file, json.dumps({version: _parsed}, default=sorted))


def _parse(content: bytes, package: str, with_exports: bool) -> SourceFile:
    try:
        body = ast.parse(content).body
    except (SyntaxError, ValueError):
        return SourceFile(hashlib.sha256(content).hexdigest())
    writer = _SyntaxWriter(package)
    text = writer.write(body if with_exports else _without_exports(body))
    digest = hashlib.sha256(text.encode()).hexdigest()
    return SourceFile(digest, frozenset(writer.imports), frozenset(writer.strings))


class _SyntaxWriter:
    """Writes a syntax tree as text, and collects its imports and its strings on the way."""

    def __init__(self, package: str) -> None:
        self._package = package
        self.imports: set[str] = set()
        self.strings: set[str] = set()

    def write(self, node: object) -> str:
        """Return the text of a node, or of the value of one of its fields."""
        if isinstance(node, list):
            return ",".join([self.write(child) for child in node if not _does_nothing(child)])
        if not isinstance(node, ast.AST):
            return ascii(node)
        if isinstance(node, ast.Constant):
            if isinstance(node.value, str):
                self.strings.add(node.value)
            return ascii(node.value)
        if isinstance(node, ast.JoinedStr):
            return self._write_f_string(node)
        if isinstance(node, ast.Import | ast.ImportFrom):
            self.imports.update(_imported_names(node, self._package))
        return self._write_fields(node)

    def _write_fields(self, node: ast.AST) -> str:
        """Write a node's fields but the empty ones, since new versions of Python add some."""
        parts = []
        for name in _hashed_fields(node._fields):
            value = getattr(node, name, None)
            if value is not None and (text := self.write(value)):
                parts.append(f"{name}=[{text}]")
        return f"{type(node).__name__}({''.join(parts)})"

    def _write_f_string(self, node: ast.JoinedStr) -> str:
        """Write an f-string with its literal text joined: versions of Python cut it differently."""
        parts = [""]
        for value in node.values:
            if isinstance(value, ast.Constant):
                parts[-1] += str(value.value)
            else:
                parts += [self.write(value), ""]
        self.strings.update(parts[::2])
        return f"f{parts!a}"


@cache
def _hashed_fields(fields: tuple[str, ...]) -> list[str]:
    return sorted(set(fields) - _IGNORED_FIELDS)


def _does_nothing(node: object) -> bool:
    """Return whether a node is a docstring, or the `pass` or `...` that stands in for one."""
    if isinstance(node, ast.Expr):
        return isinstance(node.value, ast.Constant)
    return isinstance(node, ast.Pass)


def _imported_names(node: ast.Import | ast.ImportFrom, package: str) -> Iterator[str]:
    """Yield the full name of each thing that an import statement makes available."""
    for alias in node.names:
        if isinstance(node, ast.ImportFrom):
            above = package.rsplit(".", node.level - 1)[0] if node.level else None
            yield ".".join(filter(None, [above, node.module, alias.name]))
        elif alias.asname:
            yield alias.name
        else:  # `import a.b` binds `a`, and so gives its names too.
            yield from _prefixes(alias.name)


def _prefixes(name: str) -> Iterator[str]:
    """Yield `a`, `a.b` and `a.b.c` for the name `a.b.c`."""
    return accumulate(name.split("."), "{}.{}".format)


def _without_exports(body: list[ast.stmt]) -> list[ast.stmt]:
    """Return a file's statements without `__all__`, and the imports that nothing else uses."""
    exported: set[object] = set()
    statements = []
    for node in body:
        match node:
            case ast.Assign(targets=[ast.Name(id="__all__")], value=ast.List(elts=names)):
                exported = {name.value for name in names if isinstance(name, ast.Constant)}
            case _:
                statements.append(node)
    used = {each.id for node in statements for each in ast.walk(node) if isinstance(each, ast.Name)}
    return [node for node in statements if not _imports_only(node, exported - used)]


def _imports_only(node: ast.stmt, names: set[object]) -> bool:
    """Return whether a statement is a `from` import that binds none but these names."""
    if not isinstance(node, ast.ImportFrom):
        return False
    return all((alias.asname or alias.name) in names for alias in node.names)
