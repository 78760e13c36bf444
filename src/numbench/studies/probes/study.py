"""The probes study: its checks, its scores, and its one claim."""

from collections.abc import Iterator

from numbench.config.params import require_existing, require_known
from numbench.io.errors import UserError
from numbench.io.files import write_text
from numbench.io.paths import PARAMS
from numbench.io.records import Metrics
from numbench.probes.scores import score_probes
from numbench.runs.claims import Claim, ClaimTest
from numbench.scoring.gradings.probes import SIZE_ERROR
from numbench.steps.own_code import watched_entry
from numbench.studies.probes import reporting
from numbench.studies.probes.params import Probes
from numbench.studies.probes.results import ProbeResults
from numbench.studies.probes.storing import AS_THEY_COME, PROBE_FILES
from numbench.studies.study import Study

HOLDS_MORE_SIZE = Claim(
    "ln_holds_more_size",
    "Loss_NUM puts more of a number's size into the hidden states than cross-entropy does",
)


def check(results: ProbeResults) -> None:
    section = results.section
    require_known("probes.trained_on", section.trained_on, results.prediction.section.corpora)
    if AS_THEY_COME in section.trained_on:
        raise UserError(f"{PARAMS}: probes cannot take a corpus named {AS_THEY_COME}. Rename it.")


def validate(results: ProbeResults) -> None:
    """Refuse a model that shows no hidden states, and a folder whose edits would rerun nothing."""
    section = results.section
    require_existing({f"probes.files.{name}": path for name, path in section.files.items()})
    for entry in section.models.values():
        entry.require_local()
        watched_entry(entry.model, section.files, "probes")
    # So that the folder exists, for other stages to depend on.
    write_text(PROBE_FILES / "README.md", "The fingerprints of `probes.files`.\n")


def score(results: ProbeResults) -> Iterator[tuple[str, Metrics]]:
    for cell in results.cells:
        if runs := results.runs_of(cell):
            yield cell.key, score_probes(runs)


def plan_tests(results: ProbeResults) -> Iterator[ClaimTest]:
    cells = {(cell.trained_on, cell.model, cell.method): cell for cell in results.cells}
    for (corpus, alias, method), cell in cells.items():
        if method == "ln" and (reference := cells.get((corpus, alias, "cel"))):
            yield ClaimTest(HOLDS_MORE_SIZE, cell, reference, SIZE_ERROR, alias)


STUDY = Study(
    ProbeResults,
    parameters=Probes,
    check=check,
    validate=validate,
    score=score,
    tests=plan_tests,
    findings=reporting.findings,
    sections=reporting.sections,
    plots=reporting.plots,
    place_on_page=3,
)
