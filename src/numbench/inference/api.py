"""`evaluate` and `compare` for Python. The commands of those names call them.

Each function imports what it needs, so that a comparison does not wait for the back ends.
"""

import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from numbench.io.errors import UserError, suggest
from numbench.io.outputs import check_report

if TYPE_CHECKING:
    from numbench.config.evaluated import ModelEntry
    from numbench.inference.comparison import Row
    from numbench.inference.evaluation import Results

Name = str | os.PathLike[str]
_OF_FILES = (
    *("text", "label", "group", "locale", "question", "answer", "context"),
    *("encoding", "separator", "sheet", "header"),
)
_OF_SERVERS = ("concurrency", "retries", "key_variable")


def evaluate(
    model: Any,
    tasks: Name | Iterable[Name],
    *,
    tokenizer: Any = None,
    output: Name | None = None,
    report: Name | None = None,
    min_exact: float | None = None,
    split: Literal["test", "validation", "all"] | None = None,
    window: int = 128,
    label_map: Mapping[str, str] | None = None,
    **options: Any,
) -> "Results":
    """Score a model on some tasks, and return what `numbench eval --json` prints.

    `model` is a name as the command takes it, or a loaded transformers model, which is left as it
    is. `options` are the command's other flags, such as `limit=200` or `request={"seed": 1}`. A
    mistake raises a ValueError that says how to mend it.
    """
    from numbench.config.training import Training
    from numbench.inference.evaluation import evaluate_entry
    from numbench.tasks.task import TaskOptions

    names, is_named = _names_of(tasks), isinstance(model, str | os.PathLike)
    given = {key: _plain(value) for key, value in options.items() if value is not None}
    reading = {key: given.pop(key) for key in _OF_FILES if key in given}
    if isinstance(reading.get("context"), str):
        reading["context"] = [reading["context"]]
    name = _plain(model) if is_named else getattr(model, "name_or_path", "") or type(model).__name__
    entry = _entry_of(name, given)
    _check_arguments(entry, is_named, tokenizer, min_exact, split)
    inputs = [*names, *entry.prompt_files]
    if report:
        check_report(Path(report), inputs)
    asked = TaskOptions(split=split, window=window, reading=reading, label_map=label_map or {})
    folder = None if output is None else Path(output)
    with ExitStack() as stack:
        loaded = None
        if not is_named:
            from numbench.backends.loaded import loaded_model

            training = Training(window=window)
            loaded = stack.enter_context(loaded_model(model, tokenizer, entry, training))
        results = evaluate_entry(entry, names, asked, folder, entry.key_variable, loaded, min_exact)
    if report:
        from numbench.inference.pages import write_run_page

        write_run_page(Path(report), inputs, name, results)
    return results


def compare(
    a: Any,
    b: Any,
    tasks: Name | Iterable[Name] | None = None,
    *,
    metrics: str | Iterable[str] = (),
    report: Name | None = None,
    decimal: Literal["point", "comma"] | None = None,
    tolerance: float = 0,
    **options: Any,
) -> "list[Row]":
    """Test B against A, and return the rows that `numbench compare --json` prints.

    Each side is what `evaluate` returned, or a name as the command takes it. With `tasks` they are
    two models instead, which are first evaluated with the same `options`.
    """
    from numbench.corpora.files.sheet import Dialect
    from numbench.inference.comparison import compare_pairs
    from numbench.inference.pairs import find_pairs, name_of
    from numbench.io.runs import Run
    from numbench.tasks.given_replies import read_predictions

    def read_file(path: Path) -> Run:
        return read_predictions(path, Dialect(), decimal, Fraction(str(tolerance)))

    a, b = _plain(a), _plain(b)
    inputs = [side for side in (a, b) if isinstance(side, str)]
    if report:
        check_report(Path(report), inputs)
    if tasks is not None:
        names, output = _names_of(tasks), options.pop("output", None)
        a, b = (
            evaluate(x, names, output=output and Path(output, side), tolerance=tolerance, **options)
            for side, x in (("a", a), ("b", b))
        )
    elif options or not all(isinstance(side, str | Mapping) for side in (a, b)):
        raise UserError("to compare two models, or to say how they are asked, give `tasks`.")
    found = find_pairs(a, b, read_file)
    rows = compare_pairs(found, [metrics] if isinstance(metrics, str) else list(metrics))
    if report:
        from numbench.inference.pages import write_comparison_page

        sides = name_of(a, "A"), name_of(b, "B")
        write_comparison_page(Path(report), inputs, sides, found.pairs, rows)
    return rows


def _plain(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _names_of(tasks: Name | Iterable[Name]) -> list[str]:
    names = list(map(_plain, [tasks] if isinstance(tasks, str | os.PathLike) else tasks))
    if not names:
        raise UserError("`tasks` is empty. Name one, such as skills.")
    return names


def _entry_of(name: str, given: Mapping[str, Any]) -> "ModelEntry":
    from numbench.config.base import parse_settings
    from numbench.config.evaluated import ModelEntry, check_server

    known = [*ModelEntry.model_fields, *_OF_FILES]
    if unknown := [key for key in given if key not in known]:
        raise UserError(f"`{unknown[0]}` is no option. {suggest(unknown[0], known)}")
    if "url" not in given and (served := [key for key in _OF_SERVERS if key in given]):
        raise UserError(f"--{served[0].replace('_', '-')} needs --url. Name the server.")
    entry = parse_settings(ModelEntry, {"model": name, **given}, file="eval")
    check_server(entry, "--url")
    return entry


def _check_arguments(
    entry: "ModelEntry", is_named: bool, tokenizer: Any, min_exact: float | None, split: str | None
) -> None:
    if is_named and tokenizer is not None:
        raise UserError("`tokenizer` is for a loaded model. A named one has its own.")
    if not is_named and (entry.url or entry.revision):
        raise UserError("a loaded model has no `url` and no `revision`. Leave them out.")
    if min_exact is not None and not (min_exact == 0 or 1 <= min_exact <= 100):
        raise UserError(f"--min-exact is {min_exact:g}. It is in percent: write 80 for 80%.")
    if split not in (None, "test", "validation", "all"):
        raise UserError(f"`split` is {split!r}. Write test, validation or all.")
