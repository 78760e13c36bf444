"""Refuse a mistake in the section `prediction`, before anything is trained."""

from pathlib import Path

from numbench.config.base import parse_settings
from numbench.config.evaluated import check_server
from numbench.config.params import require_distinct, require_existing, require_known
from numbench.io.errors import UserError
from numbench.io.paths import PARAMS, built_in_methods
from numbench.studies.encoders.checks import check_names, refuse_audit_samples, validate_encodings
from numbench.studies.encoders.settings import UNTUNED, import_path
from numbench.studies.prediction.params import PredictionSection
from numbench.studies.prediction.results import PredictionResults

_MEDIAN_IS_KNOWN_TO_WORK = {"mwp", "cel", "hybrid"}


def check(results: PredictionResults) -> None:
    """Refuse a name that refers to nothing, or that stands twice."""
    section = results.section
    further, methods = section.further, section.methods_on()
    require_distinct("prediction.corpora and probes", [*section.corpora, *section.probes])
    check_names(results, needs_an_encoder=not section.evaluated())
    refuse_audit_samples(results)
    trainable = [name for name in built_in_methods() if name != UNTUNED]
    require_known("prediction.methods", section.methods, trainable)
    require_known("prediction.further.methods", further.methods, trainable)
    require_known("prediction.further.corpora", further.corpora, section.corpora)
    require_distinct("prediction.methods, further.methods and own_methods", methods)
    if further.methods and not further.corpora:
        raise UserError(
            f"{PARAMS}: prediction.further has methods and no corpus. Name one under `corpora`."
        )
    require_known("prediction.median_decoding", section.median_decoding, methods)
    require_distinct("prediction.models and own_models", [*section.models, *section.own_models])
    for name, entry in section.models.items():
        check_server(entry, f"{PARAMS}: prediction.models.{name}.url")


def validate(results: PredictionResults) -> None:
    """Refuse an unknown baseline, a missing or untracked file, and a method's bad option."""
    from numbench.tasks.baselines.numerals import BASELINES

    section = results.section
    require_known("prediction.baselines", section.baselines, BASELINES)
    _validate_models(section)
    own_methods = section.own_methods.items()
    require_existing({f"prediction.own_methods.{x}.code": own.code for x, own in own_methods})
    _validate_methods(section)
    validate_encodings(results)


def _validate_models(section: PredictionSection) -> None:
    for name, entry in section.models.items():
        if not entry.url and (":" in entry.model or Path(entry.model).is_dir()):
            raise UserError(
                f"{PARAMS}: prediction.models.{name} is a folder or a class. So that DVC sees it "
                "change, name it under `own_models`. A served model needs its `url`."
            )
    own_models = section.own_models.items()
    require_existing({f"prediction.own_models.{x}.path": own.path for x, own in own_models})
    if prompted := [name for name, entry in section.evaluated().items() if entry.prompt_files]:
        raise UserError(
            f"{PARAMS}: prediction: {prompted[0]} has a `prompt` or a `system`, which is a key "
            "of the section `evaluation`. Remove it here."
        )


def _validate_methods(section: PredictionSection) -> None:
    """Check options and medians. That imports torch, so it is done only where needed."""
    to_import = set(section.own_methods) | set(section.median_decoding) - _MEDIAN_IS_KNOWN_TO_WORK
    for key, name, entry in section.trained():
        if not entry.options and name not in to_import:
            continue
        from numbench.methods.common.method import find_method

        method = find_method(import_path(name, entry.model_dump(by_alias=True)))
        parse_settings(method.Options, entry.options, f"prediction.{key}.{name}.options")
        if name in section.median_decoding and not method.gives_distribution():
            raise UserError(
                f"{PARAMS}: prediction.median_decoding: {name} gives no distribution, so it has "
                "no median. Remove it from the list."
            )
