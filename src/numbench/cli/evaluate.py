"""The command that evaluates any model, and needs no workspace."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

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
    Separator,
    SheetName,
    Text,
    Tolerance,
    Url,
    given,
    parse_label_map,
    print_json,
)
from numbench.io.errors import UserError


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
    from numbench.config.base import parse_settings
    from numbench.config.evaluated import ModelEntry, check_server
    from numbench.inference.evaluation import evaluate as evaluate_model
    from numbench.tasks.task import TaskOptions

    served = given(concurrency=concurrency, retries=retries, key_variable=key_variable)
    if served and url is None:
        raise UserError(f"--{next(iter(served)).replace('_', '-')} needs --url. Name the server.")
    asking = given(
        revision=revision, limit=limit, batch_size=batch_size, precision=precision, url=url
    )
    asking |= given(guess=guess, shots=shots, style=style, prompt=prompt, max_tokens=max_tokens)
    name = model if url else model_folder(model)
    entry = parse_settings(
        ModelEntry,
        {"model": name, "left_only": left_only, "tolerance": tolerance} | asking | served,
        file="eval",
    )
    check_server(entry, "--url")
    how = given(text=text, label=label, group=group, locale=locale)
    how |= given(question=question, answer=answer, context=context)
    how |= given(encoding=encoding, separator=separator, sheet=sheet, header=header)
    label_map = parse_label_map(renamed or [])
    options = TaskOptions(split=split, window=window, reading=how, label_map=label_map)
    with redirect_stdout(sys.stderr):  # A user's code may print.
        results = evaluate_model(entry, on, options, output, key_variable)
    if as_json:
        print_json(results)
    else:
        print_results(model, results)
