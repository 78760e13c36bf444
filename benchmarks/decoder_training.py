"""Time a decoder's training with Number Token Loss beside transformers' Trainer with `ntloss`.

Both train every weight, at one precision, on the same generated questions. The Trainer's batches
are grouped by length. Each runs in a process of its own, so that its peak memory is its own,
and begins with its largest batch of the epoch, which is not timed.
"""

import argparse
import json
import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq
import torch
import transformers
from timing import Schedule, Timing, now, timing_of, tokens_per_second
from transformers.trainer_pt_utils import LengthGroupedSampler

from numbench.backends.device import choose_device, configure_process, describe_device
from numbench.backends.precision import chosen_precision, settle_precision, uses_bfloat16
from numbench.backends.pretrained import quieten_transformers
from numbench.config.training import Training
from numbench.io.errors import errors_as_messages, say
from numbench.studies.decoders.material import open_material, training_examples
from numbench.studies.decoders.params import DecoderMethod, DecoderModel, Decoders, DecoderTask
from numbench.studies.decoders.starts import write_start
from numbench.training.decoder_examples import DecoderJob, read_training_examples
from numbench.training.steps import Stepper
from numbench.training.trainable import Job
from numbench.training.trainables.decoder import DecoderTrainable

METHOD, WEIGHT = "ntl_digits", 0.3


def prepare(folder: Path, model: str, training: Training) -> Job:
    """The job that the pipeline would have, on every skill at every length."""
    task = DecoderTask(train=["skills"], examples=2000, validation=8, limit=1)
    section = Decoders(
        model=DecoderModel(name=model),
        training=training,
        tasks={"timed": task},
        methods={METHOD: DecoderMethod()},
    )
    pq.write_table(training_examples(task, open_material(task), ""), folder / "examples.parquet")
    write_start(section.model, [], folder / "start", "--model")
    settings = settle_precision(section.settings_of("timed", METHOD), folder / "start")
    return Job(folder / "start", folder / "examples.parquet", settings, 0)


def ours(job: Job, schedule: Schedule) -> Timing:
    quieten_transformers()
    configure_process(job.training)
    tokenized = read_training_examples(job.pretrained, job.examples, job.settings)
    trainable = DecoderTrainable(DecoderJob(**vars(job), tokenized=tokenized))
    steps = trainable.plan_steps(trainable.train, job.training, schedule.seed)
    largest = max(steps, key=lambda step: trainable.train.lengths[step.indices].sum())
    steps = [largest] * schedule.warm_up + steps[: schedule.timed]
    with trainable.on_device(job.training):
        stepper = Stepper(trainable, steps, job.training, schedule.seed)
        for number in range(len(steps)):
            if number == schedule.warm_up:
                started = now()
            loss = stepper.take(number)
        seconds = now() - started
    if not loss.isfinite():
        raise SystemExit(f"error: the loss became {loss.item()}.")
    timed = np.concatenate([step.indices for step in steps[schedule.warm_up :]])
    return timing_of(seconds, trainable.train.lengths[timed].sum())


def trainer(job: Job, schedule: Schedule) -> Timing:
    from ntloss import NTLoss

    quieten_transformers()
    if job.training.threads:
        torch.set_num_threads(job.training.threads)
    tokenized = read_training_examples(job.pretrained, job.examples, job.settings)
    sequences, tokenizer = tokenized.train, tokenized.tokenizer.base
    batches = _grouped(sequences.lengths, job.training.batch_size, schedule)
    rows = []
    for index in batches.ravel():
        ids, given = sequences.rows(np.array([index]))[0][0].tolist(), sequences.given[index]
        rows.append({"input_ids": ids, "labels": [-100] * given + ids[given:]})
    model = transformers.AutoModelForCausalLM.from_pretrained(
        job.settings["model"]["name"], dtype=torch.float32
    )
    number_loss = NTLoss(tokenizer, vocab_size=model.config.vocab_size, reweigh=False)
    ends: list[float] = []

    def loss_of(outputs: Any, labels: torch.Tensor, **_: Any) -> torch.Tensor:
        logits, wanted = outputs.logits[:, :-1], labels[:, 1:]
        plain = torch.nn.functional.cross_entropy(logits.flatten(0, 1), wanted.flatten())
        return plain + WEIGHT * number_loss(logits, wanted)

    class Stopwatch(transformers.TrainerCallback):
        def on_step_end(self, _: Any, state: Any, *__: Any, **___: Any) -> None:
            if state.global_step in (schedule.warm_up, len(batches)):
                ends.append(now())

    arguments = transformers.TrainingArguments(
        output_dir=tempfile.gettempdir(),  # Nothing is written there.
        num_train_epochs=1,
        per_device_train_batch_size=job.training.batch_size,
        train_sampling_strategy="sequential",
        optim="adamw_torch_fused",
        bf16=uses_bfloat16(job.training.precision),
        use_cpu=choose_device().type == "cpu",
        dataloader_pin_memory=choose_device().type == "cuda",
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
    )
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    padding = transformers.DataCollatorForSeq2Seq(tokenizer)
    stock = transformers.Trainer(model, arguments, padding, rows, compute_loss_func=loss_of)
    stock.remove_callback(transformers.PrinterCallback)
    stock.add_callback(Stopwatch())
    stock.train()
    return timing_of(ends[1] - ends[0], sequences.lengths[batches[schedule.warm_up :]].sum())


def _grouped(lengths: np.ndarray, size: int, schedule: Schedule) -> np.ndarray:
    """Some of the batches of the Trainer's own sampler, spread over its range of lengths."""
    torch.manual_seed(schedule.seed)
    order = np.array(list(LengthGroupedSampler(size, lengths=lengths.tolist())))
    whole = order[: len(order) - len(order) % size].reshape(-1, size)
    whole = whole[np.argsort(lengths[whole].max(axis=1))]
    spread = (np.arange(schedule.timed) + 0.5) * len(whole) / schedule.timed
    return whole[[*[-1] * schedule.warm_up, *spread.astype(int)]]


def race(job: Job, steps: int, rounds: int) -> dict[str, Any]:
    timings: dict[str, list[Timing]] = {"numbench": [], "trainer": []}
    for seed in range(rounds):
        for name, contender in (("numbench", ours), ("trainer", trainer)):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                timings[name].append(pool.submit(contender, job, Schedule(2, steps, seed)).result())
            say(f"{name}: {tokens_per_second(timings[name][-1]):.0f} tokens a second")
    rates = {name: tokens_per_second(*each) for name, each in timings.items()}
    return {
        "tokens_per_second": {name: round(rate) for name, rate in rates.items()},
        "peak_mb": {name: round(max(x.peak_mb for x in each)) for name, each in timings.items()},
        "speedup_over_trainer": round(rates["numbench"] / rates["trainer"], 2),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--steps", type=int, default=8, help="timed in each round")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--precision", choices=["auto", "float32", "bfloat16"], default="auto")
    parser.add_argument("--json", action="store_true", help="the output is always JSON")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        job = prepare(Path(folder), arguments.model, Training(precision=arguments.precision))
        about = {
            "model": arguments.model,
            "device": describe_device(),
            "precision": chosen_precision(job.training.precision),
            "batch_size": job.training.batch_size,
            "ntloss": version("ntloss"),
            "data": "skills, generated",
        }
        print(json.dumps(about | race(job, arguments.steps, arguments.rounds), indent=1))


if __name__ == "__main__":
    with errors_as_messages():
        main()
