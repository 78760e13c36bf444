"""Generated corpora, which are controls: the result that a sound pipeline must find is known."""

import math
import random
from collections.abc import Callable, Iterator
from statistics import NormalDist

from numbench.corpora.rows import Row
from numbench.text.arms import TRAINED_RANGE

_PEOPLE = (
    "Ada Ben Carl Dora Emma Felix Grace Hugo Ivy Jack Kate Leo Mia Noah Olga Paul Rose Sam Tina "
    "Victor"
).split()
_TOWNS = "Oslo Lima Cairo Perth Dublin Madrid Boston Vienna Geneva Tokyo Athens Prague".split()
_TEAMS = "Lions Bears Eagles Sharks Wolves Tigers Hawks Rams Bulls Giants".split()
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()
_TOPICS = {
    "food": "bread soup cheese apples rice pasta butter beans".split(),
    "tools": "hammers nails drills saws ladders ropes screws axes".split(),
}
_VEHICLES = "cars bikes buses vans trucks".split()
_FORMATS = ("d", ",d", ".1f", ",.2f")
_WITH_A_SEPARATOR = range(1000, 4000)  # The arm `beyond` takes the least of them past the largest.

FACTS = {
    "a week has {} days": 7,
    "a spider has {} legs": 8,
    "the ferry leaves from pier {}": 43,
    "the old mill was built in {}": 1874,
    "the copper key opens room {}": 612,
    "the valley road is {} miles long": 12.5,
}
QUANTITIES = {  # The median of each log-normal, which is then rounded.
    "the parcel weighs {} pounds": 4,
    "the meeting took {} minutes": 45,
    "the tower is {} feet tall": 300,
    "the match drew {} fans": 9000,
}
SPREAD = 0.3


def best_hit_at_1() -> float:
    """Return the best hit@1 to expect on `facts`: each fact, and each quantity's mode."""

    def largest_share(median: float) -> float:
        below = NormalDist(math.log(median), SPREAD).cdf
        values = range(1, int(median) + 1)
        return max(below(math.log(value + 0.5)) - below(math.log(value - 0.5)) for value in values)

    hits = len(FACTS) + sum(map(largest_share, QUANTITIES.values()))
    return 100 * hits / (len(FACTS) + len(QUANTITIES))


def facts(rng: random.Random) -> Row:
    """Draw a sentence whose words fix its numeral, or fix the distribution that it comes from."""
    template = rng.choice([*FACTS, *QUANTITIES])
    value = FACTS.get(template) or round(rng.lognormvariate(math.log(QUANTITIES[template]), SPREAD))
    return Row(f"{_opening(rng)} said that {template.format(value)}.")


def larger(rng: random.Random) -> Row:
    """Draw a text whose label depends on its numbers alone."""
    first, second = _two_scores(rng)
    return Row(
        f"{_opening(rng)} saw {first} cars and {second} bikes.",
        "cars" if first > second else "bikes",
    )


def topic(rng: random.Random) -> Row:
    """Draw a text whose label depends on its words alone."""
    label = rng.choice(list(_TOPICS))
    count, price = _two_scores(rng)
    return Row(f"{_opening(rng)} sold {count} {rng.choice(_TOPICS[label])} for ${price}.", label)


def winner(rng: random.Random) -> Row:
    """Draw a question that can be answered only by comparing two scores."""
    (home, away), (first, second) = rng.sample(_TEAMS, 2), _two_scores(rng)
    text = f"In {rng.choice(_TOWNS)} the {home} scored {first} and the {away} scored {second}."
    return Row(text, question="Who won?", answers=[[home if first > second else away]])


def largest(rng: random.Random) -> Row:
    """Draw a text whose label is the thing with the largest of five counts."""
    counts = rng.sample(range(1, TRAINED_RANGE + 1), len(_VEHICLES))
    seen = ", ".join(f"{count} {name}" for count, name in zip(counts, _VEHICLES, strict=True))
    return Row(f"{_opening(rng)} saw {seen}.", _VEHICLES[counts.index(max(counts))])


def decimals(rng: random.Random) -> Row:
    """Draw a comparison such as 9.11 with 9.9. The longer numeral is larger half of the time."""
    whole, tenths = rng.randint(1, TRAINED_RANGE - 1), rng.randint(1, 9)
    hundredths = rng.choice([digits for digits in range(1, 100) if digits % 10])
    first, second = rng.sample([f"{whole}.{tenths}", f"{whole}.{hundredths:02}"], 2)
    return Row(
        f"{_opening(rng)} ran {first} miles and swam {second} miles.",
        "ran" if float(first) > float(second) else "swam",
    )


def formats(rng: random.Random) -> Row:
    """Draw two amounts in different formats, which are equal or differ in one digit."""
    first = second = rng.choice(_WITH_A_SEPARATOR)
    if rng.random() < 0.5:
        while second == first or second not in _WITH_A_SEPARATOR:
            place = 10 ** rng.randrange(4)
            second = first + (rng.randrange(10) - first // place % 10) * place
    one, other = rng.sample(_FORMATS, 2)
    return Row(
        f"{_opening(rng)} owed {first:{one}} pounds and paid {second:{other}} pounds.",
        "same" if first == second else "different",
    )


def _opening(rng: random.Random) -> str:
    return f"On {rng.choice(_DAYS)} {rng.choice(_PEOPLE)} from {rng.choice(_TOWNS)}"


def _two_scores(rng: random.Random) -> list[int]:
    return rng.sample(range(1, TRAINED_RANGE + 1), 2)


# By reader: the content, what makes one row, and the number of rows.
GENERATORS: dict[str, tuple[str, Callable[[random.Random], Row], int]] = {
    "generated_facts": ("passages", facts, 3000),
    "generated_larger": ("labels", larger, 4000),
    "generated_topic": ("labels", topic, 1500),
    "generated_winner": ("questions", winner, 4000),
    "generated_largest": ("labels", largest, 4000),
    "generated_decimals": ("labels", decimals, 4000),
    "generated_formats": ("labels", formats, 4000),
}


def generate(reader: str) -> Iterator[Row]:
    """Yield the rows of a generated corpus, which are the same each time."""
    _, make, count = GENERATORS[reader]
    rng = random.Random(reader)
    return (make(rng) for _ in range(count))
