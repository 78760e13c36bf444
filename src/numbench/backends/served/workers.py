"""Run requests in threads, so that a failure or Ctrl-C loses no reply and nothing hangs."""

import signal
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Generic, Literal, TypeVar

from numbench.io.errors import say

Asked = TypeVar("Asked")
Answer = TypeVar("Answer")
Notice = Literal["worker ended", "interrupted"]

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
        self._done: SimpleQueue[tuple[Asked, Answer] | Notice] = SimpleQueue()
        self._failures: list[Exception] = []
        self._running = min(count, len(asked))
        self._is_interrupted = False

    def results(self) -> Generator[tuple[Asked, Answer], None, None]:
        """Yield each request with its answer, as they come.

        After a failure or an interrupt no request begins, and those under way are yielded first.
        """
        with self._putting_off_ctrl_c():
            try:
                for _ in range(self._running):
                    threading.Thread(target=self._work, daemon=True).start()
                while self._running and not self._is_interrupted:
                    try:
                        yield from self._next_result(_LONGEST_SILENCE)
                    except Empty:
                        say(f"No reply has come for {_LONGEST_SILENCE} seconds. Still waiting.")
                if self._is_interrupted:
                    self._stop.set()
                    say(f"Stopping. The replies that come within {_GRACE} seconds are kept too.")
                    yield from self._last_results()
            except GeneratorExit:
                self._stop.set()
                list(self._last_results())
                raise
            finally:
                self._stop.set()
        if self._failures:
            raise self._failures[0]

    @contextmanager
    def _putting_off_ctrl_c(self) -> Iterator[None]:
        """Raise a first Ctrl-C only at the end: at once, it could drop a reply that is in hand."""

        def note_interrupt(_number: int, _frame: object) -> None:
            signal.signal(signal.SIGINT, signal.default_int_handler)
            self._is_interrupted = True
            self._done.put("interrupted")  # Ends the wait for a result.

        is_main_thread = threading.current_thread() is threading.main_thread()
        if not is_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
            yield  # The program that calls us deals with Ctrl-C.
            return
        signal.signal(signal.SIGINT, note_interrupt)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, signal.default_int_handler)
            if self._is_interrupted:
                raise KeyboardInterrupt

    def _last_results(self) -> Generator[tuple[Asked, Answer], None, None]:
        deadline = time.monotonic() + _GRACE
        with suppress(Empty):
            while self._running:
                yield from self._next_result(max(deadline - time.monotonic(), 0))

    def _next_result(self, timeout: float) -> list[tuple[Asked, Answer]]:
        """Wait for one result, and return it in a list. The list is empty if a notice came."""
        entry = self._done.get(timeout=timeout)
        if entry == "worker ended":
            self._running -= 1
        return [entry] if isinstance(entry, tuple) else []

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
            self._done.put("worker ended")
