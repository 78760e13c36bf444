"""The released versions, taken from git history. Each promise is tested against all of them."""

import json
import sys
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path

import pytest
from support import (
    METHODS,
    ROOT,
    SMALL,
    animal_questions,
    call,
    commit,
    editing_params,
    shrink,
)

# The commit that wrote each version of the stored formats.
RELEASES = {"0.1.0": "66e42665ad866ffabdd5dee1cc7ccf436c3de16d"}

_RUN_STAGES = """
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


def check_out(version, folder):
    shallow = call("git", "rev-parse", "--is-shallow-repository", cwd=ROOT, check=False)
    if shallow.stdout.strip() != "false":
        pytest.skip("the releases are in git history, and this copy lacks it")
    call("git", "clone", "--quiet", "--shared", "--no-checkout", ROOT, folder)
    call("git", "checkout", "--quiet", RELEASES[version], cwd=folder)
    release = Release(version, folder)
    assert str(folder) in release.python("-c", "import numbench; print(numbench)")
    return release


def make_workspace(release, folder, encoder):
    """A user's finished workspace, with a model of every kind. Only the release's code is run.

    DVC runs `cel`. The other stages share one process, which is quicker and leaves them unlocked.
    """
    release.numbench("init", folder)
    shrink(folder, encoder, METHODS)
    with chdir(folder):
        Path("who.json").write_text(json.dumps(animal_questions()))
        with editing_params() as params:
            params["files"]["who"] = {"path": "who.json"}
            params["prediction"]["training"] = SMALL | {"epochs": 2}
            params["masking"] |= {"corpora": {"animals": {}, "who": {}}, "train_arms": {"mask": {}}}
            params["masking"] |= {"training": SMALL | {"epochs": 2}, "baselines": []}
        call("dvc", "repro", "predict@animals-cel-small")
        stages = ["prepare_file who", "baselines prediction animals"]
        for name in METHODS[1:]:
            stages += [f"train prediction animals {name} small 0"]
            stages += [f"predict prediction animals {name} small"]
        for corpus in ("animals", "who"):
            stages += [f"mask masking {corpus}", f"train masking {corpus} mask small 0"]
            stages += [f"predict masking {corpus} mask small"]
        release.python("-c", _RUN_STAGES, *stages, "score", "tables")
    commit(folder)
    return folder
