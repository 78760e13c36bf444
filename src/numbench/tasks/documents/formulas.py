"""Find how a table's cells follow from each other: totals, changes, rates and repeats.

A formula that holds by chance does no harm, since it only makes one more cell follow. One that is
missed would leave a stale total, so `may_follow` tells which unexplained cells look derived.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from decimal import ROUND_HALF_UP, Decimal
from itertools import combinations, permutations, product
from typing import Literal, NamedTuple

from numbench.tasks.documents.document import Cell, Document, Place

Values = Mapping[Place, Decimal]
_Kind = Literal["sum", "ratio", "growth"]
_Terms = tuple[tuple[int, int], ...]  # Each is a position along a row or a column, and its sign.
_Locate = Callable[[int, int], Place]  # From a position along a line and the line's own number.

_TELLING = 4  # So many digits that agree, over all the cells of a pattern, are seldom chance.
_MOST_SIGNED = 5  # Terms, up to which every choice of signs is tried.
_TOTAL = re.compile(r"(?i)total")
_BOTTOM_LINE = re.compile(r"(?i)\A(?:net|gross)\b|\A\W*\Z|\bend(?:ing)?\b|closing|per share")
_COMPARISON = re.compile(r"(?i)total|change|increase|decrease|variance|growth|\bnet\b")


class Formula(NamedTuple):
    """A cell as a signed sum of others, as `a / b`, or as the growth `(a - b) / b`."""

    target: Place
    kind: _Kind
    terms: tuple[Place, ...]
    factors: tuple[int, ...]  # One for each term of a sum. A rate has one, such as 100.

    def exact(self, values: Values) -> Decimal:
        """Evaluate the formula, with no rounding."""
        numbers = [values[place] for place in self.terms]
        if self.kind == "sum":
            return sum(map(Decimal.__mul__, numbers, self.factors), Decimal(0))
        above, below = numbers
        return self.factors[0] * (above - below if self.kind == "growth" else above) / below

    def follow(self, old: Values, new: Values) -> Decimal:
        """Return the target's new value. A total keeps the error of rounding that it had."""
        was = old[self.target]
        error = was - self.exact(old) if self.kind == "sum" else 0
        return (self.exact(new) + error).quantize(was, ROUND_HALF_UP)


class Formulas:
    """The formulas of a table, as those of a spreadsheet: at most one for a cell, and no cycle."""

    def __init__(self, document: Document) -> None:
        self._document, cells = document, document.cells
        self.values = {place: cell.value for place, cell in cells.items()}
        self.defined: dict[Place, Formula] = {}
        self._checks: list[Formula] = []  # Such as the second way to add up a grand total.
        sums = [*_sums(document, lambda at, line: (at, line))]
        sums += _sums(document, lambda at, line: (line, at))
        rates = _rates(document, sums)
        self._explained = {formula.target for formula in [*rates, *sums]}
        self._summed = {place for formula in sums for place in formula.terms}
        for formula in [*rates, *sums]:
            if not self._define(formula) and formula.kind == "sum":
                self._checks.append(formula)
        for first, second in _repeats(cells):
            sign = 1 if self.values[first] == self.values[second] else -1
            copy = Formula(second, "sum", (first,), (sign,))
            if not (self._define(copy) or self._define(Formula(first, "sum", (second,), (sign,)))):
                self._checks.append(copy)

    def sources(self, place: Place) -> set[Place]:
        """Return a cell, with all those that it follows from."""
        found, pending = set[Place](), [place]
        while pending:
            if (at := pending.pop()) not in found:
                found.add(at)
                pending += self.defined[at].terms if at in self.defined else ()
        return found

    def recomputed(self, drawn: Values) -> dict[Place, Decimal] | None:
        """Return every cell's value once some are drawn, or None if they would not add up."""
        old, new = self.values, dict[Place, Decimal]()

        def settle(place: Place) -> bool:
            """Compute a cell after those that it follows from, and tell whether it has changed."""
            if place not in new:
                formula = self.defined.get(place)
                if formula and sum(map(settle, formula.terms)):
                    new[place] = formula.follow(old, new)
                else:
                    new[place] = drawn.get(place, old[place])
            return new[place] != old[place]

        try:
            changed = set(filter(settle, old))
        except ArithmeticError:  # A divisor has become 0.
            return None
        adds_up = all(
            check.follow(old, new) == new[check.target]
            for check in self._checks
            if not self._is_rounded(check) and changed & {check.target, *check.terms}
        )
        is_stale = any(self.may_follow(other, place) for place in changed for other in old)
        return new if adds_up and not is_stale else None

    def may_follow(self, place: Place, changed: Place) -> bool:
        """Tell whether a cell has no known formula, and yet looks derived from one that changed."""
        is_in_row, is_in_column = place[0] == changed[0], place[1] == changed[1]
        if not (is_in_row or is_in_column) or place in self._explained or not self.values[place]:
            return False
        document, cells = self._document, self._document.cells
        if place == changed:  # A total must not leave its parts behind.
            has_parts = sum(at[1] == place[1] and at < place for at in cells) > 1
            return has_parts and bool(_TOTAL.search(document.label(place)))
        is_rate = cells[place].is_percentage and not cells[changed].is_percentage
        if is_in_row:
            heading = " ".join(document.headings(place))
            return is_rate or (place not in self._summed and bool(_COMPARISON.search(heading)))
        label = document.label(place)
        is_result = _TOTAL.search(label) or (
            place not in self._summed and _BOTTOM_LINE.search(label)
        )
        return place > changed and bool(is_rate or is_result)

    def _define(self, formula: Formula) -> bool:
        is_circular = any(formula.target in self.sources(term) for term in formula.terms)
        if formula.target in self.defined or is_circular:
            return False
        self.defined[formula.target] = formula
        return True

    def _is_rounded(self, formula: Formula) -> bool:
        """Tell whether a sum is of rates, each of which is rounded on its own."""
        known = (self.defined.get(place) for place in formula.terms)
        return any(each and each.kind != "sum" for each in known)


def significant_digits(value: Decimal) -> int:
    """Count a number's digits, without zeros at either end."""
    return len(value.normalize().as_tuple().digits) if value else 0


def last_place(value: Decimal) -> Decimal:
    """Return the worth of a number's last digit: 0.1 for 44.0."""
    return Decimal(1).scaleb(int(value.as_tuple().exponent))


def _sums(document: Document, locate: _Locate) -> Iterator[Formula]:
    """Yield the sums down the columns, or along the rows. Parallel lines back each other up."""
    cells, size = document.cells, range(max(len(document.rows), len(document.rows[0])))
    positions = [at for at in size if any(locate(at, line) in cells for line in size)]
    open_items: list[int] = []  # The positions that no total has gathered yet.
    for index, at in enumerate(positions):
        targets = [line for line in size if locate(at, line) in cells]
        tried = _runs(open_items, positions[:index]), _signed(open_items, positions[:index])
        for terms, found in _explanations(cells, locate, at, targets, *tried):
            yield from found
            if [x for x, _ in terms] == open_items[-len(terms) :]:
                del open_items[-len(terms) :]
        open_items.append(at)
        first = locate(at, targets[0])
        name = document.label(first) if locate(0, 1)[0] == 0 else " ".join(document.headings(first))
        if _TOTAL.search(name):  # A total can stand before its parts.
            later = positions[index + 1 :]
            runs = (_added(later[:count]) for count in range(2, len(later) + 1))
            for _, found in _explanations(cells, locate, at, targets, runs):
                yield from found


def _explanations(
    cells: Mapping[Place, Cell],
    locate: _Locate,
    at: int,
    lines: list[int],
    *tried: Iterable[_Terms],
) -> Iterator[tuple[_Terms, Iterable[Formula]]]:
    """Yield the best pattern at a position with its formulas, and so on for the lines left.

    Each group of patterns is `tried` only on the lines that the earlier groups do not explain.
    """
    for patterns in map(list, tried):
        while lines and (best := _best_pattern(cells, locate, at, lines, patterns)):
            terms, found = best
            yield terms, found.values()
            lines = [line for line in lines if line not in found]


def _added(positions: Sequence[int]) -> _Terms:
    return tuple((at, 1) for at in positions)


def _runs(open_items: Sequence[int], earlier: Sequence[int]) -> Iterator[_Terms]:
    """Yield the plain sums of the last few positions, with subtotals for their parts or not."""
    for positions in (open_items, earlier):
        yield from (_added(positions[-count:]) for count in range(2, len(positions) + 1))


def _signed(open_items: Sequence[int], earlier: Sequence[int]) -> Iterator[_Terms]:
    """Yield the sums that subtract, such as a profit, and those of any two earlier positions."""
    for run in (open_items[-count:] for count in range(2, len(open_items) + 1)):
        rest = len(run) - 1
        usual = [(-1,) * rest, (*(1,) * (rest - 1), -1)]
        for signs in product((1, -1), repeat=rest) if len(run) <= _MOST_SIGNED else usual:
            yield tuple(zip(run, (1, *signs), strict=True))
    for a, b in combinations(earlier, 2):
        yield from (((a, 1), (b, -1)), ((a, -1), (b, 1)), ((a, 1), (b, 1)))


def _best_pattern(
    cells: Mapping[Place, Cell],
    locate: _Locate,
    at: int,
    lines: Sequence[int],
    patterns: Sequence[_Terms],
) -> tuple[_Terms, dict[int, Formula]] | None:
    """Return the pattern that explains most digits at a position, with its formula by line."""
    targets = {line: cells[locate(at, line)] for line in lines}
    positions = {x for terms in patterns for x, _ in terms}
    # Amounts add up apart from the percentages between them.
    alike = {
        line: {
            x: cell.value
            for x in positions
            if (cell := cells.get(locate(x, line))) and cell.is_percentage == target.is_percentage
        }
        for line, target in targets.items()
    }
    slack = {line: _rounding_allowed(target.value) for line, target in targets.items()}
    best, most = None, 0
    for terms in patterns:
        holding, digits = [], 0
        for line, known in alike.items():
            parts = [known[x] * sign for x, sign in terms if x in known]
            if parts and (error := abs(sum(parts) - targets[line].value)) <= slack[line]:
                is_sum = sum(map(bool, parts)) > 1
                if is_sum or not error:
                    holding.append(line)
                    digits += (significant_digits(targets[line].value) - bool(error)) * is_sum
        is_plain = all(sign == 1 for _, sign in terms) and terms[-1][0] == at - 1
        if digits > most and digits >= (2 if is_plain else _TELLING):
            best, most = (terms, holding), digits
    if not best:
        return None
    terms, holding = best
    found = {}
    for line in holding:
        places, signs = zip(
            *((locate(x, line), s) for x, s in terms if x in alike[line]), strict=True
        )
        found[line] = Formula(locate(at, line), "sum", places, signs)
    return terms, found


def _rounding_allowed(total: Decimal) -> Decimal:
    """Return how far a total may be from the sum of its rounded parts."""
    return last_place(total) if abs(total) >= 100 * last_place(total) else Decimal(0)


def _rates(document: Document, sums: Sequence[Formula]) -> list[Formula]:
    """Explain each percentage, and each figure such as one per share, by its commonest pattern."""
    cells = document.cells
    amounts = {
        x: float(cell.value) for x, cell in cells.items() if cell.value and not cell.is_percentage
    }
    patterns: dict[object, list[Formula]] = defaultdict(list)
    for place, cell in cells.items():
        is_per_unit = last_place(cell.value) <= Decimal("0.01") and abs(cell.value) < 100
        if not cell.value or not (cell.is_percentage or is_per_unit):
            continue
        rate, slack = float(cell.value), 0.6 * float(last_place(cell.value))
        for key, a, b in _pairs_near(place, amounts):
            ratio = amounts[a] / amounts[b]
            forms: list[tuple[_Kind, int, float]] = [("ratio", 1, ratio)]
            if cell.is_percentage:
                forms = [("ratio", 100, ratio), ("growth", 100, ratio - 1)]
            for kind, factor, value in forms:
                if abs(abs(factor * value) - abs(rate)) <= slack:
                    signed = factor if value * rate > 0 else -factor
                    patterns[key, kind].append(Formula(place, kind, (a, b), (signed,)))

    def digits(formulas: list[Formula]) -> int:
        return sum(significant_digits(cells[x.target].value) for x in formulas)

    def merit(formulas: list[Formula]) -> tuple[int, bool, bool, bool]:
        """Break a tie for a rate of cells that are summed together, then for a plain growth."""
        first = formulas[0]
        are_summed = any({*first.terms} <= {each.target, *each.terms} for each in sums)
        return digits(formulas), are_summed, first.kind == "growth", first.factors[0] > 0

    chosen: dict[Place, Formula] = {}
    for formulas in sorted(patterns.values(), key=merit):
        if digits(formulas) >= _TELLING - 1:
            chosen |= {formula.target: formula for formula in formulas}
    return list(chosen.values())


def _pairs_near(
    place: Place, amounts: Mapping[Place, float]
) -> Iterator[tuple[object, Place, Place]]:
    """Yield the pairs of cells that a rate may be of, each with a key that its neighbours share."""
    row, column = place
    in_row = [x for x in amounts if x[0] == row and x != place]
    for a, b in permutations(in_row, 2):
        yield ("along", column, a[1], b[1]), a, b
    for a, b in permutations([x for x in amounts if x[1] == column and x != place], 2):
        yield ("down", row, a[0], b[0]), a, b
    for a, b in product(in_row, amounts):  # A share of the total of another column.
        if a[1] == b[1]:
            yield ("share", column, b), a, b


def _repeats(cells: Mapping[Place, Cell]) -> Iterator[tuple[Place, Place]]:
    """Yield pairs of cells with one figure, such as a closing balance and the next opening one."""
    first_with: dict[tuple[Decimal, bool], Place] = {}
    for place, cell in cells.items():
        first = first_with.setdefault((abs(cell.value), cell.is_percentage), place)
        if first != place and significant_digits(cell.value) >= _TELLING - 1:
            yield first, place
