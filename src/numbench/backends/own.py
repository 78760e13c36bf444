"""A user's own model: a class with `rank`, `generate` or `predict`, a function, or a pickle."""

import inspect
import math
import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, get_args

from numbench.backends.model import Answering, hosted_elsewhere
from numbench.io.errors import UserError
from numbench.io.files import digest_files
from numbench.io.importing import import_named, reporting_failure, search_this_folder
from numbench.tasks.prompt import Reply
from numbench.tasks.task import Request
from numbench.text.question import Ranking


class BrokenContract(UserError):
    """A user's model gave something else than one answer for each question."""


def import_own_model(path: str) -> tuple[Any, dict[str, Any]]:
    """Import `module:name`, and describe it."""
    with reporting_failure(path):
        found = import_named(path, "model", " For a served model, give its URL too.")
    file = sys.modules[path.partition(":")[0]].__file__
    return found, hosted_elsewhere("own", path, digest_files([Path(file)]) if file else None)


def is_pickle(name: str) -> bool:
    return Path(name).suffix.lower() in (".joblib", ".pkl", ".pickle") and not Path(name).is_dir()


def load_pickle(path: str) -> tuple[Any, dict[str, Any]]:
    """Load the one file that the user has named, which runs the code in it, and describe it."""
    import joblib

    if not Path(path).is_file():
        raise UserError(f"{path}: no such file. Check the model's path.")
    search_this_folder()  # For the classes that it names.
    with reporting_failure(f"loading {path}"):
        found = joblib.load(path)
    return found, hosted_elsewhere("own", path, digest_files([Path(path)]))


def requests_of(path: str, found: Any) -> tuple[dict[Request, Answering], Callable[[], Any]]:
    """What a user's object answers besides `predict`, and what makes it if it is a class."""
    requests = [request for request in get_args(Request) if callable(getattr(found, request, None))]
    is_class = isinstance(found, type)
    if not requests and (is_class or not callable(found)):
        raise UserError(
            f"{path} is no function, and has no method `rank`, `generate` or `predict`. See "
            "numbench.backends.Backend."
        )
    if is_class:
        try:
            inspect.signature(found).bind()
        except TypeError as error:
            raise UserError(f"{path} is made without arguments, but is {error}.") from None
    load = cache(reporting_failure(path)(found)) if is_class else lambda: found
    return {x: partial(_in_order, path, load, x) for x in requests if x != "predict"}, load


def _in_order(
    path: str, load: Callable[[], Any], request: Request, questions: Sequence[Any]
) -> Generator[tuple[int, Any], None, None]:
    """Yield each question's place and its answer, and hold the model to its contract."""
    name, count = f"{type(load()).__name__}.{request}", 0
    checked, plural = {"rank": (_ranking, "rankings"), "generate": (_reply, "replies")}[request]
    for answer in _reported(path, lambda: getattr(load(), request)(questions)):
        if (count := count + 1) > len(questions):
            raise BrokenContract(f"{name} gave more {plural} than the {len(questions)} questions.")
        yield count - 1, checked(name, answer)
    if count < len(questions):
        raise BrokenContract(f"{name} gave {count} {plural} for {len(questions)} questions.")


def _reported(path: str, ask: Callable[[], Any]) -> Iterator[Any]:
    with reporting_failure(path):
        answers = ask()
        yield from [None] if answers is None else answers


def _ranking(name: str, answer: Any) -> Ranking:
    if not isinstance(answer, Ranking) or not _are_numbers(answer.values):
        raise BrokenContract(
            f"{name} gave {repr(answer)[:80]}. It must give a Ranking of finite numbers."
        )
    return answer


def _reply(name: str, answer: Any) -> Reply:
    if not isinstance(answer, str):
        raise BrokenContract(f"{name} gave {repr(answer)[:80]}. It must give a string.")
    return Reply(answer)


def _are_numbers(values: Any) -> bool:
    try:
        return len(values) >= 0 and all(map(math.isfinite, values))
    except TypeError:
        return False
