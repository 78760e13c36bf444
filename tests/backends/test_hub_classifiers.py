"""The audit's sequence classifiers, held against transformers' own `pipeline`."""

import pytest
import transformers
from helpers.small_models import CLASSIFIERS, make_classifier, texts_of_many_lengths
from helpers.support import write_csv

from numbench.backends.loading import find_model
from numbench.config.evaluated import ModelEntry


@pytest.mark.slow
@pytest.mark.parametrize("family", CLASSIFIERS)
def test_labels_are_those_of_the_pipeline(family, here, numbench):
    folder, texts = str(make_classifier(here / "model", family)), texts_of_many_lengths()
    cut = {"truncation": True, "max_length": 40} if family in ("bert", "roberta", "gpt2") else {}
    theirs = transformers.pipeline("text-classification", folder, device="cpu")
    expected = [answer["label"] for answer in theirs(texts, **cut)]
    assert len(set(expected)) > 1
    assert find_model(ModelEntry(model=folder)).load("predict")(texts) == expected
    write_csv("t.csv", [("text", "label"), *zip(texts, expected, strict=True)])
    assert numbench("audit", folder, "t.csv", "--shuffles", 1, "--json").json["accuracy"] == 100


def test_a_text_without_tokens_gets_a_label_and_changes_no_other(tmp_path):
    classify = find_model(ModelEntry(model=str(make_classifier(tmp_path, "gpt2")))).load("predict")
    texts = texts_of_many_lengths()
    empty, *others = classify(["", *texts])
    assert empty.startswith("LABEL_") and others == classify(texts)
