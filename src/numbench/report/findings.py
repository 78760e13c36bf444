"""A workspace's findings, as a few lines of Markdown. The README quotes them."""

from collections.abc import Iterable
from typing import Any

from numbench.config.claims import HYBRID_GAINS, OURS
from numbench.config.params import STUDIES
from numbench.io.escaping import escape_markdown
from numbench.report.agreement import HIGHER, LEVEL, LOWER, agreements
from numbench.report.captions import encoder_name, list_out_of_date
from numbench.report.results import Results

Claims = list[dict[str, Any]]

_READINGS = {
    LEVEL: "Figures that we reproduce",
    HIGHER: "Ours are higher",
    LOWER: "Ours are lower",
}
_VERDICTS = {
    "supported": "Claims that hold",
    "contradicted": "Claims that do not",
    "inconclusive": "Claims not shown either way",
}


def findings(results: Results, claims: Claims) -> str:
    """The findings as a Markdown list. A line with nothing to report is left out."""
    compared = list(agreements(results))
    theirs = [claim for claim in claims if claim["source"] != OURS]
    out_of_date = list_out_of_date(results, results.cells_in(*STUDIES))
    lines = {
        **{
            lead: _grouped(
                (agreement.title, agreement.cell)
                for agreement in compared
                if agreement.reading == reading
            )
            for reading, lead in _READINGS.items()
        },
        **{
            lead: _grouped(
                (claim["claim"], _setting(results, claim))
                for claim in theirs
                if claim["verdict"] == verdict
            )
            for verdict, lead in _VERDICTS.items()
        },
        "What our hybrid gains": _hybrid_gains(results, claims),
        "Not run": _not_run(results),
        "Out of date": f"{out_of_date}." if out_of_date else "",
    }
    return "".join(
        f"- **{lead}.** {escape_markdown(text)}\n" for lead, text in lines.items() if text
    )


def _grouped(pairs: Iterable[tuple[str, str]]) -> str:
    groups: dict[str, list[str]] = {}
    for head, member in pairs:
        groups.setdefault(head, []).append(member)
    return " ".join(f"{head}: {', '.join(members)}." for head, members in groups.items())


def _setting(results: Results, claim: dict[str, Any]) -> str:
    study, corpus, encoder = (claim["setting"][key] for key in ("study", "corpus", "encoder"))
    has_several = len(getattr(results.params, study).encoders) > 1
    return results.marked_title(study, corpus) + f" with {encoder}" * has_several


def _hybrid_gains(results: Results, claims: Claims) -> str:
    """A sentence with the hybrid's gain in hit@1 on each corpus."""
    gains = [
        f"{claim['effect']:+.1f} [{claim['low']:.1f}, {claim['high']:.1f}] on "
        + _setting(results, claim)
        + f", which is {claim['verdict']}" * (claim["verdict"] == "inconclusive")
        for claim in claims
        if claim["claim"] == HYBRID_GAINS
    ]
    if not gains:
        return ""
    encoders = ", ".join(
        encoder_name(results, "prediction", alias) for alias in results.params.prediction.encoders
    )
    return f"Points of hit@1 over cel, with {encoders} and 95% intervals: {'; '.join(gains)}."


def _not_run(results: Results) -> str:
    missing = []
    for study in STUDIES:
        for corpus in results.corpora(study):
            cells = results.cells(study, corpus)
            models = [cell for cell in cells if not (cell.is_baseline or cell.is_median)]
            names = [cell.name for cell in models if not cell.has_been_run]
            names = ["every model"] if names and len(names) == len(models) else names
            missing += [(results.title(corpus), name) for name in names]
    return _grouped(missing)
