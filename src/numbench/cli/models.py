"""The commands that run a model on a user's text."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from numbench.cli.options import AsJson, Encoding, Locale, Url, print_json, print_table
from numbench.io.errors import UserError, say, suggest
from numbench.text.numerals import format_numeral

DEFAULT_ENCODER = "google-bert/bert-base-uncased"
Model = Annotated[
    str,
    Option(
        "--model",
        "-m",
        help="A trained cell of this workspace such as wp/hybrid, a trained model's folder, or a "
        "pretrained model's Hub name or folder.",
    ),
]


def predict(
    text: Annotated[str, Argument(help='Such as "John is [MASK] cm tall."')],
    model: Model = DEFAULT_ENCODER,
    top: Annotated[int, Option(min=1, help="How many numerals to print.")] = 5,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Print the likeliest numerals for a [MASK]."""
    from numbench.inference import NumeralPredictor
    from numbench.inference.predictor import require_one_mask

    require_one_mask(text)
    guesses = NumeralPredictor.load(model if url else model_folder(model), url=url).predict(
        text, top
    )
    if as_json:
        print_json([guess._asdict() for guess in guesses])
    else:
        rows = ((format_numeral(value), "n/a" if p is None else f"{p:.3f}") for value, p in guesses)
        print_table(["numeral", "probability"], rows)


def check(
    file: Annotated[Path, Argument(help="A document: plain text, PDF or docx.")],
    model: Model = DEFAULT_ENCODER,
    top: Annotated[int | None, Option(min=1, help="Print only so many.")] = None,
    encoding: Encoding = None,
    as_json: AsJson = False,
    locale: Locale = None,
) -> None:
    """Rank a document's numerals by how implausible a model finds them. A hint, not a proof."""
    from numbench.corpora.files.documents import read_document, refuse_markup
    from numbench.corpora.files.unpacking import unpacking
    from numbench.corpora.notations import find_notation

    with unpacking() as unpacker:
        text = read_document(unpacker.open(file, str(file)), encoding)
    refuse_markup(str(file), text)
    notation = find_notation([text], str(file), locale)

    from numbench.backends.ranking.masked import MaskedBackend
    from numbench.config.training import EncoderSettings
    from numbench.inference.check import check_text

    loaded = MaskedBackend.load(EncoderSettings(model=model_folder(model))).model
    findings = check_text(loaded, text, notation)[:top]
    if not findings:
        say(f"{file} has no numeral.")
    if as_json:
        print_json([finding._asdict() for finding in findings])
    elif findings:
        rows = (
            (
                f"{line}:{column}",
                numeral,
                f"{bits:.1f}",
                f"{format_numeral(low)} to {format_numeral(high)}",
                format_numeral(best),
            )
            for line, column, numeral, bits, low, high, best in findings
        )
        print_table(
            ["line:column", "numeral", "surprise, bits", "expected (90%)", "likeliest"], rows
        )


def model_folder(name: str, study: str = "prediction") -> str:
    """Return the folder of a cell's model at its first seed. Any other name is left as it is."""
    from numbench.io import paths

    if Path(name).exists() or not paths.PARAMS.exists() or not Path("dvc.yaml").exists():
        return name
    from numbench.runs.cell import Role
    from numbench.studies.encoders.results import weights_name
    from numbench.studies.registry import load_workspace

    corpus, _, method = name.removeprefix(f"{study}/").partition("/")
    cells = {
        its_name: cell
        for cell in load_workspace().results[study].cells
        if cell.corpus == cell.trained_on == corpus and cell.encoder and not cell.is_median
        for stem in (cell.stem, weights_name(cell))
        for its_name in (stem + cell.suffix, f"{stem}__{cell.encoder}")
    }
    if not cells:
        return name
    if method not in cells:
        raise UserError(f"{corpus} has no model '{method}'. {suggest(method, cells)}")
    cell = cells[method]
    if cell.role is Role.TRAINED:
        folder = paths.model(study, corpus, weights_name(cell), cell.encoder, cell.seeds[0])
    else:
        folder = paths.encoder(cell.encoder)
    if not folder.is_dir():
        raise UserError(f"{folder} has not been made. Run `dvc repro`, or `dvc pull`.")
    return str(folder)
