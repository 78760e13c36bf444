"""Count what a GPU's training step costs the host. It needs no GPU: see docs/results/speed.md."""

import argparse
import json
import os
from pathlib import Path
from typing import Any

import numpy as np
import real_corpora
import transformers
from counting import count_steps
from tabulate import tabulate
from workloads import WORKLOADS, Workload, stock_rows, stock_trainer

from numbench.backends.device import CPU_AS_GPU, make_repeatable
from numbench.backends.pretrained import quieten_transformers
from numbench.config.base import read_yaml
from numbench.io import paths
from numbench.io.errors import errors_as_messages, say
from numbench.training.checkpoints import Checkpoints
from numbench.training.fit import fit
from numbench.training.steps import Stepper
from numbench.training.trainable import Trainable
from numbench.training.trainables.encoder import EncoderTrainable

COUNTED = ("ft_cel", "wp_cel", "wp_hybrid", "sms", "drop")
_STEPS = 3
# No count depends on the width, and a CPU is slow in bfloat16.
NARROW = {"hidden_size": 16, "num_attention_heads": 1, "intermediate_size": 16}


def narrow_stand_ins() -> dict[str, str]:
    """The papers' encoders with their own tokenizers and depth, but narrow and random."""
    quieten_transformers()
    folders = {}
    for alias, source in read_yaml(real_corpora.PARAMS)["encoders"].items():
        name, revision, folders[alias] = source["model"], source["revision"], f"narrow/{alias}"
        config = transformers.AutoConfig.from_pretrained(name, revision=revision, **NARROW)
        transformers.AutoModelForMaskedLM.from_config(config).save_pretrained(folders[alias])
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, revision=revision)
        tokenizer.save_pretrained(folders[alias])
    return folders


def as_on_a_gpu(workload: Workload) -> Workload:
    settings = {"precision": "bfloat16", "epochs": 1}
    return workload._replace(training=workload.training.model_copy(update=settings))


def our_cost(workload: Workload, model: Any, examples: Any) -> dict[str, Any]:
    """Count steps of the pipeline's own `fit`, and make every batch of its epoch."""
    training, checkpoints = workload.training, Checkpoints(Path("checkpoints"))
    trainable = EncoderTrainable(model, examples, examples)
    counts = count_steps(lambda: fit(trainable, training, 0, checkpoints), _STEPS)
    stepper = Stepper(trainable, trainable.plan_steps(examples, training, 0), training, 0)
    shapes, positions = set(), 0
    for step in stepper.steps:
        (batch,) = stepper.batches(step)
        shapes.add(batch.shape())
        positions += len(batch.ids)
    return counts | {"shapes": len(shapes), "fill": round(examples.lengths.sum() / positions, 3)}


def stock_cost(workload: Workload, encoder: Path, examples: Any) -> dict[str, Any]:
    """The same for the stock Trainer, on the same batches, each padded to its longest."""
    steps = Trainable().plan_steps(examples, workload.training, 0)
    order = np.concatenate([step.indices for step in steps])
    trainer = stock_trainer(workload, encoder, stock_rows(workload, examples, order))
    shapes = [batch["input_ids"].shape for batch in trainer.get_train_dataloader()]
    fill = examples.lengths.sum() / sum(map(np.prod, shapes))
    return count_steps(trainer.train, _STEPS) | {"shapes": len(set(shapes)), "fill": round(fill, 3)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=COUNTED)
    parser.add_argument("--encodings", action="store_true", help="also ft_cel with each encoding")
    parser.add_argument("--rehearse", action="store_true", help=real_corpora.REHEARSAL_HELP)
    arguments = parser.parse_args()
    os.environ["NUMBENCH_DEVICE"] = CPU_AS_GPU
    workloads = {name: as_on_a_gpu(WORKLOADS[name]) for name in arguments.workloads}
    yardstick = as_on_a_gpu(WORKLOADS["ft_cel"])
    for name in paths.built_in_encodings() if arguments.encodings else []:
        workloads[f"ft_cel_{name}"] = yardstick._replace(encoding=name)
    with real_corpora.temporary_workspace():
        encoders = None if arguments.rehearse else narrow_stand_ins()
        real_corpora.prepare([yardstick, *workloads.values()], arguments.rehearse, encoders)
        _, examples = real_corpora.model_and_examples(yardstick)
        costs = {"stock": stock_cost(yardstick, paths.encoder("bert"), examples)}
        make_repeatable()
        for name, workload in workloads.items():
            say(f"Counting {name}.")
            costs[name] = our_cost(workload, *real_corpora.model_and_examples(workload))
    rows = [{"workload": name, **cost} for name, cost in costs.items()]
    print(json.dumps(costs, indent=1) if arguments.json else tabulate(rows, "keys"))


if __name__ == "__main__":
    with errors_as_messages():
        main()
