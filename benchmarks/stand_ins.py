"""Random encoders and generated text, shaped like the real ones, for a machine with no network."""

import csv
import itertools
import json
import string
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from workloads import LABELS, Workload, our_model

from numbench.backends.masked.fetch import fetch_encoder
from numbench.backends.pretrained import quieten_transformers
from numbench.config.training import EncoderSettings
from numbench.text import find_numerals

# The lengths of the real training sequences, in tokens, at these quantiles.
_QUANTILES = (0, 0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98, 0.999)
_LENGTHS = {
    "ft": (17, 23, 28, 34, 40, 48, 69, 87, 130),
    "wp": (28, 95, 149, 206, 292, 449, 512, 512, 512),
    "at": (4, 8, 10, 11, 13, 16, 18, 23, 32),
    "sms": (4, 7, 9, 12, 19, 35, 49, 62, 170),
    "drop": (44, 111, 163, 206, 255, 337, 420, 512, 512),
}
_NUMERALS_AMONG_TOKENS, _VALUES = 0.07, 2000
_CONFIGS = {
    "bert": {"vocab_size": 30522, "max_position_embeddings": 512},
    "roberta": {"vocab_size": 50265, "max_position_embeddings": 514, "type_vocab_size": 1},
}
# An encoder for a rehearsal, which tries a script and measures nothing.
TOY = {"hidden_size": 8, "num_attention_heads": 1, "intermediate_size": 8, "num_hidden_layers": 1}
TOY["vocab_size"] = 300
_SPECIAL = {"cls": "<s>", "pad": "<pad>", "sep": "</s>", "unk": "<unk>", "mask": "<mask>"}


def make_encoder(family: str, folder: Path, **sizes: int) -> Path:
    """BERT-base or RoBERTa-base, unless `sizes` say otherwise, as the `encoder` stage stores it."""
    quieten_transformers()
    config = transformers.AutoConfig.for_model(family, pad_token_id=1, **_CONFIGS[family] | sizes)
    digits = [*map(str, range(100)), *(f"##{digit}" for digit in range(10))]
    tokens = {
        token: at
        for at, token in enumerate([*_SPECIAL.values(), *digits, *_words(config.vocab_size)])
    }
    backend = Tokenizer(models.WordPiece(tokens, unk_token="<unk>"))
    backend.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    backend.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0), False, False)
    roles = {f"{role}_token": token for role, token in _SPECIAL.items()}
    source = folder / f"{family}-source"
    transformers.PreTrainedTokenizerFast(tokenizer_object=backend, **roles).save_pretrained(source)
    transformers.AutoModelForMaskedLM.from_config(config).save_pretrained(source)
    fetch_encoder(EncoderSettings(model=str(source)), folder / family)
    return folder / family


def model_and_examples(workload: Workload, encoder: Path, count: int) -> tuple[Any, Any]:
    """A model for the workload, and `count` generated texts as its examples."""
    words = _words(transformers.AutoConfig.from_pretrained(encoder).vocab_size)
    texts = _texts(workload.corpus, count, words)
    if workload.predicts_numerals:
        values = list(map(float, range(_VALUES)))
        model = our_model(workload, encoder, {"values": values, "largest": _VALUES, "mean_log": 5})
        numerals, most = list(map(find_numerals, texts)), workload.training.masks_per_pass
        hidden = 1 if most == 1 else 2 * most  # A passage is then dealt into two sequences.
        masked = [(at, n) for at, found in enumerate(numerals) for n in range(len(found))[:hidden]]
        return model, model.examples_of(texts, numerals, masked, most)
    model = our_model(workload, encoder, None)
    question = {"question": "", "question_tokens": [], "in_passage": True, "spans": [[0, 1]]}
    rows = [
        {"text": text, "tokens": [], "gold": LABELS[len(text) % 2], **question} for text in texts
    ]
    return model, model.examples(pa.Table.from_pylist(rows), for_training=True)


def write_corpus(workload: Workload, count: int) -> str:
    """Write generated texts for a toy encoder as a user's file, and return its name."""
    texts = _texts(workload.corpus, count, _words(TOY["vocab_size"]))
    if workload.task == "questions":
        file, paragraphs = Path(f"{workload.corpus}.json"), []
        for text in texts:
            answers = [{"text": text.split()[0], "answer_start": 0}]
            paragraphs.append({"context": text, "qas": [{"question": "aaa", "answers": answers}]})
        file.write_text(json.dumps({"data": [{"paragraphs": paragraphs}]}))
    else:
        file = Path(f"{workload.corpus}.csv")
        with file.open("w", newline="") as stream:
            rows = ((text, LABELS[at % 2]) for at, text in enumerate(texts))
            csv.writer(stream).writerows([("text", "label"), *rows])
    return file.name


def _words(vocabulary_size: int) -> list[str]:
    """Words of three letters, to fill about half of the vocabulary."""
    words = map("".join, itertools.product(string.ascii_lowercase, repeat=3))
    return list(itertools.islice(words, vocabulary_size // 2))


def _texts(corpus: str, count: int, vocabulary: list[str]) -> list[str]:
    """Random words, of which the first and a few others are numerals of one position or several."""
    draw, words = np.random.default_rng(0), np.array(vocabulary, dtype=object)
    largest = _VALUES if corpus in ("ft", "wp", "at") else 100  # Elsewhere each subword counts.
    texts = []
    for length in np.interp(draw.random(count), _QUANTILES, _LENGTHS[corpus]).round().astype(int):
        text = draw.choice(words, length - (4 if corpus == "drop" else 2))  # Less special tokens.
        is_numeral = np.r_[True, draw.random(len(text) - 1) < _NUMERALS_AMONG_TOKENS]
        text[is_numeral] = draw.integers(largest, size=is_numeral.sum()).astype(str)
        texts.append(" ".join(text))
    return texts
