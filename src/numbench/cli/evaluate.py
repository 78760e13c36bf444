"""The command that evaluates any model, and needs no workspace."""

import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from numbench.cli.models import model_folder
from numbench.cli.options import (
    AsJson,
    Encoding,
    Group,
    Header,
    Label,
    Locale,
    Separator,
    SheetName,
    Text,
    Url,
    print_json,
    print_table,
)
from numbench.config.claims import FEWEST_GROUPS
from numbench.io.errors import UserError

_SERVED = "With --url: "
_SHOWN = ("hit@1", "hit@3", "hit@10", "lmae")


def evaluate(
    model: Annotated[
        str, Argument(help="A Hub name, a folder, module:Class, or with --url a served model.")
    ],
    on: Annotated[
        list[str], Option(help="wp, sp, ft, at, numersense, or a file; can be repeated.")
    ],
    limit: Annotated[
        int | None, Option(min=1, help="Numerals of each corpus, spread over its passages.")
    ] = None,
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
    batch_size: Annotated[int | None, Option(min=1, help="Candidates in a pass; 16.")] = None,
    precision: Annotated[
        Literal["auto", "float32", "bfloat16"] | None, Option(help="bfloat16 halves the memory.")
    ] = None,
    url: Url = None,
    max_tokens: Annotated[int | None, Option(min=1, help=_SERVED + "of a reply; 2048.")] = None,
    concurrency: Annotated[int | None, Option(min=1, help=_SERVED + "requests at once; 4.")] = None,
    retries: Annotated[int | None, Option(min=0, help=_SERVED + "after a failure; 5.")] = None,
    key_variable: Annotated[
        str | None, Option(help=_SERVED + "the variable that holds this server's key.")
    ] = None,
    text: Text = None,
    label: Label = None,
    encoding: Encoding = None,
    separator: Separator = None,
    sheet: SheetName = None,
    header: Header = None,
    group: Group = None,
    locale: Locale = None,
) -> None:
    """Score any language model on hidden numerals.

    It needs no workspace. If it is stopped, the same command goes on from there.
    """
    from numbench.config.base import parse_settings
    from numbench.config.evaluated import ModelEntry, check_server
    from numbench.pipeline.evaluate import evaluate as evaluate_model
    from numbench.pipeline.question_sets import open_corpus

    served = _given(
        max_tokens=max_tokens, concurrency=concurrency, retries=retries, key_variable=key_variable
    )
    if served and url is None:
        raise UserError(f"--{next(iter(served)).replace('_', '-')} needs --url. Name the server.")
    asking = _given(
        revision=revision, limit=limit, batch_size=batch_size, precision=precision, url=url
    )
    name = model if url else model_folder(model)
    entry = parse_settings(
        ModelEntry, {"model": name, "left_only": left_only} | asking | served, file="eval"
    )
    check_server(entry, "--url")
    how = _given(text=text, label=label, group=group, locale=locale)
    how |= _given(encoding=encoding, separator=separator, sheet=sheet, header=header)
    corpora = [open_corpus(name, split, window, how) for name in dict.fromkeys(on)]
    with redirect_stdout(sys.stderr):  # A user's code may print.
        results = evaluate_model(entry, corpora, window, output, key_variable)
    if as_json:
        print_json(results)
        return
    print_table(["corpus", "model", "n", *_SHOWN], _rows(model, results))
    print("\nHits are in percent, with 95% intervals. lmae is the mean error in log10(1 + x).")
    for corpus, result in results.items():
        print(f"{corpus}: {' '.join(_notes(result))}")


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _rows(model: str, results: dict[str, dict[str, Any]]) -> Iterator[list[str]]:
    from numbench.report.table import figure_of

    for corpus, result in results.items():
        yield [corpus, model, f"{result['n']:,}", *(str(figure_of(result, key)) for key in _SHOWN)]
        if "hit@1_authors" in result:
            yield ["", "  in its authors' predictions", "200", f"{result['hit@1_authors']:.1f}"]
        for name, metrics in result["baselines"].items():
            yield ["", f"baseline: {name}", "", *(str(figure_of(metrics, key)) for key in _SHOWN)]


def _notes(result: dict[str, Any]) -> Iterator[str]:
    from numbench.report.captions import describe_replies

    yield f"{result['note']}."
    if result["n"] < result["n_available"]:
        yield (
            f"A sample of {result['n']:,} of its {result['n_available']:,} numerals, in which long "
            "passages weigh less."
        )
    if result["n_groups"] < FEWEST_GROUPS:
        yield f"With only {result['n_groups']} passages, the intervals are too narrow."
    if "proposed" in result:
        yield f"{result['proposed']:.1f}% of the answers were among the candidates."
    if replies := describe_replies(result):
        yield f"Replies: {replies}."
