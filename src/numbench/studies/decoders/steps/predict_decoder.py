"""The `decoder_replies` stages: ask one method's decoders their task's tests, at every seed."""

from pathlib import Path

from numbench.backends.loading import find_model
from numbench.config.evaluated import ModelEntry
from numbench.config.training import Training
from numbench.io.curves import read_curve
from numbench.io.files import read_json
from numbench.runs.replies import QuestionList, TaskReplies, replies_folder, write_replies
from numbench.runs.runner import Runner
from numbench.steps.inputs import Inputs
from numbench.steps.model_stage import open_listed
from numbench.studies.decoders.paths import decoder_models, decoder_task
from numbench.studies.decoders.plans import read_plan


def run(inputs: Inputs, task: str, method: str) -> None:
    cell = Path("decoders", task, method)
    if not (plan := read_plan(inputs, task, method, replies_folder(cell))):
        return
    listed: QuestionList = read_json(inputs.file(decoder_task(task) / "questions.json"))
    models = inputs.file(decoder_models(task, method))
    questions = open_listed("studies.decoders.asking", listed)
    training = Training(**plan["settings"]["training"])
    # The replies file gets all that grading needs, since a clone has no plan and no models.
    listed["stage"] += f"-{method}"
    listed["settings"] = {**plan["settings"], **listed["settings"]}
    listed["seeds"] = {}
    replies: dict[str, TaskReplies] = {}
    public: set[str] = set()
    for seed in plan["seeds"]:
        model = models / f"seed{seed}"
        losses = read_curve(model / "curve.csv")
        listed["seeds"][str(seed)] = read_json(model / "provenance.json") | {"losses": losses}
        # However it was trained, since an encoding with a head of its own needs 32 bits.
        entry = ModelEntry(model=str(model), precision="float32")
        with Runner(find_model(entry, training), made_by=inputs.digest()) as runner:
            for key, of_task in questions.ask(runner).items():
                replies[f"{seed}/{key}"] = of_task
                if listed["tasks"][key]["is_public"]:
                    public.add(f"{seed}/{key}")
    write_replies(cell, listed, replies, public)
