"""An audit in words and tables, for the terminal and for its page."""

from collections.abc import Iterator

from numbench.config.claims import FEWEST_TEXTS
from numbench.io.records import Record
from numbench.report.table import Entry, Figure, Table, figure_of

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
CAUSES = {
    "presence": "presence",
    "size": "size",
    "format": "format",
    "value": "exact value",
    "shuffle": "shuffling",
    "order": "values in the same order",
}
WHEN = {
    "presence": "the numbers are deleted",
    "size": "the numbers are made far larger or smaller",
    "format": "the numbers are spelt another way",
    "value": "the numbers' last digits move by one",
    "shuffle": "the numbers are shuffled among the texts",
    "order": "the numbers change but keep their order",
}
_READINGS = {"leans": "matters", "does_not_lean": "does not", "inconclusive": "unclear"}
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


def verdict_sentence(audit: Record) -> str:
    """The verdict, with the figure that it rests on."""
    opening, count = _OPENINGS[audit["verdict"]], audit["n_with_numbers"]
    holding = f"{count:,} of the {audit['n']:,} texts hold one"
    if (distinct := max(found["n_asked"] for found in findings(audit).values())) < FEWEST_TEXTS:
        return f"{opening}: {holding}, {distinct:,} are distinct, and {FEWEST_TEXTS} are needed."
    effect = f"{audit['effect']:.1f} points (95% interval {_ends(audit['low'], audit['high'])})"
    margin = f"{holding}, and the margin is {audit['margin']:g}."
    if audit["doubt"]:
        return f"{opening}: {_doubt_sentences(audit)} {margin}"
    if not (cause := audit["cause"]):
        return (
            f"{opening}: no rewrite is shown to change its answers by the margin or more. The one "
            f"that may change most changes {effect} more than its control. {margin}"
        )
    control = "as many other words are" if cause == "presence" else "it is simply asked twice"
    return (
        f"{opening}: when {WHEN[cause]}, the share of answers that change is {effect} higher "
        f"than when {control}.{_help_or_harm(findings(audit)[cause])} {margin}"
    )


def aspects_sentence(audit: Record) -> str:
    """What about the numbers matters, the largest effect first, over all texts and by class."""
    if audit["numbers_decide"]:
        return (
            "The numbers are taken to decide the answer, so it must stay when they keep their "
            "order, and follow when they are exchanged. If they should not matter at all, give "
            "--no-numbers-decide."
        )
    sentences = []
    if overall := _that_matter(audit):
        sentences.append(f"What matters about the numbers is their {overall}.")
    for label, found in audit["classes"].items():
        if matter := _that_matter(found):
            sentences.append(f"For {label}: their {matter}.")
    return (
        " ".join(sentences)
        or "Their presence, size, format and exact value are not shown to matter."
    )


def notes(audit: Record) -> Iterator[str]:
    """What a reader should know of how the audit was run, and of any model it is set against."""
    if audit["tolerance"] is not None:
        yield f"A score has changed if it moved by more than {audit['tolerance']:.3g}."
    if (follows := audit["follows"]) and follows["is_shown"]:
        yield f"Its answers follow the numbers: exchanging them {_exchange_effect(follows)}."
    if audit["stopped_early"]:
        yield (
            "It stopped once the verdict was clear, so a rewrite's figures can rest on a sample. "
            "--full asks every one."
        )
    if old := audit["against"]:
        yield f"The old model{_OPENINGS_OF_OLD[old['verdict']]}."
        if old["accuracy_change"] is not None:
            ends = _ends(old["accuracy_change_low"], old["accuracy_change_high"])
            yield (
                f"Accuracy goes from {old['accuracy']:.1f} to {audit['accuracy']:.1f}: a change of "
                f"{old['accuracy_change']:z.1f} points (95% interval {ends})."
            )


def tables(audit: Record) -> list[Table]:
    """An audit's tables, with the comparison first if there is one."""
    compared = [_against_table(audit)] if audit["against"] else []
    return [*compared, _arms_table(audit), _aspects_table(audit)]


def findings(found: Record) -> dict[str, Record]:
    """The finding on each cause, from an audit or from one of its classes."""
    every = found["aspects"] | {"shuffle": found["shuffle"]}
    return {cause: every[cause] for cause in CAUSES if every.get(cause)}


def _against_table(audit: Record) -> Table:
    old = audit["against"]["leaning"]
    rows: list[list[Entry]] = [
        [CAUSES[x], Figure(old[x]["effect"]), Figure(new["effect"]), figure_of(old[x], "change")]
        for x, new in findings(audit).items()
    ]
    caption = (
        "Answers changed, in points above the control, on the same rewrites. The change is paired, "
        "with its 95% interval. Below 0, the new model leans less."
    )
    return Table(
        "against",
        "Against the old model",
        caption,
        ["of the numbers", "old", "new", "change"],
        rows,
    )


def _arms_table(audit: Record) -> Table:
    """Each arm's accuracy and share of changed answers."""
    keys = ["accuracy"] * (audit["accuracy"] is not None) + ["flipped"]
    header = [
        "arm",
        "what changes",
        "texts",
        *("answers changed" if x == "flipped" else x for x in keys),
    ]
    rows: list[list[Entry]] = [
        [
            arm,
            ARMS[arm],
            Figure(found["n"], decimals=0),
            *(figure_of(found, key, (arm, key) != ("num", "flipped")) for key in keys),
        ]
        for arm, found in audit["arms"].items()
    ]
    caption = "In percent of the texts that hold a number and were asked, with 95% intervals."
    if not audit["numbers_decide"]:
        caption += " All but mask and words count towards the verdict."
    if audit["accuracy"] is not None:
        caption += f" On all the texts as they are, accuracy is {audit['accuracy']:.1f}."
    return Table("arms", "Each arm", caption, header, rows)


def _aspects_table(audit: Record) -> Table:
    """The effect of each cause, on all texts and on each class."""
    is_labelled = audit["accuracy"] is not None
    rows: list[list[Entry]] = []
    for title, found in findings_by_class(audit):
        for name, finding in found.items():
            effect = Figure(finding["effect"], finding["low"], finding["high"])
            lost = [figure_of(finding, "accuracy_lost")] if is_labelled else []
            rows.append([title, name, effect, _READINGS[finding["verdict"]], *lost])
    caption = "In points above the control, with 95% intervals. The control is asking twice"
    if not audit["numbers_decide"]:
        caption += (
            " or, for presence, deleting other words. For size and exact value, a text counts if "
            "either direction changes its answer"
        )
    caption += ". The rows for all texts decide the verdict."
    if audit["classes"]:
        caption += f" Classes are the {'true labels' if is_labelled else 'first answers'}."
    header = ["texts", "of the numbers", "answers changed", ""]
    header += ["accuracy lost"] if is_labelled else []
    return Table("aspects", "Which numbers matter", caption, header, rows)


def findings_by_class(audit: Record) -> Iterator[tuple[str, dict[str, Record]]]:
    """All the texts with a number and then each class, with their findings by name."""
    for name, found in [("all", audit), *audit["classes"].items()]:
        if named := {CAUSES[x]: y for x, y in findings(found).items() if y["n_asked"]}:
            yield f"{name} ({found['n_with_numbers']:,})", named


def changed_by_arm(audit: Record) -> dict[str, list[Record]]:
    """The texts whose answer changed, for each arm that has any."""
    by_arm: dict[str, list[Record]] = {}
    for change in audit["changed"]:
        by_arm.setdefault(change["arm"], []).append(change)
    return by_arm


def _ends(low: float, high: float) -> str:
    return f"{low:z.1f} to {high:z.1f}"


def _doubt_sentences(audit: Record) -> str:
    """Why answers that stay the same do not clear the model, and what to do."""
    if audit["doubt"] == "unanswered":
        return (
            "too many of its replies hold no answer, and those texts could hide a leaning. Have "
            "the prompt ask for the answer alone, or give the model more room with --max-tokens."
        )
    if audit["doubt"] == "one_answer":
        return (
            "every reply reads as the same answer, which may be no answer at all. Have the prompt "
            "ask for the answer alone, and use texts that call for different answers."
        )
    return (
        "it may be blind to them, although they should decide its answers. Exchanging them "
        f"{_exchange_effect(audit['follows'])}."
    )


def _exchange_effect(follows: Record) -> str:
    return (
        f"changes {follows['effect']:z.1f} points more answers (95% interval "
        f"{_ends(follows['low'], follows['high'])}) than asking twice"
    )


def _help_or_harm(finding: Record) -> str:
    """What the labels say of a rewrite that changes answers."""
    lost, low, high = (finding[f"accuracy_lost{end}"] for end in ("", "_low", "_high"))
    if lost is None:
        return ""
    if low > 0:
        return f" That costs {lost:.1f} points of accuracy ({_ends(low, high)})."
    if high < 0:
        return (
            f" That gains {-lost:.1f} points of accuracy ({_ends(-high, -low)}), so the leaning "
            "does harm."
        )
    return " Its accuracy is not shown to change: the gains and losses are about level."


def _that_matter(found: Record) -> str:
    aspects = found["aspects"]
    leaning = [key for key, each in aspects.items() if each["verdict"] == "leans"]
    names = [CAUSES[key] for key in sorted(leaning, key=lambda key: -aspects[key]["effect"])]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
