"""Filling the HTML templates, in which every value stays text. A page needs no other file."""

import base64
import hashlib
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
from PIL import Image

from numbench.report.formats import to_csv
from numbench.report.latex import to_latex
from numbench.report.table import Figure, Plot, Table, in_words

# Named here, since a fingerprint covers the files that its modules name.
_FRAME, _STYLE, _SCRIPT = "frame.html", "page.css", "page.js"
_FOLDER = Path(__file__).parent
_TYPES = {"png": "image/png", "pdf": "application/pdf", "csv": "text/csv", "tex": "text/plain"}


class Picture(NamedTuple):
    """A plot on a page. `png` and `pdf` are addresses that hold the files themselves."""

    name: str
    title: str
    caption: str
    png: str
    pdf: str
    width: int

    @classmethod
    def of(cls, title: str, caption: str, png: Path, pdf: Path) -> "Picture":
        with Image.open(png) as image:
            width = image.width
        files = _address(png.read_bytes(), "png"), _address(pdf.read_bytes(), "pdf")
        return cls(png.stem, title, caption, *files, width)

    @classmethod
    def of_plot(cls, plot: Plot) -> "Picture":
        """Draw a plot for a page that stands alone, with no files beside it."""
        from numbench.report import figures  # matplotlib is slow to import.

        with tempfile.TemporaryDirectory() as scratch:
            png, pdf = (Path(scratch, f"{plot.name}.{kind}") for kind in ("png", "pdf"))
            for file in (png, pdf):
                figures.save(plot.figure, file)
            return cls.of(plot.title, plot.caption, png, pdf)


def render_html(template: str, own_style: str = "", **values: Any) -> str:
    """Fill a template. `own_style` names a style sheet that it needs besides the shared one."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.filters |= {"words": in_words, "downloads": _downloads, "narrowest": _narrowest}
    style, script = ((_FOLDER / name).read_text(encoding="utf-8") for name in (_STYLE, _SCRIPT))
    if own_style:
        style += (_FOLDER / own_style).read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    environment.globals |= {"frame": _FRAME, "style": style, "script": script, "digest": digest}
    return environment.get_template(template).render(**values) + "\n"


def _address(content: bytes, kind: str) -> str:
    return f"data:{_TYPES[kind]};base64,{base64.b64encode(content).decode()}"


def _downloads(table: Table) -> dict[str, tuple[str, str]]:
    """Return the name and the address of a table's file in each format."""
    formats = {"CSV": ("csv", to_csv), "LaTeX": ("tex", to_latex)}
    return {
        label: (f"{table.name}.{kind}", _address(render(table).encode(), kind))
        for label, (kind, render) in formats.items()
    }


def _narrowest(table: Table) -> int:
    """Count the ems that a table needs when all that can wrap does. Print shrinks it to fit."""

    def longest_word(entry: Any) -> float:
        if not isinstance(entry, Figure):
            return min(max(map(len, str(in_words(entry)).split()), default=0), 14)
        ends = len(", ".join(entry.interval)) + 2 if entry.interval else 0
        return max(len(entry.shown), 0.8 * ends, 0.8 * len(entry.mark))

    columns = zip(table.header, *table.rows, strict=True)
    return round(sum(0.72 * max(map(longest_word, column)) + 0.8 for column in columns))
