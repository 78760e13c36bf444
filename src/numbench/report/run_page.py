"""Render one run, or two that are compared, as a self-contained HTML page for `--report`."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from numbench.io.records import Metrics
from numbench.io.usage import total_usage
from numbench.report import run_tables
from numbench.report.run_tables import Scored, Sides, Tasks
from numbench.report.slices import describe_reach, length_and_kind_table, slice_tables
from numbench.report.table import Figure, Plot, Table, decimals_of, figure_of
from numbench.report.templates import Picture, render_html
from numbench.report.words import listed, usage_figures
from numbench.scoring.gradings import GRADINGS, label_of
from numbench.scoring.gradings.written import exact_by_length
from numbench.scoring.pooling import MEAN
from numbench.scoring.scale_slips import describe_scale_slips
from numbench.tasks.task import TranscriptRow

MOST_SHOWN = 50  # Mistakes of one group.
_MOST_REACHES = 3  # With more tasks, only that of sums is told.
_LONGEST = 4000  # Characters of a reply or a context. Its two ends are kept.


class _Conclusion(NamedTuple):
    """What a page opens with. `outcome` is the word before the sentences, if there is one."""

    outcome: str
    sentences: list[str]


class _Mistakes(NamedTuple):
    """Some questions, each with every side's row of the transcript."""

    heading: str
    total: int
    shown: list[Sequence[TranscriptRow]]


def run_page(model: str, tasks: Tasks) -> str:
    """Return the page of one model's results."""
    scores = [*run_tables.score_tables(model, tasks), run_tables.variants_table(tasks)]
    wrong = (
        _mistakes(task, [[row] for row in x.transcript if not row["correct"]])
        for task, x in tasks.items()
    )
    conclusion = _conclusion_of_run(tasks)
    return _render("eval", model, {"": tasks}, conclusion, scores, list(wrong))


def comparison_page(names: tuple[str, str], a: Tasks, b: Tasks, tests: Sequence[Metrics]) -> str:
    """Return the page of B against A. `names` are what the user called them."""
    models = [_model_of(side, name) for side, name in zip((a, b), names, strict=True)]
    if models[0] == models[1]:
        models = [f"{model} ({name})" for model, name in zip(models, names, strict=True)]
    title = "{1} (B) against {0} (A)".format(*models)
    by_task = (_mistakes_of_two(task, a[task], b[task]) for task in a)
    wrong = [group for alike in zip(*by_task, strict=True) for group in alike]  # B's own first.
    conclusion, scores = _conclusion_of_tests(tests, a, b), [run_tables.differences_table(tests)]
    return _render("compare", title, {"A": a, "B": b}, conclusion, scores, wrong)


def _render(
    command: str,
    title: str,
    sides: Sides,
    conclusion: _Conclusion,
    scores: list[Table],
    mistakes: list[_Mistakes],
) -> str:
    columns = {name or "right": tasks for name, tasks in sides.items()}
    parts = [run_tables.length_table(columns), run_tables.kinds_table(columns)]
    named = ["task", "model"][: len(sides)]
    runs = [
        ([task, side][: len(sides)], tasks[task].metrics)
        for task in next(iter(sides.values()))
        for side, tasks in sides.items()
    ]
    parts += [length_and_kind_table("by", named, runs), *slice_tables("by", named, runs)]
    return render_html(
        "run.html",
        own_style="run.css",
        command=command,
        title=title,
        conclusion=conclusion,
        scores=[table for table in scores if table.rows],
        plot=_heat_map(sides),
        parts=[table for table in parts if table.rows],
        usage=run_tables.usage_table(sides),
        sides=list(sides),
        mistakes=[group for group in mistakes if group.total],
        has_replies=all(any(x.transcript for x in side.values()) for side in sides.values()),
        settings=run_tables.settings_table(sides),
        shortened=_shortened,
    )


def _conclusion_of_run(tasks: Tasks) -> _Conclusion:
    results = {task: x.metrics for task, x in tasks.items()}
    sentences = list(_describe_scores(results))
    sentences += [
        f"On {task} it loses {x['loss']:.1f} points against the original problems."
        for task, x in results.items()
        if x.get("verdict") == "worse"
    ]
    reaching = [task for task, x in results.items() if "reach" in x]
    for task in reaching if len(reaching) <= _MOST_REACHES else {"skills/add"} & {*reaching}:
        sentences.append(f"On {task} it {describe_reach(results[task])}.")
    sentences += [f"{x}: {told}" for x, y in results.items() if (told := describe_scale_slips(y))]
    if cost := _describe_cost(tasks):
        sentences.append(f"It took {cost}.")
    if "gate" not in (first := next(iter(results.values()))):
        return _Conclusion("", sentences)
    if failed := [task for task, x in results.items() if x["gate"] == "failed"]:
        gate = f"It is below {first['min_exact']:g}% on {listed(failed)}."
    else:
        gate = f"It reaches {first['min_exact']:g}% on every task."
    return _Conclusion("failed" if failed else "passed", [gate, *sentences])


def _describe_scores(results: dict[str, Metrics]) -> Iterator[str]:
    """Give the headline of each kind of task: its mean and its ends, where there are several."""
    alike: dict[tuple[str, str], list[str]] = {}
    for task, result in results.items():
        alike.setdefault((result["grading"], result["request"]), []).append(task)
    for (grading, _), names in alike.items():
        key = GRADINGS[grading].headline
        worst, *others = sorted(names, key=lambda task: results[task][key])
        words, first = label_of(key).words, results[worst]
        if not others:
            yield f"On {first['n']:,} questions of {worst}: {_rate(first, key)} {words}."
            continue
        yield f"Over {len(names)} tasks: {_rate(first, MEAN)} {words}."
        if (least := first[key]) < (most := results[best := others[-1]][key]):
            yield f"It does best on {best} ({most:.1f}%), and worst on {worst} ({least:.1f}%)."


def _rate(metrics: Metrics, key: str) -> str:
    return str(figure_of(metrics, key)).replace(" [", "% [")


def _conclusion_of_tests(tests: Sequence[Metrics], a: Tasks, b: Tasks) -> _Conclusion:
    """Conclude from the mean over the tasks, or else from the first test, and name the others."""
    if not (made := [test for test in tests if test["verdict"] != "missing"]):
        return _Conclusion("", ["No prediction differs."])
    main = next((test for test in made if test["cell"] not in a), made[0])
    decimals, verdict = decimals_of(main["metric"]), main["verdict"]
    of_a, of_b = (Figure(main[side], decimals=decimals) for side in "ab")
    effect = Figure(main["effect"], main["low"], main["high"], decimals)
    effect = effect.between(main["b"], main["a"])
    stands = {"noise": "cannot be told from", "level": "is level with"}.get(
        verdict, f"is {verdict} than"
    )
    where = f"on {main['cell']}" if main["cell"] in a else f"over {len(a)} tasks"
    figures = f"{of_b} against {of_a} in {label_of(main['metric']).words}"
    sentences = [f"B {stands} A {where}: {figures}, a difference of {effect}."]
    for outcome, words in (("worse", "B is worse on"), ("better", "B is better on")):
        others = [x for x in made if x["verdict"] == outcome and x is not main]
        if cells := dict.fromkeys(f"{x['cell']} ({x['metric']})" for x in others):
            sentences.append(f"{words} {listed(cells)}.")
    sentences += [f"{x['lacking']} lacks {x['cell']}." for x in tests if x["verdict"] == "missing"]
    sentences += [
        f"{x} took {cost}." for x, y in (("A", a), ("B", b)) if (cost := _describe_cost(y))
    ]
    return _Conclusion("within noise" if verdict == "noise" else verdict, sentences)


def _describe_cost(tasks: Tasks) -> str:
    usage = total_usage(x.usage for x in tasks.values() if x.transcript)
    figures = usage_figures(usage._replace(thinking_tokens=None))
    return listed(f"{figure} {heading}" for heading, figure in figures.items()) if figures else ""


def _model_of(tasks: Tasks, otherwise: str) -> str:
    names = {x.provenance.get("model", otherwise) for x in tasks.values()}
    return names.pop() if len(names) == 1 else otherwise


def _heat_map(sides: Sides) -> Picture | None:
    grids = {
        name: {task: row for task, x in tasks.items() if (row := exact_by_length(x.metrics))}
        for name, tasks in sides.items()
    }
    if not any(grids.values()):
        return None
    from numbench.report import figures  # matplotlib is slow to import, and only skills need it.

    caption = "Exact answers in percent, by the digits of the operands. Grey was not asked."
    return Picture.of_plot(Plot("by_digits", "By digits", caption, figures.heat_maps(grids)))


def _mistakes_of_two(task: str, a: Scored, b: Scored) -> Iterator[_Mistakes]:
    of_a = {row["id"]: row for row in a.transcript}
    pairs = [(of_a[row["id"]], row) for row in b.transcript if row["id"] in of_a]
    for who, are_right in (
        ("only B", [True, False]),
        ("only A", [False, True]),
        ("both", [False] * 2),
    ):
        wrong = [pair for pair in pairs if [row["correct"] for row in pair] == are_right]
        yield _mistakes(f"{task}, wrong in {who}", wrong)


def _mistakes(heading: str, wrong: Sequence[Sequence[TranscriptRow]]) -> _Mistakes:
    """Pick evenly spread mistakes, since a task's questions can go from easy to hard."""
    count = min(len(wrong), MOST_SHOWN)
    return _Mistakes(heading, len(wrong), [wrong[at * len(wrong) // count] for at in range(count)])


def _shortened(text: str) -> str:
    if len(text) <= _LONGEST:
        return text
    half = _LONGEST // 2
    return f"{text[:half]}\n[{len(text) - _LONGEST:,} characters are left out]\n{text[-half:]}"
