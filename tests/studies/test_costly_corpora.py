"""Spending less on a costly corpus: fewer seeds than the others, and an audit of a sample."""

import shutil
from contextlib import chdir
from pathlib import Path

import pandas as pd
import pytest
from helpers.support import ROOT, editing_params, load, ready_to_train, run_reports, run_stage

pytestmark = pytest.mark.slow
SEEDS, AUDITED = ("0", "1"), 30


@pytest.fixture(scope="module")
def mixed_once(tmp_path_factory, encoder):
    """Two corpora of the same rows. `animals` has both seeds, and `costly` only the second."""
    folder = ready_to_train(tmp_path_factory.mktemp("seeds"), encoder)
    with chdir(folder):
        with editing_params() as params:
            params["seeds"] = [0, 1]
            params["files"]["costly"] = {"path": "animals.csv"}
            params["prediction"]["corpora"]["animals"] = {"seeds": [1], "epochs": 1}
            params["prediction"]["baselines"] = []
            params["masking"] |= {
                "corpora": {"animals": {"sample": {"audit": AUDITED}}, "costly": {"seeds": [1]}},
                "train_arms": {"num": {}},
                "transfers": {"back": {"source": "costly", "target": "animals"}},
                "baselines": [],
            }
        run_stage("validate", "params", str(ROOT / "corpora.yaml"))
        run_stage("prepare", "file", "costly")
        run_stage("mask", "transfer", "back")
        for seed in SEEDS:
            run_stage("train", "numerals", "animals", "cel", "small", seed)
        run_stage("predict", "numerals", "animals", "cel", "small")
        for corpus in ("animals", "costly"):
            run_stage("mask", "arms", "masking", corpus)
            for seed in SEEDS:
                run_stage("train", "arms", "masking", corpus, "num", "small", seed)
        for corpus in ("animals", "costly", "back"):
            run_stage("predict", "arms", "masking", corpus, "num", "small")
        run_reports("score", "tables", "samples")
    return folder


@pytest.fixture
def mixed(mixed_once, here):
    return shutil.copytree(mixed_once, here, dirs_exist_ok=True)


def test_a_corpus_is_trained_and_tested_at_its_own_seeds(mixed):
    trained = {str(file.parent.relative_to("models")) for file in Path("models").rglob("curve.csv")}
    assert trained == {
        "prediction/animals/cel__small/seed1",
        "masking/animals/num__small/seed0",
        "masking/animals/num__small/seed1",
        "masking/costly/num__small/seed1",
    }
    for corpus, seeds in {"animals": 2, "costly": 1, "back": 1}.items():
        assert load(f"metrics/masking/{corpus}/num_on_num.json")["seeds"] == seeds
    assert load("metrics/prediction/animals/cel.json")["seeds"] == 1
    assert not any("out of date" in table.read_text() for table in Path("tables").glob("*.md"))


def test_a_caption_has_the_seeds_of_the_corpora_that_it_is_on(mixed):
    assert "; the mean of 2 seeds. " in Path("tables/masking_animals.md").read_text()
    assert "; one seed. " in Path("tables/masking_costly.md").read_text()
    assert "the mean of 2 seeds, but one seed on costly." in Path("tables/claims.md").read_text()


def test_a_cell_is_out_of_date_once_its_corpus_has_another_seed(mixed):
    with editing_params() as params:
        del params["masking"]["corpora"]["costly"]["seeds"]
    run_reports("tables")
    assert "out of date" in Path("tables/masking_costly.md").read_text()
    assert "out of date" not in Path("tables/masking_animals.md").read_text()


def test_an_audit_takes_the_same_sample_at_each_seed_and_its_verdict_says_so(mixed):
    folder = Path("predictions/masking/animals/num__small")
    first, second = (pd.read_parquet(folder / f"audit.seed{seed}.parquet") for seed in SEEDS)
    tested = pd.read_parquet(folder / "num_on_num.seed0.parquet").set_index("id")
    assert len(first) == AUDITED < len(tested) and first["id"].equals(second["id"])
    assert first["pred"].tolist() == tested.loc[first["id"], "pred"].tolist()
    audits = [claim["setting"] for claim in load("tables/claims.json") if "audit" in claim]
    assert {x["corpus"]: x["n"] for x in audits} == {"animals": AUDITED, "costly": len(tested)}
    assert Path("tables/claims.md").read_text().count("on a sample of") == 1
    assert f"on a sample of {AUDITED} texts" in Path("tables/claims.md").read_text()
