"""The pipeline's way through the audit: answers are stored first, and judged later."""

import sys
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from helpers.orders import RULES, orders
from helpers.support import call

from numbench.audit.driver import AuditedModel
from numbench.audit.stored import with_audit_columns
from numbench.inference import audit
from numbench.io.paths import predictions_file
from numbench.io.predictions import AUDIT
from numbench.io.runs import Run, write_run
from numbench.runs.cell import Cell, Role
from numbench.runs.claims import Setting
from numbench.studies.masking.audits import judge_audits

LOADING_MODELS = ("torch", "numbench.backends", "numbench.runs.runner")


def stored_run(classify, texts):
    """Return the run that the pipeline would store for a classifier."""
    ids = [f"{texts.index(text)}_{at}" for at, text in enumerate(texts)]
    records = pd.DataFrame({"id": ids, "pred": classify(texts)})
    classifier = AuditedModel(classify, labels=["no", "yes"], gives="label")
    return Run("orders", "labels", with_audit_columns(records, texts, classifier, seed=0))


def verdicts_on(run):
    """Store a run as a cell's audit, or nothing for None, and return the study's verdicts."""
    cell = Cell("masking", "orders", "num_on_num", Role.TRAINED, Path(), arm="num", test_arm="num")
    if run:
        write_run(predictions_file(cell.folder, AUDIT), run)
    setting = Setting(study="masking", corpus="orders", n=1, seeds=1)
    return list(judge_audits(SimpleNamespace(cells=[cell], setting_of=lambda cell: setting)))


@pytest.mark.parametrize("rule", RULES)
def test_stored_answers_get_the_verdict_of_a_full_audit(rule, here):
    def classify(texts):
        return ["yes" if RULES[rule](text) else "no" for text in texts]

    texts = orders(400) + orders(20)
    (stored,), full = verdicts_on(stored_run(classify, texts)), audit(classify, texts, full=True)
    assert stored.audit == full.verdict and full.cause in (stored.reference, None)
    assert (stored.effect, stored.low, stored.high) == (full.effect, full.low, full.high)
    assert stored.groups == full.shuffle["n_asked"]


def test_without_a_run_or_a_number_there_is_no_verdict(here):
    run = stored_run(lambda texts: ["no"] * len(texts), ["No numeral here"])
    assert verdicts_on(None) == verdicts_on(run) == []


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("audit.stored", (*LOADING_MODELS, "numbench.audit.causes", "numbench.audit.prompted")),
        ("audit.leaning", LOADING_MODELS),
        ("audit.wording", (*LOADING_MODELS, "numpy")),
    ],
)
def test_asking_judging_and_wording_import_only_what_they_need(module, unwanted):
    """A stage is run again when a module that it imports changes, and --help must be quick."""
    program = f"import sys, numbench.{module}; print(*sys.modules)"
    assert not set(call(sys.executable, "-c", program).stdout.split()) & set(unwanted)
