"""How well `numbench check` finds wrong numerals: the area under the ROC curve on a test split.

Each test numeral is scored as it stands and once corrupted, with the rest of its passage intact.
Run it in a workspace, after `dvc repro`:
    python analyses/check_auc.py --corpora wp sp ft at
"""

import argparse
import json
import random
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from numbench.backends.trained.numerals import NumeralModel
from numbench.inference.check import surprise
from numbench.io import paths
from numbench.io.errors import errors_as_messages
from numbench.io.examples import read_split
from numbench.methods import Distribution
from numbench.studies.prediction.results import PredictionResults
from numbench.studies.registry import load_workspace
from numbench.text.numerals import format_numeral


def by_ten(value: float, others: list[float], rng: random.Random) -> float:
    """Multiply by ten, or perhaps divide, unless that turns an integer into a telltale fraction."""
    can_divide = value % 10 == 0 or value % 1 != 0
    return float(f"{format_numeral(value)}e{rng.choice([-1, 1]) if can_divide else 1}")


def swapped_digit(value: float, others: list[float], rng: random.Random) -> float:
    text = format_numeral(value)
    at = rng.choice([at for at, each in enumerate(text) if each.isdigit()])
    digits = "123456789" if at == 0 and len(text) > 1 else "0123456789"
    return float(text[:at] + rng.choice(digits.replace(text[at], "")) + text[at + 1 :])


def other_numeral(value: float, others: list[float], rng: random.Random) -> float:
    return rng.choice(others)


CORRUPTIONS: list[Callable[[float, list[float], random.Random], float]] = [
    by_ten,
    swapped_digit,
    other_numeral,
]


def measure(corpus: str, method: str) -> dict[str, Any]:
    results = load_workspace().results_as("prediction", PredictionResults)
    alias, seed = results.section.encoders[0], results.params.seeds[0]
    folder = paths.examples("prediction", corpus)
    model = NumeralModel.load(paths.model("prediction", corpus, method, alias, seed))
    expected = model.map_masks(
        model.examples(folder, "test"), lambda masks, _: model.method.distributions(masks)
    )
    train, gold = (read_split(folder / "examples.parquet", x)["gold"] for x in ("train", "test"))
    no_context = Distribution(train.to_numpy(), np.ones(len(train)))
    right, rng = gold.to_pylist(), random.Random(0)
    result = {"corpus": corpus, "method": method, "n": len(right)}
    for corrupt in CORRUPTIONS:
        wrong = [corrupt(value, right, rng) for value in right]
        changed = [row for row in range(len(right)) if wrong[row] != right[row]]
        for suffix, judges in (("", expected), ("_no_context", [no_context] * len(right))):
            scores = [
                surprise(judges[row], each[row]) for each in (right, wrong) for row in changed
            ]
            is_wrong = np.repeat([False, True], len(changed))
            result[corrupt.__name__ + suffix] = round(roc_auc_score(is_wrong, scores), 3)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--corpora", nargs="+", required=True)
    parser.add_argument("--method", default="hybrid")
    arguments = parser.parse_args()
    for corpus in arguments.corpora:
        print(json.dumps(measure(corpus, arguments.method)), flush=True)


if __name__ == "__main__":
    with errors_as_messages():
        main()
