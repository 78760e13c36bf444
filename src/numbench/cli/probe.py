"""The command that says why a model fails at numbers, and needs no workspace."""

import sys
import textwrap
from contextlib import redirect_stdout
from typing import Annotated, Literal

from typer import Argument, Option

from numbench.cli.models import model_folder
from numbench.cli.options import AsJson, Report, given, print_json, print_text

_HEADINGS = {"tokens": "Tokens", "layers": "What its layers hold", "answers": "Held and said"}


def probe(
    model: Annotated[str, Argument(help="A Hub name, or a model's folder.")],
    as_json: AsJson = False,
    report: Report = None,
    digits: Annotated[int | None, Option(help="Of the numbers that are probed; 3.")] = None,
    revision: Annotated[str | None, Option(help="The model's revision.")] = None,
    precision: Annotated[
        Literal["auto", "float32", "bfloat16"] | None, Option(help="bfloat16 halves the memory.")
    ] = None,
    style: Annotated[
        Literal["plain", "chat"] | None,
        Option(help="Of the questions. By default, whichever does better on validation items."),
    ] = None,
    shots: Annotated[
        int | None, Option(min=0, help="Solved examples before a question; 5.")
    ] = None,
    max_tokens: Annotated[
        int | None, Option(min=1, help="Of a reply in chat style or with thinking; 32768.")
    ] = None,
    url: Annotated[str | None, Option(hidden=True)] = None,  # So that it can be told why not.
) -> None:
    """Say why a local model fails at numbers.

    It shows how numbers are split into tokens, what each layer holds of them, and whether the model
    says what it holds.
    """
    from numbench import inference
    from numbench.config.probed import refusal_of_served

    if url:
        raise refusal_of_served()
    options = given(digits=digits, report=report, revision=revision, precision=precision)
    options |= given(style=style, shots=shots, max_tokens=max_tokens)
    with redirect_stdout(sys.stderr):  # A user's encoding may print.
        result = inference.probe(model_folder(model), **options)
    if as_json:
        print_json(result)
        return
    from numbench.report.probe_parts import LIMIT

    print_text(f"{model}, on generated {result['digits']}-digit numbers")
    for key, sentences in result["findings"].items():
        if sentences:
            print(f"\n{_HEADINGS[key]}")
        for sentence in sentences:
            print_text(textwrap.fill(sentence, 100, initial_indent="- ", subsequent_indent="  "))
    print(f"\n{LIMIT}")
