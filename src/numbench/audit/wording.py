"""The words and sentences in which an audit is told, in the terminal and on its page."""

from collections.abc import Iterator, Mapping

from numbench.audit.causes import FEWEST_TEXTS, FOLLOWING
from numbench.audit.results import Audit, CauseResult, FollowingResult, results_by_cause

# What each arm changes.
ARMS = {
    "num": "nothing",
    "again": "nothing: the model is asked a second time",
    "shuffle": "the numbers are shuffled among the texts",
    "value": "the last digit moves by one",
    "size": "digits are added in front, or all but the last removed",
    "format": "the same value is spelt another way",
    "delete": "the numbers are deleted",
    "delete_words": "as many other words are deleted",
    "mask": "the numbers become <NUM>",
    "words": "as many other words become <NUM>",
    "order": "the numbers are multiplied alike, which keeps their order",
    "exchange": "the numbers change places, or are other texts'",
}
CAUSE_NAMES = {
    "presence": "presence",
    "size": "size",
    "format": "format",
    "value": "exact value",
    "shuffle": "shuffling",
    "order": "values in the same order",
}
# What each cause changes, as it is said after "when".
WHEN = {
    "presence": "the numbers are deleted",
    "size": "the numbers are made far larger or smaller",
    "format": "the numbers are spelt another way",
    "value": "the numbers' last digits move by one",
    "shuffle": "the numbers are shuffled among the texts",
    "order": "the numbers change but keep their order",
}
WHETHER_IT_MATTERS = {"leans": "matters", "does_not_lean": "does not", "inconclusive": "unclear"}
AGAINST_CAPTION = (
    "Answers changed, in points above the control, on the same rewrites. The change is paired, "
    "with its 95% interval. Below 0, the new model leans less."
)
_OPENINGS_OF_OLD = {
    "leans": " leans on numbers",
    "does_not_lean": " does not lean on numbers",
    "inconclusive": " may or may not lean on numbers",
}
_OPENINGS = {
    "leans": "The model leans on numbers",
    "does_not_lean": "The model does not lean on numbers",
    "inconclusive": "It is not clear whether the model leans on numbers",
}


def verdict_sentence(audit: Audit) -> str:
    """Say the verdict, with the figure that it rests on."""
    opening, causes = _OPENINGS[audit.verdict], results_by_cause(audit)
    holding = f"{audit.n_with_numbers:,} of the {audit.n:,} texts hold one"
    if (distinct := max(found["n_asked"] for found in causes.values())) < FEWEST_TEXTS:
        return f"{opening}: {holding}, {distinct:,} are distinct, and {FEWEST_TEXTS} are needed."
    effect = f"{audit.effect:.1f} points (95% interval {_ends(audit.low, audit.high)})"
    margin = f"{holding}, and the margin is {audit.margin:g}."
    if audit.doubt:
        return f"{opening}: {_doubt_sentences(audit)} {margin}"
    if not (cause := audit.cause):
        return (
            f"{opening}: no rewrite is shown to change its answers by the margin or more. The one "
            f"that may change most changes {effect} more than its control. {margin}"
        )
    control = "as many other words are" if cause == "presence" else "it is simply asked twice"
    return (
        f"{opening}: when {WHEN[cause]}, the share of answers that change is {effect} higher "
        f"than when {control}.{_help_or_harm(causes[cause])} {margin}"
    )


def explanation(audit: Audit) -> list[str]:
    """Return the sentences that follow the verdict: what matters, and how the audit was run."""
    return [aspects_sentence(audit), *_notes(audit)]


def aspects_sentence(audit: Audit) -> str:
    """Say what about the numbers matters, the largest effect first, on all texts and by class."""
    if audit.numbers_decide:
        return (
            "The numbers are taken to decide the answer, so it must stay when they keep their "
            "order, and follow when they are exchanged. If they should not matter at all, give "
            "--no-numbers-decide."
        )
    sentences = []
    if overall := _list_what_matters(audit.aspects):
        sentences.append(f"What matters about the numbers is their {overall}.")
    for label, found in audit.classes.items():
        if in_class := _list_what_matters(found["aspects"]):
            sentences.append(f"For {label}: their {in_class}.")
    if not sentences:
        return "Their presence, size, format and exact value are not shown to matter."
    return " ".join(sentences)


def arms_caption(audit: Audit) -> str:
    """Return the caption of the table of each arm's accuracy and changed answers."""
    caption = "Of the texts that hold a number and were asked. Changed counts the distinct texts "
    caption += "whose answer changed at any try."
    if not audit.numbers_decide:
        caption += " All but mask and words count towards the verdict."
    if audit.accuracy is not None:
        caption += (
            " Accuracy is in percent, with 95% intervals. On all the texts as they are, it is "
        )
        caption += f"{audit.accuracy:.1f}."
    return caption


def aspects_caption(audit: Audit) -> str:
    """Return the caption of the table of each cause's effect."""
    caption = "In points above the control, with 95% intervals. The control is asking twice"
    if not audit.numbers_decide:
        caption += (
            " or, for presence, deleting other words. For size and exact value, a text counts if "
            "either direction changes its answer"
        )
    caption += ". The rows for all texts decide the verdict."
    if audit.classes:
        classes = "first answers" if audit.accuracy is None else "true labels"
        caption += f" Classes are the {classes}."
    return caption


def titled_results(audit: Audit) -> Iterator[tuple[str, dict[str, CauseResult]]]:
    """Yield a title and the results by their causes' names: for all texts, then for each class."""
    groups = [("all", audit.n_with_numbers, results_by_cause(audit))]
    for label, found in audit.classes.items():
        groups.append((label, found["n_with_numbers"], results_by_cause(found)))
    for name, size, causes in groups:
        if named := {CAUSE_NAMES[x]: found for x, found in causes.items() if found["n_asked"]}:
            yield f"{name} ({size:,})", named


def changes_heading(arm: str, cause: CauseResult | None) -> str:
    """Return the heading over the texts whose answer an arm changed. `cause` is what it tests."""
    what = ARMS[arm].removeprefix("nothing: ")
    if cause:
        return f"When {what} ({arm}): an effect of {cause['effect']:z.1f} points"
    if arm in FOLLOWING:
        return f"When {what} ({arm}, where the answer should change)"
    return f"When {what} ({arm}, which does not decide the verdict by itself)"


def changes_caption(audit: Audit, arm: str, cause: CauseResult | None, shown: int) -> str:
    """Give the counts behind an arm's effect, and say which of its texts are listed."""
    sentences, distinct = [], audit.arms[arm]["n_changed"]
    if cause:
        tries = ", on average over the tries," if arm in ("shuffle", "order") else ","
        sentences.append(
            f"The answer changes for {cause['changed']:,.10g} of {cause['counted']:,} texts{tries} "
            f"and for {cause['changed_in_control']:,.10g} in the control."
        )
    if not cause or distinct != cause["changed"]:
        sentences.append(f"Distinct texts whose answer changed at any try: {distinct:,}.")
    if shown < distinct:
        sentences.append(f"The first {shown} are shown, and --json has more.")
    return " ".join(sentences)


def _notes(audit: Audit) -> Iterator[str]:
    """Yield what a reader should know of how the audit was run, and of any old model."""
    if audit.tolerance is not None:
        yield f"A score has changed if it moved by more than {audit.tolerance:.3g}."
    if audit.follows and audit.follows["is_shown"]:
        yield f"Its answers follow the numbers: exchanging them {_exchange_effect(audit.follows)}."
    if audit.stopped_early:
        yield (
            "It stopped once the verdict was clear, so a rewrite's figures can rest on a sample. "
            "--full asks every one."
        )
    if old := audit.against:
        yield f"The old model{_OPENINGS_OF_OLD[old['verdict']]}."
        if old["accuracy_change"] is not None:
            ends = _ends(old["accuracy_change_low"], old["accuracy_change_high"])
            # From the figures as they are shown, which a reader can subtract.
            before, after = (round(x or 0, 1) for x in (old["accuracy"], audit.accuracy))
            yield (
                f"Accuracy goes from {before} to {after}: a change of "
                f"{after - before:z.1f} points (95% interval {ends})."
            )


def _doubt_sentences(audit: Audit) -> str:
    """Say why answers that stay the same do not clear the model, and what to do about it."""
    if audit.doubt == "unanswered":
        return (
            "too many of its replies hold no answer, and those texts could hide a leaning. Have "
            "the prompt ask for the answer alone, or give the model more room with --max-tokens."
        )
    if audit.doubt == "one_answer":
        return (
            "every reply reads as the same answer, which may be no answer at all. Have the prompt "
            "ask for the answer alone, and use texts that call for different answers."
        )
    assert audit.follows is not None
    return (
        "it may be blind to them, although they should decide its answers. Exchanging them "
        f"{_exchange_effect(audit.follows)}."
    )


def _exchange_effect(follows: FollowingResult) -> str:
    return (
        f"changes {follows['effect']:z.1f} points more answers (95% interval "
        f"{_ends(follows['low'], follows['high'])}) than asking twice"
    )


def _help_or_harm(found: CauseResult) -> str:
    """Say whether a cause's changed answers cost accuracy or gain it, if there are labels."""
    lost = found["accuracy_lost"]
    low, high = found["accuracy_lost_low"], found["accuracy_lost_high"]
    if lost is None or low is None or high is None:
        return ""
    if low > 0:
        return f" That costs {lost:.1f} points of accuracy ({_ends(low, high)})."
    if high < 0:
        return (
            f" That gains {-lost:.1f} points of accuracy ({_ends(-high, -low)}), so the leaning "
            "does harm."
        )
    return " Its accuracy is not shown to change: the gains and losses are about level."


def _list_what_matters(aspects: Mapping[str, CauseResult]) -> str:
    """Name the causes that the model leans on, the largest first, as in `size and format`."""
    leaning = [cause for cause, found in aspects.items() if found["verdict"] == "leans"]
    leaning.sort(key=lambda cause: -(aspects[cause]["effect"] or 0))
    names = [CAUSE_NAMES[cause] for cause in leaning]
    if len(names) < 2:
        return "".join(names)
    return f"{', '.join(names[:-1])} and {names[-1]}"


def _ends(low: float | None, high: float | None) -> str:
    return f"{low:z.1f} to {high:z.1f}"
