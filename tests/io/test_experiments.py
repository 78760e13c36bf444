"""Finding DVC's experiments, and linking a user's files into one."""

from pathlib import Path

import pytest
from helpers.support import call

from numbench.io.errors import UserError
from numbench.io.experiments import commit_of_experiment, link_from_workspace


def new_commit():
    call("git", "commit", "--allow-empty", "--message", "empty")
    return call("git", "rev-parse", "HEAD").stdout.strip()


def test_of_experiments_with_one_name_the_one_on_head_is_meant(here):
    call("git", "init")
    first, second, third = new_commit(), new_commit(), new_commit()
    for baseline, name, commit in ((first, "a", second), (second, "a", third), (first, "b", third)):
        call("git", "update-ref", f"refs/exps/{baseline[:2]}/{baseline[2:]}/{name}", commit)
    assert commit_of_experiment("b") == third and commit_of_experiment("c") is None
    with pytest.raises(UserError, match="2 experiments are named 'a'"):
        commit_of_experiment("a")
    call("git", "checkout", first)
    assert commit_of_experiment("a") == second


def test_a_copy_gets_links_to_what_it_lacks_and_nothing_outside_it(here, monkeypatch):
    copy = here / "workspace/.dvc/tmp/copy"
    for file in ("workspace/own/a.csv", "workspace/b.csv", "c.csv", copy / "b.csv"):
        Path(file).parent.mkdir(parents=True, exist_ok=True)
        Path(file).write_text(str(file))
    monkeypatch.setenv("DVC_ROOT", str(here / "workspace"))
    monkeypatch.chdir(copy)
    for name in ("own/a.csv", "b.csv", "../c.csv", "none.csv"):
        link_from_workspace(Path(name))
    assert Path("own/a.csv").read_text() == "workspace/own/a.csv"
    assert [x.name for x in copy.parent.rglob("*") if x.is_symlink()] == ["a.csv"]
