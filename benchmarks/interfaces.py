"""Time every command and the Python API against a commit, at a small size and at ten times it.

Both sides run with this interpreter, each time in a new process, and take turns to go first.
Times are from start to exit, so they include the imports. Memory is that of the largest process.
"""

import argparse
import compileall
import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from interface_inputs import (
    OWN_MODELS,
    serving,
    write_limit,
    write_models,
    write_questions,
    write_replies,
    write_sentence,
    write_texts,
)
from ruamel.yaml import YAML

from numbench.io.errors import UserError, errors_as_messages, say

CHECKOUT = Path(__file__).resolve().parents[1]
_CODE = ("src", "stages", "Makefile", "dvc.yaml", "corpora.yaml", ":(glob)**/params.yaml")
_NUMBENCH = "import sys; sys.argv[0] = 'numbench'; from numbench.cli.main import main; main()"
# A small parent, since a child's peak memory starts from its parent's.
_MEASURED = """\
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
seconds, used = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
print(seconds, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
sys.exit(status)
"""
_READ_TEXTS = "import csv; texts, labels = zip(*[*csv.reader(open('texts.csv'))][1:])\n"
_TOY_SIZE = 60


class Case(NamedTuple):
    """Something that a user does. `Side` fills in the fields of its command."""

    command: str
    write_input: Callable[[Path, int, int], str] | None = None
    size: int = 0  # The small one. A case without an input has none.
    after: str = ""  # The case that makes its workspace.
    prepare: Callable[[Path], None] | None = None  # Untimed, in the case's folder.


def _python(program: str) -> str:
    return f"python -c {shlex.quote(_READ_TEXTS + program)}"


def _models(home: Path) -> Path:
    """Return the folder of the small models, which are made when a case first needs them."""
    if not (folder := home / "models").exists():
        write_models(folder)
    return folder


def _keep_only_baselines(folder: Path) -> None:
    """Take the methods out of a workspace, which leaves the pipeline's own work. `demo` trains."""
    yaml, file = YAML(), folder / "params.yaml"
    params = yaml.load(file)
    params["prediction"] |= {"untuned": [], "methods": {}, "median_decoding": []}
    params["masking"]["corpora"] = {}
    shutil.copytree(_models(folder.parents[1]) / "encoder", folder / "encoder")
    params["encoders"], params["encoder_folders"] = {}, {"tiny": "encoder"}
    yaml.dump(params, file)


def _download_demos_encoder(folder: Path) -> None:
    """Fill the Hub's cache, so that neither side waits for the network."""
    from numbench.backends.masked.fetch import fetch_encoder
    from numbench.config.training import EncoderSettings

    params = YAML(typ="safe").load(CHECKOUT / "profiles/demo/params.yaml")
    for name, entry in params["encoders"].items():
        fetch_encoder(EncoderSettings(**entry), folder / name)


def _download_problems(folder: Path) -> None:
    """Put GSM8K and TAT-QA in the case's own cache, so that neither side waits for the network."""
    from numbench.config.corpora import read_sources
    from numbench.corpora.download import fetch_published

    for name in ("gsm8k", "tatqa"):
        (target := folder.with_name("cache") / "downloads" / name).mkdir(parents=True)
        for file in read_sources(CHECKOUT / "corpora.yaml")[name].files:
            shutil.copy(fetch_published(name, file.name), target)


def _on_problems(command: str, size: int) -> Case:
    """Make a case that takes as many of a published set's problems as its size."""
    return Case(f"numbench {command} --limit {{limit}}", write_limit, size, "", _download_problems)


CASES = {
    "help": Case("numbench --help"),
    "harness-path": Case("numbench harness-path"),
    "score": Case("numbench score a.jsonl", write_replies, 2000),
    "compare": Case("numbench compare a.jsonl b.jsonl", write_replies, 2000),
    "stats": Case("numbench stats texts.csv", write_texts, 2000),
    "rewrite": Case("numbench rewrite texts.csv --arm shuffle -o new.csv", write_texts, 1000),
    "audit": Case("numbench audit own:classify texts.csv --full", write_texts, 200),
    "eval": Case("numbench eval own:Adder --on questions.jsonl", write_questions, 200),
    "eval_limit": Case(
        "numbench eval own:Adder --on questions.jsonl --limit 10", write_questions, 1000
    ),
    "eval_served": Case(
        "numbench eval guessing --url {url} --on questions.jsonl", write_questions, 30
    ),
    "eval_local": Case("numbench eval {models}/causal --on questions.jsonl", write_questions, 10),
    "eval_tatqa": _on_problems("eval own:Adder --on tatqa", 69),
    "eval_tatqa_redrawn": _on_problems("eval own:Adder --on tatqa/redrawn", 30),
    "eval_tatqa_rescaled": _on_problems("eval own:Adder --on tatqa/rescaled", 10),
    "eval_tatqa_local": _on_problems("eval {models}/causal --on tatqa --shots 0", 6),
    "eval_gsm8k_redrawn": _on_problems("eval own:Adder --on gsm8k/redrawn", 60),
    "eval_gsm8k_larger": _on_problems("eval own:Adder --on gsm8k/larger", 60),
    "export_gsm8k": _on_problems("export gsm8k/redrawn --draws 3 -o drawn.jsonl", 60),
    "export_skills": Case(
        "numbench export skills --limit {limit} -o drawn.jsonl", write_limit, 200
    ),
    "probe": Case("numbench probe {models}/encoder"),
    "predict": Case("numbench predict {sentence} --model {models}/encoder", write_sentence, 40),
    "check": Case("numbench check document.txt --model {models}/encoder", write_texts, 50),
    "init": Case("numbench init . --profile demo --data texts.csv", write_texts, 300),
    "run": Case("numbench run --jobs 2", write_texts, 300, "init", _keep_only_baselines),
    "export": Case("numbench export texts -o examples.jsonl", write_texts, 300, "run"),
    "examples": Case("numbench examples", write_texts, 300, "run"),
    "upgrade": Case("numbench upgrade", write_texts, 300, "run"),
    "python_text": Case(
        _python(
            "from numbench.text import find_numerals, mask_numbers\n"
            "for text in texts: find_numerals(text), mask_numbers(text)"
        ),
        write_texts,
        2000,
    ),
    "python_drop_scores": Case(
        _python("from numbench.scoring import drop_scores\n[*map(drop_scores, texts, texts[1:])]"),
        write_texts,
        200,
    ),
    "python_rewriter": Case(
        _python(
            "from numbench.inference import NumberRewriter\n"
            "NumberRewriter('shuffle').fit_transform(texts)"
        ),
        write_texts,
        1000,
    ),
    "python_audit": Case(
        _python(
            "import own; from numbench.inference import audit\naudit(own.classify, texts, labels)"
        ),
        write_texts,
        500,
    ),
    "python_predictor": Case(
        _python(
            "from numbench.inference import NumeralPredictor\n"
            "predictor = NumeralPredictor.load('own:Nearest')\n"
            "for text in texts: predictor.predict(text + ' [MASK]')"
        ),
        write_texts,
        1000,
    ),
    "demo": Case("make -f {code}/Makefile demo SETUP=no", prepare=_download_demos_encoder),
}


class Usage(NamedTuple):
    """What one run of a command took."""

    seconds: float
    cpu_seconds: float
    peak_mb: float


class CommandError(Exception):
    """A command did not exit with status 0."""


@dataclass
class Side:
    """One version of the code, and the folder in which its cases run."""

    code: Path
    home: Path
    url: str  # Of the served model.
    _folders: dict[tuple[str, Path], Path] = field(default_factory=dict)  # By case and inputs.

    def measure(self, name: str, inputs: Path) -> Usage:
        """Run a case in a new folder: a copy of its inputs, or of the workspace that it needs."""
        case, folder = CASES[name], Path(tempfile.mkdtemp(dir=self.home)) / "work"
        if case.after and (case.after, inputs) not in self._folders:
            self.measure(case.after, inputs)
        shutil.copytree(self._folders.get((case.after, inputs), inputs), folder, symlinks=True)
        if case.prepare:
            case.prepare(folder)
        done = subprocess.run(
            [sys.executable, "-S", "-c", _MEASURED, *self._arguments(case, folder)],
            cwd=folder,
            env=self._environment(folder.with_name("cache"), is_offline=name != "demo"),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise CommandError(" ".join(done.stderr.split())[-300:])
        self._folders[name, inputs] = folder
        return Usage(*map(float, done.stdout.split()))

    def _arguments(self, case: Case, folder: Path) -> list[str]:
        fields = {"code": self.code, "url": self.url}
        if "{models}" in case.command:
            fields["models"] = _models(self.home)
        for name in ("sentence", "limit"):
            if f"{{{name}}}" in case.command:
                fields[name] = (folder / f"{name}.txt").read_text()
        program, *arguments = (word.format(**fields) for word in shlex.split(case.command))
        starts = {"numbench": [sys.executable, "-P", "-c", _NUMBENCH], "python": [sys.executable]}
        return [*starts.get(program, [program]), *arguments]

    def _environment(self, cache: Path, is_offline: bool) -> dict[str, str]:
        left_out = ("PYTHONDONTWRITEBYTECODE", "OPENAI_API_KEY")
        environment = {name: value for name, value in os.environ.items() if name not in left_out}
        if is_offline:
            environment["HF_HUB_OFFLINE"] = "1"
        return environment | {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
            "PYTHONPATH": str(self.code / "src"),
            "NUMBENCH_PYTHON": sys.executable,
            "NUMBENCH_CACHE": str(cache),  # A new one, so that no reply is kept from before.
            "DVC_NO_ANALYTICS": "1",
        }


def export_commit(commit: str, target: Path) -> None:
    """Write the code of a commit, with all that `numbench init` copies, into a folder."""
    command = ["git", "archive", "--end-of-options", commit, *_CODE]
    archive = subprocess.run(command, cwd=CHECKOUT, capture_output=True)
    if archive.returncode:
        raise UserError(f"git cannot export {commit}: {archive.stderr.decode().strip()}")
    target.mkdir()
    subprocess.run(["tar", "-x"], cwd=target, input=archive.stdout, check=True)


def race(name: str, inputs: Path, turns: Sequence[Side], now: Side) -> dict[str, Any]:
    """Run a case once in each turn, and return both sides' medians and the speed-up."""
    usages: dict[str, list[Usage]] = {"": [], "against_": []}
    failure = None
    for side in turns:
        try:
            usages["" if side is now else "against_"].append(side.measure(name, inputs))
        except CommandError as error:
            if side is now:
                raise UserError(f"the case {name} failed: {error}") from None
            failure = f"the older commit cannot run it: {error}"
    figures = {
        f"{prefix}{key}": statistics.median(values)
        for prefix, runs in usages.items()
        for key, values in zip(Usage._fields, zip(*runs, strict=True), strict=False)
    }
    rounded = {key: round(value, 2) for key, value in figures.items()}
    if failure:
        return {"speedup": None, **rounded, "note": failure}
    return {"speedup": round(figures["against_seconds"] / figures["seconds"], 2), **rounded}


def sizes_of(name: str, is_rehearsal: bool) -> dict[str, int]:
    """Return a case's sizes, by the name of their result."""
    if not (size := CASES[name].size):
        return {name: 0}
    if is_rehearsal:
        return {f"{name}_small": _TOY_SIZE}
    return {f"{name}_small": size, f"{name}_large": 10 * size}


def run_cases(
    names: Sequence[str], options: argparse.Namespace, home: Path, url: str
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield the name and the figures of each case at each size."""
    export_commit(options.against, home / "code")
    now, older = Side(CHECKOUT, home, url), Side(home / "code", home, url)
    sides = [now, older]
    for side in sides:  # As an installation does.
        compileall.compile_dir(side.code / "src", quiet=2)
    for name in names:
        write_input = CASES[name].write_input
        for label, size in sizes_of(name, options.rehearse).items():
            inputs = home / f"{write_input.__name__ if write_input else 'none'}_{size}"
            inputs.mkdir(exist_ok=True)
            (inputs / "own.py").write_text(OWN_MODELS)
            about = {"input": write_input(inputs, size, options.seed)} if write_input else {}
            sides.reverse()
            yield label, race(name, inputs, sides * options.rounds, now) | about


def in_words(label: str, figures: dict[str, Any]) -> str:
    """Describe one result in a line."""
    now = f"{figures['seconds']:.1f} s and {figures['peak_mb']:.0f} MB"
    if figures["speedup"] is None:
        return f"{label}: {now}; {figures['note']}"
    before = f"{figures['against_seconds']:.1f} s and {figures['against_peak_mb']:.0f} MB"
    on = f", on {figures['input']}" if "input" in figures else ""
    return f"{label}: {figures['speedup']:.1f} times as fast, {now} against {before}{on}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", required=True, metavar="COMMIT")
    some_cases: dict[str, Any] = {"nargs": "+", "choices": CASES, "metavar": "NAME"}
    parser.add_argument("--only", default=[*CASES], help=f"of {', '.join(CASES)}", **some_cases)
    parser.add_argument("--skip", default=[], help="such as demo, the longest", **some_cases)
    parser.add_argument("--rounds", type=int, default=1, help="of each side; the median counts")
    parser.add_argument("--seed", type=int, default=0, help="of the inputs")
    parser.add_argument("--rehearse", action="store_true", help="at toy size, to try the script")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be 1 or more")
    names = [name for name in CASES if name in options.only and name not in options.skip]
    results = {}
    with tempfile.TemporaryDirectory() as home, serving() as url:
        for label, figures in run_cases(names, options, Path(home), url):
            results[label] = figures
            (say if options.json else print)(in_words(label, figures))
    if options.json:
        print(json.dumps(results, indent=1))


if __name__ == "__main__":
    with errors_as_messages():
        main()
