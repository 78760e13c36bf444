"""What probes found, as sentences and tables: for a terminal, one model's page, and a study."""

from collections.abc import Iterator, Mapping

from numbench.io.records import Metrics
from numbench.probes.examples import PROBES
from numbench.probes.tokens import LENGTHS, NOTATIONS, TokenFacts
from numbench.report.table import Entry, Figure, Table, figure_of
from numbench.report.verdicts import WHAT_LEVEL_IS
from numbench.report.words import listed

PROBE_WORDS = {
    "size": "a number's size",
    "digits": "a number's digits",
    "larger": "the larger of two",
    "sum": "the digits of a sum",
}
VERDICT_WORDS = {
    "holds_more": "holds more than it says",
    "like_control": "says less, and holds no more than random weights",
    "says_more": "says more than the probe reads",
    "level": "level",
    "undecided": "undecided",
}
LIMIT = "A probe shows that something can be read from a layer, and not that the model uses it."
_READ = {
    "size": "a number's size, to within a tenth,",
    "digits": "a number's digits",
    "larger": "which of two numbers is larger",
    "sum": "the digits of a sum",
}
_CONCLUSIONS = {
    "holds_more": "It holds more than it says",
    "like_control": "It says less than the probe reads, but random weights may hold as much",
    "says_more": "It says more than a linear probe can read at the end of the question",
    "level": "What it holds and what it says are level",
    "undecided": "What it holds cannot be told from what it says",
}
_QUESTIONS = {
    "larger": "Asked which of two numbers is larger, the model gets {:.0f}% right",
    "sum": "Asked for a sum, the model gets {:.0f}% of the digits right",
}
_NOTATION_WORDS = {
    "whole": "whole",
    "separators": "with separators",
    "decimal": "with two decimals",
}
GAPS = "probes_said"
_SHOWN_LENGTH = 6


def summary_sentence(metrics: Metrics) -> str:
    """Name what the layers hold better than random weights do."""
    held = [PROBE_WORDS[x] for x in PROBES if metrics[f"{x}_against_control"] == "better"]
    if not held:
        return "Nothing is read from its layers better than from random weights."
    return f"A probe reads these better from its layers than from random weights: {listed(held)}."


def token_sentences(tokens: TokenFacts) -> Iterator[str]:
    whole, at = tokens["notations"]["whole"], LENGTHS.index(_SHOWN_LENGTH)
    count = f"{whole['tokens'][at]:.1f}".removesuffix(".0")
    yield (
        f"A number of {_SHOWN_LENGTH} digits takes {count} token{'' if count == '1' else 's'}, as "
        f"in {_joined(whole['examples'][at])}."
    )
    if (share := whole["lined_up"]) is not None:
        yield f"Two numbers of unequal length are cut at the same place values {_how_often(share)}."
    sign, currency = (_how_often(tokens["alike_after"][key]) for key in ("sign", "currency"))
    if sign == currency:
        yield f"After a sign or a currency mark, a number is split as after a space {sign}."
    else:
        yield f"After a sign, a number is split as after a space {sign}, and after a $ {currency}."


def probe_sentences(metrics: Metrics) -> Iterator[str]:
    for name in PROBES:
        control = f"{metrics[f'{name}_control']:.0f}%"
        if metrics[f"{name}_against_control"] == "better":
            beside = f"against {control} with random weights"
        else:
            beside = f"which is not shown to beat random weights, at {control}"
        yield (
            f"A linear probe reads {_READ[name]} {metrics[name]:.0f}% of the time from layer "
            f"{metrics[f'{name}_layer']} of {metrics['layers']}, {beside}. With one digit more "
            f"than it was fitted on, it reads {metrics[f'{name}_beyond']:.0f}%."
        )


def gap_sentences(metrics: Metrics) -> Iterator[str]:
    for name, asked in _QUESTIONS.items():
        if verdict := metrics.get(f"{name}_verdict"):
            gap, low, high = (metrics[f"{name}_gap{end}"] for end in ("", "_low", "_high"))
            yield (
                f"{asked.format(metrics[f'{name}_answered'])}, and the probe {metrics[name]:.0f}%. "
                f"{_CONCLUSIONS[verdict]} (a gap of {gap:.1f} points; 95% interval {low:.1f} to "
                f"{high:.1f})."
            )


def layers_table(models: Mapping[str, Metrics], digits: int) -> Table:
    """Make a row for each model and probe, at the layer that did best on validation."""
    rows: list[list[Entry]] = [
        [
            model,
            PROBE_WORDS[name],
            f"{metrics[f'{name}_layer']} of {metrics['layers']}",
            figure_of(metrics, name, mark=_mark_of(metrics, name)),
            figure_of(metrics, f"{name}_control"),
            figure_of(metrics, f"{name}_beyond"),
            _by_place(metrics, name, digits),
        ]
        for model, metrics in models.items()
        for name in PROBES
    ]
    caption = (
        f"How often a linear probe is right, in percent with 95% intervals, on generated {digits}-"
        "digit numbers that it was not fitted on. A size is right within a tenth. The control is "
        "the same architecture with random weights, at its own best layer; better and worse are "
        f"the outcomes against it, after Holm's correction. Beyond is on {digits + 1}-digit "
        f"numbers. Layer 0 is the embeddings. {LIMIT}"
    )
    header = ["model", "what is read", "layer", "probe", "control", "beyond", "from the units up"]
    return _table("probes_layers", "What the best layer holds", caption, header, rows, models)


def gap_of(metrics: Metrics, probe: str) -> Figure:
    """Return a probe's lead over the model's own answers."""
    gap = Figure(*(metrics[f"{probe}_gap{end}"] for end in ("", "_low", "_high")))
    return gap.between(metrics[probe], metrics[f"{probe}_answered"])


def gaps_table(models: Mapping[str, Metrics]) -> Table:
    """Make a row for each question that a model was asked too."""
    rows: list[list[Entry]] = [
        [
            model,
            PROBE_WORDS[name],
            *(figure_of(metrics, name + key) for key in ("", "_answered")),
            gap_of(metrics, name),
            VERDICT_WORDS[metrics[f"{name}_verdict"]],
        ]
        for model, metrics in models.items()
        for name in PROBES
        if f"{name}_verdict" in metrics
    ]
    caption = (
        "The probe beside the model's own written answers to the same generated questions, in "
        "percent with 95% intervals. A verdict needs a paired p below 0.05, after Holm's "
        f"correction for a model's questions. {WHAT_LEVEL_IS}"
    )
    header = ["model", "what is read", "held", "said", "gap", "verdict"]
    return _table(GAPS, "Held and said", caption, header, rows, models)


def splits_table(tokens: TokenFacts) -> Table:
    """Show how one model splits a number of each length and notation."""
    notations = [tokens["notations"][name] for name in NOTATIONS]
    rows: list[list[Entry]] = [
        [str(length), *(f"{_joined(x['examples'][at])} ({x['tokens'][at]:.1f})" for x in notations)]
        for at, length in enumerate(LENGTHS)
    ]
    rows.append(["lined up, %", *(Figure(x["lined_up"]).show(x["lined_up"]) for x in notations)])
    caption = (
        "One number of each length, and in brackets the mean tokens of 100. Lined up: the pairs of "
        "unequal length, of 4 to 9 digits, that are cut at the same place values."
    )
    header = ["digits", *(_NOTATION_WORDS[name] for name in NOTATIONS)]
    return Table("splits", "How numbers are split", caption, header, rows)


def tokens_table(models: Mapping[str, TokenFacts]) -> Table:
    """Make a row for each model's tokens."""
    at = LENGTHS.index(_SHOWN_LENGTH)
    rows: list[list[Entry]] = [
        [
            model,
            _joined(tokens["notations"]["whole"]["examples"][at]),
            Figure(tokens["notations"]["whole"]["tokens"][at]),
            *(Figure(tokens["notations"][name]["lined_up"]) for name in ("whole", "separators")),
            *(Figure(tokens["alike_after"][key]) for key in ("sign", "currency")),
        ]
        for model, tokens in models.items()
    ]
    caption = (
        f"Tokens: the mean for a generated number of {_SHOWN_LENGTH} digits. Lined up: the "
        "percentage of pairs of unequal length that are cut at the same place values, without "
        "and with thousands separators. Alike: the percentage that are split as after a space."
    )
    header = ["model", "example", "tokens", "lined up", "with separators"]
    header += ["alike after -", "alike after $"]
    return Table("probes_tokens", "How numbers are split", caption, header, rows)


def _table(
    name: str,
    title: str,
    caption: str,
    header: list[str],
    rows: list[list[Entry]],
    models: Mapping[str, Metrics],
) -> Table:
    """Leave out the column of models where the only one has no name, as on its own page."""
    first = 1 if list(models) == [""] else 0
    rows = [row[first:] for row in rows]
    return Table(name, title, caption, header[first:], rows)


def _mark_of(metrics: Metrics, probe: str) -> str:
    outcome = metrics[f"{probe}_against_control"]
    return "" if outcome == "undecided" else outcome


def _by_place(metrics: Metrics, probe: str, digits: int) -> str:
    keys = (f"{probe}_place_{place}" for place in range(1, digits + 1))
    return ", ".join(f"{metrics[key]:.0f}" for key in keys if key in metrics)


def _how_often(share: float) -> str:
    return "every time" if share == 100 else f"{min(share, 99):.0f}% of the time"


def _joined(pieces: list[str]) -> str:
    return "|".join(pieces)
