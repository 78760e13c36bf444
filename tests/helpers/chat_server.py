"""A small server of OpenAI's chat API on loopback, whose replies and faults a test decides."""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from helpers.support import ANIMALS, write_csv
from numbench.tasks.gap_prompt import read_reply
from numbench.tasks.prompt import Reply


def completion(content, finish_reason="stop", snapshot="llm", **fields):
    message = {"role": "assistant", "content": content, **fields}
    choice = {"index": 0, "message": message, "finish_reason": finish_reason}
    return 200, {"model": snapshot, "choices": [choice]}


def without_message(finish_reason):
    """As Gemini answers when a filter or thinking has left no text."""
    return 200, {"choices": [{"index": 0, "finish_reason": finish_reason}]}


def failure(status, message="no", code=None):
    return status, {"error": {"message": message, "code": code}}


def failure_inside_200(code, message="Provider returned error"):
    """As OpenRouter answers when the model fails after the request was accepted."""
    return 200, {"error": {"message": message, "code": code}}


def room_of(request):
    return request.get("max_tokens") or request["max_completion_tokens"]


def sum_in(request):
    """The answer to a question of `write_sums`."""
    return sum(map(int, re.findall("[0-9]+", prompt_of(request))[-2:]))


def write_sums(name, count=20, start=0):
    """Write a file of questions whose answers are `start` and the numbers after it."""
    rows = [(f"What is {x} + 0?", x) for x in range(start, start + count)]
    write_csv(name, [("question", "answer"), *rows])


def prompt_of(request):
    return request["messages"][-1]["content"]


def guesses_in(question, text, is_cut_short):
    values, faults = read_reply(question, Reply(text, "cut_short" if is_cut_short else "finished"))
    return SimpleNamespace(values=values, faults=faults)


def knows_animals(request):
    animal = re.search("|".join(ANIMALS), prompt_of(request))
    return completion(f"1. {ANIMALS[animal[0]]}\n2. 99" if animal else "two\nthree")


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.keys.add(self.headers["Authorization"])
        self.server.headers.append(str(self.headers))
        status, body, *headers = self.server.reply(request)
        content = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        for name, value in (headers[0] if headers else {"retry-after-ms": "1"}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@contextmanager
def chat_server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.keys, server.reply = [], set(), knows_animals
        server.headers = []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
