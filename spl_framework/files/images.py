"""Photos and scans, upright and in 8 bits whatever their file held."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from spl_framework import limits
from spl_framework.arrays import AnyArray
from spl_framework.errors import InputError

IMAGE_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".webp", ".bmp", ".gif", ".tif", ".tiff", ".pgm", ".ppm"})
_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "PPM")
_EXIF_ORIENTATION = 0x0112


@dataclass(frozen=True)
class LoadedImage:
    """uint8 pixels, perhaps scaled down, and the width and height of the upright original."""

    pixels: AnyArray
    width: int
    height: int


def read_image(path: Path, mode: Literal["L", "RGB"], longest_side: int) -> LoadedImage:
    """Read an image, turned as its EXIF data says, on white where it is transparent."""
    from PIL import Image, ImageOps

    too_large = InputError(f"the image is over the limit of {limits.MAX_IMAGE_PIXELS:,} pixels; scale it down", path)
    try:
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            Image.open(path, formats=_FORMATS) as file,
        ):
            width, height = file.size
            if width * height > limits.MAX_IMAGE_PIXELS:
                raise too_large
            if file.getexif().get(_EXIF_ORIENTATION) in (5, 6, 7, 8):
                width, height = height, width
            file.draft(None, (2 * longest_side, 2 * longest_side))
            image = ImageOps.exif_transpose(file)
            if image.mode.startswith("I"):
                image = Image.fromarray((np.clip(np.asarray(image), 0, 65535) >> 8).astype(np.uint8))
            if image.has_transparency_data:
                image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
            image = image.convert(mode)
            image.thumbnail((longest_side, longest_side), Image.Resampling.LANCZOS)
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise InputError(f"cannot be read as an image ({error}); replace or remove it", path) from None
    return LoadedImage(np.asarray(image), width, height)
