"""What could make a score or a verdict mislead: leaks, families, seeds and undefined figures."""

import re
import shutil
from itertools import pairwise
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load_file
from support import (
    PLACES,
    ROOT,
    animal_rows,
    call,
    editing_params,
    load,
    read_params,
    ready_to_train,
    run_reports,
    run_stage,
    table_text,
    write_csv,
)

from numbench.config.claims import OURS
from numbench.corpora.clusters import merge_groups
from numbench.corpora.near_duplicates import near_duplicates_of
from numbench.io.records import read_record
from numbench.methods.common.retrieval import Datastore
from numbench.scoring.paired import draws_for, holm
from numbench.tasks.numerals import examples_in
from numbench.text import find_numerals
from numbench.text.window import Windows
from numbench.training.steps import Stepper

TEXTS = st.lists(st.sampled_from("abc"), min_size=2, max_size=9).map(" ".join)


@given(st.lists(TEXTS, max_size=12), st.lists(TEXTS, max_size=12))
def test_near_duplicates_are_those_of_the_definition(known, texts):
    def is_near(one, other):
        first, second = (set(pairwise(text.split())) for text in (one, other))
        return 5 * len(first & second) >= 4 * len(first | second)

    assert near_duplicates_of(known, texts) == [any(is_near(x, y) for y in known) for x in texts]
    groups = merge_groups(texts, [f"g{at}" for at in range(len(texts))])
    pairs = [(a, b) for a in range(len(texts)) for b in range(a) if is_near(texts[a], texts[b])]
    assert all(groups[a] == groups[b] for a, b in pairs)
    alone = set(range(len(texts))) - {at for pair in pairs for at in pair}
    assert all(groups[at] == f"g{at}" and groups.count(f"g{at}") == 1 for at in alone)


def retweets():
    """Sixty stories, each told up to four times, with another link."""
    stories = [" ".join(f"{place}{word}" for word in "abcdefghijklmnop") for place in PLACES]
    return [
        f"{at} {story} link{end}" for at, story in enumerate(stories) for end in "wxyz"[at % 4 :]
    ]


def test_near_duplicates_are_counted_and_a_new_corpus_keeps_them_together(here, numbench):
    Path("tweets.txt").write_text("\n".join(retweets()))
    assert numbench("init", ".", "--data", "tweets.txt").status == 0
    assert read_params(here)["files"]["tweets"]["split"] == "clustered"

    def crossing():
        for stage in ("prepare file", "mask numerals", "predict baselines prediction"):
            run_stage(*stage.split(), "tweets")
        passages = pd.read_parquet("data/prepared/tweets/rows.parquet")
        story = passages["text"].str.split().str[0]
        trained = story.isin(story[passages["split"] == "train"])
        expected = int((trained & (passages["split"] == "test")).sum())
        assert load("predictions/prediction/tweets/corpus.json")["near_duplicates"] == expected
        return expected

    assert crossing() == 0
    with editing_params() as params:
        params["files"]["tweets"]["split"] = "grouped"
    assert (count := crossing()) > 10
    file = "predictions/prediction/tweets/baselines/mode.seed0.parquet"
    run = pd.read_parquet(file)  # As an earlier version stored it, and right just where it leaks.
    run["pred_1"] = run["gold"].where(run.pop("near_duplicate"), -1)
    run.to_parquet(file)
    run_reports("score", "tables")
    found = load("metrics/prediction/tweets/mode.json")
    assert found["hit@1"] > 30 and found["hit@1_not_near_duplicate"] == 0
    assert f"tweets: {count} of {len(run)} test examples" in table_text(
        "tables/prediction_table3.md"
    )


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


def test_another_method_moves_none_of_a_papers_verdicts(finished):
    def theirs():
        run_reports("tables")
        claims = load("tables/claims.json")
        return [each for each in claims if each["source"] != OURS and each["model"] != "reg"]

    before = theirs()
    with editing_params() as params:
        del params["prediction"]["methods"]["hybrid"], params["prediction"]["further"]
        params["prediction"]["median_decoding"] = []
    assert theirs() == before and any(each["verdict"] == "supported" for each in before)
    # Nor does it matter which of a family's cells have been run so far.
    shutil.rmtree("predictions/masking/to_zoo/mask__small")
    assert {each["family_size"] for each in theirs() if each["model"] == "mask_on_num"} == {3}


@pytest.mark.parametrize("tests", [1, 251, 5000])
def test_the_least_p_value_survives_any_correction(tests):
    assert max(holm([2 / (draws_for(tests) + 1)] * tests)) < 0.05


def test_the_mixture_is_tuned_before_training_on_validation(here, encoder, monkeypatch):
    ready_to_train(here, encoder, ["knn"])
    with editing_params() as params:
        params["prediction"] |= {"train_on_validation": True, "methods": {"knn": {"epochs": 1}}}
    run_stage("prepare", "vocabulary", "animals", "small")
    sizes = load("predictions/prediction/animals/corpus.json")["examples"]
    own, then = (-(-sizes[split] // 16) for split in ("train", "validation"))
    events, take, fill = [], Stepper.take, Datastore.fill

    def step(stepper, number):
        events.append("s")
        if len(events) == own + 4:  # Killed within the validation split, after one step of it.
            raise KeyboardInterrupt
        return take(stepper, number)

    monkeypatch.setenv("NUMBENCH_CHECKPOINT_SECONDS", "0")
    monkeypatch.setattr(Stepper, "take", step)
    monkeypatch.setattr(Datastore, "fill", lambda *x: (events.append("F"), fill(*x)))
    monkeypatch.setattr(Datastore, "tune", lambda x, *_: (events.append("T"), x.mixing.fill_(0.5)))
    with pytest.raises(KeyboardInterrupt):
        run_stage("train", "numerals", "animals", "knn", "small", "0")
    run_stage("train", "numerals", "animals", "knn", "small", "0")
    assert "".join(events) == "s" * own + "FT" + "s" * (then + 1) + "F"
    weights = load_file("models/prediction/animals/knn__small/seed0/weights.safetensors")
    assert weights["method.datastore.mixing"].tolist() == [0.5, 0.5]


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


def test_the_median_baseline_has_one_guess(finished):
    found = load("metrics/prediction/animals/median.json")
    assert found["hit@3"] is found["hit@10_high"] is None and found["hit@1"] > 0
    assert re.search(
        r"\| median \| [^|]+ \| n/a \| n/a \|", table_text("tables/prediction_table3.md")
    )


def test_upgrade_corrects_stored_masked_scores_and_nothing_else(finished, numbench):
    file = Path("predictions/masking/who/mask__small/mask_on_num.seed0.parquet")
    call("dvc", "init", "--no-scm")
    right = pd.read_parquet(file)
    right.assign(em_masked=0.0, f1_masked=0.5).to_parquet(file)
    assert "1 files" in numbench("upgrade", "--dry").out and not pd.read_parquet(file).equals(right)
    assert numbench("upgrade").status == 0 and pd.read_parquet(file).equals(right)
    assert "masked scores" not in numbench("upgrade").out


@pytest.mark.parametrize("profile", ["", "profiles/base"])
def test_the_published_drop_cells_are_on_one_scale(profile):
    for cell in ("num_on_num", "mask_on_num", "num_on_mask", "mask_on_mask"):
        found = read_record(ROOT / profile / f"metrics/masking/drop/{cell}.json")
        assert found["em_masked"] > found["em"]
