"""A paid reply is not asked for again, and never stands in for another model's."""

import random
import shutil
from pathlib import Path

import pytest
from helpers.asking import ask_in_stages
from helpers.chat_server import completion, failure, room_of, sum_in, write_sums
from helpers.support import editing_params, load, ready_to_train

from numbench.audit.prompted import prompted_model
from numbench.backends.loading import find_model
from numbench.backends.model import Model
from numbench.config.evaluated import ModelEntry
from numbench.io import paths
from numbench.io.errors import UserError
from numbench.io.files import write_json
from numbench.io.runs import read_runs
from numbench.runs.journals import Journal
from numbench.runs.rounds import ReplyRound, SpotCheck
from numbench.runs.runner import Runner
from numbench.steps.inputs import Inputs
from numbench.studies.evaluation.earlier_replies import describe_served, keep_served_transcripts
from numbench.studies.evaluation.params import Evaluation
from numbench.studies.evaluation.paths import asked_provenance, asked_results
from numbench.studies.evaluation.steps import grade_tasks, predict_tasks, prepare_tasks
from numbench.tasks.prompt import Reply

SPOT_CHECKS = 5


def is_right(request):
    return completion(str(sum_in(request)))


@pytest.fixture
def stage(here, served):
    """Runs the three stages that ask a model, and returns the number of requests that were sent."""
    write_sums("a.csv", 100)
    write_sums("b.csv", 20, start=1000)
    served.reply = is_right

    def run(*tasks, **keys):
        model = {"model": "llm", "url": served.url, "shots": 0} | keys
        evaluation = {"tasks": list(tasks or ["a.csv"]), "models": {"llm": model}}
        write_json(Path("params.yaml"), {"evaluation": evaluation})
        served.requests.clear()
        for step in (prepare_tasks, predict_tasks, grade_tasks):
            step.run(Inputs(), "llm")
        return len(served.requests)

    return run


def share_right(task="a.csv"):
    file = paths.predictions_file(asked_results("llm") / paths.task_folder(task), "llm")
    return read_runs([file])[0].records["correct"].mean()


def test_lowering_concurrency_after_a_rate_limit_goes_on(stage, served):
    served.reply = lambda x: failure(429) if len(served.requests) > 110 else is_right(x)
    with pytest.raises(UserError, match="lower the concurrency"):
        stage("a.csv", "b.csv", concurrency=1, retries=1)
    served.reply = is_right
    assert stage("a.csv", "b.csv", concurrency=2) == 10 + 2 * SPOT_CHECKS
    assert share_right("a.csv") == share_right("b.csv") == 1


@pytest.mark.parametrize(("keys", "checks"), [({}, SPOT_CHECKS), ({"revision": "a"}, 0)])
def test_a_finished_stage_pays_only_for_what_is_new(stage, keys, checks):
    assert stage(limit=50, **keys) == 50
    assert stage(**keys) == 50 + checks
    assert stage(concurrency=1, retries=9, key_variable="NOT_SET", **keys) == checks
    assert stage("b.csv", "a.csv", **keys) == 20 + checks
    assert share_right("a.csv") == share_right("b.csv") == 1
    record = load(asked_provenance(asked_results("llm")))[paths.task_folder("a.csv")]
    assert record["snapshots"] == {"llm": 100}


def test_only_a_stage_that_is_run_again_as_it_finished_asks_afresh(stage, served):
    assert stage() == stage() == 100
    served.reply = lambda _: failure(404)
    with pytest.raises(UserError):
        stage("b.csv", "a.csv")
    served.reply = is_right
    assert stage() == SPOT_CHECKS  # Its edit was undone.


def test_raising_max_tokens_asks_only_what_was_cut_off(stage, served):
    def reply(request):
        is_cut = sum_in(request) >= 90 and room_of(request) < 1000
        return completion("", "length") if is_cut else is_right(request)

    served.reply = reply
    stage(max_tokens=256)
    assert share_right() == 0.9
    assert stage(max_tokens=1000) == 10 + SPOT_CHECKS and share_right() == 1


def test_the_transcripts_of_an_earlier_release_are_not_paid_again(stage, cache):
    stage("a.csv", "b.csv", shots=2)
    for unknown_then in (cache, Path("predictions/replies"), Path("data/replies")):
        shutil.rmtree(unknown_then)
    section = Evaluation(**load("params.yaml")["evaluation"])
    Path("predictions/prediction/ft/model-llm").mkdir(parents=True)
    on_tasks, on_corpora = describe_served(section, section.models)
    assert "no finished reply" in on_tasks and "on ft," in on_corpora and "everything" in on_corpora
    assert keep_served_transcripts(section) == keep_served_transcripts(section) == 120
    assert stage("a.csv", "b.csv", shots=2) == 2 * SPOT_CHECKS and share_right() == 1
    assert keep_served_transcripts(section) == 0 and not list(describe_served(section, {}))


def wordy(reply, seed):
    """The same model, but no reply is worded like another."""
    draw = random.Random(seed)

    def worded(request):
        answer = reply(request)[1]["choices"][0]["message"]["content"]
        return completion(f"{''.join(draw.sample('abcdefghij', 10))}. The answer is {answer}.")

    return worded


def wrong_on(is_wrong, **details):
    return lambda x: completion(str(sum_in(x) + 5000 * is_wrong(sum_in(x))), **details)


@pytest.mark.parametrize(
    ("new_model", "share"),
    [
        (wrong_on(lambda _: True), 0),
        (wrong_on(lambda answer: answer >= 90), 0.9),
        (wrong_on(lambda answer: answer == 7, snapshot="llm-2"), 0.99),
        (wordy(wrong_on(lambda answer: answer >= 90), seed=0), 0.9),
    ],
)
def test_a_changed_model_gets_its_own_score(stage, served, new_model, share):
    stage()
    served.reply = new_model
    stage(concurrency=1)
    assert share_right() == share


def test_a_change_that_only_a_later_task_shows_leaves_no_old_reply(stage, served):
    stage("a.csv", "b.csv")
    served.reply = wrong_on(lambda answer: answer == 7 or answer >= 1000)
    with pytest.raises(UserError, match="Run the command again"):
        stage("a.csv", "b.csv", concurrency=1)
    stage("a.csv", "b.csv", concurrency=1)
    assert (share_right("a.csv"), share_right("b.csv")) == (0.99, 0)


def test_a_model_whose_wording_varies_is_not_paid_again(stage, served):
    served.reply = wordy(is_right, seed=0)
    stage()
    assert stage(concurrency=1) == 2 * SPOT_CHECKS


def passing_share(then, now, trials=100):
    """How often kept replies pass, where models are right so often and each slip is new."""
    draw, questions = random.Random(0), range(100)

    def reply(question, accuracy):
        return Reply(str(question if draw.random() < accuracy else draw.getrandbits(30)))

    def generate(asked):
        yield from enumerate(reply(question, now) for question in asked)

    model = Model({}, {"generate": generate}, load=None)
    asked = ReplyRound(model, questions, Journal(None, questions))
    kept = ({x: [reply(x, then).text, "finished"] for x in questions} for _ in range(trials))
    return sum(SpotCheck().passes(asked, replies) for replies in kept) / trials


def test_a_model_that_slips_at_random_is_mostly_not_paid_again():
    assert passing_share(0.9, 0.9) >= 0.9 and passing_share(0.9, 0.5) <= 0.2
    assert passing_share(0.9, 0.1) == 0


@pytest.mark.slow
def test_the_stage_of_a_corpus_keeps_its_replies_too(here, encoder, served):
    ready_to_train(here, encoder)
    for concurrency in (4, 1):
        with editing_params() as params:
            entry = {"model": "x", "url": served.url, "limit": 20, "concurrency": concurrency}
            params["prediction"]["models"] = {"llm": entry}
        sent = len(served.requests)
        ask_in_stages("model", "animals", "llm")
    assert sent > SPOT_CHECKS >= len(served.requests) - sent


def test_a_revision_does_not_hide_from_an_audit_that_a_model_varies(served):
    served.reply = lambda _: completion(str(len(served.requests)))
    entry, rows = ModelEntry(model="llm", url=served.url, revision="a"), ["It costs 5"]

    def two_askings(stop_between=False):
        model = prompted_model(find_model(entry), "Price?", [], None, "score")
        runner = Runner(model, made_by="audit")  # It is never closed, as if it were stopped.
        return [runner.ask("predict", rows, "audit") for _ in range(1 if stop_between else 2)]

    assert two_askings(stop_between=True) == [["1"]]
    assert two_askings() == two_askings() == [["1"], ["2"]] and len(served.requests) == 2
