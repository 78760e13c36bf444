"""Run requests in threads, so that a failure or Ctrl-C loses no reply and nothing hangs."""

import threading
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Generic, TypeVar

from numbench.io.errors import say

Asked = TypeVar("Asked")
Answer = TypeVar("Answer")

_GRACE = 3  # Seconds that requests under way get after an interrupt.
_LONGEST_SILENCE = 120


class Workers(Generic[Asked, Answer]):
    """Threads that send requests. They are daemons, so that Python does not wait at exit."""

    def __init__(
        self, send: Callable[[Asked, threading.Event], Answer], asked: Sequence[Asked], count: int
    ) -> None:
        self._send, self._stop = send, threading.Event()
        self._waiting: SimpleQueue[Asked] = SimpleQueue()
        for each in asked:
            self._waiting.put(each)
        # A worker's last entry is None.
        self._done: SimpleQueue[tuple[Asked, Answer] | None] = SimpleQueue()
        self._failures: list[Exception] = []
        self._running = min(count, len(asked))

    def results(self) -> Generator[tuple[Asked, Answer], None, None]:
        """Yield each request with its answer, as they come.

        After a failure or an interrupt no request begins, and those under way are yielded first.
        """
        threads = [threading.Thread(target=self._work, daemon=True) for _ in range(self._running)]
        try:
            for thread in threads:
                thread.start()
            while self._running:
                try:
                    yield from self._next_result(_LONGEST_SILENCE)
                except Empty:
                    say(f"No reply has come for {_LONGEST_SILENCE} seconds. Still waiting.")
        except KeyboardInterrupt:
            say(f"Stopping. The replies that come within {_GRACE} seconds are kept too.")
            yield from self._last_results()
            raise
        except GeneratorExit:
            list(self._last_results())
            raise
        finally:
            self._stop.set()
        if self._failures:
            raise self._failures[0]

    def _last_results(self) -> Generator[tuple[Asked, Answer], None, None]:
        self._stop.set()
        deadline = time.monotonic() + _GRACE
        with suppress(Empty):
            while self._running:
                yield from self._next_result(max(deadline - time.monotonic(), 0))

    def _next_result(self, timeout: float) -> list[tuple[Asked, Answer]]:
        """Wait for one result, and return it in a list. The list is empty if a worker ended."""
        if (result := self._done.get(timeout=timeout)) is not None:
            return [result]
        self._running -= 1
        return []

    def _work(self) -> None:
        try:
            with suppress(Empty):
                while not self._stop.is_set():
                    asked = self._waiting.get_nowait()
                    self._done.put((asked, self._send(asked, self._stop)))
        except Exception as failure:
            self._failures.append(failure)
            self._stop.set()
        finally:
            self._done.put(None)
