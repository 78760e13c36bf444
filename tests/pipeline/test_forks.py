"""A forked stage is as one that started anew. This process stands in for DVC."""

import os
import shutil
import signal
import stat
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from helpers.support import (
    ROOT,
    call,
    copy_of_the_code,
    editing_params,
    environ,
    has_ended,
    ready_to_train,
    wait_until,
)

from numbench.pipeline.forks import client, folders

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="stages are forked only on Linux"),
]

RUN = ("sh", "stages/run.sh")
SERVER_OR_NONE = "print(os.getppid() if 'pydantic' in sys.modules else None)"
ASLEEP = "print(os.getpid(), os.getppid(), flush=True); time.sleep(60)"
TRAIN = ("sh", ROOT / "stages/run.sh", "train", "numerals", "animals", "cel", "small", "0")
MODEL = Path("models/prediction/animals/cel__small/seed0")


@pytest.fixture(autouse=True)
def temporary(here, tmp_path_factory, monkeypatch):
    """The folder of temporary files. The script in stages/ runs the program that it is given."""
    folder = tmp_path_factory.mktemp("too-long-for-the-path-of-a-socket" * 3)
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.delenv("NUMBENCH_FORK", raising=False)
    Path("stages").mkdir()
    shutil.copy(ROOT / "stages/run.sh", "stages")
    Path("stages/fingerprint.py").write_text("import os, signal, sys, time\nexec(sys.argv[2])")
    Path("src").symlink_to(ROOT / "src")
    yield folder
    folders.stop_servers(os.getpid())


def stage(program, verb="fingerprint", check=True, **environment):
    return call(*RUN, verb, "x", program, check=check, **{"DVC_STAGE": "a"} | environment)


def printed(program, **options):
    return stage(program, **options).stdout.strip()


def start(program):
    """Return the client, the fork and the server, once the program has printed their ids."""
    command = [*RUN, "fingerprint", "x", program]
    process = subprocess.Popen(command, env=environ(DVC_STAGE="a"), stdout=subprocess.PIPE)
    return process, *map(int, process.stdout.readline().split())


def servers_in(temporary):
    return list(temporary.glob("numbench-forks-*"))


def test_stages_share_a_server_and_nothing_that_one_of_them_does():
    server = printed(f"{SERVER_OR_NONE}; import pydantic; pydantic.seen = os.environ['SEEN'] = '1'")
    later = "import pydantic; print('seen' in vars(pydantic), os.getenv('SEEN'), os.getppid())"
    assert printed(later, DVC_STAGE="b") == f"False None {int(server)}"


@pytest.mark.parametrize(
    "changes", [{}, {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONUNBUFFERED": "1"}]
)
def test_a_fork_sees_what_a_new_process_sees(changes):
    program = """if True:
        import gc, locale, resource
        streams = [(s.encoding, s.errors, s.write_through) for s in (sys.stdout, sys.stderr)]
        numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGCHLD, signal.SIGPIPE, signal.SIGHUP)
        print(ascii([
            __name__, sys.argv, sys.path, sys.flags, sys.executable, os.getcwd(), os.umask(0),
            sorted(pair for pair in os.environ.items() if pair[0] != "NUMBENCH_FORK"),
            locale.getencoding(), streams, [signal.getsignal(number) for number in numbers],
            os.listdir("/proc/self/fd"), gc.isenabled(),
            [name for name in sys.modules if name.startswith("numbench")],
        ]))"""
    assert printed(SERVER_OR_NONE, DVC_STAGE="first", **changes) != "None"
    command, changes = (*RUN, "fingerprint", "x", program, "é"), changes | {"DVC_STAGE": "a"}
    assert call(*command, **changes).stdout == call(*command, NUMBENCH_FORK="0", **changes).stdout


def test_a_fork_has_the_limits_of_its_own_stage():
    program = "import resource; print(resource.getrlimit(resource.RLIMIT_NOFILE)[0], os.umask(0))"
    stage(program)
    for shell, expected in (("ulimit -n 99; umask 0", "99 0"), ("ulimit -n 99; umask 7", "99 7")):
        command = ("sh", "-c", f'{shell}; exec "$@"', "-", *RUN, "fingerprint", "x", program)
        assert call(*command, DVC_STAGE="a").stdout.strip() == expected


def test_libraries_are_imported_under_the_environment_of_the_stage_itself():
    Path("site").mkdir()
    Path("site/sitecustomize.py").write_text("import os; GPU = os.getenv('CUDA_VISIBLE_DEVICES')")
    program = "import sitecustomize; print(sitecustomize.GPU)"
    for gpu in ("0", "1", "0"):
        assert printed(program, CUDA_VISIBLE_DEVICES=gpu, PYTHONPATH="site") == gpu


def test_an_edit_between_two_stages_is_seen(here):
    Path("src").unlink()
    code = copy_of_the_code(here / "copy")
    Path("src").symlink_to(code.package.parent)
    program = "import mine, numbench.pipeline as ours; print(mine.WORD, ours.WORD, os.getppid())"
    said = []
    for word in ("one", "three"):
        for file in (Path("mine.py"), code.package / "pipeline/__init__.py"):
            file.write_text(f"WORD = {word!r}")
        said.append(printed(program, PYTHONPATH=str(here)).split())
    assert [words[:2] for words in said] == [["one", "one"], ["three", "three"]]


def test_an_edit_to_a_module_that_the_server_has_imported_is_seen_too():
    Path("site").mkdir()
    program = f"import sitecustomize; print(sitecustomize.WORD); {SERVER_OR_NONE}"
    said = []
    for word in ("one", "three", None):
        if word:
            Path("site/sitecustomize.py").write_text(f"WORD = {word!r}")
        said.append(printed(program, PYTHONPATH="site").split())
    assert [word for word, _ in said] == ["one", "three", "three"]
    assert said[2][1] not in ("None", said[0][1])


@pytest.mark.parametrize(
    ("program", "status", "message"),
    [
        ("sys.exit(3)", 3, ""),
        ("sys.exit('no good')", 1, "no good\n"),
        ("1 / 0", 1, "ZeroDivisionError: division by zero\n"),
        ("os.kill(os.getpid(), signal.SIGKILL)", -signal.SIGKILL, ""),
        ("raise KeyboardInterrupt", -signal.SIGINT, "KeyboardInterrupt\n"),
    ],
)
def test_a_stage_fails_alone_with_its_own_status_and_output(program, status, message):
    other, _, server = start(ASLEEP)
    with other:
        done = stage(f"print('so far', flush=True); {program}", check=False)
        assert (done.returncode, done.stdout) == (status, "so far\n")
        assert done.stderr.endswith(message)
        assert other.poll() is None and printed(SERVER_OR_NONE) == str(server)
        other.kill()


def test_a_fork_ends_as_python_does():
    stage("""if True:
        import atexit, ctypes, threading
        libc = ctypes.CDLL(None)
        libc.fopen.restype = ctypes.c_void_p
        libc.fputs(b"kept", ctypes.c_void_p(libc.fopen(b"file of C", b"w")))
        never_closed = open("file", "w")
        never_closed.write("kept")
        atexit.register(open, "at exit", "w")
        threading.Timer(0.2, open, ("by a thread", "w")).start()""")
    assert Path("file").read_text() == Path("file of C").read_text() == "kept"
    assert Path("at exit").exists() and Path("by a thread").exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR2])
def test_a_signal_reaches_the_stage_which_decides_how_it_ends(number):
    process, _, _ = start(f"signal.signal({number}, lambda n, _: sys.exit(100 + n)); {ASLEEP}")
    with process:
        wait_until(lambda: is_passing_on(process.pid))
        process.send_signal(number)
    assert process.returncode == 100 + number


def is_passing_on(pid):
    """Whether a client has set its handlers, of which that of SIGTSTP is the last."""
    caught = Path(f"/proc/{pid}/status").read_text().partition("SigCgt:")[2].split()[0]
    return int(caught, 16) >> (signal.SIGTSTP - 1) & 1


def test_ctrl_z_suspends_the_stage_until_it_is_continued():
    process, fork, _ = start(ASLEEP)
    with process:
        wait_until(lambda: is_passing_on(process.pid))
        process.send_signal(signal.SIGTSTP)
        for pid in (fork, process.pid):
            wait_until(lambda pid=pid: psutil.Process(pid).status() == psutil.STATUS_STOPPED)
        process.send_signal(signal.SIGCONT)
        wait_until(lambda: psutil.Process(fork).status() != psutil.STATUS_STOPPED)
        process.kill()


def test_a_stage_does_not_outlive_its_client():
    process, fork, _ = start(ASLEEP)
    with process:
        process.kill()
    wait_until(lambda: has_ended(fork))


def test_a_killed_server_fails_its_stage_and_the_next_stage_gets_a_new_one():
    process, fork, server = start(ASLEEP)
    with process:
        os.kill(server, signal.SIGKILL)
    assert process.returncode == -signal.SIGKILL
    wait_until(lambda: has_ended(fork))
    assert printed(SERVER_OR_NONE) not in ("None", str(server))


def test_the_folder_of_a_server_that_was_killed_while_idle_is_removed_later(temporary):
    server = int(printed(SERVER_OR_NONE))
    (left,) = servers_in(temporary)
    os.kill(server, signal.SIGKILL)
    wait_until(lambda: has_ended(server))
    stage("pass", OTHER="1")
    assert not left.exists()


def test_the_server_listens_only_in_a_private_folder_and_uses_no_other(temporary):
    server = psutil.Process(int(printed(SERVER_OR_NONE)))
    (folder,) = servers_in(temporary)
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700 and (folder / "socket").is_socket()
    assert server.net_connections("inet") == []
    folder.chmod(0o755)
    assert printed(SERVER_OR_NONE) == "None"
    folder.chmod(0o700)


@pytest.mark.parametrize(
    "changes", [{"NUMBENCH_FORK": "0"}, {"DVC_STAGE": ""}, {"TMPDIR": "no/such/folder"}]
)
def test_a_stage_starts_anew_where_there_is_to_be_no_server(changes, temporary):
    assert printed(SERVER_OR_NONE, **changes) == "None" and not servers_in(temporary)


@pytest.mark.parametrize(
    ("changes", "runner"),
    [({"NUMBENCH_PROCESSES": "2"}, "torchrun"), ({"NUMBENCH_SLURM": "{}"}, "slurm")],
)
def test_training_in_several_processes_or_on_slurm_is_not_forked(changes, runner):
    command = printed("", verb="train", NUMBENCH_PYTHON="echo", **changes)
    assert command.startswith(f"-m numbench.pipeline.runners.{runner} ") and "forks" not in command


def test_on_macos_a_stage_starts_anew(monkeypatch, temporary):
    monkeypatch.setenv("DVC_STAGE", "a")
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(os, "execv", lambda _, command: sys.exit(command))
    with pytest.raises(SystemExit) as started:
        client.main(["train.py", "x"])
    assert started.value.code == [sys.executable, "train.py", "x"] and not servers_in(temporary)


def test_a_library_that_cannot_be_imported_fails_in_the_log_of_the_stage():
    Path("pydantic.py").write_text("raise RuntimeError('broken')")
    failed = stage("import pydantic", check=False, PYTHONPATH=".")
    assert failed.returncode == 1 and failed.stderr.endswith("RuntimeError: broken\n")


def test_libraries_are_imported_with_kernels_from_the_hub_turned_off():
    Path("torch.py").write_text(
        "import os\nfrom unittest.mock import Mock\nKERNELS = os.environ['USE_HUB_KERNELS']\n"
        "cuda, default_generator = Mock(_is_in_bad_fork=bool), Mock()"
    )
    Path("stages/validate.py").write_text("import torch; print(torch.KERNELS)")
    assert printed("", verb="validate", PYTHONPATH=".", USE_HUB_KERNELS="YES") == "NO"


def test_a_stage_starts_anew_if_a_library_started_cuda_in_the_server():
    """This torch says, as the real one would, that it is in a fork of a process that used CUDA."""
    Path("torch.py").write_text(
        "import os\nIMPORTED_IN = os.getpid()\n"
        "class cuda:\n    def _is_in_bad_fork(): return os.getpid() != IMPORTED_IN"
    )
    Path("stages/validate.py").write_text("import torch; print(torch.cuda._is_in_bad_fork())")
    assert printed("", verb="validate", PYTHONPATH=".") == "False"


def test_training_in_a_fork_stops_resumes_and_gives_the_same_bits(here, encoder):
    """On two threads, since OpenMP hangs in a fork if the server has used it."""
    ready_to_train(here, encoder)
    with editing_params() as params:
        params["prediction"]["training"]["threads"] = 2
    settings = {"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"}
    call(*TRAIN, **settings)
    expected = (MODEL / "weights.safetensors").read_bytes()
    shutil.rmtree(MODEL)
    settings |= {"DVC_STAGE": "train", "NUMBENCH_CHECKPOINT_SECONDS": "0"}
    with subprocess.Popen(TRAIN, env=environ(**settings), stderr=subprocess.PIPE) as stopped:
        wait_until(lambda: list(Path(".scratch").glob("models/*/*/*/seed0/*/[0-9]*.pt")))
        stopped.terminate()
        assert b"Stopped at step" in stopped.communicate()[1]
    assert stopped.returncode == 128 + signal.SIGTERM
    assert "Resuming from step" in call(*TRAIN, **settings).stderr
    assert (MODEL / "weights.safetensors").read_bytes() == expected


def test_two_forks_draw_different_random_numbers_until_they_are_seeded():
    program = "import numpy, torch; print(numpy.random.rand(), torch.rand(1).item())"
    Path("stages/validate.py").write_text(program)
    first, second = (printed("", verb="validate").split() for _ in range(2))
    assert first[0] != second[0] and first[1] != second[1]
