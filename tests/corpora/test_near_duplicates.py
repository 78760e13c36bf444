"""Near-duplicates are found, counted, and kept in one split."""

import random
import string
from itertools import combinations, pairwise
from pathlib import Path

import pandas as pd
import pytest
from helpers.support import (
    PLACES,
    editing_params,
    load,
    read_params,
    run_reports,
    run_stage,
    table_text,
)
from hypothesis import given
from hypothesis import strategies as st

from numbench.config.corpora import CorpusFile
from numbench.corpora import clusters
from numbench.corpora.clusters import merge_groups
from numbench.corpora.near_duplicates import near_duplicates_of
from numbench.corpora.prepare import tabulate_rows, with_best_split
from numbench.corpora.rows import Row
from numbench.tasks.registry import open_task
from numbench.tasks.task import TaskOptions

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


DRAW = random.Random(0)


WORDS = ["".join(DRAW.choices(string.ascii_lowercase, k=7)) for _ in range(3000)]


def words(draw, count, known=WORDS):
    return " ".join(draw.choices(known, k=count))


def test_clusters_are_those_of_the_definition_in_any_order(monkeypatch):
    monkeypatch.setattr(clusters, "_BATCH", 64)
    draw = random.Random(1)
    stories = [words(draw, draw.randrange(2, 40), WORDS[:30]) for _ in range(40)]
    texts = [f"{draw.choice(stories)} {words(draw, draw.randrange(5))}" for _ in range(200)]
    keys = [f"{at:03}" for at in range(len(texts))]
    pairs, expected = [set(pairwise(text.split())) for text in texts], keys
    for a, b in combinations(range(len(texts)), 2):
        if 5 * len(pairs[a] & pairs[b]) >= 4 * len(pairs[a] | pairs[b]):
            both = expected[a], expected[b]
            expected = [min(both) if key in both else key for key in expected]
    assert 40 < len(set(expected)) < 150
    assert clusters.merge_groups(texts, keys) == expected
    assert clusters.merge_groups(texts[::-1], keys[::-1]) == expected[::-1]


def test_twins_are_found_where_every_word_pair_is_common():
    draw = random.Random(2)
    stories = [words(draw, 20, WORDS[:12]) for _ in range(2000)]
    texts = [f"{story} {end}" for end in WORDS[:2] for story in stories]
    found = clusters.merge_groups(texts, [f"{at:04}" for at in range(len(texts))])
    assert found[:2000] == found[2000:] and len(set(found)) == 2000


def twins_and_a_template(template_rows):
    draw = random.Random(3)
    template, stories = words(draw, 30), [words(draw, 20) for _ in range(150)]
    lines = [f"{at} {story} {end}" for at, story in enumerate(stories) for end in "xyz"]
    return lines + [f"999 {template} {word}" for word in WORDS[:template_rows]]


@pytest.mark.slow
@pytest.mark.parametrize("template_rows", [60, 2000])
def test_a_giant_cluster_does_not_let_twins_cross_the_splits(here, numbench, template_rows):
    Path("t.txt").write_text("\n".join(twins_and_a_template(template_rows)))
    assert numbench("init", ".", "--data", "t.txt").status == 0
    with editing_params() as params:  # An entry that is written by hand is as safe.
        assert params["files"]["t"].pop("split") == "clustered"
    run_stage("prepare", "file", "t")
    rows = pd.read_parquet("data/prepared/t/rows.parquet")
    splits = rows.groupby(rows["text"].str.split().str[0])["split"].unique()
    assert splits.map(len).max() == 1 and list(splits["999"]) == ["train"]
    assert (rows["split"] == "test").sum() > 60
    tested = open_task("t.txt", TaskOptions(split="test")).examples
    assert len(tested) > 60 and not any(tested["near_duplicate"].to_pylist())


@pytest.mark.slow
def test_the_size_of_a_file_does_not_switch_the_guard_off():
    padding = "-" * 120_000  # It holds no word, so 54 MB are searched quickly.
    rows = [Row(f"{line} {padding}") for line in twins_and_a_template(0)]
    file = with_best_split(CorpusFile(path="large.txt"), rows, "passages")
    table, _ = tabulate_rows(file.path, rows, "passages", file)
    assert len(table["group"].unique()) == len(rows) / 3


def test_a_file_of_one_template_needs_the_users_word(here, numbench):
    Path("t.txt").write_text("\n".join(twins_and_a_template(200)[-200:]))
    assert numbench("init", ".", "--data", "t.txt").refuses("200 of its 200", "--split")
    assert numbench("init", ".", "--data", "t.txt", "--split", "grouped").status == 0
