"""The decoders' curves: a panel for each task, with the encodings above and the losses below."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator, NullLocator

from numbench.report.figures import COLOURS, STYLE
from numbench.report.table import Plot
from numbench.runs.cell import Cell
from numbench.studies.decoders.curves import Curve, learning_curve, length_curve
from numbench.studies.decoders.params import PLAIN_ENCODINGS, PLAIN_LOSS
from numbench.studies.decoders.results import DecoderResults

_MOST_ACROSS = 3
_COLOURS = ("#000000", *(colour for colour in COLOURS if colour != "#000000"))
_SHAPES = "osD^vPX*<>"
_BANDS = "Lines are the mean over the seeds, and bands reach from the worst seed to the best."


class _Panel(NamedTuple):
    """One task's curves, by the method. On an axis of digits, it knows the longest trained."""

    curves: dict[str, Curve]
    longest_trained: int | None = None


def draw_plots(results: DecoderResults) -> Iterator[Plot]:
    learning: dict[str, _Panel] = {}
    lengths: dict[str, _Panel] = {}
    for cell in results.cells:
        title, trained = results.place_of(cell).words, results.metrics(cell).get("digits_trained")
        if curve := learning_curve(cell):
            learning.setdefault(title, _Panel({})).curves[cell.stem] = curve
        if trained:
            lengths.setdefault(title, _Panel({}, trained)).curves[cell.stem] = length_curve(cell)
    if learning:
        caption = f"On validation items, while the learning rate falls. {_BANDS}"
        if any(map(results.is_approximate, results.cells)):
            caption += " For xVal, an answer within 1% counts as right."
        figure = _draw(results, learning)
        yield Plot("decoders_examples", "Right answers against the examples seen", caption, figure)
    if lengths:
        caption = f"On generated items. Grey lengths were not trained on. {_BANDS}"
        yield Plot(
            "decoders_length", "Exact answers against length", caption, _draw(results, lengths)
        )


@matplotlib.rc_context(STYLE)
def _draw(results: DecoderResults, panels: dict[str, _Panel]) -> Figure:
    """Draw each group of methods on the tasks that have any of its rivals, with its legend."""
    cells = {cell.stem: cell for cell in results.cells}
    groups = list(_groups(cells, panels))
    across = min(max(len(titles) for _, titles in groups), _MOST_ACROSS)
    rows = [math.ceil(len(titles) / across) for _, titles in groups]
    figure = Figure((2.3 * across + 2.1, 2.1 * sum(rows) + 0.1), layout="constrained")
    grid = figure.add_gridspec(sum(rows), across + 1, width_ratios=[*[1] * across, 0.9])
    for number, (methods, titles) in enumerate(groups):
        top = sum(rows[:number])
        lines: dict[str, Line2D] = {}
        for place, title in enumerate(titles):
            row, column = divmod(place, across)
            axes = figure.add_subplot(grid[top + row, column], title=title)
            lines |= _draw_panel(axes, panels[title], methods)
            if column == 0:
                axes.set_ylabel("right answers, %")
        shown = [method for method in methods if method in lines]
        words = [results.cell_in_words(cells[x]).replace(" on ", "\non ") for x in shown]
        beside = figure.add_subplot(grid[top : top + rows[number], across])
        beside.set_axis_off()
        beside.legend(
            [lines[method] for method in shown],
            [each.replace(" (", "\n(") for each in words],
            loc="upper left",
            frameon=False,
        )
    return figure


def _groups(
    cells: dict[str, Cell], panels: dict[str, _Panel]
) -> Iterator[tuple[list[str], list[str]]]:
    """Yield the encodings and then the losses, each after the plain methods and with its tasks."""
    methods = [name for name in cells if any(name in panel.curves for panel in panels.values())]
    losses = [name for name in methods if cells[name].method != PLAIN_LOSS]
    plain = [x for x in methods if x not in losses and cells[x].encoding in PLAIN_ENCODINGS]
    encodings = [name for name in methods if name not in [*losses, *plain]]
    unrivalled = [title for title, panel in panels.items() if {*panel.curves} <= {*plain}]
    for rivals in (encodings, losses):
        if titles := [title for title, panel in panels.items() if {*rivals} & {*panel.curves}]:
            yield [*plain, *rivals], titles
    if unrivalled:
        yield plain, unrivalled


def _draw_panel(axes: Axes, panel: _Panel, methods: list[str]) -> dict[str, Line2D]:
    lines = {}
    for style, method in enumerate(methods):
        if curve := panel.curves.get(method):
            colour, shape = _COLOURS[style % len(_COLOURS)], _SHAPES[style % len(_SHAPES)]
            axes.fill_between(curve.points, curve.worst, curve.best, color=colour, alpha=0.15, lw=0)
            # Hollow marks of different shapes, since curves often lie on one another.
            (lines[method],) = axes.plot(
                curve.points, curve.mean, f"{shape}-", c=colour, ms=3.5, lw=1, mfc="none"
            )
    axes.set_ylim(-3, 103)
    axes.grid(axis="y", alpha=0.2)
    if panel.longest_trained is None:
        axes.set_xlabel("examples seen")
        axes.xaxis.set(major_locator=MaxNLocator(4), major_formatter=EngFormatter(sep=""))
    else:
        longest = max(curve.points[-1] for curve in panel.curves.values())
        _lay_out_lengths(axes, panel.longest_trained, longest)
    return lines


def _lay_out_lengths(axes: Axes, trained: int, longest: float) -> None:
    """Shade the lengths beyond training. Where they go far beyond it, the scale is logarithmic."""
    axes.set_xlabel("digits")
    if longest > 4 * trained:
        axes.set(xscale="log", xlim=(0.85, 1.2 * longest))
        axes.xaxis.set(minor_locator=NullLocator(), major_formatter="{x:,.0f}")
    else:
        axes.set_xlim(0.5, longest + 0.5)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.axvspan(trained + 0.5, axes.get_xlim()[1], color="#eeeeee", zorder=0)
