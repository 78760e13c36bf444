"""Verdicts as a table, and in sentences."""

from collections import Counter
from typing import Any

from numbench.config.claims import BEYOND, FEWEST_GROUPS, LEVEL_WITHIN, MARGIN
from numbench.config.decoder_cells import DECODERS, Trial
from numbench.config.params import STUDIES
from numbench.report.audit import WHEN
from numbench.report.captions import describe_encoders, warn_out_of_date
from numbench.report.decoder_words import (
    changes_of,
    method_in_words,
    trial_in_words,
    was_read_the_old_way,
)
from numbench.report.old_reader import OLD_READER, explain_old_reader
from numbench.report.results import OUT_OF_DATE, Results
from numbench.report.table import Entry, Figure, Name, PValue, Table, decimals_of
from numbench.report.words import cell_in_words, corpus_name, listed, metric_in_words

Verdict = dict[str, Any]  # An entry of claims.json.

WHAT_LEVEL_IS = (
    f"Two rates are level if the 90% interval of their difference is within {LEVEL_WITHIN:g} "
    "points of 0."
)
_AUDITS = (
    "Leaning on numbers is judged as an audit judges it: one model, on the test texts that hold a "
    f"number, with a margin of {MARGIN:g} point. Its effect is the share of answers that the "
    "named rewrite changes, and is corrected for the five rewrites."
)
_AUDIT_OUTCOMES = {"leans": "leans", "does_not_lean": "does not lean", "inconclusive": "undecided"}
_NOT_IN_POINTS = ("mdae", "mdape", "lmae", "lmae_large", "log_error")
_MOST_NAMED = 6


def with_staleness(results: Results, verdict: Verdict) -> Verdict:
    """Add `out_of_date` and `old_reader` to a verdict that rests on such a cell."""
    setting, names = verdict["setting"], (verdict["model"], verdict["reference"])
    if setting["study"] == DECODERS:
        trial = trial_of(verdict)
        marks = {
            "out_of_date": any(changes_of(results, trial, name) for name in names),
            "old_reader": any(was_read_the_old_way(trial, name) for name in names),
        }
    else:
        cells = results.cells(setting["study"], setting["corpus"])
        marks = {"out_of_date": any(results.changes(x) for x in cells if x.name in names)}
    return verdict | {mark: True for mark, holds in marks.items() if holds}


def mark_old_reader(results: Results, verdicts: list[Verdict]) -> str:
    """The part of an answer that says how many of its tasks the old reader graded, if any."""
    places = {place_of(results, x) for x in verdicts}
    old = {place_of(results, x) for x in verdicts if "old_reader" in x}
    if not old:
        return ""
    return f"; {OLD_READER}" + (f" on {len(old)} of {len(places)} tasks" if old < places else "")


def answer_of(verdict: Verdict) -> str:
    """A verdict on its claim, or `level`, which is an answer too and so told from the undecided."""
    return "level" if verdict.get("outcome") == "level" else verdict["verdict"]


def trial_of(verdict: Verdict) -> Trial:
    return Trial(verdict["setting"]["task"], verdict["setting"]["test"])


def place_of(results: Results, verdict: Verdict) -> Name:
    """The corpus or the task that a verdict is on."""
    setting = verdict["setting"]
    if setting["study"] == DECODERS:
        return Name(setting["corpus"], trial_in_words(results, trial_of(verdict)))
    return corpus_name(results, setting["study"], setting["corpus"])


def difference_of(verdict: Verdict) -> Figure:
    return Figure(
        verdict["effect"], verdict["low"], verdict["high"], decimals_of(verdict["metric"])
    )


def unit_of(verdict: Verdict) -> str:
    return "" if verdict["metric"] in _NOT_IN_POINTS else " points"


def in_brackets(verdict: Verdict) -> str:
    """A verdict's difference with its interval, as it ends a sentence."""
    difference = difference_of(verdict)
    notes = [f"a difference of {difference.show(difference.value)}{unit_of(verdict)}"]
    if ends := difference.interval:
        notes.append(f"95% interval {' to '.join(ends)}")
    excludes_zero = (verdict["low"] or 0) * (verdict["high"] or 0) > 0
    if answer_of(verdict) == "inconclusive" and excludes_zero:
        notes.append("not enough for a verdict")
    if verdict.get("out_of_date"):
        notes.append(OUT_OF_DATE)
    if verdict.get("old_reader"):
        notes.append(OLD_READER)
    return f"({'; '.join(notes)})"


def tally(results: Results, verdicts: list[Verdict], yes: str = "yes", no: str = "no") -> str:
    """Say where the answer is which, and by how much. Many tests are only counted."""
    places = [place_of(results, verdict).words for verdict in verdicts]
    is_named = len({*places}) == len(places) <= _MOST_NAMED
    counts, parts = Counter(map(answer_of, verdicts)), []
    words = {"supported": yes, "contradicted": no, "level": "level", "inconclusive": "undecided"}
    for key, word in words.items():
        if counts[key] and is_named:
            pairs = zip(places, verdicts, strict=True)
            parts.append(f"{word} on {listed(x + _by(y) for x, y in pairs if answer_of(y) == key)}")
        elif counts[key]:
            of_all = "all" if counts[key] == len(verdicts) else f"{counts[key]} of"
            parts.append(f"{word} in {of_all} {len(verdicts)} tests")
    return "; ".join(parts)


def as_sentence(text: str, verdicts: list[Verdict]) -> str:
    """Give an answer a capital, and end it with the seeds that it rests on."""
    seeds = sorted({verdict["setting"]["seeds"] for verdict in verdicts})
    runs = "at one seed" if seeds == [1] else f"over {' or '.join(map(str, seeds))} seeds"
    if 1 in seeds and not all(map(_is_of_one_model, verdicts)):
        subject = ", which" if seeds == [1] else ", and one seed"
        runs += f"{subject} compares two models and not two methods"
    return f"{text[0].upper()}{text[1:]}; {runs}."


def verdicts_table(results: Results, verdicts: list[Verdict], name: str = "claims") -> Table:
    """A row for each verdict. What was found stands before what that means for the claim."""
    rows: list[list[Entry]] = [
        [
            verdict["claim"],
            place_of(results, verdict),
            _comparison(results, verdict),
            _AUDIT_OUTCOMES[verdict["audit"]] if "audit" in verdict else verdict["outcome"],
            difference_of(verdict),
            PValue(verdict["p_adjusted"]),
            verdict["verdict"],
        ]
        for verdict in verdicts
    ]
    studies = [x for x in STUDIES if any(verdict["setting"]["study"] == x for verdict in verdicts)]
    caption = [
        "The outcome says how the first of the two did. The effect is its figure minus the "
        "second's, with the paired 95% interval. A verdict needs p below 0.05 after Holm's "
        "correction for all the tests of the same two methods, and holds only for the model and "
        "the data that were run.",
        f"{WHAT_LEVEL_IS} Undecided does not mean equal.",
        _AUDITS if any("audit" in verdict for verdict in verdicts) else "",
        describe_encoders(results, *studies) if studies else "",
    ]
    header = ["claim", "corpus", "comparison", "outcome", "effect", "corrected p"]
    header.append(Name("verdict", "the claim is"))
    warning = warn_out_of_date(results, results.cells_in(*studies))
    warning += explain_old_reader("old_reader" in verdict for verdict in verdicts)
    return Table(name, "Verdicts", " ".join(filter(None, caption)) + warning, header, rows)


def _is_of_one_model(verdict: Verdict) -> bool:
    """Whether it is on one model's answers to two kinds of text, and so compares no methods."""
    return "audit" in verdict or verdict["claim"] == BEYOND


def _by(verdict: Verdict) -> str:
    if verdict["verdict"] == "inconclusive" or verdict["effect"] is None or "audit" in verdict:
        return ""
    unit = " in median error" if verdict["metric"] == "mdae" else unit_of(verdict)
    return f" by {difference_of(verdict).show(abs(verdict['effect']))}{unit}"


def _comparison(results: Results, verdict: Verdict) -> Name:
    model, reference, metric = (verdict[key] for key in ("model", "reference", "metric"))
    setting = verdict["setting"]
    if setting["study"] == DECODERS:
        words = {name: method_in_words(name) for name in (model, reference)}
    else:
        cells = results.cells(setting["study"], setting["corpus"])
        words = {cell.name: cell_in_words(results, cell, " and ") for cell in cells}
    notes = f"; only {verdict['groups']} passages" if verdict["groups"] < FEWEST_GROUPS else ""
    if "audit" in verdict and len(verdict["rewrites"]) == 1:
        notes += "; no other rewrite was stored"
    if verdict.get("out_of_date"):
        notes += f" ({OUT_OF_DATE})"
    if verdict.get("old_reader"):
        notes += f" ({OLD_READER})"
    if "audit" in verdict:
        told = f"{words[model]}, when {WHEN[reference]}"
        return Name(f"answers changed: {model}, {reference}{notes}", f"{told}{notes}")
    told = f"{metric_in_words(metric)}: {words[model]} against {words[reference]}"
    return Name(f"{metric}: {model} vs {reference}{notes}", told + notes)
