"""The timed work of speed.py. Each call runs in a process of its own, in a prepared workspace."""

import resource
import tempfile
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
import transformers
from transformers.trainer_pt_utils import LengthGroupedSampler

from numbench.backends.masked.encoder import quieten_transformers
from numbench.config.base import read_yaml
from numbench.config.training import Training
from numbench.io import paths
from numbench.io.examples import read_split
from numbench.io.files import read_json
from numbench.text.arms import TOKEN
from numbench.training.device import autocast, choose_device, configure_process, uses_bfloat16
from numbench.training.models.classifier import Classifier
from numbench.training.models.numerals import NumeralModel
from numbench.training.trainer import PackedTrainer, make_optimizer

TRAINING = Training(batch_size=32, window=512)
ENCODERS = {"sms": "roberta", "ft": "bert"}
SMS = paths.examples("masking", "sms") / "num.parquet"
FT = paths.examples("prediction", "ft")

Timing = dict[str, float]


class Stopwatch(transformers.TrainerCallback):
    """Leaves out the first step, in which the optimiser's state is allocated."""

    def __init__(self) -> None:
        self.ends: list[float] = []

    def on_step_end(self, *_: Any, **__: Any) -> None:
        self.ends.append(_now())

    def time(self, trainer: Any) -> float:
        trainer.add_callback(self)
        trainer.train()
        return self.ends[-1] - self.ends[0]


def our_training(corpus: str, steps: int, seed: int) -> Timing:
    configure_process(TRAINING)
    model: Any
    if corpus == "sms":
        model = _our_classifier()
        examples = model.examples(read_split(SMS, "train"))
    else:
        vocabulary = read_json(paths.vocabulary("ft", "bert"))
        method = {"class": "numbench.methods.cel:METHOD", "options": {}, "vocabulary": vocabulary}
        model = NumeralModel(paths.encoder("bert"), method, TRAINING.window)
        examples = model.examples(FT, "train")
    batches = _random_batches(len(examples.lengths), steps + 1, seed)
    model.to(choose_device())
    with model.encoder.training_only_rows(examples.ids()):
        plan = [(examples, batch) for batch in batches]
        trainer = PackedTrainer(model, make_optimizer(model, TRAINING), plan, TRAINING, seed)
        seconds = Stopwatch().time(trainer)
    weights = sum(each.numel() for each in model.encoder.body.encoder.parameters())
    return _timing(seconds, examples.lengths[batches[1:]].sum()) | {"weights": weights}


def stock_training(corpus: str, steps: int, seed: int, grouped: bool = False) -> Timing:
    model, collator, rows = _stock(corpus, "train")
    lengths = np.array([len(row["input_ids"]) for row in rows])
    batches = _random_batches(len(rows), steps + 1, seed)
    if grouped:  # A random few of the batches that the Trainer's own sampler makes of the split.
        torch.manual_seed(seed)
        order = np.array(list(LengthGroupedSampler(TRAINING.batch_size, lengths=lengths.tolist())))
        whole = order[: len(order) - len(order) % TRAINING.batch_size]
        batches = np.random.default_rng(seed).permutation(whole.reshape(-1, TRAINING.batch_size))
        batches = batches[: steps + 1]
    trainer = _stock_trainer(model, collator, [rows[index] for index in batches.ravel()])
    return _timing(Stopwatch().time(trainer), lengths[batches[1:]].sum())


def our_prediction(steps: int, seed: int) -> Timing:
    configure_process(TRAINING)
    model, table = _our_classifier().to(choose_device()), read_split(SMS, "test")
    batches = _random_batches(len(table), steps + 1, seed)
    warm_up, timed = (model.examples(table.take(part.ravel())) for part in np.split(batches, [1]))
    model.classify(warm_up)
    return _timing(_seconds(lambda: model.classify(timed)), timed.lengths.sum())


def stock_prediction(steps: int, seed: int) -> Timing:
    model, collator, rows = _stock("sms", "test")
    batches = _random_batches(len(rows), steps + 1, seed)
    warm_up, timed = ([rows[index] for index in part.ravel()] for part in np.split(batches, [1]))
    trainer = _stock_trainer(model, collator, None)
    trainer.predict(warm_up)
    tokens = sum(len(row["input_ids"]) for row in timed)
    return _timing(_seconds(lambda: trainer.predict(timed)), tokens)


def peak_flops() -> float:
    """The best of several large matrix products, in the precision that training uses."""
    size = 2048 if choose_device().type == "cpu" else 8192
    with autocast(TRAINING.precision):
        matrix = torch.randn(size, size, device=choose_device())
        matrix = matrix @ matrix
        return 2 * size**3 / min(_seconds(lambda: matrix @ matrix) for _ in range(30))


def _our_classifier() -> Classifier:
    return Classifier(paths.encoder("roberta"), TOKEN, TRAINING.window, ["ham", "spam"])


def _stock(corpus: str, split: str) -> tuple[Any, Any, list[dict[str, Any]]]:
    quieten_transformers()
    source = read_yaml()["encoders"][ENCODERS[corpus]]
    name, revision = source["model"], source["revision"]
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, revision=revision)
    if corpus == "sms":
        auto, collator = transformers.AutoModelForSequenceClassification, "DataCollatorWithPadding"
        rows = [
            {**tokenizer(row["text"], truncation=True), "labels": int(row["gold"] == "spam")}
            for row in read_split(SMS, split).to_pylist()
        ]
    else:
        auto, collator = transformers.AutoModelForMaskedLM, "DataCollatorForTokenClassification"
        rows = _masked_rows(tokenizer, split)
    model = auto.from_pretrained(name, revision=revision)
    return model, getattr(transformers, collator)(tokenizer), rows


def _masked_rows(tokenizer: Any, split: str) -> list[dict[str, Any]]:
    """The stock head has no row for most numerals, so the label is the numeral's first subword."""
    passages = read_split(FT / "passages.parquet", split).to_pylist()
    texts = {passage["id"]: passage["text"] for passage in passages}
    rows = []
    for example in read_split(FT / "examples.parquet", split).to_pylist():
        text, start, end = texts[example["passage"]], example["start"], example["end"]
        ids = tokenizer(text[:start] + tokenizer.mask_token + text[end:])["input_ids"]
        answer = tokenizer(text[start:end], add_special_tokens=False)["input_ids"][0]
        labels = [answer if each == tokenizer.mask_token_id else -100 for each in ids]
        rows.append({"input_ids": ids, "attention_mask": [1] * len(ids), "labels": labels})
    return rows


def _stock_trainer(model: Any, collator: Any, rows: list[dict[str, Any]] | None) -> Any:
    arguments = transformers.TrainingArguments(
        output_dir=tempfile.gettempdir(),
        num_train_epochs=1,
        per_device_train_batch_size=TRAINING.batch_size,
        per_device_eval_batch_size=TRAINING.batch_size,
        train_sampling_strategy="sequential",
        bf16=uses_bfloat16(TRAINING.precision),
        dataloader_pin_memory=choose_device().type == "cuda",
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
    )
    trainer = transformers.Trainer(model, arguments, collator, rows)
    trainer.remove_callback(transformers.PrinterCallback)
    return trainer


def _random_batches(count: int, batches: int, seed: int) -> np.ndarray:
    order = np.random.default_rng(seed).permutation(count)
    return np.resize(order, (batches, TRAINING.batch_size))


def _now() -> float:
    if choose_device().type != "cpu":
        torch.accelerator.synchronize()
    return time.perf_counter()


def _seconds(work: Callable[[], object]) -> float:
    started = _now()
    work()
    return _now() - started


def _timing(seconds: float, tokens: float) -> Timing:
    if choose_device().type == "cuda":
        memory = torch.cuda.max_memory_allocated()
    else:
        memory = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {"seconds": seconds, "tokens": float(tokens), "peak_mb": memory / 2**20}
