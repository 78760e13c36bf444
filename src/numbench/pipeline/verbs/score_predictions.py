"""The `score` stage: one file of metrics for each cell that has been run."""

from pathlib import Path

from tqdm import tqdm

from numbench.config.cells import Cell, cells_by_corpus, cells_of, on_leaderboard
from numbench.config.decoder_cells import decoder_cells
from numbench.config.models import UNTUNED
from numbench.config.params import Params, parse_params
from numbench.io import paths
from numbench.io.files import atomic_folder, write_json
from numbench.io.records import read_record
from numbench.io.runs import Runs, read_runs
from numbench.pipeline.inputs import Inputs
from numbench.report.published import published_cells
from numbench.scoring.further_hits import further_hits
from numbench.scoring.leaderboard import OVERALL, rank_rows
from numbench.scoring.summary import Summary, as_single_guess, round_for_json, summarise
from numbench.scoring.variants import against_original
from numbench.tasks.cells import asked_cells, asked_record, by_protocol, skill_cells, variant_cells


def run(inputs: Inputs) -> None:
    params = parse_params(inputs.all_parameters())
    inputs.file(paths.PREDICTIONS)
    with atomic_folder(paths.METRICS) as folder:
        for (study, _), cells in tqdm(cells_by_corpus(params).items(), "scoring", delay=3):
            has_several_encoders = len(getattr(params, study).encoders) > 1
            for cell, metrics in _score_corpus(cells).items():
                if _is_in_the_first_paper(params, cell):
                    metrics |= further_hits(read_runs(cell.files))
                for key in {cell.key, cell.full_key} if has_several_encoders else {cell.key}:
                    write_json(folder / f"{key}.json", metrics)
        for is_written in (False, True):
            _write_leaderboard(on_leaderboard(cells_of(params), is_written), is_written, folder)
        losses = _score_variants(params)
        for _, cells in by_protocol(asked_cells(params)):
            for cell, metrics in _score_task(cells).items():
                left_out = asked_record(cell).get("left_out", {})
                write_json(
                    folder / f"{cell.key}.json", metrics | left_out | losses.get(cell.key, {})
                )
        for model, standing in _rank_on_skills(skill_cells(params)).items():
            write_json(paths.skills_standing_file(model, folder), standing)
        for trial, cells in tqdm(decoder_cells(params).items(), "scoring decoders", delay=3):
            for cell, metrics in _score_corpus(cells).items():
                first, *_ = trial.record(cell.method)["seeds"].values()
                cost = {"training_gflops": round_for_json(first["flops"] / 1e9)}
                write_json(folder / f"{cell.key}.json", metrics | cost)


def _score_corpus(cells: list[Cell]) -> dict[Cell, Summary]:
    """Score a corpus's cells together, so that all their intervals come from the same resamples.

    One that answered a part of the test set is scored on that part.
    """
    scores: dict[str, Summary] = {}
    whole = [cell for cell in cells if not cell.is_scored_alone]
    for together in [whole, *([cell] for cell in cells if cell.is_scored_alone)]:
        if run := [cell for cell in together if cell.has_been_run]:
            scores |= summarise({cell.key: read_runs(cell.files) for cell in run})
    for cell in cells:
        if cell.is_baseline and cell.method == "median" and cell.key in scores:
            scores[cell.key] = as_single_guess(scores[cell.key])
    return {cell: scores[cell.key] | _coverage(cell) for cell in cells if cell.key in scores}


def _is_in_the_first_paper(params: Params, cell: Cell) -> bool:
    printed = published_cells(cell.study, cell.corpus)
    return cell.study == "prediction" and cell.corpus in params.corpora and cell.name in printed


def _score_task(cells: list[Cell]) -> dict[Cell, Summary]:
    """Score each model on all that it answered, and rank it on what every model did."""
    runs = {cell.method: found for cell in cells if (found := read_runs(cell.files))}
    standings = rank_rows({"task": runs})["task"] if runs else {}
    return {
        cell: summarise({"": runs[cell.method]})[""]
        | {key: standings[cell.method][key] for key in ("rank_best", "rank_worst")}
        for cell in cells
        if cell.method in runs
    }


def _score_variants(params: Params) -> dict[str, Summary]:
    """Pair each model's variants of word problems with the originals, by the cells' keys."""
    losses: dict[str, Summary] = {}
    for original, variants in variant_cells(params):
        runs = {x.key: read_runs(x.files)[0] for x in variants.values() if x.has_been_run}
        if runs and original.has_been_run:
            losses |= against_original(original.key, read_runs(original.files)[0], runs)
    return losses


def _rank_on_skills(skills: dict[str, list[Cell]]) -> dict[str, Summary]:
    """Rank the models that were asked every skill, by their mean over the skills."""
    runs = {
        skill: {cell.method: found for cell in cells if (found := read_runs(cell.files))}
        for skill, cells in skills.items()
    }
    return rank_rows(runs).get(OVERALL, {}) if len(runs) > 1 and all(runs.values()) else {}


def _write_leaderboard(ranked: list[Cell], is_written: bool, folder: Path) -> None:
    """Write the standings, if a model was evaluated as it comes or on a part of a test set."""
    if not any(cell.is_scored_alone and cell.has_been_run for cell in ranked):
        return
    corpora: dict[str, dict[str, Runs]] = {}
    for cell in ranked:
        if runs := read_runs(cell.files):
            corpora.setdefault(cell.corpus, {})[cell.name] = runs
    for corpus, standings in rank_rows(corpora).items():
        for name, standing in standings.items():
            write_json(paths.standing_file(corpus, name, is_written, folder), standing)


def _coverage(cell: Cell) -> Summary:
    """The share of answers outside the vocabulary, if the `vocab` stage has been run."""
    if cell.study != "prediction" or cell.encoder is None:
        return {}
    if not (coverage := read_record(paths.coverage_record(cell.corpus, cell.encoder))):
        return {}
    covered = coverage["encoder_coverage" if cell.model == UNTUNED else "coverage"]
    return {"out_of_vocabulary": round_for_json(100 - covered)}
