"""How each kind of figure is drawn. Nothing here reads a workspace."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from numbench.io.files import atomic_path
from numbench.report.leaderboard import Leaderboard
from numbench.report.lettering import make_legible, wrapped
from numbench.report.palette import with_palette
from numbench.runs.claims import Verdict

STYLE: Any = {
    "font.size": 8,
    "axes.titlesize": 8.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "pdf.fonttype": 42,
    "text.parse_math": False,  # A user's label can hold dollar signs.
}
_BINS = ("below\n1", "1–\n10", "10–\n100", "100–\n1k", "1k–\n10k", "10k–\n100k", "100k\nup")
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#882255")
_EXACT = "exact guesses, %"
_ANNOTATED = 12  # A matrix with more classes is too fine for numbers.
Grid = Mapping[str, Mapping[int, float]]  # Exact answers in percent, by task and then by digits.
_MOST_ACROSS = 4
_TITLE_LETTERS = 32


def save(figure: Figure, path: Path) -> None:
    """Write a figure without a date or a version, so that the same figure is the same file."""
    kind = path.suffix[1:].lower()
    unsigned = dict.fromkeys(["CreationDate", "Creator", "Producer"]) if kind == "pdf" else None
    with atomic_path(path) as partial, matplotlib.rc_context(STYLE):
        make_legible(figure)
        figure.savefig(partial, format=kind, dpi=140, metadata=unsigned)
        if kind == "png":
            with Image.open(partial) as drawn:
                few_colours = with_palette(drawn)
            few_colours.save(partial, "png", optimize=True)


@matplotlib.rc_context(STYLE)
def digit_distribution(counts: Mapping[str, Sequence[int]]) -> Figure:
    """Draw a bar chart for each corpus, of its numerals by size."""
    figure, panels = _grid(len(counts), 2, (3.5, 2.0))
    for panel, (title, bins) in zip(panels, counts.items(), strict=True):
        bars = panel.bar(_BINS, 100 * np.array(bins) / sum(bins), color=COLOURS[0])
        panel.bar_label(bars, fmt="%.1f", fontsize=7)
        panel.set(title=f"{title}\n{sum(bins):,} numerals", ylabel="% of numerals", xlabel="value")
        panel.margins(y=0.15)
    return figure


@matplotlib.rc_context(STYLE)
def confusions(
    matrices: Sequence[tuple[str, np.ndarray]], classes: Sequence[str], what: str, across: int
) -> Figure:
    """Draw a matrix for each cell, shaded by row: counts for two classes, and else percentages.

    Each row is labelled with its number of examples. One with none is grey.
    """
    side = min(1.5 + 0.14 * len(classes), 4)
    figure, panels = _grid(len(matrices), across, (side + 0.45, side + 0.3))
    for at, (panel, (title, counts)) in enumerate(zip(panels, matrices, strict=True)):
        totals = counts.sum(axis=1, keepdims=True)
        shares = counts / np.where(totals > 0, totals, np.nan)
        panel.set_facecolor("#e4e4e4")
        panel.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        panel.set_xticks(range(len(classes)), classes, rotation=90 * (len("".join(classes)) > 20))
        rows = [f"{name} ({total:,.0f})" for name, total in zip(classes, totals.flat, strict=True)]
        panel.set_yticks(range(len(classes)), rows)
        panel.set_title(wrapped(title, round(15 * side)), fontsize=7.5)
        panel.set_xlabel(f"predicted {what}")
        panel.set_ylabel("" if at % across else f"true {what} (examples)")
        panel.spines[:].set_visible(False)
        panel.tick_params(length=0)
        for (row, column), share in np.ndenumerate(shares if len(classes) <= _ANNOTATED else []):
            if np.isnan(share):
                continue
            shown = f"{counts[row, column]:,.0f}" if len(classes) == 2 else f"{100 * share:.0f}"
            colour = "white" if share > 0.55 else "black"
            panel.text(column, row, shown, ha="center", va="center", color=colour, fontsize=7)
    return figure


@matplotlib.rc_context(STYLE)
def tradeoff(
    corpora: Mapping[str, Mapping[str, Mapping[str, Any]]],
    medians: Mapping[str, str],
    labels: Mapping[str, str],
) -> Figure:
    """Plot hit@1 against the log error for each corpus.

    `medians` names the cell that each median decodes. It gets that cell's mark, but hollow.
    """
    figure, panels = _grid(len(corpora), 2, (3.3, 2.6), margin=2)
    names = dict.fromkeys(name for cells in corpora.values() for name in cells)
    families = list(dict.fromkeys(medians.get(name, name) for name in names))
    marks = {}
    for panel, (title, cells) in zip(panels, corpora.items(), strict=True):
        for name, metrics in cells.items():
            family = families.index(medians.get(name, name))
            colour, (x, y) = COLOURS[family % len(COLOURS)], (metrics["lmae"], metrics["hit@1"])
            panel.hlines(y, metrics["lmae_low"], metrics["lmae_high"], colour, lw=0.6, alpha=0.5)
            panel.vlines(x, metrics["hit@1_low"], metrics["hit@1_high"], colour, lw=0.6, alpha=0.5)
            fill = "white" if name in medians else colour
            shape = "vP*X^sDohp<"[family % 11]
            (marks[name],) = panel.plot(x, y, shape, color=colour, mfc=fill, ms=5.5, clip_on=False)
            # A variant can score just as the method before it does, and must not hide that one.
            marks[name].set_zorder(2 + 1 / (1 + family))
        panel.set(title=title, xlabel="mean log error (lower is better)", ylabel=_EXACT)
        panel.set_ylim(bottom=0)
        panel.locator_params(nbins=6)
        panel.grid(alpha=0.2)
    figure.set_figheight(max(figure.get_figheight(), 0.18 * len(marks) + 0.2))  # For the legend.
    shown = [labels[name] for name in marks]
    figure.legend(marks.values(), shown, loc="outside right upper", frameon=False)
    return figure


@matplotlib.rc_context(STYLE)
def leaderboard(columns: Mapping[str, Leaderboard], kinds: Mapping[str, str]) -> Figure:
    """Draw a panel for each leaderboard, with each row's interval. `kinds` orders the rows."""
    size = 2.7, 0.7 + 0.19 * len(kinds)
    figure, panels = _grid(len(columns), 3, size, margin=1.2)
    order, marks = list(dict.fromkeys(kinds.values())), {}
    for at, (panel, (title, board)) in enumerate(zip(panels, columns.items(), strict=True)):
        for row, (name, kind) in enumerate(kinds.items()):
            if not (metrics := board.standings[name]):
                panel.annotate("not run", (0, row), (3, -2.5), textcoords="offset points", c="grey")
                continue
            rank, style = board.mark(name), order.index(kind)
            colour, high = COLOURS[style % len(COLOURS)], metrics["hit@1_high"]
            panel.hlines(row, metrics["hit@1_low"], high, colour, lw=1.2)
            (marks[kind],) = panel.plot(
                metrics["hit@1"], row, "osD^vPX*"[style % 8], c=colour, ms=4
            )
            panel.annotate(rank, (high, row), (4, -2.5), textcoords="offset points", fontsize=7)
        reach = max(board.standings[name]["hit@1_high"] for name in board.ranked)
        labels = [board.words[name] for name in kinds]
        panel.set_yticks(range(len(kinds)), labels if at % 3 == 0 else [])
        panel.set(title=title, xlabel=_EXACT, xlim=(0, 1.2 * reach + 1))
        panel.set_ylim(len(kinds) - 0.5, -0.5)
        panel.grid(alpha=0.2)
    figure.legend(marks.values(), marks, loc="outside upper center", ncols=5, frameon=False)
    return figure


@matplotlib.rc_context(STYLE)
def by_distance(
    probes: Mapping[str, Mapping[str, Mapping[str, Mapping[str, float]]]],
    distances: Sequence[str],
) -> Figure:
    """Draw a panel for each probe, with a line through each encoding's score at each distance."""
    figure, panels = _grid(len(probes), 3, (2.9, 2.4))
    names = list(dict.fromkeys(name for lines in probes.values() for name in lines))
    marks = {}
    for at, (panel, (title, lines)) in enumerate(zip(panels, probes.items(), strict=True)):
        for name, scores in lines.items():
            style, shown = names.index(name), [key for key in distances if key in scores]
            apart = 0.45 * ((style + 0.5) / len(names) - 0.5)  # So that no bar hides another.
            x = [distances.index(key) + apart for key in shown]
            y, low, high = ([scores[key][end] for key in shown] for end in ("value", "low", "high"))
            colour = COLOURS[style % len(COLOURS)]
            panel.vlines(x, low, high, colour, lw=0.7, alpha=0.5)
            (marks[name],) = panel.plot(x, y, "osD^vPX*"[style % 8] + "-", c=colour, ms=4, lw=1)
        panel.set_xticks(range(len(distances)), distances)
        panel.set(title=title, xlabel="distance from the training range", ylim=(-2, 104))
        panel.set_ylabel("" if at % 3 else "right answers, %")
        panel.grid(axis="y", alpha=0.2)
    columns = min(len(marks), 7 if len(panels) > 2 else 3)
    figure.legend(marks.values(), marks, loc="outside upper center", ncols=columns, frameon=False)
    return figure


@matplotlib.rc_context(STYLE)
def effects(
    classes: Mapping[str, Mapping[str, Mapping[str, Any]]], measure: str, margin: float
) -> Figure:
    """Draw a panel for each class, with each of an audit's findings. One that matters is filled."""
    figure, panels = _grid(len(classes), 3, (2.6, 1.8), margin=0.6)
    for at, (panel, (title, findings)) in enumerate(zip(panels, classes.items(), strict=True)):
        panel.axvline(0, color="#888888", lw=0.6)
        panel.axvline(margin, color="#888888", lw=0.8, ls=":")
        for row, found in enumerate(findings.values()):
            fill = COLOURS[0] if found["verdict"] == "leans" else "white"
            panel.hlines(row, found["low"], found["high"], COLOURS[0], lw=1.2)
            panel.plot(found["effect"], row, "o", color=COLOURS[0], mfc=fill, ms=5)
        panel.set_yticks(range(len(findings)), list(findings) if at % 3 == 0 else [])
        panel.set(title=title if len(title) < 36 else f"{title[:22]}…{title[-12:]}", xlabel=measure)
        panel.set_ylim(len(findings) - 0.5, -0.5)
    _share_scale(panels)
    return figure


@matplotlib.rc_context(STYLE)
def differences(corpora: Mapping[str, Mapping[str, Verdict]]) -> Figure:
    """Draw each encoding's paired difference on each corpus. A decided one is filled."""
    rows = max(map(len, corpora.values()))
    figure, panels = _grid(len(corpora), 3, (2.8, 0.95 + 0.19 * rows))
    for panel, (title, verdicts) in zip(panels, corpora.items(), strict=True):
        panel.axvline(0, color="#888888", lw=0.8)
        for row, found in enumerate(verdicts.values()):
            colour = COLOURS[found.outcome == "worse"]
            colour = "#666666" if found.outcome == "level" else colour
            fill = "white" if found.outcome == "undecided" else colour
            low, effect, high = np.array([found.low, found.effect, found.high], float)
            panel.hlines(row, low, high, colour, lw=1.2)
            panel.plot(effect, row, "o", color=colour, mfc=fill, ms=5)
        panel.set_yticks(range(len(verdicts)), list(verdicts))
        panel.set(title=title, xlabel="points above the default", ylim=(rows - 0.5, -0.5))
    _share_scale(panels)
    return figure


def _share_scale(panels: Sequence[Axes]) -> None:
    lows, highs = zip(*(panel.get_xlim() for panel in panels), strict=True)
    for panel in panels:
        panel.set_xlim(min(lows), max(highs))


def _grid(
    count: int, across: int, size: tuple[float, float], margin: float = 0
) -> tuple[Figure, list[Axes]]:
    """Make a figure of `count` panels. A last row that is not full is centred."""
    across = min(across, count)
    down, width = math.ceil(count / across), max(size[0] * across + margin, 4)
    figure = Figure((width, size[1] * down + 0.1))
    figure.set_layout_engine("constrained", h_pad=0.07)
    halves, panels = figure.add_gridspec(down, 2 * across), []
    for at in range(count):
        row, column = divmod(at, across)
        start = 2 * column + max(0, (row + 1) * across - count)
        panels.append(figure.add_subplot(halves[row, start : start + 2]))
    return figure, panels


@matplotlib.rc_context(STYLE)
def heat_maps(models: Mapping[str, Grid]) -> Figure:
    """Draw a panel for each model, with the same rows and columns. What was not run is grey."""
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
