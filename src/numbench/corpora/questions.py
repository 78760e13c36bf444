"""Span questions from JSON in DROP's or SQuAD's schema."""

from collections.abc import Iterator
from typing import Any

from numbench.corpora.rows import Dropped, Row
from numbench.io.errors import UserError


def drop_questions(sections: dict[str, Any]) -> Iterator[Row | Dropped]:
    """A row for each of DROP's questions whose answer is one span."""
    for section in sections.values():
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


def squad_questions(content: dict[str, Any], name: str) -> Iterator[Row | Dropped]:
    """A row for each answered question. Stripping a context would shift its offsets."""
    for article in content["data"]:
        for paragraph in article["paragraphs"]:
            context = paragraph["context"]
            for pair in paragraph["qas"]:
                for answer in pair["answers"]:
                    _check_offset(
                        context, answer, f"{name}, question {pair.get('id', pair['question'])!r}"
                    )
                answers = [answer for answer in pair["answers"] if answer["text"].strip()]
                if not answers:
                    yield Dropped("the question has no answer", context)
                    continue
                yield Row(
                    context,
                    question=pair["question"],
                    answers=[[answer["text"]] for answer in answers],
                    answer_start=answers[0].get("answer_start"),
                )


def _check_offset(context: str, answer: dict[str, Any], place: str) -> None:
    start = answer.get("answer_start")
    if start is not None and (start < 0 or not context.startswith(answer["text"], start)):
        found = context[start : start + len(answer["text"])]
        raise UserError(
            f"{place}: the context has {found!r} at answer_start {start}, not {answer['text']!r}. "
            "Was the context stripped? Mend the offset, or leave it out to have it searched for."
        )
