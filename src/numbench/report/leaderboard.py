"""The leaderboard's table, and what its plot shows."""

from collections.abc import Callable, Collection, Iterator

from numbench.config.cells import on_leaderboard
from numbench.io import paths
from numbench.io.records import Record, read_corpus_record, read_record
from numbench.report.captions import describe_replies, warn_out_of_date
from numbench.report.old_reader import explain_old_reader, marked_ranking
from numbench.report.published import numersense_figure
from numbench.report.replies import common_faults
from numbench.report.results import Results
from numbench.report.table import Entry, Name, Table, figure_of, in_words
from numbench.report.words import cell_in_words, corpus_name, listed

_KINDS = {"seq2seq": "sequence to sequence", "own": "own back end"}
_MEAN = "mean"
READING = (
    "Intervals are 95%. Tied: a paired test, with Holm's correction within the column, cannot tell "
    "the row from the best."
)
RANKS = frozenset({"rank"})  # A range such as 2-4 is for programs. A reader is told of ties.
_WHAT_KINDS_DO = {
    "masked": "a masked model fills the gap from the words on both sides",
    "causal": "a causal model writes from left to right",
    "sequence to sequence": "a sequence-to-sequence model reads the text and writes the gap",
    "served": "a served model is asked through a chat API",
    "fine-tuned": "a fine-tuned model was trained here, on this corpus",
    "baseline": "a baseline is a rule with no language model",
}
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
        return corpus_name(self._results, "prediction", column) if column else _MEAN

    def name_of(self, name: str) -> Name:
        """A row's alias, with its real name."""
        cells = [cell for cell in self.cells if cell.name == name]
        cell = next(filter(self._results.metrics, cells), cells[0])
        mark = max(map(self._results.reader_mark, cells))
        return Name(name, cell_in_words(self._results, cell) + mark, cell.key)

    def explain_marks(self) -> str:
        return explain_old_reader(bool(self._results.reader_mark(cell)) for cell in self.cells)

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
        warnings = warn_out_of_date(self._results, self.cells) + self.explain_marks()
        return " ".join(sentences) + warnings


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
        rows.append([board.name_of(name), board.kind(name)])
        for column, standings in board.columns.items():
            if standing := standings.get(name):
                rows[-1] += [
                    with_standing(standing, "hit@1", standings.values()),
                    rank_of(standing),
                ]
            else:
                rows[-1] += ["not run" if (column, name) in asked else "", ""]
    caption = f"All rows of a column are scored on the same examples. {READING}"
    if board.is_written:
        caption = f"{WRITTEN_APART} {caption}"
    caption += f" {board.describe_corpora(results.title)}"
    notes = [*_ties(board), *_kinds(board), *_notes(results, board)]
    title = f"Leaderboard{' of written answers' if board.is_written else ''}: hit@1 in percent"
    return Table(board.name, title, caption, header, rows, notes, RANKS, has_real_names=True)


def standing_of(standing: Record, metric: str, everyone: Collection[Record]) -> str:
    """`best`, `tied` with the best, or nothing. A row that stands alone gets nothing."""
    rivals = [each for each in everyone if each.get("rank_best") == 1]
    if standing.get("rank_best") != 1 or sum(map(bool, everyone)) < 2:
        return ""
    return "best" if standing[metric] == max(each[metric] for each in rivals) else "tied"


def with_standing(standing: Record, metric: str, everyone: Collection[Record]) -> Entry:
    """A row's figure, marked if it is the best or tied with it."""
    return figure_of(standing, metric, mark=standing_of(standing, metric, everyone))


def _ties(board: Leaderboard) -> Iterator[str]:
    for column, standings in board.columns.items():
        first = [name for name, standing in standings.items() if standing["rank_best"] == 1]
        if len(standings) > 1:
            first.sort(key=lambda name: -standings[name]["hit@1"])
            best, *tied = (board.name_of(name).words for name in first)
            where = f"On {in_words(board.title(column))}" if column else "In the mean"
            others = "every other row" if len(first) == len(standings) else tied and listed(tied)
            yield f"{where}, {best} is best" + (f", tied with {others}." if tied else ".")


def _kinds(board: Leaderboard) -> Iterator[str]:
    kinds = {board.kind(name) for name in board.names()}
    if told := [meaning for kind, meaning in _WHAT_KINDS_DO.items() if kind in kinds]:
        yield f"Kinds: {'; '.join(told)}."


def rank_of(standing: Record) -> str:
    best, worst = standing["rank_best"], standing["rank_worst"]
    return str(best) if best == worst else f"{best}-{worst}"


def _notes(results: Results, board: Leaderboard) -> Iterator[str]:
    """For each model: what it is, how often the answer was a candidate, and how it replied."""
    run = [cell for cell in board.cells if cell.is_evaluated and results.metrics(cell)]
    for name in dict.fromkeys(cell.name for cell in run):
        own = [cell for cell in run if cell.name == name]
        scores = {results.title(cell.corpus): results.metrics(cell) for cell in own}
        model = results.record(own[0])["model"]
        parts = [f"{model} ({name})."]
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


def describe_leader(results: Results, board: Leaderboard) -> tuple[str, str]:
    """The top of a leaderboard's first column in a sentence, and then what that is a score on."""
    column, standings = next(item for item in board.columns.items() if item[1])
    corpora = [column] if column else filter(board.columns.get, board.corpora)
    where = listed(str(in_words(board.title(corpus))) for corpus in corpora)
    named = {board.name_of(name).words: standing for name, standing in standings.items()}
    size = next(iter(standings.values()))["n"]
    answer = name_the_best(named, "hit@1", "exact guesses")
    if board.kind(max(standings, key=lambda name: standings[name]["hit@1"])) == "baseline":
        answer = f"No model beats the baselines. {answer}"
    details = f"That is {'on' if column else 'the mean over'} {where}: {size:,} examples."
    explanation = board.explain_marks()
    return marked_ranking(answer, explanation), details + explanation


def name_the_best(standings: dict[str, Record], metric: str, unit: str) -> str:
    """The highest score with its interval, and those that the paired test cannot tell from it."""
    best, *others = sorted(standings, key=lambda name: -standings[name][metric])
    value, low, high = (standings[best][f"{metric}{end}"] for end in ("", "_low", "_high"))
    tied = [name for name in others if standings[name]["rank_best"] == 1]
    told = f"{best}, with {value:.1f}% {unit} (95% interval {low:.1f} to {high:.1f})"
    return f"The best is {told}" + (f", tied with {listed(tied)}." if tied else ".")
