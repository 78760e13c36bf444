"""A stage reruns when the code that it runs changes, and only then."""

import ast
import json
import os
import random
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import platformdirs
import pytest
from helpers.chat_server import completion
from helpers.small_decoders import SUMS, TINY
from helpers.support import (
    ROOT,
    append,
    call,
    copy_of_the_code,
    editing_params,
    replace_in,
    run_stage,
    write_probes,
)
from hypothesis import given
from hypothesis import strategies as st

from numbench.io.errors import UserError
from numbench.io.files import write_json, write_text
from numbench.steps.fingerprints import Code
from numbench.steps.imports import CHECKED_CHANGES, OF_THE_MACHINE, read_source
from numbench.steps.inputs import Inputs
from numbench.studies.decoders import plans

ENCODER_STEPS = {
    *("train_numerals", "predict_numerals", "predict_untuned", "train_arms", "predict_arms"),
}
PROBING_STEPS = {"prepare_pairs", "predict_layers", "predict_trained_layers"}
MODEL_STEPS = {
    *ENCODER_STEPS,
    *PROBING_STEPS,
    "download_encoder",
    "prepare_decoders",
    "train_decoder",
}
# They import torch only for a local model.
ASKING_STEPS = {"predict_model", "predict_tasks", "predict_decoder", "predict_pairs"}
# These list questions or grade replies. They share modules with the back ends, but run no model.
AROUND_ASKING = {
    *("prepare_gaps", "prepare_tasks"),
    *("grade_model", "grade_tasks", "grade_decoder", "grade_committed"),
}
OF_ALL_CODE = {
    *("package", "validate_params", "score_predictions"),
    *("report_plots", "report_tables", "report_samples", "report_page"),
}
AWKWARD = """\
class Empty: ...
async def f(a, /, b=1.0, *c, d: int = -1, **e) -> None:
    match a:
        case {"k": [1, *rest]} | None: return f"{a!r:>{b}}" "x" f"{d=}" f"{{é}}\\n"
    return [u"", b"\\0", 1j, lambda: (yield), a[1:2, ...]]
"""


@pytest.fixture
def code(tmp_path):
    """A copy of the code, in which no change has been checked."""
    code = copy_of_the_code(tmp_path / "copy")
    write_json(code.package / CHECKED_CHANGES, {})
    return code


fingerprints_of_today = cache(Code().exact().fingerprints)


def changed(code):
    before = fingerprints_of_today()
    return {name for name, value in code.fingerprints().items() if value != before.get(name)}


def of_encoders(names):
    """Keep the names of those fingerprints that an encoder's `train` or `predict` depends on."""
    return {name for name in names if name in ENCODER_STEPS or name.startswith("method_")}


def digest(source):
    return read_source(source.encode()).digest


@pytest.mark.slow
def test_comments_docstrings_and_layout_change_no_fingerprint(code):
    for file in [*code.package.rglob("*.py"), *code.scripts.glob("*.py")]:
        tree = ast.parse(file.read_bytes())
        for node in ast.walk(tree):
            if isinstance(node, ast.Module | ast.FunctionDef | ast.ClassDef):
                node.body.insert(0, ast.Expr(ast.Constant("Another docstring.")))
        file.write_text(f"# A remark.\r\n{ast.unparse(tree)}")
    append(code.scripts / "run.sh", "# A remark.\n")
    assert changed(code) == set()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("methods/ln.py", {"method_ln"}),
        ("methods/common/retrieval.py", {"method_knn", "method_hybrid"}),
        ("encodings/fone.py", set()),
        ("training/fit.py", {"train_numerals", "train_arms", "train_decoder"}),
        (
            "backends/trained/reader.py",
            {"train_arms", "predict_arms", "prepare_decoders", *ASKING_STEPS, *PROBING_STEPS},
        ),
        ("report/table.py", set()),
        ("cli/main.py", set()),
    ],
)
def test_an_edit_changes_the_fingerprints_of_its_importers_alone(code, file, expected):
    append(code.package / file, "ADDED = 1\n")
    assert changed(code) - AROUND_ASKING == OF_ALL_CODE | expected


def test_any_number_in_the_training_loop_or_its_model_counts(code):
    files = [code.package / "training" / name for name in ("fit.py", "steps.py", "graphs.py")]
    files += [code.package / "backends/masked" / name for name in ("passages.py", "rows.py")]
    before, draw = code.of_step("train_numerals"), random.Random(0)
    for file in files:
        tree = ast.parse(original := file.read_text())
        constants = (node for node in ast.walk(tree) if type(node) is ast.Constant)
        numbers = [node for node in constants if type(node.value) in (int, float)]
        for node in draw.sample(numbers, min(6, len(numbers))):
            node.value += 1
            file.write_text(ast.unparse(tree))
            assert code.of_step("train_numerals") != before, f"{file.name}:{node.lineno}"
            node.value -= 1
        file.write_text(original)
    assert code.of_step("train_numerals") == before


@pytest.mark.parametrize(
    "pattern",
    [
        "report/**/*.*",
        "scoring/metric.py",
        "scoring/gradings/*.py",
        "scoring/statistics.py",
        "text/reader.py",
        "text/replies.py",
        "tasks/written.py",
        "tasks/skills/*.py",
        "**/claims.py",
    ],
)
def test_reports_metrics_the_reader_and_claims_rerun_no_encoder(code, pattern):
    files = list(code.package.glob(pattern))
    for file in files:
        append(file, "ADDED = 1\n")
    assert files and of_encoders(names := changed(code)) == set()
    assert names >= OF_ALL_CODE


def test_a_new_task_reruns_no_encoder(code):
    write_text(code.package / "tasks/riddles.py", "class Riddles: ...\n")
    append(code.package / "tasks/registry.py", "from numbench.tasks.riddles import Riddles\n")
    exported = 'from numbench.tasks.riddles import Riddles\n__all__ = ["Riddles", '
    replace_in(code.package / "tasks/__init__.py", "__all__ = [", exported)
    assert of_encoders(changed(code)) == set()


def test_a_template_counts_as_the_code_that_names_it(code):
    append(code.package / "report/page.html", "<p>")
    assert changed(code) == {*OF_ALL_CODE, "grade_committed"}


def test_a_new_studys_steps_are_found_and_no_name_can_stand_twice(code):
    write_text(code.package / "studies/toy/steps/predict_toy.py", "def run(inputs): ...\n")
    assert code.module_of("predict_toy") == "numbench.studies.toy.steps.predict_toy"
    assert changed(code) == {*OF_ALL_CODE, "predict_toy"}
    write_text(code.package / "studies/toy/steps/train_arms.py", "")
    with pytest.raises(UserError, match="two steps are named train_arms"):
        code.steps()


def test_hub_kernels_are_switched_off_in_one_place_that_every_model_depends_on(code):
    folders = ("src", "stages", "benchmarks", "analyses", "tools", ".ci")
    files = [file for name in folders for file in (ROOT / name).rglob("*") if file.is_file()]
    sources = [file for file in [*files, ROOT / "Makefile"] if file.suffix != ".pyc"]
    (place,) = (file for file in sources if b"USE_HUB_KERNELS" in file.read_bytes())
    replace_in(code.package / place.relative_to(ROOT / "src/numbench"), '"NO"', '"YES"')
    expected = {*OF_ALL_CODE, *ASKING_STEPS, *MODEL_STEPS, "public_backends"}
    assert changed(code) - AROUND_ASKING == expected


@given(st.lists(st.sampled_from([0, 1, 1.0, True, None, "", "1", b"1", "None"]), min_size=2))
def test_only_equal_constants_have_equal_digests(values):
    first, second = repr(values[0]), repr(values[1])
    assert (digest(f"x = {first}") == digest(f"x = {second}")) == (first == second)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("if a:\n  b()\n  c()", "if a:\n  b()\nc()"),
        ("def f(*, a=1, b): ...", "def f(*, a, b=1): ..."),
        ("x[1:]", "x[:1]"),
        ("f'{a}b'", "f'b{a}'"),
        ("f'{a!r}'", "f'{a}'"),
        ("from . import a", "from .. import a"),
        ("x = (", "x = ["),
    ],
)
def test_programs_that_differ_have_different_digests(first, second):
    assert digest(first) != digest(second)


def other_pythons():
    found = [shutil.which(f"python3.{minor}") for minor in range(11, 16)]
    found += Path.home().glob(".pyenv/versions/3.1[1-9]*/bin/python3")
    asked = (subprocess.run([path, "-V"], capture_output=True) for path in found if path)
    by_version = {done.stdout.split()[1]: done.args[0] for done in asked if not done.returncode}
    return [path for name, path in by_version.items() if name.decode() not in sys.version]


@pytest.mark.slow
def test_the_fingerprints_are_the_same_on_every_python(tmp_path):
    if not (pythons := other_pythons()):
        pytest.skip("no other version of Python is installed")
    program = (
        "import json, sys; from numbench.steps import fingerprints, imports;"
        "awkward = imports.read_source(sys.argv[1].encode()).digest;"
        "print(json.dumps([awkward, fingerprints.Code().fingerprints()]))"
    )
    (tmp_path / "platformdirs").symlink_to(platformdirs.__path__[0])  # The one library it needs.
    path = os.pathsep.join([str(ROOT / "src"), str(tmp_path)])
    for python in pythons:
        done = call(python, "-B", "-c", program, AWKWARD, PYTHONPATH=path)
        assert json.loads(done.stdout) == [digest(AWKWARD), Code().fingerprints()], python


# Libraries stay loaded between the steps, and numbench is imported afresh for each. Its packages
# come first, since what they re-export is loaded with them, and counts only if it is then called.
RUN_AND_LIST = """
import cProfile, importlib, json, runpy, sys, threading
import numbench.studies.prediction.steps.train_numerals, matplotlib.figure
import openai, sklearn.svm, transformers.models.bert.modeling_bert
import transformers.models.gpt2.modeling_gpt2
_, scripts, commands = sys.argv
called, package = set(), numbench.__path__[0]
unloaded = []  # Kept, since collecting a module closes its generators, which counts as a call.
def note(code):
    if code.co_filename.startswith(package) and code.co_filename.endswith(".py"):
        called.add(code.co_filename)
threading.settrace(lambda frame, *_: note(frame.f_code))
for (verb, *arguments), packages in json.loads(commands):
    for name in [name for name in sys.modules if name.startswith("numbench")]:
        unloaded.append(sys.modules.pop(name))
    for name in packages:
        importlib.import_module(name)
    sys.argv = [script := f"{scripts}/{verb}.py", *arguments]
    with cProfile.Profile(subcalls=False, builtins=False) as profile:  # Faster than a trace.
        runpy.run_path(script, run_name="__main__")
    for entry in profile.getstats():
        note(entry.code)
    print(json.dumps([script, *called]))
    called.clear()
"""
# What a step loads by name, and how its stages depend on that all the same.
DECODER_PARTS = ["decoders.losses.cel", "decoders.encodings.fone"]
LOADED_BY_NAME = {
    # By the fingerprint of a plug-in or a task, in a file of its own or in a decoder's plan.
    "train_numerals": ["methods.hybrid"],
    "predict_numerals": ["methods.hybrid"],
    "predict_trained_layers": ["methods.hybrid"],
    "predict_untuned": ["methods.mwp"],
    "train_decoder": DECODER_PARTS,
    "grade_tasks": ["tasks.skills.larger"],
    "grade_decoder": ["tasks.drills"],
    # By the fingerprint of the whole package.
    "prepare_tasks": ["tasks.skills.larger"],
    "prepare_decoders": [*DECODER_PARTS, "tasks.drills"],
    # By the digests of the questions that these modules make.
    "predict_pairs": ["studies.probes.asking"],
    "predict_model": ["studies.prediction.asking"],
    "predict_tasks": ["studies.evaluation.asking", "tasks.skills.larger"],
    "predict_decoder": [*DECODER_PARTS, "studies.decoders.asking", "tasks.drills"],
}


def test_a_fingerprint_covers_all_that_a_real_run_loads_and_calls(finished, served):
    exported = call("numbench", "export", "animals", "--study", "prediction", "--every-numeral")
    ids = exported.stdout.splitlines()
    Path("llm.csv").write_text("id,pred_1\n" + "".join(f"{json.loads(x)['id']},4\n" for x in ids))
    Path("own.py").write_text("")
    served.reply = lambda request: completion("4")
    shutil.copy(ROOT / "corpora.yaml", finished)
    write_probes()
    with editing_params() as params:
        params["corpora"] = {"topic": {"sources": ["topic"], "content": "labels"}}
        params["outside"] = {"llm": {"study": "prediction", "corpus": "animals", "path": "llm.csv"}}
        params["prediction"]["median_decoding"] = []
        params["prediction"]["models"] = {"chat": {"model": "x", "url": served.url, "limit": 2}}
        params["prediction"]["own_models"] = {"own": {"path": "data/encoders/small", "limit": 2}}
        params["evaluation"] = {
            "models": params["prediction"]["models"],
            "tasks": ["skills/larger"],
        }
        task = SUMS | {"examples": 8, "limit": 2}
        params["decoders"] = {"model": TINY, "tasks": {"add": task}, "methods": {"cel_fone": {}}}
        params["prediction"]["methods"]["hybrid"] = {"epochs": 1}
        params["masking"]["corpora"]["animals"] = {"epochs": 1}
        small = "data/encoders/small"
        params["probes"] = {"models": {"small": {"model": small}}, "files": {"small": small}}
    run_stage("fingerprint", "code")
    commands = """validate params corpora.yaml, download corpus topic corpora.yaml,
        prepare corpus topic, prepare file animals, download encoder small, mask numerals animals,
        mask arms masking animals, mask transfer to_zoo, prepare vocabulary animals small,
        train numerals animals hybrid small 0, train arms masking animals num small 0,
        predict numerals animals hybrid small, predict untuned animals small,
        predict arms masking who num small, predict baselines masking animals,
        mask probes numersense probes.yaml, fingerprint own_model own, prepare base own_model own,
        prepare gaps animals own, predict model animals own, grade model animals own,
        prepare gaps animals chat, predict model animals chat, grade model animals chat,
        prepare tasks chat, predict tasks chat, grade tasks chat, prepare decoders add,
        train decoder add cel_fone, predict decoder add cel_fone, grade decoder add cel_fone,
        prepare pairs small, predict pairs small, predict layers small,
        predict trained_layers animals hybrid small, predict outside llm, fingerprint models to_zoo,
        fingerprint encodings, score predictions, report plots, report tables,
        report samples, report page""".split(",")
    code, steps = Code(), ["_".join(command.split()[:2]) for command in commands]
    assert set(code.steps()) - set(steps) == {
        *(f"fingerprint_{name}" for name in ("code", "method", "own_encoding", "own_file")),
        "grade_committed",  # It is no stage.
    }
    covered, runs = {}, []
    for step, command in zip(steps, commands, strict=True):
        covered[step] = code.files_of_step(step).files
        for module in LOADED_BY_NAME.get(step, []):
            covered[step] |= code.files_of_module(f"numbench.{module}").files
        exporting = [file for file in covered[step] if file.match("numbench/*/__init__.py")]
        runs.append([command.split(), sorted(f"numbench.{x.parent.name}" for x in exporting)])
    listed = call(sys.executable, "-c", RUN_AND_LIST, ROOT / "stages", json.dumps(runs)).stdout
    for step, line in zip(steps, listed.splitlines(), strict=True):
        ran = set(map(Path, json.loads(line))) - {code.package / OF_THE_MACHINE}
        assert len(ran) > 1 and ran - covered[step] == set(), step


@pytest.mark.slow
def test_only_the_steps_that_run_a_model_import_torch():
    light = sorted(set(Code().steps()) - MODEL_STEPS)
    script = "".join(f"import {Code().module_of(step)};" for step in light)
    loaded = call(sys.executable, "-c", f"{script}import sys;print(*sys.modules)").stdout.split()
    assert "numbench.scoring.metric" in loaded and "torch" not in loaded


def test_dvc_yaml_lists_no_source_file():
    text = (ROOT / "dvc.yaml").read_text()
    assert text.count("src/") == 1 and ".py" not in text


def test_ones_own_method_follows_its_statements_and_what_it_imports_of_ours(code, here):
    Path("mine").mkdir()
    Path("mine/loss.py").write_text("from numbench.methods.cel import METHOD\n")
    Path("mine/head.py").write_text("from numbench import methods\nHead = methods.Method\n")
    Path("mine/weights.txt").write_text("1")
    seen = [code.of_own_code(Path("mine"))]
    append("mine/loss.py", "# A remark.\n")
    append(code.package / "methods/ln.py", "METHOD = 1\n")
    assert code.of_own_code(Path("mine")) == seen[0]
    for file in ("mine/loss.py", "mine/weights.txt", code.package / "methods/cel.py"):
        append(file, "METHOD = 1\n")
        seen.append(code.of_own_code(Path("mine")))
    assert len(set(seen)) == 4


def test_a_helper_outside_a_methods_code_gets_a_warning(here, capsys):
    Path("mine.py").write_text("import helper, torch\n")
    Path("helper.py").touch()
    Path("params.yaml").write_text("prediction: {own_methods: {mine: {code: mine.py}}}")
    run_stage("fingerprint", "method", "mine")
    assert "mine.py imports helper.py" in capsys.readouterr().err


def edit_and_check(code, file, fingerprints):
    """Edit a file, and record that each of these fingerprints stands for the one before."""
    before = fingerprints(code.exact())
    append(code.package / file, "ADDED = 1\n")
    record = json.loads((code.package / CHECKED_CHANGES).read_text())
    for old, new in zip(before, fingerprints(code.exact()), strict=True):
        record.setdefault("any", {})[new.strip()] = old.strip()
    write_json(code.package / CHECKED_CHANGES, record)


def test_checked_changes_keep_the_oldest_fingerprint_until_an_unchecked_edit(code):
    for _ in range(2):
        edit_and_check(code, "training/fit.py", lambda code: [code.of_step("train_numerals")])
    assert changed(code) == {*OF_ALL_CODE, "train_arms", "train_decoder"}
    append(code.package / "training/fit.py", "UNCHECKED = 1\n")
    assert "train_numerals" in changed(code)


def test_the_record_of_checked_changes_is_in_no_fingerprint(code):
    write_json(code.package / CHECKED_CHANGES, {"train_numerals": {"new": "old"}})
    assert changed(code) == set()


def test_ones_own_method_keeps_its_fingerprint_through_a_checked_change(code, here):
    Path("mine.py").write_text("from numbench.methods import Method\n")
    before = code.of_own_code(Path("mine.py"))
    edit_and_check(code, "methods/common/method.py", lambda x: [x.fingerprints()["public_methods"]])
    assert code.of_own_code(Path("mine.py")) == before != code.exact().of_own_code(Path("mine.py"))


def test_a_checked_change_keeps_a_plan_but_resumes_no_unfinished_work(code, here, monkeypatch):
    monkeypatch.setattr("numbench.steps.inputs.Code", lambda: code)
    loss, before, after = "numbench.decoders.losses.ntl", Inputs(), Inputs()
    stored = plans.fingerprint(before, loss)
    edit_and_check(code, "decoders/losses/ntl.py", lambda code: [code.of_module(loss)])
    assert plans.fingerprint(after, loss) == stored and after.digest() != before.digest()
