"""`numbench examples`: write the page of every example, from a workspace's stored predictions."""

import subprocess
import sys
from pathlib import Path

from tqdm import tqdm

from numbench.io import paths
from numbench.io.errors import UserError, say
from numbench.pipeline.runners.graph import open_stages
from numbench.report.examples import write_examples_page
from numbench.studies.registry import load_workspace
from numbench.studies.reporting import answered_sets, title_of


def build_examples_page() -> Path:
    """Prepare any corpus whose texts are missing, as in a fresh clone. No model is run."""
    workspace = load_workspace()
    if not (sets := answered_sets(workspace)):
        raise UserError("this workspace has no predictions yet. Run `dvc repro`.")
    if missing := _stages_of_missing_texts():
        say(f"Git holds no corpus, so their texts are made first: dvc repro {' '.join(missing)}")
        if subprocess.call([sys.executable, "-m", "dvc", "repro", *missing], stdout=sys.stderr):
            raise UserError("the texts could not be made, for the reason above.")
    texts = ((each, each.read_texts()) for each in tqdm(sets, "examples", delay=3))
    write_examples_page(title_of(workspace), texts)
    return paths.EXAMPLES_PAGE


def _stages_of_missing_texts() -> list[str]:
    with open_stages() as (_, stages):
        return [
            name
            for name, stage in stages.items()
            if name.startswith(("mask", "probes")) and not all(out.exists for out in stage.outs)
        ]
