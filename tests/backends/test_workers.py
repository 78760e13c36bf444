"""The threads that send requests: wherever Ctrl-C falls, no reply that has come is lost."""

import signal
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue

import pytest

from numbench.backends.served import workers
from numbench.backends.served.workers import Workers


@pytest.fixture(autouse=True)
def usual_ctrl_c():
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)  # It may be ignored here.
    yield
    left = signal.signal(signal.SIGINT, inherited)
    assert left is signal.default_int_handler


def squares(sent):
    """Return the results of nine requests. Those after the third end only once told to stop."""

    def send(number, stop):
        sent.append(number)
        if number >= 3:
            stop.wait(20)
        return number**2

    return Workers(send, range(9), count=1).results()


def test_ctrl_c_while_a_reply_is_being_stored_loses_none():
    sent, kept = [], {}
    with pytest.raises(KeyboardInterrupt):
        for number, square in squares(sent):
            if number == 1:
                signal.raise_signal(signal.SIGINT)
            kept[number] = square
    assert kept == {number: number**2 for number in sent} and len(sent) <= 4


def test_ctrl_c_just_as_a_reply_leaves_the_queue_loses_none(monkeypatch):
    class Interrupted(SimpleQueue):
        def get(self, timeout):
            entry = super().get(timeout=timeout)
            if entry == (1, 1):
                signal.raise_signal(signal.SIGINT)
            return entry

    monkeypatch.setattr(workers, "SimpleQueue", Interrupted)
    sent, kept = [], {}
    with pytest.raises(KeyboardInterrupt):
        kept.update(squares(sent))
    assert kept == {number: number**2 for number in sent} and len(sent) <= 4


def test_a_second_ctrl_c_does_not_wait():
    results = squares([])
    next(results)
    signal.raise_signal(signal.SIGINT)
    with pytest.raises(KeyboardInterrupt):
        signal.raise_signal(signal.SIGINT)
    with pytest.raises(KeyboardInterrupt):  # Nor is the first forgotten if the reader leaves.
        results.close()


def test_a_program_keeps_its_own_handler_and_can_ask_from_any_thread():
    def doubles():
        return Workers(lambda number, _: 2 * number, [1, 2], count=2).results()

    with ThreadPoolExecutor() as pool:
        assert pool.submit(dict, doubles()).result() == {1: 2, 2: 4}
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    assert [signal.getsignal(signal.SIGINT) for _ in doubles()] == [signal.SIG_IGN] * 2
    assert signal.signal(signal.SIGINT, signal.default_int_handler) is signal.SIG_IGN
