"""`numbench compare`: paired tests of B against A, on each task and over all of them."""

from dataclasses import dataclass
from typing import Any

from numbench.inference.pairs import Pair, Pairs
from numbench.io.errors import UserError, suggest
from numbench.io.runs import Runs
from numbench.scoring.gradings import grading_of, metrics_of
from numbench.scoring.gradings.numerals import WITHOUT_ENTITY
from numbench.scoring.paired import Contrast, Difference, differences, draws_for, holm
from numbench.scoring.pooling import pooled_difference
from numbench.scoring.summary import round_for_json

ALL = "all"  # In place of a cell's name: the mean over the tasks.
_FAILING = ("worse", "missing")
_FIGURES = ("a", "b", "effect", "low", "high", "p", "mcnemar_p", "p_adjusted")
_OF_CLAIMS = (WITHOUT_ENTITY, "lmae_large")  # They have no interval alone, but decide verdicts.

Row = dict[str, Any]


@dataclass(frozen=True)
class _Test:
    """One metric of one pair."""

    pair: Pair
    metric: str


def compare_pairs(found: Pairs, metrics: list[str]) -> list[Row]:
    """Test B against A: a row for each cell and metric, and then the rows `all`.

    What only one side has gets a row too, with the verdict `missing`.
    """
    known = {name for pair in found.pairs for name in _testable(pair.a)}
    if unknown := [metric for metric in metrics if metric not in known]:
        raise UserError(
            f"--metric: '{unknown[0]}' is not known. {suggest(unknown[0], sorted(known))}"
        )
    pairs = [pair for pair in found.pairs if not (found.are_revisions and pair.is_unchanged)]
    missing = [_missing_row(cell, None, side) for cell, side in found.lacking.items()]
    chosen: dict[Pair, list[str]] = {}
    for pair in pairs:
        of_a, of_b = _testable(pair.a), _testable(pair.b)
        chosen[pair] = [x for x in metrics or _usual_metrics(pair.a) if x in of_a and x in of_b]
        for metric in metrics:
            if (metric in of_a) != (metric in of_b):
                missing.append(_missing_row(pair.cell, metric, "B" if metric in of_a else "A"))
    return [*_rows_of_cells(chosen), *missing, *_pooled_rows(chosen, metrics)]


def reasons_to_fail(rows: list[Row]) -> list[str]:
    """List why B does not pass the gate. With no reason, it does."""
    reasons = []
    for row in (row for row in rows if row["verdict"] in _FAILING):
        what = row["cell"] + (f" ({row['metric']})" if row["metric"] else "")
        is_worse = row["verdict"] == "worse"
        reasons.append(f"B is worse on {what}" if is_worse else f"{row['lacking']} lacks {what}")
    return reasons


def _rows_of_cells(chosen: dict[Pair, list[str]]) -> list[Row]:
    draws = draws_for(sum(map(len, chosen.values())))
    tested = []
    for pair, metrics in chosen.items():
        found = differences(pair.models, [Contrast("B", "A", x) for x in metrics], draws)
        tested += [([_Test(pair, x)], y) for x, y in zip(metrics, found, strict=True)]
    return _judged(tested)


def _pooled_rows(chosen: dict[Pair, list[str]], named: list[str]) -> list[Row]:
    """Test the mean over the tasks: of each metric that was named, or else of their headlines.

    A small loss on every task can be within noise on each. These rows are corrected apart from the
    others, so that neither kind dulls the other.
    """
    if named:
        pools = [[_Test(x, name) for x in chosen if name in chosen[x]] for name in named]
    else:
        pools = [[_Test(pair, grading_of(pair.a[0]).headline) for pair in chosen]]
    return _judged(
        [
            (tests, pooled_difference([(test.pair.models, test.metric) for test in tests]))
            for tests in pools
            if len(tests) > 1
        ]
    )


def _judged(tested: list[tuple[list[_Test], Difference]]) -> list[Row]:
    """Make a row for each difference, which is of one test or the mean of several."""
    adjusted = holm([difference.p for _, difference in tested])
    return [_row(*each, p) for each, p in zip(tested, adjusted, strict=True)]


def _row(tests: list[_Test], found: Difference, adjusted_p: float) -> Row:
    figures = found.reference_value, found.value, found.effect, found.low, found.high
    figures_and_p = (*figures, found.p, found.mcnemar_p, adjusted_p)
    # A gate must see a collapse on a dozen questions too, so no least number of groups is asked.
    outcome = found.outcome(adjusted_p, fewest_groups=0)
    seeds_a, seeds_b = (min(len(test.pair.models[side]) for test in tests) for side in "AB")
    return {
        "cell": tests[0].pair.cell if len(tests) == 1 else ALL,
        "metric": ", ".join(dict.fromkeys(test.metric for test in tests)),
        **{
            name: None if value is None else round_for_json(value)
            for name, value in zip(_FIGURES, figures_and_p, strict=True)
        },
        "verdict": "noise" if outcome == "undecided" else outcome,
        "seeds_a": seeds_a,
        "seeds_b": seeds_b,
        "compares": "models" if 1 in (seeds_a, seeds_b) else "methods",
    }


def _missing_row(cell: str, metric: str | None, side: str) -> Row:
    row = {"cell": cell, "metric": metric, **dict.fromkeys(_FIGURES), "verdict": "missing"}
    return row | dict.fromkeys(("seeds_a", "seeds_b", "compares")) | {"lacking": side}


def _usual_metrics(runs: Runs) -> list[str]:
    """List the grading's compared metrics, and the one that stands in for hit@1 in verdicts."""
    return [*grading_of(runs[0]).compared, WITHOUT_ENTITY]


def _testable(runs: Runs) -> list[str]:
    return [name for name, x in metrics_of(runs[0]).items() if x.has_interval or name in _OF_CLAIMS]
