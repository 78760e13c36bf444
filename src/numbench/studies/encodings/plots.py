"""The plots of the encodings: their differences on real text, and their scores by distance."""

from collections.abc import Iterator

from numbench.report import figures
from numbench.report.results import Results, Workspace
from numbench.report.table import Plot
from numbench.report.verdicts import WHAT_LEVEL_IS
from numbench.runs.claims import Verdict, judge
from numbench.scoring.gradings import label_of
from numbench.studies.encoders.captions import describe_encoders, describe_runs
from numbench.studies.encoders.results import encoder_studies
from numbench.studies.encodings.contests import (
    DISTANCES,
    WHAT_DISTANCES_ARE,
    all_contests,
    judged_encodings,
    plan_tests,
    warn_of_given_answers,
)


def draw_plots(results: Results) -> Iterator[Plot]:
    # This stage runs beside the one that stores the verdicts, so it judges for itself.
    found = judge(list(plan_tests(results)))
    verdicts = [results.workspace.verdict_on(results.study, each) for each in found]
    yield from _on_real_text(results.workspace, verdicts)
    yield from _by_distance(results.workspace)


def _on_real_text(workspace: Workspace, verdicts: list[Verdict]) -> Iterator[Plot]:
    panels: dict[str, dict[str, Verdict]] = {}
    for contest, encoding, verdict in judged_encodings(workspace, verdicts):
        if contest.is_generated:
            continue
        title = f"{contest.results.place_of(contest.default).words}\n"
        title += f"{label_of(verdict.metric).words}, against {contest.results.default_encoding}"
        if verdict.reference not in ("cel", "num_on_num"):
            title += f"\n{verdict.reference}"
        panels.setdefault(title, {})[encoding] = verdict
    if panels:
        caption = (
            "Paired differences, with 95% intervals. A mark filled with colour is better or worse, "
            f"a grey one level, and a hollow one undecided. {WHAT_LEVEL_IS} "
        )
        caption += describe_encoders([x for x in encoder_studies(workspace) if x.rival_encodings])
        title = "Each encoding against the default, on real text"
        yield Plot("encodings_on_real_text", title, caption, figures.differences(panels))


def _by_distance(workspace: Workspace) -> Iterator[Plot]:
    """Draw a panel for each probe, with each encoding's score at each distance."""
    contests = [contest for contest in all_contests(workspace) if contest.distance]
    panels: dict[str, dict[str, dict[str, dict[str, float]]]] = {}
    for contest in contests:
        title = contest.results.place_of(contest.default).words
        if contest.default.suffix:
            title += f", {contest.default.encoder}"
        for name, cell in contest.cells.items():
            if metrics := contest.results.metrics(cell):
                ends = {end: metrics[f"{contest.metric}_{end}"] for end in ("low", "high")}
                scores = panels.setdefault(title, {}).setdefault(name, {})
                scores[str(contest.distance)] = {"value": metrics[contest.metric], **ends}
    if panels:
        results = contests[0].results
        caption = f"{WHAT_DISTANCES_ARE} Bars are 95% intervals. "
        caption += describe_runs(results, results.cells) + warn_of_given_answers(workspace)
        figure = figures.by_distance(panels, list(DISTANCES.values()))
        yield Plot("encodings", "Number encodings outside the training range", caption, figure)
