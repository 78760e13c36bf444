"""Write Python's syntax tree as text, without the parts that cannot move a result.

Comments, docstrings and layout are always left out. In numbench's own code, so are the wording of
messages and the annotations that nothing reads. The text is the same on every version of Python,
which that of `ast.dump` is not.
"""

import ast
import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

# These fields say how something was written, or follow from where it stands.
_IGNORED_FIELDS = {"ctx", "kind", "type_comment", "type_ignores"}
# Which argument of each is only shown to the user. Handlers do read the text of a RuntimeError.
MESSAGE_AT = {
    **dict.fromkeys(["numbench.io.errors.say", "numbench.io.errors.UserError"], 0),
    **dict.fromkeys(["ValueError", "TypeError", "NotImplementedError", "tqdm.tqdm.write"], 0),
    "tqdm.tqdm": 1,
}
_MESSAGE_KEYWORDS = {"desc", "unit"}
# Decorators that neither read a function's annotations nor register it anywhere.
PLAIN_DECORATORS = {
    *("property", "staticmethod", "classmethod", "abc.abstractmethod", "typing.runtime_checkable"),
    *("functools.cache", "functools.cached_property", "contextlib.contextmanager"),
    *("dataclasses.dataclass", "torch.no_grad", "torch.inference_mode"),
}


class Transcriber:
    """Writes one statement as text, and notes what that text refers to.

    `origin_of` gives the full name of what an expression stands for, such as `re.compile`, or ""
    if that is unknown. Without it, messages and annotations are kept.
    """

    def __init__(self, origin_of: Callable[[ast.expr], str] | None) -> None:
        self._origin_of = origin_of
        self._in_class_body = self._in_type = False
        self.names: set[str] = set()  # With their attributes, as in `paths.model`.
        self.strings: set[str] = set()
        self.imports: list[ast.Import | ast.ImportFrom] = []
        self.assigned: set[str] = set()
        self.left_out: list[ast.AST] = []

    def text(self, node: Any) -> str:
        """Write a node, or the value of one of its fields."""
        if isinstance(node, list):
            return ",".join([self.text(child) for child in node if not does_nothing(child)])
        if not isinstance(node, ast.AST):
            return ascii(node)
        return _SPECIAL.get(type(node), Transcriber._fields)(self, node)

    def type_text(self, node: ast.AST) -> str:
        """Write a type that is read at run time. Its strings can be names that come later."""
        outer, self._in_type = self._in_type, True
        text, self._in_type = self.text(node), outer
        return text

    def _fields(self, node: ast.AST, **written: str) -> str:
        """Empty fields are left out, since new versions of Python add some."""
        parts = []
        for name in _telling_fields(node._fields):
            if name in written:
                text = written[name]
            elif (value := getattr(node, name, None)) is None:
                continue
            else:
                text = self.text(value)
            if text:
                parts.append(f"{name}=[{text}]")
        return f"{type(node).__name__}({''.join(parts)})"

    def _constant(self, node: ast.Constant) -> str:
        if isinstance(node.value, str):
            self.strings.add(node.value)
            if self._in_type:
                self.names.update(re.findall(r"[\w.]+", node.value))
        return ascii(node.value)

    def _f_string(self, node: ast.JoinedStr) -> str:
        """Join the text between its fields, which versions of Python cut up differently."""
        parts = [""]
        for value in node.values:
            if isinstance(value, ast.Constant):
                parts[-1] += str(value.value)
            else:
                parts += [self.text(value), ""]
        self.strings.update(parts[::2])
        return f"f{parts!a}"

    def _name(self, node: ast.Name | ast.Attribute) -> str:
        if not (name := dotted_name(node)):
            return self._fields(node)
        is_assigned = isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)
        (self.assigned if is_assigned else self.names).add(name)
        return f"<{name}>"

    def _import(self, node: ast.Import | ast.ImportFrom) -> str:
        self.imports.append(node)
        self.assigned.update(alias.asname or alias.name for alias in node.names)
        return self._fields(node)

    def _call(self, node: ast.Call) -> str:
        if not node.args and dotted_name(node.func) in ("vars", "locals"):
            self.names.add("globals")  # Which is what they are, outside a function.
        at = MESSAGE_AT.get(self._origin_of(node.func)) if self._origin_of else None
        if at is None or any(isinstance(each, ast.Starred) for each in node.args):
            return self._fields(node)
        arguments = (
            self._message(each) if place == at else self.text(each)
            for place, each in enumerate(node.args)
        )
        keywords = (
            self._message(each.value) if each.arg in _MESSAGE_KEYWORDS else self.text(each)
            for each in node.keywords
        )
        return self._fields(node, args=",".join(arguments), keywords=",".join(keywords))

    def _message(self, node: ast.expr) -> str:
        self.left_out.append(node)
        return f"message({self.text(list(_computed_in(node)))})"

    def _class(self, node: ast.ClassDef) -> str:
        outer, self._in_class_body = self._in_class_body, True
        text, self._in_class_body = self._fields(node), outer
        return text

    def _function(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> str:
        outer, self._in_class_body = self._in_class_body, False
        is_read = not self._origin_of or any(
            self._origin_of(each.func if isinstance(each, ast.Call) else each)
            not in PLAIN_DECORATORS
            for each in node.decorator_list
        )
        annotations = (self._annotation(each, is_read) for each in annotations_of(node))
        text = self._fields(node, returns=",".join(annotations))
        self._in_class_body = outer
        return text

    def _parameter(self, node: ast.arg) -> str:
        """Its annotation is written with its function."""
        self.assigned.add(node.arg)
        return self._fields(node, annotation="")

    def _annotated(self, node: ast.AnnAssign) -> str:
        """In a class, an annotation can be a field of pydantic's or of a dataclass."""
        annotation = self._annotation(node.annotation, self._in_class_body or not self._origin_of)
        if annotation or node.value is None:
            return self._fields(node, annotation=annotation)
        return self._fields(ast.Assign([node.target], node.value))

    def _annotation(self, node: ast.expr | None, is_read: bool) -> str:
        if node is None:
            return ""
        if is_read or any(isinstance(each, ast.Call | ast.NamedExpr) for each in ast.walk(node)):
            return self.type_text(node)
        self.left_out.append(node)
        return ""


_SPECIAL: dict[type, Callable[[Transcriber, Any], str]] = {
    ast.Constant: Transcriber._constant,
    ast.JoinedStr: Transcriber._f_string,
    **dict.fromkeys([ast.Name, ast.Attribute], Transcriber._name),
    **dict.fromkeys([ast.Import, ast.ImportFrom], Transcriber._import),
    **dict.fromkeys([ast.FunctionDef, ast.AsyncFunctionDef], Transcriber._function),
    ast.Call: Transcriber._call,
    ast.ClassDef: Transcriber._class,
    ast.arg: Transcriber._parameter,
    ast.AnnAssign: Transcriber._annotated,
}


def dotted_name(node: ast.AST) -> str:
    """Return an expression such as `a.b.c` as text, and "" for any other."""
    if isinstance(node, ast.Attribute):
        return f"{owner}.{node.attr}" if (owner := dotted_name(node.value)) else ""
    return node.id if isinstance(node, ast.Name) else ""


def annotations_of(function: ast.FunctionDef | ast.AsyncFunctionDef) -> list[ast.expr | None]:
    """Return the annotation of each parameter, and then of the result."""
    its = function.args
    parameters = [*its.posonlyargs, *its.args, its.vararg, *its.kwonlyargs, its.kwarg]
    return [*(each.annotation for each in parameters if each), function.returns]


def does_nothing(node: Any) -> bool:
    """Tell whether it is a docstring, or the `pass` or `...` that stands where there is none."""
    if isinstance(node, ast.Expr):
        return isinstance(node.value, ast.Constant)
    return isinstance(node, ast.Pass)


def _computed_in(message: ast.expr | None) -> Iterator[ast.expr]:
    """Yield the parts of a message that are more than words or a variable, and so can act."""
    match message:
        case ast.JoinedStr(values=parts):
            pass
        case ast.FormattedValue(value=value, format_spec=spec):
            parts = [value, spec] if spec else [value]
        case ast.BinOp(left=left, op=ast.Add() | ast.Mult(), right=right):
            parts = [left, right]
        case ast.IfExp(test=test, body=body, orelse=orelse) if not (
            [*_computed_in(body), *_computed_in(orelse)]
        ):
            parts = [test]
        case ast.Constant() | ast.Name() | None:
            return
        case _:
            yield message
            return
    for part in parts:
        yield from _computed_in(part)


@cache
def _telling_fields(fields: tuple[str, ...]) -> list[str]:
    return sorted(set(fields) - _IGNORED_FIELDS)
