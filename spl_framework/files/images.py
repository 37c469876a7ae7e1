"""Photos and scans, upright and in 8 bits whatever their file held."""

import struct
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from spl_framework.core import limits
from spl_framework.core.arrays import AnyArray
from spl_framework.core.errors import InputError

IMAGE_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".webp", ".bmp", ".gif", ".tif", ".tiff", ".pgm", ".ppm"})
_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "PPM")
_EXIF_ORIENTATION = 0x0112
# ImageOps.exif_transpose would turn the full-size image, and fails on metadata that it cannot write back.
_QUARTER_TURNS = ("TRANSPOSE", "ROTATE_270", "TRANSVERSE", "ROTATE_90")
_UPRIGHT = dict(enumerate(("FLIP_LEFT_RIGHT", "ROTATE_180", "FLIP_TOP_BOTTOM", *_QUARTER_TURNS), start=2))


@dataclass(frozen=True)
class LoadedImage:
    """uint8 pixels, perhaps scaled down, and the width and height of the upright original."""

    pixels: AnyArray
    width: int
    height: int


def image_suffix(path: Path) -> str:
    """The suffix that a file's content calls for, or "" if it is no image."""
    from PIL import Image

    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as image:
            return ".jpg" if image.format == "MPO" else f".{image.format}".lower()
    except Image.DecompressionBombError:
        return ".png"  # Any will do: `read_image` then names the limit.
    except (OSError, ValueError, EOFError):
        return ""


def read_image(path: Path, mode: Literal["L", "RGB"], longest_side: int) -> LoadedImage:
    """Read an image, turned as its EXIF data says, on white where it is transparent."""
    from PIL import Image, UnidentifiedImageError

    too_large = InputError(f"the image is over the limit of {limits.MAX_IMAGE_PIXELS:,} pixels; scale it down", path)
    try:
        # Pillow warns of large images and of damaged metadata, and neither harms the pixels.
        with warnings.catch_warnings(action="ignore"), path.open("rb") as stream:
            image: Image.Image = Image.open(stream, formats=_FORMATS)
            width, height = image.size
            if width * height > limits.MAX_IMAGE_PIXELS:
                raise too_large
            if image.mode == "F" or (image.mode == "I" and image.format == "TIFF"):
                raise InputError("its signed or 32-bit pixels have no known white; save it with 8 or 16 bits", path)
            image.draft(None, (2 * longest_side, 2 * longest_side))
            image.load()
            # Loading has turned a TIFF already, and removed its tag.
            turn = _UPRIGHT.get(image.getexif().get(_EXIF_ORIENTATION, 1))
            if image.mode.startswith("I"):
                image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
            if image.has_transparency_data:
                image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
            image = image.convert(mode)
            image.thumbnail((longest_side, longest_side), Image.Resampling.LANCZOS)
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise too_large from None
    except UnidentifiedImageError:
        raise InputError(
            "cannot be read as an image: it is damaged or, whatever its name, in a format such as HEIC; "
            "convert it to JPEG, PNG or WebP, or remove it",
            path,
        ) from None
    except (OSError, ValueError, SyntaxError, EOFError, TypeError, struct.error) as error:
        raise InputError(f"cannot be read as an image ({error}); replace or remove it", path) from None
    if turn is not None:
        image = image.transpose(Image.Transpose[turn])
        if turn in _QUARTER_TURNS:
            width, height = height, width
    return LoadedImage(np.asarray(image), width, height)
