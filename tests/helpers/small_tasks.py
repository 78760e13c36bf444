"""A small model of each task with its examples, made without a workspace, and their yardsticks."""

import numpy as np
import pyarrow as pa
import torch
from torch.nn.utils.rnn import pad_sequence
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from helpers.support import ANIMALS, METHODS, PLACES, make_encoder
from numbench.backends.masked.fetch import fetch_encoder
from numbench.backends.masked.numerals import NumeralTokenizer
from numbench.backends.trained.build import build_model
from numbench.backends.trained.encoded import fit_encoding
from numbench.backends.trained.numerals import NumeralModel
from numbench.config.training import EncoderSettings
from numbench.encodings import Setup
from numbench.encodings.mean import Mean
from numbench.text import find_numerals

FAMILIES = ("bert", "roberta", "distilbert", "modernbert")
TASKS = (*METHODS, "labels", "questions")
VALUES = [0.0, 2.5, 4.0, 8.0, 9.0, 10.0, 750.0, 1999.0]


def fetched(folder, family="bert"):
    source = make_encoder(folder / "source", family)
    fetch_encoder(EncoderSettings(model=str(source)), folder / "fetched")
    return folder / "fetched"


def texts(count=40):
    """Of very unequal length, with numerals of one subword and of several."""
    draw = np.random.default_rng(0)
    words = [*PLACES[:12], *ANIMALS, *(f"{value:g}" for value in VALUES)]
    return [" ".join(["dog", *draw.choice(words, draw.integers(2, 50)), "4"]) for _ in range(count)]


def mean_tokenizer(tokenizer):
    return NumeralTokenizer(tokenizer, Mean(Setup(1, 1.0, np.zeros(101), None)), 0)


def small_model(encoder, task, encoding=None, window=48):
    """`task` is `labels`, `questions`, or a method's name or import path; `encoding` likewise."""
    torch.manual_seed(0)
    description = {"task": task, "token": "<NUM>", "labels": ["a", "b"]}
    if encoding:
        path = encoding if ":" in encoding else f"numbench.encodings.{encoding}:ENCODING"
        description["encoding"] = {"class": path, "options": {}}
        description |= fit_encoding(description, texts())
    if task in ("labels", "questions"):
        return build_model(encoder, description, window, weights=True)
    path = task if ":" in task else f"numbench.methods.{task}:METHOD"
    vocabulary = {"values": VALUES, "largest": VALUES[-1], "mean_log": 2.0}
    options = {"vocabulary_advice": 0.5} if task == "hybrid" else {}  # So that every part is on.
    description |= {"class": path, "options": options, "vocabulary": vocabulary}
    return NumeralModel(encoder, description, window)


def model_and_examples(encoder, task, encoding=None):
    model = small_model(encoder, task, encoding)
    rows = [{"text": text, "tokens": []} for text in texts()]
    if task == "labels":
        rows = [row | {"gold": "ab"["8" in row["text"]]} for row in rows]
        return model, model.examples(pa.Table.from_pylist(rows))
    if task == "questions":
        asked = {"question": "who", "question_tokens": []}
        for row in rows:
            found = [at for at in range(len(row["text"])) if row["text"].startswith("dog", at)]
            row |= asked | {"in_passage": True, "spans": [[at, at + 3] for at in found]}
        return model, model.examples(pa.Table.from_pylist(rows))
    numerals = list(map(find_numerals, texts(20)))
    masked = [(at, ordinal) for at, found in enumerate(numerals) for ordinal in range(len(found))]
    return model, model.examples_of(texts(20), numerals, masked, masks_per_pass=3)


def padded_outputs(body, contents):
    """What transformers gives for a padded batch, a row for each sequence, where it is read."""
    table, sequences = body.get_input_embeddings().weight, contents.sequences
    subwords = [[[at] if at >= 0 else contents.compounds[~at] for at in x.ids] for x in sequences]
    words = [torch.stack([table[pieces].mean(0) for pieces in row]) for row in subwords]
    inputs = {"attention_mask": [np.ones_like(x.ids) for x in sequences]}
    if sequences[0].types is not None and hasattr(body.embeddings, "token_type_embeddings"):
        inputs["token_type_ids"] = [x.types for x in sequences]
    padded = {
        name: pad_sequence(list(map(torch.tensor, rows)), batch_first=True).to(table.device)
        for name, rows in inputs.items()
    }
    hidden = body(inputs_embeds=pad_sequence(words, batch_first=True), **padded).last_hidden_state
    return torch.cat([hidden[row, x.read] for row, x in enumerate(sequences)])


class RecorderOnTheCpu:
    """Stands in for CUDA's. As there, a replay runs no Python: only the operators that were
    recorded, on the same tensors and with the same numbers."""

    def record(self, rehearse, work):
        rehearse()
        with _Recording() as recording:
            work()
        for tensor, before in reversed(recording.overwritten):  # Recording does not do the work.
            tensor.detach().copy_(before)
        return recording.replay


class _Recording(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls, self.overwritten = [], []

    def __torch_dispatch__(self, operator, types, arguments=(), keywords=None):
        assert operator is not torch.ops.aten._local_scalar_dense.default, "it reads a value"
        for parameter, argument in zip(operator._schema.arguments, arguments, strict=False):
            if parameter.alias_info and parameter.alias_info.is_write:
                self.overwritten += [(x, x.clone()) for x in tree_leaves(argument)]
        result = operator(*arguments, **(keywords or {}))
        if operator.namespace == "aten":
            self.calls.append((operator, arguments, keywords or {}, tree_leaves(result)))
        return result

    @torch.no_grad()
    def replay(self):
        for operator, arguments, keywords, results in self.calls:
            again = tree_leaves(operator(*arguments, **keywords))
            for old, new in zip(results, again, strict=True):
                if isinstance(old, torch.Tensor) and old.data_ptr() != new.data_ptr():
                    old.copy_(new)
