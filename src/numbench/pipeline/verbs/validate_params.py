"""The validate stage, which every other waits for. Its output never changes, so it reruns none."""

from pathlib import Path

from numbench.config.base import parse_settings
from numbench.config.cells import cells_of, remember_encoder_order
from numbench.config.corpora import read_sources
from numbench.config.decoders import Decoders
from numbench.config.encodings import encoding_settings
from numbench.config.models import import_path
from numbench.config.params import STUDIES, Params, parse_params, require_distinct, require_known
from numbench.corpora.generated import GENERATORS
from numbench.corpora.readers import READERS
from numbench.io.errors import UserError
from numbench.io.files import write_text
from numbench.io.paths import DECODER_FILES, EVALUATION_FILES, OWN_ENCODINGS, PARAMS, task_folder
from numbench.pipeline.decoder_planning import files_of_method, files_of_task
from numbench.pipeline.inputs import Inputs
from numbench.pipeline.own_code import watched_entry
from numbench.tasks.baselines import labels, numerals
from numbench.tasks.prompt import read_template
from numbench.tasks.registry import TASKS, expand_names, original_of, require_task

_MEDIAN_IS_KNOWN_TO_WORK = {"mwp", "cel", "hybrid"}


def run(inputs: Inputs, catalogue: str) -> None:
    params = parse_params(inputs.all_parameters())
    require_distinct("cells", [cell.key for cell in cells_of(params)])
    require_known("prediction.baselines", params.prediction.baselines, numerals.BASELINES)
    require_known("masking.baselines", params.masking.baselines, labels.BASELINES)
    _check_corpora(params, inputs.file(Path(catalogue)))
    _check_paths(params)
    _check_evaluation(params)
    _check_methods(params)
    _check_encodings(params)
    _check_decoders(params.decoders)
    remember_encoder_order(params)
    # So that these folders exist, for other stages to depend on.
    write_text(EVALUATION_FILES / "README.md", "The fingerprints of `evaluation.files`.\n")
    write_text(DECODER_FILES / "README.md", "The fingerprints of `decoders.files`.\n")
    write_text(Path("data/examples/README.md"), "The examples of each corpus.\n")
    write_text(OWN_ENCODINGS / "README.md", "The fingerprints of your own encodings.\n")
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
    for name, entry in params.prediction.models.items():
        if not entry.url and (":" in entry.model or Path(entry.model).is_dir()):
            raise UserError(
                f"{PARAMS}: prediction.models.{name} is a folder or a class. So that DVC sees it "
                "change, name it under `own_models`. A served model needs its `url`."
            )
    user_paths = {
        **{
            f"prediction.own_models.{name}.path": own.path
            for name, own in params.prediction.own_models.items()
        },
        **{f"encoder_folders.{name}": path for name, path in params.encoder_folders.items()},
        **{f"own_encodings.{name}.code": own.code for name, own in params.own_encodings.items()},
        **{f"evaluation.files.{name}": path for name, path in params.evaluation.files.items()},
        **{f"decoders.files.{name}": path for name, path in params.decoders.files.items()},
        **{f"files.{name}.path": entry.path for name, entry in params.files.items()},
        **{f"outside.{name}.path": entry.path for name, entry in params.outside.items()},
        **{
            f"prediction.own_methods.{name}.code": entry.code
            for name, entry in params.prediction.own_methods.items()
        },
    }
    for key, path in user_paths.items():
        if not Path(path).exists():
            raise UserError(
                f"{PARAMS}: {key}: {path} does not exist. Paths start from the workspace."
            )


def _check_evaluation(params: Params) -> None:
    """Refuse an unknown task, and any file of the user's whose edits would rerun nothing."""
    section = params.evaluation
    tasks = expand_names(section.every_task)
    require_distinct("evaluation.tasks", map(task_folder, tasks))
    for task in tasks:
        require_task(task, f"{PARAMS}: evaluation.tasks")
    names = [task for task in tasks if task not in TASKS and not original_of(task)]
    names += [entry.model for entry in section.models.values() if not entry.url]
    for entry in section.models.values():
        if entry.prompt:
            read_template(Path(entry.prompt))
            names.append(entry.prompt)
    if prompted := [name for name, x in params.prediction.evaluated().items() if x.prompt]:
        raise UserError(
            f"{PARAMS}: prediction: {prompted[0]} has a `prompt`, which is a key "
            "of the section `evaluation`. Remove it here."
        )
    for name in names:
        watched_entry(name, section.files, "evaluation")


def _check_decoders(section: Decoders) -> None:
    """Refuse an unknown task, a file that DVC would not see, and a method that has no meaning."""
    for name, task in section.tasks.items():
        for each in expand_names([*task.train, *task.tests]):
            require_task(each, f"{PARAMS}: decoders.tasks.{name}")
        files_of_task(section, name)
    for method in section.methods:
        from numbench.decoders.common.registry import check_method

        files_of_method(section, method)
        check_method(method, section.parts_of(method))


def _check_methods(params: Params) -> None:
    """Check options and medians. That imports torch, so it is done only where needed."""
    study = params.prediction
    to_import = set(study.own_methods) | set(study.median_decoding) - _MEDIAN_IS_KNOWN_TO_WORK
    for section, name, entry in study.trained():
        if not entry.options and name not in to_import:
            continue
        from numbench.methods.common.registry import find_method

        method = find_method(import_path(name, entry.model_dump(by_alias=True)))
        parse_settings(method.Options, entry.options, f"prediction.{section}.{name}.options")
        if name in study.median_decoding and not method.gives_distribution():
            raise UserError(
                f"{PARAMS}: prediction.median_decoding: {name} gives no distribution, so it has "
                "no median. Remove it from the list."
            )


def _check_encodings(params: Params) -> None:
    """Check classes and options. That imports torch too."""
    content = params.model_dump(by_alias=True)
    for study in STUDIES:
        for name, entry in getattr(params, study).encodings.items():
            if entry.options or name in params.own_encodings:
                from numbench.encodings.common.registry import find_encoding

                encoding = find_encoding(encoding_settings(content, study, name)["class"])
                parse_settings(encoding.Options, entry.options, f"{study}.encodings.{name}.options")
