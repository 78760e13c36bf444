"""Questions on documents: each is read once, and one that is too long is refused first."""

import json
import random
from dataclasses import replace

import pytest
from generation_check import generator_of, stock_reply, tiny_model, tiny_tokenizer
from helpers.chat_server import completion, failure, prompt_of
from helpers.support import write_csv

from numbench.backends.generation import batch, causal
from numbench.inference import evaluate
from numbench.io.errors import UserError
from numbench.tasks.prompt import Prompt

SOLVED = (("1 + 2", "3"), ("5 + 4", "9"))


def on_documents(counts=(3, 1, 4, 2), style="plain", longest=140):
    """So many questions on each of some documents, in no order."""
    draw, prompts = random.Random(0), []
    for letter, count in zip("abcd", counts, strict=False):
        context = letter + "".join(draw.choices("0123456789 |", k=draw.randint(100, longest)))
        for at in range(count):
            question = f"{context}\n{at} of {draw.randrange(10**at + 1)}?"
            prompts.append(Prompt(question, "", SOLVED, style, 8, context=context))
    draw.shuffle(prompts)
    return prompts


def answered(generator, prompts):
    """The replies, and the tokens that the model read in passes of more than one for each row."""
    read = []
    hook = generator.model.register_forward_pre_hook(
        lambda _, __, given: read.append(given["input_ids"].numel()), with_kwargs=True
    )
    replies = dict(generator.generate(prompts))
    hook.remove()
    return [replies[place] for place in range(len(prompts))], sum(read)


@pytest.mark.parametrize("family", ["llama", "gemma2"])  # The second has a sliding window.
@pytest.mark.parametrize(("batch_size", "style"), [(1, "plain"), (3, "chat"), (64, "plain")])
def test_each_document_and_the_solved_examples_are_read_once(
    family, batch_size, style, monkeypatch
):
    monkeypatch.setattr(causal, "speculate", lambda rows, _: [[] for _ in rows])
    model, tokenizer, prompts = tiny_model(family), tiny_tokenizer(), on_documents(style=style)
    generator = generator_of(model, tokenizer, batch_size)
    replies, read = answered(generator, prompts)
    assert replies == [stock_reply(model, tokenizer, prompt) for prompt in prompts]
    texts = list(map(generator.prompt_tokenizer.encode, prompts))
    distinct = len({tuple(text[:end]) for text in texts for end in range(1, len(text) + 1)})
    assert read == distinct + sum(reply.usage.output_tokens - 1 for reply in replies)


def test_a_long_document_is_read_once_too_and_in_pieces(monkeypatch):
    for module in (batch, causal):
        monkeypatch.setattr(module, "LONGEST_SHARED", 60)
    monkeypatch.setattr(batch, "_PIECE", 25)
    monkeypatch.setattr(causal, "_DOCUMENT_TOKENS", 100)
    model, tokenizer, prompts = tiny_model("llama"), tiny_tokenizer(), on_documents((4, 4))
    generator = generator_of(model, tokenizer)
    replies, read = answered(generator, prompts)
    assert replies == [stock_reply(model, tokenizer, prompt) for prompt in prompts]
    assert "lockstep" not in vars(generator)
    assert read < sum(reply.usage.input_tokens for reply in replies) / 2


def test_a_model_that_cannot_share_its_cache_reads_a_document_once_for_each_batch():
    generator = generator_of(tiny_model("bloom"), tiny_tokenizer(), batch_size=8)
    prompts = on_documents((4, 4), longest=100)  # Their lengths do not set them apart.
    replies, read = answered(generator, prompts)
    apart, read_apart = answered(generator, [replace(x, context="") for x in prompts])
    assert replies == apart and read < 0.6 * read_apart


def write_documents(name, *sizes):
    rows = [(f"{size} " + "x" * size, f"And {at}?", 1) for size in sizes for at in range(2)]
    write_csv(name, [("context", "question", "answer"), *rows])


def test_a_document_too_long_for_a_local_model_is_refused_before_any_task_is_asked(here):
    write_documents("short.csv", 10)
    write_documents("long.csv", 20, 3000, 30)
    with pytest.raises(UserError, match=r"long\.csv: .* cannot hold .* document that begins '3000"):
        model = tiny_model("llama")
        evaluate(model, ["short.csv", "long.csv"], tokenizer=tiny_tokenizer(), output="o", shots=0)
    assert not any((here / "o").iterdir())


def test_a_style_that_does_not_fit_is_ruled_out(here, capsys):
    write_documents("d.csv", 10)
    tokenizer = tiny_tokenizer()
    tokenizer.chat_template = "y" * 3000 + tokenizer.chat_template
    result = evaluate(tiny_model("llama"), "d.csv", tokenizer=tokenizer, shots=0)["d.csv"]
    assert result["style"] == "plain" and "the style chat is ruled out" in capsys.readouterr().err


def test_a_server_gets_the_longest_document_alone_and_then_each_in_turn(here, numbench, served):
    write_csv(
        "d.csv",
        [("context", "question", "answer")]
        + [("x" * size, f"And {at}?", 1) for at in range(2) for size in (10, 300, 20)],
    )
    asked = "eval", "llm", "--url", served.url, "--on", "d.csv", "--shots", 0
    served.reply = lambda x: failure(400, "context") if len(prompt_of(x)) > 200 else completion("1")
    assert numbench(*asked).refuses("answered 400")
    assert len({json.dumps(request["messages"]) for request in served.requests}) == 1
    served.reply, served.requests = lambda request: completion("1"), []
    assert numbench(*asked, "--concurrency", 1).status == 0
    assert [prompt_of(x).count("x") for x in served.requests] == [300, 300, 20, 20, 10, 10]
