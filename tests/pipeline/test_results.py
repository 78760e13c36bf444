"""What a finished workspace holds, and what can be done in it."""

import csv
import json
import re
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from helpers.support import (
    ANIMALS,
    METHODS,
    call,
    commit,
    editing_params,
    load,
    run_reports,
    run_stage,
    table_text,
    write_csv,
)

from numbench.inference import NumeralPredictor
from numbench.io.errors import UserError

CELL = Path("predictions/prediction/animals/cel__small/cel.seed0.parquet")


def metrics(cell):
    return load(f"metrics/{cell}.json")


@pytest.mark.parametrize(
    "method", [*sorted({*METHODS} - {"reg", "dexp", "ln"}), "cel_median", "hybrid_median"]
)
def test_a_method_learns_the_facts(finished, method):
    assert metrics(f"prediction/animals/{method}")["hit@1"] == 100
    assert metrics("prediction/animals/mwp")["hit@1"] < 40


@pytest.mark.parametrize("method", ["reg", "dexp", "dexp_median", "ln"])
def test_a_method_learns_the_magnitudes(finished, method):
    baseline = metrics("prediction/animals/median")["lmae"]
    assert metrics(f"prediction/animals/{method}")["lmae"] < baseline / 2


def test_the_classifier_the_transfer_and_the_reader_learn(finished):
    for cell in ("num_on_num", "mask_on_mask"):
        assert metrics(f"masking/animals/{cell}")["f1"] == 100
        assert metrics(f"masking/to_zoo/{cell}")["f1"] == 100
        # Masking moves the answer, since a number stands before it.
        assert metrics(f"masking/who/{cell}")["em"] == 100
    assert metrics("masking/to_zoo/majority")["n"] == 100


def test_what_is_committed_holds_no_corpus_text(finished):
    for file in Path("predictions").rglob("*.*"):
        content = pd.read_parquet(file).to_csv() if file.suffix == ".parquet" else file.read_text()
        assert not re.search("legs|spider", content), file
    assert "legs." not in Path("report.html").read_text() and load("report.examples.json") == {}
    assert "[MASK] legs" in Path("data/samples/prediction_table4_animals.csv").read_text()


def test_the_page_opens_with_the_findings_and_has_each_plots_caption_beside_it(finished):
    page = Path("report.html").read_text()
    assert re.findall(r'<h2 id="(\w+)', page)[0] == "findings"
    assert page.index("Does fine-tuning help") < page.index("<img")
    assert "<title>What models know about numbers: animals and who - numbench</title>" in page
    table = page.partition('id="table-prediction_table3"')[2].partition("</section>")[0]
    assert "<dt>Loss_NUM (ln)</dt>" in table and "<dt>MdAE</dt>" in table and "Sakamoto" not in page
    assert {*re.findall(r'href="#(\w+)"', page)} <= {*re.findall(r'<h2 id="(\w+)', page)}
    plots = {file.stem for file in Path("plots/png").iterdir()}
    assert plots == {file.stem for file in Path("plots/captions").iterdir()}
    assert "Percent of each row. animals: " in page and page.count("<figcaption") == len(plots)
    shutil.rmtree("plots/captions")
    with pytest.raises(UserError, match="has no caption"):
        run_reports("report")


def test_a_cells_headline_has_its_main_figures_and_the_best_score_on_validation(finished):
    def keys(cell):
        return set(load(f"headline/{cell}.json"))

    assert keys("prediction/animals/mode") == keys("prediction/animals/cel_median")
    assert keys("prediction/animals/mode") == {"hit@1", "lmae"}
    assert keys("masking/who/mask_on_mask") == {"em", "f1", "validation"}
    assert keys("masking/animals/mask_on_num") == keys("masking/to_zoo/num_on_num")
    assert keys("masking/animals/mask_on_num") == {"accuracy", "f1"}
    headline, in_full = (load(f"{x}/prediction/animals/reg.json") for x in ("headline", "metrics"))
    record = load("predictions/prediction/animals/reg__small/provenance.seed0.json")
    assert record["validation_metric"] == "negative loss" and len({*record["validation"]}) > 1
    assert headline["validation"] == pytest.approx(max(record["validation"]), rel=1e-3)
    assert headline["lmae"] == pytest.approx(in_full["lmae"], rel=1e-3)


def test_training_names_its_seed_its_metric_and_the_unit(finished, capsys):
    run_stage("train", "arms", "masking", "animals", "num", "small", "3")
    told = r"seed 3, step (\d+) of \1: accuracy \d+\.\d\d% on validation"
    assert re.search(told, capsys.readouterr().err)


def test_reports_are_rebuilt_from_predictions_alone(finished):
    def contents():
        made = [file for name in ("metrics", "plots", "tables") for file in Path(name).rglob("*.*")]
        return {file: file.read_bytes() for file in [*made, Path("report.html")]}

    before = contents()
    for folder in ("data", "models", "metrics", "plots", "tables"):
        shutil.rmtree(folder)
    run_reports("score", "plot", "tables", "report")
    assert contents() == before
    assert {"metrics", "plots", "tables"} <= {file.parts[0] for file in before}


def test_cells_come_from_the_parameters_and_one_not_run_says_so(finished):
    with editing_params() as params:
        del params["prediction"]["methods"]["ntl"]
    shutil.rmtree("predictions/prediction/animals/knn__small")
    shutil.rmtree("predictions/masking/who")
    run_reports("score", "plot", "tables", "report")
    table = table_text("tables/prediction_table3.md")
    assert "ntl" not in table and "neighbours | not run |" in table and "paper" not in table
    assert not Path("metrics/prediction/animals/ntl.json").exists()
    assert "who: not run" in Path("tables/masking_who.md").read_text()
    assert "**Not run.** animals: knn. who: every model." in Path("tables/findings.md").read_text()


def test_an_untuned_model_is_scored_before_there_is_a_vocabulary(finished):
    before = metrics("prediction/animals/mwp")
    Path("predictions/prediction/animals/vocabulary__small.json").unlink()
    run_reports("score")
    del before["out_of_vocabulary"]
    assert metrics("prediction/animals/mwp") == before


def test_a_transfer_follows_its_sources_models(finished):
    def digest():
        run_stage("fingerprint", "models", "to_zoo")
        return Path("data/transfers/to_zoo").read_text()

    before = digest()
    shutil.rmtree("models/masking/who")
    assert digest() == before
    Path("models/masking/animals/num__small/seed0/weights.safetensors").write_bytes(b"other")
    assert digest() != before


def test_the_planted_effect_is_found_and_the_absent_one_is_not(finished):
    verdicts = {
        (each["model"], each["reference"], each["setting"]["corpus"]): each["verdict"]
        for each in load("tables/claims.json")
    }
    assert all((method, "cel", "animals") in verdicts for method in {*METHODS} - {"cel"})
    assert verdicts["cel", "mwp", "animals"] == "supported"
    assert verdicts["num_on_num", "mask_on_mask", "animals"] == "inconclusive"


def test_a_users_words_stay_text(finished):
    hostile = r"<script>alert(1)</script> 100% \input{x} $a_b$ | =1+1 日本語 é"
    about = Path("predictions/prediction/animals/corpus.json")
    about.write_text(json.dumps(load(about) | {"note": hostile}))
    run_reports("plot", "tables", "report")
    page = Path("report.html").read_text()
    assert page.count("<script") == 1 and "&lt;script&gt;" in page
    assert not re.search(r'(src|href)="(?!#|data:|data/samples/examples.html)', page)
    assert "<script" not in Path("tables/prediction_table3.md").read_text()
    with Path("tables/prediction_table3.csv").open() as stream:
        assert hostile in next(csv.DictReader(stream))["caption"]
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    tables = [*Path("tables").glob("*.tex"), *Path("data/samples").glob("*.tex")]
    body = "".join(rf"\input{{{file}}}\clearpage" for file in tables)
    opening = r"\documentclass{article}\usepackage{booktabs}\setlength{\textwidth}{16cm}"
    Path("all.tex").write_text(rf"{opening}\begin{{document}}{body}\end{{document}}")
    subprocess.run(["pdflatex", "-halt-on-error", "all.tex"], check=True, stdin=subprocess.DEVNULL)


def test_score_agrees_with_the_pipeline(finished, numbench):
    scored = numbench("score", CELL.as_posix().replace("cel", "reg")).json
    assert scored.items() <= metrics("prediction/animals/reg").items()
    labels = "predictions/masking/animals/baselines/digit_count.seed0.parquet"
    assert numbench("score", labels).json == metrics("masking/animals/digit_count")


def test_predictions_of_a_newer_format_are_refused(finished, numbench):
    pd.read_parquet(CELL).assign(format_version=2).to_parquet(CELL)
    assert numbench("score", CELL).refuses("newer numbench")
    with pytest.raises(UserError, match="newer numbench"):
        run_reports("score")


def outside(rows, study="prediction", corpus="animals", **entry):
    write_csv("llm.csv", [("id", "pred_1" if study == "prediction" else "pred"), *rows])
    with editing_params() as params:
        params["outside"] = {"llm": {"study": study, "corpus": corpus, "path": "llm.csv", **entry}}
    run_stage("predict", "outside", "llm")
    run_reports("score")
    return metrics(f"{study}/{corpus}/llm")


def exported(numbench, *arguments):
    return [json.loads(line) for line in numbench("export", *arguments).out.splitlines()]


def test_an_outside_models_numerals_become_a_row(finished, numbench):
    assert numbench("export", "animals").refuses("--study")
    examples = exported(numbench, "animals", "--study", "prediction", "--every-numeral")
    assert set(examples[0]) == {"id", "text"} and examples[0]["text"].endswith("has [MASK] legs.")
    rows = [(each["id"], f"${ANIMALS[each['text'].split()[-4]]}") for each in examples[::-1]]
    assert outside(rows)["hit@1"] == 100
    run_reports("tables")
    assert "| llm | 100.0" in table_text("tables/prediction_table3.md")
    for faulty, message in (
        (rows[2:], "2 of .* test ids are missing"),
        ([*rows, rows[0]], "1 ids are repeated"),
        ([*rows, ("x", 1)], r"1 ids are unknown \(x\)"),
    ):
        with pytest.raises(UserError, match=message):
            outside(faulty)
    partial = outside([(rows[1][0], "no idea"), *rows[2:]], allow_missing=True)
    assert partial["n"] == len(rows)
    assert partial["unanswered"] == pytest.approx(200 / len(rows), abs=1e-3)


def test_an_outside_models_labels_and_answers_become_rows(finished, numbench):
    texts = exported(numbench, "animals", "--study", "masking")
    rows = [(x["id"], "Many" if re.search("crab|mill", x["text"]) else "few") for x in texts]
    rows[0] = rows[0][0], "unsure"
    found = outside(rows, "masking")
    assert found["accuracy"] == pytest.approx(100 - 100 / len(rows), abs=1e-3)
    run_reports("plot")
    answers = [(x["id"], f"The {x['text'].split()[-4]}") for x in exported(numbench, "who")]
    assert outside(answers, "masking", "who")["em"] == 100


def test_compare_takes_cells_files_and_revisions(finished, numbench):
    gain = numbench("compare", "animals/mwp", "animals/cel", "--json", "--fail-on-regression").json
    assert [each["verdict"] for each in gain] == ["better", "better"]
    assert numbench("compare", CELL, "mode", "--fail-on-regression").status == 1
    assert numbench("compare", CELL, "mode").status == 0
    assert numbench("compare", "animals/tfidf", "to_zoo/tfidf").refuses("not of the same test set")
    assert numbench("compare", "animals/cell", "cel").refuses("prediction/animals/cel")
    call("git", "init")
    commit(finished)
    assert numbench("compare", "HEAD", "workspace").out == "No prediction differs.\n"
    pd.read_parquet(CELL).assign(pred_1=3.0).to_parquet(CELL)
    commit(finished)
    loss = numbench("compare", "HEAD~1", "HEAD", "--json", "--metric", "hit@1").json
    assert [(x["cell"], x["effect"], x["verdict"]) for x in loss] == [
        ("prediction/animals/cel", -100, "worse")
    ]
    Path(CELL).unlink()
    lost = numbench("compare", "HEAD", "workspace", "--fail-on-regression")
    assert lost.status == 1 and "B lacks prediction/animals/cel" in lost.err
    assert numbench("compare", "workspace", "HEAD", "--fail-on-regression").status == 0


@pytest.mark.parametrize("method", ["cel", "knn", "hybrid"])
def test_a_trained_model_loads_from_its_folder_alone(finished_once, here, method):
    shutil.copytree(finished_once / f"models/prediction/animals/{method}__small/seed0", "model")
    best, second = NumeralPredictor.load("model").predict(
        "In olda newb the millipede has [MASK] legs.", 2
    )
    assert best.value == 750 and best.probability > 0.5 > second.probability


def test_predict_takes_a_cell_or_an_untuned_encoder(finished, numbench, encoder):
    text = "In olda newb the dog has [MASK] legs."
    assert numbench("predict", text, "-m", "animals/cel", "--json").json[0]["value"] == 4
    assert numbench("predict", text, "-m", "animals/reg", "--json").json[0]["probability"] is None
    untuned = numbench("predict", text, "-m", encoder, "--top", 99, "--json").json
    assert sorted(each["value"] for each in untuned) == list(range(21))
    assert sum(each["probability"] for each in untuned) == pytest.approx(1)
    assert numbench("predict", "no mask", "-m", encoder).refuses("exactly once")
    assert numbench("predict", text, "-m", "animals/cell").refuses("Did you mean 'cel'")


def test_a_model_may_be_named_like_a_median_decoding(finished, numbench):
    with editing_params(Path()) as params:
        params["prediction"]["own_methods"] = {"my_median": {"class": "a:B", "code": "a.py"}}
    assert numbench("predict", "[MASK]", "-m", "animals/my_median").refuses("has not been made")
    assert numbench("predict", "[MASK]", "-m", "animals/cel_median").refuses("has no model")


def test_check_puts_the_wrong_numeral_first(finished, numbench):
    lines = [
        f"In olda newb the {x} has {n} legs." for x, n in (("dog", 4), ("bird", 750), ("crab", 10))
    ]
    Path("note.txt").write_bytes("\r\n\r\n".join(lines).encode())
    first, *others = numbench("check", "note.txt", "-m", "animals/hybrid", "--json").json
    assert (first["line"], first["column"], first["text"], first["likeliest"]) == (3, 27, "750", 2)
    assert len(others) == 2 and first["low"] <= 2 <= first["high"]
    assert numbench("check", "note.txt", "-m", "animals/reg").refuses("no distribution")


def test_the_median_baseline_has_one_guess(finished):
    found = load("metrics/prediction/animals/median.json")
    assert found["hit@3"] is found["hit@10_high"] is None and found["hit@1"] > 0
    assert re.search(
        r"\| median numeral \| [^|]+ \| n/a \| n/a \|", table_text("tables/prediction_table3.md")
    )
