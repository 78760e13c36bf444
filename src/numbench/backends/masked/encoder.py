"""A pretrained encoder that takes a batch, and returns its vectors at the positions to be read."""

import inspect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
import transformers
from torch import Tensor, nn
from transformers.modeling_outputs import BaseModelOutput

from numbench.backends.descriptions import read_encoder_description
from numbench.backends.masked.batch import Batch, Contents, Layout, TokenSequence
from numbench.backends.masked.packed import packed_forward
from numbench.backends.masked.rows import FixedRows, InRows, rows_forward
from numbench.backends.pretrained import explaining_failure, load_model, quieten_transformers
from numbench.config.training import EncoderSettings
from numbench.encodings import Encoding


class Encoder(nn.Module):
    """A pretrained body with its number encoding. If it `packs`, a CPU runs it without padding."""

    def __init__(self, body: Any, packs: bool) -> None:
        super().__init__()
        if getattr(body, "pooler", None) is not None:
            body.pooler = None
        self.body = body
        self.packs = packs
        self.width: int = body.config.hidden_size
        self._takes_types = "token_type_ids" in inspect.signature(body.forward).parameters
        self._row_of_id: Tensor | None = None
        self.encoding: Encoding | None = None
        self.first_new_id = 0  # The id of the encoding's first new token.

    @property
    def table(self) -> nn.Embedding:
        """The word vectors."""
        return self.body.get_input_embeddings()

    def add_tokens(self, count: int) -> int:
        """Append rows that start at the vocabulary's mean, and return the first one's id."""
        rows = self.table.weight.detach()
        self.table.weight = nn.Parameter(torch.cat([rows, rows.mean(0).expand(count, -1)]))
        return len(rows)

    def use_encoding(self, encoding: Encoding) -> None:
        """Set the encoding of visible numerals, and add any tokens that it needs."""
        self.encoding = encoding
        if encoding.new_tokens:
            self.first_new_id = self.add_tokens(len(encoding.new_tokens))

    @contextmanager
    def training_only_rows(self, ids: np.ndarray) -> Iterator[None]:
        """Replace the embedding table, while training, by just the rows of these ids.

        Without weight decay Adam never moves a row that gets no gradient, so the result is the
        same, and the step, the clipping and the checkpoints leave out most of the table.
        """
        whole = self.table.weight.detach()
        kept = torch.from_numpy(ids).to(whole.device)
        # Any other id points past the end, and fails.
        self._row_of_id = torch.full((len(whole),), len(kept), device=whole.device)
        self._row_of_id[kept] = torch.arange(len(kept), device=whole.device)
        self.table.weight = nn.Parameter(whole[kept])
        try:
            yield
        finally:
            self.table.weight = nn.Parameter(whole.index_copy(0, kept, self.table.weight.detach()))
            self._row_of_id = None

    def embed(self, batch: Batch) -> Tensor:
        """Return each position's input: its word vector, or the encoding's at a visible numeral."""
        words = self._word_vectors(batch)
        if batch.features is None:
            return words
        assert self.encoding is not None
        features = batch.features.to(words.dtype)
        return torch.where(features[:, :1] > 0, self.encoding(words, features[:, 1:]), words)

    def _word_vectors(self, batch: Batch) -> Tensor:
        """Return each position's word vector. A compound's is the mean over its subwords."""
        compounds = batch.compounds
        if compounds is None:
            return self._look_up(batch.ids)
        if compounds.positions is None:
            return mean_vectors(self._look_up(compounds.subwords), compounds.starts)
        vectors = self._look_up(torch.cat([batch.ids, compounds.subwords]))
        words, subwords = vectors.split([len(batch.ids), len(compounds.subwords)])
        return words.index_copy(0, compounds.positions, mean_vectors(subwords, compounds.starts))

    def _look_up(self, ids: Tensor) -> Tensor:
        rows = ids if self._row_of_id is None else self._row_of_id[ids]
        return F.embedding(rows, self.table.weight)

    def forward(self, batch: Batch) -> Tensor:
        """Return the last layer's vector at each position in `batch.read`."""
        words = self.embed(batch)
        if isinstance(batch.arrangement, InRows):
            return take_rows(rows_forward(self.body, words, batch, self._takes_types), batch.read)
        if self.packs:
            return packed_forward(self.body, words, batch)
        return self._in_padded_chunks(words, batch)

    @torch.no_grad()
    def gives_own_outputs(self, layout: Layout, texts: Sequence[np.ndarray]) -> bool:
        """Return whether this layout gives each text the output that the body gives it alone."""
        self.eval()
        alone = [self.body(torch.from_numpy(ids)[None]).last_hidden_state[0] for ids in texts]
        batch = layout.pack(Contents([TokenSequence(ids, np.arange(len(ids))) for ids in texts]))
        try:
            together = self(batch)[: sum(map(len, texts))]
            return torch.allclose(together, torch.cat(alone), atol=1e-3, rtol=1e-3)
        except (AttributeError, IndexError, TypeError, ValueError, RuntimeError):
            return False

    def takes_rows(self, positions: int) -> bool:
        """Return whether sequences of up to `positions` tokens can share a row. Call on the CPU.

        The test sequences are longer than a sliding window, and their row than 512 positions.
        """
        draw, longest = np.random.default_rng(0), min(positions, 170)
        size = self.body.config.vocab_size
        texts = [draw.integers(size // 2, size, length) for length in [9, *[longest] * 3]]
        return self.gives_own_outputs(FixedRows(1, (9 + 3 * longest + 7,)), texts)

    def _in_padded_chunks(self, words: Tensor, batch: Batch) -> Tensor:
        """Run the model's own forward pass, once for each bucket of similar lengths."""
        buckets = batch.arrangement.tokens
        outputs = [
            self.body(
                inputs_embeds=vectors,
                attention_mask=None if present is None else present.long(),
                **({"token_type_ids": types} if self._takes_types else {}),
            ).last_hidden_state
            for vectors, types, present in zip(
                buckets.spread(words), buckets.spread(batch.types), buckets.present, strict=True
            )
        ]
        return buckets.collect(outputs).index_select(0, batch.read)


def mean_vectors(subwords: Tensor, starts: Tensor) -> Tensor:
    """Return the mean vector of each compound, whose subwords lie end to end from `starts`."""
    every_subword = torch.arange(len(subwords), device=subwords.device)
    return F.embedding_bag(every_subword, subwords, starts, mode="mean")


def take_rows(matrix: Tensor, indices: Tensor) -> Tensor:
    """Return `matrix[indices]`, with a gradient that is repeatable and fast on a GPU."""
    return F.embedding(indices, matrix)


def full_precision(values: Tensor) -> Tensor:
    """Turn bfloat16 into float32, and leave anything wider as it is."""
    return values.float() if values.dtype == torch.bfloat16 else values


class WordHead(nn.Module):
    """A masked language model's head up to its output rows, whatever the architecture calls it."""

    def __init__(self, language_model: Any) -> None:
        """Strip the model, in place, of its body and its output layer. Take those first."""
        super().__init__()
        output = language_model.get_output_embeddings()
        name = next(name for name, module in language_model.named_modules() if module is output)
        language_model.set_submodule(name, nn.Identity())
        setattr(language_model, language_model.base_model_prefix, _PassThrough())
        for module in language_model.modules():
            if getattr(module, "bias", None) is output.bias and output.bias is not None:
                module.bias = None
        self.model = language_model

    def forward(self, vectors: Tensor) -> Tensor:
        return self.model(inputs_embeds=vectors[None]).logits[0]


class _PassThrough(nn.Module):
    """Stands in for the body, so that the model's own forward pass runs its head alone."""

    def forward(self, *_: Any, inputs_embeds: Tensor, **__: Any) -> BaseModelOutput:
        return _BodyOutput(last_hidden_state=inputs_embeds)


class _BodyOutput(BaseModelOutput):
    past_key_values = cross_attentions = None


def load_pretrained(folder: Path, weights: bool = True) -> tuple[Encoder, Any]:
    """Load a folder that `fetch_encoder` wrote. Return the encoder, and its whole model."""
    quieten_transformers()
    about = read_encoder_description(folder)
    auto = transformers.AutoModelForMaskedLM if about["has_word_head"] else transformers.AutoModel
    with explaining_failure(str(folder)):
        if weights:
            model, _ = load_model(auto.__name__, EncoderSettings(model=str(folder)), torch.float32)
        else:
            config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
            model = auto.from_config(config, dtype=torch.float32, trust_remote_code=False)
    return Encoder(model.base_model, about["packs"]), model
