"""report.html: one page with the answers first, then the evidence, then the examples."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from numbench.io import paths
from numbench.io.errors import UserError
from numbench.io.files import write_text
from numbench.io.provenance import Provenance
from numbench.report.examples import AnsweredSet, quoted_examples
from numbench.report.findings import Finding
from numbench.report.glossary import Glossary
from numbench.report.results import Workspace
from numbench.report.table import Entry, Figure, Table
from numbench.report.templates import Picture, render_html
from numbench.runs.cell import Role
from numbench.runs.store import read_provenance


class Section(NamedTuple):
    """The evidence on one subject. A plot is named, and left out if it was not drawn."""

    id: str
    title: str
    parts: Sequence[Table | str]  # Tables and the names of plots, in their order on the page.
    folded: Sequence[str] = ()  # Plots that a reader opens by a click.

    @property
    def tables(self) -> list[Table]:
        """Its tables that have any rows."""
        return [part for part in self.parts if isinstance(part, Table) and part.rows]


class _ShownSection(NamedTuple):
    """A section as the template takes it, with its plots read."""

    id: str
    title: str
    parts: list[Picture | Table]
    folded: list[Picture]


def write_page(
    workspace: Workspace,
    title: str,
    findings: Sequence[Finding],
    sections: Iterable[Section],
    test_sets: Iterable[AnsweredSet],
) -> None:
    """Write report.html."""
    page = render_html(
        "page.html",
        title=title,
        glossary=Glossary(workspace),
        findings=findings,
        sections=[shown for shown in map(_as_shown, sections) if shown.parts or shown.folded],
        examples=quoted_examples(test_sets),
        examples_page=paths.EXAMPLES_PAGE.as_posix(),
        provenance=_provenance_table(workspace),
    )
    write_text(Path("report.html"), page)


def _as_shown(section: Section) -> _ShownSection:
    parts: list[Picture | Table] = []
    for part in section.parts:
        if isinstance(part, str):
            parts += _read_plots([part])
        elif part.rows and part.shown_in != "files":
            parts.append(part)
    return _ShownSection(section.id, section.title, parts, list(_read_plots(section.folded)))


def _read_plots(names: Iterable[str]) -> Iterator[Picture]:
    for name in names:
        png, pdf = (paths.PLOTS / kind / f"{name}.{kind}" for kind in ("png", "pdf"))
        if not png.is_file():
            continue
        if not ((beside := paths.caption_file(name)).is_file() and pdf.is_file()):
            raise UserError(
                f"{png} has no caption or no PDF. Run `dvc repro --single-item --force plot` first."
            )
        title, _, caption = beside.read_text(encoding="utf-8").partition("\n\n")
        yield Picture.of(title, caption.strip(), png, pdf)


def _provenance_table(workspace: Workspace) -> Table:
    """Make a row for each model, with its commit and date. Machines are listed in the notes."""
    rows: list[list[Entry]] = []
    setups: dict[str, int] = {}
    for name, seed, record in _models_run(workspace):
        setup = setups.setdefault(_describe_setup(record), len(setups) + 1)
        commit, seconds = record["commit"] or "none", Figure(record["seconds"], decimals=0)
        rows.append([name, str(seed), commit, record["date"], str(setup), seconds])
    caption = "Seconds are those of training; for an untuned model, of predicting."
    header = ["model", "seed", "commit", "finished", "setup", "seconds"]
    notes = [f"Setup {number}: {setup}." for setup, number in setups.items()]
    return Table("provenance", "Each model", caption, header, rows, notes)


def _models_run(workspace: Workspace) -> Iterator[tuple[str, int, Provenance]]:
    """Yield the folder, seed and provenance of each model. Several cells can share one."""
    models = {
        cell.folder if cell.role is Role.EVALUATED else cell.output: cell
        for cell in workspace.cells.values()
        if cell.role not in (Role.BASELINE, Role.OUTSIDE)
    }
    for folder, cell in models.items():
        for seed, record in read_provenance(cell).items():
            if seed in cell.seeds:
                yield folder.relative_to(paths.PREDICTIONS).as_posix(), seed, record


def _describe_setup(record: Provenance) -> str:
    """Name a model's weights, with what its server said of itself, and its machine."""
    facts = [*record.get("snapshots", ())]
    if record.get("temperature_refused"):
        facts.append("temperature 0 was refused")
    weights = f"{record['revision']} ({', '.join(facts)})" if facts else record["revision"]
    versions = ", ".join(f"{name} {version}" for name, version in record["versions"].items())
    device = record["device"] + (" with oneDNN" if record.get("kernels") == "onednn" else "")
    return f"{record['model']} at {weights}, on {device}, with {versions}"
