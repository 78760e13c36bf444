"""`numbench eval`: one model on some tasks, with no workspace."""

from pathlib import Path
from typing import Any

from numbench.config.evaluated import ModelEntry, evaluation_settings
from numbench.config.training import Training
from numbench.evaluation.loading import find_model
from numbench.evaluation.runner import Outcome, Runner
from numbench.io.errors import UserError, say
from numbench.io.files import digest_text
from numbench.io.runs import Run
from numbench.io.template import template
from numbench.pipeline.eval_heat_map import check_heat_map, write_heat_map
from numbench.pipeline.eval_records import RecordFiles, default_table, named_tables
from numbench.pipeline.fingerprints import Code
from numbench.report.published import authors_figures
from numbench.scoring.gradings.written import exact_by_length
from numbench.scoring.pooling import mean_of_tasks
from numbench.scoring.summary import Summary, as_single_guess, summarise
from numbench.scoring.variants import against_original
from numbench.tasks.drills import longest_trained, with_stretch
from numbench.tasks.problems.own import OwnQuestions
from numbench.tasks.registry import expand_names, open_tasks, require_task
from numbench.tasks.skills.skill import Skill
from numbench.tasks.task import Task, TaskOptions
from numbench.tasks.written import WrittenTask

_WRONG_SHOWN = 3


def evaluate(
    entry: ModelEntry,
    names: list[str],
    options: TaskOptions,
    output: Path | None,
    typed_key_variable: str | None = None,
) -> dict[str, dict[str, Any]]:
    """Return each task's metrics, with those of its baselines. The records go to `output`."""
    names = expand_names(names)
    for name in names:
        require_task(name, "--on")
    training = Training(window=options.window)
    model = find_model(entry, training, typed_key_variable=typed_key_variable)
    settings, options = evaluation_settings(entry, training), options.as_for(entry)
    code = Code(scripts=template("stages")).of_step("predict_tasks")
    with Runner(model, made_by=[settings, code]) as runner:
        opened = _with_variants(open_tasks(names, options, model.answers))
        names, tasks = list(opened), list(opened.values())
        if entry.tolerance and not any(isinstance(task, WrittenTask) for task in tasks):
            raise UserError(f"--tolerance is for questions with an answer, not for {names[0]}.")
        if entry.prompt and "generate" not in map(runner.request_for, tasks):
            raise UserError(
                f"--prompt is for written answers, and {names[0]} would not be asked in writing."
            )
        asked = [_digest(task, runner) for task in tasks]
        if output:
            tables = named_tables(output, names)
        else:
            made_by = [model.about, settings]
            pairs = zip(names, asked, strict=True)
            tables = [default_table(model.about["model"], made_by, *pair) for pair in pairs]
        inputs = [*names, *filter(None, [entry.prompt])]
        records = [RecordFiles(table, inputs) for table in tables]
        skills = [task.name for task in tasks if isinstance(task, Skill)]
        heat_map = tables[0].with_name("skills.png" if output else f"{digest_text(*asked)}.png")
        if skills:
            check_heat_map(heat_map, inputs)
        for task, record in zip(tasks, records, strict=True):
            record.check(has_transcript=runner.request_for(task) == "generate")
        results, runs = {}, {}
        for task, record in zip(tasks, records, strict=True):
            outcome = runner.run(task, settings=settings, note=task.note)
            if _is_trained_decoder(entry):
                outcome = outcome._replace(run=with_stretch(outcome.run, longest_trained(task)))
            record.write(outcome)
            say(f"{task.name}: wrote a record of each example to {record.table}")
            results[task.name] = _result(task, outcome, record, entry.model)
            runs[task.name] = outcome.run
        for name in {task.original for task in tasks} - {""}:
            variants = {task.name: runs[task.name] for task in tasks if task.original == name}
            for task_name, metrics in against_original(name, runs[name], variants).items():
                results[task_name] |= metrics
        for name, mean in _means(runs).items():
            results[name] |= mean
        if skills:
            grid = {name: exact_by_length(results[name]) for name in skills}
            write_heat_map(heat_map, inputs, entry.model, grid)
            results |= {name: results[name] | {"heat_map": str(heat_map)} for name in skills}
    return results


def _is_trained_decoder(entry: ModelEntry) -> bool:
    if entry.url or not Path(entry.model).is_dir():
        return False
    from numbench.decoders.store import read_decoder_description  # It needs torch.

    return bool(read_decoder_description(Path(entry.model)))


def _means(runs: dict[str, Run]) -> dict[str, Summary]:
    """For each task, the mean over all that were asked and graded as it was, if there are more."""
    alike: dict[tuple[str, str], list[str]] = {}
    for name, run in runs.items():
        alike.setdefault((run.grading, run.provenance["request"]), []).append(name)
    means: dict[str, Summary] = {}
    for names in alike.values():
        if len(names) > 1:
            means |= dict.fromkeys(names, mean_of_tasks([runs[name] for name in names]))
    return means


def _with_variants(tasks: dict[str, Task]) -> dict[str, Task]:
    """Add the variants of each file with equations, unless some of them were named."""
    named = {task.original for task in tasks.values()}
    extended = {}
    for name, task in tasks.items():
        extended[name] = task
        if isinstance(task, OwnQuestions) and not task.original and name not in named:
            variants = map(task.variant, task.variant_names)
            extended |= {variant.name: variant for variant in variants if variant.has_items}
    return extended


def _digest(task: Task, runner: Runner) -> str:
    """Hash what a task asks. A task that the model cannot answer is refused here."""
    questions = task.questions(runner.request_for(task))
    return digest_text(task.note, *map(digest_text, questions, task.examples.to_pylist()))


def _result(task: Task, outcome: Outcome, record: RecordFiles, model: str) -> dict[str, Any]:
    run = outcome.run
    baselines = {name: [task.run_of(columns)] for name, columns in task.baselines().items()}
    scores = summarise({"": [run]} | baselines)
    if "median" in scores:
        scores["median"] = as_single_guess(scores["median"])
    result: dict[str, Any] = scores.pop("")
    result |= {"n_groups": run.records["group"].nunique(), "n_available": task.n_available}
    result |= task.left_out
    if task.options.tolerance and isinstance(task, WrittenTask):
        result["tolerance"] = float(task.options.tolerance)
    result |= authors_figures(task.name, model)
    result |= {key: run.provenance[key] for key in ("request", "style") if key in run.provenance}
    result |= {"grading": run.grading, "note": task.note, "record": str(record.table)}
    if outcome.transcript:
        result["transcript"] = str(record.transcript)
        wrong = [row for row in outcome.transcript if not row["correct"]][:_WRONG_SHOWN]
        keys = ("question", "reply", "read", "answer")
        result["wrong"] = [{key: row[key] for key in keys} for row in wrong]
    return result | {"baselines": scores}
