"""Tell whether kept answers are those of the model that is answering now, by asking a few again."""

import json
from dataclasses import dataclass

from scipy.stats import binomtest

from numbench.evaluation.journal import Kept
from numbench.evaluation.rounds import Round

_SECOND_LOOK = 8  # Times as many questions, where the first few leave a doubt.
_ALPHA = 0.05


@dataclass
class SpotCheck:
    """The evidence on one model, which adds up over the rounds of a run.

    An answer that differs from the kept one is asked once more. A model that does not vary must
    give every kept answer. One that varies must give most, and where it does not, its next answer
    is as likely to be the kept one as the new one, unless it has changed.
    """

    varies: bool = False  # Whether it has answered one question in two ways.
    reworded: int = 0  # Answers that are not the kept one to the letter.
    agreed: int = 0  # Answers with the gist of the kept one.
    differed: int = 0
    moved: int = 0  # Of those that differed, how many came a second time.
    returned: int = 0  # And how many were followed by the kept one.

    def passes(self, asked: Round, kept: dict[int, Kept]) -> bool:
        """Ask some of a round again. If it fails, its journal starts anew with those answers."""
        fresh: dict[int, Kept] = {}
        if self._is_same_model(asked, kept, fresh):
            return True
        asked.journal.remove()
        with asked.journal.adding() as add:
            for place, answer in fresh.items():
                add(place, answer)
        return False

    def _is_same_model(self, asked: Round, kept: dict[int, Kept], fresh: dict[int, Kept]) -> bool:
        """Decide, and put each answer that is asked for in `fresh`."""
        fresh |= asked.answers_at(_places_to_check(kept, asked.spot_checks))
        then, now = ({asked.snapshot_of(x) for x in xs.values()} - {None} for xs in (kept, fresh))
        if then and now and then != now:
            return False
        is_all_new = all(asked.gist_of(fresh[x]) != asked.gist_of(kept[x]) for x in fresh)
        if is_all_new and not self.varies:
            return False
        self._count(asked, kept, fresh)
        if not self.reworded or (self.varies and not self.differed):
            return True
        further = _SECOND_LOOK * asked.spot_checks - self.agreed - self.differed
        others = {place: answer for place, answer in kept.items() if place not in fresh}
        if further > 0 and others:
            more = dict(asked.answers_at(_places_to_check(others, further)))
            fresh |= more
            self._count(asked, kept, more)
        return self._mostly_agrees() and self._differs_by_chance()

    def _mostly_agrees(self) -> bool:
        return self.varies and self.agreed > self.differed

    def _differs_by_chance(self) -> bool:
        if not self.moved + self.returned:
            return True
        if self.moved == self.differed:  # Nothing shows that its gists vary.
            return False
        return bool(binomtest(self.moved, self.moved + self.returned).pvalue > _ALPHA)

    def _count(self, asked: Round, kept: dict[int, Kept], first: dict[int, Kept]) -> None:
        wording, gist = asked.wording_of, asked.gist_of
        reworded = [place for place in first if wording(first[place]) != wording(kept[place])]
        differing = [place for place in reworded if gist(first[place]) != gist(kept[place])]
        doubted = differing if self.varies else reworded
        second = dict(asked.answers_at(doubted)) if doubted else {}
        self.varies |= any(wording(second[place]) != wording(first[place]) for place in doubted)
        self.reworded += len(reworded)
        self.agreed += len(first) - len(differing)
        self.differed += len(differing)
        self.moved += sum(gist(second[place]) == gist(first[place]) for place in differing)
        self.returned += sum(gist(second[place]) == gist(kept[place]) for place in differing)


def _places_to_check(stored: dict[int, Kept], count: int) -> list[int]:
    """Places from first to last. Those with distinct answers come first, since they tell most."""
    places = sorted(stored)
    distinct = sorted({json.dumps(stored[place]): place for place in reversed(places)}.values())
    return list(dict.fromkeys(_spread(distinct, count) + _spread(places, count)[::-1]))[:count]


def _spread(places: list[int], count: int) -> list[int]:
    last = len(places) - 1
    return [places[last * step // max(count - 1, 1)] for step in range(count) if places]
