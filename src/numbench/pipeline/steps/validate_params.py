"""The `validate` stage, which every other waits for. Its unchanging output reruns none."""

from pathlib import Path

from numbench.config.corpora import read_sources
from numbench.config.params import Params, require_distinct, require_existing, require_known
from numbench.corpora.generated import GENERATORS
from numbench.corpora.readers import READERS
from numbench.io import paths
from numbench.io.errors import UserError
from numbench.io.files import write_text
from numbench.io.paths import PARAMS
from numbench.steps.inputs import Inputs
from numbench.studies.encoders.results import remember_encoder_order
from numbench.studies.registry import parse_workspace, studies_of


def run(inputs: Inputs, catalogue: str) -> None:
    workspace = parse_workspace(inputs.all_parameters())
    every_cell = (cell for results in workspace.results.values() for cell in results.cells)
    require_distinct("cells", [cell.key for cell in every_cell])
    _check_corpora(workspace.params, inputs.file(Path(catalogue)))
    _check_paths(workspace.params)
    for study, results in studies_of(workspace):
        study.validate(results)
    remember_encoder_order(workspace)
    # So that these folders exist, for other stages to depend on.
    write_text(paths.EXAMPLES / "README.md", "The examples of each corpus.\n")
    write_text(paths.OWN_ENCODINGS / "README.md", "The fingerprints of your own encodings.\n")
    write_text(Path("data/validated"), "params.yaml is valid.\n")


def _check_corpora(params: Params, catalogue: Path) -> None:
    """Refuse a corpus whose sources are unknown, or cannot give its content."""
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
    """Refuse a user's file or folder that is missing, or that DVC would not track."""
    for alias, encoder in params.encoders.items():
        if Path(encoder.model).is_dir():
            raise UserError(
                f"{PARAMS}: encoders.{alias} is a folder. So that DVC sees it change, write "
                f"`encoder_folders: {{{alias}: {encoder.model}}}` instead."
            )
    require_existing(
        {f"encoder_folders.{name}": path for name, path in params.encoder_folders.items()}
        | {f"own_encodings.{name}.code": own.code for name, own in params.own_encodings.items()}
        | {f"files.{name}.path": entry.path for name, entry in params.files.items()}
        | {f"outside.{name}.path": entry.path for name, entry in params.outside.items()}
    )
