"""The small workspace that same_results.py runs: every task and method, a few steps each.

Its corpora are generated and its encoders have random weights, so it needs no network. Its
parameters use only the keys of the first release, so every commit since can run it.
"""

import csv
import json
import random
from pathlib import Path
from typing import Any

import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors, trainers

_WORDS = "the city team road sold won built near after about miles people two ten percent".split()
_SPECIAL_TOKENS = {
    "cls_token": "[CLS]",
    "pad_token": "[PAD]",
    "sep_token": "[SEP]",
    "unk_token": "[UNK]",
    "mask_token": "[MASK]",
}
_ARMS = ["num", "mask", "whole", "delete", "shape", "magnitude", "shuffle", "words"]
_OWN_METHOD = """\
from torch.nn.functional import cross_entropy
from numbench.methods import VocabularyMethod

class Smoothed(VocabularyMethod):
    def loss(self, masks, answers):
        logits = self.logits(masks)
        return cross_entropy(logits, answers.rows, reduction="none", label_smoothing=0.1)
"""
_PUBLISHED_CORPORA = {
    "wp": {"sources": ["drop_sample"]},
    "sp": {"sources": ["scigen", "numericnlg"]},
    "ft": {"sources": ["finnum"], "split": "given", "entities": "decoded"},
    "at": {"sources": ["clickbait", "examiner"]},
    "sms": {"sources": ["sms"], "content": "labels", "split": "ordered"},
    "enron": {"sources": ["enron"], "content": "labels", "split": "ordered"},
    "drop": {"sources": ["drop_sample"], "content": "questions"},
}


def write_trial_workspace(folder: Path, with_published_corpora: bool) -> None:
    """Write params.yaml and all that it names. Published corpora are only read and split."""
    folder.mkdir()
    draw = random.Random(0)
    texts = [_passage(draw) for _ in range(240)]
    _write_labelled(folder / "notes.csv", texts[:160])
    _write_labelled(folder / "other.csv", texts[160:])
    _write_questions(folder / "questions.json", texts[:80], draw)
    (folder / "smoothed.py").write_text(_OWN_METHOD)
    transformers.logging.disable_progress_bar()
    for family in ("bert", "roberta", "modernbert"):
        _write_encoder(folder / family, family, texts)
    params = _params()
    params["corpora"] |= _PUBLISHED_CORPORA if with_published_corpora else {}
    (folder / "params.yaml").write_text(json.dumps(params, indent=1))


def _params() -> dict[str, Any]:
    training = {"learning_rate": 0.003, "epochs": 2, "batch_size": 16, "window": 32, "threads": 1}
    return {
        "root": "",
        "seeds": [1],
        "encoders": {},
        "encoder_folders": {family: family for family in ("bert", "roberta", "modernbert")},
        "corpora": {"larger": {"sources": ["larger"], "content": "labels"}},
        "files": {
            "notes": {"path": "notes.csv", "split": "grouped"},
            "other": {"path": "other.csv", "split": "grouped"},
            "questions": {"path": "questions.json", "split": "grouped"},
        },
        "prediction": {
            "encoders": ["bert"],
            "training": training,
            "corpora": {"notes": {"masks_per_pass": 3, "sample": {"train": 300}}},
            "untuned": ["mwp"],
            "methods": {
                "cel": {"masks_per_pass": 1},
                "ln": {},
                "reg": {"schedule": "constant"},
                "ntl": {"precision": "bfloat16"},
                "dexp": {},
                "knn": {},
            },
            "further": {"corpora": {"notes": {}}, "methods": {"hybrid": {}}},
            "own_methods": {"smoothed": {"class": "smoothed:Smoothed", "code": "smoothed.py"}},
            "median_decoding": ["mwp", "cel", "dexp", "hybrid"],
            "baselines": ["mode", "median", "copy"],
            "train_on_validation": False,
        },
        "masking": {
            "encoders": ["roberta"],
            "token": "<NUM>",
            "training": training,
            "corpora": {"notes": {}, "questions": {}},
            "train_arms": {"mask": {}},
            "test_arms": _ARMS,
            "baselines": ["majority", "digit_count", "tfidf"],
            "transfers": {"across": {"source": "notes", "target": "other", "sample": 50}},
        },
        "extrapolation": {
            "encoders": ["modernbert"],
            "token": "<NUM>",
            "training": training,
            "corpora": {"larger": {"sample": {"train": 80, "validation": 30, "test": 60}}},
            "train_arms": {"num": {}},
            "test_arms": ["num", "beyond"],
        },
        "outside": {},
    }


def _passage(draw: random.Random) -> str:
    """Words with numerals of every form among them. Some passages are longer than a window."""
    words = draw.choices(_WORDS, k=draw.choice([6, 12, 50]))
    for _ in range(len(words) // 5):
        value = int(draw.lognormvariate(3, 2.5))
        numeral = draw.choice([f"{value}", f"{value:,}", f"{value}.5", "1990", "0", f"B{value}"])
        words.insert(draw.randrange(len(words)), numeral)
    return " ".join(words) + "."


def _write_labelled(path: Path, texts: list[str]) -> None:
    rows = [(text, "long" if len(text) > 80 else "short") for text in texts]
    with path.open("w", newline="") as stream:
        csv.writer(stream).writerows([("text", "label"), *rows])


def _write_questions(path: Path, texts: list[str], draw: random.Random) -> None:
    paragraphs = []
    for text in texts:
        answer = {"text": draw.choice(text.removesuffix(".").split())}
        question = {"question": "won after 2 miles?", "answers": [answer]}
        paragraphs.append({"context": text, "qas": [question]})
    path.write_text(json.dumps({"data": [{"paragraphs": paragraphs}]}))


def _write_encoder(folder: Path, family: str, texts: list[str]) -> None:
    """BERT splits text into word pieces, and the other two into bytes, as the real ones do."""
    special = list(_SPECIAL_TOKENS.values())
    if family == "bert":
        tokenizer = Tokenizer(models.WordPiece(unk_token="[UNK]"))
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        trainer_type: Any = trainers.WordPieceTrainer
    else:
        tokenizer = Tokenizer(models.BPE(unk_token="[UNK]"))
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        trainer_type = trainers.BpeTrainer
    trainer = trainer_type(vocab_size=150, special_tokens=special, show_progress=False)
    tokenizer.train_from_iterator(texts, trainer)
    tokenizer.post_processor = processors.TemplateProcessing(
        "[CLS] $A [SEP]", "[CLS] $A [SEP] $B:1 [SEP]:1", [("[CLS]", 0), ("[SEP]", 2)]
    )
    wrapped = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **_SPECIAL_TOKENS)
    wrapped.save_pretrained(folder)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    sizes |= {"intermediate_size": 64, "max_position_embeddings": 66, "vocab_size": len(wrapped)}
    ids = {"bos_token_id": 0, "cls_token_id": 0, "pad_token_id": 1}
    ids |= {"eos_token_id": 2, "sep_token_id": 2}
    config = transformers.AutoConfig.for_model(family, initializer_range=0.1, **sizes, **ids)
    torch.manual_seed(0)
    transformers.AutoModelForMaskedLM.from_config(config).save_pretrained(folder)
