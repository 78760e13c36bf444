"""Say which stages of the root and of each profile are stale, and exit with status 1 if any is.

A stage is stale if `dvc repro --dry --allow-missing` would run it: its code, its parameters or an
input that is here differ from dvc.lock. Corpora and models that a clone lacks do not count.
"""

import argparse
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

from numbench.io.errors import errors_as_messages
from numbench.pipeline.runners.graph import count_by_kind, open_stages

CHECKOUT = Path(__file__).resolve().parents[1]


def stale_stages(workspace: Path) -> list[str]:
    """Name a workspace's stale stages, in the order in which they would run."""
    is_profile = workspace.resolve().parent == CHECKOUT / "profiles"
    with chdir(workspace):
        if is_profile:
            # Git does not hold a profile's fingerprints. They are written here without DVC, which
            # would record the `code` stage anew whenever Python has compiled a module.
            subprocess.run(["sh", CHECKOUT / "stages/run.sh", "fingerprint", "code"], check=True)
        with open_stages() as (graph, stages):
            return [
                name
                for name, stage in stages.items()
                if not (is_profile and name == "code")
                and stage.changed(allow_missing=True, upstream=[stages[x] for x in graph[name]])
            ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspaces", nargs="+", type=Path)
    is_any_stale = False
    for workspace in parser.parse_args().workspaces:
        stale = stale_stages(workspace)
        name = "the root" if workspace.resolve() == CHECKOUT else workspace
        print(f"{name}: {f'stale: {count_by_kind(stale)}' if stale else 'up to date'}", flush=True)
        is_any_stale |= bool(stale)
    sys.exit(is_any_stale)


if __name__ == "__main__":
    with errors_as_messages():
        main()
