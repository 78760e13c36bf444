"""The `predict_decoder` stages: one method's decoders, on their task's tests."""

from pathlib import Path

from numbench.config.decoders import Material
from numbench.config.evaluated import ModelEntry
from numbench.config.training import Training
from numbench.evaluation.loading import find_model
from numbench.evaluation.runner import Runner
from numbench.io import paths
from numbench.io.files import atomic_folder, read_json, write_json, write_json_lines
from numbench.io.provenance import versions
from numbench.io.runs import write_run
from numbench.pipeline.decoder_plans import read_plan, require_as_prepared
from numbench.pipeline.inputs import Inputs
from numbench.tasks.drills import longest_trained, with_stretch
from numbench.tasks.task import Task
from numbench.tasks.teaching import open_material, pooled


def run(inputs: Inputs, task: str, method: str) -> None:
    output, transcripts = (
        paths.results("decoders", task) / method,
        paths.decoder_replies(task, method),
    )
    with atomic_folder(transcripts) as replies:
        if not (plan := read_plan(inputs, task, method, output)):
            return
        asked = read_json(inputs.file(paths.decoder_task(task) / "tests.json"))
        require_as_prepared(inputs, asked["sources"])
        models = inputs.file(paths.decoder_models(task, method))
        material = Material(**asked["material"])
        tests, records = open_material(material), {}
        longest = {x: longest_trained(x, material.examples) for x in tests[""]}
        with atomic_folder(output) as results:
            for seed in plan["seeds"]:
                model = models / f"seed{seed}"
                records[seed] = read_json(model / "provenance.json")
                training = Training(**plan["settings"]["training"])
                # However it was trained, since an encoding with a head of its own needs 32 bits.
                entry = ModelEntry(model=str(model), precision="float32")
                with Runner(find_model(entry, training), made_by=inputs.digest()) as runner:
                    for name, tasks in tests.items():
                        place = paths.predictions_file(Path(paths.task_folder(name)), method, seed)
                        files = results / place, replies / place
                        _test(runner, name or task, {x: longest.get(x) for x in tasks}, *files)
            settings = plan["settings"] | {"material": asked["material"]}
            # The seeds' records are of training. These versions are of the grading.
            made = {"settings": settings, "versions": versions("numbench"), "seeds": records}
            write_json(results / "provenance.json", made)


def _test(
    runner: Runner, name: str, tasks: dict[Task, int | None], file: Path, replies: Path
) -> None:
    """Store one run of some tasks. A user's own drill comes with its `longest_trained`."""
    outcomes = [runner.run(task) for task in tasks]
    runs = [with_stretch(x.run, most) for x, most in zip(outcomes, tasks.values(), strict=True)]
    write_run(file, pooled(name, runs))
    if lines := [line for outcome in outcomes for line in outcome.transcript]:
        write_json_lines(replies.with_suffix(".jsonl"), lines)
