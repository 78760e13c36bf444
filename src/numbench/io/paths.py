"""Where each stage's output lies in a workspace. dvc.yaml declares the same paths.

Every stage imports this file, so a new study keeps any paths of its own in its folder.
"""

import os
import re
from pathlib import Path

from platformdirs import user_cache_path

RANDOM_ARMS = ("shuffle", "words")
PACKAGE = Path(__file__).parents[1]
PARAMS = Path("params.yaml")
FINGERPRINTS = Path(".fingerprints")
SCRATCH = Path(".scratch")  # Checkpoints, logs and locks. It can be deleted between runs.
PREDICTIONS = Path("predictions")
ENCODER_ORDER = PREDICTIONS / "encoder_order.json"
ENCODING_FINGERPRINTS = Path("data/encodings")  # Of built-in and own encodings alike.
OWN_ENCODINGS = Path("data/own_encodings")
EXAMPLES = Path("data/examples")
METRICS = Path("metrics")
HEADLINE = Path("headline")  # The few metrics that DVC shows.
PLOTS = Path("plots")
TABLES = Path("tables")
SAMPLES = Path("data/samples")  # What quotes any corpus, and so is not for git.
EXAMPLES_PAGE = SAMPLES / "examples.html"
QUOTED = Path("report.examples.json")  # The few texts that report.html may quote.


def built_in_methods(package: Path = PACKAGE) -> list[str]:
    """Name the methods that come with numbench, without importing them: each is a file."""
    return sorted(file.stem for file in (package / "methods").glob("[a-z]*.py"))


def built_in_encodings(package: Path = PACKAGE) -> list[str]:
    """Name the encoders' number encodings that come with numbench."""
    return sorted(file.stem for file in (package / "encodings").glob("[a-z]*.py"))


def built_in_for_decoders(kind: str) -> list[str]:
    """Name the decoders' `losses` or `encodings` that come with numbench."""
    return sorted(file.stem for file in (PACKAGE / "decoders" / kind).glob("[a-z]*.py"))


def caption_file(plot: str, plots: Path = PLOTS) -> Path:
    """Return the file that holds a plot's title, an empty line, and its caption."""
    return plots / "captions" / f"{plot}.txt"


def raw(corpus: str) -> Path:
    """Return the folder of a published corpus's files, as they were downloaded."""
    return Path("data/raw", corpus)


def prepared(corpus: str) -> Path:
    """Return the folder of a corpus as one table with splits, and of what is known of it."""
    return Path("data/prepared", corpus)


def encoder(alias: str) -> Path:
    """Return the folder of the pretrained encoder that params.yaml calls `alias`."""
    return Path("data/encoders", alias)


def examples(study: str, corpus: str) -> Path:
    """Return the folder of a corpus's examples in one study."""
    return EXAMPLES / study / corpus


def examples_file(study: str, corpus: str, arm: str = "num", seed: int = 0) -> Path:
    """Return a table of examples. There is one for each arm, and for each seed of a random arm."""
    if study == "prediction":
        return examples(study, corpus) / "examples.parquet"
    name = f"{arm}.seed{seed}" if seed and arm in RANDOM_ARMS else arm
    return examples(study, corpus) / f"{name}.parquet"


def vocabulary(corpus: str, alias: str) -> Path:
    """Return the file of the values that a model of this corpus and encoder can answer with."""
    return Path("data/vocabularies", f"{corpus}__{alias}.json")


def own_method_fingerprint(method: str) -> Path:
    return Path("data/methods", method)


def own_model_fingerprint(model: str) -> Path:
    return Path("data/own_models", model)


def base_link(kind: str, name: str) -> Path:
    """Return the link to the base model of an adapter that params.yaml names."""
    return Path("data/bases", kind, name)


def transfer_fingerprint(transfer: str) -> Path:
    return Path("data/transfers", transfer)


def models(study: str, corpus: str) -> Path:
    return Path("models", study, corpus)


def model(study: str, corpus: str, method: str, alias: str, seed: int) -> Path:
    """Return a trained model's folder. In the studies with arms, `method` is the training arm."""
    return models(study, corpus) / f"{method}__{alias}" / f"seed{seed}"


def results(study: str, corpus: str) -> Path:
    """Return the folder of all that git keeps of one corpus in one study."""
    return PREDICTIONS / study / corpus


def corpus_record(study: str, corpus: str) -> Path:
    return results(study, corpus) / "corpus.json"


def flags_file(study: str, corpus: str) -> Path:
    """Return the file of the test examples' flags, by which predictions of any age are sliced."""
    return results(study, corpus) / "flags.parquet"


def coverage_record(corpus: str, alias: str) -> Path:
    """Return the file that says how many of the test answers lie in the vocabulary."""
    return results("prediction", corpus) / f"vocabulary__{alias}.json"


def model_results(study: str, corpus: str, method: str, alias: str) -> Path:
    """Return the folder of one method's predictions, curves and provenance, at every seed."""
    return results(study, corpus) / f"{method}__{alias}"


def evaluated_results(corpus: str, model: str) -> Path:
    """Return the folder of the answers of a model that is evaluated as it comes."""
    return results("prediction", corpus) / f"model-{model}"


def task_folder(task: str) -> str:
    """Turn a task's name into a relative path. A file's or a class's loses its dots and colons."""
    return "/".join(re.sub(r"[^\w-]", "_", part) for part in task.split("/") if part)


def predictions_file(folder: Path, cell: str, seed: int = 0) -> Path:
    return folder / f"{cell}.seed{seed}.parquet"


def curve_file(folder: Path, seed: int) -> Path:
    return folder / f"curve.seed{seed}.csv"


def provenance_file(folder: Path, seed: int = 0) -> Path:
    return folder / f"provenance.seed{seed}.json"


def cache_folder(name: str) -> Path:
    """Return a folder of the user's cache, such as `downloads`. It belongs to no workspace."""
    return Path(os.environ.get("NUMBENCH_CACHE") or user_cache_path("numbench")) / name


def template(name: str) -> Path:
    """Return the path of a packaged file such as dvc.yaml, in the wheel or else the checkout."""
    packed = PACKAGE / "_template"
    if not packed.is_dir():
        return PACKAGE.parents[1] / name
    # Under its own name, DVC would take the wheel's dvc.yaml for a pipeline.
    return packed / ("dvc.yaml.in" if name == "dvc.yaml" else name)
