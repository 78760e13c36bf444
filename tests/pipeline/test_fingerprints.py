"""A stage reruns when the code that it runs changes, and only then."""

import ast
import json
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
from chat_server import completion
from hypothesis import given
from hypothesis import strategies as st
from small_decoders import SUMS, TINY
from support import (
    ROOT,
    append,
    call,
    copy_of_the_code,
    editing_params,
    replace_in,
    run_stage,
    write_probes,
)

from numbench.pipeline.fingerprints import Code
from numbench.pipeline.reach import Package, Reach
from numbench.pipeline.statements import read_source

MODEL_STEPS = {
    *("download_encoder", "train_numerals", "train_arms"),
    *("predict_numerals", "predict_untuned", "predict_arms"),
    *("prepare_decoders", "train_decoder"),
}
# They import torch only for a local model.
ASKING_STEPS = {"predict_model", "predict_tasks", "predict_decoder"}
AWKWARD = """\
class Empty: ...
async def f(a, /, b=1.0, *c, d: int = -1, **e) -> None:
    match a:
        case {"k": [1, *rest]} | None: return f"{a!r:>{b}}" "x" f"{d=}" f"{{é}}\\n"
    return [u"", b"\\0", 1j, lambda: (yield), a[1:2, ...]]
"""


@pytest.fixture
def code(tmp_path):
    return copy_of_the_code(tmp_path / "copy")


fingerprints_of_today = cache(Code().fingerprints)


def changed(code):
    before = fingerprints_of_today()
    return {name for name, value in code.fingerprints().items() if value != before[name]}


def digest(source):
    return [statement.digest for statement in read_source(source.encode()).statements]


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
        ("training/models/reader.py", {"train_arms", "predict_arms", *ASKING_STEPS}),
        ("report/figures.py", {"report_plots"}),
        ("scoring/bootstrap.py", {"score_predictions", "report_tables", "report_plots"}),
        ("cli/main.py", set()),
    ],
)
def test_a_side_effect_changes_the_fingerprints_of_its_importers_alone(code, file, expected):
    append(code.package / file, "print()\n")
    assert changed(code) == {"package", *expected}


@pytest.mark.parametrize("file", ["tasks/written.py", "text/replies.py", "scoring/metric.py"])
def test_how_answers_are_graded_retrains_nothing(code, file):
    append(code.package / file, "print()\n")
    assert [name for name in changed(code) if name.startswith(("train_", "method_"))] == []


def test_a_template_counts_as_the_code_that_names_it(code):
    append(code.package / "report/page.html", "<p>")
    assert changed(code) == {"package", "report_page"}


def test_hub_kernels_are_switched_off_in_one_place_that_every_model_depends_on(code):
    folders = ("src", "stages", "benchmarks", "analyses", "tools", ".ci")
    files = [file for name in folders for file in (ROOT / name).rglob("*") if file.is_file()]
    sources = [file for file in [*files, ROOT / "Makefile"] if file.suffix != ".pyc"]
    (place,) = (file for file in sources if b"USE_HUB_KERNELS" in file.read_bytes())
    replace_in(code.package / place.relative_to(ROOT / "src/numbench"), '"NO"', '"YES"')
    assert changed(code) == {"package", *ASKING_STEPS, *MODEL_STEPS}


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
def test_the_fingerprints_are_the_same_on_every_python():
    if not (pythons := other_pythons()):
        pytest.skip("no other version of Python is installed")
    program = (
        "import json, sys; from numbench.pipeline import fingerprints, statements;"
        "awkward = [x.digest for x in statements.read_source(sys.argv[1].encode())[0]];"
        "print(json.dumps([awkward, fingerprints.Code().fingerprints()]))"
    )
    for python in pythons:
        done = call(python, "-B", "-c", program, AWKWARD, PYTHONPATH=str(ROOT / "src"))
        assert json.loads(done.stdout) == [digest(AWKWARD), Code().fingerprints()], python


# Libraries stay loaded between the steps, and numbench is imported afresh for each.
RUN_AND_LIST = """
import cProfile, json, runpy, sys, threading
import numbench.pipeline.verbs.train_numerals, numbench.report.plots  # Slow under a trace.
import openai, sklearn.svm, transformers.models.bert.modeling_bert
import transformers.models.gpt2.modeling_gpt2
_, scripts, *commands = sys.argv
called, package = set(), numbench.__path__[0]
unloaded = []  # Kept, since collecting a module closes its generators, which counts as a call.
def note(code):
    if code.co_filename.startswith(package) and code.co_flags & 1:  # A function.
        called.add((code.co_filename, code.co_firstlineno))
threading.settrace(lambda frame, *_: note(frame.f_code))
for verb, *arguments in map(str.split, commands):
    for name in [name for name in sys.modules if name.startswith("numbench")]:
        unloaded.append(sys.modules.pop(name))
    sys.argv = [script := f"{scripts}/{verb}.py", *arguments]
    with cProfile.Profile(subcalls=False, builtins=False) as profile:  # Faster than a trace.
        runpy.run_path(script, run_name="__main__")
    for entry in profile.getstats():
        note(entry.code)
    ours = [module.__file__ for name, module in sys.modules.items() if name.startswith("numbench")]
    print(json.dumps([[script, *ours], [*called]]))
    called.clear()
"""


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
    run_stage("fingerprint", "code")
    commands = """validate params corpora.yaml, download corpus topic corpora.yaml,
        prepare corpus topic, prepare file animals, download encoder small, mask numerals animals,
        mask arms masking animals, mask transfer to_zoo, prepare vocabulary animals small,
        train numerals animals hybrid small 0, train arms masking animals num small 0,
        predict numerals animals hybrid small, predict untuned animals small,
        predict arms masking who num small, predict baselines masking animals,
        mask probes numersense probes.yaml, fingerprint own_model own, predict model animals own,
        predict model animals chat, predict tasks chat, prepare decoders add,
        prepare base own_model own,
        train decoder add cel_fone, predict decoder add cel_fone,
        predict outside llm, fingerprint models to_zoo,
        fingerprint encodings, score predictions, report plots, report tables,
        report samples, report page""".split(",")
    loaded = call(sys.executable, "-c", RUN_AND_LIST, ROOT / "stages", *commands).stdout
    methods = {"train_numerals": "hybrid", "predict_numerals": "hybrid", "predict_untuned": "mwp"}
    code, steps = Code(), ["_".join(command.split()[:2]) for command in commands]
    assert set(code.steps()) - set(steps) == {
        f"fingerprint_{name}" for name in ("code", "method", "own_encoding", "own_file")
    }

    def reaches(step):
        yield code.reach_of_step(step)
        if step in methods:
            yield code.reach_of_method(methods[step])
        if step == "validate_params" or "decoder" in step:  # A plan has these fingerprints.
            parts = ["numbench.decoders.losses.cel", "numbench.decoders.encodings.fone"]
            yield Reach(Package(code.package), modules=parts)

    loaded_by = {step: set() for step in steps}  # A back end is imported only if it is asked for.
    for step, line in zip(steps, loaded.splitlines(), strict=True):
        files, called = json.loads(line)
        loaded_by[step] |= set(map(Path, files))
        lines = {
            (str(file), number)
            for reach in reaches(step)
            for file, statements in reach.statements().items()
            for statement in statements
            for number in statement.lines
        }
        in_python = {(file, number) for file, number in called if file.endswith(".py")}
        assert in_python and in_python - lines == set(), step
    for step, ran in loaded_by.items():
        covered = {file for reach in reaches(step) for file in reach.statements()}
        assert ran <= covered, step


@pytest.mark.slow
def test_only_the_steps_that_run_a_model_import_torch():
    light = sorted(set(Code().steps()) - MODEL_STEPS)
    script = "".join(f"import numbench.pipeline.verbs.{step};" for step in light)
    loaded = call(sys.executable, "-c", f"{script}import sys;print(*sys.modules)").stdout.split()
    assert "numbench.scoring.claims" in loaded and "torch" not in loaded


def test_dvc_yaml_is_short_and_lists_no_source_file():
    text = (ROOT / "dvc.yaml").read_text()
    decoders = text[text.index("  # The decoder study") : text.index("  # The answers of a model")]
    assert text.count("\n") - decoders.count("\n") <= 330 and decoders.count("\n") <= 25
    assert text.count("src/") == 1 and ".py" not in text


def test_ones_own_method_follows_its_statements_and_what_it_imports_of_ours(code, here):
    Path("mine").mkdir()
    Path("mine/loss.py").write_text("from numbench.methods.cel import METHOD\n")
    Path("mine/head.py").write_text("from numbench import methods\nHead = methods.Method\n")
    Path("mine/weights.txt").write_text("1")
    seen = [code.of_own_method(Path("mine"))]
    append("mine/loss.py", "# A remark.\n")
    append(code.package / "methods/ln.py", "METHOD = 1\n")
    assert code.of_own_method(Path("mine")) == seen[0]
    for file in ("mine/loss.py", "mine/weights.txt", code.package / "methods/cel.py"):
        append(file, "METHOD = 1\n")
        seen.append(code.of_own_method(Path("mine")))
    assert len(set(seen)) == 4


def test_a_helper_outside_a_methods_code_gets_a_warning(here, capsys):
    Path("mine.py").write_text("import helper, torch\n")
    Path("helper.py").touch()
    Path("params.yaml").write_text("prediction: {own_methods: {mine: {code: mine.py}}}")
    run_stage("fingerprint", "method", "mine")
    assert "mine.py imports helper.py" in capsys.readouterr().err
