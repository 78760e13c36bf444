"""The released versions, taken from git history. Each promise is tested against all of them."""

import json
import re
import sys
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path

import pytest

from helpers.support import (
    METHODS,
    ROOT,
    SMALL,
    animal_questions,
    animal_rows,
    call,
    commit,
    editing_params,
    load,
    shrink,
    write_csv,
)

# The commit that wrote each version of the stored formats.
RELEASES = {
    "0.1.0": "66e42665ad866ffabdd5dee1cc7ccf436c3de16d",
    "0.2.0": "2bff17c10436f09f4fcb21bcc8154f833081ecfa",
    "0.3.0": "a2ed1358e5cb8ce114ff34122f8bad6f3853ba6c",
}
# The models of each release's workspace: a method and an encoding; a corpus, an arm and one.
NUMERAL_MODELS = {"0.1.0": [(name, "") for name in METHODS]}
NUMERAL_MODELS["0.2.0"] = [*NUMERAL_MODELS["0.1.0"], ("cel", "fone")]
ARM_MODELS = {"0.1.0": [("animals", "mask", ""), ("who", "mask", "")]}
ARM_MODELS["0.2.0"] = [*ARM_MODELS["0.1.0"], ("animals", "num", ""), ("animals", "num", "log")]
# 0.3 stored those as 0.2 did, so a few will do. Its decoders have the docs' own loss and encodings,
# and the two built-in encodings that format 2 changed.
NUMERAL_MODELS["0.3.0"] = [("cel", ""), ("hybrid", "")]
ARM_MODELS["0.3.0"] = [("animals", "num", "log")]
DECODERS = ("cel_digits", "squared_tagged", "cel_logarithm", "cel_coupled", "cel_xval")
WRITTEN_TASKS = ("skills/larger", "dozens:Dozens")

_WRITER = """
class Nine:
    def generate(self, prompts):
        return ["9" if len(prompt.question) % 2 else prompt.question for prompt in prompts]
"""

_RUN_STEPS = """
import sys
from numbench.pipeline.stage import run_step
for step in sys.argv[1:]:
    run_step(*step.split())
"""
_RUN_STEPS_AND_COMMANDS = (
    _RUN_STEPS
    + """
import runpy
from numbench.cli.main import app
for command in open("commands.txt"):
    app(command.split(), standalone_mode=False)
runpy.run_path("mend.py")
"""
)
_RUN_STAGES_OF_0_1 = """
import runpy, sys
for verb, *arguments in map(str.split, sys.argv[1:]):
    runpy.run_path(f".numbench/stages/{verb}.py")["main"](*arguments)
"""


@dataclass
class Release:
    """A checkout of a release, with the history before it."""

    version: str
    folder: Path

    def python(self, *arguments, cwd=None):
        return call(sys.executable, *arguments, cwd=cwd, PYTHONPATH=str(self.folder / "src")).stdout

    def numbench(self, *arguments, cwd=None):
        return self.python("-c", "from numbench.cli.main import main; main()", *arguments, cwd=cwd)

    def user_docs(self):
        """The text of each page, by its name."""
        pages = [self.folder / "README.md", *self.folder.glob("docs/*.md")]
        return {page.stem: page.read_text() for page in pages if page.stem != "contributing"}

    def programs(self):
        """The Python examples of each page that has any."""
        found = {x: re.findall(r"(?s)```python\n(.*?)```", y) for x, y in self.user_docs().items()}
        return {page: programs for page, programs in found.items() if programs}


def only_for(*versions):
    """Mark a test as being of some releases alone."""
    return pytest.mark.parametrize("release", versions, indirect=True)


def stored_metrics():
    """Each cell's metrics, without the ends of intervals: those near 0 or 100 have been widened."""
    return {
        file: {key: x for key, x in load(file).items() if not key.endswith(("_low", "_high"))}
        for file in Path("metrics").rglob("*.json")
    }


def check_out(version, folder):
    shallow = call("git", "rev-parse", "--is-shallow-repository", cwd=ROOT, check=False)
    if shallow.stdout.strip() != "false":
        pytest.skip("the releases are in git history, and this copy lacks it")
    call("git", "clone", "--quiet", "--shared", "--no-checkout", ROOT, folder)
    call("git", "checkout", "--quiet", RELEASES[version], cwd=folder)
    # A release asks its metadata for its version, and would find the installed one's.
    (metadata := folder / "src" / f"numbench-{version}.dist-info").mkdir()
    (metadata / "METADATA").write_text(f"Name: numbench\nVersion: {version}\n")
    release = Release(version, folder)
    assert str(folder) in release.python("-c", "import numbench; print(numbench)")
    return release


def make_workspace(release, folder, encoder):
    """A user's finished workspace, with a model of every kind. Only the release's code is run.

    DVC runs one cell. The others share one process, which is quicker and leaves them unlocked.
    """
    release.numbench("init", folder)
    if release.version == "0.3.0":
        return _make_workspace_of_0_3(release, folder, encoder)
    shrink(folder, encoder, METHODS)
    with chdir(folder):
        Path("who.json").write_text(json.dumps(animal_questions()))
        with editing_params() as params:
            params["files"]["who"] = {"path": "who.json"}
            params["prediction"]["training"] = SMALL | {"epochs": 2}
            params["masking"] |= {"corpora": {"animals": {}, "who": {}}, "train_arms": {"mask": {}}}
            params["masking"] |= {"training": SMALL | {"epochs": 2}, "baselines": []}
            if release.version != "0.1.0":
                _add_what_came_with_0_2(release, params)
        call("dvc", "repro", "predict@animals-cel-small")
        if release.version == "0.1.0":
            release.python("-c", _RUN_STAGES_OF_0_1, *_stages_of_0_1())
        else:
            release.python("-c", _RUN_STEPS, *_steps(release.version))
    commit(folder)
    return folder


def _add_what_came_with_0_2(release, params):
    """A built-in encoding and a user's, an audited classifier, and a model as it comes."""
    Path("log_size.py").write_text(*release.programs()["encodings"])
    params["own_encodings"] = {"log": {"class": "log_size:LogSize", "code": "log_size.py"}}
    params["prediction"]["encodings"], params["masking"]["encodings"] = {"fone": {}}, {"log": {}}
    params["prediction"]["own_models"] = {"plain": {"path": params["encoder_folders"]["small"]}}
    params["masking"]["train_arms"] = {"num": {}, "mask": {}}


def _make_workspace_of_0_3(release, folder, encoder):
    """It adds decoders, written runs, folders of `eval`, and a pickled mended classifier."""
    shrink(folder, encoder, ["cel", "hybrid"])
    programs = release.programs()
    with chdir(folder):
        Path("mine.py").write_text("\n".join(programs["decoders"]))
        Path("dozens.py").write_text(*programs["tasks"])
        Path("mend.py").write_text(*programs["mending"])
        Path("nine.py").write_text(_WRITER)
        write_csv("spam.csv", [("v1", "v2"), *(row[::-1] for row in animal_rows(3100))])
        Path("commands.txt").write_text("\n".join(eval_commands("then")))
        with editing_params() as params:
            params["evaluation"] = {
                "tasks": list(WRITTEN_TASKS),
                "models": {"nine": {"model": "nine:Nine", "limit": 20}},
                "files": {"nine": "nine.py", "dozens": "dozens.py"},
            }
        call("dvc", "repro", "ask@nine")
        with editing_params() as params:  # Only now, since validating these would import torch.
            _add_what_came_with_0_2(release, params)
            _add_models_of_0_3(params)
        release.python("-c", _RUN_STEPS_AND_COMMANDS, *_steps_of_0_3())
    commit(folder)
    return folder


def _add_models_of_0_3(params):
    params["prediction"] |= {"training": SMALL | {"epochs": 1}, "encodings": {}, "own_models": {}}
    params["masking"] |= {"corpora": {"animals": {"epochs": 1}}, "train_arms": {"num": {}}}
    sums = {"train": ["drills/add"], "digits": 2, "examples": 960, "validation": 8, "limit": 8}
    params["decoders"] = {
        "model": {"config": {"n_embd": 64, "n_inner": 64, "n_head": 2}},
        "training": {"batch_size": 16, "learning_rate": 0.005, "threads": 1},
        "tasks": {"add": sums},
        "methods": {name: {} for name in DECODERS},
        "losses": {"squared": "mine:Squared"},
        "encodings": {"tagged": "mine:Tagged", "logarithm": "mine:Logarithm"},
        "files": {"mine": "mine.py"},
    }


def eval_commands(folder):
    """Ask each decoder, and the model that writes, with the records going below `folder`."""
    for name in DECODERS:
        model = f"models/decoders/add/{name}/seed0"
        yield f"eval {model} --on drills/add --shots 0 --limit 8 -o {folder}/{name}"
    yield f"eval nine:Nine --on {' --on '.join(WRITTEN_TASKS)} --limit 20 -o {folder}/nine"


def _steps_of_0_3():
    yield from ("prepare file animals", "download encoder small", "mask numerals animals")
    yield from ("prepare vocabulary animals small", "mask arms masking animals")
    yield from ("fingerprint own_encoding log", "fingerprint encodings")
    yield from _train_and_predict(NUMERAL_MODELS["0.3.0"], ARM_MODELS["0.3.0"])
    yield "prepare decoders add"
    for name in DECODERS:
        yield from (f"train decoder add {name}", f"predict decoder add {name}")
    yield "score predictions"


def _stages_of_0_1():
    yield from ("prepare_file who", "baselines prediction animals")
    for name in METHODS[1:]:
        yield f"train prediction animals {name} small 0"
        yield f"predict prediction animals {name} small"
    for corpus in ("animals", "who"):
        yield from (f"mask masking {corpus}", f"train masking {corpus} mask small 0")
        yield f"predict masking {corpus} mask small"
    yield from ("score", "tables")


def _steps(version):
    yield from ("prepare file who", "predict baselines prediction animals")
    yield from ("fingerprint own_encoding log", "fingerprint encodings")
    yield from ("fingerprint own_model plain", "predict model animals plain")
    yield from ("mask arms masking animals", "mask arms masking who")
    yield from _train_and_predict(NUMERAL_MODELS[version][1:], ARM_MODELS[version])
    yield from ("score predictions", "report tables")


def _train_and_predict(numeral_models, arm_models):
    for name, encoding in numeral_models:
        yield f"train numerals animals {name} small 0 {encoding}"
        yield f"predict numerals animals {name} small {encoding}"
    for corpus, arm, encoding in arm_models:
        yield f"train arms masking {corpus} {arm} small 0 {encoding}"
        yield f"predict arms masking {corpus} {arm} small {encoding}"
