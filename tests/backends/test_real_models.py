"""Real models from the Hub, one of them behind a real server. `make test-models` runs these."""

import json
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
import requests
from helpers.support import call, environ

pytestmark = pytest.mark.real_models
CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
ONLINE = {"HF_HUB_OFFLINE": "0"}


def evaluate(*arguments, **environment):
    return json.loads(
        call("numbench", "eval", *arguments, "--json", **ONLINE, **environment).stdout
    )


@pytest.fixture
def server(tmp_path):
    """`transformers serve` on loopback: its process and its URL."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [Path(sys.executable).with_name("transformers"), "serve", CHAT_MODEL]
    command += ["--host", "127.0.0.1", "--port", str(port), "--device", "cpu", "--dtype", "float32"]
    log = tmp_path / "server.log"
    with log.open("w") as stream:
        process = subprocess.Popen(command, env=environ(**ONLINE), stdout=stream, stderr=stream)
    try:
        for _ in range(600):
            assert process.poll() is None, log.read_text()
            try:
                requests.get(f"http://127.0.0.1:{port}/health", timeout=5)
                break
            except requests.ConnectionError:
                time.sleep(1)
        yield process, f"http://127.0.0.1:{port}/v1"
    finally:
        process.kill()
        process.wait()


def test_a_real_server_is_asked_once(server, here):
    process, url = server
    Path("facts.txt").write_text("A week has 7 days.\nA year has 12 months.\nA dog has 4 legs.\n")
    arguments = CHAT_MODEL, "--url", url, "--on", "facts.txt", "--revision", "a"
    arguments += "--max-tokens", 32
    result = evaluate(*arguments)["facts.txt"]
    assert result["n"] == 3 and result["n_empty"] == 0 and result["unanswered"] < 100
    assert evaluate(*arguments[:-1], 1)["facts.txt"]["n_cut_short"] == 3
    process.kill()
    process.wait()
    assert evaluate(*arguments)["facts.txt"] == result


@pytest.mark.parametrize(
    ("model", "independent_trial"),
    [
        ("google-bert/bert-base-uncased", 32.5),
        ("FacebookAI/roberta-base", 38.0),
        ("openai-community/gpt2", 32.0),
    ],
)
def test_numersense_is_level_with_an_independent_trial(model, independent_trial, reference):
    results = evaluate(model, "--on", "numersense", NUMBENCH_MIRROR=str(reference / "corpora"))
    assert results["numersense"]["hit@1"] == pytest.approx(independent_trial, abs=2)
    assert "hit@1_authors" in results["numersense"]
