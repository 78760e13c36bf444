"""The decoders' curves: encodings in one row of panels, and losses in another."""

from collections.abc import Iterator, Mapping

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from numbench.report.figures import COLOURS, STYLE
from numbench.report.table import Plot
from numbench.runs.cell import Cell
from numbench.studies.decoders.curves import Curve, learning_curve, length_curve
from numbench.studies.decoders.params import PLAIN_ENCODINGS, PLAIN_LOSS
from numbench.studies.decoders.results import DecoderResults

_Panels = dict[str, dict[str, Curve]]  # By the task in words, and then by the method.


def draw_plots(results: DecoderResults) -> Iterator[Plot]:
    learning: _Panels = {}
    lengths: _Panels = {}
    longest_trained: dict[str, int] = {}
    for cell in results.cells:
        title, metrics = results.place_of(cell).words, results.metrics(cell)
        if curve := learning_curve(cell):
            learning.setdefault(title, {})[cell.stem] = curve
        if metrics.get("digits_trained") and (curve := length_curve(metrics)):
            lengths.setdefault(title, {})[cell.stem] = curve
            longest_trained.setdefault(title, metrics["digits_trained"])
    if learning:
        caption = (
            "On validation items, while the learning rate falls. Lines are the mean over the "
            "seeds, and bands reach from the worst seed to the best."
        )
        figure = _draw(results, learning, "examples seen")
        yield Plot("decoders_examples", "Exact answers against the examples seen", caption, figure)
    if lengths:
        caption = (
            "On generated items, as the mean over the seeds. Grey lengths were not trained on."
        )
        figure = _draw(results, lengths, "digits", longest_trained)
        yield Plot("decoders_length", "Exact answers against length", caption, figure)


@matplotlib.rc_context(STYLE)
def _draw(
    results: DecoderResults, panels: _Panels, across: str, limits: Mapping[str, int] | None = None
) -> Figure:
    """Draw a column for each task. What lies beyond a task's limit is shaded."""
    cells: dict[str, Cell] = {cell.stem: cell for cell in results.cells}
    methods = list(dict.fromkeys(method for lines in panels.values() for method in lines))
    losses = [name for name in methods if cells[name].method != PLAIN_LOSS]
    with_plain_loss = [name for name in methods if name not in losses]
    plain = [name for name in with_plain_loss if cells[name].encoding in PLAIN_ENCODINGS]
    encodings = [name for name in with_plain_loss if name not in plain]
    rows = [[*plain, *rivals] for rivals in (encodings, losses) if rivals] or [plain]
    figure = Figure((2.1 * len(panels) + 2.1, 2.1 * len(rows) + 0.1), layout="constrained")
    grid = figure.subplots(len(rows), len(panels), sharey=True, squeeze=False)
    for names, row in zip(rows, grid, strict=True):
        marks = {}
        for panel, (title, lines) in zip(row, panels.items(), strict=True):
            for style, name in enumerate(names):
                if name not in lines:
                    continue
                colour, (points, mean, ends) = _colour(style), lines[name]
                if ends:
                    panel.fill_between(points, *ends, color=colour, alpha=0.1, lw=0)
                # Hollow marks of different shapes, since curves often lie on one another.
                shape = "osD^vPX*"[style % 8] + "-"
                (marks[name],) = panel.plot(points, mean, shape, c=colour, ms=3.5, lw=1, mfc="none")
            if limits:
                panel.axvspan(
                    limits[title] + 0.5, 2 * limits[title] + 0.5, color="#eeeeee", zorder=0
                )
                panel.set_xlim(0.5, 2 * limits[title] + 0.5)
            panel.set(title=title, xlabel=across, ylim=(-3, 103))
            panel.xaxis.set(major_locator=MaxNLocator(6 if limits else 4, integer=True))
            panel.xaxis.set_major_formatter(EngFormatter(sep=""))
            panel.grid(axis="y", alpha=0.2)
            if names != plain and {*names} & {*lines} <= {*plain}:
                panel.set_visible(False)
        row[0].set_ylabel("exact answers, %")
        last = [panel for panel in row if panel.get_visible()][-1]
        shown = [name for name in names if name in marks]
        words = [results.cell_in_words(cells[name]).replace(" on ", "\non ") for name in shown]
        legend = last.legend(
            [marks[name] for name in shown],
            words,
            loc="upper left",
            bbox_to_anchor=(1, 1),
            frameon=False,
        )
        legend.set_in_layout(last is row[-1])
    return figure


def _colour(style: int) -> str:
    """Return a line's colour. That of the first, the reference, is black."""
    others = [colour for colour in COLOURS if colour != "#000000"]
    return others[(style - 1) % len(others)] if style else "#000000"
