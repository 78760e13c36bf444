"""Score each probe beside its control, and beside the model's own answers."""

from statistics import mode
from typing import Any, Literal, NamedTuple

import numpy as np

from numbench.io.records import Metrics
from numbench.io.runs import Runs
from numbench.probes.examples import PROBES
from numbench.scoring.paired import Contrast, Difference, Outcome, differences, holm
from numbench.scoring.scores import binomial_interval
from numbench.scoring.summary import round_for_json, summarise

# How what a probe reads stands to what the model answers.
GapVerdict = Literal["holds_more", "like_control", "says_more", "level", "undecided"]
_ENDS = ("", "_low", "_high")


class Curve(NamedTuple):
    """A probe's score at each layer, in percent, with its 95% interval."""

    score: list[float]
    low: list[float]
    high: list[float]


def score_probes(runs: Runs) -> Metrics:
    """Return the flat metrics of one model, from its run at each seed."""
    sides = {"probe": runs, "control": _scored_by(runs, "control")}
    records = runs[0].records
    asked = (
        list(records.dropna(subset="answered")["probe"].unique()) if "answered" in records else []
    )
    if asked:
        sides["answered"] = _scored_by(runs, "answered")
    summaries = summarise(sides)
    metrics: Metrics = {**summaries["probe"]}
    for name, (lead, p) in _against(sides, "control", list(PROBES)).items():
        tested = records[(records["probe"] == name) & ~records["is_beyond"]]
        layers = [int(run.records.loc[tested.index[0], "layer"]) for run in runs]
        metrics |= {f"{name}_n": tested["group"].nunique(), f"{name}_layer": mode(layers)}
        metrics |= {f"{name}_control{end}": summaries["control"][name + end] for end in _ENDS}
        metrics[f"{name}_control_beyond"] = summaries["control"][f"{name}_beyond"]
        metrics[f"{name}_against_control"] = lead.outcome(p)
    for name, (gap, p) in _against(sides, "answered", asked).items():
        metrics |= {f"{name}_answered{end}": summaries["answered"][name + end] for end in _ENDS}
        figures = {"gap": gap.effect, "gap_low": gap.low, "gap_high": gap.high, "p_adjusted": p}
        metrics |= {f"{name}_{key}": round_for_json(value) for key, value in figures.items()}
        metrics[f"{name}_verdict"] = _verdict(gap.outcome(p), metrics[f"{name}_against_control"])
    return metrics | {"layers": len(records["correct_by_layer"][0]) - 1}


def curves_of(runs: Runs, probe: str) -> dict[str, Curve]:
    """Return a probe's curves, as means over the seeds: `test`, `beyond`, and the `control`'s."""
    curves = {}
    for name, column, is_beyond in (
        ("test", "correct_by_layer", False),
        ("beyond", "correct_by_layer", True),
        ("control", "control_by_layer", False),
    ):
        seeds = [
            x[(x["probe"] == probe) & (x["is_beyond"] == is_beyond)]
            for x in (run.records for run in runs)
        ]
        shares = np.mean([np.stack(list(rows[column])) for rows in seeds], axis=(0, 1))
        ends = [binomial_interval(share, seeds[0]["group"].nunique()) for share in shares]
        curves[name] = Curve(*np.round(100 * np.array([shares, *np.transpose(ends)]), 1).tolist())
    return curves


def by_probe(metrics: Metrics, runs: Runs) -> dict[str, dict[str, Any]]:
    """Group flat metrics by their probe, as `numbench probe --json` prints them."""
    probes = {}
    for name in PROBES:
        figures = {f"best{end}": metrics[name + end] for end in _ENDS}
        own = (key for key in metrics if key.startswith(f"{name}_"))
        rest = {key.removeprefix(f"{name}_"): metrics[key] for key in own}
        del rest["low"], rest["high"]
        curves = {side: curve._asdict() for side, curve in curves_of(runs, name).items()}
        probes[name] = figures | {"answered": None} | rest | {"by_layer": curves}
    return probes


def _scored_by(runs: Runs, column: str) -> Runs:
    """Return the runs with another column in the place of what the probe got right."""
    return [
        run.with_records(run.records.assign(correct=run.records[column].eq(True))) for run in runs
    ]


def _against(
    sides: dict[str, Runs], other: str, probes: list[str]
) -> dict[str, tuple[Difference, float]]:
    """Test some probes against another side. Each p-value is corrected for them all."""
    if not probes:
        return {}
    found = differences(sides, [Contrast("probe", other, name) for name in probes])
    adjusted = holm([difference.p for difference in found])
    return dict(zip(probes, zip(found, adjusted, strict=True), strict=True))


def _verdict(against_answers: Outcome, against_control: Outcome) -> GapVerdict:
    """A model is not said to hold what can be read as well from random weights."""
    if against_answers == "better":
        return "holds_more" if against_control == "better" else "like_control"
    return "says_more" if against_answers == "worse" else against_answers
