"""A user's own model: a class with `rank`, `generate` or `predict`, or a function."""

import inspect
import math
import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, get_args

from numbench.backends.classifying import Classify, classify_in_batches
from numbench.backends.model import Answering, Model, hosted_elsewhere
from numbench.io.errors import UserError
from numbench.io.files import digest_files
from numbench.io.importing import import_named, reporting_failure
from numbench.tasks.prompt import Reply
from numbench.tasks.task import Request
from numbench.text.question import Ranking


class BrokenContract(UserError):
    """A user's model gave something else than one answer for each question."""


def find_own_model(path: str, batch_size: int) -> Model:
    """Import `module:name`. A class is made without arguments, and a function labels texts."""
    with reporting_failure(path):
        found = import_named(path, "model", " For a served model, give its URL too.")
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

    def classify(texts: list[str]) -> Any:
        with reporting_failure(path):
            answers = getattr(load(), "predict", found)(texts)
            return list(answers) if isinstance(answers, Iterator) else answers

    ways: dict[Request, Answering] = {
        "rank": partial(_in_order, path, load, "rank"),
        "generate": partial(_in_order, path, load, "generate"),
        "predict": partial(classify_in_batches, classify, batch_size=batch_size),
    }
    file = sys.modules[path.partition(":")[0]].__file__
    about = hosted_elsewhere("own", path, digest_files([Path(file)]) if file else None)
    answers = {request: ways[request] for request in requests or ["predict"]}
    return Model(about, answers, lambda request: load(), can_change=True)


def model_of_function(classify: Classify, batch_size: int) -> Model:
    """Wrap a function that a program has passed. Its exceptions are the program's to catch."""
    answering = partial(classify_in_batches, classify, batch_size=batch_size)
    return Model(
        hosted_elsewhere("own", "a function", None), {"predict": answering}, lambda _: classify
    )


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
