"""A study is one folder, one line and its stages."""

import re
import shutil
from pathlib import Path

import pytest
from helpers.support import ROOT, append, call, editing_params, load, replace_in, table_text

from numbench.studies.registry import STUDIES

STAGES = """
  guess_parity:
    matrix: {rule: "${toy.rules}"}
    cmd: sh ${root}stages/run.sh predict parity ${item.rule}
    deps: [.fingerprints/predict_parity, data/validated]
    params: [toy.count]
    outs: ["predictions/toy/parity/${item.rule}": {cache: false}]
"""


@pytest.mark.slow
def test_a_toy_study_reaches_the_metrics_the_verdicts_the_page_and_compare(here, numbench):
    numbench("init", ".", "--profile", "demo")
    with editing_params() as params:
        for study in ("prediction", "masking", "extrapolation"):
            params[study] |= {"corpora": {}, "encoders": []}
        params["prediction"].pop("further", None)
        del params["decoders"]
        params |= {"corpora": {}, "encoders": {}}
        params["masking"]["transfers"] = {}
    call("dvc", "repro", "code")
    before = {file.name: file.read_text() for file in Path(".fingerprints").iterdir()}

    studies = Path(".numbench/src/numbench/studies")
    shutil.copytree(Path(__file__).with_name("toy"), studies / "toy")
    replace_in(studies / "registry.py", '    "decoders",\n', '    "decoders",\n    "toy",\n')
    append("dvc.yaml", STAGES)
    with editing_params() as params:
        params["toy"] = {"rules": ["last_digit", "first_digit"], "count": 200}
    call("dvc", "repro")

    assert load("metrics/toy/parity/last_digit.json")["accuracy"] == 100
    assert "| first_digit | 50.0 [" in table_text("tables/parity.md")
    (verdict,) = load("tables/claims.json")
    assert (verdict["id"], verdict["verdict"]) == ("last_is_better", "supported")
    page = Path("report.html").read_text()
    assert '<h2 id="toy">Parity</h2>' in page and "Yes on parity, by 50.0 points" in page
    compare = "python", "-c", "from numbench.cli.main import main; main()", "compare"
    cells = "parity/first_digit", "parity/last_digit"
    assert "better" in call(*compare, *cells, PYTHONPATH=".numbench/src").stdout
    moved = {
        name for name, then in before.items() if Path(".fingerprints", name).read_text() != then
    }
    assert moved and not [name for name in moved if name.startswith(("train", "predict", "mask"))]


def test_the_report_names_no_study():
    named = re.compile(rf"""["']({"|".join(STUDIES)})["'/]|params\.({"|".join(STUDIES)})\b""")
    files = [x for x in (ROOT / "src/numbench/report").iterdir() if x.is_file()]
    assert len(files) > 10 and [x.name for x in files if named.search(x.read_text())] == []
