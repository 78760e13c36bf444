"""Import libraries once, and fork a process for each stage that a client asks for.

The server ends with its owner, the `numbench run` or `dvc repro` whose stages it serves. It keeps
none of numbench's modules, so each fork imports the code as it is on disk.

A client sends one request, with its standard streams. It gets the fork's id, and later its exit
status. If the server hangs up before the id, nothing has run, and the client runs the stage itself.
"""

import atexit
import ctypes
import gc
import importlib
import io
import json
import os
import runpy
import select
import signal
import socket
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from numbench.pipeline.forks import folders, libraries

_OWNER_CHECK_SECONDS = 0.1
_LONGEST_REQUEST = 1 << 17
_inherited: list[str] = []  # In a fork, the libraries' modules that it has from the server.


class Request(NamedTuple):
    """A stage to run, and the client that stands in for it."""

    connection: socket.socket
    streams: list[int]
    command: list[str]
    stage: str
    libraries: list[str]


class Server:
    """Forks stages until its owner ends or its socket is removed, and then waits for them."""

    def __init__(self, folder: Path, lock: int, listener: int, owner: int, started: str) -> None:
        self.folder, self.lock = folder, lock
        self.listener = socket.socket(fileno=listener)
        self.owner, self.owner_started = owner, started
        self.forks: dict[int, socket.socket] = {}  # Each with the connection to its client.
        self.file_dates: dict[str, int | None] = {}
        self.is_serving = True
        self.can_import = True
        # A fork that ends wakes the loop through this pair.
        self.woken, self.waker = socket.socketpair()
        self.waker.setblocking(False)

    def serve(self) -> Request:
        """Serve until the end, and exit. This returns only in a fork, with what it is to run."""
        signal.set_wakeup_fd(self.waker.fileno())
        signal.signal(signal.SIGCHLD, lambda *_: None)
        # Whoever sends this to every process, as Slurm does, leaves the stages time to save.
        on_sigterm = signal.signal(signal.SIGTERM, lambda *_: self._stop_serving())
        while self.is_serving or self.forks:
            if self._wait() and (request := self._accept()):
                if pid := os.fork():
                    self._adopt(pid, request)
                else:
                    signal.signal(signal.SIGTERM, on_sigterm)
                    self._let_go()
                    return request
            self._report_ended()
            self._watch_owner()
            if not self.is_serving:
                self.listener.close()  # Clients that are still queued run their stages themselves.
        os._exit(0)

    def _wait(self) -> bool:
        """Wait a moment for something to happen. Return whether a new client is there."""
        watched = [self.woken, *self.forks.values(), *([self.listener] if self.is_serving else [])]
        ready = select.select(watched, [], [], _OWNER_CHECK_SECONDS)[0]
        if self.woken in ready:
            self.woken.recv(4096)
        for pid, connection in self.forks.items():
            if connection in ready:  # A client says nothing more, so it has been killed.
                _signal_fork(pid, signal.SIGKILL)
        return self.listener in ready

    def _accept(self) -> Request | None:
        """Take a request and import its libraries, or hang up if a fork would not be right."""
        connection, _ = self.listener.accept()
        streams: list[int] = []
        with suppress(OSError, ValueError):
            message, streams, _, _ = socket.recv_fds(connection, _LONGEST_REQUEST, 3)
            request = Request(connection, streams, **json.loads(message))
            if self._import(request.libraries) and self.is_serving and request.command:
                return request
        _close(streams)
        connection.close()
        return None

    def _import(self, names: list[str]) -> bool:
        """Import modules, and return whether all that is imported is still as it is on disk."""
        if any(_date(file) != date for file, date in self.file_dates.items()):
            self._stop_serving()  # The next stage starts a new server.
            return False
        if self.can_import and not sys.modules.keys() >= set(names):
            try:
                libraries.import_libraries(names)
            except BaseException:  # Each stage then meets the error itself, in its own log.
                self.can_import = False
            files = (vars(module).get("__file__") for module in _modules())
            self.file_dates = {file: _date(file) for file in files if file} | self.file_dates
            gc.freeze()  # A collection in a fork would copy every page that holds these objects.
        return self.can_import

    def _adopt(self, pid: int, request: Request) -> None:
        _close(request.streams)
        self.forks[pid] = request.connection

    def _let_go(self) -> None:
        """In a fork, drop all that belongs to the server."""
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for each in (self.listener, self.woken, self.waker, *self.forks.values()):
            each.close()
        os.close(self.lock)

    def _report_ended(self) -> None:
        for pid in list(self.forks):
            ended, status = os.waitpid(pid, os.WNOHANG)
            if ended:
                with self.forks.pop(pid) as connection, suppress(OSError):
                    _send(connection, status=os.waitstatus_to_exitcode(status))

    def _watch_owner(self) -> None:
        """Stop serving if the socket has gone, and stop the stages too if the owner has."""
        if not Path(folders.address_in(self.lock)).exists():
            self.is_serving = False
        if self.owner and folders.start_time(self.owner) != self.owner_started:
            self.owner = 0
            self._stop_serving()
            for pid in self.forks:
                _signal_fork(pid, signal.SIGTERM)  # Training saves a checkpoint.

    def _stop_serving(self) -> None:
        if self.is_serving:  # Later, the folder's name can be that of a new server.
            self.is_serving = False
            folders.remove(self.folder)


def become_stage(request: Request) -> None:
    """Make this fork what `python SCRIPT ARGUMENT...` would have been, had the client run that."""
    os.setpgid(0, 0)  # So that a signal reaches the stage's own processes, and no other stage.
    for number, stream in enumerate(request.streams):
        os.dup2(stream, number)
    _close(request.streams)
    sys.stdin = sys.__stdin__ = _reopen(sys.stdin, "r")  # type: ignore[misc]
    sys.stdout = sys.__stdout__ = _reopen(sys.stdout, "w")  # type: ignore[misc]
    sys.stderr = sys.__stderr__ = _reopen(sys.stderr, "w")  # type: ignore[misc]
    os.environ["DVC_STAGE"] = request.stage
    sys.argv, sys.orig_argv = request.command, [sys.executable, *request.command]
    with request.connection:
        _send(request.connection, pid=os.getpid())
    if libraries.cuda_was_started():
        os.execv(sys.executable, sys.orig_argv)
    libraries.reseed()
    importlib.invalidate_caches()
    _skip_teardown_of_libraries()
    gc.enable()


def _reopen(stream: Any, mode: str) -> io.TextIOWrapper:
    """Open a standard stream anew: the old one remembers what kind of file it was opened on."""
    number = stream.fileno()
    is_unbuffered = mode == "w" and stream.write_through  # With PYTHONUNBUFFERED.
    return io.TextIOWrapper(
        open(number, f"{mode}b", buffering=0 if is_unbuffered else -1, closefd=False),
        stream.encoding,
        stream.errors,
        line_buffering=number == 2 or os.isatty(number),
        write_through=is_unbuffered,
    )


def _skip_teardown_of_libraries() -> None:
    """Have this fork exit as Python does, but without taking apart what the server imported.

    That would copy most of the server's memory only to free it. The stage's own modules are still
    finalised, and all exit handlers of Python, and those of C that the stage adds, still run.
    """
    libc = ctypes.CDLL(None)
    if hasattr(libc, "on_exit"):  # The last handler that is added runs first.
        libc.on_exit(libc._exit, None)
    built_in = {"__main__", *sys.stdlib_module_names}
    _inherited.extend(name for name in sys.modules if name.partition(".")[0] not in built_in)


def _hide_inherited_modules() -> None:
    """Keep the server's modules alive, and out of reach of Python's finalisation."""
    modules = [sys.modules.pop(name, None) for name in _inherited]
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(modules))
    ctypes.CDLL(None).fflush(None)


def _send(connection: socket.socket, **message: int) -> None:
    connection.send(json.dumps(message).encode())


def _signal_fork(pid: int, number: int) -> None:
    try:
        os.killpg(pid, number)
    except ProcessLookupError:  # It has not made its group yet.
        os.kill(pid, number)


def _close(descriptors: list[int]) -> None:
    for descriptor in descriptors:
        os.close(descriptor)


def _modules() -> list[Any]:
    return [module for module in list(sys.modules.values()) if hasattr(module, "__dict__")]


def _date(file: str) -> int | None:
    """Return when a file last changed, or None if it is not there."""
    try:
        return os.stat(file).st_ctime_ns  # noqa: PTH116  Path is slow for thousands.
    except OSError:
        return None


def main(folder: str, lock: str, listener: str, owner: str, started: str) -> None:
    """Serve, and in each fork run its script."""
    if os.fork():  # The server is no child of the stage that happened to start it.
        os._exit(0)
    gc.disable()
    atexit.register(_hide_inherited_modules)  # Before the libraries' handlers, so it runs last.
    for name in [name for name in sys.modules if name.partition(".")[0] == "numbench"]:
        del sys.modules[name]
    request = Server(Path(folder), int(lock), int(listener), int(owner), started).serve()
    become_stage(request)
    runpy.run_path(request.command[0], run_name="__main__")


if __name__ == "__main__":
    main(*sys.argv[1:])
