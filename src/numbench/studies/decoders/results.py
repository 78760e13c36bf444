"""The cells of the decoder study, each method on each test of each task, and the words for them."""

from collections.abc import Iterator
from typing import NamedTuple

from numbench.io import paths
from numbench.io.records import TestRecord
from numbench.report.glossary import with_key
from numbench.report.old_reader import predates_the_reader
from numbench.report.results import Results
from numbench.report.staleness import differing_settings
from numbench.report.table import Name, Terms
from numbench.report.words import task_in_words
from numbench.runs.cell import Cell, Layout, Role
from numbench.runs.claims import NOT_LEARNT, Judgement, Setting, Verdict
from numbench.runs.store import read_corpus_record, read_provenance
from numbench.studies.decoders.learning import is_still_improving, trials_made
from numbench.studies.decoders.params import PLAIN_ENCODINGS, PLAIN_LOSS, Decoders, Material
from numbench.tasks.drills import is_built_in_drill


class Words(NamedTuple):
    """A loss's or an encoding's name in words, and what the glossary says of it."""

    words: str
    meaning: str = ""
    is_plural: bool = False


LOSSES = {
    "cel": Words(
        "cross-entropy", "the usual loss. An encoding with a head of its own adds that head's loss"
    ),
    "ntl": Words(
        "Number Token Loss", "cross-entropy, plus the expected distance from the right digit"
    ),
    "soft": Words(
        "soft targets",
        "cross-entropy, plus that with targets that fall off with the distance between digits",
        is_plural=True,
    ),
    "ln": Words(
        "Loss_NUM", "cross-entropy, weighted by the squared log error of the number that is guessed"
    ),
}
ENCODINGS = {
    "subwords": Words("subwords", "the pieces that the model's own tokenizer makes", True),
    "digits": Words("digits", "a token for each digit", True),
    "reversed": Words("reversed digits", "a token for each digit, the last first", True),
    "groups": Words("groups of three digits", "a token for up to three digits", True),
    "coupled": Words(
        "coupled positions",
        "reversed digits, where those of one place value share a position",
        True,
    ),
    "local": Words(
        "local attention",
        "reversed digits with no positions, where a token sees only nearby place values. It is "
        "built for arithmetic that works place by place",
    ),
    "xval": Words("xVal", "one token times the value on a log scale, and a head that regresses it"),
    "fone": Words(
        "FoNE", "one token with sines and cosines of the value, and a head that gives each digit"
    ),
    "bits": Words(
        "bits", "one token with the value's 64 bits, and a head that gives each bit", True
    ),
}
_DRILLS = {
    "drills/add": "sums",
    "drills/subtract": "differences",
    "drills/multiply": "products",
    "drills/compare": "comparisons",
}
_LONG_DRILLS = {
    "long/add": "long sums",
    "long/subtract": "long differences",
    "long/multiply": "products with one digit",
}


def loss_of(cell: Cell) -> Words:
    """Return the words for a cell's loss. A user's own keeps its name."""
    return LOSSES.get(cell.method, Words(cell.method))


def encoding_of(cell: Cell) -> Words:
    """Return the words for a cell's encoding. A user's own keeps its name."""
    return ENCODINGS.get(cell.encoding, Words(cell.encoding))


class DecoderResults(Results):
    """A cell's `trained_on` is a task of the section, and its `task` a further test or ""."""

    section: Decoders

    def list_cells(self) -> Iterator[Cell]:
        for task, entry in self.section.tasks.items():
            for test in ("", *entry.tests):
                for name in self.section.methods_on(task):
                    loss, encoding = self.section.pair_of(name)
                    yield Cell(
                        self.study,
                        paths.task_folder(f"{task}/{test}"),
                        name,
                        Role.TRAINED,
                        paths.results(self.study, task) / name,
                        tuple(entry.seeds or self.params.seeds),
                        method=loss,
                        encoding=encoding,
                        trained_on=task,
                        task=test,
                        subfolder=paths.task_folder(test),
                        layout=Layout.ENTRY_FOR_EACH_SEED,
                    )

    def test_record(self, cell: Cell) -> TestRecord | None:
        """Read what is known of a cell's test set, once its task is prepared."""
        return read_corpus_record(self.study, cell.trained_on).get("tests", {}).get(cell.task)

    def is_generated(self, cell: Cell) -> bool:
        """Say whether a cell's test items are known to be generated."""
        test = self.test_record(cell)
        return bool(test and test["generated"])

    def grading_name(self, cell: Cell) -> str:
        """Name a cell's grading. Until its task is prepared, it is taken to be written."""
        test = self.test_record(cell)
        return test["grading"] if test else "written"

    def tested_tasks(self, cell: Cell) -> list[str]:
        return [cell.task] if cell.task else self.section.tasks[cell.trained_on].train

    def setting_of(self, cell: Cell) -> Setting:
        test = self.test_record(cell)
        facts = {"task": cell.trained_on, "test": cell.task, "note": test["note"] if test else ""}
        return super().setting_of(cell).model_copy(update=facts)

    def find_changes(self, cell: Cell) -> Iterator[str]:
        if not (records := read_provenance(cell)):
            return
        now = self.section.settings_of(cell.trained_on, cell.stem)
        now["material"] = self.section.material_of(cell.trained_on).model_dump()
        first = next(iter(records.values()))
        then = first["settings"]
        # A key that is newer than the run had its default then.
        then = then | {"material": Material(**then["material"]).model_dump()}
        yield from differing_settings(then, now)
        if tuple(records) != cell.seeds:
            yield "seeds"
        task = read_corpus_record(self.study, cell.trained_on)
        if any(record["trained_on"]["digest"] != task.get("digest") for record in records.values()):
            yield "examples"
        if "trials" in task and task["trials"] != trials_made(first):
            yield "trials"

    def verdict_on(self, study: str, judgement: Judgement) -> Verdict:
        """Withhold `worse` from a method that more training might have changed."""
        verdict = super().verdict_on(study, judgement)
        if verdict.outcome == "worse" and is_still_improving(judgement.test.model):
            return verdict.model_copy(update={"outcome": NOT_LEARNT, "verdict": "inconclusive"})
        return verdict

    def is_approximate(self, cell: Cell) -> bool:
        """Say whether a cell's encoding regresses its numbers, so that few are exactly right."""
        return self.provenance(cell).get("validated_on") == "near answers"

    def is_by_old_reader(self, cell: Cell) -> bool:
        record = self.provenance(cell)
        if not record or self.grading_name(cell) != "written":
            return False
        tasks = [cell.task] if cell.task else record["settings"]["material"]["train"]
        # The replies to drills are bare digits, which every reader reads alike.
        return predates_the_reader(record) and not all(map(is_built_in_drill, tasks))

    def cell_in_words(self, cell: Cell, joint: str = ", ") -> str:
        """Say `Number Token Loss on digits`, or `FoNE`: cross-entropy goes without saying there."""
        if cell.method == PLAIN_LOSS and cell.encoding not in PLAIN_ENCODINGS:
            return encoding_of(cell).words + self.own_name(cell)
        return f"{loss_of(cell).words} on {encoding_of(cell).words}{self.own_name(cell)}"

    def own_name(self, cell: Cell) -> str:
        """Give, in brackets, the name of a method that is not called after its parts."""
        return f" ({cell.stem})" if self.section.methods[cell.stem].method else ""

    def place_of(self, cell: Cell) -> Name:
        """Say `padded sums`, or `SVAMP after training on skills`. No two are the same."""
        names = {task: self._training_in_words(task) for task in self.section.tasks}
        words = names[cell.trained_on]
        if list(names.values()).count(words) > 1:
            words += f" ({cell.trained_on})"
        if cell.task:
            words = f"{task_in_words(cell.task)} after training on {words}"
        return Name(cell.corpus, words)

    def subjects(self) -> list[str]:
        return list(self.section.tasks)

    def terms_of(self, cell: Cell) -> Terms:
        parts = {cell.method: loss_of(cell), cell.encoding: encoding_of(cell)}
        return {with_key(x.words, key): x.meaning for key, x in parts.items() if x.meaning}

    def _training_in_words(self, task: str) -> str:
        entry, model = self.section.tasks[task], self.section.model_of(task)
        name = task
        if len(entry.train) == 1 and entry.train[0] in _LONG_DRILLS:
            name = _LONG_DRILLS[entry.train[0]]
        elif len(entry.train) == 1 and entry.train[0] in _DRILLS:
            name = f"{'padded' if entry.padded else 'unpadded'} {_DRILLS[entry.train[0]]}"
        return f"{name} with {model.name.rstrip('/').rpartition('/')[2]}" if model.name else name
