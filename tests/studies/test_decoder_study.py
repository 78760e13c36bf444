"""The decoder study's stages, from params.yaml to its verdicts."""

import re
import shutil
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import pytest
import torch
from helpers.small_decoders import SUMS, run_study, set_up
from helpers.small_models import make_causal
from helpers.support import (
    ROOT,
    animal_rows,
    call,
    load,
    replace_in,
    run_reports,
    run_stage,
    write_csv,
)
from ruamel.yaml import YAML
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM, AutoTokenizer

from numbench.backends import pretrained
from numbench.io.errors import UserError
from numbench.io.examples import read_split
from numbench.io.files import digest_files
from numbench.io.runs import read_runs
from numbench.studies.decoders.params import DecoderMethod, Decoders, DecoderTask
from numbench.tasks import WrittenTask

LEGS = [(f"How many legs have {count} dogs?", 4 * count) for count in range(2, 60)]
TWO = {"NUMBENCH_PROCESSES": "2", "NUMBENCH_DEVICE": "cpu", "GLOO_SOCKET_IFNAME": "lo"}


def from_the_docs(language, containing):
    blocks = re.findall(
        rf"```{language}\n(.*?)```", (ROOT / "docs/reference/decoders.md").read_text(), re.S
    )
    return next(block for block in blocks if containing in block)


@pytest.fixture(scope="module")
def studied(tmp_path_factory):
    """The docs' own loss and encodings beside cross-entropy, and one method that is left out."""
    with chdir(folder := tmp_path_factory.mktemp("decoders")):
        names = ("class Squared", "class Tagged", "class Logarithm")
        Path("mine.py").write_text("\n".join(from_the_docs("python", x) for x in names))
        section = YAML(typ="safe").load(from_the_docs("yaml", "mine:Squared"))["decoders"]
        methods = list(section.pop("methods"))
        task = SUMS | {"digits": 2, "examples": 320, "limit": 120, "methods": methods}
        set_up([*methods, "cel_bits"], {"add": task}, seeds=(0, 1), **section)
        run_study("add", [*methods, "cel_bits"])
        run_reports("score", "tables", "plot", "samples", "report")
    return folder


@pytest.mark.slow
def test_every_method_has_metrics_and_a_verdict_against_cross_entropy(studied):
    names = ["cel_digits", "cel_logarithm", "cel_tagged", "squared_digits"]
    assert sorted(x.stem for x in studied.glob("metrics/decoders/add/*.json")) == names
    metrics = load(studied / "metrics/decoders/add/cel_digits.json")
    assert metrics["seeds"] == 2 and metrics["exact_longer"] == metrics["exact_digits_4"]
    judged = {
        (x["model"], x["reference"], x["metric"]) for x in load(studied / "tables/claims.json")
    }
    assert judged == {
        *(("squared_digits", "cel_digits", x) for x in ("exact", "log_error")),
        *((name, "cel_digits", x) for name in names[1:3] for x in ("exact", "exact_longer")),
    }
    page = (studied / "report.html").read_text()
    assert "squared" in page and "generated" in page and "Sakamoto" not in page
    quoted = load(studied / "report.examples.json")["decoders/add"]["texts"].values()
    assert not any(studied.glob("models/decoders/add/cel_bits/seed*"))
    assert len(quoted) == 16 and all(re.fullmatch(r"\d+\+\d+=", text) for (text,) in quoted)


@pytest.mark.slow
def test_an_edit_to_ones_own_code_changes_its_plans_alone(studied, here):
    shutil.copytree(studied, here, dirs_exist_ok=True)
    plans = {file: file.read_text() for file in Path("data/decoders/add/plans").iterdir()}
    replace_in("mine.py", ".square()", ".abs()")
    with pytest.raises(UserError, match=r"mine\.py changed after this task was prepared"):
        run_stage("train", "decoder", "add", "squared_digits")
    run_stage("prepare", "decoders", "add")
    same = {file.stem for file, plan in plans.items() if file.read_text() == plan}
    assert same == {"cel_digits", "cel_bits"}
    for name in ("examples.parquet", "tests.json", "start/tokenizer.json", "start/config.json"):
        file = Path("data/decoders/add", name)
        assert file.read_bytes() == (studied / file).read_bytes()


@pytest.mark.slow
def test_a_trained_decoder_can_be_asked_and_compared(studied, here, numbench):
    shutil.copytree(studied, here, dirs_exist_ok=True)
    model = "models/decoders/add/cel_logarithm/seed0"
    found = numbench("eval", model, "--on", "drills/add", "--shots", 0, "--limit", 4, "--json").json
    assert (found["drills/add"]["n"], found["drills/add"]["n_asked"]) == (3, 4)
    (record,) = numbench("compare", "add/cel_digits", "add/cel_tagged", "--json").json
    (claim,) = (
        x
        for x in load("tables/claims.json")
        if (x["model"], x["metric"]) == ("cel_tagged", "exact")
    )
    assert (record["low"], record["high"]) == (claim["low"], claim["high"])
    assert (record["metric"], record["compares"]) == ("exact", "methods")
    assert claim["setting"]["n"] == load("metrics/decoders/add/cel_tagged.json")["n"] < 120


@pytest.mark.slow
def test_a_clone_grades_the_decoders_replies_without_the_decoders(studied, here, monkeypatch):
    shutil.copy(studied / "params.yaml", here)
    shutil.copytree(studied / "predictions", here / "predictions")
    file = Path("predictions/decoders/add/cel_digits/cel_digits.seed1.parquet")
    before = digest_files([Path("predictions")])
    run_stage("grade", "committed")
    assert digest_files([Path("predictions")]) == before
    monkeypatch.setattr(WrittenTask, "read", lambda task, reply, item: str(item.answer))
    run_stage("grade", "committed")
    assert pd.read_parquet(file)["correct"].all()


def test_the_docs_own_drill_is_scored_and_plotted_beyond_its_trained_lengths(here, numbench):
    Path("doubles.py").write_text(from_the_docs("python", "class Doubles"))
    task = {"train": ["doubles:Doubles"], "examples": 64, "validation": 8}
    set_up(["cel_digits"], {"own": task}, files={"a": "doubles.py"})
    run_study("own", ["cel_digits"])
    run_reports("score", "tables", "plot")
    model = "models/decoders/own/cel_digits/seed0"
    assert "validation_longer" in load(f"{model}/provenance.json")
    asked = numbench("eval", model, "--on", "doubles:Doubles", "--shots", 0, "--json").json
    for metrics in (load("metrics/decoders/own/cel_digits.json"), asked["doubles:Doubles"]):
        assert (metrics["n"], metrics["n_longer"], metrics["n_asked"]) == (40, 20, 100)
    assert "twice as long" in pd.read_csv("tables/decoders.csv")
    assert list(pd.read_csv("tables/decoders_lengths_own.csv"))[:5] == [
        "method",
        "5",
        "7",
        "10",
        "20",
    ]
    assert Path("plots/png/decoders_length.png").is_file()


def test_a_model_that_takes_no_bias_is_refused_an_encoding_that_shapes_attention(here):
    model = {"name": str(make_causal(Path("base"), "mamba"))}
    set_up(["cel_digits", "cel_local"], {"add": SUMS}, model=model, files={"base": "base"})
    with pytest.raises(UserError, match="mamba"):
        run_study("add", ["cel_local"])


@pytest.mark.parametrize("lora", [None, {"r": 2}])
def test_a_pretrained_model_on_a_users_questions_loads_in_transformers(here, lora):
    write_csv("legs.csv", [("question", "answer"), *LEGS])
    model = {"name": str(make_causal(Path("base"))), "lora": lora}
    task = {"train": ["legs.csv"], "tests": ["skills/larger"], "limit": 4, "digits": 2}
    set_up(["cel_digits"], {"legs": task}, model=model, files={"a": "legs.csv", "b": "base"})
    run_study("legs", ["cel_digits"])
    taught = read_split(Path("data/decoders/legs/examples.parquet"), "train", "validation")
    replies = Path("data/decoder_replies/legs/cel_digits/cel_digits.seed0.jsonl").read_text()
    assert len(taught) > 40 and not [
        x for x in taught["prompt"].to_pylist() if x[-35:-8] in replies
    ]
    assert Path(
        "predictions/decoders/legs/cel_digits/skills/larger/cel_digits.seed0.parquet"
    ).exists()
    folder = "models/decoders/legs/cel_digits/seed0"
    before, after = (AutoModelForCausalLM.from_pretrained(x).transformer for x in ("base", folder))
    assert not torch.equal(before.h[0].mlp.c_fc.weight, after.h[0].mlp.c_fc.weight)
    assert torch.equal(before.wte.weight, after.wte.weight) == bool(lora)
    assert AutoTokenizer.from_pretrained(folder).tokenize("has 750") == ["has", "Ġ", *"750"]


def test_a_corpus_is_trained_on_as_text_and_tested_on_hidden_numerals(here):
    rows = [(text * 3,) for text, _ in animal_rows(80)]
    write_csv("animals.csv", [("text",), *rows])
    task = {"train": ["animals.csv"], "limit": 2, "training": {"window": 16}}
    set_up(["cel_digits", "cel_fone"], {"text": task}, files={"animals": "animals.csv"})
    with pytest.raises(UserError, match="which cel_fone cannot do"):
        run_stage("prepare", "decoders", "text")
    set_up(["cel_digits"], {"text": task}, files={"animals": "animals.csv"})
    run_study("text", ["cel_digits"])
    (run,) = read_runs([Path("predictions/decoders/text/cel_digits/cel_digits.seed0.parquet")])
    assert run.grading == "numerals" and len(run.records) == 2


def test_a_tokenizer_that_does_not_suit_a_loss_is_named(here):
    model, methods = {"name": str(make_causal(Path("base")))}, ["cel_subwords", "ntl_subwords"]
    tokenizer = AutoTokenizer.from_pretrained("base")
    tokenizer.add_tokens(["123"])
    tokenizer.save_pretrained("base")
    set_up(methods, {"add": SUMS}, model=model, files={"base": "base"})
    with pytest.raises(UserError, match=r"splits 1234567 and 89 into 123 .* Use ntl_digits"):
        run_stage("prepare", "decoders", "add")


@pytest.mark.parametrize(
    ("methods", "section", "words"),
    [
        (["ntl_digits"], {}, "Add cel_digits"),
        (["cel_digits", "ntl_bits"], {}, "ntl needs a token for each digit"),
        (["cel_digit"], {}, "Did you mean 'digits'"),
        (["cel_subwords"], {}, "no subwords of its own"),
        (["cel_digits"], {"model": {"lora": {}}}, "a model has a `name`"),
        (["cel_digits"], {"model": {"name": "."}}, "name it under `files`"),
    ],
)
def test_a_mistake_is_refused_before_anything_trains(here, methods, section, words):
    with pytest.raises(UserError, match=words):
        set_up(methods, {"add": SUMS}, **section)


def test_a_method_is_judged_against_the_nearest_cross_entropy():
    names = ["cel_subwords", "cel_digits", "cel_reversed", "ntl_reversed", "ln_coupled"]
    tasks = {"add": DecoderTask(train=["drills/add"])}
    section = Decoders(tasks=tasks, methods=dict.fromkeys(names, DecoderMethod()))
    references = [section.reference_of("add", name) for name in names]
    assert references == ["cel_digits", None, "cel_digits", "cel_reversed", "cel_digits"]


@pytest.mark.slow
def test_two_processes_train_every_seed_as_one_does(here):
    set_up(["cel_digits", "ntl_coupled"], {"add": SUMS | {"examples": 33}}, seeds=(0, 1))
    run_stage("prepare", "decoders", "add")
    weights = "models/decoders/add/ntl_coupled/seed1/model.safetensors"
    run_stage(*(stage := ("train", "decoder", "add", "ntl_coupled")))
    alone = {name: x.clone() for name, x in load_file(weights).items() if "c_attn.bias" not in name}
    call("sh", ROOT / "stages/run.sh", *stage, **TWO)
    shared = load_file(weights)
    torch.testing.assert_close({name: shared[name] for name in alone}, alone, atol=2e-4, rtol=0)


def test_a_finished_seed_is_not_trained_again_after_a_stop(here, monkeypatch, capsys):
    from numbench.training.trainables.decoder import DecoderTrainable

    def stopping(job):
        if job.seed == 1:
            raise KeyboardInterrupt
        return DecoderTrainable(job)

    set_up(["cel_digits"], {"add": SUMS}, seeds=(0, 1))
    run_stage("prepare", "decoders", "add")
    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(DecoderTrainable, "build", stopping)
        run_stage("train", "decoder", "add", "cel_digits")
    capsys.readouterr()
    run_stage("train", "decoder", "add", "cel_digits")
    assert capsys.readouterr().err.count("Training on") == 1
    assert len(list(Path("models/decoders/add/cel_digits").glob("seed*/model.safetensors"))) == 2


def test_a_decoder_that_was_trained_in_bfloat16_is_tested_in_float32(here):
    task = SUMS | {"training": {"precision": "bfloat16"}}
    model = {"name": str(make_causal(Path("base")))}
    set_up(["cel_digits"], {"add": task}, model=model, files={"base": "base"})
    with patch.object(pretrained, "load_whole", wraps=pretrained.load_whole) as load_whole:
        run_study("add", ["cel_digits"])
    assert load_whole.call_args.args[2] == torch.float32
