"""How the studies differ, and how the contents of their corpora do. Code asks these two tables."""

from typing import NamedTuple

from numbench.io import paths
from numbench.io.files import read_json


class StudyKind(NamedTuple):
    """What a study does with a corpus."""

    has_arms: bool  # It trains and tests on rewritten texts. Otherwise it hides their numerals.
    default_encoding: str


STUDY_KINDS = {
    "prediction": StudyKind(has_arms=False, default_encoding="mean"),
    "masking": StudyKind(has_arms=True, default_encoding="subwords"),
    "extrapolation": StudyKind(has_arms=True, default_encoding="subwords"),
}


class Content(NamedTuple):
    """What the examples of a corpus are, in a study with arms."""

    grading: str  # The name of one in `scoring.gradings`.
    text_columns: tuple[str, ...]  # What a model is shown.
    has_labels: bool  # And so baselines.


ARM_CONTENTS = {
    "labels": Content("labels", ("text",), has_labels=True),
    "questions": Content("spans", ("text", "question"), has_labels=False),
}


def has_arms(study: str) -> bool:
    return STUDY_KINDS[study].has_arms


def read_content(study: str, corpus: str) -> str:
    """Return a corpus's content, such as `labels`, from the record that its mask stage wrote."""
    return read_json(paths.corpus_record(study, corpus))["content"]
