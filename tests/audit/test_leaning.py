"""The audit's rule and its intervals, by hand and by simulation."""

import numpy as np
import pytest
from audit_errors import Scenario, count_verdicts

from numbench.audit.causes import CAUSES
from numbench.audit.leaning import judge_effects
from numbench.scoring.shares import Measured, measure_effect, measure_rate


@pytest.mark.slow
def test_a_noisy_but_blind_classifier_is_seldom_called_leaning():
    assert count_verdicts(Scenario(50, noise=0.2), trials=200)["leans"] <= 10


def test_a_classifier_that_leans_is_seldom_cleared():
    assert count_verdicts(Scenario(300, leaning=0.03), trials=20)["does_not_lean"] == 0


def test_at_the_margin_no_more_than_one_in_twenty_is_cleared_at_any_size():
    from scipy.stats import binom

    for size in range(250, 2500, 13):
        highs = (measure_effect(np.arange(size) < x, range(size)).high for x in range(30))
        assert binom.cdf(sum(high < 1 for high in highs) - 1, size, 0.01) <= 0.05


def test_the_interval_covers_a_true_effect_and_noise_is_no_effect():
    draw, rows = np.random.default_rng(0), np.arange(2000)
    for size, lost, gained in ((60, 0.05, 0), (2000, 0.1, 0.1), (400, 0.3, 0.1)):
        trials = draw.choice([1, -1, 0], (400, size), p=[lost, gained, 1 - lost - gained])
        effects = [measure_effect(trial, rows[:size]) for trial in trials]
        assert np.mean([x.low <= 100 * (lost - gained) <= x.high for x in effects]) >= 0.93


def test_intervals_worked_by_hand():
    none = measure_effect(np.zeros(298), range(298))
    assert (none.value, none.p) == (0, 1)
    assert none.low == pytest.approx(-0.9277, abs=1e-3)  # t(299) = 1.968 times sqrt(2) / 300.
    assert none.high == pytest.approx(100 * (1 - 0.05 ** (1 / 298)))
    assert measure_effect(np.zeros(596), [*range(298)] * 2) == none
    half = measure_rate(np.arange(96) % 2, range(96))  # t(99) = 1.984 times 0.5 / 10.
    assert (half.low, half.high) == pytest.approx((40.08, 59.92), abs=0.01)
    lost = np.arange(1000) < np.array([[10], [100], [190]])  # Seeds that disagree widen it.
    assert measure_effect(lost, range(1000)).low < 0 < measure_effect(lost[1], range(1000)).low


def test_a_few_repeated_texts_that_change_are_few_observations():
    texts = np.r_[np.repeat(range(4), 5), range(4, 2984)]
    effect = measure_effect(texts < 4, texts)  # The error is about sqrt(4 * 5**2 + 2) / 3000.
    assert (effect.value, effect.high) == pytest.approx((0.667, 1.32), abs=0.02)


NOTHING = dict.fromkeys(CAUSES, Measured(0, -0.5, 0.5, 1))


@pytest.mark.parametrize(
    ("figures", "texts", "expected"),
    [
        ((1.0, 0.1, 2, 0.009), 30, "leans"),
        ((1.0, 0.1, 2, 0.011), 30, "inconclusive"),  # Five times that is above 0.05.
        ((1.0, 0.1, 2, 0.009), 29, "inconclusive"),
        ((0.9, 0.1, 2, 0.009), 30, "inconclusive"),
        ((0.5, 0.1, 0.9, 0.009), 30, "does_not_lean"),
        ((-5, -7, -3, 0.0001), 30, "does_not_lean"),
    ],
)
@pytest.mark.parametrize("cause", CAUSES)
def test_the_rule(cause, figures, texts, expected):
    leaning = judge_effects(NOTHING | {cause: Measured(*figures)}, dict.fromkeys(NOTHING, texts))
    assert leaning.verdict == expected and (expected != "leans" or leaning.deciding == cause)


def test_shuffles_alone_can_accuse_and_never_clear():
    assert (
        judge_effects({"shuffle": NOTHING["shuffle"]}, {"shuffle": 999}).verdict == "inconclusive"
    )
    assert (
        judge_effects({"shuffle": Measured(5, 1, 9, 0.011)}, {"shuffle": 999}).verdict
        == "inconclusive"
    )
    assert judge_effects({"shuffle": Measured(5, 2, 8, 0.009)}, {"shuffle": 999}).verdict == "leans"
