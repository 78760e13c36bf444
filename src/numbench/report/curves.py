"""The decoders' curves: encodings in one row of panels, and losses in another."""

from collections.abc import Mapping

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from numbench.config.decoders import PLAIN_ENCODINGS, PLAIN_LOSS
from numbench.report.decoder_words import method_in_words
from numbench.report.decoders import Curve
from numbench.report.figures import COLOURS, STYLE


@matplotlib.rc_context(STYLE)
def curves(
    panels: Mapping[str, Mapping[str, Curve]], across: str, limits: Mapping[str, int] | None = None
) -> Figure:
    """A column for each task. What lies beyond a task's limit is shaded."""
    methods = list(dict.fromkeys(method for lines in panels.values() for method in lines))
    plain = [x for x in methods if x in (f"{PLAIN_LOSS}_{y}" for y in PLAIN_ENCODINGS)]
    encodings = [x for x in methods if x.startswith(f"{PLAIN_LOSS}_") and x not in plain]
    losses = [x for x in methods if not x.startswith(f"{PLAIN_LOSS}_")]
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
            panel.xaxis.set(major_locator=MaxNLocator(4 + 2 * bool(limits), integer=True))
            panel.xaxis.set_major_formatter(EngFormatter(sep=""))
            panel.grid(axis="y", alpha=0.2)
            if names != plain and {*names} & {*lines} <= {*plain}:
                panel.set_visible(False)
        row[0].set_ylabel("exact answers, %")
        last = [panel for panel in row if panel.get_visible()][-1]
        shown = [name for name in names if name in marks]
        words = [method_in_words(name).replace(" on ", "\non ") for name in shown]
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
    """The reference is black."""
    others = [colour for colour in COLOURS if colour != "#000000"]
    return others[(style - 1) % len(others)] if style else "#000000"
