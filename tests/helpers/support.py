"""Small encoders, corpora and workspaces that tests make for themselves. No network."""

import csv
import hashlib
import json
import os
import random
import re
import shutil
import subprocess
import sys
import time
from contextlib import chdir, contextmanager
from pathlib import Path

import psutil
from ruamel.yaml import YAML

ROOT = Path(__file__).parents[2]
STARTUP = ROOT / "tests/startup"
ANIMALS = {"spider": 8, "dog": 4, "bird": 2, "crab": 10, "millipede": 750}
PLACES = [f"{a}{b}" for a in "north south east west old new".split() for b in "abcdefghij"]
METHODS = ("cel", "ln", "reg", "ntl", "dexp", "knn", "hybrid")
SMALL = {"learning_rate": 0.005, "epochs": 7, "batch_size": 16, "window": 32, "threads": 1}


def animal_rows(count=400):
    """The numeral follows from the animal, and so does the label."""
    draw = random.Random(0)
    rows = []
    for _ in range(count):
        animal = draw.choice(list(ANIMALS))
        text = f"In {' '.join(draw.sample(PLACES, 2))} the {animal} has {ANIMALS[animal]} legs."
        rows.append((text, "many" if ANIMALS[animal] > 8 else "few"))
    return rows


def animal_questions(count=200):
    paragraphs = []
    for text, _ in animal_rows(count):
        text = f" At gate 12B: {text}"
        animal = text.split()[-4]
        answers = [{"text": animal, "answer_start": text.index(animal)}]
        paragraphs.append({"context": text, "qas": [{"question": "who ?", "answers": answers}]})
    return {"data": [{"paragraphs": paragraphs}]}


def write_csv(path, rows, **dialect):
    with Path(path).open("w", newline="", encoding=dialect.pop("encoding", "utf-8")) as stream:
        csv.writer(stream, **dialect).writerows(rows)
    return path


def write_probes():
    """probes.yaml, a catalogue of made-up probes in NumerSense's format, which need no download."""
    folder, files = Path("data/downloads/numersense"), []
    folder.mkdir(parents=True)
    for name, lines in (
        ("validation.masked.tsv", b"a dog has <mask> legs.\tfour\n<mask> crab has legs.\tno"),
        ("train.masked.tsv", b"a bird has <mask> legs.\ttwo\n"),
    ):
        (folder / name).write_bytes(lines)
        files.append({"name": name, "url": "none", "sha256": [hashlib.sha256(lines).hexdigest()]})
    entry = {"reader": "numersense", "credit": "Made up", "licence": "MIT", "files": files}
    Path("probes.yaml").write_text(json.dumps({"numersense": entry}))


def make_encoder(folder, family="bert"):
    """Random weights, and a vocabulary that covers the animal corpus."""
    import torch
    import transformers
    from tokenizers import Tokenizer, models, pre_tokenizers, processors

    special = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", "[MASK]"]
    words = [*"In the has legs who At gate . , : ? [ ] MASK < > NUM".split(), *ANIMALS, *PLACES]
    numerals = [*map(str, range(21)), *(f"##{digit}" for digit in range(10))]
    vocabulary = {token: at for at, token in enumerate([*special, *words, *numerals])}
    backend = Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]"))
    backend.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    backend.post_processor = processors.TemplateProcessing(
        "[CLS] $A [SEP]", "[CLS] $A [SEP] $B:1 [SEP]:1", [("[CLS]", 0), ("[SEP]", 2)]
    )
    names = ["cls_token", "pad_token", "sep_token", "unk_token", "mask_token"]
    roles = dict(zip(names, special, strict=True))
    transformers.PreTrainedTokenizerFast(tokenizer_object=backend, **roles).save_pretrained(folder)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "pad_token_id": 1}
    sizes |= {"intermediate_size": 64, "max_position_embeddings": 130, "initializer_range": 0.1}
    if family == "modernbert":
        sizes |= {"local_attention": 4, "bos_token_id": 0, "cls_token_id": 0}
        sizes |= {"eos_token_id": 2, "sep_token_id": 2}
    if family == "distilbert":
        sizes["hidden_dim"] = sizes.pop("intermediate_size")
    if family == "convbert":
        sizes["embedding_size"] = 32
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(family, vocab_size=len(vocabulary), **sizes)
    transformers.AutoModelForMaskedLM.from_config(config).save_pretrained(folder)
    return folder


def copy_of_the_code(folder):
    from numbench.steps.fingerprints import Code

    ignore = shutil.ignore_patterns("__pycache__")
    return Code(
        shutil.copytree(ROOT / "src/numbench", folder / "src/numbench", ignore=ignore),
        shutil.copytree(ROOT / "stages", folder / "stages", ignore=ignore),
    )


def assert_close_weights(first, second):
    """Attention does not depend on its keys' bias, so Adam moves that by rounding errors alone."""
    import torch

    first, second = (
        {name: tensor for name, tensor in weights.items() if not name.endswith("key.bias")}
        for weights in (first, second)
    )
    torch.testing.assert_close(first, second, atol=1e-4, rtol=0)


def append(path, text):
    with Path(path).open("a") as stream:
        stream.write(text)


def replace_in(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def read_params(folder=ROOT):
    return YAML(typ="safe").load(Path(folder, "params.yaml"))


@contextmanager
def editing_params(folder="."):
    params = read_params(folder)
    yield params
    YAML(typ="safe").dump(params, Path(folder, "params.yaml"))


def shrink(folder, encoder, methods=("cel",)):
    """Turn a workspace's parameters into those of the animal corpus and a small encoder."""
    write_csv(folder / "animals.csv", [("text", "label"), *animal_rows()])
    with editing_params(folder) as params:
        params |= {"encoders": {}, "encoder_folders": {"small": str(encoder)}, "corpora": {}}
        params["files"] = {"animals": {"path": "animals.csv"}}
        params.pop("title", None)
        for study in ("prediction", "masking", "extrapolation"):
            params[study] |= {"encoders": ["small"], "training": dict(SMALL), "corpora": {}}
        params["masking"]["transfers"] = {}
        params["prediction"] |= {"corpora": {"animals": {}}, "untuned": [], "median_decoding": []}
        params["prediction"]["methods"] = {name: {} for name in methods}


def run_stage(verb, subject, *arguments):
    """In this process, which spares each stage the import of torch."""
    from numbench.pipeline.stage import run_step

    run_step(verb, subject, *arguments)


def run_reports(*stages):
    """Run the last stages of the pipeline, by their names in dvc.yaml."""
    subjects = {"plot": "plots", "report": "page"}
    for name in stages:
        step = ("score", "predictions") if name == "score" else ("report", subjects.get(name, name))
        run_stage(*step)


def table_text(path):
    """A Markdown table without the spaces that align its columns."""
    return re.sub(" +", " ", Path(path).read_text())


def ready_to_train(folder, encoder, methods=("cel",)):
    folder.mkdir(exist_ok=True)
    (folder / "params.yaml").write_bytes((ROOT / "params.yaml").read_bytes())
    shrink(folder, encoder, methods)
    with chdir(folder):
        run_stage("prepare", "file", "animals")
        run_stage("download", "encoder", "small")
        run_stage("mask", "numerals", "animals")
        run_stage("prepare", "vocabulary", "animals", "small")
    return folder


def call(*command, cwd=None, check=True, **environment):
    """A real process, with this interpreter's programs first on PATH."""
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env=environ(**environment), capture_output=True, text=True
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def environ(**changes):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    author = {
        f"GIT_{who}_{what}": "tests"
        for who in ("AUTHOR", "COMMITTER")
        for what in ("NAME", "EMAIL")
    }
    if "PYTHONPATH" in changes:
        changes["PYTHONPATH"] += f"{os.pathsep}{STARTUP}"
    return os.environ | author | {"PATH": path, "NUMBENCH_PYTHON": sys.executable} | changes


def wait_until(is_so, seconds=300):
    deadline = time.monotonic() + seconds
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def has_ended(pid):
    """In a container, nothing may collect a process that has lost its parent."""
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def commit(folder):
    call("git", "add", "--all", cwd=folder)
    call("git", "commit", "--quiet", "--message", "results", cwd=folder)


def load(path):
    return json.loads(Path(path).read_text())
