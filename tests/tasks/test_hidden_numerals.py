"""Hidden numerals that are asked for as a written answer."""

import json
from pathlib import Path

import pytest
import transformers
from helpers.chat_server import completion, prompt_of
from helpers.small_models import make_causal, make_t5
from helpers.support import animal_rows, load, write_csv

from numbench.backends.ranking.causal import CausalBackend
from numbench.tasks.registry import open_task
from numbench.tasks.task import TaskOptions


@pytest.fixture
def few(here):
    write_csv("few.csv", [("text", "label"), *animal_rows(20)])
    return "few.csv"


def transcript_of(result):
    return list(map(json.loads, Path(result["transcript"]).read_text().splitlines()))


def test_solved_examples_and_the_trial_of_styles_use_no_scored_text(here):
    rows = [(f"Shop {chr(97 + at)} sold 1,{at:03} pies.", "train") for at in range(20)]
    rows += [(f"Bus {chr(97 + at)} took {at} hours.", "test") for at in range(26)]
    write_csv("split.csv", [("text", "split"), *rows])
    task = open_task("split.csv", TaskOptions(split="test", shots=3))
    (solved,) = {prompt.solved for prompt in task.questions("generate")}
    filled = {question.replace("[MASK]", answer) for question, answer in solved}
    assert len(filled) == 3 and filled <= {text for text, split in rows if split == "train"}
    tried = task.trial("chat", 40).questions("generate")
    assert {prompt.solved for prompt in tried} == {solved}
    asked = {prompt.question for prompt in tried}
    assert all(text.startswith("Shop") for text in asked) and not asked & dict(solved).keys()


def test_a_served_model_gets_solved_examples_and_a_list_is_a_ranking(few, served, numbench):
    result = numbench("eval", "llm", "--url", served.url, "--on", few, "--json").json[few]
    assert (result["request"], result["style"], result["hit@1"]) == ("generate", "chat", 100)
    assert {len(request["messages"]) for request in served.requests} == {11}
    row = transcript_of(result)[0]
    assert row["correct"] is True and row["read"] == f"{row['answer']}, 99"
    served.reply = lambda request: completion("99\n4")
    result = numbench("eval", "llm", "--url", served.url, "--on", few, "--json").json[few]
    dogs = sum(" dog " in text for text, _ in animal_rows(20))
    assert (result["hit@1"], result["hit@3"]) == (0, 5 * dogs)


@pytest.mark.parametrize(
    ("reply", "said"),
    [(lambda _: "1234567890", "are the same"), (prompt_of, "are unanswered, echoes of the prompt")],
)
def test_faulty_replies_are_named_beside_the_score(few, served, numbench, reply, said):
    served.reply = lambda request: completion(reply(request))
    printed = numbench("eval", "llm", "--url", served.url, "--on", few).out
    assert f"most replies {said}" in printed and "Some wrong replies" in printed


def test_a_local_model_writes_if_asked_to_or_if_a_prompt_is_set(few, encoder, numbench):
    def ask(model, *flags):
        return numbench("eval", model, "--on", few, "--limit", 2, "--json", *flags)

    model = make_causal(Path("causal"), "llama")
    Path("prompt.txt").write_text("Fill in: {question}")
    for flags, request in (
        ([], "rank"),
        (["--guess", "written"], "generate"),
        (["--shots", 1, "--guess", "ranked"], "rank"),
        (["--shots", 0, "--prompt", "prompt.txt"], "generate"),
    ):
        result = ask(model, *flags).json[few]
        assert result["request"] == request
    row = transcript_of(result)[0]
    assert row["prompt"] == f"Fill in: {row['question']}"
    assert ask(encoder, "--guess", "written").refuses("can only rank")


@pytest.mark.parametrize(("sentinels", "cause"), [(2, "does not fill"), (0, "has no sentinel")])
def test_a_model_that_fills_no_sentinel_is_asked_in_writing(few, numbench, sentinels, cause):
    asked = "eval", make_t5(Path("t5"), sentinels), "--on", few, "--limit", 2, "--json"
    result = numbench(*asked).json[few]
    assert load(Path(result["record"]).with_suffix(".json"))["request"] == "generate"
    assert numbench(*asked, "--guess", "ranked").refuses(cause, "--guess written")
    assert numbench("predict", "It has [MASK] legs.", "-m", "t5").status == 0


@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [
        ("<|open|>", "<|close|>", "<|endoftext|>"),
        (None, "<|close|>", "<|endoftext|>"),
        ("<s>", "<|close|>", "<s>"),
        (None, "</s>", "</s>"),
    ],
)
def test_a_text_never_begins_with_a_chat_marker(here, start, end, expected):
    folder = make_causal(Path("causal"))
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    specials = ["<|open|>", "<|close|>", "<|endoftext|>", "<s>", "</s>"]
    tokenizer.add_tokens(specials, special_tokens=True)
    tokenizer.bos_token, tokenizer.eos_token = start, end
    tokenizer.chat_template = (
        "{% for x in messages %}<|open|>{{ x.role }} {{ x.content }}<|close|>{% endfor %}"
    )
    model = transformers.AutoModelForCausalLM.from_pretrained(folder)
    first, *_ = CausalBackend(model, tokenizer, 1, False).ids_of("It has")
    assert tokenizer.convert_ids_to_tokens(first) == expected
