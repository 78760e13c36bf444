import json
import os
import shutil
import sys
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

import pytest
from filelock import FileLock
from helpers.chat_server import chat_server
from helpers.releases import RELEASES, check_out, make_workspace
from helpers.support import (
    METHODS,
    ROOT,
    SMALL,
    STARTUP,
    animal_questions,
    animal_rows,
    call,
    editing_params,
    make_encoder,
    ready_to_train,
    run_reports,
    run_stage,
    write_csv,
)
from hypothesis import settings

os.environ |= {"HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1", "DVC_NO_ANALYTICS": "1"}
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [os.getenv("PYTHONPATH"), str(STARTUP)]))
os.environ.setdefault("NUMBENCH_DEVICE", "cpu")
os.environ.pop("NUMBENCH_MIRROR", None)
os.environ.pop("OPENAI_API_KEY", None)
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """Mark as slow each test that needs a workspace which takes a minute to make."""
    for item in items:
        if {"finished_once", "release"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True)
def denormals_again():
    """A stage that runs in this process flushes them, and Hypothesis then refuses floats."""
    yield
    if torch := sys.modules.get("torch"):
        torch.set_flush_denormal(False)


@pytest.fixture(scope="session")
def reference():
    """Other people's files: corpora/, expected/, messy/ and replies/."""
    if not os.environ.get("NUMBENCH_REFERENCE"):
        pytest.skip("NUMBENCH_REFERENCE does not name the folder of reference files")
    return Path(os.environ["NUMBENCH_REFERENCE"])


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return make_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    """In place of the user's own."""
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("NUMBENCH_CACHE", str(folder))
    return folder


@pytest.fixture
def served():
    with chat_server() as server:
        yield server


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    def refuses(self, *words):
        assert self.status == 2 and not self.out and self.err.count("error: ") == 1, self
        assert all(word in self.err for word in words), self.err
        return True


@pytest.fixture
def numbench(capsys, monkeypatch):
    from numbench.cli.main import main

    def invoke(*arguments):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["numbench", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return Outcome(ended.value.code, *capsys.readouterr())

    return invoke


@pytest.fixture(scope="session")
def made_once(tmp_path_factory, worker_id):
    """Makes a slow folder once for all of pytest-xdist's workers."""
    own = tmp_path_factory.getbasetemp()
    shared = own if worker_id == "master" else own.parent

    def folder(name, make):
        with FileLock(shared / f"{name}.lock"):
            if not (note := shared / f"{name}.path").exists():
                note.write_text(str(make(tmp_path_factory.mktemp(name))))
        return Path(note.read_text())

    return folder


@pytest.fixture(scope="session")
def installed(made_once):
    """A folder into which the wheel has been installed, outside the checkout."""

    def install(home):
        pip, site = (sys.executable, "-m", "pip"), home / "site-packages"
        call(*pip, "wheel", "--no-deps", "--no-build-isolation", "--no-index", "-w", home, ROOT)
        call(*pip, "install", "--no-deps", "--no-index", "--target", site, *home.glob("*.whl"))
        return site

    return made_once("wheel", install)


@pytest.fixture(scope="session")
def finished_once(made_once, encoder):
    """A workspace in which every method, task and report has been run."""
    return made_once("finished", lambda folder: run_everything(folder, encoder))


def run_everything(folder, encoder):
    ready_to_train(folder, encoder, METHODS)
    (folder / "dvc.yaml").touch()
    (folder / "who.json").write_text(json.dumps(animal_questions()))
    write_csv(folder / "zoo.csv", [("text", "label"), *animal_rows(500)[400:]])
    with chdir(folder):
        with editing_params() as params:
            params["files"] |= {"who": {"path": "who.json"}, "zoo": {"path": "zoo.csv"}}
            params["prediction"] |= {
                "untuned": ["mwp"],
                "median_decoding": ["cel", "dexp", "hybrid"],
                "further": {
                    "corpora": {"animals": {}},
                    "methods": {"reg": params["prediction"]["methods"].pop("reg")},
                },
            }
            params["masking"]["corpora"] = {
                "animals": {},
                "who": SMALL | {"window": 20, "epochs": 4},
            }
            params["masking"]["transfers"] = {"to_zoo": {"source": "animals", "target": "zoo"}}
        run_stage("predict", "baselines", "prediction", "animals")
        run_stage("predict", "untuned", "animals", "small")
        for method in METHODS:
            run_stage("train", "numerals", "animals", method, "small", "0")
            run_stage("predict", "numerals", "animals", method, "small")
        for corpus in ("who", "zoo"):
            run_stage("prepare", "file", corpus)
        run_stage("mask", "transfer", "to_zoo")
        for corpus in ("animals", "who"):
            run_stage("mask", "arms", "masking", corpus)
            run_stage("predict", "baselines", "masking", corpus)
            for arm in ("num", "mask"):
                run_stage("train", "arms", "masking", corpus, arm, "small", "0")
                run_stage("predict", "arms", "masking", corpus, arm, "small")
        run_stage("predict", "baselines", "masking", "to_zoo", "animals")
        for arm in ("num", "mask"):
            run_stage("predict", "arms", "masking", "to_zoo", arm, "small")
        run_reports("score", "plot", "tables", "samples", "report")
    return folder


@pytest.fixture
def finished(finished_once, here):
    """A copy of it, as the current folder."""
    shutil.copytree(finished_once, here, dirs_exist_ok=True)
    return here


@pytest.fixture(scope="session", params=RELEASES)
def release(request, tmp_path_factory):
    return check_out(request.param, tmp_path_factory.mktemp("release"))


@pytest.fixture(scope="session")
def released_once(release, made_once, encoder):
    """A workspace that a released version made and ran."""
    return made_once(release.version, lambda folder: make_workspace(release, folder, encoder))


@pytest.fixture
def released(released_once, here):
    """A copy of it, as the current folder."""
    shutil.copytree(released_once, here, symlinks=True, dirs_exist_ok=True)
    return here
