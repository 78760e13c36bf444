"""Every study by its name, and reading the params.yaml that has a section for each."""

import importlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import create_model

from numbench.config.base import parse_settings, read_yaml
from numbench.config.params import Params, require_distinct
from numbench.io.paths import PARAMS, built_in_encodings
from numbench.report.results import Results, Workspace
from numbench.studies.study import Study

# Each is a folder here. They are imported by name, so that no stage depends on another's code.
STUDIES = (
    "prediction",
    "masking",
    "extrapolation",
    "encodings",
    "papers",
    "evaluation",
    "decoders",
    "probes",
)


def find_study(name: str) -> Study[Any]:
    return importlib.import_module(f"numbench.studies.{name}.study").STUDY


def studies_of(workspace: Workspace) -> Iterator[tuple[Study[Any], Results]]:
    """Pair each study with its results in a workspace."""
    return ((find_study(name), results) for name, results in workspace.results.items())


def load_workspace(folder: Path = Path()) -> Workspace:
    """Read and check a workspace's params.yaml. Its results are read when they are asked for."""
    return parse_workspace(read_yaml(folder / PARAMS))


def parse_workspace(content: dict[str, Any], revision: str = "") -> Workspace:
    """Check each value of a params.yaml, and then that each name refers to something."""
    params = parse_settings(params_schema(), content)
    require_distinct("seeds", params.seeds)
    require_distinct("corpora and files", params.corpus_names)
    require_distinct("encoders and encoder_folders", params.encoder_names)
    encodings = [*built_in_encodings(), *params.own_encodings]
    require_distinct("own_encodings and the built-in ones", encodings)
    workspace = Workspace(params, revision)
    for name in STUDIES:
        workspace.results[name] = find_study(name).results(name, workspace)
    for study, results in studies_of(workspace):
        study.check(results)
    return workspace


@cache
def params_schema() -> type[Params]:
    """Add each study's section to the shared parameters. One with no required key is optional."""
    sections: dict[str, Any] = {}
    for name in STUDIES:
        if section := find_study(name).parameters:
            is_required = any(field.is_required() for field in section.model_fields.values())
            sections[name] = section, ... if is_required else section()
    return create_model("Params", __base__=Params, **sections)
