"""Where each stage's output lies in a workspace. dvc.yaml declares the same paths."""

import re
from pathlib import Path

RANDOM_ARMS = ("shuffle", "words")
PACKAGE = Path(__file__).parents[1]
PARAMS = Path("params.yaml")
FINGERPRINTS = Path(".fingerprints")
SCRATCH = Path(".scratch")  # Checkpoints, logs and locks. It can be deleted between runs.
PREDICTIONS = Path("predictions")
ENCODER_ORDER = PREDICTIONS / "encoder_order.json"
ENCODING_FINGERPRINTS = Path("data/encodings")  # Of built-in and own encodings alike.
OWN_ENCODINGS = Path("data/own_encodings")
EVALUATION_FILES = Path("data/evaluation_files")
DECODER_FILES = Path("data/decoder_files")
METRICS = Path("metrics")
PLOTS = Path("plots")
TABLES = Path("tables")
SAMPLES = Path("data/samples")  # What quotes any corpus, and so is not for git.
EXAMPLES_PAGE = SAMPLES / "examples.html"
QUOTED = Path("report.examples.json")  # The few texts that report.html may quote.


def built_in_methods(package: Path = PACKAGE) -> list[str]:
    """The methods that come with numbench, found without importing them: each is a file."""
    return sorted(file.stem for file in (package / "methods").glob("[a-z]*.py"))


def built_in_encodings(package: Path = PACKAGE) -> list[str]:
    """The same for encodings."""
    return sorted(file.stem for file in (package / "encodings").glob("[a-z]*.py"))


def built_in_for_decoders(kind: str) -> list[str]:
    """The same for a decoder's `losses` or `encodings`."""
    return sorted(file.stem for file in (PACKAGE / "decoders" / kind).glob("[a-z]*.py"))


def caption_file(plot: str, plots: Path = PLOTS) -> Path:
    """A plot's title, an empty line, and its caption."""
    return plots / "captions" / f"{plot}.txt"


def raw(corpus: str) -> Path:
    """A published corpus's files, as they were downloaded."""
    return Path("data/raw", corpus)


def prepared(corpus: str) -> Path:
    """A corpus as one table with splits, and what is known of it."""
    return Path("data/prepared", corpus)


def encoder(alias: str) -> Path:
    """A copy of the pretrained encoder that params.yaml calls `alias`."""
    return Path("data/encoders", alias)


def examples(study: str, corpus: str) -> Path:
    """The folder of a corpus's examples in one study."""
    return Path("data/examples", study, corpus)


def examples_file(study: str, corpus: str, arm: str = "num", seed: int = 0) -> Path:
    """The table of examples. There is one for each arm, and for each seed of a random arm."""
    if study == "prediction":
        return examples(study, corpus) / "examples.parquet"
    name = f"{arm}.seed{seed}" if seed and arm in RANDOM_ARMS else arm
    return examples(study, corpus) / f"{name}.parquet"


def vocabulary(corpus: str, alias: str) -> Path:
    """The values that a model of this corpus and encoder can answer with."""
    return Path("data/vocabularies", f"{corpus}__{alias}.json")


def own_method_fingerprint(method: str) -> Path:
    return Path("data/methods", method)


def own_model_fingerprint(model: str) -> Path:
    return Path("data/own_models", model)


def base_link(kind: str, name: str) -> Path:
    """A link to the base model of an adapter that params.yaml names."""
    return Path("data/bases", kind, name)


def transfer_fingerprint(transfer: str) -> Path:
    return Path("data/transfers", transfer)


def models(study: str, corpus: str) -> Path:
    return Path("models", study, corpus)


def model(study: str, corpus: str, method: str, alias: str, seed: int) -> Path:
    """One trained model. In the studies with arms, `method` is the training arm."""
    return models(study, corpus) / f"{method}__{alias}" / f"seed{seed}"


def decoder_task(task: str) -> Path:
    """A task of the decoder study: its examples, its model's start, and each method's plan."""
    return Path("data/decoders", task)


def decoder_plan(task: str, method: str) -> Path:
    return decoder_task(task) / "plans" / f"{method}.json"


def decoder_models(task: str, method: str) -> Path:
    """One method's decoders, with a folder for each seed."""
    return models("decoders", task) / method


def decoder_replies(task: str, method: str) -> Path:
    """What those were asked, and replied. It can quote a corpus, so git does not keep it."""
    return Path("data/decoder_replies", task, method)


def results(study: str, corpus: str) -> Path:
    """All that git keeps of one corpus in one study."""
    return PREDICTIONS / study / corpus


def corpus_record(study: str, corpus: str) -> Path:
    return results(study, corpus) / "corpus.json"


def flags_file(study: str, corpus: str) -> Path:
    """The flags of the test examples that scores are sliced by, for predictions of any age."""
    return results(study, corpus) / "flags.parquet"


def coverage_record(corpus: str, alias: str) -> Path:
    """How many of the test answers lie in the vocabulary."""
    return results("prediction", corpus) / f"vocabulary__{alias}.json"


def model_results(study: str, corpus: str, method: str, alias: str) -> Path:
    """The predictions, curves and provenance of one method's models, at every seed."""
    return results(study, corpus) / f"{method}__{alias}"


def evaluated_results(corpus: str, model: str) -> Path:
    """The answers and provenance of a model that is evaluated as it comes."""
    return results("prediction", corpus) / f"model-{model}"


def task_folder(task: str) -> str:
    """A task's name as a relative path. That of a file or a class loses its dots and colons."""
    return "/".join(re.sub(r"[^\w-]", "_", part) for part in task.split("/") if part)


def asked_results(model: str, task: str = "") -> Path:
    """The runs of a model of the section `evaluation`: on one task, or on all."""
    return PREDICTIONS / "evaluation" / model / task_folder(task)


def asked_provenance(results: Path) -> Path:
    """What made each of a model's runs in that section, by the task's folder."""
    return results / "provenance.json"


def transcripts(model: str) -> Path:
    """What that model was asked, and replied. It can quote a corpus, so git does not keep it."""
    return Path("data/transcripts", model)


def predictions_file(folder: Path, cell: str, seed: int = 0) -> Path:
    return folder / f"{cell}.seed{seed}.parquet"


def leaderboard_name(is_written: bool) -> str:
    """What the standings, the table and the plot of a leaderboard are called."""
    return "leaderboard_written" if is_written else "leaderboard"


def standing_file(corpus: str, cell: str, is_written: bool, metrics: Path = METRICS) -> Path:
    """A row's figure and rank on a leaderboard: on one corpus, or with "" over all of them."""
    return metrics / leaderboard_name(is_written) / corpus / f"{cell}.json"


def skills_standing_file(model: str, metrics: Path = METRICS) -> Path:
    """A model's mean over the skills, and its rank."""
    return metrics / "evaluation" / "skills" / f"{model}.json"


def curve_file(folder: Path, seed: int) -> Path:
    return folder / f"curve.seed{seed}.csv"


def provenance_file(folder: Path, seed: int = 0) -> Path:
    return folder / f"provenance.seed{seed}.json"
