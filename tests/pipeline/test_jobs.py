"""`numbench run` against `dvc repro`, on small pipelines of other stages than ours."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from helpers.support import call, environ, has_ended, replace_in, wait_until

from numbench.pipeline.runners.local import _Runner
from numbench.pipeline.runners.logs import read_log

pytestmark = pytest.mark.slow

LONG = " ".join(["and so on"] * 12)
PIPELINE = f"""
stages:
  first:
    cmd: "echo 'é: {LONG}' > first"
    params: [seeds, prediction.training, title]
    outs: [first]
  each:
    foreach: [1, 2]
    do:
      cmd: ['mkdir -p "of ${{item}}"', 'cp first "of ${{item}}"']
      deps: [first]
      params: [{{more.yaml: null}}]
      outs: ["of ${{item}}": {{cache: false}}]
  last: {{cmd: "echo ${{title}} > last", deps: [of 1, of 2], outs: [last]}}
"""
# It takes the place of one of our scripts, and so is forked.
WAITING = """
import os, signal, sys, time
from pathlib import Path

def save(number, _):
    Path("saved").touch()
    sys.exit(128 + number)

for number in (signal.SIGINT, signal.SIGTERM):
    signal.signal(number, save)
Path("ids.partial").write_text(f"{os.getpid()} {os.getppid()}")
Path("ids.partial").rename("ids")
time.sleep(float(sys.argv[1]))
"""


@pytest.fixture
def workspace(here, numbench, monkeypatch):
    numbench("init", "work", "--profile", "demo")
    monkeypatch.chdir("work")
    (here / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(here / "tmp"))
    monkeypatch.setenv("DVC_SITE_CACHE_DIR", str(here / "dvc"))


@pytest.mark.parametrize("more", ["{a: 1.0e-5, b: ['1', null, yes]}", "{a: &x [1], b: *x}"])
def test_the_lock_is_byte_for_byte_that_of_dvc_repro(workspace, numbench, more):
    Path("dvc.yaml").write_text(PIPELINE)
    Path("more.yaml").write_text(more)
    shutil.copytree(".", "../plain", symlinks=True)
    for _ in ("new entries", "entries that are replaced"):
        assert numbench("run", "--jobs", "2").status == 0
        call("dvc", "repro", cwd="../plain")
        for name in ("dvc.lock", "last"):
            assert Path(name).read_bytes() == Path("../plain", name).read_bytes()
        for folder in (".", "../plain"):
            replace_in(Path(folder, "params.yaml"), "every study", "every every study")


def test_an_edit_to_the_parameters_reaches_the_commands_of_later_stages(workspace, numbench):
    Path("dvc.yaml").write_text("""stages:
      edit: {cmd: "sed -i.old 's/The demo/Edited/' params.yaml", outs: [params.yaml.old]}
      later: {cmd: "echo '${title}' > later", deps: [params.yaml.old], outs: [later]}""")
    assert numbench("run").status == 0
    assert Path("later").read_text().startswith("Edited")


def test_a_stage_fails_alone_even_if_its_job_is_killed(workspace, numbench, monkeypatch):
    monkeypatch.setenv("SHELL", "/bin/sh")
    Path("dvc.yaml").write_text("""stages:
      fails: {cmd: "echo 'error: no good.'; exit 3"}
      kills: {cmd: "kill -9 $PPID"}
      forgets: {cmd: "true", outs: [missing]}
      works: {cmd: "echo fine; cat > works", outs: [works]}""")
    done = numbench("run")
    assert done.status == 2 and "3 stages failed" in done.err and "fails: no good." in done.err
    assert "forgets: ERROR: failed to reproduce 'forgets': output 'missing' does not" in done.err
    assert "kills: the process that ran DVC for it ended with status -9." in done.err
    assert read_log("fails").strip().endswith("exited with 3")
    assert "fine" in read_log("works") and "no good" not in read_log("works")
    assert "works:" in Path("dvc.lock").read_text() and "fails" not in Path("dvc.lock").read_text()


def waiting_stage(seconds):
    Path(".numbench/stages/fingerprint.py").write_text(WAITING)
    command = f"sh .numbench/stages/run.sh fingerprint {seconds}"
    Path("dvc.yaml").write_text(f"stages: {{waits: {{cmd: {command}}}}}")


def left_behind():
    """The temporary files, and the processes that work in this folder."""
    here = [each for each in psutil.process_iter(["cwd"]) if each.info["cwd"] == str(Path.cwd())]
    running = [each for each in here if each.pid != os.getpid() and not has_ended(each.pid)]
    return [*running, *Path(os.environ["TMPDIR"]).iterdir()]


def test_a_run_ends_its_jobs_and_servers_before_it_returns(workspace, numbench):
    waiting_stage(0)
    assert numbench("run").status == 0
    assert Path("ids").exists() and not left_behind()


@pytest.mark.skipif(sys.platform != "linux", reason="stages are forked only on Linux")
@pytest.mark.parametrize(
    ("command", "kill", "number", "saves"),
    [
        ("numbench run", os.kill, signal.SIGTERM, True),
        ("numbench run", os.kill, signal.SIGKILL, True),
        ("numbench run", os.killpg, signal.SIGINT, True),  # Ctrl-C
        ("numbench run", os.killpg, signal.SIGKILL, False),
        ("dvc repro", os.killpg, signal.SIGINT, True),
        ("dvc repro", os.kill, signal.SIGKILL, True),
    ],
)
def test_nothing_is_left_of_a_run_that_is_stopped(workspace, command, kill, number, saves):
    waiting_stage(600)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # It may be ignored here.
    run = subprocess.Popen(command.split(), env=environ(), start_new_session=True)
    signal.signal(signal.SIGINT, before)
    with run:
        wait_until(Path("ids").exists)
        _, server = Path("ids").read_text().split()
        assert "numbench.pipeline.forks.server" in psutil.Process(int(server)).cmdline()
        kill(run.pid, number)
    wait_until(lambda: not left_behind())
    assert run.returncode and (Path("saved").exists() or not saves)
    assert not Path("dvc.lock").exists()


@pytest.mark.parametrize(
    ("inherited", "start"),
    [
        (signal.SIG_IGN, "pass"),  # As in a script's background job.
        (signal.default_int_handler, "subprocess.Popen(['sleep', '20'])"),  # As when DVC asks git.
    ],
)
def test_a_stage_that_is_only_starting_stops_with_the_run(inherited, start):
    program = f"import subprocess, time; {start}; print(flush=True); time.sleep(20)"
    runner, before = _Runner([{}]), signal.signal(signal.SIGINT, inherited)
    try:
        with pytest.raises(KeyboardInterrupt), runner.stopping_with_us():
            stage = subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE)
            runner.workers[0].process = stage
            stage.stdout.readline()
            signal.raise_signal(signal.SIGTERM)
        assert signal.getsignal(signal.SIGINT) == inherited
    finally:
        signal.signal(signal.SIGINT, before)
    with stage:
        assert stage.wait() == -signal.SIGINT
