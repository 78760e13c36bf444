"""A client of OpenAI's chat API, which gives a prompt's completion or raises a UserError."""

import json
import threading
import time
from typing import Any, cast

import openai

from numbench.backends.served.completions import Completion, first_choice, read_choice, read_usage
from numbench.backends.served.credentials import GRANTS, is_openai, origin_of, read_key
from numbench.backends.served.faults import ErrorResponse, Fault
from numbench.config.evaluated import ModelEntry
from numbench.io.errors import UserError, say
from numbench.io.usage import Usage
from numbench.tasks.prompt import Prompt

_NO_KEY = "none"  # The client insists on a key, and a local server needs none.
_SHORTEST_SECRET = 8  # A shorter key is a dummy such as `1`, which a reply may well hold.
_LEAST_TIMEOUT, _TIMEOUT_PER_TOKEN = 600, 0.3  # Seconds.
_LONGEST_WAIT = 3600  # Seconds. A longer one is for a day's quota.
_LONGEST_SILENT_WAIT = 10


class TooLarge(UserError):
    """The server refused a request for its length. `complaint` is the server's message."""

    def __init__(self, message: str, complaint: str) -> None:
        super().__init__(message)
        self.complaint = complaint


class ChatClient:
    """A chat client that sends one prompt in each request. Several threads can share it."""

    def __init__(self, entry: ModelEntry, key_variable: str | None) -> None:
        """Connect with the key in `key_variable`, which the user has given to this server."""
        self._entry, self.url = entry, str(entry.url).rstrip("/")
        self._key_variable, self._key = key_variable, read_key(key_variable)
        if self._without_key(fields := json.dumps(entry.request)) != fields:
            raise UserError("`request` holds the key, and is stored with the results. Take it out.")
        self._client = openai.OpenAI(
            base_url=self.url,
            api_key=self._key or _NO_KEY,
            max_retries=0,  # Its own retries see no error inside a 200, and make no long wait.
            # A redirect would take the headers and the user's text to a host that nobody named.
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False, event_hooks={"request": [self._keep_own_headers]}
            ),
        )
        self._room_option, self._takes_temperature = "max_tokens", True
        self._lock = threading.Lock()
        self._replies = 0
        self._announced_until = 0.0

    def complete(self, prompt: Prompt, room: int, stop: threading.Event) -> Completion:
        """Get a reply of up to `room` tokens. Setting `stop` ends any wait, as a failure."""
        waits = 0
        while True:
            replies_before = self._replies
            try:
                completion = self._complete_once(prompt, room)
            except Fault as fault:
                if not fault.may_pass:
                    raise self._failure_of(fault) from None
                may_wait = waits < self._entry.retries
                if may_wait:
                    self._wait(fault, fault.seconds_to_wait(waits), stop)
                # While other requests get through a rate limit, this one has only lost its turn.
                others_passed = self._entry.retries > 0 and self._replies > replies_before
                lost_its_turn = fault.status == 429 and others_passed
                if stop.is_set() or not (may_wait or lost_its_turn):
                    raise self._failure_of(fault) from None
                waits = 0 if lost_its_turn else waits + 1
            else:
                with self._lock:
                    self._replies += 1
                return completion

    def _complete_once(self, prompt: Prompt, room: int) -> Completion:
        """Send a request without the options that the server refuses, and read its response."""
        options = {self._room_option: room}
        has_own_temperature = "temperature" in self._entry.request
        if self._takes_temperature and not has_own_temperature:
            options["temperature"] = 0
        started = time.monotonic()
        try:
            completion = self._request(prompt, room, options)
        except ErrorResponse as error:
            if error.is_filtered:
                completion = Completion("", "refused", room, spent=Usage(0, 0, 0))
            elif error.is_out_of_tokens:
                completion = Completion("", "cut_short", room, "max_tokens")
            elif error.status == 400 and self._give_up_option(options, str(error)):
                return self._complete_once(prompt, room)
            else:
                raise
        return completion._replace(
            temperature_refused=not (has_own_temperature or "temperature" in options),
            spent=completion.usage._replace(seconds=time.monotonic() - started),
        )

    def _request(self, prompt: Prompt, room: int, options: dict[str, Any]) -> Completion:
        response = self._post(prompt, room, options)
        body = _json_object(response)
        choice = first_choice(body)
        error = body.get("error") or choice.get("error")
        if error or response.status_code != 200:
            raise ErrorResponse(
                response.status_code, error or body or response.text, response.headers
            )
        if "choices" not in body:
            raise self._failure("sent no chat completion. Check the URL, which often ends in /v1")
        if not choice:
            raise Fault("sent no chat completion, but an empty list", response.headers)
        if (completion := read_choice(choice, room)) is None:
            reason = str(choice.get("finish_reason"))[:40]
            raise Fault(
                f"did not finish a reply (its finish_reason is {reason!r}). See its log",
                response.headers,
            )
        snapshot = self._without_key(str(body.get("model") or "")) or None
        text = self._without_key(completion.text)
        return completion._replace(text=text, snapshot=snapshot, spent=read_usage(body))

    def _post(self, prompt: Prompt, room: int, options: dict[str, Any]) -> Any:
        """Return the HTTP response, whatever its status."""
        try:
            return self._client.chat.completions.with_raw_response.create(
                model=self._entry.model,
                messages=cast(Any, prompt.as_turns()),
                timeout=openai.Timeout(max(_LEAST_TIMEOUT, _TIMEOUT_PER_TOKEN * room), connect=10),
                extra_body=self._entry.request or None,
                **options,
            ).http_response
        except openai.APIStatusError as error:
            return error.response
        except openai.APIConnectionError as error:
            cause = error.__cause__ or error
            raise Fault(f"does not answer ({cause}). Start it, or check the URL") from None

    def _keep_own_headers(self, request: Any) -> None:
        """Drop the headers that come from the environment, unless the host is OpenAI's."""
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
                    "X-Stainless-Raw-Response": "true",  # The client reads this back.
                }
            )

    def _give_up_option(self, sent: dict[str, Any], complaint: str) -> bool:
        """Stop sending an option that the server refused, and return whether there was one.

        Reasoning models take no temperature, and have another name for `max_tokens`.
        """
        with self._lock:
            if "max_tokens" in sent and "max_completion_tokens" in complaint:
                self._room_option = "max_completion_tokens"
                return True
            if "temperature" in sent and "temperature" in complaint:
                if self._takes_temperature:
                    say("The server does not allow temperature 0, so its replies can vary.")
                self._takes_temperature = False
                return True
        return False

    def _wait(self, fault: Fault, seconds: float, stop: threading.Event) -> None:
        if seconds > _LONGEST_WAIT:
            raise self._failure(f"asks for a wait of {seconds / 3600:.1f} hours. Run again then")
        with self._lock:
            # The requests that fail together get one message.
            if seconds > _LONGEST_SILENT_WAIT and time.monotonic() > self._announced_until:
                self._announced_until = time.monotonic() + seconds / 2
                why = "limits the rate of requests" if fault.status == 429 else "is not available"
                say(f"The server {why}. Waiting {seconds:.0f} seconds.")
        _pause(seconds, stop)

    def _failure_of(self, fault: Fault) -> UserError:
        if not isinstance(fault, ErrorResponse):
            return self._failure(str(fault))
        failure = self._failure(self._explain(fault))
        return TooLarge(str(failure), str(fault)) if fault.is_too_large else failure

    def _explain(self, error: ErrorResponse) -> str:
        status, said = error.status, str(error)
        if status in (401, 403) and self._key_variable:
            mend = f"Put a valid key in {self._key_variable}"
        elif status in (401, 403):
            mend = (
                "It was sent no key. Name the variable that holds its key, with --key-variable or "
                f"by setting {GRANTS}=VARIABLE={origin_of(self.url)}"
            )
        elif 300 <= status < 400:
            said = f"a redirect to {error.location}"
            mend = "Redirects are not followed. If you trust that address, make it the URL"
        elif status == 404:
            mend = "Check the model's name and the URL, which often ends in /v1"
        elif error.is_out_of_credit:
            mend = "Check the account's credit"
        elif error.may_pass:
            mend = f"It was tried {self._entry.retries + 1} times. Wait, or lower the concurrency"
        elif self._entry.request:
            mend = "Check that it takes the fields of --request, and that the prompt fits"
        else:
            mend = "Check the model's name, and that the prompt fits: see --shots and --window"
        printable = "".join(x if x.isprintable() else " " for x in self._without_key(said))
        return f"answered {status} ({' '.join(printable.split())[:300]}). {mend}"

    def _failure(self, what: str) -> UserError:
        return UserError(
            f"the server at {self.url} {self._without_key(what)}. "
            "The replies so far are kept, and the same command goes on from them."
        )

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "[the key]") if len(self._key) >= _SHORTEST_SECRET else text


def _json_object(response: Any) -> dict[str, Any]:
    """Return a response's body if it is a JSON object, and else an empty dict."""
    try:
        body = response.json()
    except ValueError:
        return {}
    if isinstance(body, list) and body:  # Gemini puts an error in a list.
        body = body[0]
    return body if isinstance(body, dict) else {}


def _pause(seconds: float, stop: threading.Event) -> None:
    stop.wait(seconds)
