"""The leaderboard's table, and what its plot shows."""

from collections.abc import Callable, Iterator

from numbench.config.cells import Cell, on_leaderboard
from numbench.io import paths
from numbench.io.records import Record, read_corpus_record, read_record
from numbench.report.captions import describe_replies, warn_out_of_date
from numbench.report.published import numersense_figure
from numbench.report.replies import common_faults
from numbench.report.results import Results
from numbench.report.table import Entry, Table, figure_of

_KINDS = {"seq2seq": "sequence to sequence", "own": "own back end"}
_MEAN = "mean"
READING = (
    "Intervals are 95%. A rank such as 2-4 is a tie: a paired test, with Holm's correction within "
    "the column, cannot tell the row from the others in those places."
)
WRITTEN_APART = (
    "These models wrote an answer. That is another test than ranking candidates, so their scores "
    "cannot be compared with those of models that rank."
)


class Leaderboard:
    """The standings that the score stage wrote, by column and by row."""

    def __init__(self, results: Results, is_written: bool) -> None:
        self._results, self.is_written = results, is_written
        self.name = paths.leaderboard_name(is_written)
        study = results.params.prediction
        self.corpora = [*study.corpora, *study.probes]
        self.cells = on_leaderboard(results.cells_in("prediction"), is_written)
        self.columns: dict[str, dict[str, Record]] = {}
        for corpus in ["", *self.corpora]:
            standings = {
                cell.name: found
                for cell in self.cells
                if (found := read_record(paths.standing_file(corpus, cell.name, is_written)))
            }
            if standings or corpus:
                self.columns[corpus] = standings

    def title(self, column: str) -> str:
        return self._results.marked_title("prediction", column) if column else _MEAN

    def names(self) -> list[str]:
        """The rows, the best first. Those without a figure in the first column come last."""
        first = next(iter(self.columns.values()))
        names = dict.fromkeys(cell.name for cell in self.cells)
        return sorted(names, key=lambda name: -first.get(name, {}).get("hit@1", -1))

    def kind(self, name: str) -> str:
        """How a row's answers came about."""
        cells = [cell for cell in self.cells if cell.name == name]
        if cells[0].is_evaluated:
            kinds = [record["kind"] for cell in cells if (record := self._results.record(cell))]
            return _KINDS.get(kinds[0], kinds[0]) if kinds else ""
        if cells[0].encoder:
            return "fine-tuned" if cells[0].is_trained else "masked"
        return "baseline" if cells[0].is_baseline else "run elsewhere"

    def describe_corpora(self, title_of: Callable[[str], str]) -> str:
        """A sentence for each corpus, and the cautions that hold for them all."""
        sentences, is_sampled = [], False
        for corpus in filter(self.columns.get, self.corpora):
            about = read_corpus_record("prediction", corpus)
            asked = next(iter(self.columns[corpus].values()))["n"]
            whole = about["available"]["test"]
            is_sampled |= asked < whole
            size = f"{asked:,} of its {whole:,}" if asked < whole else f"all {whole:,}"
            unit = "probes" if about["content"] == "probes" else "test numerals"
            parts = ["generated" * about["generated"], about["note"], f"{size} {unit}"]
            sentences.append(f"{title_of(corpus)}: {'; '.join(filter(None, parts))}.")
        if is_sampled:
            sentences.append("In a sample spread over the passages, long ones weigh less.")
        if any(map(self._results.is_the_papers, self.corpora)):
            sentences.append("The corpora are old and public, so a model may have seen them.")
        return " ".join(sentences) + warn_out_of_date(self._results, self.cells)


def leaderboards(results: Results) -> list[Leaderboard]:
    """That of ranked guesses and that of written ones, each if it has any standings."""
    boards = (Leaderboard(results, is_written) for is_written in (False, True))
    return [board for board in boards if any(board.columns.values())]


def leaderboard_table(results: Results, board: Leaderboard) -> Table:
    """A row for each model: its figure and its rank, overall and on each corpus."""
    header = ["model", "kind"]
    for column in board.columns:
        header += [board.title(column), "rank"]
    asked = {(cell.corpus, cell.name) for cell in board.cells}
    rows: list[list[Entry]] = []
    for name in board.names():
        rows.append([name, board.kind(name)])
        for column, standings in board.columns.items():
            if standing := standings.get(name):
                rows[-1] += [figure_of(standing, "hit@1"), rank_of(standing)]
            else:
                rows[-1] += ["not run" if (column, name) in asked else "", ""]
    caption = f"All rows of a column are scored on the same examples. {READING}"
    if board.is_written:
        caption = f"{WRITTEN_APART} {caption}"
    caption += f" {board.describe_corpora(results.title)}"
    notes = list(_notes(results, board.cells))
    title = f"Leaderboard{' of written answers' if board.is_written else ''}: hit@1 in percent"
    return Table(board.name, title, caption, header, rows, notes)


def rank_of(standing: Record) -> str:
    best, worst = standing["rank_best"], standing["rank_worst"]
    return str(best) if best == worst else f"{best}-{worst}"


def _notes(results: Results, cells: list[Cell]) -> Iterator[str]:
    """For each model: what it is, how often the answer was a candidate, and how it replied."""
    run = [cell for cell in cells if cell.is_evaluated and results.metrics(cell)]
    for name in dict.fromkeys(cell.name for cell in run):
        own = [cell for cell in run if cell.name == name]
        scores = {results.title(cell.corpus): results.metrics(cell) for cell in own}
        model = results.record(own[0])["model"]
        parts = [f"{name} is {model}."]
        if shares := [
            f"{x['proposed']:.0f}% on {on}" for on, x in scores.items() if "proposed" in x
        ]:
            parts.append(f"The answer was among its candidates for {', '.join(shares)}.")
        if styles := [
            f"{record['style']} on {results.title(cell.corpus)}"
            for cell in own
            if "style" in (record := results.record(cell))
        ]:
            parts.append(f"Its style: {', '.join(styles)}.")
        if faults := [
            f"{' and '.join(found)} on {on}"
            for on, x in scores.items()
            if (found := common_faults(x))
        ]:
            parts.append(f"Most replies are {'; '.join(faults)}.")
        if replies := [
            f"{on}: {said}" for on, x in scores.items() if (said := describe_replies(x))
        ]:
            parts.append(f"Its replies on {'; on '.join(replies)}.")
        has_probes = any(cell.corpus in results.params.prediction.probes for cell in own)
        if (
            has_probes
            and not own[0].is_written
            and (theirs := numersense_figure(model)) is not None
        ):
            parts.append(f"The predictions that NumerSense's authors released score {theirs:.1f}.")
        yield " ".join(parts)
