"""Simulate how often the audit accuses a blind classifier, and how often it clears a leaning one.

Each trial generates new texts, and audits a classifier whose use of numbers is known.
"""

import argparse
import json
import random
import re
from collections import Counter
from typing import NamedTuple

from tqdm import trange

from numbench.inference import audit

_WORDS = "crate parcel letter harbour station village bakery office market garden".split()


class Scenario(NamedTuple):
    """A simulated file of `texts` rows, and a classifier for it.

    `noise` is the share of answers that are flipped at random, and `leaning` the share of rows
    whose answer depends on their number. Each text that leans fills `leaning_repeats` rows, and
    each other text `other_repeats`.
    """

    texts: int
    noise: float = 0.0
    leaning: float = 0.0
    leaning_repeats: int = 1
    other_repeats: int = 1


SCENARIOS = [
    Scenario(50, noise=0.2),
    Scenario(300, noise=0.2),
    Scenario(300, noise=0.01),
    Scenario(300),
    Scenario(300, leaning=0.01),
    Scenario(650, leaning=0.01),
    Scenario(300, leaning=0.02),
    Scenario(300, leaning=0.1),
    Scenario(300, noise=0.05, leaning=0.2),
    Scenario(1500, noise=0.05),
    Scenario(1500, leaning=0.01),
    Scenario(10_000, leaning=0.02, other_repeats=10),
    Scenario(10_000, leaning=0.01, other_repeats=10),
    Scenario(3000, leaning=0.005, leaning_repeats=5),
    Scenario(3000, leaning=0.01, leaning_repeats=5),
]


def verdict_of_trial(scenario: Scenario, seed: int) -> str:
    """Audit a classifier that goes by one word, and in the texts that lean by a number's parity."""
    draw = random.Random(seed)
    texts = _draw_rows(scenario, draw)

    def label(text: str) -> bool:
        is_yes = bool(re.search(r"[13579] urgent", text)) if "urgent" in text else "crate" in text
        return is_yes != (draw.random() < scenario.noise)

    return audit(lambda batch: list(map(label, batch)), texts, seed=seed).verdict


def _draw_rows(scenario: Scenario, draw: random.Random) -> list[str]:
    """Draw texts with their repeats, so that on average the scenario's share of rows is urgent."""
    repeats = {"urgent": scenario.leaning_repeats, "later": scenario.other_repeats}
    chances = [scenario.leaning / repeats["urgent"], (1 - scenario.leaning) / repeats["later"]]
    rows: list[str] = []
    while len(rows) < scenario.texts:
        (word,) = draw.choices(list(repeats), chances)
        text = f"{' '.join(draw.sample(_WORDS, 4))} {draw.randrange(10, 10_000)} {word}"
        rows += [text] * repeats[word]
    return rows[: scenario.texts]


def count_verdicts(scenario: Scenario, trials: int) -> Counter[str]:
    """Count the verdicts of a scenario's trials, each of which has its own seed."""
    seeds = trange(trials, desc=str(scenario), delay=3, leave=False)
    return Counter(verdict_of_trial(scenario, seed) for seed in seeds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=500)
    trials = parser.parse_args().trials
    for scenario in SCENARIOS:
        counts = count_verdicts(scenario, trials)
        shares = {x: 100 * counts[x] / trials for x in ("leans", "inconclusive", "does_not_lean")}
        print(json.dumps(scenario._asdict() | {"trials": trials} | shares), flush=True)


if __name__ == "__main__":
    main()
