"""Prepare the workloads' corpora with the pipeline's own stages: the real ones, or toys."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any

import stand_ins
from ruamel.yaml import YAML
from workloads import Workload, our_model

from numbench.config.base import read_yaml
from numbench.io import paths
from numbench.io.examples import read_split
from numbench.io.files import read_json
from numbench.pipeline.stage import run_step

ROOT = Path(__file__).resolve().parents[1]
PARAMS = ROOT / "profiles/base/params.yaml"
REHEARSAL_HELP = "try this script offline, on toy encoders and generated text"
_ENCODERS = ("bert", "roberta")
_TOY_TEXTS = 100


@contextmanager
def temporary_workspace() -> Iterator[None]:
    if mirror := os.environ.get("NUMBENCH_MIRROR"):
        os.environ["NUMBENCH_MIRROR"] = str(Path(mirror).absolute())
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        yield


def prepare(
    workloads: Iterable[Workload], rehearsal: bool, encoders: dict[str, str] | None = None
) -> None:
    """Prepare `base`'s corpora, unsampled, and its encoders or these folders in their place.

    A rehearsal has toy encoders and generated text in place of both.
    """
    params, by_corpus = read_yaml(PARAMS), {each.corpus: each for each in workloads}
    for study in ("prediction", "masking"):
        params[study]["corpora"] = {corpus: {} for corpus in params[study]["corpora"]}
    if rehearsal:
        encoders = {}
        for family in _ENCODERS:
            stand_ins.make_encoder(family, Path(), **stand_ins.TOY)
            encoders[family] = f"{family}-source"
        for corpus, workload in by_corpus.items():
            del params["corpora"][corpus]
            params["files"][corpus] = {"path": stand_ins.write_corpus(workload, _TOY_TEXTS)}
    if encoders:
        params |= {"encoders": {}, "encoder_folders": encoders}
    YAML(typ="safe").dump(params, Path("params.yaml"))
    for encoder in _ENCODERS:
        run_step("download", "encoder", encoder)
    for corpus, workload in by_corpus.items():
        if rehearsal:
            run_step("prepare", "file", corpus)
        else:
            run_step("download", "corpus", corpus, str(ROOT / "corpora.yaml"))
            run_step("prepare", "corpus", corpus)
        if workload.predicts_numerals:
            run_step("mask", "numerals", corpus)
            run_step("prepare", "vocabulary", corpus, "bert")
        else:
            run_step("mask", "arms", "masking", corpus)


def model_and_examples(workload: Workload, split: str = "train") -> tuple[Any, Any]:
    encoder, corpus = paths.encoder(workload.encoder), workload.corpus
    if workload.predicts_numerals:
        model = our_model(workload, encoder, read_json(paths.vocabulary(corpus, "bert")))
        masks = workload.training.masks_per_pass
        return model, model.examples(paths.examples("prediction", corpus), split, masks)
    model = our_model(workload, encoder, None)
    table = read_split(paths.examples_file("masking", corpus, "num"), split)
    return model, model.examples(table, for_training=True)
