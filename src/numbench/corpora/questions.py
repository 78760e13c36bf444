"""Span questions from JSON in DROP's schema."""

from collections.abc import Iterable, Iterator
from typing import Any

from numbench.corpora.rows import Dropped, Row


def drop_questions(sections: Iterable[dict[str, Any]]) -> Iterator[Row | Dropped]:
    """A row for each of DROP's questions whose answer is one span."""
    for section in sections:
        for pair in section["qa_pairs"]:
            answer = pair["answer"]
            if len(answer.get("spans") or []) != 1 or not answer["spans"][0].strip():
                yield Dropped("the answer is not one span", section["passage"])
                continue
            validated = map(_drop_answer, pair.get("validated_answers") or [])
            answers = [answer["spans"], *(spans for spans in validated if spans[0].strip())]
            yield Row(section["passage"], question=pair["question"], answers=answers)


def _drop_answer(answer: dict[str, Any]) -> list[str]:
    if answer.get("number"):
        return [str(answer["number"])]
    date = answer.get("date") or {}
    return answer.get("spans") or [
        " ".join(date.get(part, "") for part in ("day", "month", "year"))
    ]
