"""`numbench audit`: one model, or a new one against an old one, on a user's file."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from numbench.backends.model import Model
from numbench.config.corpora import CorpusFile
from numbench.config.evaluated import ModelEntry
from numbench.evaluation.audit.auditing import Audit, AuditOptions, run_audit
from numbench.evaluation.audit.prompted import FIELD, prompted_model
from numbench.evaluation.loading import find_model
from numbench.evaluation.runner import Runner
from numbench.io.errors import UserError
from numbench.tasks.audited_file import open_with_texts, read_audited
from numbench.tasks.inputs import Gives
from numbench.tasks.prompt import read_prompt


def audit_file(
    entries: Sequence[ModelEntry],
    file: CorpusFile,
    texts: Sequence[str],
    options: AuditOptions,
    gives: Gives | None,
    prompt: Path | None,
    typed_key_variable: str | None,
    needs_accuracy: bool,
) -> Audit:
    """Audit the first of `entries`, against the second if there is one."""
    template = read_prompt(prompt) if prompt else ""
    fields = list(dict.fromkeys(FIELD.findall(template)))
    sheet = open_with_texts(file, [*texts, *fields])
    models = [find_model(x, typed_key_variable=typed_key_variable, gives=gives) for x in entries]
    needed = list(dict.fromkeys(column for model in models for column in model.columns))
    if prompt:
        # A name that could be a column must be one. Other braces, such as JSON's, are text.
        needed = [x for x in fields if x.isidentifier() or sheet.find(x) is not None]
        if not needed:
            raise UserError(f"{prompt} names no column. Write one as {{{sheet.columns[0]}}}.")
    rows, gold, notation = read_audited(file, sheet, texts, needed)
    if needs_accuracy and gold is None:
        raise UserError(
            f"--min-accuracy needs labels, and {file.path} has none. Name their column."
        )
    labels = [*(x for x in gold or [] if isinstance(x, str)), *options.label_map]
    with ExitStack() as stack:
        runners = []
        for model, entry in zip(models, entries, strict=True):
            _require_prompt_if_it_writes(model, prompt)
            if prompt:
                model = prompted_model(model, template, labels, entry.style, gives)
            made_by = ["audit", gives, entry.max_tokens, entry.url]
            runners.append(stack.enter_context(Runner(model, made_by)))
            runners[-1].choose(["predict"], "An audit")
        result = run_audit(
            runners[0], rows, gold, replace(options, notation=notation), *runners[1:]
        )
    if needs_accuracy and result.accuracy is None:
        raise UserError(
            "--min-accuracy needs a model that gives labels, and this one gives scores."
        )
    return result


def _require_prompt_if_it_writes(model: Model, prompt: Path | None) -> None:
    name = model.about["model"]
    if prompt and "generate" not in model.answers:
        raise UserError(f"--prompt is for a model that writes, and {name} does not. Leave it out.")
    if not prompt and "generate" in model.answers and "predict" not in model.answers:
        raise UserError(
            f"{name} is a language model. Give it a prompt with {{column}} fields: --prompt."
        )
