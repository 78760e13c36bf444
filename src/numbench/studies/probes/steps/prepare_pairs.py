"""The `probe_questions` stages: list what one model of the section `probes` is to be asked."""

from numbench.config.training import Training
from numbench.io.files import atomic_folder, write_json
from numbench.probes.planning import wording_for
from numbench.runs.replies import questions_file
from numbench.steps.grading_stage import list_for_model
from numbench.steps.inputs import Inputs
from numbench.steps.own_code import watch_own_file, watched_entry
from numbench.studies.probes.asking import questions_for
from numbench.studies.probes.params import Probes
from numbench.studies.probes.storing import replies_key


def run(inputs: Inputs, name: str) -> None:
    section = inputs.settings(Probes, "probes")
    entry = section.models[name].as_model()
    own = watched_entry(entry.model, section.files, "probes")
    sources = {own: watch_own_file(inputs, own)} if own else {}
    wording = wording_for(entry, section.digits)
    questions = questions_for(entry, section.digits, wording)
    tasks = questions.listed(public=questions.tasks)
    listed = list_for_model(f"probe_replies@{name}", entry, Training(), tasks, sources)
    listed["settings"] |= {"digits": section.digits, "wording": wording._asdict()}
    file = questions_file(replies_key(name))
    with atomic_folder(file.parent) as folder:
        write_json(folder / file.name, listed)
