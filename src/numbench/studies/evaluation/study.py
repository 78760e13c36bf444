"""The evaluation study: its checks, its scores, and its table of each model on each task."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from numbench.config.evaluated import check_server
from numbench.config.params import require_distinct, require_existing
from numbench.io import paths
from numbench.io.errors import UserError
from numbench.io.files import write_text
from numbench.io.paths import PARAMS
from numbench.io.records import Metrics
from numbench.report.example_texts import Texts, credit_of_tasks, task_texts
from numbench.report.examples import AnsweredSet
from numbench.report.findings import Finding
from numbench.report.leaderboard import HOW_TO_READ, RANKS, Leaderboard
from numbench.report.page import Section
from numbench.report.slices import length_and_kind_table, slice_tables
from numbench.report.table import Entry, Name, Table, figure_of
from numbench.report.words import fault_notes
from numbench.runs.cell import Cell
from numbench.runs.claims import Verdict
from numbench.runs.scores import rank_cells, score_test_set
from numbench.scoring.gradings import GRADINGS
from numbench.scoring.slices import has_carries
from numbench.steps.own_code import watched_entry
from numbench.studies.evaluation.asking import grade_model, replies_key
from numbench.studies.evaluation.params import Evaluation
from numbench.studies.evaluation.paths import EVALUATION_FILES
from numbench.studies.evaluation.results import EvaluationResults
from numbench.studies.evaluation.skills import SKILLS, Skills
from numbench.studies.evaluation.variants import (
    PROBLEMS,
    score_variants,
    variants_findings,
    variants_table,
)
from numbench.studies.example_replies import written_replies
from numbench.studies.study import Study
from numbench.tasks.registry import TASKS, expand_names, open_tasks, original_of, require_task
from numbench.tasks.task import TaskOptions


def check(results: EvaluationResults) -> None:
    section = results.section
    for name, entry in section.models.items():
        if not section.tasks and not entry.more_tasks:
            raise UserError(f"{PARAMS}: evaluation: {name} has no task. Name one under `tasks`.")
        check_server(entry, f"{PARAMS}: evaluation.models.{name}.url")


def validate(results: EvaluationResults) -> None:
    """Refuse an unknown task, and any file of the user's whose edits would rerun nothing."""
    section = results.section
    require_existing({f"evaluation.files.{name}": path for name, path in section.files.items()})
    tasks = expand_names(section.every_task)
    require_distinct("evaluation.tasks", map(paths.task_folder, tasks))
    for task in tasks:
        require_task(task, f"{PARAMS}: evaluation.tasks")
    names = [task for task in tasks if task not in TASKS and not original_of(task)]
    names += [entry.model for entry in section.models.values() if not entry.url]
    for entry in section.models.values():
        TaskOptions().as_for(entry)  # It reads the files of the prompts.
        names += entry.prompt_files
    for name in names:
        watched_entry(name, section.files, "evaluation")
    # So that the folder exists, for other stages to depend on.
    write_text(EVALUATION_FILES / "README.md", "The fingerprints of `evaluation.files`.\n")


def graders(results: EvaluationResults) -> Iterator[tuple[Path, Callable[[], None]]]:
    for name, entry in results.section.models.items():
        yield replies_key(name), partial(grade_model, name, entry.tolerance, only_committed=True)


def score(results: EvaluationResults) -> Iterator[tuple[str, Metrics]]:
    """Score each model on all that it answered, and rank it on what every model did."""
    losses = score_variants(results)
    for _, cells in results.by_protocol():
        standings = rank_cells(cells)
        texts = _read_texts(results.section, cells) if has_carries(cells[0].task) else {}
        questions = {key: question for key, (question, *_) in texts.items()}
        for cell, metrics in score_test_set(cells, questions).items():
            standing = standings[cell.corpus][cell.name]
            metrics |= {key: standing[key] for key in ("rank_best", "rank_worst")}
            metrics |= results.provenance(cell).get("left_out", {})
            yield cell.key, metrics | losses.get(cell.key, {})
    yield from Skills(results).rank_models()


def findings(results: EvaluationResults, verdicts: list[Verdict]) -> list[Finding]:
    return [*Skills(results).finding(), *variants_findings(results)]


def sections(results: EvaluationResults, verdicts: list[Verdict]) -> Iterator[Section]:
    yield Section(SKILLS, "Number skills", [*Skills(results).table(), SKILLS])
    yield Section(PROBLEMS, "Word problems", [variants_table(results)])
    yield Section("tasks", "Each model on each task", [_tasks_table(results)])
    runs = [([x.task, results.model_in_words(x)], results.metrics(x)) for x in results.cells]
    slices = slice_tables(results.study, ["task", "model"], runs)
    slices.append(length_and_kind_table(results.study, ["task", "model"], runs))
    yield Section("slices", "Where the answers go wrong", slices)


def answered_sets(results: EvaluationResults) -> Iterator[AnsweredSet]:
    for task, cells in results.by_task.items():
        named = {results.model_in_words(cell): cell for cell in cells}
        read = partial(_read_texts, results.section, cells)
        credit = credit_of_tasks([task])
        yield AnsweredSet(f"{results.study}/{task}", task, named, credit, read, _read_replies)


def _tasks_table(results: EvaluationResults) -> Table:
    """Make a row for each task and model, the best first."""
    rows: list[list[Entry]] = []
    notes: dict[str, str] = {}
    halved: dict[str, dict[str, None]] = {"bfloat16": {}, "float16": {}}
    scored: dict[str, dict[str, Metrics]] = {}
    for task, cells in results.by_protocol():
        board, by_name = _read_board(results, cells), {cell.name: cell for cell in cells}
        for name in board.rows:
            cell, model, metrics = by_name[name], board.words[name], board.standings[name]
            if not metrics:
                rows.append([task, model, "not run", "", "", "", ""])
                continue
            record = results.provenance(cell)
            asked = [board.metric, f"{metrics['n']:,}", record.get("style") or ""]
            figures = [board.figure(name), board.rank(name)]
            rows.append([task, Name(model, model, cell.key), *figures, *asked])
            notes[task] = record["note"]
            scored.setdefault(model, {})[task] = metrics
            if record.get("precision") in halved:
                halved[record["precision"]][model] = None
    caption = "In percent. Ties are found on the examples that all the models answered. "
    caption += HOW_TO_READ
    for note in dict.fromkeys(filter(None, notes.values())):
        caption += f" {', '.join(task for task in notes if notes[task] == note)}: {note}."
    for precision, names in halved.items():
        if names:
            caption += f" Run in {precision}: {', '.join(names)}."
    caption += results.name_samples(results.cells) + results.explain_marks(results.cells)
    header = ["task", "model", "score", "rank", "metric", "n", "style"]
    faults = list(fault_notes(scored, "task"))
    below = [*faults, *_slip_notes(scored)]
    return Table("evaluation", "Models on tasks", caption, header, rows, below, RANKS)


def _slip_notes(scored: dict[str, dict[str, Metrics]]) -> Iterator[str]:
    """Say how many of each model's answers are right but for their sign or their scale."""
    for model, by_task in scored.items():
        for task, metrics in by_task.items():
            if "wrong_sign" in metrics:
                yield (
                    f"{model} on {task}: {figure_of(metrics, 'wrong_sign')} percent of the answers "
                    f"are right but for their sign, and {figure_of(metrics, 'wrong_scale')} but "
                    "for their scale."
                )


def _read_board(results: EvaluationResults, cells: list[Cell]) -> Leaderboard:
    """Read the leaderboard of one task, whose standings are part of each cell's metrics."""
    scores = {cell.name: results.metrics(cell) if cell.has_been_run else {} for cell in cells}
    gradings = (GRADINGS[results.provenance(x)["grading"]] for x in cells if scores[x.name])
    metric = next((grading.headline for grading in gradings), "")
    return Leaderboard(metric, scores, {cell.name: results.model_in_words(cell) for cell in cells})


def _read_replies(cell: Cell) -> list[str]:
    return written_replies(replies_key(cell.model), [cell.task])


def _read_texts(section: Evaluation, cells: list[Cell]) -> Texts:
    """Make a task's questions again, at each model's limit, which gives another sample."""
    texts: Texts = {}
    task = cells[0].task
    for limit in dict.fromkeys(section.models[x.model].limit for x in cells if x.has_been_run):
        options = TaskOptions(limit=limit, shots=0)
        texts |= task_texts(open_tasks([task], options, ("rank", "generate"))[task])
    return texts


STUDY = Study(
    EvaluationResults,
    parameters=Evaluation,
    check=check,
    validate=validate,
    graders=graders,
    score=score,
    findings=findings,
    sections=sections,
    plots=lambda results: Skills(results).plot(),
    examples=answered_sets,
    place_on_page=2,
)
