"""The validate stage, which every other waits for. Its output never changes, so it reruns none."""

from pathlib import Path

from numbench.common.errors import UserError
from numbench.common.files import write_text
from numbench.common.settings import PARAMS, validated
from numbench.corpora.generated import GENERATORS
from numbench.corpora.readers import READERS
from numbench.corpora.settings import read_sources
from numbench.workspace.cells import cells_of
from numbench.workspace.params import Params, load_params, require_distinct, require_known

_MEDIAN_IS_KNOWN_TO_WORK = {"mwp", "cel", "hybrid"}


def validate_workspace(catalogue: Path) -> None:
    params = load_params()
    require_distinct("cells", [cell.key for cell in cells_of(params)])
    _check_corpora(params, catalogue)
    _check_paths(params)
    _check_methods(params)
    write_text(Path("data/validated"), "params.yaml is valid.\n")


def _check_corpora(params: Params, catalogue: Path) -> None:
    sources = read_sources(catalogue)
    for name, corpus in params.corpora.items():
        if bool(corpus.sources) == bool(corpus.hub):
            raise UserError(f"{PARAMS}: corpora.{name} needs `sources` or `hub`, and not both.")
        require_known(f"corpora.{name}.sources", corpus.sources, sources)
        for source in corpus.sources:
            reader = sources[source].reader
            require_known(
                f"corpora.{name}: the reader of {source}", [reader], [*READERS, *GENERATORS]
            )
            contents = READERS[reader] if reader in READERS else GENERATORS[reader][:1]
            require_known(f"corpora.{name}.content", [corpus.content], contents)


def _check_paths(params: Params) -> None:
    for alias, encoder in params.encoders.items():
        if Path(encoder.model).is_dir():
            raise UserError(
                f"{PARAMS}: encoders.{alias} is a folder. So that DVC sees it change, write "
                f"`encoder_folders: {{{alias}: {encoder.model}}}` instead."
            )
    paths = {
        **{f"encoder_folders.{name}": path for name, path in params.encoder_folders.items()},
        **{f"files.{name}.path": entry.path for name, entry in params.files.items()},
        **{f"outside.{name}.path": entry.path for name, entry in params.outside.items()},
        **{
            f"prediction.own_methods.{name}.code": entry.code
            for name, entry in params.prediction.own_methods.items()
        },
    }
    for key, path in paths.items():
        if not Path(path).exists():
            raise UserError(
                f"{PARAMS}: {key}: {path} does not exist. Paths start from the workspace."
            )


def _check_methods(params: Params) -> None:
    """Importing a method imports torch, so it is done only where there is something to check."""
    study = params.prediction
    doubtful = set(study.own_methods) | set(study.median_decoding) - _MEDIAN_IS_KNOWN_TO_WORK
    for section, name, entry in study.trained():
        if not entry.options and name not in doubtful:
            continue
        from numbench.models.prediction.registry import find_method, import_path

        method = find_method(import_path(name, entry.model_dump(by_alias=True)))
        validated(method.Options, entry.options, f"prediction.{section}.{name}.options")
        if name in study.median_decoding and not method.gives_distribution():
            raise UserError(
                f"{PARAMS}: prediction.median_decoding: {name} gives no distribution, so it has "
                "no median. Remove it from the list."
            )
