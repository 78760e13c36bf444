"""The comparison with the papers, and the findings, from metrics that the test makes up."""

import re
from dataclasses import replace
from pathlib import Path

import pytest
from helpers.support import ROOT, editing_params

from numbench.io.files import write_json, write_text
from numbench.io.paths import (
    built_in_encodings,
    built_in_for_decoders,
    built_in_methods,
    model_results,
    predictions_file,
)
from numbench.report.findings import as_markdown
from numbench.report.glossary import Glossary
from numbench.report.table import Table
from numbench.report.verdicts import verdicts_table
from numbench.runs.claims import Verdict
from numbench.studies.decoders import results as decoder_words
from numbench.studies.encoders.captions import describe_encoders
from numbench.studies.encoders.words import ENCODING_MEANINGS
from numbench.studies.masking.results import ARM_WORDS
from numbench.studies.papers.agreement import agreement_table, read_against
from numbench.studies.papers.one_more_guess import weigh_hypothesis
from numbench.studies.prediction.claims import FINE_TUNING_HELPS, LOSS_NUM_HELPS, more_hits
from numbench.studies.prediction.leaderboards import leader_finding, rankings
from numbench.studies.prediction.results import METHODS
from numbench.studies.registry import load_workspace
from numbench.studies.reporting import all_findings, all_sections, read_verdicts
from numbench.text.arms import ARMS


@pytest.fixture
def workspace(here):
    """`base` at one seed, with the paper's 19.9 inside one interval and its 40.5 above another."""
    params = (ROOT / "profiles/base/params.yaml").read_text().replace("seeds: [0], ", "")
    Path("params.yaml").write_text(params.replace("seeds: [0, 1, 2]", "seeds: [0]"))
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
    return load_workspace()


@pytest.mark.parametrize(
    ("figure", "reading"), [(0.9, "higher"), (1, "level"), (3, "level"), (3.1, "lower")]
)
def test_a_published_figure_is_read_against_our_interval(figure, reading):
    assert read_against({"f1": 2, "f1_low": 1, "f1_high": 3}, "f1", figure) == reading


def test_the_table_against_the_papers(workspace):
    rows = [list(map(str, row)) for row in agreement_table(workspace).rows]
    assert [row[1:] for row in rows if row[0] == "financial tweets: exact guesses"] == [
        ["untuned", "19.0 [18.0, 20.0]", "19.9", "level"],
        ["cross-entropy", "32.0 [30.0, 34.0]", "40.5", "lower"],
        ["Loss_NUM", "not run", "40", "not run"],
    ]
    assert rows[4][::4] == ["scientific papers (stand-in): exact guesses", "another corpus"]
    assert rows[14][:2] == ["SMS spam: accuracy", "trained on original, tested on masked"]
    assert len(rows) == 33


def test_the_table_against_the_papers_says_why_a_cell_is_out_of_date(workspace, here):
    with editing_params(here) as params:
        params["seeds"] = [0, 1]
    assert "cel on FT (changed: seeds)" in agreement_table(load_workspace()).caption


def test_a_caption_names_each_encoder_once(workspace):
    assert describe_encoders([workspace.results[x] for x in ("masking", "extrapolation")]) == (
        "Encoder: FacebookAI/roberta-base; not run."
    )
    assert agreement_table(workspace).caption.endswith(
        "figure. Encoders: google-bert/bert-base-uncased for prediction, "
        "and FacebookAI/roberta-base for masking; one seed."
    )


def verdict(corpus, status, n=100, effect=13.0, claim=FINE_TUNING_HELPS, **changes):
    fields = {
        **{"id": claim.id, "claim": claim.text, "source": claim.source, "study": "prediction"},
        "outcome": {"supported": "better", "contradicted": "worse"}.get(status, "undecided"),
        **{"verdict": status, "metric": "hit@1", "model": "cel", "reference": "mwp"},
        **{"value": 19 + effect, "reference_value": 19},
        **{"effect": effect, "low": effect - 2, "high": effect + 2},
        **{"p": None, "mcnemar_p": None, "p_adjusted": None, "groups": 99, "family_size": 4},
        "setting": {"study": "prediction", "corpus": corpus, "encoder": "bert", "n": n, "seeds": 1},
    }
    return Verdict(**fields | changes)


def test_a_finding_knows_its_claim_by_id_and_not_by_its_wording(workspace):
    reworded = replace(FINE_TUNING_HELPS, text="Training is of use")
    found = all_findings(workspace, [verdict("ft", "supported", claim=reworded)])[0]
    assert found.question.startswith("Does fine-tuning help") and found.answer.startswith("Yes")


def test_a_finding_quotes_the_largest_real_corpus_and_not_the_largest_effect(workspace):
    claims = [
        verdict("sp", "supported", n=9000, effect=40),
        verdict("at", "supported", effect=30),
        verdict("ft", "supported", n=200),
        verdict("wp", "inconclusive", n=9000, effect=1),
    ]
    assert as_markdown(all_findings(workspace, claims)).splitlines()[:2] == [
        "- **Does fine-tuning help a model to guess a hidden numeral?** Yes in three of four "
        "tests, by 13.0 points on financial tweets; undecided in one; at one seed, which compares "
        "two models and not two methods.",
        "- **Do the papers' figures reproduce?** Our interval holds the paper's figure in 1 of 2 "
        "rows, and in the others ours is mostly lower.",
    ]


@pytest.mark.parametrize(
    ("claims", "expected"),
    [
        (
            [verdict("ft", "supported"), verdict("wp", "contradicted", effect=-5)],
            r"^Yes on financial tweets, by 13.0 points; no, it harms on Wikipedia passages; at",
        ),
        (
            [verdict("ft", "supported"), *[verdict("wp", "contradicted", effect=-5)] * 3],
            r"^No, it harms in three of four tests, by 5.0 points on Wiki.*; yes in one; at one",
        ),
        (
            [verdict("wp", "inconclusive"), verdict("ft", "inconclusive", outcome="level")],
            r"^Level on financial tweets, .*; undecided on Wikipedia passages; ",
        ),
        ([verdict("ft", "inconclusive", effect=-1)], r"^Undecided .*coming out 1.0 points lower"),
        ([verdict("ft", "inconclusive", effect=0)], r"^Undecided .*a difference of 0.0 points"),
        (
            [verdict("ft", "inconclusive", effect=1.6, metric="mdae")],
            r"^Undecided .*coming out 1.6 higher in median error",
        ),
        ([verdict("sp", "supported", out_of_date=True)], r"papers \(stand-in\), .*\(out of date\)"),
    ],
)
def test_a_finding_hides_nothing_that_speaks_against_it(workspace, claims, expected):
    assert re.search(expected, all_findings(workspace, claims)[0].answer)


def test_a_difference_is_that_of_the_two_figures_as_they_are_shown(workspace):
    figures = {"value": 9.74, "reference_value": 15.36}
    claims = [verdict("ft", "contradicted", effect=-5.62, **figures)]
    (row,) = verdicts_table(workspace, claims).rows
    assert (row[2].shown, str(row[5]), str(row[6]), row[2].value) == ("-5.7", "9.7", "15.4", -5.62)
    assert "by 5.7 points" in all_findings(workspace, claims)[0].answer


def test_the_verdicts_say_when_they_leave_out_an_undecoded_entity(workspace):
    without = verdict("ft", "supported", metric="hit@1_not_apostrophe")
    assert "&#39;" in verdicts_table(workspace, [without]).caption


def test_the_finding_on_loss_num_says_that_it_is_worse_and_where(workspace):
    of_ln = {"model": "ln", "reference": "cel", "groups": 99, "p_adjusted": 0.0001}
    worse = {"outcome": "worse", **of_ln}
    claims = [
        verdict("ft", "contradicted", effect=2, claim=LOSS_NUM_HELPS, metric="mdae", **worse),
        *(
            verdict(x, "contradicted", effect=-3, claim=more_hits("ln").claim, **worse)
            for x in ("ft", "wp")
        ),
    ]
    assert all_findings(workspace, claims)[0].answer == (
        "No, it is worse on financial tweets, by 2.0 in median error; it always guesses fewer "
        "numerals exactly; at one seed, which compares two models and not two methods."
    )
    (row,) = verdicts_table(workspace, [verdict("wp", "supported", **worse)]).rows
    assert (row[3], str(row[7]), row[8]) == ("worse", "<0.001", "supported")


def test_one_more_guess_is_a_hypothesis(workspace):
    for method, hits in {"mwp": (15, 20, 24, 28), "cel": (30, 35, 40, 44)}.items():
        ends = {"": 0, "_low": -1, "_high": 1}
        metrics = {f"hit@{k}{x}": hit + ends[x] for k, hit in enumerate(hits, 1) for x in ends}
        write_json(Path(f"metrics/prediction/ft/{method}.json"), metrics | {"seeds": 1})
    (finding,) = weigh_hypothesis(workspace)
    assert "hypothesis" in finding.answer and finding.evidence == "table-one_more_guess"
    assert "2 of its 4 figures reproduce, which is more than" in finding.answer


def test_a_method_not_run_is_named_and_its_median_decoding_is_not(workspace, here):
    with editing_params(here) as params:
        params["prediction"]["own_methods"] = {"my_median": {"class": "a:B", "code": "a.py"}}
    answers = {x.question: x.answer for x in all_findings(load_workspace(), [])}
    assert "FT: ln, my_median." in answers["Not run."]


def test_a_short_name_is_explained_beside_each_table_that_has_it(workspace):
    page = Glossary(workspace)
    assert list(page.for_text("The median error on FT")) == ["FT"]
    rows = [["FT", "median"], ["WP", "cel_median (out of date)"], ["", "mask_on_num"]]
    table = Table("t", "", "", ["corpus", "MdAE"], rows)
    methods = {"median numeral (median)", "cross-entropy (cel)", "median answer"}
    expected = {"FT", "WP", "MdAE", "masked (mask)", "original (num)", *methods}
    assert set(page.for_table(table)) == set(page.for_table(table)) == expected


def test_a_users_method_keeps_its_name_even_if_it_is_one_of_ours(workspace, here):
    with editing_params(here) as params:
        params["prediction"]["own_methods"] = {"ntl": {"class": "a:B", "code": "a.py"}}
    workspace = load_workspace()
    results = workspace.results["prediction"]
    names = [results.cell_in_words(cell) for cell in results.cells_on("ft")]
    assert names[3:] == [
        "untuned",
        "cross-entropy",
        "cross-entropy, median answer",
        "Loss_NUM",
        "ntl",
    ]
    assert Glossary(workspace).for_text("ntl") == {}


def test_every_built_in_name_has_words():
    assert set(built_in_methods()) == set(METHODS) and set(ARMS) <= set(ARM_WORDS)
    assert set(built_in_encodings()) == set(ENCODING_MEANINGS)
    for kind, names in (("losses", decoder_words.LOSSES), ("encodings", decoder_words.ENCODINGS)):
        assert set(built_in_for_decoders(kind)) == set(names)
        assert all(words.meaning for words in names.values())


def test_encodings_are_judged_on_real_text_apart_and_relative_wins_no_probe(monkeypatch):
    monkeypatch.chdir(ROOT / "profiles/encodings")
    workspace = load_workspace()
    claims = read_verdicts(workspace)
    real, probes = (x for x in all_findings(workspace, claims) if "any encoding" in x.question)
    assert "real text" in real.question and "generated" not in real.answer
    assert "scientific" in probes.answer and "relative" not in probes.answer
    tables = {x.name: x for section in all_sections(workspace, claims) for x in section.tables}
    assert "hand the model the answer" in tables["encodings"].caption


def test_a_leaderboard_that_a_baseline_leads_says_so(monkeypatch):
    monkeypatch.chdir(ROOT / "profiles/leaderboard")
    results = load_workspace().results["prediction"]
    ranked, written = (leader_finding(ranking).answer for ranking in rankings(results))
    assert ranked.startswith("The best is ModernBERT-base,")
    assert written.startswith("No model beats the baselines: the best is copy from the text,")


def test_a_term_is_not_found_inside_a_hyphenated_name(workspace):
    glossary = Glossary(workspace)
    assert list(glossary.for_text("F1-based scores in QA")) == ["F1", "QA"]
    assert not glossary.for_text("on TAT-QA")
