"""Draw each trained model's loss beside its scores on validation."""

import math
from collections.abc import Iterator

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from numbench.report.figures import COLOURS, STYLE
from numbench.report.lettering import wrapped
from numbench.report.results import Results
from numbench.report.table import Plot, training_plot_name
from numbench.runs.training_record import TrainingRecord, is_validated, read_trainings

_ACROSS = 4
# In inches. They are fixed, since a layout engine takes seconds over some dozen panels.
_WIDTH, _HEIGHT = 3.1, 2.15
_LEFT, _RIGHT, _BOTTOM, _TOP = 0.7, 0.75, 0.42, 0.48
_LOSS, _VALIDATION = "#666666", COLOURS[0]
_CAPTION = (
    "A panel for each model, and a line for each seed. Grey is the training loss. Blue is the "
    "score on validation that chose the weights to keep, for which higher is better."
)


def training_plots(results: Results) -> Iterator[Plot]:
    """Give one plot of all the models that a study has trained, if there are any."""
    panels = []
    for cell in filter(is_validated, results.cells):
        if trainings := read_trainings(cell):
            names = results.place_of(cell).words, results.cell_in_words(cell)
            panels.append(("\n".join(wrapped(name, 44) for name in names), trainings))
    if panels:
        title = f"Training and validation: {results.study}"
        yield Plot(training_plot_name(results.study), title, _CAPTION, _draw(panels))


@matplotlib.rc_context(STYLE)
def _draw(panels: list[tuple[str, list[TrainingRecord]]]) -> Figure:
    across = min(len(panels), _ACROSS)
    down = math.ceil(len(panels) / across)
    width, height = _WIDTH * across, _HEIGHT * down
    figure = Figure((width, height))
    size = (_WIDTH - _LEFT - _RIGHT) / width, (_HEIGHT - _BOTTOM - _TOP) / height
    for at, (title, trainings) in enumerate(panels):
        row, column = divmod(at, across)
        corner = (column * _WIDTH + _LEFT) / width, 1 - ((row + 1) * _HEIGHT - _BOTTOM) / height
        panel = figure.add_axes((*corner, *size), xlabel="step")
        panel.set_title(title, fontsize=7.5)
        panel.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        if any(training.losses for training in trainings):
            for training in trainings:
                panel.plot(*zip(*training.losses.items(), strict=True), color=_LOSS, lw=0.8)
            _finish_axis(panel, "training loss", _LOSS)
            panel = panel.twinx()
            panel.spines["right"].set_visible(True)
        for training in trainings:
            panel.plot(training.validated_at, training.scores, "o-", color=_VALIDATION, ms=3, lw=1)
        _finish_axis(panel, f"validation\n{trainings[0].metric}", _VALIDATION)
        panel.set_xlim(left=0)
    return figure


def _finish_axis(panel: Axes, name: str, colour: str) -> None:
    """Name an axis, and take it to zero so that noise does not look like a trend."""
    panel.update_datalim([(0, 0)])
    panel.autoscale_view()
    panel.set_ylabel(name, color=colour)
    panel.tick_params(axis="y", labelcolor=colour)
    panel.yaxis.set_major_locator(MaxNLocator(3))
