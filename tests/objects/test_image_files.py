import io
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from PIL.PngImagePlugin import putchunk

from spl_framework import InputError
from spl_framework.core import limits
from spl_framework.files import read_image

# Four grey quarters, so that every turn and mirror image differs.
GREY = np.kron([[0, 85], [170, 255]], np.ones((16, 24))).astype(np.uint8)
STORED_FOR_ORIENTATION = {
    1: GREY,
    2: GREY[:, ::-1],
    3: GREY[::-1, ::-1],
    4: GREY[::-1],
    5: GREY.T,
    6: np.rot90(GREY),
    7: GREY[::-1, ::-1].T,
    8: np.rot90(GREY, -1),
}


def assert_reads_as(path, expected):
    image = read_image(path, "RGB", 100)
    assert (image.width, image.height) == (48, 32)
    assert np.abs(image.pixels - expected[..., None].astype(float)).mean() < 2
    assert np.abs(read_image(path, "L", 100).pixels - expected.astype(float)).mean() < 2


@pytest.mark.parametrize(
    "name", ["L.jpg", "RGB.jpg", "CMYK.jpg", "P.png", "LA.png", "RGBA.png", "RGB.webp", "P.gif", "RGB.bmp", "CMYK.tif"]
)
def test_every_colour_mode_gives_the_same_pixels(tmp_path, name):
    Image.fromarray(GREY).convert(name.split(".")[0]).save(tmp_path / name)
    assert_reads_as(tmp_path / name, GREY)


@pytest.mark.parametrize("suffix", ["png", "tif", "pgm"])
def test_sixteen_bits_are_scaled_and_not_clipped(tmp_path, suffix):
    Image.fromarray(GREY.astype(np.uint16) * 257).save(tmp_path / f"deep.{suffix}")
    assert_reads_as(tmp_path / f"deep.{suffix}", GREY)


@pytest.mark.parametrize("dtype", [np.float32, np.int32])
def test_thirty_two_bits_have_no_known_white_and_are_refused(tmp_path, dtype):
    Image.fromarray(GREY.astype(dtype)).save(tmp_path / "deep.tif")
    with pytest.raises(InputError, match="8 or 16 bits"):
        read_image(tmp_path / "deep.tif", "L", 100)


def test_transparent_pixels_are_white(tmp_path):
    Image.fromarray(np.dstack([GREY, GREY, GREY, (GREY > 0) * np.uint8(255)])).save(tmp_path / "alpha.png")
    Image.fromarray(GREY).convert("P").save(tmp_path / "palette.png", transparency=0)
    for name in ("alpha.png", "palette.png"):
        assert_reads_as(tmp_path / name, np.where(GREY, GREY, 255))


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
def test_exif_orientation_is_undone(tmp_path, suffix):
    for orientation, stored in STORED_FOR_ORIENTATION.items():
        exif = Image.Exif()
        exif[0x0112] = orientation
        Image.fromarray(stored).save(tmp_path / f"turned.{suffix}", exif=exif)
        assert_reads_as(tmp_path / f"turned.{suffix}", GREY)


def test_a_turned_phone_photo_is_scaled_down_and_keeps_its_size(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (4000, 3000), "red").save(tmp_path / "phone.jpg", exif=exif)
    image = read_image(tmp_path / "phone.jpg", "RGB", 320)
    assert (image.width, image.height, image.pixels.shape) == (3000, 4000, (320, 240, 3))


def test_an_image_over_the_limit_is_refused(tmp_path, monkeypatch):
    Image.fromarray(GREY).save(tmp_path / "large.png")
    monkeypatch.setattr(limits, "MAX_IMAGE_PIXELS", 1000)
    with pytest.raises(InputError, match="over the limit"):
        read_image(tmp_path / "large.png", "L", 100)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
@settings(max_examples=15)
@given(place=st.integers(0, 150), byte=st.integers(0, 255), cut=st.booleans())
def test_a_damaged_file_is_read_or_named(tmp_path, format, place, byte, cut):
    file, exif = io.BytesIO(), Image.Exif()
    exif[0x0112] = 3
    Image.fromarray(GREY).save(file, format, exif=exif)
    whole = file.getvalue()
    (tmp_path / "damaged").write_bytes(whole[:place] + (b"" if cut else bytes([byte]) + whole[place + 1 :]))
    try:
        assert read_image(tmp_path / "damaged", "RGB", 100).pixels.shape[2] == 3
    except InputError as error:
        assert "damaged: " in str(error)


@pytest.mark.parametrize(("bits", "suffix"), [(12, "tif"), (12, "png"), (10, "tif"), (14, "png"), (8, "tif")])
def test_fewer_bits_stored_in_sixteen_reach_white(tmp_path, bits, suffix):
    Image.fromarray((GREY / 255 * (2**bits - 1)).astype(np.uint16)).save(tmp_path / f"deep.{suffix}")
    assert_reads_as(tmp_path / f"deep.{suffix}", GREY)


@pytest.mark.parametrize(("white", "compression"), [(65535, None), (4095, None), (65535, "tiff_lzw")])
def test_sixteen_bits_in_which_white_is_zero(tmp_path, white, compression):
    stored = Image.fromarray(((255 - GREY) / 255 * white).astype(np.uint16))
    stored.save(tmp_path / "scan.tif", tiffinfo={262: 0}, compression=compression)
    assert_reads_as(tmp_path / "scan.tif", GREY)


@pytest.mark.parametrize(("white", "clear"), [(65535, 1), (65535, 300), (4095, 65535)])
def test_a_transparent_value_of_sixteen_bits_is_white(tmp_path, white, clear):
    levels = np.where(GREY == 255, clear, GREY / 255 * white).astype(np.uint16)
    Image.fromarray(levels).save(tmp_path / "clear.png", transparency=clear)
    assert_reads_as(tmp_path / "clear.png", GREY)


def test_twelve_bit_colours_stored_in_sixteen_reach_white(tmp_path):
    rows = np.repeat(GREY / 255 * 4095, 3, axis=1).astype(">u2")
    with (tmp_path / "deep.png").open("wb") as file:
        file.write(b"\x89PNG\r\n\x1a\n")
        putchunk(file, b"IHDR", struct.pack(">2I5B", 48, 32, 16, 2, 0, 0, 0))
        putchunk(file, b"IDAT", zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows)))
        putchunk(file, b"IEND")
    assert_reads_as(tmp_path / "deep.png", GREY)


@pytest.mark.parametrize("saving", [{}, {"progressive": True}, {"optimize": True}, {"restart_marker_rows": 1}])
def test_a_jpeg_may_lack_its_end_marker_but_no_pixels(tmp_path, saving):
    path = tmp_path / "a.jpg"
    for seed in range(6):
        Image.fromarray(np.random.default_rng(seed).integers(0, 255, (48, 48, 3), np.uint8)).save(path, **saving)
        whole, pixels = path.read_bytes(), read_image(path, "RGB", 100).pixels
        for content in (whole[:-1], whole[:-2], whole + b"a camera's notes"):
            path.write_bytes(content)
            assert np.array_equal(read_image(path, "RGB", 100).pixels, pixels)
    for length in range(len(whole) - 8):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match="cannot be read"):
            read_image(path, "RGB", 100)
