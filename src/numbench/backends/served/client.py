"""Requests that can cost money: each is made once, and a failure is never taken for an answer."""

import hashlib
import json
import os
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import openai

from numbench.backends.protocol import Ranking
from numbench.backends.served.prompt import prompt_for, read_reply
from numbench.config.evaluated import ModelEntry
from numbench.io.cache import cache_folder
from numbench.io.errors import UserError, say
from numbench.io.files import read_json, write_json
from numbench.tasks.question import Question

Reply = dict[str, Any]
_NO_KEY = "none"  # The client insists on a key, and a local server needs none.
_SHORTEST_SECRET = 8  # A shorter key is a dummy such as `1`, which a reply may well hold.
_TIMEOUT = openai.Timeout(600, connect=10)


class ServedBackend:
    """Asks one question a request, several at once, and keeps every reply."""

    def __init__(self, entry: ModelEntry) -> None:
        self._entry, self._url = entry, str(entry.url).rstrip("/")
        self._key = os.environ.get(entry.key_variable, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise UserError(f"{entry.key_variable} holds a character that no key has. Set it anew.")
        self._client = openai.OpenAI(
            base_url=self._url,
            api_key=self._key or _NO_KEY,
            max_retries=entry.retries,
            timeout=_TIMEOUT,
        )
        self._asked_for = {"temperature": 0, "max_tokens": entry.max_tokens}
        self._accepted: dict[str, Any] = dict(self._asked_for)
        self._lock = threading.Lock()

    def rank(self, questions: Sequence[Question]) -> Iterator[Ranking]:
        """On a failure or an interrupt, requests under way are finished and kept. No more begin."""
        failures: list[Exception] = []

        def reply_to(prompt: str) -> Reply:
            if failures:
                raise failures[0]
            try:
                return self._cached_reply(prompt)
            except (UserError, OSError) as failure:
                failures.append(failure)
                raise

        prompts = list(map(prompt_for, questions))
        pool = ThreadPoolExecutor(self._entry.concurrency)
        try:
            replies = {prompt: pool.submit(reply_to, prompt) for prompt in dict.fromkeys(prompts)}
            for question, prompt in zip(questions, prompts, strict=True):
                reply = replies[prompt].result()
                yield read_reply(question, reply["content"], reply["finish_reason"] == "length")
        finally:
            pool.shutdown(cancel_futures=True)

    def _cached_reply(self, prompt: str) -> Reply:
        request = [self._url, self._entry.model, self._entry.revision, prompt, self._asked_for]
        digest = hashlib.sha256(json.dumps(request).encode()).hexdigest()
        file = cache_folder("replies") / digest[:2] / f"{digest}.json"
        if not file.is_file():
            file.parent.mkdir(parents=True, exist_ok=True)  # If that fails, nothing is paid for.
            write_json(file, self._request(prompt))
        return read_json(file)

    def _request(self, prompt: str) -> Reply:
        options = dict(self._accepted)
        try:
            completion = self._client.chat.completions.create(
                model=self._entry.model, messages=[{"role": "user", "content": prompt}], **options
            )
        except openai.APIStatusError as error:
            if error.status_code == 400 and self._give_up_option(options, error.message):
                return self._request(prompt)
            raise self._failure(self._explain(error)) from None
        except openai.APIConnectionError as error:
            cause = error.__cause__ or error
            raise self._failure(f"does not answer ({cause}). Start it, or check the URL") from None
        except json.JSONDecodeError:
            completion = None
        choice = next(iter(getattr(completion, "choices", None) or []), None)
        content = getattr(getattr(choice, "message", None), "content", False)
        if choice is None or choice.finish_reason == "error" or not isinstance(content, str | None):
            raise self._failure("sent no chat completion. Check the URL, which often ends in /v1")
        return {"content": self._without_key(content or ""), "finish_reason": choice.finish_reason}

    def _give_up_option(self, sent: dict[str, Any], complaint: str) -> bool:
        """Reasoning models take no temperature, and have another name for `max_tokens`."""
        with self._lock:
            if "max_tokens" in sent and "max_completion_tokens" in complaint:
                self._accepted.pop("max_tokens", None)
                self._accepted["max_completion_tokens"] = self._entry.max_tokens
                return True
            if "temperature" in sent and "temperature" in complaint:
                if self._accepted.pop("temperature", None) is not None:
                    say("The server does not allow temperature 0, so its replies can vary.")
                return True
        return False

    def _explain(self, error: openai.APIStatusError) -> str:
        status, body = error.status_code, error.body
        said = body.get("message", body) if isinstance(body, dict) else body
        if status in (401, 403):
            mend = f"Put a valid key in {self._entry.key_variable}"
        elif status == 404:
            mend = "Check the model's name and the URL, which often ends in /v1"
        elif status == 429 or status >= 500:
            mend = f"It was tried {self._entry.retries + 1} times. Wait, or lower the concurrency"
        else:
            mend = "Check the model's name, the window and the most tokens of a reply"
        return f"answered {status} ({' '.join(self._without_key(str(said)).split())[:300]}). {mend}"

    def _failure(self, what: str) -> UserError:
        return UserError(
            f"the server at {self._url} {self._without_key(what)}. "
            "The replies so far are kept, and the next run goes on from them."
        )

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "[the key]") if len(self._key) >= _SHORTEST_SECRET else text
