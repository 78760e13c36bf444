"""The seeds that a corpus is trained at: the workspace's, unless the corpus names some of them."""

from pathlib import Path

from numbench.io.files import atomic_folder, write_text
from numbench.steps.inputs import Inputs


def seeds_of(inputs: Inputs, study: str, corpus: str) -> list[int]:
    """Return the seeds at which a corpus's models are tested."""
    return inputs.parameter(study, "corpora", corpus, "seeds") or inputs.parameter("seeds")


def skip_if_other_seed(inputs: Inputs, study: str, corpus: str, seed: int, output: Path) -> bool:
    """Say whether a stage is of a seed that its corpus leaves out.

    DVC cannot leave such a stage out, so a note is written as its output.
    """
    own_seeds = inputs.parameter(study, "corpora", corpus, "seeds")
    if not own_seeds or seed in own_seeds:
        return False
    with atomic_folder(output) as folder:
        write_text(folder / "README.md", f"{corpus} is not trained at the seed {seed}.\n")
    return True
