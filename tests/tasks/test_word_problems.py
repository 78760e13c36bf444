"""SVAMP and GSM8K, and word problems with their numbers changed."""

import json
import re
from fractions import Fraction
from pathlib import Path

import pytest
from helpers.asking import ask_in_stages
from helpers.chat_server import completion, prompt_of
from helpers.support import editing_params, load, run_reports, run_stage, table_text, write_csv
from hypothesis import given
from hypothesis import strategies as st

from numbench.io.errors import UserError
from numbench.tasks.item import Item
from numbench.tasks.problems.variants import Problem, redrawn, respelt
from numbench.tasks.prompt import Reply
from numbench.tasks.registry import open_task, open_tasks
from numbench.tasks.task import TaskOptions
from numbench.text.equations import parse_equation


@pytest.fixture
def mirror(reference, monkeypatch):
    monkeypatch.setenv("NUMBENCH_MIRROR", str(reference / "corpora"))


def problem(question, written):
    equation = parse_equation(written)
    return Problem(Item(question, str(equation.answer)), equation)


def numbers(text):
    return [int(x) for x in re.findall(r"\d+", text)]


@given(st.integers(0, 10**6), st.sampled_from([1, 1000]))
def test_a_redrawn_problem_keeps_its_story(seed, scale):
    text = "In 2019 Al had 87 pens and 40 pins. He lost 15 pens, and gave 1 share to each of 6."
    item = redrawn(problem(text, "(87 - 15) / 6 * 1"), scale, seed)
    year, had, pins, lost, share, people = numbers(item.question)
    assert re.sub(r"\d+", "#", item.question) == re.sub(r"\d+", "#", text)
    assert (year, pins, share) == (2019, 40 * scale, 1)
    assert 100 * scale > had > pins > lost >= 10 * scale > people > scale
    assert Fraction(had - lost, people) == int(item.answer) != 12
    assert item.details == {"equation": f"({had} - {lost}) / {people} * 1"}


@given(st.integers(0, 10**6))
def test_an_amount_that_the_story_only_implies_stays_positive(seed):
    text = "Al has 16 fewer than Bo. Bo has 15 more than Cy, who has 12. Cy has how many more?"
    fewer, more, of_cy = numbers(redrawn(problem(text, "16 - 15"), seed=seed).question)
    assert of_cy + more - fewer > 0


def test_what_could_be_a_constant_or_stands_twice_stays():
    item = redrawn(problem("She drives 60 km/h for 30 minutes.", "60 * 30 / 60"))
    assert numbers(item.question)[0] == 60 and int(item.answer) == numbers(item.question)[1] != 30
    assert redrawn(problem("Al has 5 and Bo has five.", "5 + 5")) is None
    assert redrawn(Problem(Item("Add 2 and 3.", 6), parse_equation("2 + 3"))) is None
    item = redrawn(problem("Take 20% of $1,250.50.", "1250.5 * 20%"), 1000)
    assert re.fullmatch(r"Take 20% of \$\d,\d{3},\d{3}\.\d\d\.", item.question)


@pytest.mark.parametrize(
    ("text", "equation", "fixed"),
    [
        ("Ola has 2 cats and 9 tins. Per has twice as many tins. How many?", "9 * 2", 2),
        ("A shop has 12 shelves, and sells 5 dozen eggs. How many?", "5 * 12", 12),
        ("Al has 7 books. He reads 15 pages a day. How many in a week?", "15 * 7", 7),
        ("Ola hat 2 Katzen und 9 Dosen. Per hat doppelt so viele Dosen.", "9 * 2", 2),
    ],
)
def test_a_number_that_a_word_may_stand_for_stays(text, equation, fixed):
    for scale in (1, 1000):
        item = redrawn(problem(text, equation), scale)
        unused, used = numbers(item.question)
        assert unused == fixed and int(item.answer) == used * fixed and item.question != text


def test_a_variant_whose_text_and_answer_could_disagree_is_not_made():
    assert redrawn(problem("Al has 10, and Bo has 3 more. How many in all?", "10 + 13")) is None
    assert redrawn(problem("What do 8 pens of 50 cents cost?", "8 * 0.5"), 1000) is None
    assert respelt(problem("The farm has 1.200 hens and 350 more.", "1200 + 350")) is None
    assert respelt(problem("Es sind 12 Hennen und 35 mehr.", "12 + 35")) is None
    item = redrawn(problem("What is $3.6 billion over 12 years?", "3600000000 / 12"), 1000)
    assert "$3.6 billion" in item.question and numbers(item.question)[-1] >= 10_000


def test_a_variant_keeps_the_marks_of_its_text_and_its_context_apart():
    spaced = problem("A ferry carries 10 000 people in 4 days. How many?", "10000 / 4")
    assert respelt(spaced).question == "A ferry carries ten thousand people in four days. How many?"
    assert re.search(r"carries \d\d \d{3} people", redrawn(spaced).question)
    german = Item("Es kommen 3,5 mal\nso viele?", 8400, context="Es sind 2.400.", decimal="comma")
    item = redrawn(Problem(german, parse_equation("2400 * 3.5")))
    thousands, rest = re.fullmatch(r"Es sind (\d)\.(\d{3})\.", item.context).groups()
    whole, tenths = re.fullmatch(r"Es kommen (\d),(\d) mal\nso viele\?", item.question).groups()
    assert Fraction(item.answer) == int(thousands + rest) * Fraction(f"{whole}.{tenths}")


def test_the_same_values_are_written_another_way():
    item = respelt(problem("21 pupils of the 4th grade paid $ 3 for 1.5 kg.", "21 * 3"))
    assert item.question == "Twenty-one pupils of the 4th grade paid $ 3.00 for one point five kg."
    assert item.answer == "63"


@pytest.mark.slow
def test_most_of_svamp_is_redrawn_and_no_solved_example_is_of_it(mirror):
    tasks = open_tasks(["svamp/all"], TaskOptions())
    originals = {item.id: item for item in tasks["svamp"].asked}
    assert len(originals) == len(tasks["svamp/words"].asked) == 1000
    for name in ("svamp/redrawn", "svamp/larger"):
        items = tasks[name].asked
        assert len(items) == 1000 - tasks[name].left_out["n_not_changed"] >= 900
        assert "chal-680" not in {item.id for item in items}  # Its equation has another answer.
        for item in items:
            equation = item.details["equation"]
            assert eval(re.sub(r"[\d.]+", r"Fraction('\g<0>')", equation)) == int(item.answer) > 0
            assert item.answer != originals[item.id].answer
    solved = {prompt.solved for task in tasks.values() for prompt in task.questions("generate")}
    (pairs,) = solved
    assert len(pairs) == 5 and not dict(pairs).keys() & {x.question for x in originals.values()}


def test_gsm8k_shows_the_working_of_training_problems(mirror, reference):
    task = open_task("gsm8k", TaskOptions())
    with (reference / "corpora/gsm8k/train.jsonl").open() as lines:
        train = {entry["question"]: entry["answer"] for entry in map(json.loads, lines)}
    solved = task.questions("generate")[0].solved
    assert len(task.asked) == 1319 and len(solved) == 5
    for question, working in solved:
        assert working.endswith(f"The answer is {train[question].split()[-1]}.")
        assert working.count(". ") > 1 and not re.search("[\n<#]", working)
    item = task.asked[0]  # Its answer is 18.
    assert task.grade_reply(Reply("9 * 2 = $18. The answer is 18."), item)["correct"]
    assert task.grade_reply(Reply("She has 18 eggs. Then", "cut_short"), item)["read"] is None


@pytest.fixture
def remembered(here, served):
    """A file of 40 sums, and a server that remembers half of them and can add the others."""
    rows = [
        (f"{'Al' if at % 2 else 'Bo'} has {50 + at} and gets 7. How many?", 57 + at, f"{50 + at}+7")
        for at in range(40)
    ]
    write_csv("sums.csv", [("question", "answer", "equation"), *rows])
    known = {question: answer for question, answer, _ in rows}

    def reply(request):
        asked = prompt_of(request)
        return completion(str(sum(numbers(asked)) if "Al" in asked else known.get(asked, 0)))

    served.reply = reply
    return served.url


def test_a_model_that_remembers_loses_what_it_cannot_work_out(remembered, numbench):
    asked = "eval", "llm", "--url", remembered, "--on", "sums.csv/all"
    results = numbench(*asked, "--json", "-o", "out").json
    assert [x["exact"] for x in results.values()] == [100, 50, 50, 0]
    larger = results["sums.csv/larger"]
    assert (larger["n_paired"], larger["loss"], larger["verdict"]) == (40, 50, "worse")
    # It holds the exact binomial interval, and allows for a gain that these problems lack.
    assert 28 < larger["loss_low"] < 33.8 and 66.2 < larger["loss_high"] < 70
    assert results["sums.csv"]["right_in_every_variant"] == 0
    row = json.loads(Path("out/sums_csv_larger.jsonl").read_text().splitlines()[0])
    assert sum(numbers(row["equation"])) == int(row["answer"]) > 10_000
    named = numbench(*asked[:-1], "sums.csv/redrawn", "--json").json
    assert list(named) == ["sums.csv", "sums.csv/redrawn"]
    assert named["sums.csv"]["right_in_every_variant"] == 50
    few = numbench(*asked, "--limit", 6).out
    assert "inconclusive" in few and "worse" not in few


def test_a_files_variants_are_asked_only_by_name(remembered, served, numbench):
    done = numbench("eval", "llm", "--url", remembered, "--on", "sums.csv", "--json")
    assert list(done.json) == ["sums.csv"] and len(served.requests) == 40
    assert "`--on sums.csv/all`" in done.err and "120 more requests" in done.err


def test_a_variant_that_a_set_lacks_is_refused(here, numbench):
    assert numbench("export", "svamp/rescaled").refuses("svamp/redrawn or svamp/larger")
    assert numbench("eval", "llm", "--on", "tatqa/words").refuses("tatqa/rescaled")


def test_no_loss_on_a_few_problems_still_has_a_wide_interval(remembered, served, numbench):
    served.reply = lambda request: completion(str(sum(numbers(prompt_of(request)))))
    results = numbench("eval", "llm", "--url", remembered, "--on", "sums.csv/all", "--json").json
    found = results["sums.csv/redrawn"]
    assert (found["loss"], found["verdict"]) == (0, "inconclusive")
    assert found["loss_high"] == pytest.approx(100 * (1 - 0.025 ** (1 / 40)), abs=1e-3)


def test_a_model_can_stand_twice_to_give_some_tasks_another_limit(remembered, numbench):
    numbench("init", ".", "--profile", "problems")
    model = {"model": "llm", "url": remembered}
    models = {
        "many": model | {"limit": 9, "more_tasks": ["skills/add"]},
        "few": model | {"limit": 4, "more_tasks": ["skills/round"]},
    }
    with editing_params() as params:
        params["evaluation"] = {"models": models | {"idle": model}}
    with pytest.raises(UserError, match="idle has no task"):
        run_stage("validate", "params", ".numbench/corpora.yaml")
    with editing_params() as params:
        del params["evaluation"]["models"]["idle"]
    run_stage("validate", "params", ".numbench/corpora.yaml")
    for name in models:
        ask_in_stages("tasks", name)
    run_reports("score", "tables")
    assert load("metrics/evaluation/skills/add/many.json")["n"] == 9
    assert load("metrics/evaluation/skills/round/few.json")["n"] == 4
    assert table_text("tables/evaluation.md").count("| llm (served) |") == 2
    assert "Asked a sample of the questions: llm (served)." in table_text("tables/evaluation.md")


def test_the_pipeline_says_what_each_model_loses(remembered, numbench):
    numbench("init", ".", "--profile", "problems")
    with editing_params() as params:
        model = {"model": "llm", "url": remembered, "limit": 40}
        params["evaluation"] = {
            "tasks": ["sums.csv/all"],
            "models": {"one": model, "two": model | {"more_tasks": ["skills/add"]}},
            "files": {"sums": "sums.csv"},
        }
    run_stage("validate", "params", ".numbench/corpora.yaml")
    for name in ("one", "two"):
        ask_in_stages("tasks", name)
    run_reports("score", "tables")
    assert load("metrics/evaluation/sums_csv/redrawn/one.json")["loss"] == 50
    assert [x.name for x in Path("metrics/evaluation/skills/add").iterdir()] == ["two.json"]
    row = r"\| sums.csv/larger \| 50.0 \[[^|]+\| worse \| 100.0 \| 50.0 \| 40 \|"
    assert re.search(row, table_text("tables/variants.md"))
    assert (
        "loses most with the same numbers in words: 100.0 points"
        in Path("tables/findings.md").read_text()
    )
