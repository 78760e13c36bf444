"""The project's own files that are no Python: dvc.yaml, corpora.yaml, the profiles and stages."""

from pathlib import Path

from numbench.io.paths import PACKAGE


def template(name: str) -> Path:
    """Find one of them, in the wheel or else in the checkout."""
    packed = PACKAGE / "_template"
    if not packed.is_dir():
        return PACKAGE.parents[1] / name
    # Under its own name, DVC would take the wheel's dvc.yaml for a pipeline.
    return packed / ("dvc.yaml.in" if name == "dvc.yaml" else name)
