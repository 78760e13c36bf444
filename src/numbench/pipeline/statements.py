"""Split a Python file into its top-level statements, each with what it defines and uses."""

import ast
import hashlib
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from numbench.pipeline.syntax import (
    MESSAGE_AT,
    PLAIN_DECORATORS,
    Transcriber,
    annotations_of,
    does_nothing,
    dotted_name,
)

# To call one of these, or to derive from it, makes a value and changes nothing else.
_INERT = PLAIN_DECORATORS | {
    *("re.compile", "pathlib.Path", "dataclasses.field", "Exception", "ValueError"),
    *("typing.TypeVar", "typing.NamedTuple", "typing.Protocol", "torch.nn.Module"),
}
# Through these, code can use any name of its own module without spelling it.
_REFLECTIVE = {"globals", "eval", "exec", "__name__"}


class Statement(NamedTuple):
    """One statement at the top of a file. An import of several names is one for each."""

    digest: str
    defines: tuple[str, ...] = ()
    acts: bool = True  # Whether importing its file can do more by it than define those names.
    uses: tuple[str, ...] = ()  # Names of its own file, with their attributes.
    imports: tuple[str, ...] = ()  # Full names that it imports, or spells as `module:Name`.
    loads: str = ""  # If it is itself an import, the full name that it imports.
    lines: range = range(0)


class Source(NamedTuple):
    """A file's statements, and all the strings in them."""

    statements: tuple[Statement, ...]
    strings: frozenset[str] = frozenset()


@cache
def read_source(content: bytes, module: str = "", verbatim: bool = True) -> Source:
    """Parse the file that is imported as `module`. A package's is named `package.__init__`.

    With `verbatim`, every statement acts, and its messages and annotations count. A file that is
    not valid Python counts byte for byte.
    """
    try:
        body = [node for node in ast.parse(content).body if not does_nothing(node)]
    except (SyntaxError, ValueError):
        return Source((Statement(hashlib.sha256(content).hexdigest()),))
    origins, bindings = _top_level_names(body, module)
    trusted = set()

    def origin_of(node: ast.expr) -> str:
        first, dot, rest = dotted_name(node).partition(".")
        origin = origins.get(first, first) + dot + rest
        if origin in _INERT or origin in MESSAGE_AT:
            trusted.add(first)
        return origin

    statements: list[Statement] = []
    transcribers = []
    for node in body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            statements += _import_statements(node, module)
        else:
            transcribers.append(transcriber := Transcriber(None if verbatim else origin_of))
            acts = verbatim or _acts(node, origin_of)
            statements.append(_statement(node, module, transcriber, acts))
    bindings.update(name for each in transcribers for name in each.assigned)
    if any(bindings[name] > (name in origins) for name in trusted):
        return read_source(content, module, True)  # `say`, or the like, has a second meaning here.
    strings = frozenset().union(*(each.strings for each in transcribers))
    return Source(tuple(_with_unused_imports(statements, transcribers, strings)), strings)


def _statement(node: ast.stmt, module: str, transcriber: Transcriber, acts: bool) -> Statement:
    is_alias = isinstance(node, ast.Assign) and isinstance(node.value, ast.Subscript | ast.BinOp)
    text = transcriber.type_text(node) if is_alias else transcriber.text(node)
    defines = _defined_by(node)
    uses = sorted("*" if name in _REFLECTIVE else name for name in transcriber.names)
    imports = [full for each in transcriber.imports for _, _, full in _imported_by(each, module)]
    spelled = (each for each in transcriber.strings if each.startswith("numbench."))
    imports += sorted(each.replace(":", ".") for each in spelled if _is_import_path(each))
    acts = acts or any(name.startswith("__") and name != "__all__" for name in defines)
    first = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])])
    lines = range(first, (node.end_lineno or first) + 1)
    return Statement(_digest(text), defines, acts, tuple(uses), tuple(imports), "", lines)


def _import_statements(node: ast.Import | ast.ImportFrom, module: str) -> Iterator[Statement]:
    for name, meaning, full in _imported_by(node, module):
        acts = name == "*" or full.startswith("__future__.")
        yield Statement(_digest(f"{name}={meaning}"), (name,), acts, (), (meaning,), full)


def _with_unused_imports(
    statements: list[Statement], transcribers: list[Transcriber], strings: frozenset[str]
) -> Iterator[Statement]:
    """Count an import that its file never mentions: it is there to be loaded by name."""
    used = strings.union(name.partition(".")[0] for each in statements for name in each.uses)
    if unused := {each.defines[0] for each in statements if each.loads} - used:
        left_out = (
            node for each in transcribers for part in each.left_out for node in ast.walk(part)
        )
        unused -= {node.id for node in left_out if isinstance(node, ast.Name)}
    for each in statements:
        yield each._replace(acts=True) if each.loads and each.defines[0] in unused else each


def _top_level_names(body: list[ast.stmt], module: str) -> tuple[dict[str, str], Counter[str]]:
    """Return the full name of each import, function and class, and how often each is bound."""
    pairs = []
    for node in body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            pairs += [(name, meaning) for name, meaning, _ in _imported_by(node, module)]
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            pairs.append((node.name, f"{module}.{node.name}"))
    return dict(pairs), Counter(name for name, _ in set(pairs))


def _imported_by(node: ast.Import | ast.ImportFrom, module: str) -> Iterator[tuple[str, str, str]]:
    """Yield each name that it binds, what that then means, and the full name that is imported."""
    for alias in node.names:
        if isinstance(node, ast.Import):
            meaning = alias.name if alias.asname else alias.name.partition(".")[0]
            yield alias.asname or meaning, meaning, alias.name
        else:
            above = module.split(".")[: -node.level] or ["." * node.level] if node.level else []
            full = ".".join(filter(None, [*above, node.module, alias.name]))
            yield alias.asname or alias.name, full, full


def _defined_by(node: ast.stmt) -> tuple[str, ...]:
    """Return the names that a definition or an assignment to plain names binds."""
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return (node.name,)
        case ast.AnnAssign(target=ast.Name(id=name)) | ast.Assign(targets=[ast.Name(id=name)]):
            return (name,)
        case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Tuple()):
            names = tuple(each.id for each in targets if isinstance(each, ast.Name))
            return names if len(names) == len(targets) else ()
    return ()


def _acts(node: ast.stmt, origin_of: Callable[[ast.expr], str]) -> bool:
    """Tell whether a statement can do more than bind names. In doubt, it can."""
    called: list[ast.expr] = []
    evaluated: list[ast.AST | None] = [node]
    if isinstance(node, ast.ClassDef):
        if node.keywords or any(not does_nothing(x) and _acts(x, origin_of) for x in node.body):
            return True
        evaluated = [*(called := [*node.decorator_list, *node.bases])]
    elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        called = [*node.decorator_list]
        evaluated = [*called, *node.args.defaults, *node.args.kw_defaults, *annotations_of(node)]
    elif not _defined_by(node):
        return True
    while evaluated:
        if (each := evaluated.pop()) is None:
            continue
        evaluated += [each.args] if isinstance(each, ast.Lambda) else ast.iter_child_nodes(each)
        if isinstance(each, ast.NamedExpr | ast.comprehension | ast.Starred):
            return True  # It binds another name, or can use up an iterator.
        if isinstance(each, ast.Call):
            called.append(each.func)
    # A decorator such as `dataclass(frozen=True)` is judged by the function that makes it.
    makers = (each.func if isinstance(each, ast.Call) else each for each in called)
    return any(origin_of(each) not in _INERT for each in makers)


def _is_import_path(text: str) -> bool:
    return all(part.isidentifier() for part in text.replace(":", ".").split("."))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
