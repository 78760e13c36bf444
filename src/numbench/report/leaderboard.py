"""The one leaderboard: rows ranked by a metric, in which rows that no test can part are tied."""

from collections.abc import Mapping
from dataclasses import dataclass

from numbench.io.records import Metrics
from numbench.report.table import Entry, figure_of
from numbench.report.words import listed

HOW_TO_READ = (
    "Intervals are 95%. Tied: a paired test, with Holm's correction within the column, cannot tell "
    "the row from the best."
)
RANKS = frozenset({"rank"})  # A range such as 2-4 is for programs. A reader is told of ties.


@dataclass(frozen=True)
class Leaderboard:
    """The standings that the score stage wrote for one test set, or for a mean over several."""

    metric: str
    standings: Mapping[str, Metrics]  # By row. That of a row which was not run is empty.
    words: Mapping[str, str]  # What a reader is told for each row.

    @property
    def ranked(self) -> list[str]:
        """The rows that were run, the best first."""
        run = [row for row, standing in self.standings.items() if standing]
        return sorted(run, key=lambda row: -self.standings[row][self.metric])

    @property
    def rows(self) -> list[str]:
        """All the rows: the best first, and those that were not run last."""
        return list(dict.fromkeys([*self.ranked, *self.standings]))

    @property
    def leaders(self) -> list[str]:
        """The rows that no other is clearly ahead of, the best first."""
        return [row for row in self.ranked if self.standings[row]["rank_best"] == 1]

    @property
    def size(self) -> int:
        """The number of examples that the rows were ranked on."""
        return self.standings[self.ranked[0]]["n"]

    def mark(self, row: str) -> str:
        """Return `best`, `tied` with the best, or "". A row that stands alone gets no mark."""
        if row not in self.leaders or len(self.ranked) < 2:
            return ""
        own, top = (self.standings[each][self.metric] for each in (row, self.leaders[0]))
        return "best" if own == top else "tied"

    def figure(self, row: str) -> Entry:
        """Return a row's score for a table, marked if it is the best or tied with it."""
        return figure_of(self.standings[row], self.metric, mark=self.mark(row))

    def rank(self, row: str) -> str:
        """Return the ranks that the paired tests leave open for a row, such as `2-4`."""
        if not (standing := self.standings[row]):
            return ""
        best, worst = standing["rank_best"], standing["rank_worst"]
        return str(best) if best == worst else f"{best}-{worst}"

    def name_the_best(self, unit: str) -> str:
        """Give the highest score in a sentence, and the rows that are tied with it."""
        best = self.ranked[0]
        tied = [self.words[row] for row in self.leaders if row != best]
        told = (
            f"The best is {self.words[best]}, with {self.standings[best][self.metric]:.1f}% {unit}"
        )
        return told + (f"; it is tied with {listed(tied)}." if tied else ".")

    def name_the_leaders(self) -> str:
        """Say which row is best and which are tied with it, with no figure."""
        best, *tied = (self.words[row] for row in self.leaders)
        if not tied:
            return f"{best} is best."
        others = "every other row" if self.leaders == self.ranked else listed(tied)
        return f"{best} is best, tied with {others}."
