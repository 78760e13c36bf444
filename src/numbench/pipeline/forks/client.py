"""Have a fork server run a stage's script: SCRIPT SUBJECT [ARGUMENT...]. stages/run.sh calls this.

To DVC this process is the stage. The fork writes to its streams and gets its signals, and it ends
as the fork did. If no server can be had, it becomes the stage itself.
"""

import hashlib
import json
import os
import resource
import signal
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from numbench.pipeline.forks import folders
from numbench.pipeline.forks.libraries import libraries_for

_ATTEMPTS, _PAUSE = 100, 0.01  # To reach a server that another stage is starting.
_PASSED_ON = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGCONT")
_INHERITED = ("Umask", "Uid", "Gid", "Groups", "SigIgn", "SigBlk", "Cpus_allowed", "Mems_allowed")


def main(command: list[str]) -> NoReturn:
    """Run a script with its arguments, in a fork if that can be done."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # There is nothing to save yet.
    started = None
    if sys.platform == "linux":  # On macOS, system libraries crash in a fork.
        with suppress(OSError):
            started = _request_fork(command)
    if started is None:
        os.execv(sys.executable, [sys.executable, *command])
    _end_with(_wait_for(*started))


def _request_fork(command: list[str]) -> tuple[socket.socket, int] | None:
    """Return the connection to a server and the id of the fork, or None if it made none."""
    step = Path(command[0]).stem, command[1]
    if step == ("fingerprint", "code") and folders.OWNER in os.environ:
        # The other jobs have nothing to do yet, so a core is free to prepare for the next stage.
        with suppress(OSError):
            _send_request([], libraries_for("validate", "params")).close()
    connection = _send_request(command, libraries_for(*step))
    pid = _receive(connection).get("pid")
    return None if pid is None else (connection, pid)


def _send_request(command: list[str], libraries: tuple[str, ...]) -> socket.socket:
    """Ask a server to import libraries and then to fork a command, unless that is empty."""
    owner = folders.find_owner()
    # Models have a server of their own, so that no other stage waits while it imports torch.
    key = _digest(folders.start_time(owner), "torch" in libraries, _what_a_fork_inherits())
    connection = _connect(folders.folder_for(owner, key), owner)
    request = {"command": command, "stage": os.environ["DVC_STAGE"], "libraries": libraries}
    socket.send_fds(connection, [json.dumps(request).encode()], [0, 1, 2] if command else [])
    return connection


def _what_a_fork_inherits() -> list[object]:
    """Describe this process. Stages share a server only if they agree in all of this.

    The whole environment counts, since there is no telling what a library reads on import.
    """
    status = Path("/proc/self/status").read_text(errors="replace").splitlines()
    return [
        sys.executable,
        Path.cwd(),
        sorted(pair for pair in os.environ.items() if pair[0] != "DVC_STAGE"),
        [line for line in status if line.startswith(_INHERITED)],
        Path("/proc/self/limits").read_bytes(),
        os.getpriority(os.PRIO_PROCESS, 0),
    ]


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def _connect(folder: Path, owner: int) -> socket.socket:
    """Connect to the server of a folder, after starting one if there is none."""
    for _ in range(_ATTEMPTS):
        folder.mkdir(mode=0o700, exist_ok=True)
        # Either error means that another process is just making or removing this folder's server.
        with (
            suppress(FileNotFoundError, ConnectionRefusedError),
            folders.open_private(folder) as descriptor,
        ):
            if folders.take_if_free(descriptor):
                _start_server(folder, descriptor, owner)
            connection = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
            connection.connect(folders.address_in(descriptor))
            return connection
        time.sleep(_PAUSE)
    raise TimeoutError(f"no server answers in {folder}")


def _start_server(folder: Path, descriptor: int, owner: int) -> None:
    """Start a server, and hand it the locked folder and a socket that is listening already."""
    import subprocess

    folders.remove_abandoned()
    (folder / folders.SOCKET).unlink(missing_ok=True)
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        try:
            listener.bind(folders.address_in(descriptor))
            listener.listen()
            handed = [descriptor, listener.fileno()]
            arguments = map(str, [folder, *handed, owner, folders.start_time(owner)])
            # In a session of its own, it outlives a signal to the run's group, and can clear up.
            subprocess.run(
                [sys.executable, "-m", "numbench.pipeline.forks.server", *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=handed,
                start_new_session=True,
                check=True,
            )
        except (OSError, subprocess.CalledProcessError) as error:
            folders.remove(folder)
            raise OSError("the fork server did not start") from error


def _wait_for(connection: socket.socket, pid: int) -> int:
    """Pass signals on to the fork and its own processes, and return its exit status."""

    def pass_on(number: int, _frame: object = None) -> None:
        with suppress(ProcessLookupError):
            os.killpg(pid, number)

    def suspend(_number: int, _frame: object) -> None:
        pass_on(signal.SIGSTOP)
        signal.raise_signal(signal.SIGSTOP)

    for name in _PASSED_ON:
        signal.signal(signal.Signals[name], pass_on)
    signal.signal(signal.SIGTSTP, suspend)
    status = _receive(connection).get("status")
    if status is None:  # The server was killed, so nobody can tell how the stage ends.
        pass_on(signal.SIGKILL)
        folders.remove_abandoned()
        return -signal.SIGKILL
    return status


def _receive(connection: socket.socket) -> dict[str, int]:
    """Return the next message, which is empty if the server has hung up."""
    try:
        return json.loads(connection.recv(1024) or "{}")
    except ConnectionResetError:
        return {}


def _end_with(status: int) -> NoReturn:
    """Exit with a status, or if it is negative, die of that signal."""
    if status < 0:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # It would overwrite the stage's.
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    sys.exit(status)


if __name__ == "__main__":
    main(sys.argv[1:])
