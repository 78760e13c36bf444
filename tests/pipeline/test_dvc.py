"""The real `dvc`, in a workspace made by the wheel, outside the checkout."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest
from helpers.support import (
    ROOT,
    animal_rows,
    append,
    call,
    commit,
    editing_params,
    load,
    replace_in,
    shrink,
    write_csv,
)

from numbench.io.files import files_in

pytestmark = pytest.mark.slow

REPORTS = {"score", "plot", "tables", "samples", "report"}
CEL = {"train@animals-cel-small-0", "predict@animals-cel-small"}
OWN = {"method_code@smooth", "train_own@animals-smooth-small-0", "predict_own@animals-smooth-small"}


def from_the_docs(language, containing):
    blocks = re.findall(
        rf"```{language}\n(.*?)```", (ROOT / "docs/reference/methods.md").read_text(), re.S
    )
    return next(block for block in blocks if containing in block)


class Workspace:
    def __init__(self, folder, installed):
        self.folder, self.installed = folder, installed

    def call(self, *command, **options):
        return call(*command, cwd=self.folder, PYTHONPATH=str(self.installed), **options)

    def repro(self, *targets):
        """The stages whose commands ran."""
        return set(re.findall("Running stage '(.*)'", self.call("dvc", "repro", *targets).stdout))


@pytest.fixture(scope="module")
def finished_workspace(tmp_path_factory, encoder, installed):
    from ruamel.yaml import YAML

    home = tmp_path_factory.mktemp("user")
    data = write_csv(home / "animals.csv", [("text", "label"), *animal_rows()])
    made = Workspace(home / "my work", installed)
    made.folder.mkdir()
    assert (
        str(installed) in made.call(sys.executable, "-c", "import numbench;print(numbench)").stdout
    )
    made.call(installed / "bin/numbench", "init", ".", "--data", data)
    shrink(made.folder, encoder)
    (made.folder / "smooth.py").write_text(from_the_docs("python", "class Smooth"))
    with editing_params(made.folder) as params:
        params["prediction"] |= YAML(typ="safe").load(from_the_docs("yaml", "own_methods"))[
            "prediction"
        ]
    made.call("numbench", "run", "--jobs", "2")
    commit(made.folder)
    return made


@pytest.fixture
def workspace(finished_workspace, tmp_path):
    """A copy for each test, so that they pass in any order."""
    copy = shutil.copytree(finished_workspace.folder, tmp_path / "my work", symlinks=True)
    return Workspace(copy, finished_workspace.installed)


def test_a_failed_cell_is_named_and_does_not_stop_the_others(workspace):
    with editing_params(workspace.folder) as params:
        params["prediction"] |= {"methods": {"cel": {"learning_rate": 1e30}}, "baselines": ["mode"]}
    done = workspace.call("numbench", "run", check=False)
    assert done.returncode == 2 and "train@animals-cel-small-0: the loss became nan" in done.stderr
    assert "baselines@animals: done" in done.stderr.partition("FAILED")[2]


def test_an_upgrade_to_the_same_version_makes_nothing_stale(workspace):
    assert "No stage goes stale." in workspace.call("numbench", "upgrade").stdout
    assert workspace.call("git", "status", "--porcelain").stdout == ""


def test_a_second_repro_runs_nothing_and_leaves_the_lock(workspace):
    lock = (workspace.folder / "dvc.lock").read_text()
    assert workspace.repro() == set()
    assert (workspace.folder / "dvc.lock").read_text() == lock
    assert workspace.call("git", "status", "--porcelain").stdout == ""
    assert load(workspace.folder / "metrics/prediction/animals/smooth.json")["hit@1"] == 100
    assert not re.search(
        "^(data|models)/|animals.csv", workspace.call("git", "ls-files").stdout, re.M
    )


def test_one_learning_rate_reruns_one_method_and_changing_it_back_trains_nothing(workspace):
    weights = workspace.folder / "models/prediction/animals/cel__small/seed0/weights.safetensors"
    before = weights.read_bytes()
    with editing_params(workspace.folder) as params:
        params["prediction"]["methods"]["cel"] = {"learning_rate": 1e-6}
    assert workspace.repro() == {"validate", *CEL, *REPORTS}
    diff = "dvc", "metrics", "diff", "--json"
    ((file, changed),) = json.loads(workspace.call(*diff).stdout).items()
    assert file == "headline/prediction/animals/cel.json"
    assert changed.keys() == {"hit@1", "lmae", "validation"} and changed["hit@1"]["diff"] < -50
    in_full = json.loads(workspace.call(*diff, "--targets", "metrics").stdout)
    assert in_full["metrics/prediction/animals/cel.json"].keys() > {"hit@1", "hit@1_low", "mdae"}
    summary = workspace.call("sh", ROOT / "tools/summarise_changes.sh", "HEAD").stdout
    assert f"| {file} | hit@1 " in summary and re.search(r"(?m)^    .*animals/cel .*worse", summary)
    workspace.call("dvc", "plots", "diff")
    page = (workspace.folder / "dvc_plots/index.html").read_text()
    assert "digit_distribution" in page and "training_prediction" in page
    workspace.call("git", "checkout", "params.yaml")
    assert workspace.repro("score") <= {"validate", "predict@animals-cel-small", "score"}
    assert weights.read_bytes() == before
    assert json.loads(workspace.call("dvc", "metrics", "diff", "--json").stdout) == {}


def shape_of(line):
    """A line without its numbers and its alignment."""
    line = re.sub(r"[├└]── \w+|\b(main|master)\b", "", line)  # Commits, and git's first branch.
    return " ".join(re.sub(r"-?\d+(\.\d+)?(e-\d+)?", "0", line).split())


def test_the_walk_through_runs_and_prints_what_it_shows(workspace, tmp_path):
    """The page's corpus is the demo's. This one is a user's own file, which git ignores."""
    page = (ROOT / "docs/manual/comparing-runs.md").read_text()
    page = page.replace("facts", "animals").replace("tiny", "small")
    walk = "".join(re.findall(r"(?s)```console\n(.*?)```", page))
    steps = [step.splitlines() for step in re.split(r"(?m)^\$ ", walk)[1:]]
    append(workspace.folder / ".gitignore", "# So that there is something to commit.\n")
    script = "".join(f"{command} 2>&1; echo '<end>'\n" for command, *_ in steps)
    settings = {"HOME": str(tmp_path), "PYTHONPATH": str(workspace.installed)}
    printed = call("sh", "-ec", script, cwd=workspace.folder, **settings).stdout
    for (command, *shown), output in zip(steps, printed.split("<end>\n")[:-1], strict=True):
        if command.startswith("numbench compare"):  # Its verdicts depend on the corpus.
            shown = shown[:1]
        expected = {shape_of(line) for line in shown if line != "..." and "file:" not in line}
        assert expected <= {"", *map(shape_of, output.splitlines())}, (command, output)
    assert len(steps) > 20 and sum(len(step) > 1 for step in steps) > 8
    copy = tmp_path / "numbench-copy"
    model = load(copy / "models/prediction/animals/cel__small/seed0/numbench.json")
    assert model["training"]["learning_rate"] == 1e-4
    in_git = workspace.call("git", "log", "--all", "--name-only", "--format=").stdout
    assert not re.search("(?m)^(data|models)/|animals.csv", in_git)


def test_editing_a_plot_retrains_nothing(workspace):
    drawing = workspace.folder / ".numbench/src/numbench/report/figures.py"
    plot = workspace.folder / "plots/png/digit_distribution.png"
    before = plot.read_bytes()
    replace_in(drawing, "% of numerals", "share")
    assert (
        workspace.repro() == {"code", "validate", "method_code@smooth", "encodings", *REPORTS}
        and plot.read_bytes() != before
    )


def test_a_push_holds_no_text_and_a_second_clone_pulls_the_models_and_trains_nothing(
    workspace, tmp_path
):
    workspace.call("dvc", "remote", "add", "--default", "folder", tmp_path / "remote")
    workspace.call("dvc", "push", "--run-cache")
    pushed = [file.read_bytes() for file in files_in(tmp_path / "remote")]
    assert pushed and not any(x.startswith(b"PAR1") or b" legs." in x for x in pushed)
    commit(workspace.folder)
    call("git", "clone", workspace.folder, tmp_path / "clone")
    clone = Workspace(tmp_path / "clone", workspace.installed)
    write_csv(clone.folder / "animals.csv", [("text", "label"), *animal_rows()])
    clone.call("dvc", "pull")
    assert list(Path(clone.folder).glob("models/**/weights.safetensors"))
    assert clone.repro() == {
        *("validate", "base_of_encoder@small", "prepare_file@animals", "mask@animals"),
        *("vocab@animals-small", "samples"),
    }
    assert clone.call("git", "status", "--porcelain").stdout == ""


def test_a_clone_without_data_is_current_until_a_parameter_changes(workspace, tmp_path):
    call("git", "clone", workspace.folder, tmp_path / "clone")
    clone = Workspace(tmp_path / "clone", workspace.installed)
    status = sys.executable, ROOT / "tools/status.py", "."
    assert clone.repro("--dry", "--allow-missing") == set()
    assert clone.call(*status).stdout == ".: up to date\n"
    with editing_params(clone.folder) as params:
        params["prediction"]["methods"]["cel"] = {"epochs": 1}
    done = clone.call(*status, check=False)
    assert done.returncode == 1 and "stale: validate, train, score" in done.stdout


def test_a_comment_reruns_only_the_fingerprints(workspace):
    for file in (".numbench/src/numbench/text/numerals.py", "smooth.py"):
        append(workspace.folder / file, "# A remark.\n")
    assert workspace.repro() == {"code", "method_code@smooth"}


def test_editing_ones_own_method_reruns_its_cells_alone(workspace):
    replace_in(workspace.folder / "smooth.py", ".abs()", ".square()")
    assert workspace.repro("predict", "predict_own") == OWN


def test_rows_that_are_added_while_a_file_is_read_leave_its_stage_to_be_done(workspace):
    """The workspace's copy of the reader adds the row, so that it comes at the right moment."""
    reader = workspace.folder / ".numbench/src/numbench/pipeline/steps/prepare_file.py"
    append(reader, "    with open(file.path, 'a') as rows: rows.write('It has 6 legs.,few')\n")
    done = workspace.call("dvc", "repro", "prepare_file", check=False)
    assert done.returncode and "animals.csv changed while this stage ran" in done.stderr
    status = json.loads(workspace.call("dvc", "status", "--json", "prepare_file").stdout)
    assert "'animals.csv': 'modified'" in str(status["prepare_file@animals"])


def test_a_mistake_in_the_parameters_stops_repro_before_training(workspace):
    with editing_params(workspace.folder) as params:
        params["prediction"]["methods"]["cell"] = {}
    done = workspace.call("dvc", "repro", check=False)
    assert done.returncode and "Did you mean 'cel'" in done.stderr
    assert "Running stage 'train" not in done.stdout
