"""The papers' figures, and the faults in them that a reader should know of."""

from functools import cache
from pathlib import Path
from typing import Any

from numbench.config.base import read_yaml

MASKING_TABLES = {"sms": 1, "enron": 2, "sms_to_enron": 3, "enron_to_sms": 4, "drop": 5}
# Of two figures for a cell, that of the later table counts.
_TABLES_OF_STUDIES = {"prediction": ("table5", "table3"), "masking": ("masking",)}

# The metric by which a corpus's figures are said to reproduce or not.
MAIN_METRICS = {
    **{("prediction", corpus): "hit@1" for corpus in ("wp", "sp", "ft", "at")},
    ("masking", "sms"): "accuracy",
    **{("masking", corpus): "f1" for corpus in ("enron", "sms_to_enron", "enron_to_sms")},
    ("masking", "drop"): "em_masked",
}

# By the name of the table that they are a footnote to.
ERRATA = {
    "prediction_table3": [
        "The paper's fine-tuned rows for AT have hit@1 above 50%. Both medians must then be 0, "
        "yet it prints an MdAE of 1.0.",
        "In the paper's own figures, Loss_NUM lowers MdAE on none of the four corpora, and MdAPE "
        "on two.",
    ],
    "prediction_table5": [
        "The paper trains these models on half of WP. Ours are the models of Table 3.",
    ],
    "masking_table1_sms": [
        "The paper counts 425 spam messages in SMS. There are 747.",
        "The paper's gain of mask_on_num over num_on_num is 6 errors against 11. With its "
        "precision and recall, McNemar's p cannot be below 0.125.",
    ],
    "masking_table2_enron": [
        "Three of the paper's rows imply a test set with 78% spam, and num_on_mask one with 51%.",
    ],
    "masking_table3_sms_to_enron": [
        "The paper's caption gives the split of its Table 4.",
        "The paper's accuracies, 50 to 55%, are near that of always answering spam (50.9%).",
    ],
    "masking_table4_enron_to_sms": [
        "The paper's accuracies, 63 to 67%, are below that of always answering ham (86.6%).",
    ],
    "masking_table5_drop": [
        "The paper's text says that mask_on_num wins on F1. Its table has 19.44 against 20.86.",
        "The paper's exact match of 13 to 15 is low for DROP, and is not a target.",
    ],
}


@cache
def _figures() -> dict[str, Any]:
    return read_yaml(Path(__file__).with_name("published.yaml"))


def published(table: str, corpus: str) -> dict[str, Any]:
    """Return what a table of the papers prints for a corpus, which can be nothing."""
    return _figures()[table].get(corpus, {})


def published_cells(study: str, corpus: str) -> dict[str, Any]:
    """Return the figures that a study's paper prints for each cell of a corpus."""
    tables = _TABLES_OF_STUDIES.get(study, ())
    return dict(row for table in tables for row in published(table, corpus).items())


def authors_figures(task: str, model: str) -> dict[str, float]:
    """Return the score that a task's authors published for a model, if they did."""
    figure = numersense_figure(model) if task == "numersense" else None
    return {} if figure is None else {"hit@1_authors": figure}


def numersense_figure(model: str) -> float | None:
    """Return hit@1 of the predictions that NumerSense's authors released for a model, if any."""
    figures = _figures()["numersense"]
    short_names = {name.partition("/")[2]: figure for name, figure in figures.items()}
    return (figures | short_names).get(model)
