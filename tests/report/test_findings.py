"""The comparison with the papers, and the findings, from metrics that the test makes up."""

import re
import shutil
from pathlib import Path

import pytest
from support import ROOT, editing_params, load

from numbench.config.claims import FINE_TUNING_HELPS
from numbench.config.params import load_params
from numbench.io.files import write_json, write_text
from numbench.io.paths import built_in_encodings, built_in_methods, model_results, predictions_file
from numbench.report import glossary, words
from numbench.report.agreement import agreement_table, read_against
from numbench.report.captions import describe_encoders
from numbench.report.encodings import encodings_table
from numbench.report.findings import as_markdown, findings
from numbench.report.glossary import Glossary
from numbench.report.results import Results
from numbench.report.table import Table
from numbench.report.words import cell_in_words
from numbench.text.arms import ARMS


@pytest.fixture
def results(here):
    """The base profile, with the paper's 19.9 inside one interval and its 40.5 above another."""
    shutil.copy(ROOT / "profiles/base/params.yaml", here)
    for cell, (low, value, high) in {
        "ft/mwp": (18, 19, 20),
        "ft/cel": (30, 32, 34),
        "sp/mwp": (39, 40, 41),
    }.items():
        metrics = {"hit@1": value, "hit@1_low": low, "hit@1_high": high, "seeds": 1}
        corpus, method = cell.split("/")
        folder = model_results("prediction", corpus, method, "bert")
        write_text(predictions_file(folder, method), "")
        write_json(Path(f"metrics/prediction/{cell}.json"), metrics)
    write_json(Path("predictions/prediction/sp/corpus.json"), {"note": "a stand-in"})
    return Results(load_params())


@pytest.mark.parametrize(
    ("figure", "reading"), [(0.9, "higher"), (1, "level"), (3, "level"), (3.1, "lower")]
)
def test_a_published_figure_is_read_against_our_interval(figure, reading):
    assert read_against({"f1": 2, "f1_low": 1, "f1_high": 3}, "f1", figure) == reading


def test_the_table_against_the_papers(results):
    rows = [list(map(str, row)) for row in agreement_table(results).rows]
    assert [row[1:] for row in rows if row[0] == "financial tweets: exact guesses"] == [
        ["untuned", "19.0 [18.0, 20.0]", "19.9", "level"],
        ["cross-entropy", "32.0 [30.0, 34.0]", "40.5", "lower"],
        ["Loss_NUM", "not run", "40", "not run"],
    ]
    assert rows[4][::4] == ["scientific papers (stand-in): exact guesses", "another corpus"]
    assert rows[14][:2] == ["SMS spam: accuracy", "trained on original, tested on masked"]
    assert len(rows) == 33


def test_the_table_against_the_papers_says_why_a_cell_is_out_of_date(results, here):
    with editing_params(here) as params:
        params["seeds"] = [0, 1]
    assert "cel on FT (changed: seeds)" in agreement_table(Results(load_params())).caption


def test_a_caption_names_each_encoder_once(results):
    assert describe_encoders(results, "masking", "extrapolation") == (
        "Encoder: FacebookAI/roberta-base; not run."
    )
    assert agreement_table(results).caption.endswith(
        "figure. Encoders: google-bert/bert-base-uncased for prediction, "
        "and FacebookAI/roberta-base for masking; one seed."
    )


def verdict(corpus, outcome, n=100, effect=13.0, **changes):
    return {
        **{"claim": FINE_TUNING_HELPS, "verdict": outcome, "metric": "hit@1"},
        **{"model": "cel", "reference": "mwp", "value": 19 + effect, "reference_value": 19},
        **{"effect": effect, "low": effect - 2, "high": effect + 2},
        "setting": {"study": "prediction", "corpus": corpus, "encoder": "bert", "n": n},
        **changes,
    }


def test_a_finding_quotes_the_largest_real_corpus_and_not_the_largest_effect(results):
    claims = [
        verdict("sp", "supported", n=9000, effect=40),
        verdict("at", "supported", effect=30),
        verdict("ft", "supported", n=200),
        verdict("wp", "inconclusive", n=9000, effect=1),
    ]
    assert as_markdown(findings(results, claims)).splitlines()[:2] == [
        "- **Does fine-tuning help a model to guess a hidden numeral?** Yes in 3 of 4 tests, and "
        "undecided in 1. On financial tweets, fine-tuning takes BERT-base from 19.0% exact guesses "
        "to 32.0% (a difference of 13.0 points; 95% interval 11.0 to 15.0).",
        "- **Do the papers' figures reproduce?** Our 95% interval holds the paper's figure for 1 "
        "of 2. Ours is higher for 0 and lower for 1. The papers used base-sized encoders and whole "
        "corpora.",
    ]


@pytest.mark.parametrize(
    ("claims", "expected"),
    [
        (
            [verdict("ft", "supported"), verdict("wp", "contradicted", effect=-5)],
            "^Yes in 1 of 2 tests, and no in 1. On financial .* On Wikipedia .* to 14.0% ",
        ),
        ([verdict("ft", "contradicted")] * 3, r"^No, in all 3 tests. On [^(]*\([^(]*$"),
        ([verdict("ft", "inconclusive", effect=1)], r"^Undecided, in one test. .* to 3.0\).$"),
        ([verdict("ft", "inconclusive", effect=3)], r"5.0; not enough for a verdict\).$"),
        ([verdict("sp", "supported", out_of_date=True)], r"papers \(stand-in\), .*; out of date"),
    ],
)
def test_a_finding_hides_nothing_that_speaks_against_it(results, claims, expected):
    assert re.search(expected, findings(results, claims)[0].text)


def test_a_finding_says_how_much_is_owed_to_an_undecoded_entity(results):
    file = Path("metrics/prediction/ft/cel.json")
    write_json(file, load(file) | {"hit@1_from_apostrophe": 10.14})
    assert "Of the 32.0, 10.1 points are" in findings(results, [verdict("ft", "supported")])[0].text


def test_a_method_not_run_is_named_and_its_median_decoding_is_not(results, here):
    with editing_params(here) as params:
        params["prediction"]["own_methods"] = {"my_median": {"class": "a:B", "code": "a.py"}}
    assert "FT: ln, my_median." in dict(findings(Results(load_params()), []))["Not run."]


def test_a_short_name_is_explained_once_and_where_it_first_stands(results):
    page = Glossary(results)
    assert list(page.for_text("The median error on FT")) == ["FT"]
    rows = [["FT", "median"], ["WP", "cel_median (out of date)"], ["", "mask_on_num"]]
    table = Table("t", "", "", ["corpus", "MdAE"], rows)
    assert set(page.for_table(table)) == {*"WP MdAE median cel …_median A_on_B mask num".split()}
    assert page.for_table(table) == {}


def test_a_users_method_keeps_its_name_even_if_it_is_one_of_ours(results, here):
    with editing_params(here) as params:
        params["prediction"]["own_methods"] = {"ntl": {"class": "a:B", "code": "a.py"}}
    results = Results(load_params())
    names = [cell_in_words(results, cell) for cell in results.cells("prediction", "ft")]
    assert names[3:] == [
        "untuned",
        "cross-entropy",
        "cross-entropy, median answer",
        "Loss_NUM",
        "ntl",
    ]
    assert Glossary(results).for_text("ntl") == {}


def test_every_built_in_name_has_words():
    assert set(built_in_methods()) <= set(words.METHODS) and set(ARMS) <= set(words.ARMS)
    assert set(ARMS) <= set(glossary.ARMS) and set(built_in_encodings()) == set(glossary.ENCODINGS)


def test_the_scores_of_relative_on_the_probes_come_with_their_caution(monkeypatch):
    monkeypatch.chdir(ROOT / "profiles/encodings")
    results, claims = Results(load_params()), load("tables/claims.json")
    cautioned = [lead for lead, text in findings(results, claims) if "hand the model" in text]
    assert cautioned == ["Does the relative encoding of numerals beat the default?"]
    assert "hand the model the answer" in encodings_table(results, claims).caption
