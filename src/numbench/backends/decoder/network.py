"""A causal model of transformers with a number encoding. It computes only the logits in use."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from numbench.backends import pretrained
from numbench.backends.decoder import packing
from numbench.backends.decoder.packing import Packing, pack
from numbench.backends.decoder.tokenizer import DecoderTokenizer
from numbench.decoders.common.encoding import Encoding, ValueEncoding
from numbench.io.errors import UserError

T = TypeVar("T")
UNLIMITED = 100_000  # Tokens.


@dataclass
class Inputs:
    """The tensors of one forward pass.

    `asked` (where logits are wanted) and `numbers` (the number tokens) index the flat `tokens`.
    """

    tokens: Tensor
    positions: Tensor
    asked: Tensor
    numbers: Tensor
    features: Tensor | None
    packing: Packing | None
    in_numeral: Tensor | None = None  # Of whole rows, for an encoding that shapes the attention.


class Outputs(NamedTuple):
    """The next-token logits and the last hidden state at each asked position, and the cache."""

    logits: Tensor
    hidden: Tensor
    cache: Any


class Decoder(nn.Module):
    """A causal model with its encoding and tokenizer.

    Rows of up to `packs_up_to` tokens are packed, and longer ones padded.
    """

    def __init__(self, body: Any, encoding: Encoding, tokenizer: DecoderTokenizer) -> None:
        super().__init__()
        self.body, self.encoding, self.tokenizer = body, encoding, tokenizer
        self.packs_up_to = 0
        self._position_ids = longest_row(body.config)

    @property
    def room(self) -> int:
        """The most tokens in a row. An encoding with ids of its own can use each many times."""
        return UNLIMITED if self.encoding.has_own_positions else self._position_ids

    def lay_out(
        self,
        tokens: np.ndarray,
        values: np.ndarray,
        lengths: np.ndarray,
        is_asked: np.ndarray,
        draws: np.ndarray,
        cached: int = 0,
    ) -> Inputs:
        """Turn padded rows into the inputs of a pass, leaving out the first `cached` columns."""
        in_numeral = np.isin(tokens, self.tokenizer.numeral_tokens)
        positions = self.encoding.positions(in_numeral, draws)
        if positions.max() >= self._position_ids:
            raise UserError(
                f"the encoding gives the position id {positions.max():,}, and the model has only "
                f"{self._position_ids:,}. Give the model more positions."
            )
        tokens, values, positions, is_asked = (
            table[:, cached:] for table in (tokens, values, positions, is_asked)
        )
        asked, packed = np.flatnonzero(is_asked), None
        if lengths.max() <= self.packs_up_to:
            read = [tokens, positions, *([values] if self.tokenizer.has_values else [])]
            rows, sources = pack(read, lengths)
            tokens, values, positions = (
                x.ravel()[sources][None] for x in (tokens, values, positions)
            )
            asked, packed = rows.ravel()[asked], Packing(as_longs(rows), as_longs(sources))
        numbers, features = np.flatnonzero(tokens == self.tokenizer.number), None
        if isinstance(self.encoding, ValueEncoding) and len(numbers):
            features = torch.tensor(self.encoding.features(values.ravel()[numbers])).float()
        places = map(as_longs, (tokens, positions, asked, numbers))
        layout = torch.from_numpy(in_numeral) if self.encoding.has_own_attention else None
        return Inputs(*places, features, packed, layout)  # type: ignore[call-arg, arg-type]

    def forward(self, inputs: Inputs, cache: Any = None, keeps_cache: bool = False) -> Outputs:
        given: dict[str, Any] = {"input_ids": inputs.tokens, "use_cache": keeps_cache}
        if inputs.packing or self.encoding.has_own_positions:
            given["position_ids"] = inputs.positions
        if cache is not None:
            given["cache"] = cache
        if inputs.packing:
            given["numbench_packing"] = inputs.packing
        elif inputs.in_numeral is not None:
            given["attention_mask"] = self._causal_bias(inputs.in_numeral, inputs.tokens.shape[1])
        elif cache is None:  # Without a mask, ids that start again are taken for packed rows.
            given["attention_mask"] = torch.ones_like(inputs.tokens)
        with self._hooked(inputs) as hidden:
            outputs = self.body(**given)
        return Outputs(outputs.logits[0].float(), hidden[0], outputs.get("cache"))

    def head(self, hidden: Tensor) -> Tensor:
        """Apply the encoding's head to hidden states, in 32 bits: 16 hold under three digits."""
        assert isinstance(self.encoding, ValueEncoding)
        with torch.autocast(hidden.device.type, enabled=False):
            return self.encoding.head(hidden.float())

    def values(self, hidden: Tensor) -> np.ndarray:
        """Return the number that each hidden state predicts, rounded as the training data are."""
        assert isinstance(self.encoding, ValueEncoding)
        with np.errstate(all="ignore"):
            values = self.encoding.values(self.head(hidden).cpu().double().numpy())
            return np.round(values, self.encoding.setup.decimals)

    def _causal_bias(self, in_numeral: Tensor, queries: int) -> Tensor:
        """Return the encoding's bias of the attention, with every later token hidden."""
        columns = torch.arange(in_numeral.shape[1], device=in_numeral.device)
        is_later = columns > columns[-queries:, None]
        return self.encoding.attention_bias(in_numeral, queries).masked_fill(is_later, -torch.inf)

    @contextmanager
    def _hooked(self, inputs: Inputs) -> Iterator[list[Tensor]]:
        """Hook the model to embed numbers' values and to compute logits only where asked.

        The list that is yielded receives the hidden states at those positions.
        """
        hidden: list[Tensor] = []

        def put_in_values(_module: Any, _ids: Any, words: Tensor) -> Tensor:
            if inputs.features is None or not isinstance(self.encoding, ValueEncoding):
                return words
            flat = words.flatten(0, 1)
            with torch.autocast(flat.device.type, enabled=False):
                vectors = self.encoding.embed(flat[inputs.numbers], inputs.features)
            return flat.index_put((inputs.numbers,), vectors.to(flat.dtype)).view_as(words)

        def keep_asked_vectors(_module: Any, arguments: tuple[Tensor, ...]) -> Tensor:
            hidden.append(arguments[0].flatten(0, 1).index_select(0, inputs.asked))
            return hidden[0][None]

        config = self.body.config.get_text_config()
        usual = config._attn_implementation
        with (
            self.body.get_input_embeddings().register_forward_hook(put_in_values),
            self.body.get_output_embeddings().register_forward_pre_hook(keep_asked_vectors),
        ):
            config._attn_implementation = packing.NAME if inputs.packing else usual
            try:
                yield hidden
            finally:
                config._attn_implementation = usual


def longest_row(config: Any) -> int:
    """Return the most tokens that a model with this config has position ids for."""
    return pretrained.positions_of(config.get_text_config()) or UNLIMITED


def as_longs(array: np.ndarray) -> Tensor:
    return torch.from_numpy(array.astype(np.int64))


def moved(batch: T, device: torch.device) -> T:
    """Return a copy of a tensor, a dataclass or a packing, with all its tensors on a device."""
    found: Any = batch
    if isinstance(batch, Tensor):
        found = batch.to(device, non_blocking=device.type == "cuda")
    elif isinstance(batch, Packing):
        found = Packing(*(moved(part, device) for part in batch))
    elif is_dataclass(found):
        parts = {each.name: moved(getattr(batch, each.name), device) for each in fields(found)}
        found = replace(found, **parts)  # type: ignore[type-var]
    return found
