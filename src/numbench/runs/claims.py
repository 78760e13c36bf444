"""Claims, and the one rule that judges each of them on two cells.

A claim is supported if the paired difference lies in its direction with p below 0.05 after Holm's
correction within its family: the tests of the same two methods, on one model. It is contradicted
if the difference lies as clearly in the other direction, and inconclusive otherwise or if it rests
on too few passages. The outcome says what was found, whatever was claimed, and tells two cells that
are level from two on which the test is undecided.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict
from tqdm import tqdm

from numbench.io.runs import read_runs
from numbench.runs.cell import Cell
from numbench.scoring.gradings import metrics_of
from numbench.scoring.gradings.numerals import WITHOUT_ENTITY
from numbench.scoring.paired import Contrast, Difference, differences, draws_for, holm
from numbench.scoring.summary import round_for_json

OURS = "numbench"
NOT_LEARNT = "not learnt at this budget"  # The outcome, in place of `worse`, of a model cut short.
Ruling = Literal["supported", "contradicted", "inconclusive"]


@dataclass(frozen=True)
class Claim:
    """A sentence that can be tested, and who says it. Code knows a claim by its id alone."""

    id: str
    text: str
    source: str = OURS
    expects_gain: bool = True


@dataclass(frozen=True)
class ClaimTest:
    """A claim, with the two cells and the metric that it is tested on."""

    claim: Claim
    model: Cell
    reference: Cell
    metric: str
    body: str = ""  # The encoder, or the decoder's model, that both cells have.

    @property
    def family(self) -> tuple[str, str, str]:
        """Tests of the same two methods are corrected together, so no other method moves them."""
        return self.model.stem, self.reference.stem, self.body


class Setting(BaseModel):
    """Where a verdict was reached: the test set of its cells, and how much they were tested."""

    model_config = ConfigDict(frozen=True)

    task: str = ""
    test: str = ""
    study: str
    corpus: str
    n: int
    seeds: int
    note: str = ""
    generated: bool = False
    encoder: str = ""


class Verdict(BaseModel):
    """An entry of tables/claims.json. docs/reference/statistics.md explains each field."""

    model_config = ConfigDict(frozen=True)

    id: str
    study: str  # The one that makes the claim. It can be on the cells of another.
    claim: str
    verdict: Ruling
    outcome: str = ""  # Of two cells: `better`, `worse`, `level`, `undecided` or `NOT_LEARNT`.
    audit: str = ""  # In place of that, an audit's verdict on one cell.
    source: str
    model: str
    reference: str  # The other cell's name, or the rewrite that decided an audit.
    metric: str
    value: float | None
    reference_value: float | None
    effect: float | None
    low: float | None
    high: float | None
    p: float | None
    mcnemar_p: float | None
    groups: int
    p_adjusted: float | None
    family_size: int
    rewrites: tuple[str, ...] = ()  # Those that an audit could judge.
    setting: Setting
    out_of_date: bool = False
    old_reader: bool = False

    @property
    def answer(self) -> str:
        """The verdict, or else an outcome that says more than that it is inconclusive."""
        return self.outcome if self.outcome in ("level", NOT_LEARNT) else self.verdict

    @property
    def cell_keys(self) -> list[str]:
        """The key of the model's cell, and then that of the reference's if there is one."""
        names = [self.model] if self.audit else [self.model, self.reference]
        return [f"{self.setting.study}/{self.setting.corpus}/{name}" for name in names]


@dataclass(frozen=True)
class Judgement:
    """What a test found, with its p-value corrected for its family."""

    test: ClaimTest
    metric: str  # The one that decided, which can stand in for the test's own.
    difference: Difference
    p_adjusted: float
    family_size: int

    def as_verdict(self, study: str, setting: Setting) -> Verdict:
        """Return the record that is stored, with its figures rounded."""
        claim, found = self.test.claim, self.difference
        return Verdict(
            id=claim.id,
            study=study,
            claim=claim.text,
            verdict=rule_on(found, self.p_adjusted, claim.expects_gain),
            outcome=found.outcome(self.p_adjusted),
            source=claim.source,
            model=self.test.model.name,
            reference=self.test.reference.name,
            metric=self.metric,
            value=round_for_json(found.value),
            reference_value=round_for_json(found.reference_value),
            effect=round_for_json(found.effect),
            low=round_for_json(found.low),
            high=round_for_json(found.high),
            p=round_for_json(found.p),
            mcnemar_p=None if found.mcnemar_p is None else round_for_json(found.mcnemar_p),
            groups=found.groups,
            p_adjusted=round_for_json(self.p_adjusted),
            family_size=self.family_size,
            setting=setting,
        )


def judge(planned: Sequence[ClaimTest]) -> list[Judgement]:
    """Run each test whose cells have been run. Those of one claim come out together.

    A family is all the tests that are planned. One that cannot be run yet counts with p = 1.
    """
    sizes = Counter(test.family for test in planned)
    sharing_resamples: dict[tuple[str, str, int], list[ClaimTest]] = {}
    for test in planned:
        if test.model.has_been_run and test.reference.has_been_run:
            key = test.model.study, test.model.corpus, draws_for(sizes[test.family])
            sharing_resamples.setdefault(key, []).append(test)
    found: dict[ClaimTest, tuple[str, Difference]] = {}
    for (_, _, draws), tests in tqdm(sharing_resamples.items(), "claims", delay=3):
        found.update(_run_tests(tests, draws))
    done = [test for test in planned if test in found]
    adjusted: dict[ClaimTest, float] = {}
    for family, size in sizes.items():
        members = [test for test in done if test.family == family]
        p_values = [found[test][1].p for test in members] + [1.0] * (size - len(members))
        adjusted.update(zip(members, holm(p_values), strict=False))
    order = list(dict.fromkeys(test.claim.id for test in done))
    done.sort(key=lambda test: order.index(test.claim.id))
    return [Judgement(test, *found[test], adjusted[test], sizes[test.family]) for test in done]


def rule_on(difference: Difference, adjusted_p: float, expects_gain: bool) -> Ruling:
    """Say whether a difference supports a claim, contradicts it, or is inconclusive."""
    if difference.outcome(adjusted_p) in ("level", "undecided"):
        return "inconclusive"
    return "supported" if difference.is_gain == expects_gain else "contradicted"


def _run_tests(
    tests: list[ClaimTest], draws: int
) -> Iterator[tuple[ClaimTest, tuple[str, Difference]]]:
    """Run tests of one test set. One whose metric is undefined there is left out.

    Guessing the 39 of an undecoded `&#39;` shows nothing of numbers, so it decides no verdict.
    """
    cells = dict.fromkeys(cell for test in tests for cell in (test.model, test.reference))
    models = {cell.name: read_runs(cell.files) for cell in cells}
    known = metrics_of(next(iter(models.values()))[0])
    stand_ins = {"hit@1": WITHOUT_ENTITY} if WITHOUT_ENTITY in known else {}
    tests = [test for test in tests if test.metric in known]
    contrasts = [
        Contrast(test.model.name, test.reference.name, stand_ins.get(test.metric, test.metric))
        for test in tests
    ]
    found = differences(models, contrasts, draws)
    for test, contrast, difference in zip(tests, contrasts, found, strict=True):
        if not math.isnan(difference.effect):
            yield test, (contrast.metric, difference)
