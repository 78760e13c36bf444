"""Adapters wherever a model is loaded, held against peft's own forward pass."""

import json
import shutil
from functools import partial
from pathlib import Path

import peft
import pytest
import torch
import transformers
from helpers.small_models import adapt, make_causal, make_classifier, make_t5, texts_of_many_lengths
from helpers.support import load, make_encoder, replace_in

from numbench.backends.loading import find_model
from numbench.backends.masked.encoder import load_pretrained
from numbench.backends.masked.fetch import fetch_encoder
from numbench.config.evaluated import ModelEntry
from numbench.config.training import EncoderSettings

IDS = torch.tensor([[5, 9, 7, 12, 6]])
ASK = ("predict", "The dog has [MASK] legs.", "--json", "--model")
KINDS = {
    "causal": (lambda folder: make_causal(folder, "llama"), "AutoModelForCausalLM"),
    "seq2seq": (partial(make_t5, steps=40), "AutoModelForSeq2SeqLM"),
    "masked": (make_encoder, "AutoModelForMaskedLM"),
}
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:peft")


def base_of(kind):
    make, auto_class = KINDS[kind]
    return getattr(transformers, auto_class).from_pretrained(make(Path("base")))


@torch.no_grad()
def logits(model):
    decoded = {"decoder_input_ids": IDS} if model.config.is_encoder_decoder else {}
    return model(input_ids=IDS, **decoded).logits


def as_loaded(name):
    """The language model inside the back end, or as a workspace stores it."""
    found = find_model(ModelEntry(model=name))
    if found.about["kind"] != "masked":
        return found.load("rank").model
    fetch_encoder(EncoderSettings(model=name), Path("fetched"))
    return load_pretrained(Path("fetched"))[1]


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("folder", ["base", "alone"])
def test_an_adapter_is_applied_beside_its_base_or_alone(here, numbench, kind, folder):
    base = base_of(kind)
    plain, before = logits(base), numbench(*ASK, "base").json
    expected = logits(adapt(base, folder))
    assert (expected - plain).abs().max() > 0.05
    torch.testing.assert_close(logits(as_loaded(folder)), expected, atol=1e-4, rtol=0)
    assert numbench(*ASK, folder).json != before


@pytest.mark.parametrize(
    "options",
    [
        {"targets": ["decoder"]},
        {"targets": ["word_embeddings"]},
        {"targets": ["query"], "modules_to_save": ["word_embeddings"]},
    ],
)
def test_a_change_to_one_of_two_tied_weights_leaves_the_other(here, options):
    expected = logits(adapt(base_of("masked"), "alone", **options))
    torch.testing.assert_close(logits(as_loaded("alone")), expected, atol=1e-4, rtol=0)


def test_an_adapter_brings_its_new_tokens(here):
    base = base_of("causal")
    base.resize_token_embeddings(base.config.vocab_size + 3)
    expected = logits(adapt(base, "alone"))
    torch.testing.assert_close(logits(as_loaded("alone")), expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("case", ["beside", "on a language model", "with names"])
def test_a_classifiers_adapter_is_applied_with_its_head(here, case):
    folder = "base" if case == "beside" else "alone"
    base = make_classifier(Path("base"), "gpt2") if case == "beside" else make_causal(Path("base"))
    names = {"id2label": dict(enumerate("abcdefgh"))} if case == "with names" else {"num_labels": 8}
    model = transformers.AutoModelForSequenceClassification.from_pretrained(base, **names)
    adapted = adapt(model, folder, ["c_attn"], task_type="SEQ_CLS")
    if case == "with names":
        model.config.save_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(base)
    texts = [text[:30] for text in texts_of_many_lengths()]
    answers = [adapted(**tokenizer(text, return_tensors="pt")).logits.argmax() for text in texts]
    expected = [model.config.id2label[int(answer)] for answer in answers]
    assert (
        len(set(expected)) > 1
        and find_model(ModelEntry(model=folder)).load("predict")(texts) == expected
    )


def test_an_adapter_on_the_hub_is_recorded_with_its_base(here, monkeypatch):
    """The repositories are made up, in a cache of the Hub's layout."""
    expected = logits(adapt(base_of("causal"), "alone"))
    replace_in("alone/adapter_config.json", '"base"', '"us/base"')
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(here / "hub"))
    for name, commit in (("base", "b" * 40), ("alone", "a" * 40)):
        (repository := here / f"hub/models--us--{name}").joinpath("refs").mkdir(parents=True)
        (repository / "refs/main").write_text(commit)
        shutil.move(name, repository / "snapshots" / commit)
    about = find_model(ModelEntry(model="us/alone")).about
    assert (about["revision"], about["base"]) == ("a" * 40, "us/base at " + "b" * 40)
    torch.testing.assert_close(logits(as_loaded("us/alone")), expected, atol=1e-4, rtol=0)


def test_an_adapter_that_cannot_be_applied_is_refused(here, numbench):
    prompt = peft.PromptTuningConfig(task_type="CAUSAL_LM", num_virtual_tokens=2)
    peft.get_peft_model(base_of("causal"), prompt).save_pretrained("prompt")
    assert numbench(*ASK, "prompt").refuses("PROMPT_TUNING", "--url")
    adapt(transformers.AutoModel.from_pretrained("base"), "of_the_body")
    assert numbench(*ASK, "of_the_body").refuses("does not fit its base model")
    adapt(base_of("causal"), "alone")
    settings = load("alone/adapter_config.json")
    for named, words in ((None, "names no base"), ("alone", "adapter too"), ("us/no", "us/no")):
        changed = settings | {"base_model_name_or_path": named}
        Path("alone/adapter_config.json").write_text(json.dumps(changed))
        assert numbench(*ASK, "alone").refuses(words)
    adapt(base_of("causal"), "base")
    Path("base/adapter_model.safetensors").unlink()
    assert numbench(*ASK, "base").refuses("adapter_model.safetensors is missing")
