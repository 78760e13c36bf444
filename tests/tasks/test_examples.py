"""The examples that the mask stages write, and the flags that they carry."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
from helpers.support import (
    PLACES,
    animal_rows,
    editing_params,
    load,
    ready_to_train,
    run_reports,
    run_stage,
    table_text,
    write_csv,
)
from hypothesis import given
from hypothesis import strategies as st

from numbench.tasks.numerals import examples_in
from numbench.text import find_numerals
from numbench.text.question import Windows


def test_what_a_model_could_have_seen_takes_in_validation_if_it_is_trained_on(here, numbench):
    story = " ".join(PLACES[:20])
    rows = [("train", "we saw 1"), ("validation", f"{story} 2"), ("test", f"{story} 2 !")]
    pd.DataFrame(rows, columns=["split", "text"]).to_csv("notes.csv", index=False)
    assert numbench("init", ".", "--data", "notes.csv").status == 0
    for is_trained_on in (False, True):
        with editing_params() as params:
            params["prediction"]["corpora"]["notes"] = {"train_on_validation": is_trained_on}
        run_stage("prepare", "file", "notes")
        run_stage("mask", "numerals", "notes")
        flags = pd.read_parquet("predictions/prediction/notes/flags.parquet")
        assert flags[["seen", "near_duplicate"]].to_numpy().tolist() == [[is_trained_on] * 2]


@given(st.lists(st.sampled_from(["7", "7.0", "12", "a", "b ,", "c c c c"]), max_size=40))
def test_an_answer_is_visible_just_if_its_window_holds_it(words):
    text = " ".join(["7", *words])
    passages = pa.table({"id": ["p"], "group": ["p"], "text": [text]})
    for row in examples_in(passages, "test", 16).to_pylist():
        shown = " x ".join(Windows(text, 16).around(row["start"], row["end"]))
        assert row["visible"] == (row["gold"] in [each.value for each in find_numerals(shown)])


def test_each_seed_has_its_own_shuffle_and_words(here, encoder):
    ready_to_train(here, encoder)
    with editing_params() as params:
        params["seeds"] = [1]
        params["masking"] |= {"corpora": {"animals": {"epochs": 1}}, "train_arms": {"shuffle": {}}}
        params["masking"]["test_arms"] = ["num", "words"]
    run_stage("mask", "arms", "masking", "animals")
    folder = Path("data/examples/masking/animals")
    assert not (folder / "num.seed1.parquet").exists()
    for arm in ("shuffle", "words"):
        first, own = (pd.read_parquet(folder / f"{arm}{x}.parquet") for x in ("", ".seed1"))
        assert first["id"].equals(own["id"]) and (first["text"] != own["text"]).mean() > 0.6
        (folder / f"{arm}.parquet").unlink()  # So that a stage which read seed 0's would fail.
    run_stage("train", "arms", "masking", "animals", "shuffle", "small", "1")
    run_stage("predict", "arms", "masking", "animals", "shuffle", "small")


def test_a_test_split_without_the_positive_class_is_said_and_has_no_f1(here, encoder, capsys):
    ready_to_train(here, encoder)
    write_csv(
        "animals.csv", [("text", "label"), *sorted(animal_rows(), key=lambda row: row[1] == "few")]
    )
    with editing_params() as params:
        params["files"]["animals"]["split"] = "ordered"
        params["masking"]["corpora"], params["prediction"]["corpora"] = {"animals": {}}, {}
    for stage in ("prepare file", "mask arms masking", "predict baselines masking"):
        run_stage(*stage.split(), "animals")
    assert "warning: animals: no test row has the label many" in capsys.readouterr().err
    run_reports("score", "tables", "plot", "report")
    found = load("metrics/masking/animals/tfidf.json")
    assert found["accuracy"] == 100 and {found[x] for x in ("f1", "recall", "f1_low")} == {None}
    assert "No test text is many" in table_text("tables/masking_animals.md")
