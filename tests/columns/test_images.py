import io

import numpy as np
import pytest
from PIL import Image

from alphacut.columns.items import read_image

GREY = np.tile(np.linspace(0, 255, 40).astype(np.uint8), (24, 1))


def saved(image, form, **options):
    image.save(file := io.BytesIO(), form, **options)
    return file.getvalue()


def sideways():
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(Image.fromarray(np.rot90(GREY)), "JPEG", exif=exif, quality=98)


def transparent():
    pixels = np.zeros((*GREY.shape, 4), np.uint8)
    pixels[..., 3] = 255 - GREY
    return saved(Image.fromarray(pixels), "PNG")


@pytest.mark.parametrize(
    "data",
    [
        saved(Image.fromarray(GREY).convert("CMYK"), "JPEG", quality=98),
        saved(Image.fromarray(GREY.astype(np.uint16) * 257), "PNG"),
        saved(Image.fromarray(GREY.astype(np.uint16) * 16), "TIFF"),
        saved(Image.fromarray(GREY / np.float32(255)), "TIFF"),
        saved(Image.fromarray(GREY).convert("P"), "GIF"),
        sideways(),
        transparent(),
    ],
    ids=["cmyk", "16 bits", "12 bits", "float", "palette", "rotated", "transparent"],
)
def test_every_way_to_save_a_picture_gives_that_picture(data):
    expected = np.dstack([GREY] * 3)
    np.testing.assert_allclose(np.asarray(read_image(data), float), expected, atol=4)


def test_large_images_shrink_and_enormous_ones_are_refused():
    assert read_image(saved(Image.new("L", (6000, 3000)), "PNG")).size == (2048, 1024)
    assert read_image(saved(Image.new("L", (2000, 2)), "PNG")).size == (16, 2)
    with pytest.raises(ValueError, match="past the limit"):
        read_image(saved(Image.new("1", (13_000, 13_000)), "PNG"))


@pytest.mark.parametrize("data", [b"", b"%!PS-Adobe-3.0 EPSF-3.0", sideways()[:-60]])
def test_damaged_files_are_refused(data):
    with pytest.raises(ValueError, match="damaged"):
        read_image(data)
