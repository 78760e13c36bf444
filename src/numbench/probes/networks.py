"""Each kind of local model as a `Network`, which gives its hidden states at a text's last token."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
import transformers
from tokenizers import Tokenizer
from torch import Tensor

from numbench.backends import pretrained
from numbench.backends.decoder.building import longest_packed
from numbench.backends.decoder.network import Decoder, moved
from numbench.backends.decoder.store import load_decoder, read_decoder_description
from numbench.backends.decoder.tokenizer import DecoderTokenizer
from numbench.backends.descriptions import is_fetched_encoder
from numbench.backends.device import choose_device
from numbench.backends.kernels import with_fast_products
from numbench.backends.masked.batch import Contents, TokenSequence
from numbench.backends.masked.encoder import Encoder, load_pretrained
from numbench.backends.masked.end_to_end import EndToEnd
from numbench.backends.masked.numerals import NumeralTokenizer
from numbench.backends.masked.tokens import SlotTokenizer
from numbench.backends.placement import load_on_device
from numbench.backends.precision import generative_precision
from numbench.backends.trained.build import build_model
from numbench.backends.trained.encoded import position_features
from numbench.backends.trained.numerals import NumeralModel
from numbench.backends.trained.store import is_trained_model, read_description, read_weights
from numbench.config.training import EncoderSettings
from numbench.decoders.common.encoding import Setup
from numbench.decoders.common.registry import make_encoding
from numbench.decoders.encodings import subwords
from numbench.io.errors import UserError
from numbench.probes.tokens import pieces_by_tokenizer
from numbench.text import find_numerals


class Network(Protocol):
    """A model whose hidden states can be read."""

    @property
    def precision(self) -> str: ...

    def split(self, before: str, numeral: str) -> list[str]:
        """Return a numeral's tokens where it follows a text. See `tokens.Splitter`."""

    def hidden_states(self, texts: Sequence[str]) -> list[Tensor]:
        """Return each text's vector at its last token: that of the embeddings, then by layer."""


# Loads a model with its own weights or, given True, the same architecture with random ones.
Loader = Callable[[bool], Network]


def find_network(source: EncoderSettings, precision: str) -> Loader:
    """Find a model by its name, or refuse it. Only a model that writes takes the `precision`."""
    folder = Path(source.model)
    with pretrained.explaining_failure(source.model):
        config = pretrained.load_config(source)
    if is_fetched_encoder(folder):  # A trained encoder's folder is one too.
        return partial(_load_own_encoder, folder)
    if read_decoder_description(folder):
        return partial(_load_trained_decoder, folder)
    if (kind := pretrained.kind_of(config)) == "masked":
        return partial(_load_stock_encoder, source, config)
    if kind:
        dtype = getattr(torch, generative_precision(precision, config))
        return partial(_load_generative, source, config, dtype)
    raise UserError(
        f"{source.model} cannot be probed: it is a {config.model_type} model. Name an encoder, or "
        "a causal or sequence-to-sequence language model."
    )


class OwnEncoderNetwork:
    """An encoder that the pipeline fetched or trained, with any number encoding that it has."""

    precision = "float32"

    def __init__(self, encoder: Encoder, folder: Path) -> None:
        self._encoder = with_fast_products(encoder.to(choose_device()).eval(), is_frozen=True)
        self._tokenizer = SlotTokenizer(folder)
        self._subwords = Tokenizer.from_file(str(folder / "tokenizer.json"))

    def split(self, before: str, numeral: str) -> list[str]:
        if (encoding := self._encoder.encoding) is None:
            return pieces_by_tokenizer(self._subwords, before, numeral)
        if encoding.one_position:
            return [numeral]
        pieces = []
        for part in encoding.spell(find_numerals(numeral)[0]):
            is_token = part in encoding.new_tokens
            pieces += [part] if is_token else pieces_by_tokenizer(self._subwords, before, part)
            before = "("  # No token spans two parts.
        return pieces

    def hidden_states(self, texts: Sequence[str]) -> list[Tensor]:
        contents = self._tokenize(texts)
        batch = EndToEnd().pack(contents).to(choose_device())
        lengths = [len(sequence.ids) for sequence in contents.sequences]
        words = self._encoder.embed(batch).split(lengths)
        padded = partial(torch.nn.utils.rnn.pad_sequence, batch_first=True)
        outputs = self._encoder.body(
            inputs_embeds=padded(list(words)),
            attention_mask=padded([row.new_ones(len(row), dtype=torch.long) for row in words]),
            output_hidden_states=True,
        )
        last = [length - len(self._tokenizer.closing) - 1 for length in lengths]
        return [layer[range(len(texts)), last] for layer in outputs.hidden_states]

    def _tokenize(self, texts: Sequence[str]) -> Contents:
        tokenizer, encoding, no_reads = self._tokenizer, self._encoder.encoding, np.zeros(1, int)
        if encoding is None:
            rows = tokenizer.tokenize(texts, [[]] * len(texts))
            return Contents([TokenSequence(tokenizer.frame(row.ids), no_reads) for row in rows])
        of_numerals = NumeralTokenizer(tokenizer, encoding, self._encoder.first_new_id)
        numerals = list(map(find_numerals, texts))
        rows = tokenizer.tokenize(texts, [[(x.start, x.end) for x in found] for found in numerals])
        sequences = []
        for (ids, slots, _), found, numeral_ids in zip(
            rows, numerals, of_numerals.assign_ids(texts, numerals), strict=True
        ):
            ids[slots] = numeral_ids
            values = of_numerals.values(ids, slots, np.array([x.value for x in found]))
            framed = tokenizer.frame(of_numerals.unfold(ids))
            sequences.append(TokenSequence(framed, no_reads, values=tokenizer.frame_values(values)))
        features = position_features(encoding, sequences) if encoding.has_features else None
        return Contents(sequences, of_numerals.means, features=features)


class CausalNetwork:
    """A causal model with its number encoding. Texts that begin alike share that part's work."""

    def __init__(self, decoder: Decoder) -> None:
        self.precision = _precision_of(decoder.body)
        self._decoder = with_fast_products(decoder.eval(), is_frozen=True)
        decoder.packs_up_to = longest_packed(decoder)

    def split(self, before: str, numeral: str) -> list[str]:
        if not self._decoder.encoding.is_tokenizers_own:
            return self._decoder.encoding.spell(numeral)
        return pieces_by_tokenizer(self._decoder.tokenizer.base.backend_tokenizer, before, numeral)

    def hidden_states(self, texts: Sequence[str]) -> list[Tensor]:
        decoder, count = self._decoder, len(texts)
        sequences = decoder.tokenizer.encode([(text, None) for text in texts])
        tokens, values = sequences.rows(np.arange(count))
        is_last = np.arange(tokens.shape[1]) == sequences.lengths[:, None] - 1
        inputs = decoder.lay_out(tokens, values, sequences.lengths, is_last, np.zeros(count))
        layers: list[Tensor] = []

        def ask_for_states(_body: Any, arguments: Any, named: dict[str, Any]) -> Any:
            return arguments, named | {"output_hidden_states": True}

        def keep_states(_body: Any, _arguments: Any, outputs: Any) -> None:
            layers.extend(layer.flatten(0, 1)[inputs.asked] for layer in outputs.hidden_states)

        with (
            decoder.body.register_forward_pre_hook(ask_for_states, with_kwargs=True),
            decoder.body.register_forward_hook(keep_states),
        ):
            decoder(moved(inputs, decoder.body.device))
        return layers


class StockEncoderNetwork:
    """An encoder as transformers runs it. It can be that of a sequence-to-sequence model."""

    def __init__(self, encoder: Any, tokenizer: Any) -> None:
        self._tokenizer, self._device = tokenizer, encoder.device
        self.precision = _precision_of(encoder)
        self._encoder = with_fast_products(encoder.eval(), is_frozen=True)

    def split(self, before: str, numeral: str) -> list[str]:
        return pieces_by_tokenizer(self._tokenizer.backend_tokenizer, before, numeral)

    def hidden_states(self, texts: Sequence[str]) -> list[Tensor]:
        batch = self._tokenizer(
            list(texts), padding=True, return_special_tokens_mask=True, return_tensors="pt"
        ).to(self._device)
        last = (1 - batch["special_tokens_mask"]).cumsum(dim=1).argmax(dim=1).tolist()
        outputs = self._encoder(
            input_ids=batch["input_ids"],
            attention_mask=batch["attention_mask"],
            output_hidden_states=True,
        )
        return [layer[range(len(texts)), last] for layer in outputs.hidden_states]


def _load_stock_encoder(source: EncoderSettings, config: Any, is_random: bool) -> Network:
    """Load the body alone, so that it does not matter which head a model has."""
    with pretrained.explaining_failure(source.model):
        tokenizer = pretrained.load_tokenizer(source)
        if is_random:
            return StockEncoderNetwork(_with_random_weights("AutoModel", config), tokenizer)
        model, missing = pretrained.load_model("AutoModelForMaskedLM", source, torch.float32)
    has_tokenizer = tokenizer.is_fast and len(tokenizer) > len(tokenizer.all_special_ids) + 1
    if not has_tokenizer or any(key.startswith(f"{model.base_model_prefix}.") for key in missing):
        raise UserError(f"{source.model} cannot be used: its tokenizer or a weight is missing.")
    return StockEncoderNetwork(model.base_model.to(choose_device()), tokenizer)


def _load_own_encoder(folder: Path, is_random: bool) -> Network:
    if not is_trained_model(folder):
        return OwnEncoderNetwork(load_pretrained(folder, weights=not is_random)[0], folder)
    description = read_description(folder)
    build = NumeralModel if description["task"] == "numerals" else build_model
    model = build(folder, description, description["training"]["window"], weights=False)
    if not is_random:
        model.take_weights(read_weights(folder))
    return OwnEncoderNetwork(model.encoder, folder)


def _load_trained_decoder(folder: Path, is_random: bool) -> Network:
    decoder = load_decoder(folder)
    if is_random and (description := read_decoder_description(folder)):
        decoder.body = _with_random_weights("AutoModelForCausalLM", decoder.body.config)
        decoder.encoding = make_encoding(
            description["settings"]["encoding"], **description["setup"]
        )
    return CausalNetwork(decoder.to(choose_device()))


def _load_generative(
    source: EncoderSettings, config: Any, dtype: torch.dtype, is_random: bool
) -> Network:
    auto_class = pretrained.generative_class(config)
    if is_random:
        model = _with_random_weights(auto_class, config, dtype)
        tokenizer = pretrained.load_tokenizer(source)
    else:
        model, tokenizer = load_on_device(auto_class, source, dtype)
    if config.is_encoder_decoder:
        return StockEncoderNetwork(model.get_encoder(), tokenizer)
    encoding = subwords.ENCODING(Setup(options=None))
    return CausalNetwork(Decoder(model, encoding, DecoderTokenizer(tokenizer, encoding)))


def _with_random_weights(auto_class: str, config: Any, dtype: torch.dtype = torch.float32) -> Any:
    with choose_device():  # So that weights for a GPU are never in the host's memory.
        return getattr(transformers, auto_class).from_config(
            config, dtype=dtype, trust_remote_code=False
        )


def _precision_of(model: Any) -> str:
    return str(model.dtype).removeprefix("torch.")
