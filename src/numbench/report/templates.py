"""Filling the HTML templates, in which every value stays text."""

from pathlib import Path
from typing import Any

import jinja2

_FRAME = "frame.html"  # Named here, since a fingerprint covers the files that its modules name.


def render_html(template: str, **values: Any) -> str:
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    return environment.get_template(template).render(frame=_FRAME, **values) + "\n"
