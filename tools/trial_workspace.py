"""The small workspace that same_results.py runs: every study and plug-in, a few steps each.

Its corpora are generated and its models have random weights, so it needs no network. It has only
the studies and plug-ins of the older commit, so that any commit since the first release can run it.
"""

import csv
import json
import random
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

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
_TRAINING = {"learning_rate": 0.003, "epochs": 2, "batch_size": 16, "window": 32, "threads": 1}
_CHAT_TEMPLATE = "{% for x in messages %}{{ x.role }}: {{ x.content }}\n{% endfor %}assistant:"


def write_trial_workspace(folder: Path, with_published_corpora: bool, url: str) -> None:
    """Write params.yaml and all that it names into a folder that holds a commit's code.

    `url` is that of `serving_trial_model`. Published corpora are not trained on.
    """
    draw = random.Random(0)
    texts = [_passage(draw) for _ in range(240)]
    _write_labelled(folder / "notes.csv", texts[:160])
    _write_labelled(folder / "other.csv", texts[160:])
    _write_questions(folder / "questions.json", texts[:80], draw)
    (folder / "smoothed.py").write_text(_OWN_METHOD)
    transformers.logging.disable_progress_bar()
    for family in ("bert", "roberta", "modernbert"):
        _write_encoder(folder / family, family, texts)
    _write_causal_model(folder / "llama", texts)
    _write_seq2seq_model(folder / "t5")
    params = _params_of_first_release()
    if with_published_corpora:
        params["corpora"] |= _PUBLISHED_CORPORA
    stages = (folder / "dvc.yaml").read_text(encoding="utf-8")
    if "\n  train_encoded:" in stages:
        _add_plug_ins(params, folder)
    if "\n  evaluate:" in stages:
        _add_evaluated_models(params, with_published_corpora, url)
    if "\n  ask:" in stages:
        params["evaluation"] = _evaluation(with_published_corpora, url)
    if "\n  train_decoder:" in stages:
        params["decoders"] = _decoders(folder)
    (folder / "params.yaml").write_text(json.dumps(params, indent=1))


@contextmanager
def serving_trial_model() -> Iterator[str]:
    """Serve OpenAI's chat API on this machine, and yield its URL."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _HashingModel) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()


class _HashingModel(BaseHTTPRequestHandler):
    """Replies with a hash of the request, so that any change to a request moves a result."""

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        number = zlib.crc32(json.dumps(request, sort_keys=True).encode()) % 10_000
        message = {"role": "assistant", "content": f"The answer is {number:,}."}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        body = json.dumps({"model": "hashing", "choices": [choice]}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        """Log nothing."""


def _params_of_first_release() -> dict[str, Any]:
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
            "training": _TRAINING,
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
            "training": _TRAINING,
            "corpora": {"notes": {}, "questions": {}},
            "train_arms": {"mask": {}},
            "test_arms": _ARMS,
            "baselines": ["majority", "digit_count", "tfidf"],
            "transfers": {"across": {"source": "notes", "target": "other", "sample": 50}},
        },
        "extrapolation": {
            "encoders": ["modernbert"],
            "token": "<NUM>",
            "training": _TRAINING,
            "corpora": {"larger": {"sample": {"train": 80, "validation": 30, "test": 60}}},
            "train_arms": {"num": {}},
            "test_arms": ["num", "beyond"],
        },
        "outside": {},
    }


def _plug_ins(folder: Path, kind: str) -> list[str]:
    """Return the built-in plug-ins of one kind, such as `methods`, in the workspace's code."""
    return sorted(file.stem for file in (folder / "src/numbench" / kind).glob("[a-z]*.py"))


def _add_plug_ins(params: dict[str, Any], folder: Path) -> None:
    """Add every further method, and every encoding of the encoders."""
    prediction = params["prediction"]
    named = {*prediction["untuned"], *prediction["methods"], *prediction["further"]["methods"]}
    prediction["methods"] |= {x: {} for x in _plug_ins(folder, "methods") if x not in named}
    # A study trains all of its models with each encoding, so most go to the one with one model.
    # That study would skip `subwords`, which is its default.
    prediction["encodings"] = {"subwords": {}}
    others = [name for name in _plug_ins(folder, "encodings") if name != "subwords"]
    params["extrapolation"]["encodings"] = {name: {} for name in others}


def _add_evaluated_models(params: dict[str, Any], with_published_corpora: bool, url: str) -> None:
    """Add one untrained model of each kind to the prediction study."""
    prediction = params["prediction"]
    prediction["models"] = {"served": {"model": "hashing", "url": url, "limit": 12}}
    prediction["own_models"] = {x: {"path": x, "limit": 12} for x in ("bert", "llama", "t5")}
    if with_published_corpora:
        prediction["probes"] = {"numersense": {}}


def _evaluation(with_published_corpora: bool, url: str) -> dict[str, Any]:
    """Return the section `evaluation`: a served, a causal and a sequence-to-sequence model."""
    asking = {"limit": 4, "max_tokens": 12}
    served = {"model": "hashing", "url": url, "more_tasks": ["drills"], **asking}
    if with_published_corpora:
        served["more_tasks"] = ["drills", "svamp/all", "gsm8k"]
    local = {name: {"model": name, **asking} for name in ("llama", "t5")}
    return {
        "tasks": ["skills"],
        "models": {"served": served, **local},
        "files": {name: name for name in local},
    }


def _decoders(folder: Path) -> dict[str, Any]:
    """Return the section `decoders`: each loss and encoding from nothing, and one adapter."""
    methods = [f"{loss}_digits" for loss in _plug_ins(folder, "decoders/losses")]
    methods += [f"cel_{encoding}" for encoding in _plug_ins(folder, "decoders/encodings")]
    from_nothing = sorted(set(methods) - {"cel_subwords"})  # Only a pretrained model has subwords.
    sizes = {"digits": 3, "examples": 64, "validation": 8, "limit": 8}
    return {
        "model": {"config": {"n_embd": 64, "n_inner": 64, "n_head": 2}},
        "training": {"batch_size": 16, "threads": 1},
        "methods": {method: {} for method in methods},
        "files": {"llama": "llama"},
        "tasks": {
            "add": {"train": ["drills/add"], "methods": from_nothing, **sizes},
            "tuned": {
                "model": {"name": "llama", "lora": {"r": 2}},
                "train": ["skills/add", "skills/larger"],
                "methods": ["ntl_digits", "cel_subwords"],
                **sizes,
            },
        },
    }


def _passage(draw: random.Random) -> str:
    """Return words with numerals of every form among them. Some are longer than a window."""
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
    """Write a random encoder. Like the real ones, BERT has word pieces and the others bytes."""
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


def _write_causal_model(folder: Path, texts: list[str]) -> None:
    """Write a random Llama with a chat template, and a token for each digit."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Digits(individual_digits=True),
            pre_tokenizers.ByteLevel(add_prefix_space=False),
        ]
    )
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=300,
        special_tokens=["<|end|>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(texts, trainer)
    wrapped = transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, eos_token="<|end|>", chat_template=_CHAT_TEMPLATE
    )
    wrapped.save_pretrained(folder)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    sizes |= {"intermediate_size": 64, "vocab_size": len(wrapped)}
    ids = {"bos_token_id": 0, "eos_token_id": 0}
    config = transformers.AutoConfig.for_model("llama", initializer_range=0.3, **sizes, **ids)
    torch.manual_seed(0)
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)


def _write_seq2seq_model(folder: Path) -> None:
    """Write a random T5 whose tokens are digits and the words of the passages."""
    pieces = ["<pad>", "</s>", "<unk>", "▁", *(f"▁{word}" for word in _WORDS), *"0123456789.,"]
    pieces += ["<extra_id_1>", "<extra_id_0>"]
    tokenizer = transformers.T5Tokenizer([(piece, -1.0) for piece in pieces], extra_ids=2)
    tokenizer.save_pretrained(folder)
    sizes = {"d_model": 32, "d_kv": 16, "d_ff": 64, "num_layers": 2, "num_heads": 2}
    config = transformers.AutoConfig.for_model(
        "t5", vocab_size=len(tokenizer), decoder_start_token_id=0, initializer_factor=3.0, **sizes
    )
    torch.manual_seed(0)
    transformers.AutoModelForSeq2SeqLM.from_config(config).save_pretrained(folder)
