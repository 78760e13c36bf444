"""Each method against values worked out by hand or with SciPy."""

import math

import numpy as np
import pytest
import torch
from scipy.stats import truncnorm

from numbench.backends.masked.batch import as_tensors
from numbench.methods import (
    Answers,
    Distribution,
    Masks,
    Setup,
    cel,
    dexp,
    hybrid,
    knn,
    ln,
    ln_batch,
    ntl,
    reg,
)
from numbench.methods.common.method import OutputRows, Visible

VALUES = np.array([0.0, 9.0, 99.0])  # Their log(1 + x) lie log(10) apart.
SHARES = [0.2, 0.5, 0.3]
TEN = math.log(10)


def made(module, **options):
    """Whatever the mask's vector, the vocabulary has `SHARES`."""
    rows = OutputRows(VALUES, torch.zeros(3, 2), torch.tensor(SHARES).log())
    return module.METHOD(Setup(rows, rows, 99.0, TEN, 2, module.METHOD.Options(**options)))


def masks(vectors=((0.0, 0.0),), passages=None, visible=None):
    return Masks(torch.tensor(vectors), np.array(passages or [0] * len(vectors)), visible)


def answers(*values, method=None, visible=None):
    values = np.array(values, dtype=float)
    logs, rows = torch.tensor(np.log1p(values)).float(), torch.tensor(VALUES.searchsorted(values))
    features = method.answer_features(values, visible) if method else {}
    return Answers(values, logs, rows, as_tensors(features))


@pytest.mark.parametrize(
    ("module", "answer", "expected"),
    [
        (cel, 99, -math.log(0.3)),
        (ln, 99, TEN**2 * -math.log(0.3)),
        (ln, 9, 0),
        (ntl, 99, -math.log(0.3) + 0.3 * (0.2 * 2 + 0.5) * TEN),
        (reg, 99, TEN**2),
    ],
)
def test_a_loss(module, answer, expected):
    assert made(module).loss(masks(), answers(answer)).item() == pytest.approx(expected, rel=1e-5)


def test_a_batchs_weight_holds_a_right_answer_too():
    losses = made(ln_batch).loss(masks([(0.0, 0.0)] * 2), answers(99, 9))
    assert losses.tolist() == pytest.approx(TEN**2 / 2 * -np.log([0.3, 0.5]), rel=1e-5)


def test_only_ntls_distance_has_a_gradient():
    gradients = {}
    for module in (cel, ln, ntl):
        (method := made(module)).loss(masks(), answers(99)).backward()
        gradients[module] = method.output.bias.grad.numpy()
    assert gradients[ln] == pytest.approx(TEN**2 * gradients[cel], rel=1e-5)
    pull = 0.3 * TEN * np.array(SHARES) * (np.array([2, 1, 0]) - 0.9)
    assert gradients[ntl] == pytest.approx(gradients[cel] + pull, rel=1e-5)


def test_reg_ranks_the_nearest_integers_within_range_the_lower_first():
    assert reg.nearest_integers(2.5, 5).tolist() == [2, 3, 1, 4, 0, 5]


def test_the_median_comes_first_and_then_the_likeliest():
    found = Distribution(np.array([100.0, 1, 7, 100]), np.array([0.2, 0.35, 0.25, 0.2]))
    assert found.likeliest().tolist() == [100, 1, 7]
    assert found.median_first().tolist() == [7, 100, 1]


@torch.no_grad()
def test_dexp_is_a_truncated_normal_within_each_exponent():
    method, classes = made(dexp), dexp.ZERO + 1
    mantissa = truncnorm(-3, 3, loc=0.55, scale=0.15)
    losses = method.loss(masks([[0.0, 0.0]] * 3), answers(40, 1500, 0, method=method)) - math.log(
        classes
    )
    assert losses.tolist() == pytest.approx(
        [-mantissa.logpdf(0.4), -mantissa.logpdf(0.15), 0], abs=1e-4
    )
    method.exponent.bias[1 - dexp.LOWEST] = 50
    assert method.rankings(masks())[0][:2].tolist() == [55, 99]
    below = mantissa.cdf(0.54)  # 54 lies halfway between 9 and 99.
    assert method.distributions(masks())[0].probabilities == pytest.approx(
        [0, below, 1 - below], abs=1e-5
    )


@torch.no_grad()
def test_knn_votes_by_distance_and_never_from_the_same_passage():
    method = made(knn, neighbours=2)
    keys = masks([[0.0, 0.0], [1.0, 0.0], [0.0, 2.0], [9.0, 9.0]], [7, 1, 2, 3])
    asked = masks(passages=[7])
    method.after_training(lambda: [(keys, answers(9, 0, 99, 9))], lambda: [(asked, answers(9))])
    assert method.datastore.mixing[0] == 0  # The votes would only do harm on this validation.
    method.after_training(lambda: [(keys, answers(9, 0, 99, 9))], lambda: [(asked, answers(0))])
    assert method.rankings(asked)[0][0] == 0
    method.datastore.mixing.copy_(torch.tensor([0.5, 1.0]))
    votes = np.array([math.e, 0, 1]) / (math.e + 1)
    assert method.distributions(asked)[0].probabilities == pytest.approx((votes + SHARES) / 2)


def seeing(method, value):
    one, values = torch.ones(1, 1, dtype=torch.long), np.array([[value]])
    vectors = torch.ones(1, 1, 2), torch.ones(1, 2)
    clues = one, one, torch.zeros(1, 1, 4), as_tensors(method.visible_features(values))
    return masks(visible=Visible(values, one.bool(), *vectors, *clues))


def expected_beside(method, value):
    return method.distributions(seeing(method, value))[0]


@torch.no_grad()
def test_the_hybrid_reaches_a_visible_numeral_and_the_integers_next_to_it():
    huge = 2.0**24 + 1  # Not a float32.
    found = expected_beside(made(hybrid, nearness=False), huge)
    total = 1 + sum(math.exp(-3 - math.sqrt(abs(offset))) for offset in range(-5, 6))
    expected = {9: 0.5, huge: math.exp(-3), huge + 1: math.exp(-4), huge + 6: 0}
    assert [found.probability(x) * total for x in expected] == pytest.approx(
        [*expected.values()], rel=1e-5
    )
    assert expected_beside(made(hybrid), 2.5).values.tolist() == [0, 2.5, 9, 99]


@torch.no_grad()
def test_the_pointers_gain_multiplies_what_it_has_learnt():
    method = made(hybrid, pointer_gain=10)
    method.pointer.score[-1].bias.fill_(0.3)  # Ten times this cancels the start of -3.
    assert expected_beside(method, 2.5).probability(2.5) == pytest.approx(0.5)


@torch.no_grad()
@pytest.mark.parametrize(("visible", "share"), [(9.0, 0.5), (99.0, 0.3), (50.0, 0), (500.0, 0)])
def test_the_vocabulary_advises_the_pointer(visible, share):
    found = expected_beside(made(hybrid, nearness=False, vocabulary_advice=0.5), visible)
    in_vocabulary = found.probability(0) / 0.2
    pointed = found.probability(visible) / in_vocabulary - share
    assert pointed == pytest.approx(math.exp(-3 + 1) * math.sqrt(share + 1e-3), rel=1e-4)


@torch.no_grad()
def test_the_hybrid_favours_values_near_a_visible_one_and_trains_on_that_distribution():
    found = expected_beside(made(hybrid, pointing=False), 99.0)
    boosts = [sum(math.exp(-1 - k * 2.3 / width) for width in (0.05, 0.2, 0.7)) for k in (2, 1, 0)]
    expected = (1 + np.array(boosts)) * SHARES
    assert found.probabilities == pytest.approx(expected / expected.sum(), rel=1e-4)
    whole = made(hybrid)
    nine = answers(9, method=whole, visible=np.array([[8.0]]))
    likelihood = whole.distributions(seeing(whole, 8.0))[0].probability(9)
    assert whole.loss(seeing(whole, 8.0), nine).item() == pytest.approx(
        -math.log(likelihood), rel=1e-5
    )
