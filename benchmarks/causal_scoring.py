"""Time causal scoring on WP beside scoring each whole text afresh, and compare the rankings."""

import argparse
import json
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence
from tqdm import tqdm

from numbench.backends import Question
from numbench.backends.loading import find_model
from numbench.backends.ranking.candidates import propose, ranking_of
from numbench.backends.ranking.causal import CausalBackend
from numbench.config.evaluated import ModelEntry
from numbench.config.training import Training
from numbench.io.errors import UserError, errors_as_messages
from numbench.tasks.registry import open_task
from numbench.tasks.task import TaskOptions

WINDOW, BATCH_SIZE = 128, 16


def whole_texts(backend: CausalBackend, question: Question, spellings: list[str]) -> np.ndarray:
    """The plain way: the model's own forward pass over batches of filled texts."""
    question = backend.fitted(question)
    texts = [question.before + spelling + question.after for spelling in spellings]
    sequences = [torch.tensor(backend.ids_of(text), device=backend.model.device) for text in texts]
    totals = []
    for first in range(0, len(sequences), BATCH_SIZE):
        batch = sequences[first : first + BATCH_SIZE]
        logits = backend.model(pad_sequence(batch, batch_first=True), use_cache=False).logits
        for ids, row in zip(batch, logits, strict=True):
            expected = row[: len(ids) - 1].log_softmax(-1)
            totals.append(expected.gather(1, ids[1:, None]).double().sum().item())
    return np.array(totals)


def ours(
    backend: CausalBackend,
    question: Question,
    spellings: list[str],
    batch_size: int = BATCH_SIZE,
    caches: bool = True,
) -> np.ndarray:
    """numbench's way, with the reading of the left context."""
    backend.batch_size, backend.caches = batch_size, caches
    scores = backend.score(question, backend.begin(question), spellings)
    backend.batch_size, backend.caches = BATCH_SIZE, True
    return scores


CONTENDERS: dict[str, Callable[..., np.ndarray]] = {
    "ours": ours,
    "whole_texts": whole_texts,
    "without_the_cache": partial(ours, caches=False),  # It still skips the unneeded logits.
    "batches_of_1": partial(ours, batch_size=1),
}


@torch.inference_mode()
def race(backend: CausalBackend, questions: list[Question]) -> dict[str, Any]:
    """The contenders take turns on each question, with the same candidates."""
    seconds: dict[str, float] = dict.fromkeys(["proposing", *CONTENDERS], 0.0)
    same: Counter[str] = Counter()
    counted = 0

    @contextmanager
    def timing(name: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        seconds[name] += time.perf_counter() - started

    for question in tqdm(questions, "questions"):
        start = backend.begin(question)
        with timing("proposing"):
            candidates = propose(question, backend.numeral_tokens.decode(start, question.before))
        counted += len(candidates)
        rankings = {}
        for name, score in CONTENDERS.items():
            with timing(name):
                scores = score(backend, question, list(candidates))
            rankings[name] = ranking_of(candidates, scores, is_open=True).values
        same.update(name for name in CONTENDERS if rankings[name] == rankings["whole_texts"])
    return {
        "questions": len(questions),
        "candidates_a_question": round(counted / len(questions), 1),
        "seconds_a_question": {name: round(x / len(questions), 2) for name, x in seconds.items()},
        "speedup": round(seconds["whole_texts"] / seconds["ours"], 2),
        "same_ranking_as_whole_texts": {name: same[name] for name in CONTENDERS},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="openai-community/gpt2")
    parser.add_argument("--questions", type=int, default=12, help="of the validation split")
    parser.add_argument("--on", default="wp", help="a built-in corpus, or a file")
    parser.add_argument("--json", action="store_true", help="the output is always JSON")
    arguments = parser.parse_args()
    model = find_model(ModelEntry(model=arguments.model), Training(window=WINDOW))
    if not isinstance(backend := model.load("rank"), CausalBackend):
        raise UserError(f"{arguments.model} is not a causal model.")
    task = open_task(arguments.on, TaskOptions(arguments.questions, "validation", WINDOW))
    figures = race(backend, list(task.questions("rank")))
    print(json.dumps(model.about | figures, indent=1))


if __name__ == "__main__":
    with errors_as_messages():
        main()
