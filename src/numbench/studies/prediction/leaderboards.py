"""The leaderboards of models that come as they are: of ranked guesses, and of written ones."""

from collections.abc import Callable, Iterator

from numbench.io.records import Metrics
from numbench.report.findings import Finding
from numbench.report.leaderboard import HOW_TO_READ, RANKS, Leaderboard
from numbench.report.old_reader import explain_old_reader, marked_ranking
from numbench.report.staleness import warn_out_of_date
from numbench.report.table import Entry, Name, Table, table_anchor
from numbench.report.words import common_faults, describe_replies, in_letters, listed
from numbench.runs.cell import Cell, Role
from numbench.runs.scores import rank_cells
from numbench.runs.store import read_metrics
from numbench.scoring.leaderboard import OVERALL
from numbench.studies.encoders.published import numersense_figure
from numbench.studies.prediction.results import PredictionResults

WRITTEN_APART = (
    "These models wrote an answer. That is another test than ranking candidates, so their scores "
    "cannot be compared with those of models that rank."
)
_KINDS_OF_MODELS = {"seq2seq": "sequence to sequence", "own": "own back end"}
_KINDS_OF_OTHERS = {
    Role.TRAINED: "fine-tuned",
    Role.UNTUNED: "masked",
    Role.BASELINE: "baseline",
    Role.OUTSIDE: "run elsewhere",
}
_SOME = {"sample": "samples", "stand-in": "stand-ins", "generated": "generated text"}
_WHAT_KINDS_DO = {
    "masked": "a masked model fills the gap from the words on both sides",
    "causal": "a causal model writes from left to right",
    "sequence to sequence": "a sequence-to-sequence model reads the text and writes the gap",
    "served": "a served model is asked through a chat API",
    "fine-tuned": "a fine-tuned model was trained here, on this corpus",
    "baseline": "a baseline is a rule with no language model",
}


class Ranking:
    """The cells that guessed in one way, with a leaderboard for each corpus and for the mean."""

    def __init__(self, results: PredictionResults, is_written: bool) -> None:
        self.results, self.is_written = results, is_written
        self.name = "leaderboard_written" if is_written else "leaderboard"
        self.corpora = [*results.corpora, *results.section.probes]
        # The baselines stand beside both kinds.
        self.cells = [
            cell
            for cell in results.cells
            if not cell.is_median and (cell.role is Role.BASELINE or cell.is_written == is_written)
        ]
        if not any(cell.is_scored_alone for cell in self.cells):
            self.cells = []

    def key_of(self, corpus: str, row: str) -> str:
        """Return where metrics/ has a row's standing."""
        return "/".join(filter(None, [self.name, corpus, row]))

    def read_boards(self) -> dict[str, Leaderboard]:
        """Read each corpus's leaderboard, after that of the mean if there is one."""
        words = {cell.name: self.name_of(cell.name).words for cell in self.cells}
        boards = {
            corpus: Leaderboard(
                "hit@1", {row: read_metrics(self.key_of(corpus, row)) for row in words}, words
            )
            for corpus in [OVERALL, *self.corpora]
        }
        return {key: board for key, board in boards.items() if board.ranked or key != OVERALL}

    def cells_of(self, row: str) -> list[Cell]:
        return [cell for cell in self.cells if cell.name == row]

    def name_of(self, row: str) -> Name:
        """Name a row: by its alias in files, and by its real name for a reader."""
        cells = self.cells_of(row)
        cell = next(filter(self.results.metrics, cells), cells[0])
        mark = max(map(self.results.reader_mark, cells))
        return Name(row, self.results.cell_in_words(cell) + mark, *(each.key for each in cells))

    def kind(self, row: str) -> str:
        """Say how a row's answers came about."""
        cells = self.cells_of(row)
        if cells[0].role is not Role.EVALUATED:
            return _KINDS_OF_OTHERS[cells[0].role]
        kinds = [record["kind"] for record in map(self.results.provenance, cells) if record]
        return _KINDS_OF_MODELS.get(kinds[0], kinds[0]) if kinds else ""

    def explain_marks(self) -> str:
        return explain_old_reader(map(self.results.is_by_old_reader, self.cells))

    def describe_corpora(self, title_of: Callable[[str], str]) -> str:
        """Write a sentence for each corpus, and the cautions that hold for them all."""
        sentences, is_sampled = [], False
        for corpus, board in self.read_boards().items():
            if corpus == OVERALL or not board.ranked:
                continue
            about = self.results.about(corpus)
            asked, whole = board.size, about["available"]["test"]
            is_sampled |= asked < whole
            size = f"{asked:,} of its {whole:,}" if asked < whole else f"all {whole:,}"
            unit = "probes" if about["content"] == "probes" else "test numerals"
            parts = ["generated" if about["generated"] else "", about["note"], f"{size} {unit}"]
            sentences.append(f"{title_of(corpus)}: {'; '.join(filter(None, parts))}.")
        if is_sampled:
            sentences.append("In a sample spread over the passages, long ones weigh less.")
        if any(map(self.results.is_the_papers, self.corpora)):
            sentences.append("The corpora are old and public, so a model may have seen them.")
        warnings = warn_out_of_date(self.results.workspace, self.cells) + self.explain_marks()
        return " ".join(sentences) + warnings


def rank_models(results: PredictionResults) -> Iterator[tuple[str, Metrics]]:
    """Give the standings, if a model was evaluated as it comes or on a part of a test set."""
    for ranking in (Ranking(results, is_written) for is_written in (False, True)):
        if any(cell.is_scored_alone and cell.has_been_run for cell in ranking.cells):
            for corpus, standings in rank_cells(ranking.cells).items():
                for row, standing in standings.items():
                    yield ranking.key_of(corpus, row), standing


def rankings(results: PredictionResults) -> list[Ranking]:
    """Return that of ranked guesses and that of written ones, each if it has any standings."""
    both = (Ranking(results, is_written) for is_written in (False, True))
    return [each for each in both if any(board.ranked for board in each.read_boards().values())]


def leaderboard_table(ranking: Ranking) -> Table:
    """Make a row for each model: its figure and its rank, overall and on each corpus."""
    results, boards = ranking.results, ranking.read_boards()
    header = ["model", "kind"]
    for corpus in boards:
        header += ["mean" if corpus == OVERALL else results.corpus_name(corpus), "rank"]
    asked = {(cell.corpus, cell.name) for cell in ranking.cells}
    rows: list[list[Entry]] = []
    for name in next(iter(boards.values())).rows:
        row: list[Entry] = [ranking.name_of(name), ranking.kind(name)]
        for corpus, board in boards.items():
            is_shown = name in board.ranked or (corpus, name) in asked
            row += [board.figure(name) if is_shown else "", board.rank(name)]
        rows.append(row)
    title = "Leaderboard: hit@1 in percent"
    caption = f"All rows of a column are scored on the same examples. {HOW_TO_READ}"
    if ranking.is_written:
        title = "Leaderboard of written answers: hit@1 in percent"
        caption = f"{WRITTEN_APART} {caption}"
    caption += f" {ranking.describe_corpora(results.title)}"
    notes = [*_ties(results, boards), *_explain_kinds(ranking), *_notes_on_models(ranking)]
    return Table(ranking.name, title, caption, header, rows, notes, RANKS)


def leader_finding(ranking: Ranking) -> Finding:
    """Name the top of the first leaderboard that has any rows, and say what that is a score on."""
    boards = {corpus: board for corpus, board in ranking.read_boards().items() if board.ranked}
    first, board = next(iter(boards.items()))
    corpora = list(boards)[1:] if first == OVERALL else [first]
    if first != OVERALL:
        where = ranking.results.corpus_name(first).words
    else:
        marks = dict.fromkeys(x for corpus in corpora for x in ranking.results.marks(corpus))
        some = f" (with {listed(_SOME[mark] for mark in marks)})" if marks else ""
        where = f"{in_letters(len(corpora))} corpora{some}"
    answer = board.name_the_best(f"exact guesses on {where}")
    if ranking.cells_of(board.ranked[0])[0].role is Role.BASELINE:
        answer = f"No model beats the baselines: t{answer[1:]}"
    return Finding(
        f"Which model {'writes' if ranking.is_written else 'guesses'} hidden numerals best?",
        marked_ranking(answer, ranking.explain_marks()),
        table_anchor(ranking.name),
    )


def _ties(results: PredictionResults, boards: dict[str, Leaderboard]) -> Iterator[str]:
    for corpus, board in boards.items():
        if len(board.ranked) > 1:
            where = (
                "In the mean" if corpus == OVERALL else f"On {results.corpus_name(corpus).words}"
            )
            yield f"{where}, {board.name_the_leaders()}"


def _explain_kinds(ranking: Ranking) -> Iterator[str]:
    kinds = {ranking.kind(cell.name) for cell in ranking.cells}
    if told := [meaning for kind, meaning in _WHAT_KINDS_DO.items() if kind in kinds]:
        yield f"Kinds: {'; '.join(told)}."


def _notes_on_models(ranking: Ranking) -> Iterator[str]:
    results = ranking.results
    run = [cell for cell in ranking.cells if cell.role is Role.EVALUATED and results.metrics(cell)]
    for name in dict.fromkeys(cell.name for cell in run):
        yield " ".join(_describe_model(results, [cell for cell in run if cell.name == name]))


def _describe_model(results: PredictionResults, cells: list[Cell]) -> Iterator[str]:
    """Say what a model is, how often the answer was among its candidates, and how it replied."""
    scores = {results.title(cell.corpus): results.metrics(cell) for cell in cells}
    records = {results.title(cell.corpus): results.provenance(cell) for cell in cells}
    model = results.provenance(cells[0])["model"]
    yield f"{model} ({cells[0].name})."
    if shares := [f"{x['proposed']:.0f}% on {on}" for on, x in scores.items() if "proposed" in x]:
        yield f"The answer was among its candidates for {', '.join(shares)}."
    if styles := [f"{x['style']} on {on}" for on, x in records.items() if "style" in x]:
        yield f"Its style: {', '.join(styles)}."
    faults = {on: " and ".join(common_faults(metrics)) for on, metrics in scores.items()}
    if told := [f"{found} on {on}" for on, found in faults.items() if found]:
        yield f"Most replies are {'; '.join(told)}."
    if replies := [f"{on}: {said}" for on, x in scores.items() if (said := describe_replies(x))]:
        yield f"Its replies on {'; on '.join(replies)}."
    has_probes = any(cell.corpus in results.section.probes for cell in cells)
    theirs = numersense_figure(model)
    if has_probes and not cells[0].is_written and theirs is not None:
        yield f"The predictions that NumerSense's authors released score {theirs:.1f}."
