"""A user's object as a model: a function, an estimator of scikit-learn, or a pipeline."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

from numbench.backends.classifying import classify_in_batches
from numbench.backends.model import Model, hosted_elsewhere
from numbench.backends.own import requests_of
from numbench.io.importing import reporting_failure
from numbench.tasks.inputs import Gives, Input


def own_model(found: Any, about: dict[str, Any], batch_size: int, gives: Gives | None) -> Model:
    """Wrap what a user has named on the command line, whose failures become messages."""
    name = about["model"]
    answers, load = requests_of(name, found)
    if answers and not callable(getattr(found, "predict", None)):
        return Model(about, answers, lambda request: load(), can_change=True)
    model = _predicting(found, load, about, batch_size, gives, partial(reporting_failure, name))
    return replace(model, answers={**answers, **model.answers}, can_change=True)


def passed_model(found: Any, batch_size: int, gives: Gives | None, as_table: bool) -> Model:
    """Wrap what a program has passed. Its exceptions are the program's to catch."""
    about = hosted_elsewhere("own", "a function", None)
    return _predicting(found, lambda: found, about, batch_size, gives, nullcontext, as_table)


def _predicting(
    found: Any,
    load: Callable[[], Any],
    about: dict[str, Any],
    batch_size: int,
    gives: Gives | None,
    guard: Callable[[], Any],
    as_table: bool = False,
) -> Model:
    if type(found).__module__ == "transformers.pipelines.text_classification":
        from numbench.evaluation.classifiers import model_of_pipeline

        return model_of_pipeline(found, about, batch_size, gives)
    estimator = getattr(found, "__self__", found)  # That of a method such as `model.predict`.
    columns = tuple(map(str, getattr(estimator, "feature_names_in_", ())))
    methods = ["predict_proba", "decision_function", "predict"] if gives == "score" else ["predict"]

    def classify(rows: list[Input]) -> Any:
        with guard():
            predict = next(filter(None, (getattr(load(), x, None) for x in methods)), found)
            answers = predict(_table(rows, columns) if columns or as_table else rows)
            return list(answers) if isinstance(answers, Iterator) else answers

    return Model(
        about,
        {"predict": partial(classify_in_batches, classify, batch_size=batch_size)},
        lambda request: load(),
        gives=gives or ("score" if _is_regressor(estimator) else None),
        columns=columns,
    )


def _table(rows: list[Any], columns: tuple[str, ...]) -> Any:
    import pandas as pd

    if isinstance(rows[0], str):
        return pd.DataFrame({columns[0]: rows})
    table = pd.DataFrame(list(map(tuple, rows)), columns=rows[0].names)
    table = table.where(table.notna(), float("nan")).infer_objects()
    return table[list(columns)] if columns else table


def _is_regressor(estimator: Any) -> bool:
    tags = getattr(estimator, "__sklearn_tags__", None)
    is_instance = tags is not None and not isinstance(estimator, type)
    return is_instance and estimator.__sklearn_tags__().estimator_type == "regressor"
