"""Photos and scans, upright and in 8 bits whatever their file held."""

import io
import re
import struct
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING, Literal

import numpy as np

from spl_framework.core import limits
from spl_framework.core.arrays import AnyArray
from spl_framework.core.errors import InputError

if TYPE_CHECKING:
    from PIL import Image

IMAGE_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".webp", ".bmp", ".gif", ".tif", ".tiff", ".pgm", ".ppm"})
_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "PPM")
_EXIF_ORIENTATION = 0x0112
_TIFF_PHOTOMETRIC, _WHITE_IS_ZERO = 262, 0
_JPEG_SCAN, _JPEG_END = b"\xff\xda", b"\xff\xd9"
# A scan's header: its count of components, their tables, its first and last coefficient, and the bits that it holds.
_SCAN_HEADER = re.compile(rb"\xff\xda\0(?:\x08\x01..|\x0a\x02.{4}|\x0c\x03.{6}|\x0e\x04.{8})...", re.DOTALL)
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
            # Pillow keeps the upper byte of 16-bit colours, and forgets their depth once they are loaded.
            deep_colour = image.mode == "RGB" and "RGB;16" in str(getattr(image, "tile", ""))
            if image.format == "JPEG":
                image = _open_jpeg(image, stream, 2 * longest_side)
            image.draft(None, (2 * longest_side, 2 * longest_side))
            image.load()
            # Loading has turned a TIFF already, and removed its tag.
            turn = _UPRIGHT.get(image.getexif().get(_EXIF_ORIENTATION, 1))
            if image.mode.startswith("I") or deep_colour:
                image = Image.fromarray(_eight_bits(image, dropped_bits=8 if deep_colour else 0))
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


def _open_jpeg(image: "Image.Image", stream: IO[bytes], side: int) -> "Image.Image":
    """Some cameras leave out the end marker. Such a file is whole if no pixel depends on what follows it."""
    from PIL import Image

    stream.seek(0)
    content = stream.read().removesuffix(b"\xff")
    if content.rfind(_JPEG_END) > content.rfind(_JPEG_SCAN):
        return image
    # Only a progressive file needs the marker, at which the decoder would paint any missing rows grey.
    end = _JPEG_END if image.info.get("progressive") else b""
    one, other = (
        Image.open(io.BytesIO(content + filler + end), formats=["JPEG"])
        for filler in (bytes(64), bytes(range(254, 0, -3)))
    )
    for copy in (one, other):
        copy.draft(None, (side, side))
    # A progressive file may also be cut between two scans. The last bit of all 64 coefficients must have come.
    last_scans = (scan for scan in _SCAN_HEADER.findall(content) if not scan[-1] & 15)
    finished = sum(scan[4] * (scan[-2] - scan[-3] + 1) for scan in last_scans)
    if one.tobytes() != other.tobytes() or (end and finished < 64 * len(image.getbands())):
        raise OSError("image file is truncated")
    return one


def _eight_bits(image: "Image.Image", dropped_bits: int) -> AnyArray:
    """Cameras store 10, 12 or 14 bits in 16 and seldom say so. White is the top of the least depth that fits."""
    levels = np.atleast_3d(np.asarray(image))
    clear = np.zeros(levels.shape[:2], bool)
    if "transparency" in image.info:
        clear = (levels == np.array(image.info["transparency"]) >> dropped_bits).all(axis=2)
    peak = int(levels.max(initial=0, where=~clear[..., None]))
    white = next(top for bits in (8, 10, 12, 14, 16) if (top := (2**bits - 1) >> dropped_bits) >= max(peak, 1))
    shades = np.minimum(np.arange(2**16) * 256 // white, 255).astype(np.uint8)
    if getattr(image, "tag_v2", {}).get(_TIFF_PHOTOMETRIC) == _WHITE_IS_ZERO:
        shades = 255 - shades
    pixels: AnyArray = shades[levels]
    pixels[clear] = 255
    return pixels if dropped_bits else pixels[..., 0]
