"""Run `dvc repro` with each stage forked from one process that has imported the slow libraries.

It serves `make same-results`, which runs any commit's code. So it imports nothing of numbench, and
knows only that a stage's command is `sh stages/run.sh VERB ...`, which starts stages/VERB.py.
"""

import gc
import importlib
import multiprocessing
import runpy
import shlex
import sys
from pathlib import Path

import dvc.cli
import dvc.stage.run
from dvc.stage.exceptions import StageCmdFailedError

_LIBRARIES = (
    "pandas",
    "pyarrow.parquet",
    "sklearn.svm",
    "transformers.models.auto.modeling_auto",
    "transformers.models.auto.tokenization_auto",
    "transformers.models.bert.modeling_bert",
    "peft",
)


def _run_forked(_shell: str, command: str, **_options: object) -> None:
    _, _, verb, *arguments = shlex.split(command)
    stage = multiprocessing.get_context("fork").Process(target=_run, args=(verb, arguments))
    stage.start()
    stage.join()
    if stage.exitcode:
        raise StageCmdFailedError(command, stage.exitcode)


def _run(verb: str, arguments: list[str]) -> None:
    sys.path.insert(0, str(Path("src").resolve()))
    sys.argv = [f"stages/{verb}.py", *arguments]
    runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    if sys.platform == "linux":  # Elsewhere it is not safe to fork with these libraries loaded.
        for library in _LIBRARIES:
            importlib.import_module(library)
        gc.freeze()
        dvc.stage.run._run = _run_forked
    sys.exit(dvc.cli.main(["repro", *sys.argv[1:]]))
