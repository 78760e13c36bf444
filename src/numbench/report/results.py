"""A workspace's results, as the tables, the plots and the page read and describe them."""

from typing import Any

from numbench.common import layout
from numbench.common.files import read_json
from numbench.common.training import Training, training_for
from numbench.scoring.stored import cells_by_corpus, metrics_file, read_about
from numbench.workspace.cells import Cell
from numbench.workspace.params import load_params

_TITLES = {"enron": "Enron"} | {name: name.upper() for name in "wp sp ft at sms drop".split()}


class Results:
    def __init__(self) -> None:
        self.params = load_params()
        self._cells = cells_by_corpus(self.params)

    def corpora(self, study: str) -> list[str]:
        return self.params.corpora_of(study)

    def cells(self, study: str, corpus: str) -> list[Cell]:
        return self._cells.get((study, corpus), [])

    def metrics(self, cell: Cell) -> dict[str, Any]:
        """Empty for a cell that has not been run."""
        return read_json(metrics_file(cell)) if metrics_file(cell).is_file() else {}

    def is_the_papers(self, corpus: str) -> bool:
        """A user's file can have the name of a paper's corpus, but not its figures."""
        if transfer := self.params.masking.transfers.get(corpus):
            return self.is_the_papers(transfer.source) and self.is_the_papers(transfer.target)
        return corpus in _TITLES and corpus in self.params.corpora

    def title(self, corpus: str) -> str:
        if transfer := self.params.masking.transfers.get(corpus):
            return f"{self.title(transfer.source)} to {self.title(transfer.target)}"
        return _TITLES[corpus] if self.is_the_papers(corpus) else corpus

    def marked_title(self, study: str, corpus: str) -> str:
        """For a row or a panel that has no room for the whole note."""
        marks = self.marks(study, corpus)
        return self.title(corpus) + (f" ({', '.join(marks)})" if marks else "")

    def marks(self, study: str, corpus: str) -> list[str]:
        about = read_about(study, corpus)
        marks = ["generated"] if about.get("generated") else []
        marks += [mark for mark in ("stand-in", "sample") if mark in about.get("note", "")]
        used, whole = (about.get(key, {}) for key in ("examples", "available"))
        if "sample" not in marks and any(used.get(x) != whole.get(x) for x in ("train", "test")):
            marks.append("sample")
        return marks

    def describe_corpus(self, study: str, corpus: str, with_training: bool = False) -> str:
        about = read_about(study, corpus)
        if not about:
            return f"{self.title(corpus)}: not run."
        unit = {"labels": "texts", "questions": "questions"}.get(about["content"])
        sizes = [
            f"{count:,}" + (f" (sampled from {whole:,})" if count < whole else "") + f" {name}"
            for split, name in (("train", "training"), ("test", "test"))
            if (count := about["examples"].get(split))
            for whole in [about["available"][split]]
        ]
        parts = [
            "generated" * about["generated"],
            about["note"],
            f"HTML entities {about['entities']}" if about["entities"] else "",
            "split in file order" if about["split"] == "ordered" and "source" not in about else "",
            f"{' and '.join(sizes)} {'numerals' if study == 'prediction' else unit}",
            self._describe_training(study, corpus) if with_training else "",
        ]
        return f"{self.title(corpus)}: {'; '.join(filter(None, parts))}."

    def _describe_training(self, study: str, corpus: str) -> str:
        """The corpus's settings, and then those of each method or arm that has others."""
        settings = getattr(self.params, study).model_dump(exclude_unset=True)
        trained = settings.get("train_arms")
        if study == "prediction":
            entries = self.params.prediction.trained(corpus)
            trained = {name: entry.model_dump(exclude_unset=True) for _, name, entry in entries}
        transfer = self.params.masking.transfers.get(corpus)
        source = transfer.source if transfer else corpus
        usual = _amount(training_for(settings, source, {}), study)
        amounts = {
            name: _amount(training_for(settings, source, entry), study)
            for name, entry in trained.items()
        }
        others = "".join(f" ({name}: {own})" for name, own in amounts.items() if own != usual)
        return usual + f", on {self.title(source)}" * bool(transfer) + others

    def describe_encoders(self, *studies: str) -> str:
        by_study = {
            study: ", ".join(
                self.encoder_name(alias) + (f" (rows ending in __{alias})" if index else "")
                for index, alias in enumerate(getattr(self.params, study).encoders)
            )
            for study in studies
        }
        if len(distinct := set(by_study.values())) > 1:
            names = ", and ".join(f"{names} for {study}" for study, names in by_study.items())
        else:
            names = "".join(distinct) or "none"
        seeds = len(self.params.seeds)
        runs = "one seed" if seeds == 1 else f"the mean of {seeds} seeds"
        return f"Encoder{'s' * (', ' in names)}: {names}; {runs}."

    def encoder_name(self, alias: str) -> str:
        settings = self.params.encoders.get(alias)
        return settings.model if settings else f"{alias} (a local folder)"

    def provenance(self) -> list[dict[str, Any]]:
        """One record for each model that has been run."""
        files = {
            layout.provenance_file(cell.folder, seed): seed
            for cells in self._cells.values()
            for cell in cells
            if cell.encoder
            for seed in cell.seeds
        }
        return [
            {"name": "/".join(file.parts[1:-1]), "seed": seed, **read_json(file)}
            for file, seed in files.items()
            if file.is_file()
        ]


def _amount(training: Training, study: str) -> str:
    epochs = f"{training.epochs} epoch{'s' * (training.epochs > 1)}"
    has_several_masks = study == "prediction" and training.masks_per_pass > 1
    masks = f", up to {training.masks_per_pass} masks a training pass" * has_several_masks
    precision = ", mixed precision" * (training.precision == "bfloat16")
    return f"{epochs}, windows of up to {training.window} tokens{masks}{precision}"
