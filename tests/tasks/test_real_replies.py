"""The grading of replies and questions that we did not write."""

import json
import re
from decimal import Decimal
from pathlib import Path

import pytest
from helpers.support import ROOT
from reader_agreement import SOURCES, agreement, as_table


def lines_of(file):
    return list(map(json.loads, Path(file).read_text(encoding="utf-8").splitlines()))


@pytest.fixture
def grades(here, numbench):
    def of(rows):
        Path("replies.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
        assert numbench("score", "replies.jsonl", "-o", "graded.jsonl").json["n"] == len(rows)
        return [row["correct"] for row in lines_of("graded.jsonl")]

    return of


@pytest.mark.slow
def test_we_agree_with_the_publishers_as_often_as_the_docs_say(reference):
    found = {name: agreement(reference / "replies", name) for name in SOURCES}
    assert [name for name in SOURCES if found[name].agreed < SOURCES[name].floor] == []
    assert as_table(found) in (ROOT / "analyses/results/reader_agreement.md").read_text()


@pytest.mark.slow
def test_the_closing_statement_of_a_persons_working_gives_its_answer(reference, grades):
    rows = lines_of(reference / "corpora/gsm8k/test.jsonl")
    correct = grades([row | {"reply": row["answer"].rpartition("####")[0]} for row in rows])
    assert sum(correct) >= 0.99 * len(rows)


def with_another_ending(row, ending):
    """Change a right reply's answer in its last mark or sentence, and leave its working right."""
    reply, answer = row["reply"], Decimal(row["answer"].replace(",", ""))
    numerals = re.finditer(r"[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?", reply)
    if not (places := [x for x in numerals if Decimal(x[0].replace(",", "")) == answer]):
        return None
    before = reply[: places[-1].start()]
    start = max(before.rfind(". "), before.rfind("\n"))
    if marks := list(re.finditer(r"(?i)answer(?: is|\"?:)", before)):
        start = min(start, marks[-1].start())
    for place in reversed(places):
        if place.start() > start:
            new = ending.format(right=place[0], wrong=int(answer) * 3 + 17)
            reply = reply[: place.start()] + new + reply[place.end() :]
    return row | {"reply": reply}


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["{wrong}", "{right} or {wrong}", "4:{right}", "x + {right}"])
def test_a_right_working_earns_nothing_with_another_ending(reference, grades, ending):
    rows = [
        row | {"id": f"{name} {row['id']}"}
        for name in SOURCES.keys() - {"finance"}  # Its answers are rounded, and not found so.
        for row in lines_of(reference / f"replies/{name}.jsonl")[::3]
        if row["graded_right"]
    ]
    changed = list(filter(None, (with_another_ending(row, ending) for row in rows)))
    assert len(changed) > 900
    assert [row["id"] for row, x in zip(changed, grades(changed), strict=True) if x] == []


def in_full(answer, scale):
    if scale == "percent":
        return f"{answer / 100:f}"
    return f"{answer * {'': 1, 'thousand': 10**3, 'million': 10**6, 'billion': 10**9}[scale]:,f}"


def as_a_person_would(answer, scale):
    amount = f"{abs(answer):,f}" + ("%" if scale == "percent" else f" {scale}")
    return f"From 2018 to 2019, there was a decrease of {amount}." if answer < 0 else amount


@pytest.mark.slow
def test_a_perfect_model_scores_100_on_tables_in_any_wording(reference, grades):
    documents = json.loads((reference / "corpora/tatqa/tatqa_dataset_dev.json").read_text())
    rows = [
        {"table": document["table"]["table"]}
        | {x: asked[x] for x in ("question", "answer", "scale")}
        for document in documents
        for asked in document["questions"]
        if asked["answer_type"] == "arithmetic"
    ]

    def share_right(word):
        replies = [word(Decimal(str(row["answer"])), row["scale"]) for row in rows]
        return sum(grades([x | {"reply": y} for x, y in zip(rows, replies, strict=True)])) / len(
            rows
        )

    assert len(rows) > 700
    assert share_right(lambda answer, scale: f"The answer is {answer} {scale}.") == 1
    assert share_right(lambda answer, scale: str(answer)) == share_right(in_full) == 1
    assert share_right(as_a_person_would) == 1
    rows = [row for row in rows if row["scale"] == "thousand" and row["answer"]]
    assert share_right(lambda answer, scale: f"{answer} million") == 0
