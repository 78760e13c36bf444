"""A workspace's stages as DVC sees them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dvc.exceptions import DvcException
from dvc.repo import Repo
from dvc.repo.reproduce import plan_repro

from numbench.io.errors import UserError

Graph = dict[str, list[str]]  # What each stage waits for, in the order that `dvc repro` takes.


@contextmanager
def open_stages() -> Iterator[tuple[Graph, dict[str, Any]]]:
    """Give the graph of stages, and DVC's own object for each, while DVC's lock is held."""
    try:
        with Repo(_wait_for_lock=True) as repo, repo.lock:
            needs = repo.index.graph
            here = str(Path("dvc.yaml").absolute())
            ours = [stage for stage in repo.index.stages if stage.path == here]
            # `collect` parses the files again. It is left to say why they gave no stage.
            planned = plan_repro(needs, ours or list(repo.stage.collect("dvc.yaml")))
            stages = {stage.addressing: stage for stage in planned}
            graph = {
                name: [earlier.addressing for earlier in needs[stage]]
                for name, stage in stages.items()
            }
            yield graph, stages
    except DvcException as error:
        raise UserError(f"DVC cannot read this workspace: {error}") from None


def read_graph(first: str = "") -> tuple[Graph, set[str]]:
    """Return the graph of stages, and those that differ from dvc.lock.

    If the stage `first` differs, no other is looked at.
    """
    with open_stages() as (graph, stages):
        if first in stages and stages[first].changed():
            return graph, {first}
        return graph, {name for name, stage in stages.items() if stage.changed()}


def with_followers(graph: Graph, stale: set[str]) -> set[str]:
    """Add to the stale stages those that their outputs could change.

    Nothing follows from `validate`, which only has to pass.
    """
    reached = set(stale)
    for name, needs in graph.items():
        if reached.intersection(needs) - {"validate"}:
            reached.add(name)
    return reached


def count_by_kind(names: Iterable[str]) -> str:
    """List stages by their kind, such as `train (16), score`."""
    counts = Counter(name.partition("@")[0] for name in names)
    return ", ".join(f"{kind} ({count})" if count > 1 else kind for kind, count in counts.items())
