"""`probe` for Python, which the command of that name calls."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from numbench.config.base import parse_settings
from numbench.config.evaluated import ModelEntry
from numbench.config.probed import ProbedModel
from numbench.config.training import EncoderSettings, Training
from numbench.io.errors import UserError, say
from numbench.io.files import write_text
from numbench.io.outputs import check_report, guarded_output
from numbench.probes.examples import FEWEST_DIGITS, MOST_DIGITS, USUAL_DIGITS, Wording

if TYPE_CHECKING:
    from numbench.io.runs import Run


def probe(
    model: str | os.PathLike[str],
    *,
    digits: int = USUAL_DIGITS,
    report: str | os.PathLike[str] | None = None,
    revision: str | None = None,
    precision: Literal["auto", "float32", "bfloat16"] | None = None,
    style: Literal["plain", "chat"] | None = None,
    shots: int | None = None,
    max_tokens: int | None = None,
) -> dict[str, Any]:
    """Probe a local model's tokens and layers, and return what `numbench probe --json` prints.

    A mistake raises a ValueError that says how to mend it.
    """
    if not isinstance(model, str | os.PathLike):
        raise UserError("`model` must be a name on the Hub or a folder. Save a loaded model first.")
    options = {"revision": revision, "precision": precision}
    asking = {"style": style, "shots": shots, "max_tokens": max_tokens}
    given = {key: value for key, value in {**options, **asking}.items() if value is not None}
    entry = parse_settings(ProbedModel, {"model": os.fspath(model), **given}, file="probe")
    entry.require_local()
    if not FEWEST_DIGITS <= digits <= MOST_DIGITS:
        raise UserError(f"--digits is {digits}. Give {FEWEST_DIGITS} to {MOST_DIGITS}.")
    if report:
        check_report(Path(report), [])

    # These take seconds to import, so a refusal comes first.
    from threadpoolctl import threadpool_limits

    from numbench.probes.measure import probe_model
    from numbench.probes.planning import wording_for
    from numbench.probes.questions import with_answers
    from numbench.probes.scores import by_probe, score_probes
    from numbench.report import probe_parts

    wording = wording_for(entry.as_model(), digits)
    answered = _ask(entry.as_model(), digits, wording) if wording.is_asked else {}
    source = EncoderSettings(model=entry.model, revision=entry.revision)
    # NumPy and SciPy each keep threads of their own, which hold each other up in small fits.
    with threadpool_limits(1, "blas"):
        run, tokens = probe_model(source, entry.as_model().within(Training()), digits, wording)
    run = with_answers(run, answered)
    metrics = score_probes([run])
    if report:
        from numbench.report.probe_page import probe_page

        with guarded_output(Path(report)) as draft:
            write_text(draft, probe_page(entry.model, digits, metrics, run, tokens))
        say(f"Wrote {report}.")
    probes = by_probe(metrics, [run])
    for name, asked in answered.items():
        probes[name]["style"] = asked.provenance["style"]
    return {
        **{key: dict(run.provenance)[key] for key in ("model", "revision", "precision")},
        "digits": digits,
        "layers": metrics["layers"],
        "findings": {
            "tokens": list(probe_parts.token_sentences(tokens)),
            "layers": list(probe_parts.probe_sentences(metrics)),
            "answers": list(probe_parts.gap_sentences(metrics)),
        },
        "tokens": tokens,
        "probes": probes,
    }


def _ask(entry: ModelEntry, digits: int, wording: Wording) -> "dict[str, Run]":
    """Put the test pairs to a model that writes, and grade its replies by probe."""
    from numbench.backends.loading import find_model
    from numbench.probes.questions import open_questions
    from numbench.runs.asking import Asker, grade_replies
    from numbench.runs.runner import Runner
    from numbench.tasks.task import TaskOptions

    tasks = open_questions(wording, digits, TaskOptions().as_for(entry))
    with Runner(find_model(entry, Training())) as runner:
        asker = Asker(runner)
        for task in tasks.values():
            asker.require_room(task)
        return {name: grade_replies(*asker.ask(task)).run for name, task in tasks.items()}
