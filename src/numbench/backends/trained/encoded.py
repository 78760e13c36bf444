"""Build an encoder's number encoding from its description, and compute its features for a batch."""

from collections.abc import Iterable, Sequence

import numpy as np

from numbench.backends.descriptions import JobSettings, ModelDescription
from numbench.backends.masked.batch import TokenSequence
from numbench.backends.masked.encoder import Encoder
from numbench.config.base import parse_settings
from numbench.encodings import Encoding, Setup
from numbench.encodings.common.encoding import find_encoding
from numbench.encodings.mean import Mean
from numbench.io.errors import UserError
from numbench.text import find_numerals


def fit_encoding(settings: JobSettings, texts: Iterable[str]) -> ModelDescription:
    """Return the percentiles of the training numerals, if the settings name an encoding."""
    if "encoding" not in settings:
        return {}
    values = [numeral.value for text in dict.fromkeys(texts) for numeral in find_numerals(text)]
    percentiles = np.percentile(values or [0.0], np.arange(101), method="nearest")
    return {"percentiles": percentiles.tolist()}


def build_encoding(encoder: Encoder, description: ModelDescription) -> Encoding:
    """Build the encoding that a description names, or `mean` if it names none.

    The word vectors' scale is noted in the description, since a model that is being loaded has no
    pretrained weights to measure it on.
    """
    if "encoding" not in description:
        return Mean(Setup(encoder.width, 0.0, np.zeros(101), None))
    kind = find_encoding(description["encoding"]["class"])
    options = parse_settings(kind.Options, description["encoding"]["options"], "options")
    table, percentiles = encoder.table.weight.detach(), np.array(description["percentiles"])
    scale = description.setdefault("word_scale", round(float(table.std()), 6))
    return kind(Setup(table.shape[1], scale, percentiles, options))


def position_features(encoding: Encoding, sequences: Sequence[TokenSequence]) -> np.ndarray:
    """Return `Contents.features`, computed for each sequence alone so batching changes nothing."""
    values = np.concatenate([sequence.values for sequence in sequences])
    ends = np.cumsum([len(sequence.ids) for sequence in sequences])
    shown = [each[~np.isnan(each)] for each in np.split(values, ends[:-1])]
    found = [_checked_features(encoding, each) for each in shown if len(each)]
    # A batch without a numeral needs as many columns as any other.
    rows = np.concatenate(found or [_checked_features(encoding, np.ones(1))[:0]])
    features = np.zeros((len(values), 1 + rows.shape[1]), np.float32)
    features[~np.isnan(values)] = np.column_stack([np.ones(len(rows)), rows])
    return features


def _checked_features(encoding: Encoding, values: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        rows = np.asarray(encoding.features(values), np.float32)
    name = f"{type(encoding).__name__}.features"
    if rows.ndim != 2 or len(rows) != len(values):
        raise UserError(
            f"{name} gave the shape {rows.shape} for {len(values)} numerals. Return a matrix with "
            "one row for each."
        )
    if not (is_finite := np.isfinite(rows).all(axis=1)).all():
        raise UserError(f"{name} gave no finite float32 for {values[~is_finite][0]:g}. Bound it.")
    return rows
