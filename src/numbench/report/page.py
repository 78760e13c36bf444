"""The report stage: one HTML page, with the answers first, then the evidence, then the examples."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from numbench.config.decoder_cells import DECODERS, decoder_cells
from numbench.io import paths
from numbench.io.errors import UserError
from numbench.io.files import read_json, write_text
from numbench.io.records import Record, read_record
from numbench.report.corpus_tables import corpus_tables
from numbench.report.encodings import encodings_table, is_of_an_encoding
from numbench.report.example_texts import answered_sets
from numbench.report.examples import examples_of
from numbench.report.findings import findings
from numbench.report.glossary import Glossary
from numbench.report.results import Results
from numbench.report.table import Entry, Figure, Table
from numbench.report.tables import result_tables
from numbench.report.templates import Picture, render_html
from numbench.report.titles import title_of
from numbench.report.verdicts import Verdict, verdicts_table
from numbench.tasks.cells import asked_cells, asked_record

# Each section's heading, and how the names of its tables and plots begin.
_SECTIONS = {
    DECODERS: ("Training decoders", ("decoders",)),
    "skills": ("Number skills", ("skills",)),
    "problems": ("Word problems", ("variants",)),
    "tasks": ("Each model on each task", ("evaluation",)),
    "leaderboard": ("Leaderboard", ("leaderboard", "leaderboard_written")),
    "encodings": ("Number encodings", ("encodings_on", "encodings_real", "encodings")),
    "prediction": ("Guessing a hidden numeral", ("hits", "prediction_", "digit_confusion")),
    "masking": ("Taking the numbers out", ("masking_", "confusion_masking")),
    "extrapolation": ("Outside the training range", ("extrapolation_", "confusion_extrapolation")),
    "papers": ("Against the papers", ("agreement", "one_more_guess")),
    "corpora": ("The corpora", ("prediction_table2", "corpora", "digit_distribution")),
}
_FOLDED = ("confusion_", "digit_confusion")


class Section(NamedTuple):
    """The evidence on one subject: plots and tables in their order, and plots that are folded."""

    id: str
    title: str
    parts: list[Picture | Table]
    folded: list[Picture]


def write_page(results: Results) -> None:
    """Write report.html."""
    claims, quoted = read_json(paths.TABLES / "claims.json"), read_record(paths.QUOTED)
    sets = answered_sets(results)
    examples = [
        examples_of(x, quoted[x.key]["texts"]) for x in sets if x.credit and x.key in quoted
    ]
    page = render_html(
        "page.html",
        title=title_of(results),
        glossary=Glossary(results),
        findings=findings(results, claims),
        sections=list(_sections(results, claims)),
        examples=[each for each in examples if each["texts"]],
        examples_page=paths.EXAMPLES_PAGE.as_posix(),
        provenance=_provenance([*results.provenance(), *_other_records(results)]),
    )
    write_text(Path("report.html"), page)


def _sections(results: Results, claims: list[Verdict]) -> Iterator[Section]:
    tables = [x for x in result_tables(results, claims) if x.name != "encodings"]
    tables += [encodings_table(results, claims, generated) for generated in (False, True)]
    parts: list[Picture | Table] = [*_pictures(), *tables, *corpus_tables(results)]
    for key, (title, beginnings) in _SECTIONS.items():
        own = [
            x
            for x in parts
            if _beginning_of(x.name) in beginnings and (isinstance(x, Picture) or x.rows)
        ]
        own.sort(key=lambda part: beginnings.index(_beginning_of(part.name)))
        folded = [x for x in own if isinstance(x, Picture) and x.name.startswith(_FOLDED)]
        shown = [part for part in own if not part.name.startswith(_FOLDED)]
        if verdicts := [claim for claim in claims if _section_of_verdict(claim) == key]:
            shown.append(verdicts_table(results, verdicts, f"verdicts_{key}"))
        if shown or folded:
            yield Section(key, title, shown, folded)


def _beginning_of(name: str) -> str:
    """The longest of any section's that fits."""
    every = (beginning for _, beginnings in _SECTIONS.values() for beginning in beginnings)
    return max(filter(name.startswith, every), key=len)


def _section_of_verdict(verdict: Verdict) -> str:
    return "encodings" if is_of_an_encoding(verdict) else verdict["setting"]["study"]


def _pictures() -> Iterator[Picture]:
    for png in sorted(paths.PLOTS.glob("png/*.png")):
        if not (beside := paths.caption_file(png.stem)).is_file():
            raise UserError(f"{png} has no caption. Run `dvc repro --single-item plot` first.")
        title, _, caption = beside.read_text(encoding="utf-8").partition("\n\n")
        yield Picture.of(title, caption.strip(), png, paths.PLOTS / "pdf" / f"{png.stem}.pdf")


def _other_records(results: Results) -> Iterator[Record]:
    """The provenance of the section `evaluation`, and of the decoders."""
    for cell in (cell for cells in asked_cells(results.params).values() for cell in cells):
        if record := asked_record(cell):
            yield {"name": cell.key, "seed": 0, **record}
    for trial, cells in decoder_cells(results.params).items():
        for cell in () if trial.test else cells:
            for seed, record in trial.record(cell.method).get("seeds", {}).items():
                yield {"name": cell.key, "seed": seed, **record}


def _weights_of(record: dict[str, Any]) -> str:
    """A model's revision, with what its server said of itself."""
    facts = [*record.get("snapshots", ())]
    if record.get("temperature_refused"):
        facts.append("temperature 0 was refused")
    return f"{record['revision']} ({', '.join(facts)})" if facts else record["revision"]


def _provenance(records: list[dict[str, Any]]) -> Table:
    """A row for each model, with its commit and date. Machines are listed in the notes."""
    setups = [
        f"{record['model']} at {_weights_of(record)}, on {record['device']}, with "
        + ", ".join(f"{name} {version}" for name, version in record["versions"].items())
        for record in records
    ]
    numbers = {setup: str(at) for at, setup in enumerate(dict.fromkeys(setups), 1)}
    rows: list[list[Entry]] = [
        [
            record["name"],
            str(record["seed"]),
            record["commit"] or "none",
            record["date"],
            numbers[setup],
            Figure(record["seconds"], decimals=0),
        ]
        for record, setup in zip(records, setups, strict=True)
    ]
    caption = "Seconds are those of training; for an untuned model, of predicting."
    header = ["model", "seed", "commit", "finished", "setup", "seconds"]
    notes = [f"Setup {number}: {setup}." for setup, number in numbers.items()]
    return Table("provenance", "Each model", caption, header, rows, notes)
