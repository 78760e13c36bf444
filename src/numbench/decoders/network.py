"""A causal model of transformers with an encoding. It works out only the logits that are asked."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from numbench.decoders import packing
from numbench.decoders.common.encoding import Encoding, ValueEncoding
from numbench.decoders.packing import Packing, pack
from numbench.decoders.speller import Speller

T = TypeVar("T")


@dataclass
class Reading:
    """What the model reads in one pass. `asked` and `numbers` are places in the flat `tokens`."""

    tokens: Tensor
    positions: Tensor
    asked: Tensor
    numbers: Tensor
    features: Tensor | None
    packing: Packing | None


class Outputs(NamedTuple):
    """For each token that was asked: the logits of the next, and the vector that they came from."""

    logits: Tensor
    hidden: Tensor
    cache: Any


class Decoder(nn.Module):
    """Rows of up to `packs_up_to` tokens are packed, and longer ones padded."""

    def __init__(self, body: Any, encoding: Encoding, speller: Speller) -> None:
        super().__init__()
        self.body, self.encoding, self.speller = body, encoding, speller
        self.packs_up_to = 0

    def reading(
        self,
        tokens: np.ndarray,
        values: np.ndarray,
        lengths: np.ndarray,
        is_asked: np.ndarray,
        draws: np.ndarray,
        cached: int = 0,
    ) -> Reading:
        """Lay out padded rows, without the first columns if the model has those `cached`."""
        in_numeral = np.isin(tokens, self.speller.numeral_tokens)
        positions = self.encoding.positions(in_numeral, draws)
        tokens, values, positions, is_asked = (
            table[:, cached:] for table in (tokens, values, positions, is_asked)
        )
        asked, packed = np.flatnonzero(is_asked), None
        if lengths.max() <= self.packs_up_to:
            read = [tokens, positions, *([values] if self.speller.has_values else [])]
            rows, sources = pack(read, lengths)
            tokens, values, positions = (
                x.ravel()[sources][None] for x in (tokens, values, positions)
            )
            asked, packed = rows.ravel()[asked], Packing(as_longs(rows), as_longs(sources))
        numbers, features = np.flatnonzero(tokens == self.speller.number), None
        if isinstance(self.encoding, ValueEncoding) and len(numbers):
            features = torch.tensor(self.encoding.features(values.ravel()[numbers])).float()
        places = map(as_longs, (tokens, positions, asked, numbers))
        return Reading(*places, features, packed)  # type: ignore[call-arg, arg-type]

    def forward(self, reading: Reading, cache: Any = None, keeps_cache: bool = False) -> Outputs:
        given: dict[str, Any] = {"input_ids": reading.tokens, "use_cache": keeps_cache}
        if reading.packing or self.encoding.has_own_positions:
            given["position_ids"] = reading.positions
        if cache is not None:
            given["cache"] = cache
        if reading.packing:
            given["numbench_packing"] = reading.packing
        elif cache is None:  # Without a mask, ids that start again are taken for packed rows.
            given["attention_mask"] = torch.ones_like(reading.tokens)
        with self._hooked(reading) as hidden:
            outputs = self.body(**given)
        return Outputs(outputs.logits[0].float(), hidden[0], outputs.get("cache"))

    def head(self, hidden: Tensor) -> Tensor:
        """The encoding's outputs for these vectors, in 32 bits: 16 hold less than three digits."""
        assert isinstance(self.encoding, ValueEncoding)
        with torch.autocast(hidden.device.type, enabled=False):
            return self.encoding.head(hidden.float())

    def values(self, hidden: Tensor) -> np.ndarray:
        """The numbers that these vectors write."""
        assert isinstance(self.encoding, ValueEncoding)
        with np.errstate(all="ignore"):
            values = self.encoding.values(self.head(hidden).cpu().double().numpy())
            return np.round(values, self.encoding.setup.decimals)

    @contextmanager
    def _hooked(self, reading: Reading) -> Iterator[list[Tensor]]:
        """Put in the values, and take out the asked vectors. All else is the model's own."""
        hidden: list[Tensor] = []

        def put_in_values(_module: Any, _ids: Any, words: Tensor) -> Tensor:
            if reading.features is None or not isinstance(self.encoding, ValueEncoding):
                return words
            flat = words.flatten(0, 1)
            with torch.autocast(flat.device.type, enabled=False):
                vectors = self.encoding.embed(flat[reading.numbers], reading.features)
            return flat.index_put((reading.numbers,), vectors.to(flat.dtype)).view_as(words)

        def keep_the_asked(_module: Any, inputs: tuple[Tensor, ...]) -> Tensor:
            hidden.append(inputs[0].flatten(0, 1).index_select(0, reading.asked))
            return hidden[0][None]

        config = self.body.config.get_text_config()
        usual = config._attn_implementation
        with (
            self.body.get_input_embeddings().register_forward_hook(put_in_values),
            self.body.get_output_embeddings().register_forward_pre_hook(keep_the_asked),
        ):
            config._attn_implementation = packing.NAME if reading.packing else usual
            try:
                yield hidden
            finally:
                config._attn_implementation = usual


def as_longs(array: np.ndarray) -> Tensor:
    return torch.from_numpy(array.astype(np.int64))


def moved(batch: T, device: torch.device) -> T:
    """A copy of a dataclass or a packing, with all its tensors on a device."""
    found: Any = batch
    if isinstance(batch, Tensor):
        found = batch.to(device, non_blocking=device.type == "cuda")
    elif isinstance(batch, Packing):
        found = Packing(*(moved(part, device) for part in batch))
    elif is_dataclass(found):
        parts = {each.name: moved(getattr(batch, each.name), device) for each in fields(found)}
        found = replace(found, **parts)  # type: ignore[type-var]
    return found
