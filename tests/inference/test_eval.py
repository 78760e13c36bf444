"""`numbench eval`, and the same models in the pipeline."""

import json
import re
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
import torch
import transformers
from dvc.repo import Repo
from helpers.asking import ask_in_stages
from helpers.small_models import make_causal, make_t5
from helpers.support import (
    ROOT,
    animal_rows,
    editing_params,
    load,
    ready_to_train,
    run_reports,
    run_stage,
    table_text,
    write_csv,
    write_probes,
)

from numbench.backends import Question
from numbench.backends.loading import find_model
from numbench.config.evaluated import ModelEntry
from numbench.io.errors import UserError
from numbench.studies.registry import load_workspace

OWN = """
from pathlib import Path
from numbench.backends import Ranking

class Four:
    def rank(self, questions):
        print("loading")
        for question in questions:
            with Path("asked").open("a") as log:
                log.write(repr(question) + "\\n")
            if Path("stop").exists() and len(Path("asked").read_text().splitlines()) > 5:
                raise KeyboardInterrupt
            yield Ranking([12345] if Path("retrained").exists() else [4, 2])

class TooFew:
    def rank(self, questions):
        return [Ranking([4])]

class Bare:
    def rank(self, questions):
        return [[4] for _ in questions]
"""


@pytest.fixture
def own(here, monkeypatch):
    monkeypatch.delitem(sys.modules, "own_backends", raising=False)
    monkeypatch.syspath_prepend(here)
    Path("own_backends.py").write_text(OWN)
    write_csv("few.csv", [("text", "label"), *animal_rows(20)])
    return "own_backends:Four"


def long_passages(count=60):
    """Many numerals each, and longer than the window."""
    rows = [text for text, _ in animal_rows(8 * count)]
    return [" ".join(rows[at::count]) + f" At gate {at}.2.3, 4" for at in range(count)]


@pytest.mark.slow
def test_an_untuned_encoder_answers_just_as_its_mwp_cell(here, encoder, numbench):
    ready_to_train(here, encoder)
    Path("long.txt").write_text("\n".join(long_passages()))
    with editing_params() as params:
        params["files"] = {"long": {"path": "long.txt"}}
        params["prediction"] |= {"corpora": {"long": {}}, "untuned": ["mwp"]}
    for stage in ("prepare file long", "mask numerals long", "predict untuned long small"):
        run_stage(*stage.split())
    run_stage("predict", "baselines", "prediction", "long")
    run_reports("score")
    result = numbench("eval", encoder, "--on", "long.txt", "--window", 32, "--json").json[
        "long.txt"
    ]
    cell = pd.read_parquet("predictions/prediction/long/mwp__small/mwp.seed0.parquet")
    assert len(cell) > 100 and pd.read_parquet(result["record"]).equals(cell)
    assert load("metrics/prediction/long/mwp.json").items() <= result.items()
    for name, metrics in result["baselines"].items():
        assert metrics == load(f"metrics/prediction/long/{name}.json")
    part = numbench("eval", encoder, "--on", "long.txt", "--window", 32, "--limit", 30, "-o", "to")
    assert re.search(r"\n +baseline: copy +\d.* \[", part.out) and "A sample of 30 of" in part.out
    compared = numbench("compare", "long/mwp", "to/long_txt.parquet", "--json")
    assert {each["effect"] for each in compared.json} == {0} and "on the 30 of" in compared.err


def test_an_encoder_ranks_the_words_of_a_probe_by_its_own_logits(encoder):
    words = {"dog": 1.0, "crab": 2.0, "bird": 3.0, "legs": 4.0}
    backend = find_model(ModelEntry(model=str(encoder))).load("rank")
    (ranking,) = backend.rank([Question("In the ", " has legs.", words)])
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder)
    model = transformers.AutoModelForMaskedLM.from_pretrained(encoder).requires_grad_(False)
    logits = model(torch.tensor([tokenizer("In the [MASK] has legs.")["input_ids"]])).logits[0, 3]
    expected = logits[tokenizer.convert_tokens_to_ids(list(words))].softmax(0).tolist()
    found = dict(zip(ranking.values, ranking.probabilities, strict=True))
    assert found == pytest.approx(dict(zip(words.values(), expected, strict=True)), abs=1e-5)


@pytest.mark.slow
def test_the_kind_is_read_from_the_config_and_predict_takes_each(own, numbench):
    for folder in (make_causal(Path("causal"), steps=250), make_t5(Path("seq2seq"), steps=40)):
        result = numbench("eval", folder, "--on", "few.csv", "--limit", 3, "--json").json["few.csv"]
        assert result["n"] == 3 and result["proposed"] >= result["hit@10"]
        assert load(Path(result["record"]).with_suffix(".json"))["kind"] == folder.name
    guesses = numbench("predict", "The millipede has [MASK] legs.", "-m", "causal", "--json").json
    assert guesses[0]["value"] == 750 and guesses[0]["probability"] > 0.9
    assert numbench("eval", "seq2seq", "--on", "few.csv", "--left-only").refuses("only a causal")
    Path("letter.txt").write_text("It has 4 legs.")
    assert numbench("check", "letter.txt", "-m", "causal").refuses("numbench eval")


def test_a_stopped_run_goes_on_and_a_small_file_is_asked_whole(own, numbench, cache):
    Path("stop").touch()
    assert numbench("eval", own, "--on", "few.csv").status == 130
    Path("stop").unlink()
    (journal,) = (cache / "unfinished").iterdir()
    journal.write_text(journal.read_text()[:-9])  # The fifth answer was being written.
    done = numbench("eval", own, "--on", "few.csv", "--json")
    asked, result = Path("asked").read_text().splitlines(), done.json["few.csv"]
    assert (
        "going on after 4 of 20" in done.err and len(asked) == 6 + 4 + 16 and not journal.exists()
    )
    assert result["hit@1"] == 5 * sum(" dog " in text for text, _ in animal_rows(20))
    # No training split is left that could tell the answers.
    assert list(result["baselines"]) == ["copy"] and not re.search(r"\d", "".join(asked))


def test_a_stopped_run_starts_again_if_its_back_end_has_new_weights(own, numbench):
    Path("stop").touch()
    assert numbench("eval", own, "--on", "few.csv").status == 130
    Path("stop").rename("retrained")
    done = numbench("eval", own, "--on", "few.csv", "--json")
    assert set(pd.read_parquet(done.json["few.csv"]["record"])["pred_1"]) == {12345}
    assert "starting again" in done.err


def test_an_output_replaces_only_a_record(own, numbench, monkeypatch, tmp_path_factory):
    for name in ("few_csv.json", "few_csv.parquet"):
        Path(name).write_text('{"mine": 1}')
        assert numbench("eval", own, "--on", "few.csv", "-o", ".").refuses(name, "did not write")
        assert Path(name).read_text() == '{"mine": 1}' and not Path("asked").exists()
        Path(name).unlink()
    for limit in (3, 5):  # A record is known by its content, whichever cache it was written with.
        monkeypatch.setenv("NUMBENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        assert numbench("eval", own, "--on", "few.csv", "-o", ".", "--limit", limit).status == 0
    assert len(pd.read_parquet("few_csv.parquet")) == 5
    pd.read_csv("few.csv").to_parquet("few_csv.parquet")
    both = "--on", "few.csv", "--on", "few_csv.parquet"
    assert numbench("eval", own, *both, "-o", ".").refuses("is an input")
    Path("shards").mkdir()
    shutil.copy("few.csv", "shards")
    assert numbench("eval", own, "--on", "shards", "-o", "shards").refuses("in the input")


def test_other_questions_never_share_a_default_record(own, numbench):
    def record(*flags):
        (result,) = numbench("eval", own, "--json", *flags).json.values()
        return result["record"]

    for folder in "ab":
        Path(folder).mkdir()
        Path(folder, "test.txt").write_text("\n".join(long_passages(20)))
    write_csv("two.csv", [("text", "title"), ("It has 4 legs.", "All 6 legs")])
    records = [
        *(record("--on", f"{folder}/test.txt") for folder in "ab"),
        *(record("--on", "a/test.txt", "--split", split) for split in ("test", "validation")),
        *(record("--on", "two.csv", "--text", x, "--label", "none") for x in ("text", "title")),
    ]
    assert record("--on", "a/test.txt") == records[0]
    Path("a/test.txt").write_text("It has 4 legs.\n")
    assert len({*records, record("--on", "a/test.txt")}) == 7


def test_a_run_prints_its_own_score_though_another_replaces_its_record(own, numbench, monkeypatch):
    Path("retrained").touch()
    assert numbench("eval", own, "--on", "few.csv", "-o", "other", "--json").status == 0
    Path("retrained").unlink()
    replace = Path.replace

    def lose_the_race(source, target):
        replace(source, target)
        if target == Path("out/few_csv.parquet"):
            shutil.copy("other/few_csv.parquet", target)

    monkeypatch.setattr(Path, "replace", lose_the_race)
    result = numbench("eval", own, "--on", "few.csv", "-o", "out", "--json").json["few.csv"]
    assert numbench("score", "out/few_csv.parquet").json["hit@1"] == 0
    assert result["hit@1"] == 5 * sum(" dog " in text for text, _ in animal_rows(20)) > 0


def test_a_locale_decides_a_files_numerals(own, numbench):
    Path("price.txt").write_text("Es kostet 1.250 Euro.\n")
    for flags, value in (([], 1.25), (["--locale", "de"], 1250)):
        result = numbench("eval", own, "--on", "price.txt", "--json", *flags).json["price.txt"]
        assert list(pd.read_parquet(result["record"])["gold"]) == [value]


def test_mistakes_get_one_message_each(own, numbench, encoder):
    Path("words.txt").write_text("No numeral here.\nNor here.\n")
    remote = Path(shutil.copytree(encoder, "remote"), "config.json")
    remote.write_text(json.dumps({"model_type": "odd", "auto_map": {"AutoConfig": "odd.Config"}}))
    transformers.ViTConfig().save_pretrained("vision")
    for model, corpus, words in (
        ("nobody/nothing", "few.csv", "cannot load the model nobody/nothing"),
        ("remote", "few.csv", "remote code is never run"),
        ("vision", "few.csv", "it is a vit model"),
        ("llama3:8b", "few.csv", "give its URL"),
        ("pathlib:Path", "few.csv", "method `rank`"),
        ("own_backends:TooFew", "few.csv", "1 rankings for 20 questions"),
        ("own_backends:Bare", "few.csv", "must give a Ranking"),
        (own, "words.txt", "words.txt has no numeral"),
        (own, "numbersense", "Did you mean 'numersense'"),
    ):
        assert numbench("eval", model, "--on", corpus).refuses(words)
    assert numbench("eval", own, "--on", "few.csv", "--retries", 1).refuses("needs --url")


@pytest.mark.slow
def test_the_built_in_corpora_are_the_pipelines(own, numbench, reference, monkeypatch):
    monkeypatch.setenv("NUMBENCH_MIRROR", str(reference / "corpora"))
    results = numbench("eval", own, "--on", "ft", "--on", "numersense", "--json").json
    assert results["ft"]["baselines"]["copy"] == load(ROOT / "metrics/prediction/ft/copy.json")
    probes = results["numersense"]  # Of the 200 answers, 35 are four and 50 are two.
    assert (probes["n"], probes["hit@1"], probes["hit@3"]) == (200, 17.5, 42.5)


def test_models_in_the_parameters_are_stages_and_rows(finished, own, served, numbench):
    make_causal(Path("causal"))
    with editing_params() as params:
        params["prediction"]["models"] = {"llm": {"model": "x", "url": served.url, "limit": 40}}
        params["prediction"]["own_models"] = {
            "four": {"class": own, "path": "own_backends.py"},
            "never": {"path": "causal"},
        }
        params["prediction"]["probes"] = {"numersense": {}}
    write_probes()
    run_stage("mask", "probes", "numersense", "probes.yaml")
    run_stage("predict", "baselines", "prediction", "numersense")
    for corpus, name in (("animals", "llm"), ("animals", "four"), ("numersense", "four")):
        ask_in_stages("model", corpus, name)
    run_reports("score", "tables", "plot", "report")
    whole = load("metrics/prediction/animals/four.json")["n"]
    assert f"| x (served) (on 40 of {whole}) | 100.0" in table_text("tables/prediction_written.md")
    board, written = (table_text(f"tables/leaderboard{x}.md") for x in ("", "_written"))
    assert "| x (served) | served | | 100.0 [91.2, 100.0] (best) | not run" in written
    assert "| never | | | not run |" in board and "0 empty, 0 cut short" in written
    assert "On animals, x (served) is best." in written and "asked through a chat API" in written
    with_llm = [x.stem for x in sorted(Path("tables").glob("*.csv")) if "llm" in x.read_text()]
    assert with_llm == ["leaderboard_written", "prediction_written"] and "| four" not in written
    assert load("metrics/prediction/numersense/four.json")["hit@1"] == 50
    assert load("metrics/leaderboard/animals/cel.json")["n"] == whole
    assert load("metrics/leaderboard_written/animals/mode.json")["n"] == 40
    assert "The best is four," in Path("tables/findings.md").read_text()
    assert Path("plots/png/leaderboard.png").is_file() and "out of date" not in board
    assert (
        numbench("compare", "animals/four", "animals/llm", "--json").json[0]["verdict"] == "better"
    )
    with editing_params() as params:
        params["prediction"]["models"]["llm"] |= {"max_tokens": 5, "concurrency": 1}
    run_reports("tables")
    assert "llm on animals (changed: max_tokens)" in table_text("tables/leaderboard_written.md")


def test_dvc_has_a_stage_for_each_model_and_corpus(here, numbench):
    numbench("init", ".", "--profile", "leaderboard")
    with editing_params() as params:
        params["prediction"]["own_models"] = {"mine": {"path": "folder"}}
    with Repo() as repo:
        outputs = {out.def_path for stage in repo.index.stages for out in stage.outs}
        needs = {x.name: {y.name for y in repo.index.graph[x]} for x in repo.index.stages}
    assert {cell.folder.as_posix() for cell in load_workspace().cells.values()} <= outputs
    graded, asked, listed = (
        f"evaluate_own_probes{part}@numersense-mine" for part in ("", "_replies", "_questions")
    )
    assert needs[listed] == {"code", "probes@numersense"}
    assert needs[asked] == {"code", listed, "own_model@mine", "base_of_own_model@mine"}
    assert needs[graded] == {"code", "probes@numersense", asked}
    with editing_params() as params:
        params["prediction"] |= {"own_models": {}, "models": {"mine": {"model": "a:B"}}}
    with pytest.raises(UserError, match="own_models"):
        run_stage("validate", "params", ".numbench/corpora.yaml")


@pytest.mark.slow
def test_an_export_can_keep_its_answers_and_be_scored_on_its_part(here, encoder, numbench):
    ready_to_train(here, encoder)
    Path("long.txt").write_text("\n".join(long_passages() * 2))
    with editing_params() as params:
        params["files"] = {"long": {"path": "long.txt"}}
        params["prediction"]["corpora"] = {"long": {}}
        entry = {"study": "prediction", "corpus": "long", "path": "llm.csv", "partial": True}
        params["outside"] = {"llm": entry}
    for stage in ("prepare file long", "mask numerals long", "predict baselines prediction long"):
        run_stage(*stage.split())
    assert "show each other's hidden numeral" in numbench("export", "long", "--every-numeral").err
    done = numbench("export", "long", "--one-per-passage")
    examples = pd.read_parquet("data/examples/prediction/long/examples.parquet").set_index("id")
    chosen = examples.loc[[json.loads(line)["id"] for line in done.out.splitlines()]]
    assert "warning" not in done.err and chosen["group"].is_unique
    assert len(chosen) == examples.query("split == 'test'")["group"].nunique()
    write_csv("llm.csv", [("id", "pred_1"), *chosen["gold"].items()])
    run_stage("predict", "outside", "llm")
    run_reports("score", "tables")
    found = load("metrics/prediction/long/llm.json")
    assert (found["n"], found["hit@1"]) == (len(chosen), 100)
    assert load("metrics/leaderboard/long/mode.json")["n"] == len(chosen)
    assert numbench("export", "long", "--limit", 3).out.count("\n") == 3
    for name, rows in (("short.csv", 2), ("longer.csv", 3)):  # Without ids, no part is known.
        write_csv(name, [("gold", "pred_1"), *[(1, 1)] * rows])
    assert numbench("compare", "short.csv", "longer.csv").refuses("not of the same test set")
