"""What made a result: the commit, the libraries, the model and its settings."""

import platform
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any, Literal, TypedDict, Unpack

from numbench.io.git import ask_git
from numbench.io.paths import PACKAGE
from numbench.io.usage import KnownUsage

LIBRARIES = ("torch", "transformers", "tokenizers")  # Those that run a model here.
StoredSettings = dict[str, Any]  # A part of params.yaml, whose keys depend on the kind of model.


class ExamplesSummary(TypedDict):
    """The size of each split, and a digest that tells these examples from any others."""

    examples: dict[str, int]
    digest: str


class Provenance(TypedDict, total=False):
    """What made one run. Each kind of run has the keys that apply to it."""

    commit: str | None
    date: str
    versions: dict[str, str]
    seconds: float | None
    settings: StoredSettings
    tested_on: ExamplesSummary
    # The model.
    kind: str  # Such as `causal` or `served`. A model that the pipeline trained has none.
    model: str
    revision: str
    base: str  # An adapter's base model, if that lies elsewhere.
    device: str
    kernels: str  # `stock` or `onednn`: the library of its float32 products.
    precision: str
    # Its training.
    trained_on: ExamplesSummary
    steps: int
    validation: list[float]
    validation_metric: str  # Such as `hit@1, %`.
    last_validated_step: int  # Training can go on after it, over the validation split.
    validated_on: str  # A decoder's: `answers`, `near answers` or `tokens`.
    validation_longer: float  # A decoder's last score on numbers longer than those of training.
    losses: dict[str, float]  # A decoder's curve, by step. An encoder's has a file of its own.
    learning_rate: float
    search: dict[str, float]  # The validation score of each trial.
    options: dict[str, Any]  # Those that a decoder's search chose.
    examples_seen: int
    tokens: int
    flops: int
    # How it was asked.
    request: str
    grading: str
    graded_with: dict[str, str]  # The versions that graded it, where `versions` are of training.
    style: Literal["plain", "chat"] | None
    prompt: str  # The template with which an audit asks a language model.
    system_digest: str  # Of the system prompt. Only a transcript has its text.
    usage: KnownUsage  # The totals of the scored requests.
    labels: list[str]
    gives: str | None
    note: str
    left_out: dict[str, int]
    snapshots: dict[str, int]  # How many replies came from each of a server's models.
    temperature_refused: bool | None


def versions(*libraries: str) -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in libraries}


def provenance(*libraries: str, **details: Unpack[Provenance]) -> Provenance:
    """Return the commit, the date and the versions of `libraries`, with `details` added."""
    return {
        "commit": _commit(),
        "date": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": versions("numbench", *libraries),
        **details,
    }


def was_written(record: Provenance) -> bool:
    """Say whether a run's answers were written. Before requests were recorded, a server's were."""
    return record.get("request") == "generate" or record.get("kind") == "served"


def _commit() -> str | None:
    """Return the workspace's commit, with `+changes` if the code differs from it."""
    commit = ask_git("rev-parse", "--verify", "--short=12", "HEAD")
    if commit is None:
        return None
    has_changes = ask_git("status", "--porcelain", "--", str(PACKAGE))
    return commit.decode().strip() + ("+changes" if has_changes else "")
