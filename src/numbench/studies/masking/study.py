"""Pei, Shi and Yang's study, put together from the other files of this folder."""

from numbench.config.params import require_distinct, require_known
from numbench.io.errors import UserError
from numbench.io.paths import PARAMS
from numbench.studies.encoders.checks import check_names, validate_encodings
from numbench.studies.encoders.results import score_with_encoders
from numbench.studies.masking.answers import answered_sets, label_confusions
from numbench.studies.masking.audits import judge_audits
from numbench.studies.masking.claims import CLAIMS, findings, plan_tests
from numbench.studies.masking.params import MaskingSection
from numbench.studies.masking.results import ORIGINAL, ArmResults, MaskingResults
from numbench.studies.masking.tables import ArmTables
from numbench.studies.study import Study
from numbench.text.arms import ARMS

_TABLES = ArmTables(
    section="Taking the numbers out",
    heading="Training and testing with numbers masked",
    answer_metrics=("em", "f1", "em_masked", "f1_masked"),
    paper="masking",
)


def check_arms(results: ArmResults) -> None:
    """Refuse an unknown name in any study with arms, and a sample of the wrong kind."""
    name, section = results.study, results.section
    check_names(results)
    require_known(f"{name}.train_arms", section.train_arms, ARMS)
    require_known(f"{name}.test_arms", section.test_arms, ARMS)
    for corpus, entry in section.corpora.items():
        if entry.sample.spread:
            raise UserError(
                f"{PARAMS}: {name}.corpora.{corpus}.sample: `spread` is for the numerals of the "
                "prediction study. Leave it out here, where single texts are drawn anyway."
            )


def check(results: MaskingResults) -> None:
    section, corpora = results.section, results.params.corpus_names
    require_distinct("corpora, files and masking.transfers", [*corpora, *section.transfers])
    check_arms(results)
    if ORIGINAL not in section.test_arms:
        raise UserError(f"{PARAMS}: masking.test_arms must include num, the original text.")
    for name, transfer in section.transfers.items():
        require_known(f"masking.transfers.{name}.source", [transfer.source], section.corpora)
        require_known(f"masking.transfers.{name}.target", [transfer.target], corpora)
    for name, outside in results.params.outside.items():
        require_known(f"outside.{name}.arm", [outside.arm], section.test_arms)


def validate(results: MaskingResults) -> None:
    from numbench.tasks.baselines.labels import BASELINES

    require_known("masking.baselines", results.section.baselines, BASELINES)
    validate_encodings(results)


STUDY = Study(
    MaskingResults,
    parameters=MaskingSection,
    check=check,
    validate=validate,
    score=score_with_encoders,
    claims=CLAIMS,
    tests=plan_tests,
    audits=judge_audits,
    findings=findings,
    sections=_TABLES.sections,
    plots=label_confusions,
    examples=answered_sets,
    place_on_page=5,
)
