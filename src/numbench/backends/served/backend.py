"""Rank a gap's values by asking a served model for its guesses."""

from collections import defaultdict
from collections.abc import Generator, Sequence
from contextlib import closing

from numbench.backends.protocol import Ranking
from numbench.backends.served.batch import ServedModel
from numbench.backends.served.prompt import prompt_for, read_reply
from numbench.tasks.question import Question


class ServedBackend:
    """Turns questions into prompts, and replies into rankings."""

    def __init__(self, model: ServedModel) -> None:
        self._model = model

    def rank(self, questions: Sequence[Question]) -> list[Ranking]:
        rankings = dict(self.rank_in_any_order(questions))
        return [rankings[place] for place in range(len(questions))]

    def rank_in_any_order(
        self, questions: Sequence[Question]
    ) -> Generator[tuple[int, Ranking], None, None]:
        """Each question's place and ranking, as soon as its reply comes."""
        places = defaultdict(list)
        for place, question in enumerate(questions):
            places[prompt_for(question)].append(place)
        with closing(self._model.generate_all(places)) as replies:
            for prompt, (text, ending) in replies:
                for place in places[prompt]:
                    if ending == "refused":
                        yield place, Ranking([], faults=["refused"])
                    else:
                        yield place, read_reply(questions[place], text, ending == "cut_short")
