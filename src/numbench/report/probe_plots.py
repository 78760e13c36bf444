"""Draw what each layer holds: a row of panels for each model, and a panel for each probe."""

from collections.abc import Mapping

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from numbench.io.records import Metrics
from numbench.io.runs import Runs
from numbench.probes.examples import PROBES
from numbench.probes.scores import curves_of
from numbench.report.figures import COLOURS, STYLE
from numbench.report.lettering import wrapped
from numbench.report.probe_parts import PROBE_WORDS
from numbench.report.table import Plot

_LINES = {
    "test": ("the probe", COLOURS[0], "-"),
    "beyond": ("on numbers with one digit more", COLOURS[2], "--"),
    "control": ("with random weights", "#777777", "-"),
}


def layers_plot(name: str, models: Mapping[str, tuple[Metrics, Runs]], digits: int) -> Plot:
    caption = (
        f"How often a linear probe is right on generated {digits}-digit numbers, with 95% bands. "
        "Layer 0 is the embeddings, and the dot marks the layer that was chosen on validation."
    )
    return Plot(name, "What each layer holds", caption, _draw(models))


@matplotlib.rc_context(STYLE)
def _draw(models: Mapping[str, tuple[Metrics, Runs]]) -> Figure:
    figure = Figure((9.2, 0.6 + 1.75 * len(models)), layout="constrained")
    grid = figure.subplots(len(models), len(PROBES), sharey=True, squeeze=False)
    legend: dict[str, Artist] = {}
    for panels, (model, (metrics, runs)) in zip(grid, models.items(), strict=True):
        for panel, probe in zip(panels, PROBES, strict=True):
            _draw_probe(panel, probe, metrics, runs)
            handles, labels = panel.get_legend_handles_labels()
            legend |= dict(zip(labels, handles, strict=True))
        panels[0].set_ylabel(f"{wrapped(model, 26)}\nright, %".strip())
    for top, bottom, probe in zip(grid[0], grid[-1], PROBES, strict=True):
        top.set_title(PROBE_WORDS[probe])
        bottom.set_xlabel("layer")
    figure.legend(handles=legend.values(), loc="outside upper left", ncols=4, frameon=False)
    return figure


def _draw_probe(panel: Axes, probe: str, metrics: Metrics, runs: Runs) -> None:
    curves = curves_of(runs, probe)
    for name, curve in curves.items():
        label, colour, style = _LINES[name]
        layers = range(len(curve.score))
        panel.fill_between(layers, curve.low, curve.high, color=colour, alpha=0.13, lw=0)
        panel.plot(layers, curve.score, style, color=colour, lw=1.2, label=label)
    best = metrics[f"{probe}_layer"]
    panel.plot(best, curves["test"].score[best], "o", color=COLOURS[0], ms=4, clip_on=False)
    if (said := metrics.get(f"{probe}_answered")) is not None:
        panel.axhline(said, color=COLOURS[1], ls=":", lw=1.4, label="the model's own answers")
    panel.set_ylim(-2, 103)
    panel.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    panel.grid(axis="y", alpha=0.2)
