"""A user's file of questions, and a file of someone else's replies."""

import json
from pathlib import Path

import pandas as pd
import pytest
from helpers.chat_server import completion, prompt_of
from helpers.support import write_csv

# The answer in the file, a reply, and whether that is right.
CASES = [
    ("1.5 million", "About 1,500,000.", True),
    ("1500000", "It was $1.5 million.", True),
    ("1.5 million", "1.5", False),
    ("$1,250.50", "1250.5", True),
    ("1/2", "0.5", True),
    ("0.5", "The answer is 1/2.", True),
    ("20%", "0.2", True),
    ("20%", "20", True),
    ("0.2", "It rose by 20 percent.", True),
    ("20", "20%", True),
    ("20%", "0.2%", False),
    ("0.2", "20", False),
    ("(42)", "-42", True),
    ("-42", "The answer is (42).", True),
    ("-42", "**($42)**", True),
    ("(42)", "42", False),
    ("42", "Forty-two (42)", True),
    ("123457", "123456", False),
    ("12345678901234567891", "12345678901234567890", False),
]
ROWS = [(f"What of {chr(97 + at)}?", answer) for at, (answer, _, _) in enumerate(CASES)]
EXACT = pytest.approx(100 * sum(is_right for *_, is_right in CASES) / len(CASES), abs=1e-3)


@pytest.fixture
def ask(here, served, numbench):
    replies = {question: case[1] for (question, _), case in zip(ROWS, CASES, strict=True)}
    served.reply = lambda x: completion(replies.get(prompt_of(x).split("\n")[-1], "7"))
    return lambda file, *flags: numbench(
        "eval", "llm", "--url", served.url, "--on", file, "--json", *flags
    )


def transcript_of(result):
    return list(map(json.loads, Path(result["transcript"]).read_text().splitlines()))


def test_answers_and_replies_are_read_as_people_mean_them(ask, numbench):
    write_csv("q.csv", [("question", "answer"), *ROWS])
    result = ask("q.csv").json["q.csv"]
    rows = transcript_of(result)
    assert [row["correct"] for row in rows] == [is_right for *_, is_right in CASES]
    assert all(row["prompt"].count("What of") == 1 for row in rows)
    write_csv("theirs.csv", [("gold", "pred"), *(case[:2] for case in CASES)])
    assert numbench("score", "theirs.csv").json["exact"] == result["exact"] == EXACT
    assert numbench("score", result["transcript"]).json["exact"] == EXACT
    (compared,) = numbench("compare", result["record"], "theirs.csv", "--json").json
    assert (compared["metric"], compared["effect"]) == ("exact", 0)


@pytest.mark.parametrize("suffix", ["jsonl", "parquet", "xlsx", "tsv"])
def test_every_format_gives_the_same_score(ask, suffix):
    table, file = pd.DataFrame(ROWS, columns=["Question ", "ANSWER"]), f"q.{suffix}"
    {
        "jsonl": lambda: table.to_json(file, orient="records", lines=True),
        "parquet": lambda: table.to_parquet(file),
        "xlsx": lambda: table.to_excel(file),
        "tsv": lambda: table.to_csv(file, sep="\t", encoding="utf-16", index=False),
    }[suffix]()
    assert ask(file).json[file]["exact"] == EXACT


def test_the_tolerance_is_relative(ask, numbench):
    write_csv("q.csv", [("question", "answer"), ("A?", 7.07), ("B?", 7.08), ("C?", 0), ("D?", -7)])
    for tolerance in ("0.01", "1%"):
        rows = transcript_of(ask("q.csv", "--tolerance", tolerance).json["q.csv"])
        assert [row["correct"] for row in rows] == [True, False, False, False]
    refused = ask("q.csv", "--tolerance", 5)
    assert refused.status == 2 and "0.01 or 1%" in refused.err
    write_csv("theirs.csv", [("answer", "response"), (1000, 1010), (1, 1.02)])
    assert numbench("score", "theirs.csv", "--tolerance", 0.01).json["exact"] == 50


def test_a_row_whose_answer_is_no_number_is_counted_and_named(ask):
    write_csv("q.csv", [("question", "answer"), ("A?", 7), ("B?", "Paris"), ("C?", "")])
    done = ask("q.csv")
    assert (done.json["q.csv"]["n"], done.json["q.csv"]["n_not_a_number"]) == (1, 2)
    assert "line 3 ('Paris')" in done.err and "line 4 ('')" in done.err
    write_csv("q.csv", [("question", "answer"), ("B?", "Paris")])
    assert ask("q.csv").refuses("no answer that is a number", "line 2")
    write_csv("q.csv", [("question", "answer"), ("A?", 7), ("", 8)])
    assert ask("q.csv").refuses("line 3", "no question")


def test_a_context_is_shown_and_training_rows_are_the_solved_examples(ask, served):
    rows = [("It has 7.", "Legs?", 7, "test"), ("It has 7.", "Arms?", 0, "test")]
    rows += [("Up 5%.", "Rise?", "5%", "train"), ("It has 7.", "Legs?", 7, "train")]
    write_csv("q.csv", [("context", "q", "a", "split"), *rows])
    assert ask("q.csv", "--question", "q").refuses("--answer")
    result = ask("q.csv", "--question", "q", "--answer", "a").json["q.csv"]
    assert (result["n"], result["n_groups"], result["exact"]) == (2, 1, 50)
    first, solution, last = (turn["content"] for turn in served.requests[0]["messages"])
    assert first.endswith("Up 5%.\nRise?") and solution == "5%" and last.startswith("It has 7.\n")


def test_decimal_commas_are_found_and_a_mixture_is_refused(ask, served):
    served.reply = lambda request: completion("2,5" if "A?" in prompt_of(request) else "1250")
    Path("q.csv").write_text("question;answer\nA?;2,5\nB?;1.250\n")
    assert ask("q.csv").json["q.csv"]["exact"] == 100
    Path("q.csv").write_text("question;answer\nA?;2,5\nB?;1.25\n")
    assert ask("q.csv").refuses("'2,5'", "--locale")


def test_squads_and_drops_layouts_are_asked(ask):
    pairs = [{"question": "Legs?", "answers": [{"text": "seven", "answer_start": 7}]}]
    squad = {"data": [{"paragraphs": [{"context": "It has seven.", "qas": pairs}]}]}
    pairs = [{"question": "Sum?", "answer": {"number": "7", "spans": []}}]
    drop = {"nfl_1": {"passage": "It has 3 and 4.", "qa_pairs": pairs}}
    flat = [{"context": "It has 7.", "question": "Legs?", "answers": {"text": ["7"]}}] * 2
    for content in (squad, drop, flat):
        Path("q.json").write_text(json.dumps(content))
        result = ask("q.json").json["q.json"]
        assert result["exact"] == 100 and "It has" in transcript_of(result)[0]["context"]


def test_naming_the_text_hides_its_numerals_as_in_any_other_file(ask):
    write_csv("q.csv", [("question", "answer"), ("What is 7 + 2?", 9)])
    assert ask("q.csv", "--text", "question", "--label", "none").json["q.csv"]["hit@1"] == 50


def test_a_skills_transcript_is_scored_as_its_run_was(ask, served, numbench):
    served.reply = lambda x: completion(
        "{} is smaller than {}".format(*prompt_of(x).split()[3:6:2])
    )
    (result,) = ask("skills/larger", "--limit", 16).json.values()
    assert 0 < numbench("score", result["transcript"]).json["exact"] == result["exact"] < 100


def test_a_drills_transcript_keeps_its_longer_items_apart(ask, served, numbench):
    served.reply = lambda x: completion(str(eval(prompt_of(x)[:-1]) % 10**7))
    (result,) = ask("drills/add", "--limit", 30).json.values()
    scores = numbench("score", result["transcript"]).json
    assert (scores["exact"], scores["exact_longer"], scores["n"]) == (100, 0, result["n"])


def test_misses_that_are_off_by_a_scale_are_pointed_out(here, numbench):
    write_csv("r.csv", [("gold", "pred"), *((x, f"{x} thousand") for x in range(1, 9))])
    done = numbench("score", "r.csv")
    assert done.json["misses_off_by_scale"] == 100 and "thousand" in done.err


def test_plain_files_of_numbers_or_labels_are_compared(here, numbench):
    for right, wrong, metric in (("2.50", "3", "exact"), ("spam", "ham", "accuracy")):
        write_csv("a.csv", [("gold", "pred"), *[(right, wrong)] * 30, (wrong, wrong)])
        write_csv("b.csv", [("gold", "pred"), *[(right, right.upper())] * 30, (wrong, wrong)])
        found = {x["metric"]: x for x in numbench("compare", "a.csv", "b.csv", "--json").json}
        assert (found[metric]["b"], found[metric]["verdict"]) == (100, "better")


def last_prompt(served):
    return prompt_of(served.requests[-1])


def test_tables_and_documents_are_shown_and_other_long_text_is_not_dropped(ask, served):
    served.reply = lambda request: completion("Revenue reached 150 in 2021.")
    row = {"question": "What was the revenue?", "answer": 150, "solution": "Read it off, " * 9}
    table, note = [["Year", "Revenue"], ["2021", "150"]], "The firm grew by 12 a year."
    Path("q.jsonl").write_text(json.dumps(row | {"table": table, "document": note}))
    done = ask("q.jsonl")
    assert done.json["q.jsonl"]["exact"] == 100
    assert "context column 'table', context column 'document', question column" in done.err
    shown = f"| Year | Revenue |\n| 2021 | 150 |\n\n{note}\nWhat was the revenue?"
    assert last_prompt(served) == shown

    Path("q.jsonl").write_text(json.dumps(row | {"notes": note, "document": "report_2021.pdf"}))
    assert ask("q.jsonl").refuses("'notes'", "--context")
    assert ask("q.jsonl", "--context", "note").refuses("no column 'note'")
    ask("q.jsonl", "--context", "notes", "--context", "document")
    assert last_prompt(served) == f"{note}\n\nreport_2021.pdf\nWhat was the revenue?"
    ask("q.jsonl", "--context", "none")
    assert last_prompt(served) == "What was the revenue?"


def test_questions_are_never_taken_for_a_text_of_hidden_numerals(ask):
    Path("q.tsv").write_text("What is 3+4?\t7\nAl has 5 and gets 3. How many now?\t8\n")
    result = ask("q.tsv").json["q.tsv"]
    assert (result["n"], result["exact"]) == (2, 50)
    Path("q.tsv").write_text("add 3,4\t7\nDouble 12 and then halve it.\t12\n")
    assert ask("q.tsv").refuses("--question", "--answer", "--text")
    assert ask("q.tsv", "--question", 1, "--answer", 2).json["q.tsv"]["n"] == 2
    Path("q.xml").write_text('<Set><Problem ID="1"><Body>Add 3 and 4.</Body></Problem></Set>')
    assert ask("q.xml").refuses("XML", "--question")
    write_csv("t.csv", [("text", "spam"), *((f"Free at {x}?", x % 2) for x in range(8))])
    assert "hit@1" in ask("t.csv").json["t.csv"]


def test_a_scale_column_holds_in_the_transcript_too(ask, served, numbench):
    served.reply = lambda request: completion("7 million")
    rows = [("A?", 7, "million"), ("B?", 7000, "thousand"), ("C?", 7, "thousand"), ("D?", 7, "")]
    write_csv("q.csv", [("question", "answer", "scale"), *rows])
    result = ask("q.csv").json["q.csv"]
    assert [row["correct"] for row in transcript_of(result)] == [True, True, False, False]
    assert numbench("score", result["transcript"]).json["exact"] == 50
    write_csv("q.csv", [("question", "answer", "scale"), ("A?", 7, "Likert")])
    assert ask("q.csv").refuses("line 2", "'Likert'")


def test_score_names_its_columns_and_writes_what_it_read(here, numbench):
    rows = [
        ("a", "['70']", "It is 70."),
        ("b", r"So $\boxed{81}$.", "80 or 81"),
        ("c", "[3, 4]", 3),
    ]
    write_csv("r.csv", [("id", "truth", "said"), *rows])
    assert numbench("score", "r.csv", "--answer", "truth").refuses("--reply")
    named = "score", "r.csv", "--answer", "truth", "--reply", "said", "-o"
    done = numbench(*named, "out.jsonl")
    assert (done.json["n"], done.json["n_not_a_number"]) == (2, 1) and "line 4 ('3; 4')" in done.err
    assert list(map(json.loads, Path("out.jsonl").read_text().splitlines())) == [
        {"id": "a", "answer": "70", "read": "70", "correct": True},
        {"id": "b", "answer": "81", "read": None, "correct": False},
    ]
    Path("mine.jsonl").write_text("{}")
    assert numbench(*named, "mine.jsonl").refuses("did not write it")
    write_csv("r.csv", [("gold", "pred_1"), (5, 5), (6, "many")])
    numbench("score", "r.csv", "-o", "out.jsonl")
    written = map(json.loads, Path("out.jsonl").read_text().splitlines())
    assert [(row["read"], row["correct"]) for row in written] == [(5, True), (None, False)]


def test_sentences_with_numbers_are_not_graded_as_labels(here, numbench):
    rows = [(f"It rose from {x} to {x + 2}.", x + 2) for x in range(4)]
    assert numbench("score", write_csv("r.csv", [("gold", "pred"), *rows])).refuses("line 2")


def test_a_reply_that_finished_is_never_stuck(here, numbench):
    write_csv("r.csv", [("gold", "pred"), (60, f"{' + '.join('1' * 60)} = 60.")])
    scores = numbench("score", "r.csv").json
    assert (scores["exact"], scores["cut_short"]) == (100, 0)
