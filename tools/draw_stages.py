"""Print the root's stages as a Mermaid picture from `dvc dag`, for docs/reference/pipeline.md."""

import re
import subprocess
from pathlib import Path

import networkx

CHECKOUT = Path(__file__).resolve().parents[1]
# They touch nearly every other stage, or only hash code, so their arrows would say nothing.
_LEFT_OUT = ("code", "validate", "encodings", "samples")


def picture() -> str:
    """Draw each kind of stage once, without the arrows that follow from others."""
    command = ["dvc", "dag", "--collapse-foreach-matrix", "--dot"]
    dot = subprocess.run(command, cwd=CHECKOUT, check=True, stdout=subprocess.PIPE, text=True)
    graph = networkx.DiGraph(re.findall(r'"(\w+)" -> "(\w+)"', dot.stdout))
    graph.remove_nodes_from(_LEFT_OUT)
    arrows = sorted(networkx.transitive_reduction(graph).edges)
    lines = [
        "```mermaid",
        "flowchart TD",
        *(f"  {start} --> {end}" for start, end in arrows),
        "```",
    ]
    return "\n".join(lines)


if __name__ == "__main__":
    print(picture())
