"""The decoder study, put together from the other files of this folder."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from numbench.config.params import require_distinct, require_existing, require_known
from numbench.io import paths
from numbench.io.errors import UserError
from numbench.io.files import write_text
from numbench.io.paths import PARAMS
from numbench.io.records import Metrics
from numbench.report.example_texts import Texts, credit_of_tasks, task_texts
from numbench.report.examples import AnsweredSet
from numbench.report.page import Section
from numbench.report.slices import slice_tables
from numbench.report.table import Plot, Table
from numbench.report.verdicts import verdicts_table
from numbench.runs.cell import Cell
from numbench.runs.claims import Verdict
from numbench.runs.replies import StoredReplies
from numbench.runs.scores import by_test_set, score_test_set
from numbench.scoring.slices import has_carries
from numbench.scoring.summary import round_for_json
from numbench.studies.decoders.asking import grade_method, replies_key
from numbench.studies.decoders.claims import plan_tests
from numbench.studies.decoders.findings import findings
from numbench.studies.decoders.material import open_material
from numbench.studies.decoders.params import PLAIN_LOSS, Decoders
from numbench.studies.decoders.paths import DECODER_FILES
from numbench.studies.decoders.planning import files_of_method, files_of_task
from numbench.studies.decoders.results import DecoderResults
from numbench.studies.decoders.seeds import score_each_seed
from numbench.studies.decoders.tables import length_tables, score_tables, seeds_table
from numbench.studies.example_replies import written_replies
from numbench.studies.study import Study
from numbench.tasks.registry import expand_names, require_task


def check(results: DecoderResults) -> None:
    """Refuse an unknown loss or encoding, and a task that cannot be trained or judged."""
    section = results.section
    losses = [*paths.built_in_for_decoders("losses"), *section.losses]
    encodings = [*paths.built_in_for_decoders("encodings"), *section.encodings]
    require_distinct("decoders.losses and the built-in ones", losses)
    require_distinct("decoders.encodings and the built-in ones", encodings)
    for method in section.methods:
        loss, encoding = section.pair_of(method)
        own = f"decoders.methods.{method}"
        require_known(f"{own}.rivals", section.methods[method].rivals, section.methods)
        key = f"{own}, whose `method` or else its name is read as <loss>_<encoding>"
        require_known(key, [loss], losses)
        require_known(key, [encoding], encodings)
    for name in section.tasks:
        _check_task(section, name)


def validate(results: DecoderResults) -> None:
    """Refuse an unknown task, a file that DVC would not see, and a method that has no meaning."""
    section = results.section
    require_existing({f"decoders.files.{name}": path for name, path in section.files.items()})
    for name, task in section.tasks.items():
        for each in expand_names([*task.train, *task.tests]):
            require_task(each, f"{PARAMS}: decoders.tasks.{name}")
        files_of_task(section, name)
    for method in section.methods:
        # It imports torch.
        from numbench.decoders.common.registry import check_method, option_choices

        files_of_method(section, method)
        for parts in option_choices(method, section.parts_of(method)):
            check_method(method, parts, section.pair_of(method))
    # So that the folder exists, for other stages to depend on.
    write_text(DECODER_FILES / "README.md", "The fingerprints of `decoders.files`.\n")


def graders(results: DecoderResults) -> Iterator[tuple[Path, Callable[[], None]]]:
    for task in results.section.tasks:
        for method in results.section.methods_on(task):
            yield (
                replies_key(task, method),
                partial(grade_method, task, method, only_committed=True),
            )


def score(results: DecoderResults) -> Iterator[tuple[str, Metrics]]:
    """Score each cell, and add each seed's score and what its training cost."""
    for cells in by_test_set(results.cells):
        is_of_sums = all(map(has_carries, results.tested_tasks(cells[0])))
        texts = _read_texts(results.section, cells[0]) if is_of_sums else {}
        questions = {key: question for key, (question, *_) in texts.items()}
        for cell, metrics in score_test_set(cells, questions).items():
            cost = {"training_gflops": round_for_json(results.provenance(cell)["flops"] / 1e9)}
            yield cell.key, metrics | score_each_seed(cell) | cost


def sections(results: DecoderResults, verdicts: list[Verdict]) -> Iterator[Section]:
    parts: list[Table | str] = [*score_tables(results, verdicts), "decoders_length"]
    parts += [*length_tables(results), "decoders_examples", seeds_table(results)]
    runs = [
        ([results.place_of(x), results.cell_name(x)], results.metrics(x)) for x in results.cells
    ]
    parts += slice_tables(results.study, ["task", "method"], runs)
    parts.append(verdicts_table(results.workspace, verdicts, results.study))
    yield Section(results.study, "Training decoders", parts)


def plots(results: DecoderResults) -> Iterator[Plot]:
    from numbench.studies.decoders.plots import draw_plots  # Only this stage needs matplotlib.

    return draw_plots(results)


def answered_sets(results: DecoderResults) -> Iterator[AnsweredSet]:
    for cells in by_test_set(results.cells):
        first = cells[0]
        yield AnsweredSet(
            f"{results.study}/{first.corpus}",
            results.place_of(first).words,
            {results.cell_in_words(cell) + results.reader_mark(cell): cell for cell in cells},
            credit_of_tasks(results.tested_tasks(first)),
            partial(_read_texts, results.section, first),
            _read_replies,
        )


def _check_task(section: Decoders, name: str) -> None:
    key, task = f"decoders.tasks.{name}", section.tasks[name]
    methods, model = section.methods_on(name), section.model_of(name)
    require_known(f"{key}.methods", methods, section.methods)
    require_distinct(f"{key}.seeds", task.seeds or [])
    require_distinct(f"{key}.tests", task.tests)
    parts = list(map(section.pair_of, methods))
    unjudged = [method for method in methods if section.reference_of(name, method) is None]
    if len(unjudged) != 1 or not any(loss == PLAIN_LOSS for loss, _ in parts):
        raise UserError(
            f"{PARAMS}: {key}: its methods are judged against cross-entropy. Add cel_digits."
        )
    if task.test_digits and not all(x.startswith("long/") for x in expand_names(task.train)):
        raise UserError(f"{PARAMS}: {key}: `test_digits` is for the drills of long/ alone.")
    if model.config if model.name else model.revision or model.lora is not None:
        raise UserError(
            f"{PARAMS}: {key}: a model has a `name`, with any `revision` and `lora`, or else a "
            "`config`. Remove one of them."
        )
    if not model.name and any(encoding == "subwords" for _, encoding in parts):
        raise UserError(
            f"{PARAMS}: {key}: a model from nothing has no subwords of its own. Use digits."
        )


def _read_replies(cell: Cell) -> list[str]:
    """Read a cell's replies at its first seed, to each of the tasks that its test pools."""
    folder = replies_key(cell.trained_on, cell.stem)
    if not StoredReplies.exist(folder):
        return []
    # The keys of a further test begin with its name.
    listed = StoredReplies(folder).listed["tasks"]
    keys = [key for key in listed if key.rpartition(": ")[0] == cell.task]
    return written_replies(folder, [f"{cell.seeds[0]}/{key}" for key in keys])


def _read_texts(section: Decoders, cell: Cell) -> Texts:
    """Make a test's questions again. Where it pools several tasks, an id begins with its task."""
    tasks = open_material(section.material_of(cell.trained_on))[cell.task]
    if len(tasks) == 1:
        return task_texts(tasks[0])
    return {f"{x.name}/{key}": text for x in tasks for key, text in task_texts(x).items()}


STUDY = Study(
    DecoderResults,
    parameters=Decoders,
    check=check,
    validate=validate,
    graders=graders,
    score=score,
    tests=plan_tests,
    findings=findings,
    sections=sections,
    plots=plots,
    examples=answered_sets,
    place_on_page=1,
)
