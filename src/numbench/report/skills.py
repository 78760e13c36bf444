"""The skills leaderboard, and what its heat map shows."""

from numbench.config.cells import Cell
from numbench.io import paths
from numbench.io.records import Record, read_record
from numbench.report.asked import explain_marks, model_in_words
from numbench.report.leaderboard import RANKS, READING, name_the_best, rank_of, with_standing
from numbench.report.old_reader import marked_ranking
from numbench.report.replies import fault_notes
from numbench.report.results import Results
from numbench.report.table import Entry, Figure, Table
from numbench.scoring.gradings.written import exact_by_length
from numbench.tasks.cells import skill_cells


class SkillsBoard:
    """The cells of the skills by model, the best model first, with each one's name and standing."""

    def __init__(self, results: Results) -> None:
        self._results, by_skill = results, skill_cells(results.params)
        self.skills = [task.removeprefix("skills/") for task in by_skill]
        models = results.params.evaluation.models
        self.standings = {x: read_record(paths.skills_standing_file(x)) for x in models}
        self.cells: dict[str, dict[str, Cell]] = {
            model: {
                skill: next(cell for cell in cells if cell.method == model)
                for skill, cells in zip(self.skills, by_skill.values(), strict=True)
            }
            for model in sorted(models, key=lambda x: -self.standings[x].get("exact", -1))
        }

    @property
    def exists(self) -> bool:
        return any(any(self.metrics(model).values()) for model in self.cells)

    def metrics(self, model: str) -> dict[str, Record]:
        return {skill: self._results.metrics(cell) for skill, cell in self.cells[model].items()}

    def name(self, model: str) -> str:
        cells = list(self.cells[model].values())
        first = next(filter(self._results.metrics, cells), cells[0])
        return model_in_words(self._results, first, cells)

    def explain_marks(self) -> str:
        return explain_marks(cell for cells in self.cells.values() for cell in cells.values())

    def grids(self) -> dict[str, dict[str, dict[int, float]]]:
        """Exact answers by the model's real name, by skill and by digits."""
        return {
            self.name(model): {
                skill: exact_by_length(x) for skill, x in self.metrics(model).items()
            }
            for model in self.cells
        }

    def describe_items(self) -> str:
        sizes = sorted({x["n"] for model in self.cells for x in self.metrics(model).values() if x})
        size = " to ".join(f"{n:,}" for n in dict.fromkeys([sizes[0], sizes[-1]]))
        return f"Each skill has {size} generated questions, spread evenly over the lengths."


def skills_table(results: Results) -> Table:
    """A row for each model: its mean over the skills, its rank, and its figure on each skill."""
    board, title = SkillsBoard(results), "Number skills: exact answers in percent"
    if len(board.skills) < 2 or not board.exists:
        return Table("skills", title, "", [], [])
    rows: list[list[Entry]] = []
    chances: dict[str, Entry] = {}
    for model in board.cells:
        metrics, standing = board.metrics(model), board.standings[model]
        rows.append([board.name(model), with_standing(standing, "exact", board.standings.values())])
        rows[-1].append(rank_of(standing) if standing else "")
        missing = "not run" if any(metrics.values()) else ""
        rows[-1] += [Figure(x["exact"], decimals=0) if x else missing for x in metrics.values()]
        chances |= {s: Figure(x["chance"], decimals=0) for s, x in metrics.items() if "chance" in x}
    if chances:
        rows.append(["chance", "", "", *(chances.get(skill, "") for skill in board.skills)])
    caption = (
        f"{board.describe_items()} The mean is on those that every model answered. {READING} "
        "Each skill's interval and style are in the table of models on tasks."
        + board.explain_marks()
    )
    header = ["model", "mean", "rank", *board.skills]
    notes = fault_notes({board.name(x): board.metrics(x) for x in board.cells}, "skill")
    return Table("skills", title, caption, header, rows, list(notes), RANKS)


def describe_best(results: Results) -> tuple[str, str]:
    """The model with the highest mean in a sentence, and what the mean is of, if any is ranked."""
    board = SkillsBoard(results)
    if not (ranked := {board.name(x): y for x, y in board.standings.items() if y}):
        return "", ""
    explanation = board.explain_marks()
    answer = marked_ranking(name_the_best(ranked, "exact", "exact answers"), explanation)
    return answer, f"That is the mean over {len(board.skills)} generated skills.{explanation}"
