"""A plot's PNG has few colours, and looks as it was drawn."""

import numpy as np
from PIL import Image

from numbench.report.palette import with_palette


def test_pale_areas_keep_their_colours_beside_thousands_of_others():
    pixels = np.random.default_rng(0).integers(0, 256, (200, 200, 3), np.uint8)
    pixels[:50], pixels[50:100], pixels[100:150] = 255, 240, (229, 241, 247)
    saved = with_palette(Image.fromarray(pixels))
    shown = np.asarray(saved.convert("RGB")).astype(int)
    assert saved.mode == "P" and (shown[:150] == pixels[:150]).all()
    assert np.abs(shown[150:] - pixels[150:]).mean() < 16


def test_an_image_of_few_colours_is_unchanged():
    image = Image.linear_gradient("L").point(lambda grey: grey // 8 * 8).convert("RGB")
    assert with_palette(image).convert("RGB").tobytes() == image.tobytes()
