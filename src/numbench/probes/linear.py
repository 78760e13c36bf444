"""Fit a linear probe to each layer. The penalty and the best layer are chosen on validation."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import ridge_regression
from sklearn.preprocessing import StandardScaler

from numbench.probes.examples import Example, Probe, digits_of

SIZE_WITHIN = 0.1  # A size is right if it is off by no more than this share.
_PENALTIES = (1e4, 1e3, 1e2, 1e1, 1e0)  # The strongest wins a tie.


class Reading(NamedTuple):
    """What one probe read from every layer. Each array is shaped [layers, examples, places]."""

    is_right: np.ndarray
    errors: np.ndarray  # For a size, the distance in log10. For all else, 0 or 1.
    layer: int  # The one that did best on validation. The first wins a tie.


class Targets:
    """What a probe is to read of each example, as the columns of a least-squares fit."""

    def __init__(self, probe: Probe, examples: Sequence[Example], digits: int) -> None:
        values = [probe.value_of(*example.numbers) for example in examples]
        self._is_size = probe.reads == "size"
        # Shaped [examples, places]. Only digits have more than one place.
        self.gold = np.array(
            [digits_of(x, digits) if probe.reads == "digits" else [x] for x in values]
        )
        if self._is_size:
            self.columns = np.log10(self.gold)
        else:  # A column for each place and class.
            self.columns = np.eye(self.gold.max() + 1)[self.gold].reshape(len(values), -1)

    def errors(self, predicted: np.ndarray) -> np.ndarray:
        """Compare predicted `columns` with the true ones."""
        if self._is_size:
            return np.abs(predicted - self.columns)
        return 1.0 * (predicted.reshape(*self.gold.shape, -1).argmax(axis=-1) != self.gold)

    def are_right(self, errors: np.ndarray) -> np.ndarray:
        return errors <= (np.log10(1 + SIZE_WITHIN) if self._is_size else 0)


def read_layers(
    layers: Sequence[np.ndarray], examples: Sequence[Example], targets: Mapping[str, Targets]
) -> dict[str, Reading]:
    """Fit each probe to the training examples' vectors in each layer, and apply it to all."""
    splits = np.array([example.split for example in examples])
    is_trained, is_validated = splits == "train", splits == "validation"
    columns = np.hstack([each.columns for each in targets.values()])  # So that they share a fit.
    ends = np.cumsum([each.columns.shape[1] for each in targets.values()])[:-1]

    def loss(errors: np.ndarray) -> float:
        return float(errors[is_validated].mean())

    by_layer: dict[str, list[np.ndarray]] = {name: [] for name in targets}
    for vectors in layers:
        fits = [np.hsplit(fit, ends) for fit in _fit_at_each_penalty(vectors, columns, is_trained)]
        for at, (name, each) in enumerate(targets.items()):
            by_layer[name].append(min((each.errors(fit[at]) for fit in fits), key=loss))
    readings = {}
    for name, errors in by_layer.items():
        best = int(np.argmin(list(map(loss, errors))))
        readings[name] = Reading(targets[name].are_right(np.array(errors)), np.array(errors), best)
    return readings


def _fit_at_each_penalty(
    vectors: np.ndarray, columns: np.ndarray, is_trained: np.ndarray
) -> list[np.ndarray]:
    """Return the columns that ridge regression predicts for every example."""
    features = StandardScaler().fit(vectors[is_trained]).transform(vectors.astype(np.float64))
    mean = columns[is_trained].mean(axis=0)
    trained = features[is_trained], columns[is_trained] - mean
    weights = (ridge_regression(*trained, penalty, solver="cholesky") for penalty in _PENALTIES)
    return [features @ np.atleast_2d(each).T + mean for each in weights]
