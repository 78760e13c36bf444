"""Draw anew the cells that a question rests on. Totals, rates and the prose follow them."""

import random
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from itertools import combinations

from numbench.io.files import digest_text
from numbench.tasks.documents.document import Document, Place
from numbench.tasks.documents.formulas import Formulas, Values, last_place, significant_digits
from numbench.tasks.documents.mentions import Prose, figures_in
from numbench.tasks.documents.questions import PLACES, Operand, Question, rounded
from numbench.text.equations import keeps_signs

_TRIES = 24
_SPREAD = Decimal("0.3")  # The share by which a cell can move, so that the table stays plausible.
_LEAST_SPREAD = 3  # In units of its last digit.


def redrawn(question: Question, seed: int = 0) -> Question | None:
    """Return the question on a table with other operands, or None if that cannot be made."""
    if not question.is_plain() or _states_result(question):
        return None
    document, operands = question.document, question.operands()
    formulas, draw = _formulas_of(document), random.Random(digest_text(question.id, seed))
    movable = [_movable_sources(formulas, x.places[0], draw) for x in operands if x.places]
    movable = list(filter(None, movable))
    for attempt in range(_TRIES if movable else 0):
        # If all the operands cannot be new together, one is.
        chosen = movable if attempt < _TRIES // 2 else [draw.choice(movable)]
        places = [draw.choice(sources) for sources in chosen]
        values = formulas.recomputed({x: _near(formulas.values[x], draw) for x in places})
        if not (values and _is_plausible(document, values)):
            continue
        if new := _with_values(question, operands, values):
            return new
    return None


@lru_cache(maxsize=512)  # Questions share a document, and draws a question.
def _formulas_of(document: Document) -> Formulas:
    return Formulas(document)


@lru_cache(maxsize=512)
def _prose_of(document: Document) -> Prose:
    return Prose("\n".join(document.paragraphs), document)


def _movable_sources(formulas: Formulas, place: Place, draw: random.Random) -> list[Place]:
    """Return the largest few cells that can be drawn anew, and that move the one at `place`."""
    values = formulas.values
    free = [x for x in sorted(formulas.sources(place)) if x not in formulas.defined and values[x]]
    found = []
    for source in sorted(free, key=lambda x: -abs(values[x])):
        new = formulas.recomputed({source: _near(values[source], draw)})
        if new and new[place] != values[place]:
            found.append(source)
        if len(found) == 2:
            break
    return found


def _near(value: Decimal, draw: random.Random) -> Decimal:
    """Draw another value with the same sign, digits and decimal places."""
    unit = last_place(value)
    units = int(abs(value) / unit)
    least, spread = 10 ** (len(str(units)) - 1), max(int(units * _SPREAD), _LEAST_SPREAD)
    new = draw.randrange(max(least, units - spread), min(10 * least - 1, units + spread))
    return ((new + (new >= units)) * unit).copy_sign(value)


def _is_plausible(document: Document, values: Values) -> bool:
    """Tell whether each cell keeps its sign, and each percentage its side of 100.

    A rise along a row stays a rise too, since the prose may say so, and a high stays above a low.
    """
    cells = document.cells
    pairs = ((a, b) for a, b in document.neighbours if cells[a].value != cells[b].value)
    if any(
        values[a].compare(values[b]) != cells[a].value.compare(cells[b].value) for a, b in pairs
    ):
        return False
    return all(
        values[place].compare(0) == cell.value.compare(0)
        and (not cell.is_percentage or values[place].compare(100) == cell.value.compare(100))
        for place, cell in cells.items()
    )


def _with_values(question: Question, operands: list[Operand], values: Values) -> Question | None:
    """Ask a question of the table with these values, unless anything contradicts its answer."""
    equation, document = question.equation, question.document
    assert equation
    choices = [{Fraction(abs(values[at])) for at in x.places} or {x.value} for x in operands]
    if any(len(each) > 1 for each in choices):  # There is no telling which cell is meant.
        return None
    new = replace(equation, operands=tuple(each.pop() for each in choices))
    moves = [(x.value, now) for x, now in zip(operands, new.operands, strict=True) if x.places]
    if any((a < b, a > b) != (x < y, x > y) for (a, x), (b, y) in combinations(moves, 2)):
        return None
    try:
        steps = new.steps(new.operands)
    except ZeroDivisionError:
        return None
    answer = rounded(steps[-1].value, question.scale)
    is_tie = (steps[-1].value * 10**PLACES).denominator == 2  # People round that either way.
    if is_tie or not answer or answer == question.answer:
        return None
    if not keeps_signs(steps, equation.steps(equation.operands)):
        return None
    prose = _prose_of(document).following(values)
    if prose is None or Prose(question.text, document).following(values) != question.text:
        return None
    changed = {x: value for x, value in values.items() if value != document.cells[x].value}
    redrawn = replace(document.with_values(changed), paragraphs=tuple(prose.split("\n")))
    if not _has_rest(operands, question, prose):
        return None
    return replace(question, document=redrawn, answer=answer, equation=new)


def _results(question: Question) -> Iterator[tuple[Decimal, bool]]:
    """Yield a question's answer and its earlier steps, each with whether it is a percentage."""
    assert question.equation
    yield question.answer, question.scale == "percent"
    operands = {*question.equation.operands}
    for step in question.equation.steps(question.equation.operands)[:-1]:
        if abs(step.value) not in operands and not step.division:
            yield rounded(step.value, ""), False


def _states_result(question: Question) -> bool:
    """Tell whether the document gives the answer or a step to it, as in `sales rose by 12%`."""
    document, answer = question.document, abs(question.answer)
    is_in_table = any(abs(cell.value) == answer for cell in document.cells.values())
    figures = figures_in("\n".join(document.paragraphs))
    is_in_prose = any(x.factor_to(*result) for result in _results(question) for x in figures)
    return is_in_prose or (is_in_table and significant_digits(answer) > 1)


def _has_rest(operands: list[Operand], question: Question, prose: str) -> bool:
    """Tell whether each operand that no cell holds is a constant, or still stands in the text."""
    stated = {Fraction(x.number) for x in figures_in(f"{prose}\n{question.text}")}
    constants = {*range(len(operands)), 100}
    return all(x.places or x.value in stated or x.value in constants for x in operands)
