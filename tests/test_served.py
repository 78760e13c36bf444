"""A served model: how replies are read, and what faults of the server do."""

import socket
import threading
import time
from pathlib import Path

import pytest
from chat_server import completion, failure, knows_animals, prompt_of
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, animal_rows, write_csv

from numbench.backends import Question
from numbench.backends.served import prompt
from numbench.evaluation.asking import Journal
from numbench.io.files import files_in
from numbench.text.words import WORD_VALUES

OPEN = Question("It has ", " legs.")
KEY = "sk-made-up-for-this-test"


@pytest.mark.parametrize(
    ("reply", "values"),
    [
        ("25\n1,250.5\n25", [25, 1250.5]),
        ("1. 25\n2. 1\n3. 3", [25, 1, 3]),
        ("**1.** 25  **2.** 30", [25, 30]),
        ("1\n2\n3", [1, 2, 3]),
        ("1.5\n2.5", [1.5, 2.5]),
        ("Here are 10 guesses:\n1) $5\n2) 7%", [5, 7]),
        ("Top 3: 8, 9, 4", [8, 9, 4]),
        ("It is 1. Or else 2. Surely.", [1, 2]),
        ("It is 12, as this shows:\nnothing", [12]),
        ("<think>3 or 4?</think>\n8", [8]),
        ("3 or 4?</think>8", [8]),
        (" ".join(map(str, range(30))), list(range(10))),
    ],
)
def test_a_reply_gives_its_numbers_in_order(reply, values):
    ranking = prompt.read_reply(OPEN, reply, is_cut_short=False)
    assert (ranking.values, ranking.faults) == (values, [])


@pytest.mark.parametrize(
    ("reply", "is_cut_short", "values", "faults"),
    [
        (" \n", False, [], ["empty"]),
        ("Many.", False, [], ["no_number"]),
        ("<think>3 or 4", True, [], ["cut_short", "empty"]),
        ("8\n19", True, [8], ["cut_short"]),
        ("8,9,19", True, [8, 9], ["cut_short"]),
        ("8\n19\n", True, [8, 19], ["cut_short"]),
        ("1. 8\n2. ", True, [8], ["cut_short"]),
    ],
)
def test_a_replys_faults_are_named(reply, is_cut_short, values, faults):
    ranking = prompt.read_reply(OPEN, reply, is_cut_short)
    assert (ranking.values, ranking.faults) == (values, faults)


def test_a_probe_is_answered_by_its_words_or_their_digits():
    probe = Question("It has ", " legs.", WORD_VALUES)
    assert prompt.read_reply(probe, "Four\n8\nsomeone, 12, zero, no", False).values == [4, 8, 0]


@given(
    st.lists(st.integers(0, 10**7), min_size=1, max_size=10, unique=True),
    st.sampled_from(["{1}", "{1:,}", "{0}. {1}", "{0}) **{1}**", "- {1}"]),
    st.sampled_from(["", "My 10 guesses:\n", "<think>\n1. 7\n</think>\n"]),
)
def test_any_list_is_read_back(values, line, opening):
    reply = opening + "\n".join(line.format(*pair) for pair in enumerate(values, 1))
    assert prompt.read_reply(OPEN, reply, False).values == values


def test_the_docs_print_the_prompt():
    page = (ROOT / "docs/any-model.md").read_text()
    assert prompt.prompt_for(Question("John is ", " cm tall.")) in page
    assert prompt.ONE_OF.partition("{")[0] in page


@pytest.fixture
def ask(numbench, served, here):
    write_csv("animals.csv", [("text", "label"), *animal_rows(20)])
    return lambda *flags, model="llm": numbench(
        "eval", model, "--url", served.url, "--on", "animals.csv", "--json", *flags
    )


def test_each_example_is_one_request_and_is_paid_for_once(ask, served):
    assert ask("--limit", 5).json["animals.csv"]["n"] == len(served.requests) == 5
    result = ask().json["animals.csv"]
    assert (result["n"], result["hit@1"], len(served.requests)) == (20, 100, 20)
    assert all(prompt_of(each).count("has [MASK] legs") == 1 for each in served.requests)
    assert {each["temperature"] for each in served.requests} == {0}
    assert ask("--concurrency", 1).json["animals.csv"] == result and len(served.requests) == 20
    for shaping in (["--max-tokens", 9], ["--revision", "new"]):
        ask("--limit", 1, *shaping)
    ask("--limit", 1, model="other")
    assert len(served.requests) == 23


def test_requests_run_at_once_up_to_the_limit(ask, served):
    together, room = threading.Barrier(4, timeout=20), threading.Semaphore(4)

    def reply(request):
        if not room.acquire(blocking=False):
            return failure(400, "a fifth at once")
        together.wait()
        room.release()
        return knows_animals(request)

    served.reply = reply
    assert ask("--concurrency", 4).json["animals.csv"]["hit@1"] == 100


@pytest.mark.parametrize(
    ("fault", "words", "tries"),
    [
        (failure(429, "slow down"), "429 (slow down)", 3),
        (failure(503), "tried 3 times", 3),
        (failure(404, "no such model"), "Check the model's name", 1),
        (failure(400, "too long"), "too long", 1),
        ((200, "<html>"), "no chat completion", 1),
        ((200, {"choices": []}), "no chat completion", 1),
        (completion("7", "error"), "no chat completion", 1),
    ],
)
def test_a_failure_stops_the_run_is_never_scored_and_loses_nothing(
    ask, served, fault, words, tries
):
    served.reply = lambda request: fault if len(served.requests) > 7 else knows_animals(request)
    assert ask("--retries", 2, "--concurrency", 1, "-o", "out").refuses(served.url, words)
    assert len(served.requests) == 7 + tries and not files_in(Path("out"))
    served.reply = knows_animals
    assert ask().json["animals.csv"]["hit@1"] == 100 and len(served.requests) == 20 + tries


def test_an_interrupt_sends_no_further_request(ask, served, monkeypatch):
    def slowly(request):
        time.sleep(0.05)
        return knows_animals(request)

    def interrupt(*_):
        raise KeyboardInterrupt

    served.reply = slowly
    monkeypatch.setattr(Journal, "add", interrupt)
    assert ask("--concurrency", 1).status == 130
    sent = len(served.requests)
    time.sleep(0.3)
    assert len(served.requests) == sent < 20


def test_a_passing_rate_limit_is_waited_out(ask, served):
    served.reply = lambda ask: failure(429) if len(served.requests) % 2 else knows_animals(ask)
    assert ask("--concurrency", 1).json["animals.csv"]["hit@1"] == 100


def test_faulty_replies_are_counted_and_shown(ask, served, numbench):
    faulty = [completion(None), completion(""), completion("Lots"), completion("99\n1", "length")]
    served.reply = lambda request: faulty.pop() if faulty else knows_animals(request)
    result = ask("-o", "out").json["animals.csv"]
    counts = [result[key] for key in ("n_empty", "n_no_number", "n_cut_short", "hit@1")]
    assert counts == [2, 1, 1, 80]
    assert numbench("score", result["record"]).json["n_empty"] == 2
    shown = numbench("eval", "llm", "--url", served.url, "--on", "animals.csv").out
    assert "2 empty, 1 cut short, 1 with no number" in shown


def test_a_reasoning_model_is_asked_without_what_it_refuses(ask, served):
    def reply(request):
        if "max_tokens" in request:
            return failure(400, "'max_tokens' is not supported. Use 'max_completion_tokens'.")
        if "temperature" in request:
            return failure(400, "'temperature' does not support 0 with this model.")
        return knows_animals(request)

    served.reply = reply
    done = ask()
    assert done.json["animals.csv"]["hit@1"] == 100 and done.err.count("temperature 0") == 1
    assert served.requests[-1]["max_completion_tokens"] == 2048


def test_the_key_is_sent_and_never_stored_or_printed(ask, served, monkeypatch, cache):
    monkeypatch.setenv("OTHER_KEY", KEY)
    served.reply = lambda _: failure(401, f"Incorrect key: {KEY}")
    refused = ask("--key-variable", "OTHER_KEY")
    served.reply = lambda _: completion(f"4, says {KEY}")
    done = ask("--key-variable", "OTHER_KEY")
    assert refused.refuses("OTHER_KEY") and served.keys == {f"Bearer {KEY}"}
    stored = [file.read_bytes().decode("latin-1") for file in files_in(cache)]
    assert len(stored) > 20 and KEY not in "".join([refused.err, done.out, done.err, *stored])


def test_a_server_that_is_not_there_and_a_url_with_a_secret_get_a_message(ask, served):
    with socket.socket() as ours:  # Bound, so that nothing else can listen there.
        ours.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{ours.getsockname()[1]}/v1"
        served.url = f"http://{address}"
        assert ask("--retries", 0).refuses(served.url, "does not answer")
        for served.url in (f"http://me:{KEY}@{address}", f"http://{address}?key={KEY}"):
            assert (refused := ask()).refuses("OPENAI_API_KEY") and KEY not in refused.err
        served.url = address
        assert ask().refuses("must be an address")


def test_predict_takes_a_served_model(numbench, served):
    guesses = numbench("predict", "A crab has [MASK].", "-m", "llm", "--url", served.url, "--json")
    assert guesses.json == [{"value": 10, "probability": None}, {"value": 99, "probability": None}]
