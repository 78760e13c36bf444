"""The command that evaluates any model, and needs no workspace."""

import json
import sys
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from numbench.cli.eval_results import print_results
from numbench.cli.models import model_folder
from numbench.cli.options import (
    AnswerColumn,
    AsJson,
    Concurrency,
    ContextColumns,
    Encoding,
    Group,
    Header,
    KeyVariable,
    Label,
    LabelMap,
    Locale,
    QuestionColumn,
    Report,
    Separator,
    SheetName,
    Text,
    Tolerance,
    Url,
    given,
    parse_label_map,
    print_json,
)
from numbench.io.errors import UserError, say

_EXAMPLE = """'{"reasoning_effort": "low"}'"""


def evaluate(
    model: Annotated[
        str, Argument(help="A Hub name, a folder, module:Class, or with --url a served model.")
    ],
    on: Annotated[
        list[str],
        Option(help="A task such as skills or ft, a file, or module:Class; can be repeated."),
    ],
    limit: Annotated[int | None, Option(min=1, help="Questions of each task, at most.")] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="A folder for the record of each example.")
    ] = None,
    as_json: AsJson = False,
    report: Report = None,
    min_exact: Annotated[
        float | None, Option(help="Exit with 1 if a task has fewer exact answers, in percent.")
    ] = None,
    split: Annotated[
        Literal["test", "validation", "all"] | None,
        Option(help="By default the test split, or all of a small file."),
    ] = None,
    window: Annotated[int, Option(min=16, help="Words of text round the numeral.")] = 128,
    revision: Annotated[str | None, Option(help="The model's revision.")] = None,
    left_only: Annotated[
        bool, Option("--left-only", help="A causal model ranks by the left context alone.")
    ] = False,
    batch_size: Annotated[
        int | None, Option(min=1, help="At once: 16 candidates or texts, 64 prompts.")
    ] = None,
    precision: Annotated[
        Literal["auto", "float32", "bfloat16"] | None, Option(help="bfloat16 halves the memory.")
    ] = None,
    guess: Annotated[
        Literal["ranked", "written"] | None,
        Option(help="At a hidden numeral. Ranked if the model can, and no prompt is set."),
    ] = None,
    shots: Annotated[
        int | None, Option(min=0, help="Solved examples before a written answer; 5.")
    ] = None,
    style: Annotated[
        Literal["plain", "chat"] | None,
        Option(help="Of a prompt. By default, whichever does better on validation items."),
    ] = None,
    prompt: Annotated[
        str | None, Option(metavar="FILE", help="Your own wording, with {question} in it.")
    ] = None,
    system: Annotated[str | None, Option(metavar="FILE", help="A system prompt.")] = None,
    request: Annotated[
        str | None,
        Option(metavar="JSON", help=f"Fields for a server or a chat template, as {_EXAMPLE}."),
    ] = None,
    max_tokens: Annotated[
        int | None, Option(min=1, help="Of a reply in chat style or with thinking; 32768.")
    ] = None,
    tolerance: Tolerance = 0,
    renamed: LabelMap = None,
    url: Url = None,
    concurrency: Concurrency = None,
    retries: Annotated[int | None, Option(min=0, help="With --url: after a failure; 5.")] = None,
    key_variable: KeyVariable = None,
    text: Text = None,
    label: Label = None,
    question: QuestionColumn = None,
    answer: AnswerColumn = None,
    context: ContextColumns = None,
    encoding: Encoding = None,
    separator: Separator = None,
    sheet: SheetName = None,
    header: Header = None,
    group: Group = None,
    locale: Locale = None,
) -> None:
    """Score any model on a task about numbers.

    It needs no workspace. If it is stopped, the same command goes on from there.
    """
    from numbench import inference

    options = given(revision=revision, limit=limit, batch_size=batch_size, precision=precision)
    options |= given(guess=guess, shots=shots, style=style, prompt=prompt, max_tokens=max_tokens)
    options |= given(system=system, request=_parse_request(request), left_only=left_only)
    options |= given(url=url, concurrency=concurrency, retries=retries, key_variable=key_variable)
    options |= given(text=text, label=label, group=group, locale=locale, tolerance=tolerance)
    options |= given(question=question, answer=answer, context=context, split=split, window=window)
    options |= given(encoding=encoding, separator=separator, sheet=sheet, header=header)
    options |= given(output=output, report=report, min_exact=min_exact)
    name, label_map = model if url else model_folder(model), parse_label_map(renamed or [])
    with redirect_stdout(sys.stderr):  # A user's code may print.
        results = inference.evaluate(name, on, label_map=label_map, **options)
    if as_json:
        print_json(results)
    else:
        print_results(model, results)
    below = [f"{x} has {y['exact']:g}" for x, y in results.items() if y.get("gate") == "failed"]
    if below:
        say(f"The gate fails: --min-exact is {min_exact:g}, and {', '.join(below)}.")
        raise Exit(1)


def _parse_request(text: str | None) -> object:
    """Read the JSON object of --request. A refusal does not quote it, in case it holds a key."""
    if text is None:
        return None
    with suppress(ValueError, RecursionError):
        if isinstance(fields := json.loads(text), dict):
            return fields
    raise UserError(f"--request must be a JSON object in single quotes, such as {_EXAMPLE}.")
