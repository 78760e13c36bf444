"""The comparison with the papers, and the findings, from metrics that the test makes up."""

import shutil
from pathlib import Path

import pytest
from support import ROOT, editing_params

from numbench.config.claims import HYBRID_GAINS
from numbench.config.params import load_params
from numbench.io.files import write_json, write_text
from numbench.io.paths import model_results, predictions_file
from numbench.report.agreement import agreement_table, read_against
from numbench.report.captions import describe_encoders
from numbench.report.findings import findings
from numbench.report.results import Results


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
    rows = {row[0]: row[1:] for row in agreement_table(results).rows}
    assert rows["FT"] == [
        "hit@1",
        "19.0 / 32.0 / not run",
        "19.9 / 40.5 / 40",
        "level / lower / not run",
    ]
    assert rows["WP"][1:] == ["not run", "23.8 / 28.5 / 28.5 / 4.19", "not run"]
    assert "reg on WP; mwp / cel / ln on SP, FT, AT;" in agreement_table(results).caption
    assert rows["SP (stand-in)"][-1] == "another corpus" and len(rows) == 9


def test_a_caption_names_each_encoder_once(results):
    assert describe_encoders(results, "masking", "extrapolation") == (
        "Encoder: FacebookAI/roberta-base; not run."
    )
    assert agreement_table(results).caption.endswith(
        "figure. Encoders: google-bert/bert-base-uncased for prediction, "
        "and FacebookAI/roberta-base for masking; one seed."
    )


def test_the_findings_say_what_the_verdicts_do(results):
    def claim(text, corpus, verdict, source="a paper"):
        return {
            **{"claim": text, "verdict": verdict, "source": source},
            **{"effect": 1.26, "low": -1, "high": 3},
            "setting": {"study": "prediction", "corpus": corpus, "encoder": "bert"},
        }

    claims = [
        claim("It helps", "ft", "supported"),
        claim("It helps", "sp", "supported"),
        claim("It helps", "wp", "contradicted"),
        claim(HYBRID_GAINS, "wp", "inconclusive", "numbench"),
    ]
    assert findings(results, claims).splitlines()[:5] == [
        "- **Figures that we reproduce.** FT: mwp.",
        "- **Ours are lower.** FT: cel.",
        "- **Claims that hold.** It helps: FT, SP (stand-in).",
        "- **Claims that do not.** It helps: WP.",
        "- **What our hybrid gains.** Points of hit@1 over cel, with google-bert/bert-base-uncased "
        "and 95% intervals: +1.3 \\[-1.0, 3.0\\] on WP, which is inconclusive.",
    ]


def test_a_method_not_run_is_named_and_its_median_decoding_is_not(results, here):
    with editing_params(here) as params:
        params["prediction"]["own_methods"] = {"my_median": {"class": "a:B", "code": "a.py"}}
    assert "FT: ln, my_median." in findings(Results(load_params()), []).replace("\\_", "_")
