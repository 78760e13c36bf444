"""Refuse the mistakes in params.yaml that any of these studies can have."""

from numbench.config.base import parse_settings
from numbench.config.params import require_distinct, require_known
from numbench.io.errors import UserError
from numbench.io.paths import PARAMS, built_in_encodings
from numbench.studies.encoders.results import EncoderResults
from numbench.studies.encoders.settings import encoding_settings


def check_names(results: EncoderResults, needs_an_encoder: bool = True) -> None:
    """Refuse an encoding, a corpus, an encoder or a seed that is not known, also in `outside`."""
    name, section, params = results.study, results.section, results.params
    encodings = [*built_in_encodings(), *params.own_encodings]
    require_known(f"{name}.encodings", section.encodings, encodings)
    require_known(f"{name}.corpora", section.corpora, params.corpus_names)
    require_known(f"{name}.encoders", section.encoders, params.encoder_names)
    if needs_an_encoder and section.corpora and not section.encoders:
        known = ", ".join(params.encoder_names)
        raise UserError(f"{PARAMS}: {name}.encoders is empty. Name one of: {known}.")
    for corpus, entry in section.corpora.items():
        _check_seeds(f"{name}.corpora.{corpus}.seeds", entry.seeds or [], params.seeds)
    for key, outside in params.outside.items():
        if outside.study == name:
            require_known(f"outside.{key}.corpus", [outside.corpus], results.corpora)
        if outside.partial and outside.allow_missing:
            raise UserError(f"{PARAMS}: outside.{key}: set `partial` or `allow_missing`, not both.")


def _check_seeds(key: str, own_seeds: list[int], all_seeds: list[int]) -> None:
    """Refuse a corpus's seed that DVC has no stage for."""
    require_distinct(key, own_seeds)
    for seed in own_seeds:
        if seed not in all_seeds:
            raise UserError(
                f"{PARAMS}: {key}: {seed} is not among the `seeds` at the top. Add it there."
            )


def refuse_audit_samples(results: EncoderResults) -> None:
    """Refuse the size of an audit in a study that has none."""
    for corpus, entry in results.section.corpora.items():
        if entry.sample.audit:
            raise UserError(
                f"{PARAMS}: {results.study}.corpora.{corpus}.sample: `audit` is for the "
                "classifiers of the masking study. Leave it out here."
            )


def validate_encodings(results: EncoderResults) -> None:
    """Check the classes and options of encodings. That imports torch, so only where needed."""
    content = results.params.model_dump(by_alias=True)
    for name, entry in results.section.encodings.items():
        if entry.options or name in results.params.own_encodings:
            from numbench.encodings.common.encoding import find_encoding

            encoding = find_encoding(encoding_settings(content, results.study, name)["class"])
            key = f"{results.study}.encodings.{name}.options"
            parse_settings(encoding.Options, entry.options, key)
