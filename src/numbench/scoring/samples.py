"""Which examples are shown, as in Sakamoto and Aizawa's Table 4. A rule picks them, not a person.

For each method the rule takes the example that it alone gets right, and the one on which its log
error is smallest beside that of the others; for all together, the largest mean error. Ties go to
the first id.
"""

from collections.abc import Iterator, Mapping

import pandas as pd

from numbench.scoring.gradings.numerals import log_errors


def log_errors_by_method(runs: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """A column of errors for each method, from its predictions indexed by id."""
    return pd.DataFrame(
        {
            name: pd.Series(
                log_errors(run["gold"].to_numpy(), run["pred_1"].to_numpy(float)), run.index
            )
            for name, run in runs.items()
        }
    )


def pick_samples(errors: pd.DataFrame) -> Iterator[tuple[str, str]]:
    """The reason and the id of each sample, from the log errors of each method by id."""
    errors = errors.sort_index()
    for method in errors if errors.shape[1] > 1 else []:
        own, others = errors[method], errors.drop(columns=method).min(axis=1)
        if (alone := (own == 0) & (others > 0)).any():
            yield f"only {method} is right", alone.idxmax()
        if (others > own).any():
            yield f"{method} is nearest by most", (others - own).idxmax()
    yield "all are farthest", errors.mean(axis=1).idxmax()
