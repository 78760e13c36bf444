"""Answer a question from the verdicts on it, in one sentence that quotes one of them."""

from collections.abc import Sequence

from numbench.report.findings import Finding
from numbench.report.results import Workspace
from numbench.report.verdicts import anchor_of, cells_of, difference_of, marks_of, place_of
from numbench.report.words import in_letters, listed
from numbench.runs.claims import NOT_LEARNT, Verdict
from numbench.scoring.gradings import label_of

_NOT_IN_POINTS = ("mdae", "mdape", "lmae", "log_error", "median_relative_error")
_MOST_NAMED = 3  # More tests than that are counted.


def answer_from(
    workspace: Workspace,
    question: str,
    verdicts: Sequence[Verdict],
    no: str = "no, it is worse",
    remark: str = "",
) -> Finding:
    """Say where the answer is which. The first verdict of the leading answer gives the figure.

    So pass the verdicts that deserve most trust first. `remark` is a further clause.
    """
    words = {
        "supported": "yes",
        "contradicted": no,
        "level": "level",
        NOT_LEARNT: NOT_LEARNT,
        "inconclusive": "undecided",
    }
    groups = {
        word: group
        for answer, word in words.items()
        if (group := [verdict for verdict in verdicts if verdict.answer == answer])
    }
    # The commonest decided answer leads, so that a lone yes does not stand for several noes.
    leading = max(groups, key=lambda word: (word in ("yes", no), len(groups[word])))
    quoted, places = groups[leading][0], {place_of(workspace, x).words for x in verdicts}
    are_named = len(places) == len(verdicts) <= _MOST_NAMED
    clauses = []
    for word in dict.fromkeys([leading, *groups]):
        first, *others = (place_of(workspace, verdict).words for verdict in groups[word])
        count = in_letters(len(groups[word]))
        if word != leading:
            where = f"on {listed([first, *others])}" if are_named else f"in {count}"
        elif are_named:
            where = f"on {first}, {how_much(quoted)}"
            where += f", and on {listed(others)}" if others else ""
        else:
            where = f"in {_share(len(groups[word]), len(verdicts))}, {how_much(quoted)} on {first}"
        clauses.append(f"{word} {where}")
    answer = as_sentence(workspace, "; ".join(filter(None, [*clauses, remark])), verdicts)
    return Finding(question, answer, anchor_of(quoted))


def how_much(verdict: Verdict) -> str:
    """Give a verdict's difference as its table shows it. Where neither side won, say which way."""
    shown = difference_of(verdict).shown
    size = shown.removeprefix("-")
    is_in_points = not verdict.metric.startswith(_NOT_IN_POINTS)
    unit = "points" if is_in_points else f"in {label_of(verdict.metric).words}"
    if not verdict.audit and verdict.outcome in ("better", "worse"):
        return f"by {size} {unit}"
    if verdict.audit or not any(digit in size for digit in "123456789"):
        return f"with a difference of {shown} {unit}"
    way = "lower" if shown.startswith("-") else "higher"
    return f"coming out {size} {unit} {way}" if is_in_points else f"coming out {size} {way} {unit}"


def as_sentence(workspace: Workspace, text: str, verdicts: Sequence[Verdict]) -> str:
    """Give an answer a capital, and end it with the seeds that it rests on and with any marks."""
    seeds = sorted({verdict.setting.seeds for verdict in verdicts})
    runs = "at one seed" if seeds == [1] else f"over {' or '.join(map(in_letters, seeds))} seeds"
    if 1 in seeds and not all(_is_of_one_model(workspace, verdict) for verdict in verdicts):
        subject = ", which" if seeds == [1] else ", and one seed"
        runs += f"{subject} compares two models and not two methods"
    return f"{text[0].upper()}{text[1:]}; {runs}{marks_of(*verdicts)}."


def _share(count: int, total: int) -> str:
    if count == total:
        return "both tests" if total == 2 else f"all {in_letters(total)} tests"
    return f"{in_letters(count)} of {in_letters(total)} tests"


def _is_of_one_model(workspace: Workspace, verdict: Verdict) -> bool:
    """Say whether a verdict is on one model's answers to two kinds of text."""
    return len({cell.output for cell in cells_of(workspace, verdict)}) == 1
