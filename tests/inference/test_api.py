"""`evaluate` and `compare` from Python, loaded models, the gate, and the pages of `--report`."""

import copy
import json
from pathlib import Path

import pytest
import torch
import transformers
from generation_check import GROUPED, TEMPLATE, tiny_model, tiny_tokenizer
from helpers.chat_server import completion, sum_in, write_sums
from helpers.support import animal_rows, write_csv

from numbench.backends import kernels
from numbench.backends.generation.tokenizer import PromptTokenizer
from numbench.inference import compare, evaluate
from numbench.io.errors import UserError
from numbench.tasks.prompt import Prompt

QUICK = {"shots": 1, "style": "chat", "max_tokens": 6}


def replies_in(result):
    return [json.loads(x)["reply"] for x in Path(result["transcript"]).read_text().splitlines()]


@pytest.fixture
def url(served, here):
    """The model `good` is always right, and any other on one question in four."""
    write_sums("sums.csv", 40)

    def reply(request):
        is_right = request["model"] == "good" or sum_in(request) % 4 == 0
        return completion(str(sum_in(request)) if is_right else "It is <b>77</b>")

    served.reply = reply
    return served.url


def test_python_returns_what_the_commands_print(url, numbench):
    flags = "--url", url, "--on", "sums.csv", "--revision", "a", "--json"
    printed = [numbench("eval", x, *flags, "-o", x).json for x in ("good", "poor")]
    good, poor = (
        evaluate(x, Path("sums.csv"), url=url, revision="a", output=x) for x in ("good", "poor")
    )
    assert [good, poor] == printed and poor["sums.csv"]["exact"] == 25
    rows = numbench("compare", "good", "poor", "--json").json
    assert (rows[0]["effect"], rows[0]["verdict"]) == (-75, "worse")
    assert compare(good, poor) == compare("good", poor) == compare(Path("good"), "poor") == rows
    assert compare("good", "poor", "sums.csv", url=url, revision="a") == rows


def test_mistakes_raise_one_message(url):
    results = [evaluate(x, "sums.csv", url=url, output="same") for x in ("good", "poor")]
    for call, words in [
        (lambda: evaluate("good", "sums.csv", url=url, limt=2), "Did you mean 'limit'"),
        (lambda: evaluate("good", [], url=url), "is empty"),
        (lambda: evaluate(object(), "sums.csv"), "is no model"),
        (lambda: evaluate(tiny_model("llama"), "sums.csv"), "Give `tokenizer`"),
        (lambda: evaluate(tiny_model("llama"), "sums.csv", url=url), "no `url`"),
        (lambda: compare(tiny_model("llama"), "same"), "give `tasks`"),
        (lambda: compare({"a": 1}, "same"), "no results of `evaluate`"),
        (lambda: compare(*results), "has replaced"),
    ]:
        with pytest.raises(UserError, match=words):
            call()


def test_the_gate_fails_below_its_score_after_the_results_are_out(url, numbench, served):
    def gate(least, *more):
        return numbench(
            "eval", "poor", "--url", url, "--on", "sums.csv", "--min-exact", least, *more
        )

    assert gate(25, "--json").json["sums.csv"]["gate"] == "passed"
    failed = gate(25.1, "--json", "--report", "page.html")
    assert failed.status == 1 and "sums.csv has 25" in failed.err
    assert json.loads(failed.out)["sums.csv"]["gate"] == "failed"
    assert "It is below 25.1% on sums.csv." in Path("page.html").read_text()
    served.requests.clear()
    write_csv("texts.csv", [("text", "label"), *animal_rows(20)])
    assert gate(25, "--on", "texts.csv").refuses("not for texts.csv")
    assert all(gate(x).refuses("in percent") for x in (0.8, 101, "nan")) and not served.requests


def test_a_page_never_replaces_a_users_file(url, numbench, served):
    asked = "eval", "good", "--url", url, "--on", "sums.csv", "--report"
    Path("mine.html").write_text("mine")
    assert numbench(*asked, "mine.html").refuses("did not write it")
    assert numbench(*asked, "sums.csv").refuses(".html") and not served.requests
    assert numbench(*asked, "a.html").status == numbench(*asked, "a.html").status == 0


def test_the_page_of_two_samples_counts_only_the_questions_that_both_have(url, numbench):
    evaluate("good", "sums.csv", url=url, output="a")
    poor = evaluate("poor", "sums.csv", url=url, output="b", limit=12)["sums.csv"]
    assert numbench("compare", "a", "b", "--report", "page.html").status == 0
    page, wrong = Path("page.html").read_text(), round(12 - 0.12 * poor["exact"])
    assert "poor (B) against good (A)" in page and f"wrong in only B: {wrong}<" in page
    assert "only A" not in page and "&lt;b&gt;77" in page and "<b>" not in page


def test_files_that_eval_did_not_write_get_a_page_without_replies(here, numbench):
    for name, reply in (("a.csv", 1), ("b.csv", 2)):
        write_csv(
            name, [("question", "answer", "reply"), *((f"{x}?", 1, reply) for x in range(30))]
        )
    assert numbench("compare", "a.csv", "b.csv", "--report", "page.html").status == 0
    page = Path("page.html").read_text()
    assert "B is worse than A" in page and "no replies to show" in page


def state_of(model):
    """All that asking could change in a model."""
    modules = [
        (type(x), x.training, sorted(vars(x)), len(x._forward_hooks), len(x._forward_pre_hooks))
        for x in model.modules()
    ]
    weights = [(x.dtype, x.requires_grad, x.data_ptr(), x.tolist()) for x in model.parameters()]
    return modules, weights, model.config.to_dict(), model.config._attn_implementation


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_a_loaded_model_answers_as_its_folder_does_and_is_left_as_it_was(
    here, monkeypatch, precision
):
    monkeypatch.setenv("NUMBENCH_KERNELS", "onednn")
    monkeypatch.setattr(kernels, "_FEWEST_WEIGHTS", 1)
    write_sums("sums.csv", 6)
    write_csv("texts.csv", [("text", "label"), *animal_rows(2)])
    tiny_model("llama", attention_dropout=0.5).save_pretrained("m")
    (tokenizer := tiny_tokenizer()).save_pretrained("m")
    tokenizer.backend_tokenizer.enable_truncation(5)
    model = transformers.AutoModelForCausalLM.from_pretrained("m", dtype=precision).train()
    before, settings = copy.deepcopy(state_of(model)), tokenizer.backend_tokenizer.to_str()
    loaded = evaluate(model, "sums.csv", **QUICK)["sums.csv"]
    assert evaluate(model, "texts.csv", tokenizer=tokenizer)["texts.csv"]["request"] == "rank"
    assert state_of(model) == before and tokenizer.backend_tokenizer.to_str() == settings
    named = evaluate("m", "sums.csv", precision=precision, **QUICK)["sums.csv"]
    assert replies_in(loaded) == replies_in(named) and len(set(replies_in(loaded))) > 1
    model(ids := torch.tensor([[11, 12]]), labels=ids).loss.backward()
    assert all(weight.grad is not None for weight in model.parameters())


@pytest.mark.slow
def test_a_loaded_adapter_counts_and_two_loaded_models_are_compared(here):
    import peft

    write_sums("sums.csv", 6)
    options = {"tokenizer": tiny_tokenizer(), **QUICK}
    config = peft.LoraConfig(target_modules="all-linear", init_lora_weights=False)
    adapted = peft.get_peft_model(tiny_model("llama"), config)
    base, tuned, merged = (
        replies_in(evaluate(x, "sums.csv", **options)["sums.csv"])
        for x in (tiny_model("llama"), adapted, copy.deepcopy(adapted).merge_and_unload())
    )
    assert base != tuned == merged
    (row,) = compare(tiny_model("llama"), adapted, "sums.csv", report="page.html", **options)
    assert row["cell"] == "sums.csv" and "wrong in both" in Path("page.html").read_text()


@pytest.mark.slow
def test_a_loaded_encoder_ranks_as_its_folder_does(here, encoder):
    write_csv("texts.csv", [("text", "label"), *animal_rows(20)])
    model = transformers.AutoModelForMaskedLM.from_pretrained(encoder)
    loaded, named = (evaluate(x, "texts.csv", report="a.html") for x in (model, encoder))
    assert loaded["texts.csv"] | {"record": ""} == named["texts.csv"] | {"record": ""}


@pytest.mark.slow
@pytest.mark.parametrize("family", ["qwen2_5_vl", "llava"])
def test_a_text_and_image_model_writes_what_generate_does_and_ranks(here, family):
    text = GROUPED | {"vocab_size": 259, "bos_token_id": 0, "eos_token_id": 0}
    vision = {"hidden_size": 16, "intermediate_size": 16}
    if family == "llava":
        vision |= {"num_hidden_layers": 1, "num_attention_heads": 2, "image_size": 32}
    else:
        text["rope_parameters"] = {"rope_type": "default", "mrope_section": [2, 1, 1]}
        vision |= {"depth": 1, "num_heads": 2, "out_hidden_size": 32}
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(family, text_config=text, vision_config=vision)
    model = transformers.AutoModelForImageTextToText.from_config(config).eval()
    model.save_pretrained("m")
    (tokenizer := tiny_tokenizer()).save_pretrained("m")
    write_sums("sums.csv", 4)
    result = evaluate("m", "sums.csv", shots=0, style="chat", max_tokens=6)["sums.csv"]
    expected = []
    for number in range(4):
        turns = Prompt(f"What is {number} + 0?", "Answer with the number alone.").as_turns()
        given = tokenizer.apply_chat_template(
            turns, add_generation_prompt=True, return_tensors="pt"
        )
        ids = model.generate(**given, max_new_tokens=6, do_sample=False, eos_token_id=[0, 2])
        expected.append(tokenizer.decode(ids[0, given["input_ids"].shape[1] :], True))
    assert replies_in(result) == expected and all(expected)
    write_csv("texts.csv", [("text", "label"), *animal_rows(2)])
    assert evaluate("m", "texts.csv")["texts.csv"]["request"] == "rank"


def test_a_template_that_takes_only_parts_still_gets_the_question():
    tokenizer = tiny_tokenizer()
    usual = PromptTokenizer(tokenizer, True).render(prompt := Prompt("1 + 2", "", (("3", "4"),)))
    tokenizer.chat_template = TEMPLATE.replace(".content", ".content[0].text")
    assert tokenizer.chat_template != TEMPLATE
    assert PromptTokenizer(tokenizer, True).render(prompt) == usual
