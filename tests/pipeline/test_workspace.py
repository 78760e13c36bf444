"""Parameters, the graph, and making a workspace."""

import os
import re
import shutil
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from dvc.repo import Repo
from helpers.support import ROOT, animal_rows, call, read_params, run_stage, write_csv

from numbench.config.base import read_yaml
from numbench.io.errors import UserError
from numbench.pipeline.workspaces.create import PROFILES
from numbench.studies.registry import load_workspace

# All that DVC may cache, and so push: models, and hashes.
HOLDS_NO_TEXT = re.compile(
    r"models/.*|data/(validated|examples/README\.md|encodings|"
    r"(encoders|methods|questions|own_models|transfers|own_encodings|(evaluation|decoder|probe)_files)/.*)"
)


def folder_of(profile):
    return ROOT if profile == "root" else ROOT / "profiles" / profile


@pytest.mark.slow
@pytest.mark.parametrize("profile", PROFILES)
def test_a_profile_is_valid_and_its_graph_gives_every_cell(profile, here, numbench):
    assert (folder_of(profile) / "dvc.yaml").read_text() == (ROOT / "dvc.yaml").read_text()
    assert numbench("init", ".", "--profile", profile).status == 0
    run_stage("validate", "params", str(ROOT / "corpora.yaml"))
    with Repo() as repo:
        stages = list(repo.index.graph)
        made = {Path(out.fs_path) for stage in stages for out in stage.outs}
        made |= {x.with_suffix("") for x in made if "bases" in x.parts}  # A link lies beside each.
        for dependency in (each for stage in stages for each in stage.deps):
            path = Path(dependency.fs_path)
            assert path.exists() or any(
                path.is_relative_to(x) or x.is_relative_to(path) for x in made
            ), path
        cached = {out.def_path for stage in stages for out in stage.outs if out.use_cache}
    assert {cell.output.absolute() for cell in load_workspace().cells.values()} <= made
    assert [path for path in cached if not HOLDS_NO_TEXT.fullmatch(path)] == []


@pytest.mark.parametrize("profile", PROFILES)
def test_dvc_sees_one_profile_alone_and_all_share_a_cache(profile):
    with Repo(str(folder_of(profile))) as repo:
        assert Path(repo.root_dir) == folder_of(profile)
        assert Path(repo.cache.local_cache_dir).resolve() == ROOT / ".dvc/cache"
        assert repo.dvcignore.is_ignored_dir(str(ROOT / "profiles/base")) == (profile == "root")


@pytest.mark.slow
def test_the_roots_headline_fits_a_screen_and_its_plots_load():
    shown = call("dvc", "metrics", "show", cwd=ROOT)
    lines = shown.stdout.splitlines()
    assert not shown.stderr and 60 < len(lines) <= 120 and max(map(len, lines)) <= 160
    assert lines[0].split() == "Path accuracy em f1 hit@1 lmae validation".split()
    with Repo(str(ROOT)) as repo:
        plots = repo.plots.show()["workspace"]["sources"]["data"]
    assert all("data" in plot for plot in plots.values()) and len(plots) < 20
    wanted = ("confusion_masking_sms", "digit_distribution", "training_prediction")
    assert {f"plots/png/{name}.png" for name in wanted} <= plots.keys()


def test_base_trains_reg_and_hybrid_on_wp_alone(here, numbench):
    numbench("init", ".", "--profile", "base")
    with Repo() as repo:
        stages = {stage.name: stage for stage in repo.index.stages}
    assert [name for name in stages if "train" in name and ("reg" in name or "hybrid" in name)] == [
        f"train_further@wp-{method}-bert-{seed}"
        for method in ("reg", "hybrid")
        for seed in range(3)
    ]
    (tracked,) = stages["train_further@wp-reg-bert-0"].params
    assert "prediction.further.methods.reg" in tracked.params
    # DVC has a stage for every seed, but WP keeps to one.
    cells = load_workspace().cells.values()
    assert [(cell.corpus, cell.seeds) for cell in cells if cell.method == "reg"] == [("wp", (0,))]


def test_a_transfer_waits_for_its_sources_models_alone(here, numbench):
    import networkx

    numbench("init", ".")
    with Repo() as repo:
        graph = repo.index.graph
        (stage,) = (x for x in graph if x.name == "predict_transfer@sms_to_enron-num-tiny")
        needed = {each.name for each in networkx.descendants(graph, stage) if "train" in each.name}
    assert needed == {"train_arm@sms-num-tiny-0", "train_arm@sms-mask-tiny-0"}


def test_the_version_is_printed(numbench):
    assert numbench("--version") == (0, f"numbench {version('numbench')}\n", "")


def test_help_imports_nothing_slow():
    done = call(
        sys.executable,
        "-X",
        "importtime",
        shutil.which("numbench", path=Path(sys.executable).parent),
        "--help",
    )
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported and not {"numpy", "pandas", "pydantic", "dvc", "torch"} & imported
    assert all(
        name in done.stdout
        for name in "init run upgrade export compare stats score predict check eval audit".split()
    )


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        (
            "    ln: {}",
            "    ln: {learning_rte: 1}",
            "methods.ln.learning_rte: unknown key. Did you mean 'learning_rate'",
        ),
        ("    ln: {}", "    lm: {}", "'lm' is not known. Did you mean 'ln'"),
        ("    ft: {}", "    ftt: {}", "'ftt' is not known. Did you mean 'ft'"),
        ("    ln: {}", "    ln: {epochs: many}", "epochs: Input should be a valid integer"),
        ("    ln: {}", "    ntl: {options: {wieght: 1}}", "Did you mean 'weight'"),
        ("  untuned:", "  further: {methods: {ntl: {}}}\n  untuned:", "methods and no corpus"),
        ("  untuned:", "  further: {corpora: {wpp: {}}}\n  untuned:", "Did you mean 'wp'"),
        ("  untuned:", "  further: {methods: {ln: {}}}\n  untuned:", "'ln' stands twice"),
        ("[finnum]", "[finum]", "Did you mean 'finnum'"),
        ("split: given", "split: givn", "Did you mean 'given'"),
        ("[cel, hybrid]", "[reg]", "reg gives no distribution"),
        ("test_arms: [num, mask]", "test_arms: [num, masc]", "Did you mean 'mask'"),
        ("seeds: [0]", "seeds: [0, 0]", "stands twice"),
        ("    ft: {}", "    ft: {seeds: [1]}", "ft.seeds: 1 is not among the `seeds`"),
        ("    sms: {}", "    sms: {seeds: [0, 0]}", "sms.seeds: 0 stands twice"),
        ("    sms: {}", "    sms: {seeds: []}", "at least 1 item"),
        ("    ft: {}", "    ft: {sample: {audit: 5}}", "`audit` is for the classifiers"),
    ],
)
def test_a_mistake_in_the_parameters_is_refused(here, right, wrong, message):
    Path("params.yaml").write_text((ROOT / "params.yaml").read_text().replace(right, wrong))
    with pytest.raises(UserError, match=message):
        run_stage("validate", "params", str(ROOT / "corpora.yaml"))


@pytest.mark.parametrize("name", ["params.yaml", "plots/mine.png", "data/raw/mine.csv"])
def test_init_overwrites_nothing(here, numbench, name):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text("mine")
    assert numbench("init", ".").refuses("would be overwritten")
    assert Path(name).read_text() == "mine" and len(list(here.iterdir())) == 1


def test_init_chooses_the_studies_from_the_data(here, numbench):
    write_csv("My Tickets.csv", [("note", "team"), *animal_rows()])
    Path("notes.txt").write_text("\n".join(text for text, _ in animal_rows()))
    Path("a").mkdir()
    Path("a/.gitignore").write_text("mine")
    assert numbench("init", "a", "--data", "My Tickets.csv").status == 0
    assert read_params("a")["files"] == {
        "my_tickets": {
            "path": "My Tickets.csv",
            "text": "note",
            "label": "team",
            "split": "clustered",
        }
    }
    assert list(read_params("a")["masking"]["corpora"]) == ["my_tickets"]
    assert Path("a/.gitignore").read_text().startswith("mine\n")
    assert call("git", "check-ignore", "My Tickets.csv", cwd="a").stdout
    assert numbench("init", "b", "--data", "notes.txt", "--profile", "base").status == 0
    assert (
        load_workspace(Path("b")).params.prediction.methods_on("notes")
        == "mwp cel ln reg hybrid".split()
    )
    assert not read_params("b")["masking"]["corpora"] and read_params("b")["prediction"]["corpora"]


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ([(text, "same") for text, _ in animal_rows()], "one class"),
        ([(text.partition(" has")[0], label) for text, label in animal_rows()], "too few numerals"),
        (animal_rows(3), "too small"),
    ],
)
def test_init_refuses_data_that_would_give_nan(here, numbench, rows, words):
    assert numbench("init", "a", "--data", write_csv("t.csv", [("text", "label"), *rows])).refuses(
        words
    )
    assert not Path("a").exists()


def paragraphs(count, numerals):
    sentences = (f"Crew {'ab' * (at % 50)}{chr(97 + at // 50 % 26)} took" for at in range(count))
    text = "".join(f"{each} {at} days. " * numerals + "\n" for at, each in enumerate(sentences))
    Path("t.txt").write_text(text)
    return "t.txt"


@pytest.mark.parametrize(
    ("numerals", "profile", "masks"),
    [(1, "root", 1), (4, "root", 4), (9, "root", 8), (9, "paper", 1)],
)
def test_init_masks_several_numerals_where_passages_have_them(
    here, numbench, numerals, profile, masks
):
    numbench("init", "w", "--data", paragraphs(100, numerals), "--profile", profile)
    chosen = read_yaml(Path("w/params.yaml"))["prediction"]["corpora"]["t"]
    assert chosen.get("masks_per_pass", 1) == masks


def test_init_where_nothing_can_be_written(here, numbench, monkeypatch):
    Path("file").touch()
    assert numbench("init", "file/study").refuses("cannot write in")
    monkeypatch.setattr(os, "access", lambda path, mode: not mode & os.W_OK)  # Root can, anywhere.
    assert numbench("init", "study").refuses("cannot write in", str(here))
    assert not Path("study").exists()
