"""No command replaces a user's file, and writers of one file do not disturb each other."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from numbench.io.errors import UserError
from numbench.io.files import atomic_folder, atomic_path, write_text
from numbench.io.outputs import check_output, guarded_output


def write(target, text, inputs=()):
    with guarded_output(target, inputs) as draft:
        draft.write_text(text)


def test_only_an_unedited_output_is_replaced(tmp_path):
    target = tmp_path / "out" / "answers.csv"
    write(target, "first")
    write(target, "second")
    assert target.read_text() == "second"
    target.write_text("second, with my answers")
    for attempt in (lambda: check_output(target), lambda: write(target, "third")):
        with pytest.raises(UserError, match="numbench did not write it"):
            attempt()
    assert [file.read_text() for file in target.parent.iterdir()] == ["second, with my answers"]
    write(target, "second, with my answers")


def test_an_input_is_kept_under_any_name_though_numbench_wrote_it(tmp_path):
    write(tmp_path / "corpus.csv", "rows")
    (tmp_path / "link").symlink_to(tmp_path)
    with pytest.raises(UserError, match="is an input"):
        write(tmp_path / "link" / "corpus.csv", "other", [tmp_path / "corpus.csv"])
    assert (tmp_path / "corpus.csv").read_text() == "rows"


def test_two_writers_of_one_file_each_write_it_whole(tmp_path):
    target = tmp_path / "result"
    with atomic_path(target) as slow:
        slow.write_text("slow")
        write_text(target, "quick")
        assert target.read_text() == "quick"
    assert target.read_text() == "slow" and list(tmp_path.iterdir()) == [target]


def test_many_writers_of_one_folder_leave_one_whole(tmp_path):
    def fill(number):
        with atomic_folder(tmp_path / "result") as folder:
            for name in "ab":
                (folder / name).write_text(str(number))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(fill, range(200)))
    assert [path.name for path in tmp_path.iterdir()] == ["result"]
    assert (tmp_path / "result/a").read_text() == (tmp_path / "result/b").read_text()


def test_the_next_writer_removes_what_a_killed_one_left(tmp_path):
    killed = (
        "import os, pathlib; from numbench.io.files import atomic_path\n"
        "with atomic_path(pathlib.Path('result')) as path: path.write_text('half'); os._exit(9)"
    )
    subprocess.run([sys.executable, "-c", killed], cwd=tmp_path, check=False)
    assert [path.name for path in tmp_path.iterdir()] == [".result.partial"]
    write_text(tmp_path / "result", "whole")
    assert [path.name for path in tmp_path.iterdir()] == ["result"]
