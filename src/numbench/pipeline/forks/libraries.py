"""The libraries that a fork server imports for a step, and what a fork must not inherit of them.

The lists decide only how soon a stage starts. A stage imports for itself whatever they leave out.
"""

import importlib
import os
import sys

from numbench.io.library_settings import NO_KERNELS_FROM_THE_HUB

_FOR_ALL = ("platformdirs", "psutil", "pydantic.fields", "pydantic.main", "ruamel.yaml")
_FOR_TABLES = (*_FOR_ALL, "numpy", "pandas", "pyarrow.compute", "pyarrow.parquet", "tqdm")
_FOR_CORPORA = (*_FOR_TABLES, "pooch", "requests")
_FOR_STUDIES = (*_FOR_CORPORA, "jinja2", "openpyxl", "scipy.special")
_FOR_BASELINES = (*_FOR_TABLES, "sklearn.feature_extraction.text", "sklearn.svm", "sklearn.tree")
_FOR_MODELS = (
    *_FOR_TABLES,
    "torch",
    "tabulate",  # torch imports it as it exits.
    "transformers.models.auto.modeling_auto",
    "transformers.models.auto.tokenization_auto",
    "transformers.models.bert.modeling_bert",  # With it comes what all architectures share.
)

# By step, or else by verb. Not matplotlib, which reads the user's own settings as it is imported.
# A step that asks a model by name is not given torch, since the model may be a served one.
_LIBRARIES = {
    "fingerprint": _FOR_ALL,
    "validate": (*_FOR_STUDIES, "torch"),
    "download": _FOR_CORPORA,
    "download_encoder": _FOR_MODELS,
    "prepare_vocabulary": _FOR_MODELS,
    "prepare_decoders": _FOR_MODELS,
    "train": _FOR_MODELS,
    "predict_numerals": _FOR_MODELS,
    "predict_untuned": _FOR_MODELS,
    "predict_arms": _FOR_MODELS,
    "predict_decoder": _FOR_MODELS,
    "predict_baselines": _FOR_BASELINES,
    "grade": _FOR_STUDIES,
    "score": _FOR_STUDIES,
    "report": _FOR_STUDIES,
}


def libraries_for(verb: str, subject: str) -> tuple[str, ...]:
    """Return the modules that are imported before a step is forked."""
    return _LIBRARIES.get(f"{verb}_{subject}") or _LIBRARIES.get(verb, _FOR_TABLES)


def import_libraries(names: list[str]) -> None:
    """Import modules as a stage would, but without starting CUDA, which no fork survives."""
    while_importing = {
        **NO_KERNELS_FROM_THE_HUB,
        "PYTORCH_NVML_BASED_CUDA_CHECK": "1",  # For a library that asks whether there is a GPU.
    }
    before = {name: os.environ[name] for name in while_importing if name in os.environ}
    os.environ.update(while_importing)
    try:
        for name in names:
            importlib.import_module(name)
    finally:
        for name in while_importing:
            del os.environ[name]
        os.environ.update(before)


def cuda_was_started() -> bool:
    """In a fork, return whether a library started CUDA in the server all the same."""
    torch = sys.modules.get("torch")
    return torch is not None and torch.cuda._is_in_bad_fork()


def reseed() -> None:
    """Give a fork random generators of its own, as a new process has. Python reseeds its own."""
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed()
    if torch := sys.modules.get("torch"):
        torch.default_generator.seed()
