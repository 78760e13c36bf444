"""Each trained cell with the default encoding, against the same cell with each other encoding."""

from collections.abc import Iterator
from typing import NamedTuple

from numbench.report.results import Results, Workspace
from numbench.report.verdicts import cells_of
from numbench.runs.cell import Cell, Role
from numbench.runs.claims import Claim, ClaimTest, Verdict
from numbench.studies.encoders.results import EncoderResults, encoder_studies

DISTANCES = {"num": "within", "beyond": "beyond", "far": "far"}  # By the test arm.
RANGES = {"within": "within the range", "beyond": "beyond the range", "far": "far from the range"}
WHAT_DISTANCES_ARE = (
    "Within the training range; beyond it, a whole part v is 200 + 4v; far from it, a million "
    "times v."
)
OUT_OF_RANGE = "extrapolation"  # The study that tests outside the training range.


class Contest(NamedTuple):
    """A cell with its study's default encoding, and that cell with each encoding, by name."""

    results: EncoderResults
    default: Cell
    cells: dict[str, Cell]

    @property
    def metric(self) -> str:
        return self.results.grading(self.default.corpus).headline

    @property
    def is_generated(self) -> bool:
        return "generated" in self.results.marks(self.default.corpus)

    @property
    def distance(self) -> str | None:
        """How far from the training range it is tested, if its study is on that."""
        if self.default.study != OUT_OF_RANGE or self.default.arm != "num":
            return None
        return DISTANCES.get(self.default.test_arm)


class JudgedEncoding(NamedTuple):
    """The verdict on one encoding in one contest."""

    contest: Contest
    encoding: str
    verdict: Verdict


def contests_of(results: EncoderResults) -> Iterator[Contest]:
    """Make one for each trained cell of a study that has other encodings than its default."""
    alike: dict[tuple[str, ...], list[Cell]] = {}
    for cell in results.cells:
        if cell.role is Role.TRAINED and not cell.is_median:
            key = cell.corpus, cell.encoder, cell.method, cell.arm, cell.test_arm
            alike.setdefault(key, []).append(cell)
    for default, *rivals in alike.values():
        if rivals:
            cells = {results.default_encoding: default} | {cell.encoding: cell for cell in rivals}
            yield Contest(results, default, cells)


def all_contests(workspace: Workspace) -> list[Contest]:
    return [contest for results in encoder_studies(workspace) for contest in contests_of(results)]


def plan_tests(results: Results) -> Iterator[ClaimTest]:
    """Plan a test of each encoding against the default, on the headline metric."""
    for contest in all_contests(results.workspace):
        for name, cell in contest.cells.items():
            if cell != contest.default:
                claim = Claim(f"{name}_beats_default", f"{name} beats the default encoding")
                yield ClaimTest(claim, cell, contest.default, contest.metric, cell.encoder)


def judged_encodings(workspace: Workspace, verdicts: list[Verdict]) -> list[JudgedEncoding]:
    """Find the contest and the encoding that each verdict is on."""
    contests = {contest.default: contest for contest in all_contests(workspace)}
    found = []
    for verdict in verdicts:
        cell, default = cells_of(workspace, verdict)
        found.append(JudgedEncoding(contests[default], cell.encoding, verdict))
    return found


def warn_of_given_answers(workspace: Workspace) -> str:
    """Return what must be said wherever `relative` is scored on the generated probes."""
    probes = [x for x in all_contests(workspace) if x.default.study == OUT_OF_RANGE]
    if any(contest.is_generated and "relative" in contest.cells for contest in probes):
        return " The features of relative hand the model the answer to each generated probe."
    return ""
