"""The heat map of skill against length. Nothing here reads a workspace."""

import math
from collections.abc import Mapping

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from numbench.report.figures import STYLE

Grid = Mapping[str, Mapping[int, float]]  # Exact answers in percent, by task and then by digits.
_MOST_ACROSS = 4
_TITLE_LETTERS = 32


@matplotlib.rc_context(STYLE)
def heat_maps(models: Mapping[str, Grid]) -> Figure:
    """A panel for each model, with the same rows and columns. What was not run is grey."""
    tasks = list(dict.fromkeys(task for grid in models.values() for task in grid))
    lengths = sorted({x for grid in models.values() for row in grid.values() for x in row})
    across = min(len(models), _MOST_ACROSS)
    down = math.ceil(len(models) / across)
    figure = Figure((2.3 * across + 1.5, (0.2 * len(tasks) + 0.95) * down), layout="constrained")
    panels = figure.subplots(down, across, sharey=True, squeeze=False)
    for panel in panels.flat[len(models) :]:
        panel.set_axis_off()
    for panel, (model, grid) in zip(panels.flat, models.items(), strict=False):
        exact = np.array([[grid.get(x, {}).get(n, np.nan) for n in lengths] for x in tasks])
        image = panel.imshow(exact, cmap="Blues", vmin=0, vmax=100, aspect="auto")
        panel.set(title=_wrapped(model), xlabel="digits", facecolor="#e4e4e4")
        panel.set_xticks(range(len(lengths)), map(str, lengths))
        panel.set_yticks(range(len(tasks)), [task.removeprefix("skills/") for task in tasks])
        panel.tick_params(length=0)
        centred = {"ha": "center", "va": "center", "fontsize": 7}
        for row, values in enumerate(exact):
            if np.isnan(values).all():
                panel.text((len(lengths) - 1) / 2, row, "not run", centred)
            for column in np.flatnonzero(~np.isnan(values)):
                colour = "white" if values[column] > 60 else "black"
                panel.text(float(column), row, f"{values[column]:.0f}", centred, color=colour)
    figure.colorbar(image, ax=panels, label="exact answers, %", aspect=25 * down, pad=0.02)
    return figure


def _wrapped(model: str) -> str:
    """Break a long name after its owner, and before its marks."""
    name, bracket, marks = model.partition(" (")
    if len(name) > _TITLE_LETTERS:
        name = "/\n".join(part[-_TITLE_LETTERS:] for part in name.rsplit("/", 1))
    return f"{name}\n({marks}" if bracket else name
