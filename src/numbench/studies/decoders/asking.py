"""List the questions that test a task's decoders, and grade their stored replies."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from numbench.io import paths
from numbench.io.files import atomic_folder, read_json, write_json, write_json_lines
from numbench.io.provenance import versions
from numbench.runs.asking import Questionnaire, grade_stored
from numbench.runs.replies import QuestionList, StoredReplies
from numbench.steps.grading_stage import keep_earlier_grades, store_run
from numbench.studies.decoders.material import open_material, pool_runs
from numbench.studies.decoders.params import Material
from numbench.studies.decoders.paths import decoder_transcripts
from numbench.tasks.drills import longest_trained, with_stretch
from numbench.tasks.licences import is_at_hand, is_public
from numbench.tasks.registry import expand_names
from numbench.tasks.task import Task

Tests = Mapping[str, Sequence[Task]]  # By the name of a further test, or "" for what is trained on.


def replies_key(task: str, method: str) -> Path:
    return Path("decoders", task, method)


def list_questions(task: str, material: Material, tests: Tests) -> QuestionList:
    """Make the question list that all of a task's methods share."""
    questions = _questionnaire(tests)
    # A decoder can quote what it was trained on in any test, so all are private if one is.
    is_open = all(map(is_public, _task_names(material)))
    return QuestionList(
        stage=f"decoder_replies@{task}",
        tasks=questions.listed(public=questions.tasks if is_open else []),
        settings={"material": material.model_dump()},
    )


def open_questions(listed: QuestionList) -> Questionnaire:
    """Open the tasks of a question list."""
    return _questionnaire(open_material(Material(**listed["settings"]["material"])))


def grade_method(task: str, method: str, only_committed: bool = False) -> None:
    """Grade the stored replies of a method's decoders into their records and transcripts.

    With `only_committed`, the records stay unless git has the replies and no download is needed.
    """
    stored, output = (
        StoredReplies(replies_key(task, method)),
        paths.results("decoders", task) / method,
    )
    listed = stored.listed
    material = Material(**listed["settings"]["material"])
    are_public = all(about["is_public"] for about in listed["tasks"].values())
    if only_committed and not (are_public and all(map(is_at_hand, _task_names(material)))):
        return
    keys = [(seed, key) for seed in listed["seeds"] for key in listed["tasks"]]
    replies = {(seed, key): x for seed, key in keys if (x := stored.read(f"{seed}/{key}"))}
    # The seeds' records are of training. The version of numbench is that of the grading.
    python = stored.provenance_of("/".join(keys[0]))["versions"]["python"]
    made = {
        "settings": listed["settings"],
        "versions": versions("numbench") | {"python": python},
        "seeds": listed["seeds"],
    }
    if len(replies) < len(keys):
        file = output / "provenance.json"
        earlier = read_json(file) if file.is_file() else {}
        has_grades = all(earlier.get(key) == made[key] for key in ("settings", "seeds"))
        keep_earlier_grades(stored, f"{task} of {method}", has_grades)
        return
    tests = open_material(material)
    longest = {trained: longest_trained(trained, material.examples) for trained in tests[""]}
    with (
        atomic_folder(output) as results,
        atomic_folder(decoder_transcripts(task, method)) as transcripts,
    ):
        for seed in listed["seeds"]:
            for test, tasks in tests.items():
                runs, rows = [], []
                for each in tasks:
                    outcome = grade_stored(each, replies[seed, _key(test, each)], stored.advice)
                    runs.append(with_stretch(outcome.run, longest.get(each)))
                    rows += outcome.transcript
                place = paths.predictions_file(Path(paths.task_folder(test)), method, int(seed))
                store_run(results / place, pool_runs(test or task, runs), output / place)
                if rows:
                    write_json_lines((transcripts / place).with_suffix(".jsonl"), rows)
        write_json(results / "provenance.json", made)


def _task_names(material: Material) -> list[str]:
    return expand_names([*material.train, *material.tests])


def _questionnaire(tests: Tests) -> Questionnaire:
    return Questionnaire({_key(test, x): x for test, tasks in tests.items() for x in tasks})


def _key(test: str, task: Task) -> str:
    """Return the key of a task's replies. One task can be in several tests, with other items."""
    return f"{test}: {task.name}" if test else task.name
