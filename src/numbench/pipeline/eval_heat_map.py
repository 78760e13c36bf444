"""The heat map that `numbench eval` draws beside its records."""

import hashlib
from pathlib import Path

from PIL import Image
from PIL.PngImagePlugin import PngInfo

from numbench.io.outputs import check_output, guarded_output
from numbench.report import figures
from numbench.report.heat_map import Grid, heat_maps

_SIGNATURE = "numbench pixels"


def check_heat_map(target: Path, inputs: list[str]) -> None:
    """Refuse to replace a user's own picture. Call this before the long work."""
    check_output(target, inputs, _is_unedited)


def write_heat_map(target: Path, inputs: list[str], model: str, grid: Grid) -> None:
    with guarded_output(target, inputs, _is_unedited) as draft:
        figures.save(heat_maps({model: grid}), draft)
        with Image.open(draft) as image:
            signed = PngInfo()
            signed.add_text(_SIGNATURE, _digest(image))
            image.save(draft, pnginfo=signed, optimize=True)


def _is_unedited(file: Path) -> bool:
    try:
        with Image.open(file) as image:
            return _SIGNATURE in image.info and image.info[_SIGNATURE] == _digest(image)
    except OSError:
        return False


def _digest(image: Image.Image) -> str:
    return hashlib.sha256(image.convert("RGB").tobytes()).hexdigest()
