"""The losses of a decoder, against known values and against the `ntloss` package."""

import math

import numpy as np
import pytest
import torch
from helpers.small_decoders import SUMS, first_step, trainable_of
from torch.nn.functional import cross_entropy

from numbench.decoders.common.registry import check_method
from numbench.io.errors import UserError


def loss_and_targets(folder, method, answer=None, task=SUMS):
    """Those of the first step, or of one answer."""
    trainable = trainable_of(folder, method, task=task)
    step = first_step(trainable)
    if answer:
        sequences = trainable.tokenized.tokenizer.encode(
            [("=", answer)], trainable.loss.needs_places
        )
        step = trainable.plan_steps(trainable.train.of(sequences), trainable.training, 0)[0]
    return trainable, trainable.batch(step).targets


def sure_of(trainable, text):
    """Logits that all but choose the characters of a text, and then the end."""
    tokenizer = trainable.tokenized.tokenizer
    tokens = [*tokenizer.base.convert_tokens_to_ids(list(text)), tokenizer.end]
    return 3 * torch.nn.functional.one_hot(torch.tensor(tokens), tokenizer.size).float()


def test_ntl_is_cross_entropy_plus_the_packages_loss(tmp_path):
    from ntloss import NTLoss

    trainable, targets = loss_and_targets(tmp_path, "ntl_digits")
    logits = 3 * torch.randn(len(targets.tokens), trainable.tokenized.tokenizer.size)
    theirs = NTLoss(trainable.tokenized.tokenizer.base, reweigh=False)
    expected = 0.3 * theirs(logits[None], targets.tokens[None])
    assert 0 < targets.digit_share < 1 and expected > 0.5
    expected += cross_entropy(logits, targets.tokens)
    torch.testing.assert_close(trainable.loss(logits, targets).mean(), expected)


@pytest.mark.parametrize("loss", ["ntl", "soft", "ln"])
def test_a_batch_with_no_digit_has_plain_cross_entropy(tmp_path, loss):
    trainable, targets = loss_and_targets(tmp_path, f"{loss}_digits", "none")
    logits = torch.randn(len(targets.tokens), trainable.tokenized.tokenizer.size)
    expected = cross_entropy(logits, targets.tokens, reduction="none")
    torch.testing.assert_close(trainable.loss(logits, targets), expected)


def test_soft_targets_fall_off_with_the_distance(tmp_path):
    trainable, targets = loss_and_targets(tmp_path, "soft_digits", "0")
    losses = {x: trainable.loss(sure_of(trainable, x), targets)[0] for x in "19"}
    share_of_one = math.exp(-1) / sum(math.exp(-(digit**2)) for digit in range(10))
    # Half of the targets are digits, and the chosen digit's logit is 3.
    assert losses["9"] - losses["1"] == pytest.approx(0.1 * 2 * 3 * share_of_one, abs=1e-5)


@pytest.mark.parametrize(("encoding", "order"), [("digits", 1), ("reversed", -1)])
def test_loss_num_weighs_each_numeral_by_its_squared_log_error(tmp_path, encoding, order):
    trainable, targets = loss_and_targets(tmp_path, f"ln_{encoding}", "12.5;40;7")
    guessed = ";".join(numeral[::order] for numeral in ("92.0", "40", "0"))
    logits = sure_of(trainable, guessed)
    weights = trainable.loss(logits, targets) / cross_entropy(
        logits, targets.tokens, reduction="none"
    )
    first = [(np.log(93 / 13.5)) ** 2 if x != "." else 1 for x in "12.5"[::order]]
    assert weights.tolist() == pytest.approx([*first, 1, 0, 0, 1, np.log(8) ** 2, 1], rel=1e-4)


def test_loss_num_is_finite_where_the_guess_is_nothing_beside_the_answer(tmp_path):
    trainable, targets = loss_and_targets(tmp_path, "ln_digits", "9" * 400)
    logits = sure_of(trainable, "0" * 400)
    assert trainable.loss(logits, targets).isfinite().all()


@pytest.mark.parametrize(
    ("method", "words"),
    [
        ("ntl_fone", "ntl needs a token for each digit, and fone has none"),
        ("soft_groups", "Use soft_digits, or cel_groups"),
        ("ln_xval", "needs a token for each digit"),
        ("ln_subwords", "needs each digit's place value"),
    ],
)
def test_a_pair_with_no_meaning_is_refused(method, words):
    loss, encoding = method.split("_")
    parts = {
        "loss": {"class": f"numbench.decoders.losses.{loss}:LOSS", "options": {}},
        "encoding": {"class": f"numbench.decoders.encodings.{encoding}:ENCODING", "options": {}},
    }
    with pytest.raises(UserError, match=words):
        check_method(method, parts, (loss, encoding))
