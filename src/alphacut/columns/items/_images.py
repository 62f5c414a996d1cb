"""Image files, as people save them, turned into upright 8-bit RGB."""

import io
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from alphacut.columns._cells import Coded, matches

_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF")
_PATH = r"(?i)^[^\n]*[^\s.]\.(jpe?g|png|webp|tiff?|bmp|gif)$"
MOST_BYTES, MOST_PIXELS = 2**28, 150_000_000
# Encoders scale the short side up, and a sliver's long side with it.
_MOST_ASPECT = 8


def holds_paths(cells: Coded) -> bool:
    """Tell whether a column's cells are mostly the names of image files."""
    return cells.n_filled > 0 and matches(cells.sample(200), _PATH).mean() > 0.5


def image_bytes(folder: str, cell: str) -> bytes:
    """Read the file that a cell names, or raise a ValueError that says why not."""
    path = Path(folder, cell)
    if not path.is_file():
        # A table that was made on Windows.
        path = Path(folder, cell.replace("\\", "/"))
    if not path.is_file():
        raise ValueError(
            f"there is no file {str(path)[:200]!r}. Give a path from the table's "
            "folder, not a web address, or leave the cell blank."
        )
    if path.stat().st_size > MOST_BYTES:
        raise ValueError(f"{cell!r} is past the limit of 256 MiB. Save it smaller.")
    return path.read_bytes()


def read_image(data: bytes, longest: int = 2048) -> Any:
    """Decode a file, or raise a ValueError that says why not."""
    from PIL import Image, ImageOps

    try:
        with warnings.catch_warnings(action="ignore"):
            image: Any = Image.open(io.BytesIO(data), formats=_FORMATS)
            if image.width * image.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            image.draft(None, (longest // 2, longest // 2))
            image = ImageOps.exif_transpose(image)
    except Image.DecompressionBombError:
        raise ValueError(
            f"the image is past the limit of {MOST_PIXELS:,} pixels. Save it smaller."
        ) from None
    except (OSError, SyntaxError, ValueError):
        raise ValueError(
            "the file is damaged, or is no JPEG, PNG, WebP, TIFF, BMP or GIF image. "
            "Save it again as one, or leave the cell blank."
        ) from None
    if image.mode[0] in "IF":
        image = Image.fromarray(_eight_bits(np.asarray(image)))
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    image = image.convert("RGB")
    image.thumbnail((longest, longest))
    most = _MOST_ASPECT * min(image.size)
    return image.resize((min(image.width, most), min(image.height, most)))


def _eight_bits(pixels: Any) -> Any:
    """Scale deep grey down, where Pillow would clip it to white."""
    pixels = np.nan_to_num(pixels.astype(np.float32)).clip(0)
    # Scanners keep 12 bits in 16, and floating-point images run to 1.
    top = pixels.max()
    white = next((end for end in (1, 255, 4095, 65535) if top <= end), top)
    return np.rint(pixels * (255 / white)).astype(np.uint8)


def thumbnail(folder: str, cell: str) -> bytes | None:
    """Give a small JPEG of a file without its metadata, if it can be read."""
    try:
        image = read_image(image_bytes(folder, cell), 128)
    except (OSError, ValueError):
        return None
    image.info.clear()
    image.save(saved := io.BytesIO(), "JPEG", quality=85)
    return saved.getvalue()
