"""The parameters that decide one encoder's model, gathered from where they stand in params.yaml.

Training is done with these settings and stores them. The tables compare the stored ones with
today's, to tell whether a cell is out of date.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from numbench.config.training import training_for
from numbench.io import paths
from numbench.io.files import atomic_folder, write_text
from numbench.io.provenance import StoredSettings
from numbench.io.records import read_record

UNTUNED = "mwp"  # The one method that is not trained.
_STORED_KEYS = ("training", "class", "options", "train_on_validation", "token", "encoding")

Content = Mapping[str, Any]  # Of params.yaml, or of a part of it, as it was read.


class StudyKind(NamedTuple):
    """What a study does with a corpus. A stage is told its study's name, and looks this up."""

    has_arms: bool  # It trains and tests on rewritten texts. Otherwise it hides their numerals.
    default_encoding: str


STUDY_KINDS = {
    "prediction": StudyKind(has_arms=False, default_encoding="mean"),
    "masking": StudyKind(has_arms=True, default_encoding="subwords"),
    "extrapolation": StudyKind(has_arms=True, default_encoding="subwords"),
}


def has_arms(study: str) -> bool:
    return STUDY_KINDS[study].has_arms


def read_content(study: str, corpus: str) -> str:
    """Read whether a corpus has `labels` or `questions`. Until it is masked, assume labels."""
    return read_record(paths.corpus_record(study, corpus)).get("content", "labels")


def grading_name(study: str, corpus: str) -> str:
    """Name the grading of a corpus's cells in a study."""
    if not has_arms(study):
        return "numerals"
    return "spans" if read_content(study, corpus) == "questions" else "labels"


def model_settings(
    params: Content, study: str, corpus: str, name: str, encoding: str = ""
) -> StoredSettings:
    """Gather the settings of the method or training arm `name`."""
    if encoding:
        settings = model_settings(params, study, corpus, name)
        return settings | {"encoding": encoding_settings(params, study, encoding)}
    section = params[study]
    if has_arms(study):
        training = training_for(section, corpus, section["train_arms"][name])
        return {"training": training.model_dump(), "token": section["token"]}
    entry = method_entries(section).get(name)
    if entry is None and name == UNTUNED:
        training = training_for(section, corpus, {})
        return {"training": training.model_dump(include={"window", "precision"})}
    if entry is None:
        raise KeyError(name)
    return {
        "training": training_for(section, corpus, entry).model_dump(),
        "class": import_path(name, entry),
        "options": entry.get("options", {}),
        "train_on_validation": trains_on_validation(
            section["train_on_validation"], section["corpora"][corpus]
        ),
    }


def settings_in(description: Content) -> StoredSettings:
    """Take a model's settings from the description that its folder holds."""
    return {key: description[key] for key in _STORED_KEYS if key in description}


def trains_on_validation(in_study: bool, corpus_entry: Content) -> bool:
    """Say whether a corpus's models train on validation too. Its own setting beats the study's."""
    own = corpus_entry.get("train_on_validation")
    return in_study if own is None else own


def method_entries(section: Content) -> dict[str, Content]:
    """Return the entry of each trained method of the prediction study, wherever it is listed."""
    on_some_corpora = section.get("further", {}).get("methods", {})
    return {**section.get("methods", {}), **on_some_corpora, **section.get("own_methods", {})}


def import_path(name: str, entry: Content) -> str:
    """Return where a method's class is, as `package.module:Class`."""
    return entry.get("class", f"numbench.methods.{name}:METHOD")


def encoding_settings(params: Content, study: str, name: str) -> StoredSettings:
    """Return the class and the options of an encoding."""
    own = params.get("own_encodings", {}).get(name)
    return {
        "class": own["class"] if own else f"numbench.encodings.{name}:ENCODING",
        "options": params[study]["encodings"][name].get("options", {}),
    }


def with_encoding(name: str, encoding: str) -> str:
    """Add an encoding to the name of a cell or a model. The default, "", adds nothing."""
    return f"{name}_{encoding}" if encoding else name


def skip_if_default(study: str, encoding: str, output: Path) -> bool:
    """Say whether a stage is of its study's default encoding, which another stage runs.

    DVC cannot leave such a stage out, so a note is written as its output.
    """
    if encoding != STUDY_KINDS[study].default_encoding:
        return False
    with atomic_folder(output) as folder:
        write_text(folder / "README.md", f"{encoding} is the default: see the folder without it.\n")
    return True
