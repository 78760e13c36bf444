"""A served model: when replies are reused, and what faults of the server do."""

import signal
import socket
import threading
import time
from email.utils import formatdate
from pathlib import Path

import pytest
from helpers.chat_server import (
    completion,
    failure,
    failure_inside_200,
    knows_animals,
    prompt_of,
    without_message,
)
from helpers.support import animal_rows, load, write_csv

from numbench.backends.served import client, workers
from numbench.io.errors import say
from numbench.io.files import files_in
from numbench.runs import runner

SPOT_CHECKS = 5
KEY = "sk-made-up-for-this-test"


@pytest.fixture
def ask(numbench, served, here):
    write_csv("animals.csv", [("text", "label"), *animal_rows(20)])
    return lambda *flags, model="llm": numbench(
        "eval", model, "--url", served.url, "--on", "animals.csv", "--json", *flags
    )


def test_under_a_revision_each_example_is_paid_for_once_and_reuse_is_said(ask, served):
    first = ask("--revision", "a", "--limit", 5)
    assert first.json["animals.csv"]["n"] == len(served.requests) == 5 and "eus" not in first.err
    whole = ask("--revision", "a")
    result = whole.json["animals.csv"]
    assert (result["n"], result["hit@1"], len(served.requests)) == (20, 100, 20)
    assert "Reusing 5 of 20 replies" in whole.err
    assert all(prompt_of(each).count("has [MASK] legs") == 1 for each in served.requests)
    assert {each["temperature"] for each in served.requests} == {0}
    assert ask("--revision", "a", "--concurrency", 1).json["animals.csv"] == result
    assert len(served.requests) == 20
    ask("--limit", 1, "--revision", "a", "--max-tokens", 9)
    ask("--limit", 1, "--revision", "new")
    ask("--limit", 1, "--revision", "a", model="other")
    assert len(served.requests) == 23


def test_new_weights_behind_a_name_get_their_own_score(ask, served, cache):
    assert ask().json["animals.csv"]["hit@1"] == 100
    served.reply = lambda _: completion("12345")
    assert ask().json["animals.csv"]["hit@1"] == 0 and len(served.requests) == 40
    assert not files_in(cache / "replies") and not files_in(cache / "journals")


def test_a_stopped_run_starts_again_if_the_weights_have_changed(ask, served):
    served.reply = lambda x: failure(400) if len(served.requests) > 15 else knows_animals(x)
    assert ask("--concurrency", 1).refuses("400")
    served.reply = lambda _: completion("12345")
    done = ask()
    assert done.json["animals.csv"]["hit@1"] == 0 and "starting again" in done.err
    assert len(served.requests) == 16 + 20


def test_one_reply_that_varies_does_not_undo_a_stopped_run(ask, served):
    def reply(request):
        if prompt_of(request) == prompt_of(served.requests[0]):
            return completion(str(1000 + len(served.requests)))
        return failure(400) if len(served.requests) == 16 else knows_animals(request)

    served.reply = reply
    assert ask("--concurrency", 1).refuses("400")
    assert "going on after 15 of 20" in ask().err


def test_replies_that_overtook_a_failed_one_are_kept(ask, served):
    others_done = threading.Event()

    def reply(request):
        if request is served.requests[0]:
            others_done.wait(20)
            return failure(400)
        if len(served.requests) == 20:
            others_done.set()
        return knows_animals(request)

    served.reply = reply
    assert ask("--concurrency", 2).refuses("400")
    assert "going on after 19 of 20" in ask().err


def test_a_stop_in_the_second_corpus_keeps_the_first(ask, served):
    Path("more.txt").write_text("A crab has 10 legs.\n")
    served.reply = lambda x: failure(400) if len(served.requests) == 21 else knows_animals(x)
    assert ask("--on", "more.txt").refuses("400")
    assert list(ask("--on", "more.txt").json) == ["animals.csv", "more.txt"]
    assert len(served.requests) == 21 + SPOT_CHECKS + 1


def test_a_failed_reply_is_not_kept_under_a_revision(ask, served, cache):
    served.reply = lambda _: completion("12345", "abort")
    assert ask("--revision", "a").refuses("abort") and not files_in(cache / "replies")
    served.reply = knows_animals
    assert ask("--revision", "a").json["animals.csv"]["hit@1"] == 100
    for file in files_in(cache / "replies"):  # As an earlier version could leave them.
        file.write_text('{"content": "12345", "finish_reason": "abort"}')
    assert ask("--revision", "a").json["animals.csv"]["hit@1"] == 100


def test_content_in_parts_is_read_without_its_thinking(ask, served):
    def reply(request):
        text = knows_animals(request)[1]["choices"][0]["message"]["content"]
        return completion([{"type": "reasoning", "text": "77?"}, {"type": "text", "text": text}])

    served.reply = reply
    assert ask().json["animals.csv"]["hit@1"] == 100


@pytest.mark.slow
@pytest.mark.parametrize(
    "refusal",
    [
        failure(400, "The response was filtered.", code="content_filter"),
        failure(400, "Invalid prompt: your prompt was flagged.", code="invalid_prompt"),
        failure(403, "This model requires moderation, and your input was flagged."),
        completion("4\n2\n6\n8\n10\n750", "content_filter"),
        (200, {"choices": [{"message": {"refusal": "No."}, "finish_reason": "stop"}]}),
        without_message("content_filter: RECITATION"),
        completion(None, "PROHIBITED_CONTENT"),
        failure_inside_200(403, "Your input was flagged."),
    ],
)
def test_a_filtered_prompt_is_counted_and_the_run_goes_on(ask, served, numbench, refusal):
    served.reply = lambda x: refusal if len(served.requests) % 20 == 3 else knows_animals(x)
    result = ask("--concurrency", 1).json["animals.csv"]
    assert [result[key] for key in ("n", "n_refused", "n_empty", "hit@10")] == [20, 1, 0, 95]
    assert numbench("score", result["record"]).json["n_refused"] == 1
    flags = "--url", served.url, "--on", "animals.csv", "--concurrency", 1
    assert "1 refused" in numbench("eval", "llm", *flags).out


@pytest.fixture
def waits(monkeypatch):
    """The seconds of each wait for a rate limit, none of which is really waited."""
    seconds = []
    monkeypatch.setattr(client, "_pause", lambda length, _: seconds.append(length))
    return seconds


def test_a_limit_of_requests_a_minute_that_names_no_wait_is_outlasted(ask, served, waits):
    minutes = []

    def six_a_minute(request):
        if minutes.count(minute := sum(waits) // 60) == 6:
            return *failure(429), {}
        minutes.append(minute)
        return knows_animals(request)

    served.reply = six_a_minute
    done = ask("--concurrency", 1)
    assert done.json["animals.csv"]["hit@1"] == 100 and "Waiting" in done.err


def test_a_limit_that_never_lifts_ends_the_run_after_two_minutes(ask, served, waits):
    served.reply = lambda _: (*failure(429), {})
    assert ask("--concurrency", 1).refuses("429", "tried 6 times")
    assert (sum(waits), len(served.requests)) == (120, 6)


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize("as_date", [False, True])
def test_a_wait_that_the_server_names_is_kept_to(ask, served, waits, status, as_date):
    wait = formatdate(time.time() + 180, usegmt=True) if as_date else "180"
    limit = *failure(status), {"Retry-After": wait}
    served.reply = lambda request: knows_animals(request) if waits else limit
    done = ask("--concurrency", 1)
    assert done.json["animals.csv"]["hit@1"] == 100 and len(served.requests) == 21
    assert waits == [pytest.approx(180, abs=30 if as_date else 0)]
    assert f"Waiting {waits[0]:.0f} seconds" in done.err


def test_a_wait_of_a_day_ends_the_run(ask, served, waits):
    served.reply = lambda _: (*failure(429), {"Retry-After": "86400"})
    assert ask().refuses("24.0 hours") and not waits


@pytest.mark.parametrize(
    ("fault", "wait"),
    [
        (failure_inside_200(429), 4),
        (failure_inside_200(502), 0.5),
        ((200, {"choices": [{"finish_reason": "stop", **failure_inside_200(429)[1]}]}), 4),
        (completion("12345", "error"), 0.5),
    ],
)
def test_an_error_inside_a_200_is_tried_again(ask, served, waits, fault, wait):
    served.reply = lambda request: knows_animals(request) if waits else (*fault, {})
    assert ask("--concurrency", 1).json["animals.csv"]["hit@1"] == 100 and waits == [wait]


def test_a_request_that_loses_its_turn_keeps_trying_while_others_pass(ask, served, monkeypatch):
    turns, answered = threading.Semaphore(0), []

    def let_two_others_pass(*_):
        expected = min(len(answered) + 2, 19)
        turns.release(2)
        while len(answered) < expected:
            time.sleep(0.001)

    def reply(request):
        if prompt_of(request) == prompt_of(served.requests[0]):
            return knows_animals(request) if len(answered) == 19 else (*failure(429), {})
        turns.acquire(timeout=5)
        answered.append(request)
        return knows_animals(request)

    monkeypatch.setattr(client, "_pause", let_two_others_pass)
    served.reply = reply
    assert ask("--concurrency", 2, "--retries", 2).json["animals.csv"]["hit@1"] == 100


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


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "words", "tries"),
    [
        (failure(429, "slow down"), "429 (slow down)", 3),
        (failure(503), "tried 3 times", 3),
        (failure(404, "no such model"), "Check the model's name", 1),
        (failure(400, "too long"), "too long", 1),
        ((200, "<html>"), "no chat completion", 1),
        ((200, {"choices": []}), "no chat completion", 3),
        (completion("7", "error"), "'error'", 3),
        (completion("7", "abort"), "'abort'", 3),
        (completion("7", "insufficient_system_resource"), "did not finish", 3),
        (completion("", None), "did not finish", 3),
        ((*failure(429, code="insufficient_quota"), {}), "credit", 1),
        (failure(402, "This request requires more credits, or fewer max_tokens."), "credit", 1),
        (failure_inside_200(502), "502 (Provider returned error)", 3),
        (failure_inside_200(401), "sent no key", 1),
        ((400, [failure(400, "API key not valid")[1]]), "400 (API key not valid)", 1),
    ],
)
def test_a_failure_stops_the_run_is_never_scored_and_loses_nothing(
    ask, served, fault, words, tries
):
    served.reply = lambda request: fault if len(served.requests) > 7 else knows_animals(request)
    assert ask("--retries", 2, "--concurrency", 1, "-o", "out").refuses(served.url, words)
    assert len(served.requests) == 7 + tries and not files_in(Path("out"))
    served.reply = knows_animals
    done = ask()
    assert done.json["animals.csv"]["hit@1"] == 100 and "7 of 20 answers, which are reu" in done.err
    assert len(served.requests) == 20 + tries + SPOT_CHECKS


def test_an_interrupt_sends_no_further_request(ask, served, monkeypatch):
    def slowly(request):
        time.sleep(0.05)
        return knows_animals(request)

    def interrupt(answers, *_, **__):
        next(answers)
        raise KeyboardInterrupt

    served.reply = slowly
    monkeypatch.setattr(runner, "tqdm", interrupt)
    assert ask("--concurrency", 1).status == 130
    sent = len(served.requests)
    time.sleep(0.3)
    assert len(served.requests) == sent < 20


def test_ctrl_c_ends_a_run_whose_server_hangs_and_keeps_a_late_reply(ask, served, monkeypatch):
    stopping, released, hung = threading.Event(), threading.Event(), []

    def reply(request):
        if request is served.requests[0]:
            hung.append(request)
            released.wait(20)
            hung.clear()
        elif len(served.requests) == 8:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            stopping.wait(20)
        return knows_animals(request)

    served.reply = reply
    monkeypatch.setattr(workers, "say", lambda message: (stopping.set(), say(message)))
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    stopped = ask("--concurrency", 2)
    signal.signal(signal.SIGINT, inherited)
    assert stopped.status == 130 and "Stopping" in stopped.err and hung
    assert all(x.daemon for x in threading.enumerate() if x.name.endswith("(_work)"))
    released.set()
    assert "going on after 7 of 20" in ask().err


def test_a_long_silence_is_said(ask, served, monkeypatch):
    monkeypatch.setattr(workers, "_LONGEST_SILENCE", 0.01)
    served.reply = lambda request: time.sleep(0.1) or knows_animals(request)
    assert "Still waiting" in ask("--limit", 1).err


def test_a_passing_rate_limit_is_waited_out(ask, served):
    served.reply = lambda ask: failure(429) if len(served.requests) % 2 else knows_animals(ask)
    assert ask("--concurrency", 1).json["animals.csv"]["hit@1"] == 100


def test_faulty_replies_are_counted_and_shown(ask, served, numbench):
    faulty = [completion(None), completion(""), completion("Lots"), completion("99\n1", "length")]
    served.reply = lambda request: faulty.pop() if faulty else knows_animals(request)
    kept = "--revision", "a", "--max-tokens", 100
    result = ask("-o", "out", *kept).json["animals.csv"]
    counts = [result[key] for key in ("n_empty", "n_no_number", "n_cut_short", "hit@1")]
    assert counts == [2, 1, 1, 80]
    assert numbench("score", result["record"]).json["n_empty"] == 2
    shown = numbench("eval", "llm", "--url", served.url, "--on", "animals.csv", *kept).out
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
    assert record_of(done)["temperature_refused"] is True


def record_of(done):
    return load(Path(done.json["animals.csv"]["record"]).with_suffix(".json"))


def test_the_record_names_the_snapshots_also_of_replies_that_were_kept(ask, served):
    served.reply = lambda _: completion("4", snapshot="llm-2025-01-31")
    first = record_of(ask("--revision", "a", "--limit", 5))
    assert (first["snapshots"], first["temperature_refused"]) == ({"llm-2025-01-31": 5}, False)
    served.reply = lambda _: completion("4", snapshot="llm-2025-06-01")
    done = ask("--revision", "a")
    assert record_of(done)["snapshots"] == {"llm-2025-01-31": 5, "llm-2025-06-01": 15}
    assert "several models" in done.err


def test_the_key_is_sent_and_never_stored_or_printed(ask, served, monkeypatch, cache):
    monkeypatch.setenv("OTHER_KEY", KEY)
    served.reply = lambda _: failure(401, f"Incorrect key: {KEY}")
    refused = ask("--key-variable", "OTHER_KEY")
    served.reply = lambda _: completion(f"4, says {KEY}")
    done = ask("--key-variable", "OTHER_KEY", "--revision", "a")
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
            assert (refused := ask()).refuses("--key-variable") and KEY not in refused.err
        served.url = address
        assert ask().refuses("must be an address")


def test_predict_takes_a_served_model(numbench, served):
    guesses = numbench("predict", "A crab has [MASK].", "-m", "llm", "--url", served.url, "--json")
    assert guesses.json == [{"value": 10, "probability": None}, {"value": 99, "probability": None}]
