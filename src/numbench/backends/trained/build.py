"""Build or load the classifier or span reader that a model's description names."""

from pathlib import Path

from numbench.backends.descriptions import ModelDescription
from numbench.backends.trained.classifier import Classifier
from numbench.backends.trained.encoded import build_encoding
from numbench.backends.trained.reader import SpanReader
from numbench.backends.trained.store import read_description


def build_model(
    folder: Path, description: ModelDescription, window: int, weights: bool
) -> Classifier | SpanReader:
    """Build a classifier or a span reader. Without `weights`, the caller must load them."""
    model = (
        Classifier(folder, description["token"], window, description["labels"], weights)
        if description["task"] == "labels"
        else SpanReader(folder, description["token"], window, weights)
    )
    if "encoding" in description:
        model.encoder.use_encoding(build_encoding(model.encoder, description))
    return model


def load_arm_model(folder: Path) -> Classifier | SpanReader:
    """Load the trained classifier or span reader in a folder, onto the device."""
    description = read_description(folder)
    model = build_model(folder, description, description["training"]["window"], weights=False)
    model.precision = description["training"]["precision"]
    model.load_weights(folder)
    return model
