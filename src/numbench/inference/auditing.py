"""Audit a model from Python."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from numbench.backends.classifying import as_prediction
from numbench.config.claims import MARGIN
from numbench.evaluation.audit.auditing import Audit, AuditOptions, run_audit
from numbench.evaluation.own import passed_model
from numbench.evaluation.runner import Runner
from numbench.io.errors import UserError, suggest
from numbench.tasks.audit_arms import SHUFFLES
from numbench.tasks.inputs import Gives, Input, fields_named
from numbench.text.notation import PLAIN, Notation


def audit(
    classify: Any,
    texts: Iterable[Any],
    labels: Iterable[Any] | None = None,
    *,
    text: str | Sequence[str] | None = None,
    against: Any = None,
    label_map: Mapping[Any, Any] | None = None,
    margin: float = MARGIN,
    shuffles: int = SHUFFLES,
    seed: int = 0,
    batch_size: int = 256,
    locale: str | None = None,
    full: bool = False,
    gives: Gives | None = None,
    tolerance: float | None = None,
    numbers_decide: bool | None = None,
) -> Audit:
    """Say whether a model leans on numbers: a function of a list, an estimator or a pipeline.

    `texts` are strings, tuples of strings, or a DataFrame whose `text` columns are rewritten.
    The other arguments are the flags of `numbench audit`.
    """
    if batch_size < 1:
        raise UserError("the batch size must lie above 0.")
    is_table = hasattr(texts, "columns")
    rows = _rows_of_table(texts, text) if is_table else _rows_of(texts)
    gold = None if labels is None else _labels(labels)
    if gold is not None and len(gold) != len(rows):
        raise UserError(f"there are {len(rows)} texts and {len(gold)} labels. Give one for each.")
    notation = Notation.of_locale(locale) if locale else PLAIN
    options = AuditOptions(
        label_map or {}, margin, shuffles, seed, notation, full, tolerance, numbers_decide
    )
    runner = Runner(passed_model(classify, batch_size, gives, is_table))
    old = None if against is None else Runner(passed_model(against, batch_size, gives, is_table))
    return run_audit(runner, rows, gold, options, old)


def _labels(labels: Any) -> list[Any]:
    return list(map(as_prediction, labels.to_numpy() if hasattr(labels, "columns") else labels))


def _rows_of(texts: Iterable[Any]) -> list[Input]:
    listed = [] if isinstance(texts, str) else list(texts)
    if listed and all(isinstance(text, str) for text in listed):
        return listed
    are_rows = all(isinstance(x, tuple | list) and len(x) == len(listed[0]) for x in listed)
    if not (listed and are_rows and all(isinstance(text, str) for row in listed for text in row)):
        raise UserError(
            "there is nothing to audit: the texts must be a list of strings, of tuples of strings, "
            "or a DataFrame."
        )
    names = tuple(str(at + 1) for at in range(len(listed[0])))
    return list(map(fields_named(names, names), listed))


def _rows_of_table(table: Any, text: str | Sequence[str] | None) -> list[Input]:
    """Take a DataFrame's rows. By default its texts are the columns of several words."""
    names = tuple(map(str, table.columns))
    cells = table.astype(object).where(table.notna(), None).set_axis(names, axis=1)
    wordy = [
        x for x in names if 2 * sum(isinstance(y, str) and " " in y for y in cells[x]) > len(cells)
    ]
    if not (texts := (text,) if isinstance(text, str) else tuple(text or wordy)):
        raise UserError("no column of the table looks like text. Name one, with `text`.")
    for name in texts:
        if name not in names:
            raise UserError(f"the table has no column '{name}'. {suggest(name, names)}")
        cells[name] = ["" if cell is None else str(cell) for cell in cells[name]]
    return list(map(fields_named(names, texts), cells.itertuples(index=False, name=None)))
