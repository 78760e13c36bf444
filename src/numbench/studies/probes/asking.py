"""List the questions for a model of the section `probes`, and grade its stored replies."""

from numbench.config.evaluated import ModelEntry
from numbench.io.runs import Run
from numbench.probes import questions
from numbench.probes.examples import Wording
from numbench.runs.asking import Questionnaire, grade_stored
from numbench.runs.replies import QuestionList, StoredReplies
from numbench.studies.probes.storing import replies_key
from numbench.tasks.task import TaskOptions


def questions_for(entry: ModelEntry, digits: int, wording: Wording) -> Questionnaire:
    tasks = questions.open_questions(wording, digits, TaskOptions().as_for(entry))
    return Questionnaire(tasks, entry)


def open_questions(listed: QuestionList) -> Questionnaire:
    """Open the tasks of a question list."""
    settings = listed["settings"]
    wording = Wording(**settings["wording"])
    return questions_for(ModelEntry(**listed["model"]), settings["digits"], wording)


def with_stored_answers(model: str, probed: Run) -> Run:
    """Grade a model's stored replies into its probes' records, if both are of the same settings."""
    if not StoredReplies.exist(replies_key(model)):
        return probed
    stored = StoredReplies(replies_key(model))
    if stored.listed["settings"] != probed.provenance["settings"]:
        return probed
    answered = {
        name: grade_stored(task, replies, stored.advice).run
        for name, task in open_questions(stored.listed).tasks.items()
        if (replies := stored.read(name))
    }
    return questions.with_answers(probed, answered)
