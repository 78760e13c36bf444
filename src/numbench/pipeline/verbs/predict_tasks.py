"""The `ask` stages: one model of the section `evaluation`, on all of its tasks."""

from numbench.config.evaluated import evaluation_settings
from numbench.config.evaluation import AskedModel
from numbench.config.training import Training
from numbench.evaluation.loading import find_model
from numbench.evaluation.runner import Runner, Stage
from numbench.io import paths
from numbench.io.files import atomic_folder, write_json, write_json_lines
from numbench.io.runs import write_run
from numbench.pipeline.inputs import Inputs
from numbench.pipeline.own_code import watch_own_file
from numbench.tasks.registry import open_tasks
from numbench.tasks.task import TaskOptions


def run(inputs: Inputs, name: str) -> None:
    for path in (inputs.parameter("evaluation", "files") or {}).values():
        watch_own_file(inputs, path)
    code_and_files = inputs.digest()  # Before the tasks and `batch_size`, which change no answer.
    entry = inputs.settings(AskedModel, "evaluation", "models", name)
    names = [*inputs.parameter("evaluation", "tasks"), *entry.more_tasks]
    training = Training(window=TaskOptions.window)
    model, options = find_model(entry, training), TaskOptions().as_for(entry)
    tasks = open_tasks(names, options, model.answers).values()
    settings, output = evaluation_settings(entry, training), paths.asked_results(name)
    with (
        Runner(model, [code_and_files, settings], Stage(output, inputs.digest())) as runner,
        atomic_folder(output) as results,
        atomic_folder(paths.transcripts(name)) as transcripts,
    ):
        for task in tasks:
            task.questions(runner.request_for(task))  # A refusal comes before the long work.
        provenance = {}
        for task in tasks:
            outcome = runner.run(task, settings=settings, note=task.note)
            folder = paths.task_folder(task.name)
            write_run(paths.predictions_file(results / folder, name), outcome.run)
            provenance[folder] = outcome.run.provenance
            if outcome.transcript:
                write_json_lines(transcripts / f"{folder}.jsonl", outcome.transcript)
        write_json(paths.asked_provenance(results), provenance)
