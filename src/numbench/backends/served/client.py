"""A client of OpenAI's chat API, which gives a prompt's reply or raises a UserError."""

import json
import threading
from typing import Any, cast

import openai

from numbench.backends.served.completions import REFUSED, ending_of, is_filtered, text_of
from numbench.backends.served.credentials import GRANTS, is_openai, origin_of, read_key
from numbench.config.evaluated import ModelEntry
from numbench.io.errors import UserError, say
from numbench.tasks.prompt import Prompt, Reply

_NO_KEY = "none"  # The client insists on a key, and a local server needs none.
_SHORTEST_SECRET = 8  # A shorter key is a dummy such as `1`, which a reply may well hold.
_TIMEOUT = openai.Timeout(600, connect=10)
_RATE_LIMIT_WAITS = (4, 8, 16, 32, 60)  # Seconds. Most limits are of requests a minute.


class ChatClient:
    """Sends one prompt a request. Several threads can share it."""

    def __init__(self, entry: ModelEntry, key_variable: str | None) -> None:
        """Connect with the key in `key_variable`, which the user has given to this server."""
        self._entry, self.url = entry, str(entry.url).rstrip("/")
        self._key_variable, self._key = key_variable, read_key(key_variable)
        hooks: dict[str, list[Any]] = {
            "request": [self._keep_own_headers],
            "response": [_leave_unhinted_limit],
        }
        self._client = openai.OpenAI(
            base_url=self.url,
            api_key=self._key or _NO_KEY,
            max_retries=entry.retries,
            timeout=_TIMEOUT,
            # A redirect would take the headers and the user's text to a host that nobody named.
            http_client=openai.DefaultHttpxClient(follow_redirects=False, event_hooks=hooks),
        )
        self.options = {"temperature": 0, "max_tokens": entry.max_tokens}
        self._accepted: dict[str, Any] = dict(self.options)
        self._lock = threading.Lock()
        self._replies = 0

    def generate(self, prompt: Prompt, stop: threading.Event | None = None) -> Reply:
        """The reply to a prompt. Setting `stop` ends a wait for a rate limit, as a failure."""
        stop, waits = stop or threading.Event(), 0
        while True:
            options, replies_before = dict(self._accepted), self._replies
            try:
                reply = self._request(prompt, options)
            except openai.APIStatusError as error:
                if is_filtered(error.status_code, error.body):
                    return REFUSED
                if error.status_code == 400 and self._give_up_option(options, error.message):
                    continue
                if error.status_code != 429 or error.code == "insufficient_quota":
                    raise self._failure(self._explain(error)) from None
                may_wait = waits < self._entry.retries and not _has_wait_hint(error.response)
                if may_wait:
                    _wait_for_limit(waits, stop)
                # While other requests get through, this one has only lost its turn.
                others_passed = self._entry.retries > 0 and self._replies > replies_before
                if stop.is_set() or not (may_wait or others_passed):
                    raise self._failure(self._explain(error)) from None
                waits = 0 if others_passed else waits + 1
            else:
                with self._lock:
                    self._replies += 1
                return reply

    def _request(self, prompt: Prompt, options: dict[str, Any]) -> Reply:
        try:
            completion = self._client.chat.completions.create(
                model=self._entry.model, messages=cast(Any, prompt.as_turns()), **options
            )
        except openai.APIConnectionError as error:
            cause = error.__cause__ or error
            raise self._failure(f"does not answer ({cause}). Start it, or check the URL") from None
        except json.JSONDecodeError:
            completion = None
        choice = next(iter(getattr(completion, "choices", None) or []), None)
        message, reason = getattr(choice, "message", None), getattr(choice, "finish_reason", None)
        text = text_of(getattr(message, "content", False))
        ending = ending_of(reason, text or "")
        if ending == "refused" or (ending and getattr(message, "refusal", None)):
            return REFUSED
        if text is None:
            raise self._failure("sent no chat completion. Check the URL, which often ends in /v1")
        if ending is None:
            raise self._failure(
                f"did not finish a reply (its finish_reason is {str(reason)[:40]!r}). See its log"
            )
        return Reply(self._without_key(text), ending)

    def _keep_own_headers(self, request: Any) -> None:
        """Send another host than OpenAI's none of the headers that come from the environment."""
        if not is_openai(str(request.url)):
            request.headers.clear()
            request.headers.update(
                {
                    "Host": request.url.netloc.decode("ascii"),
                    "User-Agent": "numbench",
                    "Accept": "application/json",
                    "Content-Type": "application/json",
                    "Content-Length": str(len(request.content)),
                    "Authorization": f"Bearer {self._key or _NO_KEY}",
                }
            )

    def _give_up_option(self, sent: dict[str, Any], complaint: str) -> bool:
        """Reasoning models take no temperature, and have another name for `max_tokens`."""
        with self._lock:
            if "max_tokens" in sent and "max_completion_tokens" in complaint:
                self._accepted.pop("max_tokens", None)
                self._accepted["max_completion_tokens"] = self._entry.max_tokens
                return True
            if "temperature" in sent and "temperature" in complaint:
                if self._accepted.pop("temperature", None) is not None:
                    say(
                        "The server does not allow temperature 0, so its replies can vary, and a "
                        "stopped run may go on only if it has a revision."
                    )
                return True
        return False

    def _explain(self, error: openai.APIStatusError) -> str:
        status, body = error.status_code, error.body
        said = body.get("message", body) if isinstance(body, dict) else body
        if status in (401, 403) and self._key_variable:
            mend = f"Put a valid key in {self._key_variable}"
        elif status in (401, 403):
            mend = (
                "It was sent no key. Name the variable that holds its key, with --key-variable or "
                f"by setting {GRANTS}=VARIABLE={origin_of(self.url)}"
            )
        elif status < 400:
            said = f"a redirect to {error.response.headers.get('location')}"
            mend = "Redirects are not followed. If you trust that address, make it the URL"
        elif status == 404:
            mend = "Check the model's name and the URL, which often ends in /v1"
        elif error.code == "insufficient_quota":
            mend = "Check the account's credit"
        elif status == 429 or status >= 500:
            mend = f"It was tried {self._entry.retries + 1} times. Wait, or lower the concurrency"
        else:
            mend = "Check the model's name, the window and the most tokens of a reply"
        printable = "".join(x if x.isprintable() else " " for x in self._without_key(str(said)))
        return f"answered {status} ({' '.join(printable.split())[:300]}). {mend}"

    def _failure(self, what: str) -> UserError:
        return UserError(
            f"the server at {self.url} {self._without_key(what)}. "
            "The replies so far are kept, and the same command goes on from them."
        )

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "[the key]") if len(self._key) >= _SHORTEST_SECRET else text


def _has_wait_hint(response: Any) -> bool:
    hint = response.headers.get("retry-after-ms") or response.headers.get("retry-after") or ""
    return bool(hint.strip("0. "))


def _leave_unhinted_limit(response: Any) -> None:
    """Keep the library from retrying a 429 that names no wait: it would give up within seconds."""
    if response.status_code == 429 and not _has_wait_hint(response):
        response.headers["x-should-retry"] = "false"


def _wait_for_limit(earlier_waits: int, stop: threading.Event) -> None:
    seconds = _RATE_LIMIT_WAITS[min(earlier_waits, len(_RATE_LIMIT_WAITS) - 1)]
    if seconds > 10:
        say(f"The server limits the rate of requests. Waiting {seconds} seconds.")
    _pause(seconds, stop)


def _pause(seconds: float, stop: threading.Event) -> None:
    stop.wait(seconds)
