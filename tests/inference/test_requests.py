"""`--request` and `--system`, and the tokens and seconds that are recorded of each request."""

import json
import time
from pathlib import Path

import pytest
from generation_check import TEMPLATE, generator_of, tiny_model, tiny_tokenizer
from helpers.asking import ask_in_stages
from helpers.chat_server import completion, room_of, sum_in, write_sums
from helpers.support import ROOT, editing_params, load

from numbench.backends.generation.stopping import Generation
from numbench.backends.generation.tokenizer import PromptTokenizer
from numbench.backends.served.completions import read_usage
from numbench.config.evaluated import ModelEntry, evaluation_settings
from numbench.config.training import Training
from numbench.inference import evaluate
from numbench.io.errors import UserError
from numbench.io.files import files_in
from numbench.report.staleness import differing_settings
from numbench.tasks.prompt import Prompt

LOW = '{"reasoning_effort": "low", "seed": 1}'
KEY = "made-up-key-of-this-test"


def counted(reply, given=10, written=7, thinking=5):
    status, body = reply
    details = {"completion_tokens_details": {"reasoning_tokens": thinking}}
    return status, body | {
        "usage": {"prompt_tokens": given, "completion_tokens": written} | details
    }


def rows_of(file):
    return list(map(json.loads, Path(file).read_text().splitlines()))


@pytest.fixture
def ask(numbench, served, here):
    write_sums("sums.csv", 6)
    Path("system.txt").write_text("Be brief.\n")
    served.reply = lambda request: counted(completion(str(sum_in(request))))
    return lambda *flags: numbench("eval", "llm", "--url", served.url, "--on", "sums.csv", *flags)


def test_a_server_gets_the_fields_and_the_system_prompt_and_the_record_has_them(ask, served):
    fields = {"reasoning_effort": "low", "temperature": 0.6, "chat_template_kwargs": {"a": False}}
    assert ask("--request", json.dumps(fields), "--system", "system.txt", "-o", "out").status == 0
    assert len(served.requests) == 6
    for request in served.requests:
        assert fields.items() <= request.items()
        assert request["messages"][0] == {"role": "system", "content": "Be brief."}
    record = load("out/sums_csv.json")
    assert (record["settings"]["request"], record["settings"]["system"]) == (fields, "system.txt")
    assert not record["temperature_refused"] and "Be brief" not in json.dumps(record)
    assert rows_of("out/sums_csv.jsonl")[0]["prompt"].startswith("system: Be brief.\n\nuser: ")


@pytest.mark.parametrize("shots", [0, 2])
def test_replies_are_kept_under_the_fields_and_the_system_prompt(ask, served, shots):
    def paid(*flags):
        served.requests.clear()
        result = ask("--revision", "a", "--shots", shots, "--json", *flags).json["sums.csv"]
        assert (result["exact"], result["output_tokens"]) == (100, 42)
        return len(served.requests)

    assert [paid(), paid("--request", LOW), paid("--system", "system.txt")] == [6, 6, 6]
    reordered = '{"seed": 1, "reasoning_effort": "low"}'
    assert paid() == paid("--request", reordered) == paid("--system", "system.txt") == 0
    assert paid("--request", "{}") == 0 and paid("--request", '{"seed": 2}') == 6
    Path("system.txt").write_text("Be kind.")
    assert paid("--system", "system.txt") == 6


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ("{reasoning_effort: low}", "a JSON object"),
        ("[1]", "a JSON object"),
        ('{"max_tokens": 9}', "sets `max_tokens` itself"),
        ('{"stream": true}', "sets `stream` itself"),
        ('{"top_p": NaN}', "finite"),
        (f'{{"api_key": "{KEY}"}}', "`api_key` looks like a secret"),
        (f'{{"provider": [{{"Authorization": "{KEY}"}}]}}', "looks like a secret"),
        (f'{{"user": "Bearer {KEY}"}}', "`user` looks like a secret"),
        (f'{{"user": "{KEY}"}}', "holds the key"),
    ],
)
def test_bad_fields_are_refused_and_no_secret_is_shown_or_stored(
    ask, served, here, monkeypatch, fields, words
):
    monkeypatch.setenv("TEAM_KEY", KEY)
    outcome = ask("--request", fields, "--key-variable", "TEAM_KEY", "-o", "out")
    assert outcome.refuses(words) and KEY not in outcome.err and not served.requests
    assert not any(KEY.encode() in file.read_bytes() for file in files_in(here))


def test_what_would_have_no_effect_is_refused(ask, numbench):
    Path("empty.txt").write_text(" \n")
    assert ask("--system", "empty.txt").refuses("empty.txt is empty")
    assert ask("--system", "Be brief.").refuses("cannot be read")
    Path("one.py").write_text("class One:\n def generate(self, x): return ['1'] * len(x)")
    outcome = numbench("eval", "one:One", "--on", "sums.csv", "--request", LOW)
    assert outcome.refuses("server or a chat template")


def test_a_chat_template_gets_the_fields_that_it_names():
    tokenizer, prompt = tiny_tokenizer(), Prompt("1 + 2", system="Be brief.")
    tokenizer.chat_template = "{% if enable_thinking is false %}No thought.{% endif %}" + TEMPLATE
    plain = PromptTokenizer(tokenizer, True).render(prompt)
    assert "system\nBe brief." in plain
    for fields in (
        {"enable_thinking": False},
        {"chat_template_kwargs": {"enable_thinking": False}},
    ):
        assert PromptTokenizer(tokenizer, True, fields).render(prompt) == f"No thought.{plain}"
    for name in ("temperature", "add_generation_prompt"):
        with pytest.raises(UserError, match=f"takes no `{name}`"):
            PromptTokenizer(tokenizer, True, {name: 1})


def test_a_local_model_with_fields_is_asked_in_chat_and_reads_them(here):
    write_sums("sums.csv", 3)
    tokenizer = tiny_tokenizer()
    tokenizer.chat_template = "{{ effort }}" + TEMPLATE
    short, long = (
        evaluate(
            tiny_model("llama"), "sums.csv", tokenizer=tokenizer, request=fields, max_tokens=2
        )["sums.csv"]
        for fields in ({"effort": "low"}, {"effort": "lowest"})
    )
    assert short["style"] == "chat" and long["input_tokens"] - short["input_tokens"] == 3 * 3


def test_a_template_that_drops_the_system_prompt_is_refused():
    tokenizer = tiny_tokenizer()
    tokenizer.chat_template = "{{ messages[-1].content }}"
    with pytest.raises(UserError, match="leaves out a system prompt"):
        generator_of(tiny_model("llama"), tokenizer).require_room([Prompt("1", system="Be brief.")])
    assert Prompt("1", "Add.", system="Be brief.").as_lines().startswith("Be brief.\n\nAdd.\n\n")


def test_tokens_and_seconds_are_recorded_totalled_and_printed(ask, served, numbench):
    def thinks_long_once(request):
        time.sleep(0.02)
        if sum_in(request) == 2 and room_of(request) == 2048:
            return counted(completion("", "length"), written=2048, thinking=2048)
        return counted(completion(str(sum_in(request))))

    served.reply = thinks_long_once
    printed = ask("-o", "out", "--concurrency", 1).out
    rows = rows_of("out/sums_csv.jsonl")
    assert [row["output_tokens"] for row in rows] == [7, 7, 2055, 7, 7, 7]
    assert rows[2]["seconds"] >= 0.04 and all(row["seconds"] >= 0.02 for row in rows)
    result = numbench("score", "out", "--json").json["sums.csv"]
    assert [result[f"{x}_tokens"] for x in ("input", "output", "thinking")] == [70, 2090, 2078]
    assert result["seconds"] == pytest.approx(sum(row["seconds"] for row in rows), abs=0.001)
    assert "of which thinking" in printed and "2,090" in printed


def test_a_count_that_a_server_leaves_out_is_not_taken_for_zero(ask, served):
    served.reply = lambda x: counted(completion("1")) if sum_in(x) else completion("1")
    result = ask("--json").json["sums.csv"]
    assert "output_tokens" not in result and result["seconds"] > 0


@pytest.mark.parametrize(
    ("usage", "tokens"),
    [
        ({"prompt_tokens": 20, "completion_tokens": 198, "total_tokens": 623}, (20, 603, 405)),
        ({"prompt_tokens": 20, "completion_tokens": 3, "total_tokens": 23}, (20, 3, None)),
        ({"prompt_tokens": "20", "completion_tokens": -1}, (None, None, None)),
        (None, (None, None, None)),
    ],
)
def test_thinking_counts_wherever_a_server_puts_it(usage, tokens):
    assert read_usage({"usage": usage})[:3] == tokens


def test_a_local_reply_counts_its_thinking_and_its_last_token():
    tokenizer = tiny_tokenizer()
    generation = Generation(0, Prompt("1"), [5, 6], PromptTokenizer(tokenizer, True), {0}, 99)
    for token in [*tokenizer.encode("<think>a</think>12"), 0]:
        generation.add(token)
    assert generation.reply().usage[:3] == (2, 19, 16)


@pytest.mark.parametrize("family", ["llama", "bloom", "t5"])
def test_the_seconds_of_a_batch_add_up_to_its_time(family):
    generator = generator_of(tiny_model(family), tiny_tokenizer())
    generator.model.register_forward_hook(lambda *_: time.sleep(0.005))
    started = time.monotonic()
    replies = dict(generator.generate([Prompt(f"{x} + 1", answer_tokens=4) for x in range(8)]))
    seconds = [reply.usage.seconds for reply in replies.values()]
    assert min(seconds) > 0 and 0.005 <= sum(seconds) <= time.monotonic() - started


def test_the_pipeline_takes_both_keys_and_stores_the_same_replies_each_time(ask, served, here):
    Path("params.yaml").write_bytes((ROOT / "params.yaml").read_bytes())

    def stored(**keys):
        model = {"model": "llm", "url": served.url, "system": "system.txt", **keys}
        with editing_params() as params:
            files = {"sums": "sums.csv", "system": "system.txt"}
            params["evaluation"] = {"tasks": ["sums.csv"], "models": {"m": model}, "files": files}
        served.requests.clear()
        ask_in_stages("tasks", "m")
        made = [*here.glob("data/replies/**/*.json"), *here.glob("predictions/**/*.parquet")]
        return {file: file.read_bytes() for file in made}

    first = stored(request={"seed": 1})
    assert len(first) == 2 and len(served.requests) == 6
    assert stored(request={"seed": 1}) == first and len(served.requests) == 6
    usage = load("predictions/evaluation/m/provenance.json")["sums_csv"]["usage"]
    assert usage["output_tokens"] == 42 and usage["seconds"] > 0
    assert rows_of("data/transcripts/m/sums_csv.jsonl")[0]["output_tokens"] == 7
    stored(request={"seed": 2})
    asked = [(x["seed"], x["messages"][0]["content"]) for x in served.requests]
    assert asked == [(2, "Be brief.")] * 6


def test_a_result_is_out_of_date_once_either_key_is_set_or_removed():
    without, with_both = (
        evaluation_settings(ModelEntry(model="m", **keys), Training())
        for keys in ({}, {"system": "s.txt", "request": {"seed": 1}})
    )
    assert not {"system", "request"} & without.keys()
    assert differing_settings(without, with_both) == ["system", "request"]
    assert differing_settings(with_both, without) == ["system", "request"]
