"""Evaluate one model on some tasks with no workspace, and grade such an evaluation again."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

from numbench.backends.loading import find_model
from numbench.backends.model import Model
from numbench.config.evaluated import ModelEntry, evaluation_settings
from numbench.config.training import Training
from numbench.inference.records import (
    FACTS_VERSION,
    Evaluated,
    Facts,
    RecordFiles,
    check_heat_map,
    default_table,
    named_tables,
    records_in,
    write_heat_map,
)
from numbench.io.errors import UserError, say
from numbench.io.files import digest_text
from numbench.io.paths import template
from numbench.io.provenance import versions
from numbench.runs.asking import (
    Asker,
    grade_replies,
    grade_trials,
    questions_of,
    warn_of_a_better_style,
)
from numbench.runs.replies import TaskReplies
from numbench.runs.runner import Runner
from numbench.scoring.gradings.written import WRITTEN, exact_by_length
from numbench.scoring.pooling import mean_of_tasks
from numbench.scoring.slices import has_carries, with_carries
from numbench.scoring.summary import Summary, as_single_guess, summarise
from numbench.scoring.variants import against_original
from numbench.steps.fingerprints import Code
from numbench.studies.encoders.published import authors_figures
from numbench.tasks.drills import longest_trained, with_stretch
from numbench.tasks.problems.own import OwnQuestions
from numbench.tasks.prompt import Request, Style
from numbench.tasks.registry import expand_names, open_tasks, require_task
from numbench.tasks.task import Task, TaskOptions
from numbench.tasks.transcripts import (
    Exchange,
    exchanges_of,
    grade_again,
    grade_exchanges,
    grading_facts,
)
from numbench.tasks.written import WrittenTask

Result = dict[str, Any]  # The flat object that `--json` prints. Its metrics depend on the grading.
Results = dict[str, Result]  # By task.

_WRONG_SHOWN = 3
_HEAT_MAP = "skills.png"


def evaluate_entry(
    entry: ModelEntry,
    names: list[str],
    options: TaskOptions,
    output: Path | None,
    typed_key_variable: str | None = None,
    loaded: Model | None = None,
    min_exact: float | None = None,
) -> Results:
    """Return each task's metrics, with those of its baselines. The records go to `output`.

    `loaded` is the model, if the entry only gives it a name. `min_exact` adds a `gate` to each.
    """
    names = expand_names(names)
    for name in names:
        require_task(name, "--on")
    training = Training(window=options.window)
    model = loaded or find_model(entry, training, typed_key_variable=typed_key_variable)
    settings, options = evaluation_settings(entry, training), options.as_for(entry)
    code = Code(scripts=template("stages")).exact().of_step("predict_tasks")
    with Runner(model, made_by=None if loaded else [settings, code]) as runner:
        asker, tasks = Asker(runner), open_tasks(names, options, model.answers)
        _tell_of_variants(tasks)
        requests = {name: asker.request_for(task) for name, task in tasks.items()}
        _require_use_of_options(entry, tasks, requests, min_exact)
        asked = {name: _digest(task, requests[name]) for name, task in tasks.items()}
        if output:
            tables = named_tables(output, list(tasks))
        else:
            made_by = [model.about, settings]
            tables = [default_table(model.about["model"], made_by, *x) for x in asked.items()]
        inputs = [*tasks, *entry.prompt_files]
        records = {name: RecordFiles(x, inputs) for name, x in zip(tasks, tables, strict=True)}
        heat_map = tables[0].with_name(
            _HEAT_MAP if output else f"{digest_text(*asked.values())}.png"
        )
        if skills := _skills_among(tasks):
            check_heat_map(heat_map, inputs)
        for name, record in records.items():
            record.check(has_transcript=requests[name] == "generate")
        for task in tasks.values():
            asker.require_room(task)
        evaluated = {}
        for place, (name, task) in enumerate(tasks.items()):
            as_asked, replies = asker.ask(task)
            run, transcript = grade_replies(as_asked, replies, settings=settings, note=task.note)
            if not loaded and _is_trained_decoder(entry):
                run = with_stretch(run, longest_trained(task))
            facts = Facts(
                format_version=FACTS_VERSION,
                date=run.provenance["date"],
                place=place,
                original=task.original,
                n_available=task.n_available,
                baselines=_score_baselines(task),
                grading=grading_facts(task),
                trials=_exchanges_of_trials(task, replies),
            )
            evaluated[name] = Evaluated(run, transcript, facts)
            records[name].write(evaluated[name])
            say(f"{name}: wrote a record of each example to {records[name].table}")
        results = _results(evaluated, records)
        if skills:
            _add_heat_map(results, heat_map, inputs, entry.model, is_to_be_drawn=True)
    if min_exact is not None:
        for result in results.values():
            gate = "passed" if result["exact"] >= min_exact else "failed"
            result |= {"min_exact": min_exact, "gate": gate}
    return results


def score_folder(folder: Path) -> dict[str, Results]:
    """Grade again the replies in a folder that `eval` wrote, and bring its records up to date.

    Return what `eval` would, by the name of each model. It needs only the folder.
    """
    by_model: dict[str, dict[str, tuple[RecordFiles, Evaluated]]] = {}
    found = [(record, record.read()) for record in records_in(folder)]
    for record, stored in sorted(found, key=lambda pair: pair[1].facts["place"]):
        of_model = by_model.setdefault(stored.run.provenance["settings"]["model"], {})
        if stored.run.task in of_model:
            raise UserError(
                f"{of_model[stored.run.task][0].table} and {record.table} are both of "
                f"{stored.run.task}. Move one of them to another folder."
            )
        of_model[stored.run.task] = record, stored
    # The picture is of one model, so with several there is no telling whose it is.
    heat_map = folder / _HEAT_MAP if len(by_model) == 1 else None
    return {model: _score_again(model, stored, heat_map) for model, stored in by_model.items()}


def _score_again(
    model: str, stored: Mapping[str, tuple[RecordFiles, Evaluated]], heat_map: Path | None
) -> Results:
    """Grade one model's records again. Nothing is written until all are graded and checked."""
    records = {name: record for name, (record, _) in stored.items()}
    evaluated = {name: _graded_again(old) for name, (_, old) in stored.items()}
    changed = [name for name, (_, old) in stored.items() if not evaluated[name].is_same_as(old)]
    results = _results(evaluated, records)
    if heat_map and (skills := _skills_among(evaluated)):
        is_stale = not heat_map.exists() or any(name in changed for name in skills)
        _add_heat_map(results, heat_map, [], model, is_to_be_drawn=is_stale)
    for name in changed:
        records[name].write(evaluated[name])
        say(f"{name}: brought {records[name].table} up to date.")
    return results


def _graded_again(old: Evaluated) -> Evaluated:
    """Return a task's record with its replies read anew, or as it is if there are none to read."""
    run, transcript, facts = old
    if run.provenance["request"] != "generate":
        return old
    if not transcript or facts["grading"].get("has_own_grading"):
        reason = "its class has a grading of its own" if transcript else "it has no transcript"
        say(f"warning: {run.task} keeps its earlier grades, since {reason}.")
        return old
    tolerance = Fraction(str(run.provenance["settings"].get("tolerance", 0)))
    scores = {}
    for style, exchanges in facts["trials"].items():
        _, rows = grade_exchanges(run, exchanges, facts["grading"], tolerance)
        scores[style] = 100 * sum(row["correct"] for row in rows) / len(rows)
    advice = "To ask in that style, run `numbench eval` again."
    warn_of_a_better_style(run.task, run.provenance.get("style"), scores, advice)
    run, transcript = grade_again(run, transcript, facts["grading"], tolerance)
    graded_by = run.provenance["versions"] | {"numbench": versions("numbench")["numbench"]}
    run = replace(run, provenance={**run.provenance, "versions": graded_by})
    return Evaluated(run, transcript, facts)


def _require_use_of_options(
    entry: ModelEntry,
    tasks: Mapping[str, Task],
    requests: Mapping[str, Request],
    min_exact: float | None,
) -> None:
    """Refuse an option that would have no effect on any of the tasks, or a gate with a gap."""
    first = next(iter(tasks))
    if entry.tolerance and not any(isinstance(task, WrittenTask) for task in tasks.values()):
        raise UserError(f"--tolerance is for questions with an answer, not for {first}.")
    for option in ("prompt", "system", "request"):
        if getattr(entry, option) and "generate" not in requests.values():
            raise UserError(
                f"--{option} is for written answers, and {first} would not be asked in writing."
            )
    ungated = [name for name, task in tasks.items() if task.grading.name != WRITTEN.name]
    if min_exact is not None and ungated:
        raise UserError(f"--min-exact is for questions with an answer, not for {ungated[0]}.")


def _is_trained_decoder(entry: ModelEntry) -> bool:
    if entry.url or not Path(entry.model).is_dir():
        return False
    from numbench.backends.decoder.store import read_decoder_description  # It needs torch.

    return bool(read_decoder_description(Path(entry.model)))


def _tell_of_variants(tasks: Mapping[str, Task]) -> None:
    """Say how to ask for the variants of each file with equations, unless some were named."""
    named = {task.original for task in tasks.values()}
    for name, task in tasks.items():
        is_alone = not task.original and name not in named
        if is_alone and isinstance(task, OwnQuestions) and (variants := task.variant_names):
            say(
                f"{name} has equations, so `--on {name}/all` would ask it with changed numbers "
                f"too, in up to {len(variants) * len(task.asked):,} more requests."
            )


def _digest(task: Task, request: Request) -> str:
    """Hash what a task asks, with its right answers."""
    questions = questions_of(task, request)
    return digest_text(task.note, *map(digest_text, questions, task.examples.to_pylist()))


def _score_baselines(task: Task) -> dict[str, Summary]:
    runs = {name: [task.run_of(columns)] for name, columns in task.baselines().items()}
    scores = summarise(runs) if runs else {}
    if "median" in scores:
        scores["median"] = as_single_guess(scores["median"])
    return scores


def _exchanges_of_trials(task: Task, replies: TaskReplies) -> dict[Style, list[Exchange]]:
    return {style: exchanges_of(*x) for style, x in grade_trials(task, replies).items()}


def _results(evaluated: Mapping[str, Evaluated], records: Mapping[str, RecordFiles]) -> Results:
    """Score each task, and add what compares variants with originals, and the means over tasks."""
    results = {name: _result(each, records[name]) for name, each in evaluated.items()}
    runs = {name: each.run for name, each in evaluated.items()}
    for original, run in runs.items():
        variants = {x: runs[x] for x in runs if evaluated[x].facts["original"] == original}
        if variants:
            for name, metrics in against_original(original, run, variants).items():
                results[name] |= metrics
    alike: dict[tuple[str, str], list[str]] = {}
    for name, run in runs.items():
        alike.setdefault((run.grading, run.provenance["request"]), []).append(name)
    for names in alike.values():
        if len(names) > 1:
            mean = mean_of_tasks([runs[name] for name in names])
            for name in names:
                results[name] |= mean
    return results


def _result(evaluated: Evaluated, record: RecordFiles) -> Result:
    run, transcript, facts = evaluated
    made, settings = run.provenance, run.provenance["settings"]
    if has_carries(run.task):
        run = with_carries(run, {row["id"]: row["question"] for row in transcript})
    result: Result = {**summarise({"": [run]})[""]}
    result |= {"n_groups": run.records["group"].nunique(), "n_available": facts["n_available"]}
    result |= made.get("left_out", {})
    if settings.get("tolerance") and run.grading == WRITTEN.name:
        result["tolerance"] = settings["tolerance"]
    result |= authors_figures(run.task, settings["model"])
    result["request"] = made["request"]
    if "style" in made:
        result["style"] = made["style"]
    result |= made.get("usage", {})
    result |= {"grading": run.grading, "note": made["note"], "record": str(record.table)}
    if transcript:
        result["transcript"] = str(record.transcript)
        wrong = [row for row in transcript if not row["correct"]][:_WRONG_SHOWN]
        keys = ("question", "reply", "read", "answer")
        result["wrong"] = [{key: row.get(key) for key in keys} for row in wrong]
    return result | {"baselines": facts["baselines"]}


def _skills_among(tasks: Mapping[str, object]) -> list[str]:
    skills = expand_names(["skills"])
    return [name for name in tasks if name in skills]


def _add_heat_map(
    results: Results, file: Path, inputs: Sequence[str], model: str, is_to_be_drawn: bool
) -> None:
    """Name the picture of the skills in their results, and draw it if that is needed."""
    skills = _skills_among(results)
    if is_to_be_drawn:
        write_heat_map(file, inputs, model, {x: exact_by_length(results[x]) for x in skills})
    for name in skills:
        results[name]["heat_map"] = str(file)
