"""Which server is sent which key. OpenAI's host is played by a transport that sends nothing."""

import importlib
from functools import partial

import openai
import pytest
from helpers.asking import ask_in_stages
from helpers.chat_server import chat_server, completion, failure
from helpers.support import editing_params, ready_to_train

from numbench.backends.served.credentials import key_variable_for
from numbench.inference import NumeralPredictor
from numbench.io.errors import UserError

ENVIRONMENT = {
    "OPENAI_API_KEY": "secret-key",
    "OPENAI_ADMIN_KEY": "secret-admin",
    "OPENAI_ORG_ID": "secret-organisation",
    "OPENAI_PROJECT_ID": "secret-project",
    "OPENAI_CUSTOM_HEADERS": "X-Team: secret-team\nUser-Agent: secret-agent",
    "OTHER_KEY": "other-token",
}


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    monkeypatch.delenv("NUMBENCH_KEYS", raising=False)
    for name, value in ENVIRONMENT.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def ask(numbench, served, here):
    (here / "crab.txt").write_text("A crab has 10 legs.\n")
    return partial(numbench, "eval", "llm", "--url", served.url, "--on", "crab.txt", "--json")


def test_another_host_gets_only_the_key_that_the_user_names(ask, served, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", served.url)
    monkeypatch.setenv(
        "OPENAI_CUSTOM_HEADERS", "Authorization: secret\nUser-Agent: secret\nX: secret"
    )
    assert ask().json and served.keys == {"Bearer none"}
    assert ask("--key-variable", "OTHER_KEY").json and "Bearer other-token" in served.keys
    assert len(served.headers) == 2 and "secret" not in "".join(served.headers)


def test_a_server_that_wants_a_key_is_told_of(ask, served):
    served.reply = lambda _: failure(401)
    assert ask().refuses("sent no key", "--key-variable", "NUMBENCH_KEYS")


def test_a_redirect_is_not_followed(ask, served):
    with chat_server() as other:
        served.reply = lambda _: (307, {}, {"Location": f"{other.url}/chat/completions"})
        assert ask("--key-variable", "OTHER_KEY").refuses("redirect", other.url)
        assert not other.requests


def test_openai_gets_its_key_organisation_project_and_headers(monkeypatch, served):
    http = importlib.import_module(openai.DefaultHttpxClient.__base__.__module__.partition(".")[0])
    sent = []

    def answer(request):
        sent.append(request)
        return http.Response(200, json=completion("4")[1])

    offline = partial(
        openai.DefaultHttpxClient, transport=http.MockTransport(answer), trust_env=False
    )
    monkeypatch.setattr(openai, "DefaultHttpxClient", offline)
    monkeypatch.setenv("OPENAI_BASE_URL", served.url)
    # Loopback comes first: if the stand-in were not in use, the test would end there.
    for count, url in enumerate([served.url, "https://api.openai.com/v1"], 1):
        assert NumeralPredictor.load("llm", url=url).predict("[MASK] legs")[0].value == 4
        assert len(sent) == count and not served.requests
    names = "Authorization", "OpenAI-Organization", "OpenAI-Project", "X-Team"
    assert sent[1].url.host == "api.openai.com"
    assert [sent[1].headers[name] for name in names] == [
        *("Bearer secret-key", "secret-organisation", "secret-project", "secret-team")
    ]


def test_only_openais_https_host_has_its_key_by_default():
    for url in ("api.openai.com/v1", "API.OpenAI.com:443/v1", "eu.api.openai.com/v1"):
        assert key_variable_for(f"https://{url}") == "OPENAI_API_KEY"
    for url in (
        *("http://api.openai.com/v1", "https://api.openai.com:8443/v1"),
        *("https://api.openai.com.example/v1", "https://notapi.openai.com/v1"),
        *("https://host.example/api.openai.com", "https://host.example#.api.openai.com"),
    ):
        assert key_variable_for(url) is None
    with pytest.raises(UserError, match="only you can allow"):
        key_variable_for("https://api.openai.com/v1", "OTHER_KEY")


def test_a_grant_is_for_one_server(monkeypatch):
    monkeypatch.setenv("NUMBENCH_KEYS", "A=https://a.example/v1, B=http://[::1]:8000")
    urls = "https://a.example", "http://[::1]:8000/v1", "http://a.example", "http://[::1]:8001"
    assert list(map(key_variable_for, urls)) == ["A", "B", None, None]
    monkeypatch.setenv("NUMBENCH_KEYS", "sk-pasted-by-mistake")
    with pytest.raises(UserError, match="must hold pairs") as refusal:
        key_variable_for("https://a.example")
    assert "pasted" not in str(refusal.value)


@pytest.mark.slow
def test_a_params_file_cannot_send_a_variable(here, encoder, served, monkeypatch):
    def run(**entry):
        with editing_params() as params:
            params["prediction"]["models"] = {
                "llm": {"model": "x", "url": served.url, "limit": 1} | entry
            }
        ask_in_stages("model", "animals", "llm")

    ready_to_train(here, encoder)
    run()
    run(key_variable="NOT_SET")
    for variable in ("OTHER_KEY", "OPENAI_API_KEY"):
        with pytest.raises(UserError, match=f"NUMBENCH_KEYS={variable}=http://127.0.0.1"):
            run(key_variable=variable)
    assert served.keys == {"Bearer none"} and "secret" not in "".join(served.headers)
    monkeypatch.setenv("NUMBENCH_KEYS", f"OTHER_KEY={served.url}")
    with pytest.raises(UserError, match="only you can allow"):
        run(key_variable="OPENAI_API_KEY")
    run(key_variable="OTHER_KEY")
    assert served.keys == {"Bearer none", "Bearer other-token"}
