"""The whole of params.yaml, checked before anything is trained. No torch."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, NonNegativeInt

from numbench.config.base import Name, Settings, parse_settings, read_yaml
from numbench.config.corpora import Corpus, CorpusFile
from numbench.config.decoders import PLAIN_LOSS, Decoders
from numbench.config.encodings import EncodingEntry, OwnEncodingEntry
from numbench.config.evaluated import ModelEntry, OwnModelEntry, check_server
from numbench.config.evaluation import Evaluation
from numbench.config.models import UNTUNED
from numbench.config.outside import Outside
from numbench.config.samples import Sample, Transfer
from numbench.config.studies import STUDY_KINDS
from numbench.config.training import EncoderSettings, Training
from numbench.io.errors import UserError, suggest
from numbench.io.paths import PARAMS, built_in_encodings, built_in_for_decoders, built_in_methods
from numbench.text.arms import ARMS

STUDIES = tuple(STUDY_KINDS)


class CorpusEntry(Training):
    """A corpus in a study: its sample, and the training settings that it overrides."""

    sample: Sample = Sample()


class PredictionCorpusEntry(CorpusEntry):
    """A corpus in the prediction study. Unlike a method, it can override `train_on_validation`."""

    train_on_validation: bool | None = None


class MethodEntry(Training):
    """A method's options, and the training settings that it overrides."""

    options: dict[str, Any] = Field(default_factory=dict)


class OwnMethodEntry(MethodEntry):
    """A user's method, with the file or folder whose edits retrain it."""

    import_path: str = Field(alias="class", pattern=r"^[\w.]+:\w+$")
    code: str


class Study(Settings):
    """What every study has."""

    encoders: list[Name]
    training: Training
    corpora: dict[Name, CorpusEntry]
    encodings: dict[Name, EncodingEntry] = Field(default_factory=dict)

    def test_sets(self) -> list[str]:
        """The names of what its models are tested on."""
        return list(self.corpora)

    def evaluated(self) -> dict[str, ModelEntry | OwnModelEntry]:
        """The entry of each model that is evaluated as it comes, without training."""
        return {}


class Further(Settings):
    """Methods that are run on some of the corpora only."""

    corpora: dict[Name, Settings] = Field(default_factory=dict)
    methods: dict[Name, MethodEntry] = Field(default_factory=dict)


class PredictionStudy(Study):
    """Sakamoto and Aizawa's task: predict a masked numeral."""

    corpora: dict[Name, PredictionCorpusEntry]  # type: ignore[assignment]
    methods: dict[Name, MethodEntry]
    further: Further = Further()
    own_methods: dict[Name, OwnMethodEntry]
    untuned: list[Literal["mwp"]]
    median_decoding: list[Name]
    baselines: list[Name]
    train_on_validation: bool
    models: dict[Name, ModelEntry] = Field(default_factory=dict)
    own_models: dict[Name, OwnModelEntry] = Field(default_factory=dict)
    probes: dict[Literal["numersense"], Settings] = Field(default_factory=dict)

    def evaluated(self) -> dict[str, ModelEntry | OwnModelEntry]:
        return {**self.models, **self.own_models}

    def trained(self, corpus: str | None = None) -> Iterator[tuple[str, str, MethodEntry]]:
        """The section, name and entry of each method trained on the corpus, or on any."""
        has_further = corpus is None or corpus in self.further.corpora
        for section, entries in (
            ("methods", self.methods),
            ("further.methods", self.further.methods if has_further else {}),
            ("own_methods", self.own_methods),
        ):
            yield from ((section, name, entry) for name, entry in entries.items())

    def methods_on(self, corpus: str | None = None) -> list[str]:
        """The names of the methods that are run on the corpus, or on any."""
        return [*self.untuned, *(name for _, name, _ in self.trained(corpus))]


class ArmStudy(Study):
    """A study that trains on some arms of each corpus, and tests on others."""

    token: str = Field(pattern=r"^\S+$")
    train_arms: dict[Name, Training]
    test_arms: list[Name] = Field(min_length=1)


class MaskingStudy(ArmStudy):
    """Pei, Shi and Yang's study: arms, with baselines and transfers between corpora."""

    baselines: list[Name]
    transfers: dict[Name, Transfer]

    def test_sets(self) -> list[str]:
        return [*self.corpora, *self.transfers]


class Params(Settings):
    """The top level of params.yaml."""

    root: str
    title: str = ""  # Of the report. By default, what the workspace runs.
    seeds: list[NonNegativeInt] = Field(min_length=1)
    encoders: dict[Name, EncoderSettings]
    encoder_folders: dict[Name, str]
    corpora: dict[Name, Corpus]
    files: dict[Name, CorpusFile]
    prediction: PredictionStudy
    masking: MaskingStudy
    extrapolation: ArmStudy
    outside: dict[Name, Outside]
    own_encodings: dict[Name, OwnEncodingEntry] = Field(default_factory=dict)
    evaluation: Evaluation = Evaluation()
    decoders: Decoders = Decoders()

    def rival_encodings(self, study: str) -> list[str]:
        """The encodings that a study compares with its default, which is always run."""
        default = STUDY_KINDS[study].default_encoding
        return [name for name in getattr(self, study).encodings if name != default]

    def corpora_of(self, study: str) -> list[str]:
        """The names of a study's test sets: its corpora, and then its transfers."""
        return getattr(self, study).test_sets()


def load_params(workspace: Path = Path()) -> Params:
    """Read and check a workspace's params.yaml."""
    return parse_params(read_yaml(workspace / PARAMS))


def parse_params(content: dict[str, Any]) -> Params:
    """Check each value, and then that each name refers to something."""
    _refuse_plain_lists(content)
    params = parse_settings(Params, content)
    corpora, encoders = (
        [*params.corpora, *params.files],
        [*params.encoders, *params.encoder_folders],
    )
    masking = params.masking
    require_distinct("seeds", params.seeds)
    require_distinct("corpora, files and masking.transfers", [*corpora, *masking.transfers])
    probes = params.prediction.probes
    require_distinct("prediction.corpora and probes", [*params.prediction.corpora, *probes])
    require_distinct("encoders and encoder_folders", encoders)
    encodings = [*built_in_encodings(), *params.own_encodings]
    require_distinct("own_encodings and the built-in ones", encodings)
    for name in STUDIES:
        study = getattr(params, name)
        require_known(f"{name}.encodings", study.encodings, encodings)
        require_known(f"{name}.corpora", study.corpora, corpora)
        require_known(f"{name}.encoders", study.encoders, encoders)
        if study.corpora and not study.encoders and not study.evaluated():
            raise UserError(
                f"{PARAMS}: {name}.encoders is empty. Name one of: {', '.join(encoders)}."
            )
        if isinstance(study, ArmStudy):
            require_known(f"{name}.train_arms", study.train_arms, ARMS)
            require_known(f"{name}.test_arms", study.test_arms, ARMS)
            _refuse_spread_samples(name, study)
    _check_prediction(params.prediction)
    _check_decoders(params.decoders)
    if params.evaluation.models and not params.evaluation.tasks:
        raise UserError(f"{PARAMS}: evaluation has models and no task. Name one under `tasks`.")
    for name, entry in params.evaluation.models.items():
        check_server(entry, f"{PARAMS}: evaluation.models.{name}.url")
    if "num" not in masking.test_arms:
        raise UserError(f"{PARAMS}: masking.test_arms must include num, the original text.")
    for name, transfer in masking.transfers.items():
        require_known(f"masking.transfers.{name}.source", [transfer.source], masking.corpora)
        require_known(f"masking.transfers.{name}.target", [transfer.target], corpora)
    for name, outside in params.outside.items():
        require_known(f"outside.{name}.corpus", [outside.corpus], params.corpora_of(outside.study))
        require_known(f"outside.{name}.arm", [outside.arm], masking.test_arms)
        if outside.partial and outside.allow_missing:
            raise UserError(
                f"{PARAMS}: outside.{name}: set `partial` or `allow_missing`, not both."
            )
    return params


def _refuse_plain_lists(content: dict[str, Any]) -> None:
    """DVC can give a default to a mapping that is left out, and to no list."""
    for name in STUDIES:
        study = content.get(name)
        if isinstance(study, dict) and isinstance(listed := study.get("encodings"), list):
            mapping = ", ".join(f"{encoding}: {{}}" for encoding in listed)
            raise UserError(f"{PARAMS}: {name}.encodings: write the list as {{{mapping}}}.")


def _refuse_spread_samples(name: str, study: ArmStudy) -> None:
    for corpus, entry in study.corpora.items():
        if entry.sample.spread:
            raise UserError(
                f"{PARAMS}: {name}.corpora.{corpus}.sample: `spread` is for the numerals of the "
                "prediction study. Leave it out here, where single texts are drawn anyway."
            )


def _check_prediction(study: PredictionStudy) -> None:
    further, methods = study.further, study.methods_on()
    trainable = [name for name in built_in_methods() if name != UNTUNED]
    require_known("prediction.methods", study.methods, trainable)
    require_known("prediction.further.methods", further.methods, trainable)
    require_known("prediction.further.corpora", further.corpora, study.corpora)
    require_distinct("prediction.methods, further.methods and own_methods", methods)
    if further.methods and not further.corpora:
        raise UserError(
            f"{PARAMS}: prediction.further has methods and no corpus. Name one under `corpora`."
        )
    require_known("prediction.median_decoding", study.median_decoding, methods)
    require_distinct("prediction.models and own_models", [*study.models, *study.own_models])
    for name, entry in study.models.items():
        check_server(entry, f"{PARAMS}: prediction.models.{name}.url")


def _check_decoders(section: Decoders) -> None:
    losses = [*built_in_for_decoders("losses"), *section.losses]
    encodings = [*built_in_for_decoders("encodings"), *section.encodings]
    require_distinct("decoders.losses and the built-in ones", losses)
    require_distinct("decoders.encodings and the built-in ones", encodings)
    for method in section.methods:
        loss, _, encoding = method.partition("_")
        key = f"decoders.methods.{method}, which is read as <loss>_<encoding>"
        require_known(key, [loss], losses)
        require_known(key, [encoding], encodings)
    for name, task in section.tasks.items():
        key, methods, model = (
            f"decoders.tasks.{name}",
            section.methods_on(name),
            section.model_of(name),
        )
        require_known(f"{key}.methods", methods, section.methods)
        require_distinct(f"{key}.seeds", task.seeds or [])
        require_distinct(f"{key}.tests", task.tests)
        if sum(section.reference_of(name, x) is None for x in methods) != 1 or not any(
            x.startswith(f"{PLAIN_LOSS}_") for x in methods
        ):
            raise UserError(
                f"{PARAMS}: {key}: its methods are judged against cross-entropy. Add cel_digits."
            )
        if model.config if model.name else model.revision or model.lora is not None:
            raise UserError(
                f"{PARAMS}: {key}: a model has a `name`, with any `revision` and `lora`, or else a "
                "`config`. Remove one of them."
            )
        if not model.name and any(method.endswith("_subwords") for method in methods):
            raise UserError(
                f"{PARAMS}: {key}: a model from nothing has no subwords of its own. Use digits."
            )


def require_known(key: str, names: Collection[str], valid: Collection[str]) -> None:
    """Refuse a name under `key` that is not `valid`, or that stands twice."""
    require_distinct(key, names)
    for name in names:
        if name not in valid:
            raise UserError(f"{PARAMS}: {key}: '{name}' is not known. {suggest(name, valid)}")


def require_distinct(key: str, names: Iterable[object]) -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise UserError(f"{PARAMS}: {key}: {name!r} stands twice. Rename or remove one.")
        seen.add(name)
