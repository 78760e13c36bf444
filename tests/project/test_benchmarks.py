"""The scripts in benchmarks/: above all the step's budgets, and the counter that they rest on."""

import json
import shlex

import causal_scoring
import gpu_check
import interface_inputs
import interfaces
import pytest
import stand_ins
import step_cost
import torch
import typer
from counting import count_steps
from helpers.small_models import make_causal
from workloads import WORKLOADS

from numbench.backends import Question
from numbench.backends.loading import find_model
from numbench.cli.main import app
from numbench.config.evaluated import ModelEntry


def test_the_counter_sees_each_kind_of_cost():
    def counted(extra):
        def train():
            while True:
                extra(weight.detach())
                optimizer.step()

        weight = torch.nn.Parameter(torch.ones(1, 2, 2))
        optimizer = torch.optim.SGD([weight])
        return count_steps(train, 2)

    idle = counted(lambda _: None)
    assert counted(lambda x: x.exp().sum()) == idle | {"operators": idle["operators"] + 2}
    attention = torch.nn.functional.scaled_dot_product_attention
    assert counted(lambda x: attention(x, x, x))["attention_calls"] == 1
    for read in (lambda x: float(x.sum()), lambda x: x[x > 0], lambda x: x.tolist()):
        assert counted(read)["host_syncs"] == idle["host_syncs"] + 1


@pytest.mark.slow
def test_a_step_is_within_its_budgets(here, monkeypatch):
    monkeypatch.setenv("NUMBENCH_DEVICE", "cpu-as-gpu")
    encoder = stand_ins.make_encoder("bert", here, vocab_size=300, **step_cost.NARROW)

    def on_generated_text(name, encoding=""):
        workload = step_cost.as_on_a_gpu(WORKLOADS[name])._replace(encoding=encoding)
        workload = workload._replace(training=workload.training.model_copy(update={"window": 64}))
        return workload, *stand_ins.model_and_examples(workload._replace(corpus="ft"), encoder, 320)

    workload, _, examples = on_generated_text("ft_cel")
    stock = step_cost.stock_cost(workload, encoder, examples)
    encoded = [("ft_cel", name) for name in ("digits", "fone", "relative")]
    for name, encoding in [*((x, "") for x in ("ft_cel", "wp_hybrid", "sms", "drop")), *encoded]:
        cost = step_cost.our_cost(*on_generated_text(name, encoding))
        allowance = 1.2 if name == "wp_hybrid" else 1
        assert cost["operators"] <= allowance * stock["operators"]
        assert (cost["attention_calls"], cost["host_syncs"]) == (12, 0)
        assert cost["shapes"] <= 12 and cost["fill"] >= 0.8


def test_the_floor_names_what_is_below_it():
    rates = {name: {"trainer": 20_000, "graphs": 160_000} for name in WORKLOADS}
    assert gpu_check.below_the_floor(rates) == []
    rates["sms"]["graphs"], rates["drop"]["graphs"] = 59_000, 159_000
    expected = ["sms: 3 times the Trainer", "drop: 5 times version 0.1"]
    assert gpu_check.below_the_floor(rates) == expected


def test_the_check_does_not_pass_without_a_gpu(monkeypatch):
    monkeypatch.setenv("NUMBENCH_DEVICE", "cpu")
    with pytest.raises(gpu_check.UserError, match="GPU"):
        gpu_check.check(rehearsal=False)


def test_the_causal_race_counts_the_rankings_that_agree(tmp_path, monkeypatch):
    monkeypatch.setitem(causal_scoring.CONTENDERS, "wrong", lambda *x: -causal_scoring.ours(*x))
    backend = find_model(ModelEntry(model=str(make_causal(tmp_path)))).load("rank")
    questions = [Question("In 1932 the dog had ", " legs."), Question("It costs $", "")]
    same = causal_scoring.race(backend, questions)["same_ranking_as_whole_texts"]
    assert same.pop("wrong") == 0 and set(same.values()) == {2}


def test_every_command_is_timed_with_options_that_it_has():
    commands = typer.main.get_command(app).commands
    lines = [shlex.split(x.command.replace("{limit}", "9")) for x in interfaces.CASES.values()]
    timed = [words[1:] for words in lines if words[0] == "numbench" and words[1] != "--help"]
    assert {name for name, *_ in timed} == set(commands)
    for name, *arguments in timed:
        commands[name].make_context(name, arguments)


def test_each_side_runs_its_own_code_and_an_older_one_may_fail(tmp_path):
    package = tmp_path / "code/src/numbench"
    package.mkdir(parents=True)
    (package / "__init__.py").write_text("raise SystemExit('too old')")
    (tmp_path / "inputs").mkdir()
    now, older = (
        interfaces.Side(code, tmp_path, url="") for code in (interfaces.CHECKOUT, tmp_path / "code")
    )
    found = interfaces.race("help", tmp_path / "inputs", [now, older], now)
    assert found["speedup"] is None and found["seconds"] > 0 and "too old" in found["note"]
    with pytest.raises(interfaces.UserError, match="too old"):
        interfaces.race("help", tmp_path / "inputs", [now, older], older)


def test_the_timed_replies_do_not_repeat(tmp_path):
    interface_inputs.write_replies(tmp_path, 600, seed=0)
    rows = list(map(json.loads, (tmp_path / "a.jsonl").read_text().splitlines()))
    assert len({row["reply"] for row in rows}) > 0.98 * len(rows) > 500
