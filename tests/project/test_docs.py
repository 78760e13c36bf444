"""The docs' examples work, and their links lead somewhere."""

import re
import runpy
import shlex
import shutil
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from helpers.small_decoders import set_up
from helpers.support import ROOT, animal_rows, call, load, read_params, run_stage, write_csv
from ruamel.yaml import YAML

from numbench import backends, decoders, encodings, inference, methods, scoring, tasks, text
from numbench.io.errors import UserError
from numbench.studies.registry import parse_workspace
from numbench.text.arms import apply_arm

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
GUIDE = (ROOT / "docs/manual/your-own.md").read_text()
filled = runpy.run_path(str(ROOT / "docs/fill_readme.py"))["filled"]


def blocks(language, page=GUIDE):
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


def test_the_guides_commands_and_program(finished, numbench, capsys):
    """In a finished workspace of `animals`. test_dvc.py runs `dvc repro` after init."""
    write_csv("animals.csv", [("text", "label"), *animal_rows()])
    write_csv("scored.csv", [("gold", "pred_1"), (1, 2)])
    Path("letter.txt").write_text("The dog has 750 legs.")
    lines = "".join(blocks("sh")).replace("tickets", "animals").splitlines()
    commands = [shlex.split(line)[1:] for line in lines if line.startswith("numbench")]
    assert {command[0] for command in commands} == {
        *"stats init export score predict check upgrade".split()
    }
    for command in commands:
        assert numbench(*command).status == 0, command
    assert all(Path(name).is_file() for name in ("digits.png", "study/dvc.yaml", "test.jsonl"))
    shutil.copytree(
        "models/prediction/animals/hybrid__small", "models/prediction/tickets/hybrid__tiny"
    )
    exec(*blocks("python"), {})
    assert len(capsys.readouterr().out.splitlines()) == 3


def test_the_back_end_and_the_parameters_for_any_model(here, numbench):
    page = (ROOT / "docs/reference/any-model.md").read_text()
    Path("nearest.py").write_text(*blocks("python", page))
    Path("tickets.csv").write_text("text\nFrom 5 to 5 pages\nJust 7 pages\n")
    (command,) = re.findall(r"numbench (eval nearest:.*)", page)
    result = numbench(*shlex.split(command), "--json").json["tickets.csv"]
    assert result["hit@1"] == pytest.approx(100 / 3, abs=1e-3)
    params = read_params()
    params["prediction"] |= YAML(typ="safe").load(*blocks("yaml", page))["prediction"]
    assert len(parse_workspace(params).params.prediction.evaluated()) == 4


def test_the_guides_parameters():
    def merged(old, new):
        if not isinstance(old, dict):
            return new
        return old | {key: merged(old.get(key), value) for key, value in new.items()}

    params = read_params()
    for block in blocks("yaml"):
        params = merged(params, YAML(typ="safe").load(block))
    assert parse_workspace(params).params.outside["my_llm"].corpus == "tickets"


def test_the_arms_do_what_the_protocol_shows():
    page = (ROOT / "docs/reference/protocol.md").read_text()
    shown = re.findall(r"^\| `(\w+)` \| `\w+` \| `(.*)` \|$", page, re.MULTILINE)
    assert len(shown) == 5
    for arm, expected in shown:
        assert apply_arm(arm, ["two M32XL for 100.23"])[0].text == expected


def test_the_public_api_is_documented():
    everything = "".join(page.read_text() for page in PAGES)
    for module in (backends, decoders, encodings, inference, methods, scoring, tasks, text):
        assert [name for name in module.__all__ if f"`{name}`" not in everything] == []


def test_the_quoted_figures_are_the_pipelines():
    assert "<!-- from " in PAGES[0].read_text()
    assert [page.name for page in PAGES if filled(page) != page.read_text()] == []


def words_in(page):
    shown = re.sub(r"<!--.*?-->|\]\([^)]*\)", " ", page.read_text())
    return len([word for word in shown.split() if re.search(r"\w", word)])


def test_the_readme_is_short_and_the_manual_is_read_in_half_an_hour():
    assert words_in(PAGES[0]) <= 1000
    assert 1000 < sum(map(words_in, ROOT.glob("docs/manual/*.md"))) <= 30 * 200


def test_the_index_leads_to_every_page():
    index = "".join(
        (ROOT / "docs" / name).read_text() for name in ("README.md", "results/README.md")
    )
    assert [page.name for page in PAGES[1:] if f"{page.name})" not in index] == []


def test_the_manuals_loss_is_valid_beside_its_rival(here):
    # Another test's `mine` may have been imported.
    page = (ROOT / "docs/manual/your-method.md").read_text().replace("mine", "manual")
    Path("manual.py").write_text(*blocks("python", page))
    section = YAML(typ="safe").load(*blocks("yaml", page))["decoders"]
    tasks = {"add": section.pop("tasks")["add"] | {"examples": 64, "validation": 8}}
    set_up(section.pop("methods"), tasks, **section)
    run_stage("prepare", "decoders", "add")
    run_stage("train", "decoder", "add", "squared_digits")
    assert len(load("models/decoders/add/squared_digits/seed0/provenance.json")["search"]) == 4


def test_a_quotation_is_replaced_whole_or_by_its_lines(here):
    Path("t.md").write_text("one \\1\ntwo\n")
    page = "a\n<!-- from t.md -->\n{}<!-- end -->\nb\n<!-- from t.md: two -->\n{}<!-- end -->\n"
    Path("page.md").write_text(page.format("drifted\n", ""))
    assert filled(Path("page.md")) == page.format("one \\1\ntwo\n\n", "two\n\n")
    Path("both.md").write_text("<!-- from t.md: two | one -->\n<!-- end -->")
    assert "-->\ntwo\none \\1\n\n<!--" in filled(Path("both.md"))
    Path("t.md").write_text("one\n| a |\n|---|\n| b |\n| c |\n")
    Path("both.md").write_text("<!-- from t.md: one | 1 rows -->\n<!-- end -->")
    assert "-->\none\n| a |\n|---|\n| b |\n\n<!--" in filled(Path("both.md"))
    with pytest.raises(UserError, match="no such line"):
        filled(Path("page.md"))


def test_the_example_in_contributing_names_code_that_exists():
    page = (ROOT / "docs/contributing.md").read_text()
    files = re.findall(r"`((?!stages|tests)\w+/[\w/]+\.py)`", page)
    assert len(files) > 10
    assert [file for file in files if not (ROOT / "src/numbench" / file).is_file()] == []


@pytest.mark.slow
def test_the_picture_of_the_stages_is_dvcs():
    picture = call(sys.executable, ROOT / "tools/draw_stages.py").stdout
    assert (
        "train --> predict" in picture
        and picture in (ROOT / "docs/reference/pipeline.md").read_text()
    )


def test_the_citation_names_this_version():
    assert YAML(typ="safe").load(ROOT / "CITATION.cff")["version"] == version("numbench")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings
            ]
