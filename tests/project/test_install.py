"""What `make setup` decides. Nothing is installed: the commands are only noted."""

import ast
import re

import install
import pytest
from helpers.support import ROOT

LINUX = {
    "python_version": "3.11.7",
    "system": "Linux",
    "machine": "x86_64",
    "mac_ver": ("", (), ""),
    "libc_ver": ("glibc", "2.36"),
}
MAC = {"system": "Darwin", "machine": "arm64", "mac_ver": ("14.2", (), ""), "libc_ver": ("", "")}


@pytest.fixture
def set_up(monkeypatch):
    def run(torch="auto", programs=(), failing="show torch", **machine):
        commands = []

        def call(command, **_):
            commands.append(" ".join(command))
            return int(bool(re.search(failing, commands[-1])))

        for name, answer in (LINUX | machine).items():
            monkeypatch.setattr(install.platform, name, lambda answer=answer: answer)
        monkeypatch.setattr(install.shutil, "which", lambda name: name in programs)
        monkeypatch.setattr(install.subprocess, "call", call)
        monkeypatch.chdir(ROOT)
        install.install(torch)
        assert any("--editable" in command for command in commands)
        return commands

    return run


def naming(word, commands):
    return [command for command in commands if word in command]


@pytest.mark.parametrize(
    ("machine", "words"),
    [
        ({"python_version": "3.9.6"}, "Python 3.9.6.*PYTHON=python3.12"),
        ({"python_version": "3.15.0"}, "Python 3.15.0"),
        (MAC | {"machine": "x86_64"}, "Intel Macs"),
        (MAC | {"mac_ver": ("13.6.1", (), "")}, "macOS 13.6.1.*needs macOS 14"),
        ({"libc_ver": ("glibc", "2.17")}, "glibc 2.17"),
    ],
)
def test_an_unfit_machine_is_told_why_before_anything_is_installed(set_up, machine, words):
    with pytest.raises(SystemExit, match=words):
        set_up(failing=".", **machine)


def test_an_old_python_can_read_the_script():
    ast.parse((ROOT / "tools/install.py").read_text(), feature_version=(3, 6))


@pytest.mark.parametrize(
    ("case", "takes_the_cpu_build"),
    [
        ({}, True),
        ({"programs": ["nvidia-smi"]}, False),
        ({"programs": ["sbatch"]}, False),
        ({"programs": ["nvidia-smi"], "torch": "cpu"}, True),
        ({"torch": "cuda"}, False),
        ({"failing": "^$"}, False),  # .venv has a torch already.
        (MAC, False),
    ],
)
def test_cuda_is_fetched_only_where_it_can_be_used(set_up, case, takes_the_cpu_build):
    assert len(naming("+cpu", set_up(**case))) == takes_the_cpu_build


def test_the_cpu_build_comes_from_its_makers_where_pip_has_none(set_up):
    _, second = naming("+cpu", set_up(failing=r"show torch|\+cpu$"))
    assert second.endswith(f"+cpu --index-url {install.CPU_BUILDS}")


@pytest.mark.parametrize("keeps_no_bytecode", [False, True])
def test_libraries_are_compiled_only_where_python_would_not_keep_what_it_compiles(
    set_up, monkeypatch, keeps_no_bytecode
):
    monkeypatch.setattr(install.sys, "dont_write_bytecode", keeps_no_bytecode)
    assert len(naming("compileall", set_up())) == keeps_no_bytecode
