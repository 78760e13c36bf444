"""What the submitting host downloads for a node that has no network."""

from pathlib import Path

import pytest
from helpers.support import ROOT, editing_params

from numbench.backends import pretrained
from numbench.io.files import write_json
from numbench.pipeline.runners.offline import prefetch
from numbench.tasks import registry


@pytest.fixture
def fetched(here, monkeypatch):
    """The corpora and models that were asked for. Nothing is downloaded."""
    names = []
    monkeypatch.setattr(registry, "open_task", lambda name, options: names.append(name))
    monkeypatch.setattr(pretrained, "download", lambda x: names.append((x.model, x.revision)))
    Path("params.yaml").write_text((ROOT / "params.yaml").read_text())
    return names


@pytest.mark.parametrize(
    ("entry", "place", "expected"),
    [
        ({"model": "us/m", "revision": "v"}, "an offline node", ["sms", "svamp", ("us/m", "v")]),
        ({"model": "mine:Model"}, "a node", ["sms", "svamp"]),
        ({"model": "mine.joblib"}, "a node", ["sms", "svamp"]),
        ({"model": "m", "url": "http://localhost/v1"}, "this host", []),
    ],
)
def test_every_task_of_a_model_is_fetched(fetched, entry, place, expected):
    with editing_params() as params:
        models = {"m": entry | {"more_tasks": ["svamp/redrawn", "mine.csv"]}}
        params["evaluation"] = {"tasks": ["sms"], "models": models}
    assert prefetch("predict", "tasks", "m") == place and fetched == expected


def test_a_decoders_weights_and_tests_are_fetched(fetched):
    with editing_params() as params:
        tasks = {"t": {"train": ["gsm8k"], "tests": ["svamp"]}}
        params["decoders"] = {"tasks": tasks, "methods": {"cel_digits": {}}}
    weights = {"model": "us/m", "revision": "c"}
    write_json(Path("data/decoders/t/start/origin.json"), {"weights": weights})
    for verb in ("train", "predict"):
        assert prefetch(verb, "decoder", "t", "cel_digits") == "an offline node"
    assert fetched == [("us/m", "c"), "gsm8k", "svamp"]
