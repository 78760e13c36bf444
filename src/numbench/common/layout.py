"""Where each stage's output lies in a workspace. dvc.yaml declares the same paths."""

from pathlib import Path

PACKAGE = Path(__file__).parents[1]


def raw(corpus: str) -> Path:
    return Path("data/raw", corpus)


def prepared(corpus: str) -> Path:
    return Path("data/prepared", corpus)


def encoder(alias: str) -> Path:
    return Path("data/encoders", alias)


def examples(study: str, corpus: str) -> Path:
    return Path("data/examples", study, corpus)


def vocabulary(corpus: str, alias: str) -> Path:
    return Path("data/vocabularies", f"{corpus}__{alias}.json")


def model(study: str, corpus: str, method: str, alias: str, seed: int) -> Path:
    return Path("models", study, corpus, f"{method}__{alias}", f"seed{seed}")


def results(study: str, corpus: str) -> Path:
    return Path("predictions", study, corpus)


def model_results(study: str, corpus: str, method: str, alias: str) -> Path:
    return results(study, corpus) / f"{method}__{alias}"


def predictions_file(folder: Path, cell: str, seed: int = 0) -> Path:
    return folder / f"{cell}.seed{seed}.parquet"


def curve_file(folder: Path, seed: int) -> Path:
    return folder / f"curve.seed{seed}.csv"


def provenance_file(folder: Path, seed: int = 0) -> Path:
    return folder / f"provenance.seed{seed}.json"
