"""A served model that thinks gets the room that it needs, and no more is paid for."""

import json
from collections import Counter

import pytest
from helpers.chat_server import completion, failure, room_of, sum_in, without_message, write_sums

from numbench.io.files import files_in

OUT_OF_TOKENS = "Could not finish the message because max_tokens or model output limit was reached."
LOOP = "Wait, let me check that again. " * 200


@pytest.fixture
def ask(numbench, served, here):
    write_sums("sums.csv")
    command = "eval", "llm", "--url", served.url, "--on", "sums.csv", "--shots", 0, "--json"
    return lambda *flags: numbench(*command, *flags)


def exact(done):
    return done.json["sums.csv"]["exact"]


def thinker(needs, cut_off=None):
    """A model that is always right, given the tokens that it `needs` for the answer."""

    def reply(request):
        if room_of(request) < needs(answer := sum_in(request)):
            return cut_off or completion(None, "length", reasoning_content="First, the units.")
        return completion(str(answer))

    return reply


def mostly_long(answer):
    return 100 if answer < 8 else 5000 if answer < 16 else 30000


@pytest.mark.parametrize(
    "cut_off",
    [
        None,
        completion("<think>First, the units.", "length"),
        completion("Step 1: add 7", "length"),
        without_message("length"),
        failure(400, OUT_OF_TOKENS),
    ],
)
def test_a_model_that_is_always_right_scores_100(ask, served, cut_off):
    served.reply = thinker(mostly_long, cut_off)
    assert exact(ask("--concurrency", 1)) == 100
    # Each larger room is found once, and the later prompts start with it.
    assert Counter(map(room_of, served.requests)) == {2048: 9, 8192: 9, 32768: 4}


@pytest.mark.parametrize(
    "stuck",
    [
        completion(LOOP, "length"),
        completion(f"<think>{LOOP}", "length"),
        completion(None, "length", reasoning_content=LOOP),
        completion("", "length", reasoning=LOOP),
        completion([{"type": "thinking", "thinking": [{"type": "text", "text": LOOP}]}], "length"),
        completion("7 7", "repetition"),
    ],
)
def test_a_stuck_reply_gets_no_more_room(ask, served, stuck):
    served.reply = lambda _: stuck
    assert exact(ask("--limit", 2)) == 0 and list(map(room_of, served.requests)) == [2048] * 2


def test_max_tokens_is_the_ceiling(ask, served):
    served.reply = thinker(lambda _: 10**6, failure(400, OUT_OF_TOKENS))
    done = ask("--limit", 1)
    assert exact(done) == 0 and list(map(room_of, served.requests)) == [2048, 8192, 32768]
    assert "1 of 1 replies were cut off at 32,768 tokens" in done.err


@pytest.mark.parametrize(("revision", "spot_checks"), [((), 5), (("--revision", "a"), 0)])
def test_raising_max_tokens_keeps_the_replies_that_had_finished(ask, served, revision, spot_checks):
    served.reply = thinker(mostly_long)
    assert exact(ask("--max-tokens", 3000, *revision)) == 40
    served.requests.clear()
    assert exact(ask(*revision)) == 100
    assert sum(sum_in(request) < 8 for request in served.requests) == spot_checks
    assert all(room_of(request) > 3000 for request in served.requests if sum_in(request) >= 8)
    assert exact(ask("--max-tokens", 3000, *revision)) == 40


def test_replies_that_were_cut_off_do_not_hide_a_new_model(ask, served):
    for flags in (("--max-tokens", 2048), ()):
        served.reply = thinker(mostly_long)
        served.requests.clear()
        assert exact(ask("--max-tokens", 2048)) == 40
        served.reply = lambda _: completion("12345")
        assert exact(ask(*flags)) == 0 and len(served.requests) == 40


def test_a_reply_kept_without_its_room_is_reused_or_given_more(ask, served, cache):
    served.reply = thinker(mostly_long)
    ask("--revision", "a", "--max-tokens", 2048)
    for file in files_in(cache / "replies") + files_in(cache / "journals"):
        if file.suffix != ".json":
            file.unlink()
            continue
        kept = json.loads(file.read_text())
        file.write_text(json.dumps({key: kept[key] for key in ("content", "finish_reason")}))
    done = ask("--revision", "a")
    assert exact(done) == 100 and "Reusing 8 of 20" in done.err


CONTEXT = (
    "This model's maximum context length is {context} tokens. However, you requested {total} "
    "tokens (100 in the messages, {room} in the completion)."
)


def limited(reply, limit, status, wording):
    def within_limit(request):
        if (room := room_of(request)) <= limit:
            return reply(request)
        said = wording.format(limit=limit, context=limit + 100, room=room, total=room + 100)
        return failure(status, said)

    return within_limit


@pytest.mark.parametrize(
    ("limit", "needs", "status", "wording"),
    [
        (16384, 16384, 400, "max_tokens is too large: {room}. At most {limit} completion tokens."),
        (3996, 3996, 400, CONTEXT),
        (924, 924, 400, CONTEXT),
        (8092, 8092, 422, "`inputs` tokens + `max_new_tokens` must be <= {context}: 100, {room}"),
        (7900, 5000, 413, "Request too large on tokens per minute: Limit 8000, Requested {total}"),
        (29900, 20000, 429, "Request too large on tokens per min: Limit 30000, Requested {total}"),
        (4000, 3000, 400, '"max_completion_tokens" or "max_tokens" must be within the context.'),
    ],
)
def test_a_server_with_a_small_limit_gives_what_it_has(ask, served, limit, needs, status, wording):
    served.reply = limited(thinker(lambda _: needs), limit, status, wording)
    assert exact(ask("--concurrency", 1)) == 100 and len(served.requests) < 20 + 12


@pytest.mark.parametrize("limit", [2048, 4000])
def test_a_reply_past_the_servers_limit_is_cut_short_until_that_is_raised(ask, served, limit):
    served.reply = limited(thinker(mostly_long), limit, 400, CONTEXT)
    done = ask("--revision", "a")
    assert exact(done) == 40 and "12 of 20 replies ran into the server's own limit" in done.err
    served.reply = thinker(mostly_long)
    assert exact(ask("--revision", "a")) == 100


def test_a_prompt_that_no_room_fits_stops_the_run(ask, served):
    served.reply = limited(None, 0, 400, CONTEXT)
    assert ask("--concurrency", 1).refuses("maximum context length", "--shots")
