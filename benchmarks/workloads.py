"""The tasks that the benchmarks train, as our code holds them and as the stock Trainer does."""

import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import transformers

from numbench.backends.descriptions import ModelDescription, PlugIn, Vocabulary
from numbench.backends.device import choose_device
from numbench.backends.precision import uses_bfloat16
from numbench.backends.pretrained import quieten_transformers
from numbench.backends.trained.base import Examples
from numbench.backends.trained.classifier import Classifier
from numbench.backends.trained.numerals import NumeralModel
from numbench.backends.trained.reader import SpanReader
from numbench.config.training import Training
from numbench.text.arms import TOKEN

LABELS = ["ham", "spam"]
_IGNORED = -100


class Workload(NamedTuple):
    """One cell's training. `task` is `labels`, `questions`, or a method of predicting numerals."""

    corpus: str
    task: str
    training: Training
    encoding: str = ""  # Of a workload that predicts numerals.

    @property
    def predicts_numerals(self) -> bool:
        return self.task not in ("labels", "questions")

    @property
    def encoder(self) -> str:
        return "bert" if self.predicts_numerals else "roberta"


# With the settings of profiles/paper, but for the last, which has those of version 0.1's base.
WORKLOADS = {
    "ft_cel": Workload("ft", "cel", Training(batch_size=32)),
    "wp_cel": Workload("wp", "cel", Training(batch_size=32)),
    "wp_hybrid": Workload("wp", "hybrid", Training(batch_size=32)),
    "at_cel": Workload("at", "cel", Training(batch_size=32)),
    "sms": Workload("sms", "labels", Training(batch_size=16)),
    "drop": Workload("drop", "questions", Training(batch_size=16)),
    "wp_cel_base": Workload("wp", "cel", Training(batch_size=8, window=256, masks_per_pass=4)),
}


def our_model(workload: Workload, encoder: Path, vocabulary: Vocabulary | None) -> Any:
    window = workload.training.window
    if workload.task == "labels":
        return Classifier(encoder, TOKEN, window, LABELS)
    if workload.task == "questions":
        return SpanReader(encoder, TOKEN, window)
    assert vocabulary is not None
    method = f"numbench.methods.{workload.task}:METHOD"
    description: ModelDescription = {"class": method, "options": {}, "vocabulary": vocabulary}
    if workload.encoding:  # No cost depends on the percentiles.
        kind: PlugIn = {"class": f"numbench.encodings.{workload.encoding}:ENCODING", "options": {}}
        description |= {"encoding": kind, "percentiles": [*range(101)]}
    return NumeralModel(encoder, description, window)


def stock_rows(workload: Workload, examples: Examples, indices: np.ndarray) -> list[dict[str, Any]]:
    """Our sequences as the Trainer takes them, so that both train on the same number of tokens.

    A numeral is its first subword. The stock head has no row for most numerals, so a mask's label
    is some other token, which costs the same.
    """
    rows = []
    for index in indices:
        contents = examples.contents(np.array([index]))
        (sequence,), task = contents.sequences, contents.for_device
        ids = [at if at >= 0 else contents.compounds[~at][0] for at in sequence.ids.tolist()]
        row: dict[str, Any] = {"input_ids": ids, "attention_mask": [1] * len(ids)}
        if workload.task == "labels":
            row["labels"] = int(task["classes"][0])
        elif workload.task == "questions":
            start, end = sequence.read[task["answers"][0, 0]].tolist()
            row |= {"start_positions": start, "end_positions": end}
        else:
            masks = set(sequence.read[task["mask_reads"]].tolist())
            row["labels"] = [ids[1] if at in masks else _IGNORED for at in range(len(ids))]
        rows.append(row)
    return rows


def stock_trainer(workload: Workload, encoder: Path, rows: list[dict[str, Any]] | None) -> Any:
    """transformers' Trainer and its own model for the task. It takes the rows in their order."""
    quieten_transformers()
    auto = {
        "labels": transformers.AutoModelForSequenceClassification,
        "questions": transformers.AutoModelForQuestionAnswering,
    }.get(workload.task, transformers.AutoModelForMaskedLM)
    model = auto.from_pretrained(encoder)
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_file=str(encoder / "tokenizer.json"))
    tokenizer.pad_token = tokenizer.convert_ids_to_tokens(model.config.pad_token_id)
    collator = (
        transformers.DataCollatorForTokenClassification
        if workload.predicts_numerals
        else transformers.DataCollatorWithPadding
    )
    on_cuda = choose_device().type == "cuda"
    arguments = transformers.TrainingArguments(
        output_dir=tempfile.gettempdir(),  # Nothing is written there.
        num_train_epochs=1,
        per_device_train_batch_size=workload.training.batch_size,
        per_device_eval_batch_size=workload.training.batch_size,
        train_sampling_strategy="sequential",
        optim="adamw_torch_fused",
        bf16=uses_bfloat16(workload.training.precision),
        use_cpu=choose_device().type == "cpu",
        dataloader_pin_memory=on_cuda,
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
    )
    arguments._n_gpu = min(arguments.n_gpu, 1)
    padding = collator(tokenizer, pad_to_multiple_of=8 if on_cuda else None)
    trainer = transformers.Trainer(model, arguments, padding, rows)
    trainer.remove_callback(transformers.PrinterCallback)
    return trainer
