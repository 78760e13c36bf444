"""Arguments that every command refuses."""

import os


def test_an_argument_that_is_not_utf_8(here, numbench):
    name = os.fsdecode(b"caf\xe9.csv")
    assert numbench("predict", f"{name} [MASK]").refuses(r"caf\xe9", "not UTF-8")
    assert numbench("init", name).refuses("not UTF-8")
