"""Find a model that runs in this process. Its config decides its kind, and so its back ends."""

from collections.abc import Callable, Generator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import torch

from numbench.backends import pretrained
from numbench.backends.classifiers.answers import Classify
from numbench.backends.classifiers.question_answering import HubReader
from numbench.backends.classifiers.sequence import (
    HubClassifier,
    TrainedClassifier,
    outputs_of,
    predicting_model,
)
from numbench.backends.decoder.generation import generate_replies
from numbench.backends.decoder.store import (
    DecoderDescription,
    is_usable_as_saved,
    load_decoder,
    read_decoder_description,
)
from numbench.backends.descriptions import is_fetched_encoder
from numbench.backends.device import (
    choose_device,
    configure_process,
    describe_machine,
    return_freed_memory,
)
from numbench.backends.generation.causal import CausalGenerator
from numbench.backends.generation.seq2seq import Seq2SeqGenerator
from numbench.backends.half_precision import compute_in_float32
from numbench.backends.kernels import with_fast_products
from numbench.backends.memory import explaining_full_memory
from numbench.backends.model import Model
from numbench.backends.placement import load_on_device
from numbench.backends.precision import auto_precision, chosen_precision, generative_precision
from numbench.backends.ranking.causal import CausalBackend
from numbench.backends.ranking.masked import MaskedBackend
from numbench.backends.ranking.seq2seq import Seq2SeqBackend, why_it_fills_no_gap
from numbench.backends.trained.store import is_trained_model, read_description
from numbench.backends.trials import passes
from numbench.config.evaluated import ModelEntry
from numbench.config.training import EncoderSettings, Training
from numbench.io.errors import UserError
from numbench.io.provenance import Provenance
from numbench.tasks.inputs import Gives
from numbench.tasks.prompt import Prompt, Request, Style
from numbench.text.question import Question

_Answers = Generator[tuple[int, Any], None, None]
_REPLIES_BETWEEN_TRIMS = 64
_TOO_LARGE = (
    "a batch of prompts does not fit in memory beside the model. Lower --batch-size, or "
    "--max-tokens if the replies are long."
)


class _LocalModel(NamedTuple):
    """All that is known of a model before its weights are read."""

    entry: ModelEntry
    source: EncoderSettings
    config: Any
    training: Training | None
    about: Provenance
    gives: Gives | None
    loaded: tuple[Any, Any] | None = None  # A generative model and its tokenizer, if in memory.


def find_local_model(entry: ModelEntry, training: Training | None, gives: Gives | None) -> Model:
    """Read the config of a model on the Hub or in a folder, and leave its weights for later."""
    pretrained.quieten_transformers()
    source = EncoderSettings(model=entry.model, revision=entry.revision)
    with pretrained.explaining_failure(source.model):
        config = pretrained.load_config(source)
    kind = _kind(source, config)
    if training:
        configure_process(training := entry.within(training))
    about: Provenance = {"kind": kind, **pretrained.identify(source), **describe_machine()}
    found = _LocalModel(entry, source, config, training, about, gives)
    if description := read_decoder_description(Path(source.model)):
        return _trained_decoder(found, description)
    return _KINDS[kind](found)


def wrap_generative(entry: ModelEntry, about: Provenance, model: Any, tokenizer: Any) -> Model:
    """Wrap a causal or sequence-to-sequence model that is in memory, and that may be changed."""
    source = EncoderSettings(model=entry.model)
    found = _LocalModel(entry, source, model.config, None, about, None, (model, tokenizer))
    return _KINDS[about["kind"]](found)


def _kind(source: EncoderSettings, config: Any) -> str:
    """Return the model's key in `_KINDS`, or refuse a model that no back end can run."""
    folder = Path(source.model)
    if is_trained_model(folder):
        trained_for = {"numerals": "masked", "labels": "classifier"}
        if (kind := trained_for.get(read_description(folder)["task"])) is None:
            raise UserError(
                f"{folder} answers questions: it is no classifier, and ranks no numerals."
            )
        return kind
    if is_fetched_encoder(folder):  # The pipeline fetched it.
        return "masked"
    if any("ForSequenceClassification" in name for name in config.architectures or []):
        return "classifier"
    if any("ForQuestionAnswering" in name for name in config.architectures or []):
        return "reader"
    if (kind := pretrained.kind_of(config)) is None:
        raise UserError(
            f"{source.model} cannot be used: it is a {config.model_type} model. Name a masked, "
            "causal or sequence-to-sequence language model, a classifier or a question answerer."
        )
    return kind


def _masked(found: _LocalModel) -> Model:
    """Wrap a masked language model. One that the pipeline trained keeps its precision."""
    _, source, config, training, about, *_ = found
    if is_trained_model(folder := Path(source.model)):
        precision = chosen_precision(read_description(folder)["training"]["precision"])
    elif training is None:
        precision = chosen_precision("auto")
    else:
        precision = auto_precision(config) if training.precision == "auto" else training.precision
    load = cache(lambda request: MaskedBackend.load(source, training))
    return Model(about | {"precision": precision}, {"rank": partial(_rank, load)}, load)


def _classifier(found: _LocalModel) -> Model:
    entry, source, config, _, about, gives, _ = found
    if is_trained_model(folder := Path(source.model)):
        labels = read_description(folder)["labels"]
        return predicting_model(
            about, partial(TrainedClassifier, folder), entry.batch_size, "label", labels
        )

    def make() -> Classify:
        return HubClassifier(*_load("AutoModelForSequenceClassification", source), gives == "score")

    return predicting_model(about, make, entry.batch_size, *outputs_of(config, gives == "score"))


def _reader(found: _LocalModel) -> Model:
    def make() -> Classify:
        return HubReader(*_load("AutoModelForQuestionAnswering", found.source))

    return predicting_model(found.about, make, found.entry.batch_size, "text")


def _load(auto_class: str, source: EncoderSettings) -> tuple[Any, Any]:
    model, tokenizer = load_on_device(auto_class, source, torch.float32)
    return with_fast_products(model, is_frozen=True), tokenizer


def _generative(
    ranker: Callable[[Any, Any, ModelEntry], Any],
    generator: Callable[..., Any],
    found: _LocalModel,
    obstacle_to_ranking: Callable[[Any, Any], str] | None = None,
) -> Model:
    """Wrap a causal or sequence-to-sequence model, which both ranks and generates."""
    entry, source, config, training, about, _, loaded = found
    if loaded:
        precision = str(loaded[0].dtype).removeprefix("torch.")
    else:
        precision = generative_precision(training.precision if training else "auto", config)

    @cache
    def weights() -> tuple[Any, Any]:
        halved = ", or evaluate it with --precision bfloat16" if precision == "float32" else ""
        too_large = f"the model does not fit in memory. Name a smaller one{halved}."
        auto_class, dtype = pretrained.generative_class(config), getattr(torch, precision)
        model, tokenizer = loaded or load_on_device(auto_class, source, dtype, too_large)
        if auto_class == "AutoModelForImageTextToText" and not passes(_reads_text_alone, model):
            raise UserError(f"{source.model} cannot be used: it reads no text without an image.")
        if dtype.itemsize == 2 and not config.is_encoder_decoder:
            with explaining_full_memory(too_large):
                compute_in_float32(model)
        # Its owner keeps a loaded model's weights, so a frozen copy would double the memory.
        return with_fast_products(model, is_frozen=not loaded), tokenizer

    @cache
    def load(request: Request) -> Any:
        if request == "generate":
            sizes = entry.generation_batch_size, entry.max_tokens
            return generator(*weights(), *sizes, entry.request)
        backend = ranker(*weights(), entry)
        backend.try_cache()
        return backend

    def generate(prompts: Sequence[Prompt]) -> _Answers:
        with explaining_full_memory(_TOO_LARGE):
            for count, answer in enumerate(load("generate").generate(prompts), 1):
                if count % _REPLIES_BETWEEN_TRIMS == 0 or count == len(prompts):
                    return_freed_memory()
                yield answer

    def styles() -> tuple[Style, ...]:
        if not load("generate").has_chat:
            return ("plain",)
        return ("chat",) if entry.request else ("plain", "chat")

    @cache
    def obstacle(request: Request) -> str:
        return obstacle_to_ranking(*weights()) if obstacle_to_ranking and request == "rank" else ""

    answers: dict[Request, Any] = {"rank": partial(_rank, load), "generate": generate}
    return Model(
        about | {"precision": precision},
        answers,
        load,
        styles=styles,
        obstacle=obstacle,
        require_room=lambda prompts: load("generate").require_room(prompts),
        takes_fields=True,
        is_steady=True,
    )


@torch.inference_mode()
def _reads_text_alone(model: Any) -> bool:
    ids = torch.tensor([[11, 12, 13]], device=model.device)
    return bool(model(input_ids=ids).logits.shape[1] == ids.shape[1])


def _trained_decoder(found: _LocalModel, description: DecoderDescription) -> Model:
    """Wrap a model of the decoder study. It can rank only if it reads numerals as written."""
    stock, is_as_written = _KINDS["causal"](found), description["is_as_written"]
    folder = Path(found.source.model)
    if description["settings"]["model"]["name"] and is_usable_as_saved(folder):
        return stock
    decoder = cache(lambda: with_fast_products(load_decoder(folder).to(choose_device())))

    def generate(prompts: Sequence[Prompt]) -> _Answers:
        with explaining_full_memory(_TOO_LARGE):
            yield from generate_replies(decoder(), prompts, found.entry.generation_batch_size)

    return Model(
        found.about | {"precision": "float32"},
        {**(stock.answers if is_as_written else {}), "generate": generate},
        lambda request: decoder() if request == "generate" else stock.load(request),
        is_steady=True,
    )


def _rank(load: Callable[[Request], Any], questions: Sequence[Question]) -> _Answers:
    yield from enumerate(load("rank").rank(questions))


_KINDS: dict[str, Callable[[_LocalModel], Model]] = {
    "masked": _masked,
    "classifier": _classifier,
    "reader": _reader,
    "causal": partial(
        _generative,
        lambda model, tokenizer, entry: CausalBackend(
            model, tokenizer, entry.batch_size, entry.left_only
        ),
        CausalGenerator,
    ),
    "seq2seq": partial(
        _generative,
        lambda model, tokenizer, entry: Seq2SeqBackend(model, tokenizer, entry.batch_size),
        Seq2SeqGenerator,
        obstacle_to_ranking=why_it_fills_no_gap,
    ),
}
