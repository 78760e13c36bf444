"""Read a user's span questions: in SQuAD's, MRQA's or DROP's layout, or one a row."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from numbench.corpora.files.json_records import flatten
from numbench.corpora.files.sheet import Sheet, as_text, column_key
from numbench.corpora.readers import drop_questions
from numbench.corpora.rows import Dropped, Row
from numbench.io.errors import UserError, say

SQUAD, DROP, MRQA, FLAT = "SQuAD's JSON", "DROP's JSON", "MRQA's layout", "SQuAD's flat layout"
_FEW_WRONG, _FEW_WRONG_SHARE = 3, 0.1
_SpanAnswer = tuple[str, Any]  # Its text, and where it is said to start.


def question_layout(sheet: Sheet, is_text_named: bool) -> str | None:
    """Return the layout of a table's questions, or None if it is to be read as texts.

    Naming a column with `--text` turns off the layouts that have a `context` column.
    """
    head = list(islice(_entries(sheet), 20))

    def has(name: str, of: type = dict) -> bool:
        values = (entry.get(name) for entry in head)
        return any(isinstance(x, list) and x and isinstance(x[0], of) for x in values)

    if any("qas" in x for entry in head if has("paragraphs") for x in entry.get("paragraphs", [])):
        return SQUAD
    if has("qa_pairs"):
        return DROP
    if is_text_named or "context" not in sheet.columns:
        return None
    if has("qas"):
        return MRQA
    is_flat = has("answers", object) or has("answers.text", str)
    return FLAT if is_flat and "question" in sheet.columns else None


def read_questions(
    sheet: Sheet, layout: str, splits: list[str | None], groups: Iterator[str | None]
) -> Iterator[Row | Dropped]:
    """Yield a row for each answered question. Contexts are not stripped, to keep offsets."""
    offsets = _Offsets(sheet.name)
    for at, (entry, split, group) in enumerate(zip(_entries(sheet), splits, groups, strict=True)):
        try:
            rows = list(_questions(entry, layout, offsets))
        except (KeyError, TypeError, AttributeError, IndexError) as error:
            reason = f"an entry has no {error}" if isinstance(error, KeyError) else error
            raise UserError(
                f"{sheet.place(at)} departs from {layout}: {reason}. Mend it."
            ) from None
        for row in rows:
            if isinstance(row, Dropped):
                yield row
            elif isinstance(row.text, str) and isinstance(row.question, str):
                yield row._replace(split=split, group=group)
            else:
                raise UserError(
                    f"{sheet.place(at)}: a passage or a question is no string. Mend it."
                )
    offsets.report()


def nested_questions(sheet: Sheet) -> Iterator[tuple[int, str, str, list[str]]]:
    """Yield the row, context, question and answers of each question in a nested layout."""
    for row, entry in enumerate(_entries(sheet)):
        try:
            for part in entry.get("paragraphs", [entry]):
                context = part.get("context") or part.get("passage", "")
                for pair in part.get("qas") or part.get("qa_pairs", []):
                    yield row, as_text(context), as_text(pair["question"]), _texts(pair, context)
        except (KeyError, TypeError, AttributeError, IndexError):
            raise UserError(f"{sheet.place(row)} is unlike the other entries. Mend it.") from None


def _texts(pair: dict[str, Any], context: str) -> list[str]:
    if isinstance(answer := pair.get("answer"), dict):  # DROP's.
        return [number] if (number := as_text(answer.get("number"))) else answer.get("spans") or []
    return [as_text(text) for text, _ in _answers(pair, context)]


@dataclass
class _Offsets:
    """Checks each `answer_start` against its context, and counts the wrong ones."""

    name: str
    checked: int = 0
    moved: int = 0
    lost: int = 0
    first_fault: str = ""

    def settle(
        self, context: str, answers: list[_SpanAnswer], question: Any
    ) -> Iterator[_SpanAnswer]:
        """Yield each answer at its nearest true offset. Skip one that the context lacks."""
        for text, stated in answers:
            if stated is None:
                yield text, None
                continue
            self.checked += 1
            start = _as_offset(stated)
            if start >= 0 and context.startswith(text, start):
                yield text, start
                continue
            self.first_fault = self.first_fault or (
                f"question {question!r} has {context[start:][: len(text)]!r} at answer_start "
                f"{stated}, not {text!r}"
            )
            places = [match.start() for match in re.finditer(re.escape(text), context)]
            if places:
                self.moved += 1
                yield text, min(places, key=lambda place: abs(place - start))
            else:
                self.lost += 1

    def report(self) -> None:
        """Print how many offsets were wrong, or refuse the file if many were."""
        wrong = self.moved + self.lost
        found = f"{self.name}: {wrong} of {self.checked} offsets are wrong ({self.first_fault})."
        if wrong > max(_FEW_WRONG, _FEW_WRONG_SHARE * self.checked):
            raise UserError(
                f"{found} Were the contexts stripped? Mend the offsets, or leave them out to have "
                "the answers searched for."
            )
        if wrong:
            say(f"{found} {self.moved} answers were found again, and {self.lost} are left out.")


def _as_offset(stated: Any) -> int:
    """Parse an offset from a number or its text. Anything else gives -1, which never matches."""
    whole = re.fullmatch(r"\s*([0-9]{1,9})(\.0*)?\s*", str(stated))
    return int(whole[1]) if whole else -1


def _entries(sheet: Sheet) -> Iterator[dict[str, Any]]:
    for _, cells in sheet.records:
        pairs = zip(sheet.columns, cells, strict=False)
        yield dict(flatten({name: cell for name, cell in pairs if cell is not None}))


def _questions(entry: dict[str, Any], layout: str, offsets: _Offsets) -> Iterator[Row | Dropped]:
    if layout == DROP:
        yield from drop_questions([entry])
        return
    if layout == MRQA and "qas" not in entry and any(x.startswith("header.") for x in entry):
        return
    for paragraph in entry["paragraphs"] if layout == SQUAD else [entry]:
        context = paragraph["context"]
        for pair in [paragraph] if layout == FLAT else paragraph["qas"]:
            given = [answer for answer in _answers(pair, context) if answer[0].strip()]
            name = pair.get("id", pair.get("qid", pair["question"]))
            if answers := list(offsets.settle(context, given, name)):
                texts = [[text] for text, _ in answers]
                yield Row(
                    context, question=pair["question"], answers=texts, answer_start=answers[0][1]
                )
            elif given:
                yield Dropped("the answer is not in the passage", context)
            else:
                yield Dropped("the question has no answer", context)


def _answers(pair: dict[str, Any], context: str) -> list[_SpanAnswer]:
    """Return a question's answers, of which the first is trained on."""
    pair = dict(flatten(pair))
    if detected := pair.get("detected_answers"):
        # MRQA's span includes its end, and can differ from the answer in case or spacing.
        start, end = map(_as_offset, detected[0]["char_spans"][0])
        span, text = context[start : end + 1], detected[0]["text"]
        first = span if column_key(span) == column_key(text) else text
        return [(first, start), *((each, None) for each in pair["answers"] if each != first)]
    if "answers.text" in pair:
        starts = pair.get("answers.answer_start") or [None] * len(pair["answers.text"])
        if len(starts) != len(pair["answers.text"]):
            raise TypeError("its answers have more texts than offsets, or fewer")
        return list(zip(pair["answers.text"], starts, strict=True))
    if isinstance(pair["answers"], str):
        raise TypeError("its answers are no list")
    return [
        (each, None) if isinstance(each, str) else (each["text"], each.get("answer_start"))
        for each in pair["answers"]
    ]
