"""Give a plot 256 colours, which makes its PNG a third of the size, for git and for the report."""

import numpy as np
from PIL import Image
from scipy.spatial import KDTree

_KEPT, _SPREAD = 64, 192


def with_palette(image: Image.Image) -> Image.Image:
    """Keep the commonest colours exactly, and give each other pixel the nearest of a wide choice.

    Pillow's own methods each do one of the two, and so tint pale areas or thin lines.
    """
    image = image.convert("RGB")
    packed = np.asarray(image) @ np.array([1 << 16, 1 << 8, 1])
    distinct, of_pixel, counts = np.unique(packed, return_inverse=True, return_counts=True)
    colours = distinct[:, None] >> [16, 8, 0] & 255
    commonest = colours[np.argsort(-counts, kind="stable")[:_KEPT]]
    spread = image.quantize(_SPREAD, Image.Quantize.MAXCOVERAGE).getpalette() or []
    palette = np.unique([*commonest, *np.reshape(spread, (-1, 3))], axis=0)
    _, nearest = KDTree(palette).query(colours)
    few_colours = Image.fromarray(nearest[of_pixel].reshape(packed.shape).astype(np.uint8))
    few_colours.putpalette(palette.astype(np.uint8).tobytes())
    return few_colours
