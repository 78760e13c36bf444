"""An audit in words and tables, for the terminal and for its page."""

from collections.abc import Iterator
from typing import Any

from numbench.config.claims import FEWEST_TEXTS
from numbench.report.table import Entry, Figure, Table, figure_of

Record = dict[str, Any]

ARMS = {
    "num": "nothing",
    "again": "nothing: the model is asked a second time",
    "shuffle": "the numbers are dealt out again among the texts",
    "value": "the last digit moves by one",
    "size": "digits are added in front, or all but the last removed",
    "format": "the same value is spelt another way",
    "delete": "the numbers are deleted",
    "delete_words": "as many other words are deleted",
    "mask": "the numbers become <NUM>",
    "words": "as many other words become <NUM>",
}
ASPECTS = {"presence": "presence", "size": "size", "format": "format", "value": "exact value"}
_READINGS = {"leans": "matters", "does_not_lean": "does not", "inconclusive": "unclear"}
_OPENINGS = {
    "leans": "The model leans on numbers",
    "does_not_lean": "The model does not lean on the numbers' values",
    "inconclusive": "It is not clear whether the model leans on numbers",
}


def verdict_sentence(audit: Record) -> str:
    """The verdict, with the figure that it rests on."""
    opening, count = _OPENINGS[audit["verdict"]], audit["n_with_numbers"]
    if audit["n_shuffled"] < FEWEST_TEXTS:
        return (
            f"{opening}: {count:,} of the {audit['n']:,} texts hold one, shuffling changes "
            f"{audit['n_shuffled']:,} distinct ones, and {FEWEST_TEXTS} are needed."
        )
    effect = (
        f"{audit['effect']:.1f} points (95% interval {audit['low']:.1f} to {audit['high']:.1f})"
    )
    if audit["measure"] == "accuracy_lost":
        effect = f"it loses {effect} of accuracy"
    else:
        effect = f"the share of answers that change is {effect} above that from asking twice"
    return (
        f"{opening}: when they are shuffled among the {count:,} of {audit['n']:,} texts that hold "
        f"one, {effect}. The margin is {audit['margin']:g}."
    )


def aspects_sentence(audit: Record) -> str:
    """What about the numbers matters, over all texts and for each class."""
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


def arms_table(audit: Record) -> Table:
    """Each arm's accuracy and share of changed answers."""
    keys = ["accuracy"] * (audit["accuracy"] is not None) + ["flipped"]
    header = ["arm", "what changes", *("answers changed" if x == "flipped" else x for x in keys)]
    rows: list[list[Entry]] = [
        [arm, ARMS[arm], *(figure_of(found, key, (arm, key) != ("num", "flipped")) for key in keys)]
        for arm, found in audit["arms"].items()
    ]
    caption = (
        f"In percent of the {audit['n_with_numbers']:,} texts that hold a number, with 95% "
        "intervals. Only shuffle decides the verdict."
    )
    if audit["accuracy"] is not None:
        caption += f" On all the texts as they are, accuracy is {audit['accuracy']:.1f}."
    return Table("arms", "Each arm", caption, header, rows)


def aspects_table(audit: Record) -> Table:
    """The effect of shuffling and of each aspect, on all texts and on each class."""
    rows: list[list[Entry]] = []
    for title, found in findings_by_class(audit):
        for name, finding in found.items():
            effect = Figure(finding["effect"], finding["low"], finding["high"])
            rows.append([title, name, effect, _READINGS[finding["verdict"]]])
    classes = "true labels" if audit["accuracy"] is not None else "first answers"
    caption = (
        f"{measure_name(audit).capitalize()}, with 95% intervals. Presence is delete against "
        f"delete_words, and size is size against value. Classes are the {classes}. These explain "
        "the verdict, and are not corrected for their number."
    )
    return Table(
        "aspects", "Which numbers matter", caption, ["texts", "of the numbers", "effect", ""], rows
    )


def findings_by_class(audit: Record) -> Iterator[tuple[str, dict[str, Record]]]:
    """All the texts with a number and then each class, with their findings by name."""
    for name, found in [("all", audit), *audit["classes"].items()]:
        aspects = {words: found["aspects"][key] for key, words in ASPECTS.items()}
        yield f"{name} ({found['n_with_numbers']:,})", {"shuffling": found, **aspects}


def measure_name(audit: Record) -> str:
    is_labelled = audit["measure"] == "accuracy_lost"
    return "points of accuracy lost" if is_labelled else "points of answers changed"


def changed_by_arm(audit: Record) -> dict[str, list[Record]]:
    """The texts whose answer changed, for each arm that has any."""
    by_arm: dict[str, list[Record]] = {}
    for change in audit["changed"]:
        by_arm.setdefault(change["arm"], []).append(change)
    return by_arm


def _that_matter(found: Record) -> str:
    names = [ASPECTS[key] for key, each in found["aspects"].items() if each["verdict"] == "leans"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
