"""The parameters that decide one model, gathered from where they stand in params.yaml.

Training is done with these settings and stores them. The tables compare the stored ones with
today's, to tell whether a cell is out of date.
"""

from collections.abc import Mapping
from typing import Any

from numbench.config.encodings import encoding_settings
from numbench.config.studies import has_arms
from numbench.config.training import training_for

UNTUNED = "mwp"  # The one method that is not trained.
ModelSettings = dict[str, Any]
_KEYS = ("training", "class", "options", "train_on_validation", "token", "encoding")


def model_settings(
    params: Mapping[str, Any], study: str, corpus: str, name: str, encoding: str = ""
) -> ModelSettings:
    """The settings of the method or training arm `name`, from the content of params.yaml."""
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


def trains_on_validation(in_study: bool, corpus_entry: Mapping[str, Any]) -> bool:
    """The study's setting, unless the corpus has its own."""
    own = corpus_entry.get("train_on_validation")
    return in_study if own is None else own


def settings_in(description: Mapping[str, Any]) -> ModelSettings:
    """The same settings, taken from the description that a trained model's folder holds."""
    return {key: description[key] for key in _KEYS if key in description}


def method_entries(section: Mapping[str, Any]) -> dict[str, Any]:
    """The entry of each trained method of the prediction study, wherever it is listed."""
    on_some_corpora = section.get("further", {}).get("methods", {})
    return {**section.get("methods", {}), **on_some_corpora, **section.get("own_methods", {})}


def import_path(name: str, entry: Mapping[str, Any]) -> str:
    """Where a method's class is, as `package.module:Class`."""
    return entry.get("class", f"numbench.methods.{name}:METHOD")
