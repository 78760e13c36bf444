"""An input that is edited while its stage runs fails the stage, so DVC records nothing."""

import importlib
import os
from pathlib import Path

import pytest
from helpers.support import append, copy_of_the_code, editing_params, load, run_stage, write_csv

from numbench.io.errors import UserError
from numbench.io.examples import read_test_examples
from numbench.steps.fingerprints import Code


@pytest.fixture
def run_while(finished, monkeypatch):
    """Runs a step, and makes an edit after the step has read its inputs."""

    def run(edit, verb, subject, *arguments):
        module = importlib.import_module(Code().module_of(f"{verb}_{subject}"))
        step = module.run
        monkeypatch.setattr(module, "run", lambda *given: (step(*given), edit()))
        run_stage(verb, subject, *arguments)

    return run


def setting(*keys, to):
    def edit():
        with editing_params() as section:
            for key in keys[:-1]:
                section = section[key]
            section[keys[-1]] = to

    return edit


@pytest.mark.parametrize(
    ("edit", "command", "named"),
    [
        (lambda: append("animals.csv", "1 more,few\n"), "prepare file animals", "animals.csv"),
        (lambda: Path("animals.csv").unlink(), "prepare file animals", "animals.csv"),
        (setting("files", "zoo", "label", to="none"), "prepare file zoo", "files.zoo"),
        (setting("masking", "token", to="<N>"), "mask arms masking who", "masking.token"),
        (setting("seeds", to=[1]), "predict numerals animals cel small", "seeds"),
        (setting("seeds", to=[1]), "score predictions", "params.yaml"),
        (
            lambda: append("data/prepared/animals/about.json", " "),
            "mask numerals animals",
            "data/prepared/animals",
        ),
    ],
)
def test_an_edit_fails_the_stage(run_while, edit, command, named):
    with pytest.raises(UserError, match=f"^{named}.* changed while this stage ran"):
        run_while(edit, *command.split())


def test_an_edit_that_is_undone_again_fails_it_too(run_while):
    with pytest.raises(UserError, match="changed while"):
        run_while(lambda: os.utime("animals.csv", (1, 1)), "prepare", "file", "animals")


def test_an_edit_to_what_the_stage_does_not_read_is_harmless(run_while):
    run_while(setting("seeds", to=[1]), "prepare", "file", "animals")
    assert load("data/prepared/animals/about.json")["rows_read"] == 400


def test_answers_from_elsewhere_are_watched(run_while):
    ids = read_test_examples("prediction", "animals", "num")["id"].to_pylist()
    write_csv("llm.csv", [("id", "pred_1"), *((key, 4) for key in ids)])
    setting("outside", "llm", to={"study": "prediction", "corpus": "animals", "path": "llm.csv"})()
    with pytest.raises(UserError, match=r"llm\.csv changed while"):
        run_while(lambda: append("llm.csv", "\n"), "predict", "outside", "llm")


def test_code_is_watched_but_not_its_comments(run_while, monkeypatch, here):
    code = copy_of_the_code(here / "copy")
    monkeypatch.setattr("numbench.steps.inputs.Code", lambda: code)
    source, step = code.package / "text/numerals.py", ("mask", "numerals", "animals")
    run_while(lambda: append(source, "# A remark.\n"), *step)
    with pytest.raises(UserError, match="numbench's code changed while"):
        run_while(lambda: append(source, "print()\n"), *step)


def test_code_that_changed_after_its_fingerprint_was_written_is_not_run(finished):
    Path("mine.py").write_text("from numbench.methods.cel import METHOD\n")
    setting("prediction", "own_methods", "mine", to={"class": "mine:METHOD", "code": "mine.py"})()
    run_stage("fingerprint", "method", "mine")
    append("mine.py", "ADDED = 1\n")
    with pytest.raises(UserError, match="the code of mine changed after data/methods/mine"):
        run_stage("train", "numerals", "animals", "mine", "small", "0")
