"""The leaderboard of the skills, and their heat map."""

from collections.abc import Iterator

from numbench.io.records import Metrics
from numbench.report.findings import Finding
from numbench.report.leaderboard import HOW_TO_READ, RANKS, Leaderboard
from numbench.report.old_reader import marked_ranking
from numbench.report.slices import describe_reach
from numbench.report.table import Entry, Figure, Name, Plot, Table, table_anchor
from numbench.report.words import fault_notes, in_letters
from numbench.runs.cell import Cell
from numbench.runs.scores import rank_cells
from numbench.runs.store import read_metrics
from numbench.scoring.gradings.written import exact_by_length
from numbench.scoring.leaderboard import OVERALL
from numbench.studies.evaluation.results import EvaluationResults
from numbench.tasks.registry import expand_names

SKILLS = "skills"


class Skills:
    """The skills that all the models are asked, with each model's cells on them."""

    def __init__(self, results: EvaluationResults) -> None:
        self._results = results
        asked_of_all = {*expand_names([SKILLS])} & {*expand_names(results.section.tasks)}
        self.cells = [cell for cell in results.cells if cell.task in asked_of_all]
        self.names = list(dict.fromkeys(map(_skill_of, self.cells)))

    def rank_models(self) -> Iterator[tuple[str, Metrics]]:
        """Give the standing, in the mean over the skills, of each model that answered them all."""
        answered = {cell.task for cell in self.cells if cell.has_been_run}
        if len(answered) == len(self.names) > 1:
            for model, standing in rank_cells(self.cells).get(OVERALL, {}).items():
                yield self._key_of(model), standing

    def table(self) -> Iterator[Table]:
        """Make a row for each model: its mean, its rank, and its figure on each skill."""
        if len(self.names) < 2 or not self._has_been_scored():
            return
        board, chances = self._read_board(), {}
        rows: list[list[Entry]] = []
        for model in board.rows:
            scores = self._scores_of(model)
            words, keys = board.words[model], (cell.key for cell in self._cells_of(model))
            row: list[Entry] = [Name(words, words, *keys), board.figure(model), board.rank(model)]
            missing = "not run" if any(scores.values()) else ""
            for skill, metrics in scores.items():
                row.append(Figure(metrics["exact"], decimals=0) if metrics else missing)
                if "chance" in metrics:
                    chances[skill] = Figure(metrics["chance"], decimals=0)
            rows.append(row)
        if chances:
            rows.append(["chance", "", "", *(chances.get(skill, "") for skill in self.names)])
        caption = (
            f"{self._describe_items()} The mean is on those that every model answered. "
            f"{HOW_TO_READ} Each skill's interval and style are in the table of models on tasks."
            + self._results.explain_marks(self.cells)
        )
        title = "Number skills: exact answers in percent"
        header = ["model", "mean", "rank", *self.names]
        notes = fault_notes({board.words[x]: self._scores_of(x) for x in board.rows}, "skill")
        yield Table(SKILLS, title, caption, header, rows, list(notes), RANKS)

    def finding(self) -> Iterator[Finding]:
        if self.cells and (board := self._read_board()).ranked:
            unit = f"exact answers as the mean over {in_letters(len(self.names))} generated skills"
            answer = marked_ranking(
                board.name_the_best(unit), self._results.explain_marks(self.cells)
            )
            yield Finding("Which model has the best number skills?", answer, table_anchor(SKILLS))
            if sums := self._scores_of(board.ranked[0]).get("add"):
                model = board.words[board.ranked[0]]
                yield Finding(
                    "Up to how many digits does the best model add?",
                    f"On generated sums, {model} {describe_reach(sums)}.",
                    table_anchor(f"{self._results.study}_reach"),
                )

    def plot(self) -> Iterator[Plot]:
        from numbench.report.figures import heat_maps  # Only this stage needs matplotlib.

        if not self._has_been_scored():
            return
        board = self._read_board()
        grids = {
            board.words[model]: {
                skill: exact_by_length(metrics) for skill, metrics in self._scores_of(model).items()
            }
            for model in board.rows
        }
        caption = f"Exact answers in percent. {self._describe_items()}"
        caption += self._results.explain_marks(self.cells)
        yield Plot(SKILLS, "Each skill at each length", caption, heat_maps(grids))

    def _key_of(self, model: str) -> str:
        return f"{self._results.study}/{SKILLS}/{model}"

    def _cells_of(self, model: str) -> list[Cell]:
        return [cell for cell in self.cells if cell.model == model]

    def _scores_of(self, model: str) -> dict[str, Metrics]:
        return {_skill_of(cell): self._results.metrics(cell) for cell in self._cells_of(model)}

    def _has_been_scored(self) -> bool:
        return any(map(self._results.metrics, self.cells))

    def _read_board(self) -> Leaderboard:
        standings, words = {}, {}
        for model in self._results.section.models:
            cells = self._cells_of(model)
            first = next(filter(self._results.metrics, cells), cells[0])
            standings[model] = read_metrics(self._key_of(model))
            words[model] = self._results.model_in_words(first, cells)
        return Leaderboard("exact", standings, words)

    def _describe_items(self) -> str:
        sizes = [metrics["n"] for metrics in map(self._results.metrics, self.cells) if metrics]
        size = " to ".join(f"{count:,}" for count in dict.fromkeys([min(sizes), max(sizes)]))
        return f"Each skill has {size} generated questions, spread evenly over the lengths."


def _skill_of(cell: Cell) -> str:
    return cell.task.removeprefix(f"{SKILLS}/")
