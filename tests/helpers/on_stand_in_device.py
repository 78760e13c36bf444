"""Every back end, and all training, on the stand-in device. test_devices.py starts this."""
# ruff: noqa: E402

from helpers import stand_in_device

stand_in_device.install()

import numpy as np
import pytest
import torch
from generation_check import generator_of, mixed_prompts, tiny_model, tiny_tokenizer

from helpers.small_decoders import METHODS as DECODER_METHODS
from helpers.small_decoders import trainable_of
from helpers.small_models import make_causal, make_classifier, make_t5
from helpers.small_tasks import fetched, model_and_examples
from helpers.stand_in_device import CALLS, NAME, Refused
from helpers.support import SMALL, animal_rows, editing_params, ready_to_train, run_stage, write_csv
from numbench.backends import Question
from numbench.backends.decoder.generation import generate_replies
from numbench.backends.loading import find_model
from numbench.config.evaluated import ModelEntry
from numbench.config.training import Training
from numbench.io.paths import built_in_encodings, built_in_methods
from numbench.tasks.numersense import WORD_VALUES
from numbench.tasks.prompt import Prompt
from numbench.text import find_numerals
from numbench.training.checkpoints import Checkpoints
from numbench.training.fit import fit
from numbench.training.trainables.encoder import EncoderTrainable

METHODS = [name for name in built_in_methods() if name != "mwp"]  # That one is not trained.
TEXTS = [f"The dog has {legs} legs and 12 toes." for legs in range(8)]


@pytest.fixture(autouse=True)
def the_device_is_used():
    CALLS.clear()
    yield
    assert CALLS["addmm"] + CALLS["mm"] + CALLS["linear"] + CALLS["matmul"]


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    return fetched(tmp_path_factory.mktemp("bert"))


def test_the_stand_in_has_the_rules_of_a_device():
    there, here = torch.ones(2, 2, device=NAME), torch.ones(2, 2)
    assert (there @ here.to(NAME)).tolist() == [[2, 2], [2, 2]]
    for wrong in (
        there.double,
        lambda: torch.from_numpy(np.ones(2)).to(NAME),
        lambda: torch.tensor(np.ones(2), device=NAME),
        lambda: there + here,
        lambda: here[there.long()],
    ):
        with pytest.raises(Refused):
            wrong()


@pytest.mark.parametrize("kind", ["masked", "causal", "left_only", "seq2seq"])
def test_a_back_end_ranks_as_on_the_cpu(kind, encoder, tmp_path, monkeypatch):
    def rankings():
        backend = find_model(entry).load("rank")
        return [next(iter(backend.rank([question]))) for question in questions]

    folder = {"masked": lambda _: encoder, "seq2seq": make_t5}.get(kind, make_causal)(tmp_path)
    entry = ModelEntry(model=str(folder), left_only=kind == "left_only")
    questions = [Question("In 12 the dog has ", " legs.", words) for words in ({}, WORD_VALUES)]
    on_the_device = rankings()
    monkeypatch.setattr(stand_in_device, "CHOSEN", "cpu")
    for found, expected in zip(on_the_device, rankings(), strict=True):
        assert found.values[0] == expected.values[0]
        assert found.probabilities == pytest.approx(expected.probabilities, abs=1e-4)


@pytest.mark.parametrize("family", ["llama", "bloom", "t5"])  # Bloom shares no cache.
def test_a_model_writes_as_on_the_cpu(family):
    def replies():
        writer = generator_of(model, tokenizer)
        assert family != "llama" or writer.reach
        return sorted(writer.generate(mixed_prompts(3)))

    tokenizer = tiny_tokenizer()
    model = tiny_model(family)
    on_the_cpu = replies()
    model.to(NAME)
    assert replies() == on_the_cpu


@pytest.mark.parametrize("family", ["bert", "gpt2"])
def test_a_sequence_classifier_is_audited(family, here, numbench):
    write_csv("t.csv", [["text"], *([text] for text in TEXTS)])
    folder = make_classifier(here / "model", family)
    assert numbench("audit", folder, "t.csv", "--json").json["n"] == len(TEXTS)


@pytest.mark.parametrize(
    ("task", "encoding"),
    [
        *((task, None) for task in (*METHODS, "labels", "questions")),
        *(("cel", encoding) for encoding in built_in_encodings()),
        *(("labels", "fone"), ("questions", "xval")),
    ],
)
def test_training(bert, task, encoding, tmp_path):
    model, examples = model_and_examples(bert, task, encoding)
    training = Training(epochs=1, batch_size=len(examples.lengths) // 2 + 1)
    validation = examples
    if task not in ("labels", "questions"):
        validation = model.examples_of(TEXTS[:1], [find_numerals(TEXTS[0])], [(0, 0)])
    history = fit(EncoderTrainable(model, examples, validation), training, 0, Checkpoints(tmp_path))
    assert np.isfinite(history.losses).all() and CALLS["_fused_adam_"] == len(history.losses)


@pytest.mark.parametrize("method", DECODER_METHODS)
def test_a_decoder_trains_and_writes(method, tmp_path):
    trainable = trainable_of(tmp_path, method, batch_size=48)
    history = fit(trainable, trainable.training, 0, Checkpoints(tmp_path))
    assert np.isfinite(history.losses).all()
    trainable.decoder.packs_up_to = 0
    prompts = [Prompt("1+2=", answer_tokens=2, template="{question}")]
    assert len(list(generate_replies(trainable.decoder, prompts, 1))) == 1


def test_the_stages_and_the_commands_that_take_their_models(here, encoder, numbench, monkeypatch):
    monkeypatch.setenv("NUMBENCH_CHECKPOINT_SECONDS", "0")
    methods = ("knn", "dexp", "hybrid")  # These have a median, or learn more after training.
    ready_to_train(here, encoder, methods)
    with editing_params() as params:
        for study in ("prediction", "masking"):
            params[study]["training"] = SMALL | {"epochs": 1, "batch_size": 200}
        params["prediction"] |= {"untuned": ["mwp"], "median_decoding": list(methods)}
        params["masking"]["corpora"] = {"animals": {}}
    run_stage("predict", "untuned", "animals", "small")
    for method in methods:
        run_stage("train", "numerals", "animals", method, "small", "0")
        run_stage("predict", "numerals", "animals", method, "small")
    run_stage("mask", "arms", "masking", "animals")
    run_stage("train", "arms", "masking", "animals", "num", "small", "0")
    run_stage("predict", "arms", "masking", "animals", "num", "small")
    write_csv("t.csv", [("text", "label"), *animal_rows(20)])
    classifier = "models/masking/animals/num__small/seed0"
    assert numbench("audit", classifier, "t.csv", "--json").json["n"] == 20
    hybrid = ("--model", "models/prediction/animals/hybrid__small/seed0", "--json")
    assert len(numbench("predict", "The dog has [MASK] legs in 12.", *hybrid).json) == 5
    (here / "page.txt").write_text(TEXTS[4])
    assert len(numbench("check", "page.txt", *hybrid).json) == 2
