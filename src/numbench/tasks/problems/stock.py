"""Word problems of our own, as solved examples for a set that has none to spare."""

from collections.abc import Iterator
from itertools import count

from numbench.tasks.item import Item
from numbench.tasks.problems.variants import Problem, redrawn
from numbench.text.equations import parse_equation

_PROBLEMS = {
    "train": {
        "A ferry left with 58 cars. At the island 23 drove off. How many stayed on board?": "58-23",
        "Noor fills 6 trays with 14 seedlings each. How many seedlings is that?": "6*14",
        "A choir has 17 tenors, 9 pianists and 26 altos. How many of them sing?": "17+26",
        "Ivo cuts 96 meters of rope into lengths of 8 meters. How many does he get?": "96/8",
        "A tank held 340 liters. Ana used 125 and added 60. How many are in it?": "340-125+60",
    },
    "validation": {
        "A library lent 47 atlases in May and 38 in June. How many did it lend in all?": "47+38",
        "Teo has 72 stamps and 15 coins. Mia has 45 stamps. How many more has Teo?": "72-45",
        "A hall has 9 rows of 7 chairs. How many chairs are there?": "9*7",
        "A baker packs 54 rolls in bags of 6. How many bags does she need?": "54/6",
        "Of 35 hikers, 11 went home. The rest sleep 4 to a tent. In how many tents?": "(35-11)/4",
        "Kai had 8 kites. He lost 3 and made 2. How many has he now?": "8-3+2",
        "After selling 19 melons, a farmer has 64 left. How many had he at first?": "19+64",
        "A trail is 210 km long. Lena has walked 135 km. How many km are left?": "210-135",
    },
}


def stock_items(split: str) -> Iterator[Item]:
    """Yield the problems of `train` or `validation`, and then endless redrawn copies of them."""
    problems = []
    for question, written in _PROBLEMS[split].items():
        equation = parse_equation(written)
        assert equation
        problems.append(Problem(Item(question, str(equation.answer)), equation))
    yield from (problem.item for problem in problems)
    for seed in count():
        yield from filter(None, (redrawn(problem, seed=seed) for problem in problems))
