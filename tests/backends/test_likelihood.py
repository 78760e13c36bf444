"""Causal and sequence-to-sequence scoring, held against each model's own forward pass."""

import math

import numpy as np
import pytest
import torch
import transformers
from helpers.small_models import END, FAMILIES, make_causal, make_t5
from helpers.support import ANIMALS

from numbench.backends import Question
from numbench.backends.loading import find_model
from numbench.backends.ranking.candidates import propose, ranking_of
from numbench.config.evaluated import ModelEntry
from numbench.tasks.numersense import WORD_VALUES

SPELLINGS = ["4", "750", "1,250.5", ".50", "10", "1"]


def load(folder, **options):
    return find_model(ModelEntry(model=str(folder), **options)).load("rank")


@torch.inference_mode()
def scores_of(backend, question, spellings=SPELLINGS):
    return backend.score(question, backend.begin(question), spellings)


@torch.inference_mode()
def whole_text(folder):
    """The log probability of a text, and of each token after it, with nothing of ours."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForCausalLM.from_pretrained(folder).requires_grad_(False)

    def judge(text):
        ids = torch.tensor(tokenizer(END + text)["input_ids"])
        expected = model(ids[None]).logits[0].log_softmax(-1)
        return expected[:-1].gather(1, ids[1:, None]).sum().item(), expected[-1]

    return judge, tokenizer


def assert_equal_but_for_a_constant(found, expected):
    np.testing.assert_allclose(found - found[0], np.array(expected) - expected[0], atol=2e-3)


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
def test_candidates_score_as_their_whole_texts_do_at_any_batch_size(family, tmp_path):
    judge, _ = whole_text(make_causal(tmp_path, family))
    backend = load(tmp_path)
    assert backend.caches or family == "mamba"
    # `$` merges with the `.` of `.50`; a text can open with the numeral, and end with it.
    for before, after, ending in (
        ("The old dog has ", " legs.", ""),
        ("It costs $", " or", ""),
        ("", " legs", ""),
        ("It has ", "", "\n"),
        ("It has ", ".", "\n"),
    ):
        expected = [judge(before + spelling + after + ending)[0] for spelling in SPELLINGS]
        for backend.batch_size in (1, 4):
            assert_equal_but_for_a_constant(scores_of(backend, Question(before, after)), expected)


def test_a_cache_that_gives_other_probabilities_is_not_used(tmp_path, monkeypatch, capsys):
    from numbench.backends.ranking.continuations import NextTokenModel

    monkeypatch.setattr(NextTokenModel, "branch", lambda self, cache, rows: None)
    assert not load(make_causal(tmp_path)).caches
    assert "cache cannot be shared" in capsys.readouterr().err


def test_only_16_tokens_after_the_numeral_count_and_a_long_text_fits(tmp_path):
    backend = load(make_causal(tmp_path))
    first, same, other = (
        scores_of(backend, Question("é" * 400 + " ", " legs" * count + " dog" * 30))
        for count in (16, 20, 15)
    )
    assert (first == same).all() and (first != other).all()


def test_the_left_context_alone_gives_1_none_of_the_probability_of_12(tmp_path):
    judge, tokenizer = whole_text(make_causal(tmp_path, "llama"))
    digits = tokenizer.convert_tokens_to_ids(list("0123456789"))

    def complete(text):
        longer = [judge(text + mark) for mark in ("", ".", ",")]
        goes_on = sum(math.exp(total) * after[digits].exp().sum().item() for total, after in longer)
        return math.log(math.exp(longer[0][0]) - goes_on)

    backend = load(tmp_path, left_only=True)
    found = scores_of(backend, Question("It has ", " legs."))
    assert_equal_but_for_a_constant(found, [complete(f"It has {each}") for each in SPELLINGS])
    assert (found == scores_of(backend, Question("It has ", " wings!"))).all()


@pytest.mark.slow
@pytest.mark.parametrize("family", ["gpt2", "llama"])
def test_a_model_proposes_and_ranks_first_what_it_knows(family, tmp_path):
    backend = load(make_causal(tmp_path, family, steps=250))
    questions = [Question(f"The {animal} has ", " legs.") for animal in ANIMALS]
    rankings = list(backend.rank(questions))
    assert [ranking.values[0] for ranking in rankings] == list(ANIMALS.values())
    assert all(ranking.probabilities[0] > 0.9 for ranking in rankings)
    (words,) = backend.rank([Question("The dog has ", " legs.", WORD_VALUES)])
    assert sorted(words.values) == list(range(11)) and not words.is_every_candidate


def test_candidates_are_the_decoded_the_visible_and_the_commonest():
    question = Question("In 1,932 v", f".3 of {'9' * 50} and 7", common=(7.0, 0.5))
    assert propose(question, ["8", "7"]) == {"8": 8, "7": 7, "1,932": 1932, "3": 3, "0.5": 0.5}


def test_spellings_add_up_but_no_and_zero_do_not():
    scores = np.log([0.3, 0.3, 0.4])
    numerals = ranking_of({"1,000": 1000, "1000": 1000, "5": 5}, scores, is_open=True)
    assert numerals.values == [1000, 5] and numerals.probabilities == pytest.approx([0.6, 0.4])
    assert ranking_of({"no": 0, "zero": 0, "five": 5}, scores, is_open=False).values == [5, 0]


def test_a_span_scores_as_t5s_own_loss_does(tmp_path):
    backend = load(make_t5(tmp_path))
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path)
    assert backend.caches

    def own(source, span):
        ids, labels = (
            torch.tensor([tokenizer.convert_tokens_to_ids(tokens.split())])
            for tokens in (f"{source} </s>", f"<extra_id_0> {span} <extra_id_1>")
        )
        return -backend.model(ids, labels=labels).loss.item() * labels.shape[1]

    for question, source, spans in (
        (Question("The dog has ", " legs."), "▁The ▁dog ▁has <extra_id_0> ▁legs .", "▁4|▁12|▁ 7 5"),
        (Question("$", "km"), "▁ $ <extra_id_0> km", "4|1 2|7 5"),
        (Question("", " <extra_id_0>"), "<extra_id_0> ▁ <unk>", "▁4|▁12|▁ 7 5"),
    ):
        expected = [own(source, span) for span in spans.split("|")]
        for backend.batch_size in (1, 2):
            found = scores_of(backend, question, ["4", "12", "75"])
            assert_equal_but_for_a_constant(found, expected)
