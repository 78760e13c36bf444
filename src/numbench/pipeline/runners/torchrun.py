"""Run a training script in several processes: COUNT SCRIPT [ARGUMENT...]. stages/run.sh calls this.

torchrun itself ends with a traceback and status 1, whatever happened. This ends as one process
would: with 2 after a message, and with 128 plus the signal when it is stopped.
"""

import signal
import sys

from torch.distributed import run
from torch.distributed.elastic.multiprocessing import SignalException
from torch.distributed.elastic.multiprocessing.errors import ChildFailedError

_USER_ERROR = 2


def launch(count: str, command: list[str]) -> int:
    """Return the exit status that tells most of why the processes ended."""
    # Slurm's warning of the time limit would kill torchrun, and leave its processes behind.
    signal.signal(signal.SIGUSR2, lambda *_: signal.raise_signal(signal.SIGTERM))
    options = ["--standalone", "--local-addr", "127.0.0.1", "--nproc-per-node", count]
    try:
        run.run(run.parse_args([*options, *command]))
    except SignalException as stop:
        return 128 + stop.sigval
    except ChildFailedError as error:
        # When one process fails, the others lose their link to it, or are stopped.
        if any(failure.exitcode == _USER_ERROR for failure in error.failures.values()):
            return _USER_ERROR
        status = error.get_first_failure()[1].exitcode
        return 128 - status if status < 0 else status
    return 0


if __name__ == "__main__":
    sys.exit(launch(sys.argv[1], sys.argv[2:]))
