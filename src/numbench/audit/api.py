"""The two ways to start an audit: with objects of a program, or with models' names and a file.

Both only gather their models and rows, and hand them to `run_audit`.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from numbench.audit.auditing import AuditOptions, run_audit
from numbench.audit.causes import MARGIN
from numbench.audit.prompted import fields_in, prompted_model
from numbench.audit.results import Audit
from numbench.audit.rewrites import SHUFFLES
from numbench.backends.classifiers.answers import as_prediction
from numbench.backends.loading import find_model
from numbench.backends.model import Model
from numbench.backends.own import passed_model
from numbench.config.corpora import CorpusFile
from numbench.config.evaluated import ModelEntry
from numbench.io.errors import UserError, suggest
from numbench.runs.runner import Runner
from numbench.tasks.inputs import Gives, Input, Prediction, fields_named
from numbench.tasks.prompt import read_prompt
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
    rows = _rows_of_table(texts, text) if is_table else _rows_of_texts(texts)
    gold = None if labels is None else _right_answers(labels)
    if gold is not None and len(gold) != len(rows):
        raise UserError(f"there are {len(rows)} texts and {len(gold)} labels. Give one for each.")
    notation = Notation.of_locale(locale) if locale else PLAIN
    options = AuditOptions(
        label_map or {}, margin, shuffles, seed, notation, full, tolerance, numbers_decide
    )
    runner = Runner(passed_model(classify, batch_size, gives, is_table))
    old = None if against is None else Runner(passed_model(against, batch_size, gives, is_table))
    return run_audit(runner, rows, gold, options, old)


def audit_file(
    model: ModelEntry,
    file: CorpusFile,
    options: AuditOptions,
    *,
    text: Sequence[str] = (),
    against: ModelEntry | None = None,
    gives: Gives | None = None,
    prompt: Path | None = None,
    key_variable: str | None = None,
    needs_accuracy: bool = False,
) -> Audit:
    """Say whether a named model leans on the numbers in a file. `numbench audit` calls this.

    `text` names the columns to rewrite, and `prompt` is the template for a language model.
    `key_variable` must be one that the user typed. With `needs_accuracy`, an audit that cannot
    measure accuracy is refused. If an audit is stopped, the same call goes on from there.
    """
    # The readers of files are slow to import, and `audit` needs none of them.
    from numbench.audit.files import columns_of_prompt, open_with_texts, read_audited

    entries = [model] if against is None else [model, against]
    template = read_prompt(prompt) if prompt else ""
    sheet = open_with_texts(file, [*text, *fields_in(template)])
    models = [find_model(x, typed_key_variable=key_variable, gives=gives) for x in entries]
    if prompt:
        needed = columns_of_prompt(prompt, fields_in(template), sheet)
    else:
        needed = list(dict.fromkeys(column for found in models for column in found.columns))
    rows, gold, notation = read_audited(file, sheet, text, needed)
    if needs_accuracy and gold is None:
        raise UserError(
            f"--min-accuracy needs labels, and {file.path} has none. Name their column."
        )
    labels = [*(label for label in gold or [] if isinstance(label, str)), *options.label_map]
    with ExitStack() as stack:
        runners = []
        for found, entry in zip(models, entries, strict=True):
            _check_prompt_fits(found, prompt)
            if prompt:
                found = prompted_model(found, template, labels, entry.style, gives)
            made_by = ["audit", gives, entry.max_tokens, entry.url]
            runners.append(stack.enter_context(Runner(found, made_by)))
            runners[-1].choose(["predict"], "An audit")
        options = replace(options, notation=notation)
        result = run_audit(runners[0], rows, gold, options, *runners[1:])
    if needs_accuracy and result.accuracy is None:
        raise UserError(
            "--min-accuracy needs a model that gives labels, and this one gives scores."
        )
    return result


def _check_prompt_fits(model: Model, prompt: Path | None) -> None:
    """Refuse a language model without a prompt, and a prompt for any other model."""
    name = model.about["model"]
    if prompt and "generate" not in model.answers:
        raise UserError(f"--prompt is for a model that writes, and {name} does not. Leave it out.")
    if not prompt and "generate" in model.answers and "predict" not in model.answers:
        raise UserError(
            f"{name} is a language model. Give it a prompt with {{column}} fields: --prompt."
        )


def _right_answers(labels: Any) -> list[Prediction]:
    """Return the right answer for each row, from a list, an array or a DataFrame."""
    return list(map(as_prediction, labels.to_numpy() if hasattr(labels, "columns") else labels))


def _rows_of_texts(texts: Iterable[Any]) -> list[Input]:
    """Return the rows in a list of strings, or of tuples of strings."""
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
    """Return a DataFrame's rows. By default its texts are the columns of several words."""
    names = tuple(map(str, table.columns))
    cells = table.astype(object).where(table.notna(), None).set_axis(names, axis=1)
    wordy = [name for name in names if _has_mostly_phrases(cells[name])]
    texts = (text,) if isinstance(text, str) else tuple(text or wordy)
    if not texts:
        raise UserError("no column of the table looks like text. Name one, with `text`.")
    for name in texts:
        if name not in names:
            raise UserError(f"the table has no column '{name}'. {suggest(name, names)}")
        cells[name] = ["" if cell is None else str(cell) for cell in cells[name]]
    return list(map(fields_named(names, texts), cells.itertuples(index=False, name=None)))


def _has_mostly_phrases(column: Sequence[object]) -> bool:
    return 2 * sum(isinstance(cell, str) and " " in cell for cell in column) > len(column)
