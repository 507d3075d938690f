"""Read image files as arrays."""

import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from repro.data.images import check_sides
from repro.errors import UserError

EXTENSIONS = {
    ".bmp",
    ".gif",
    ".jpeg",
    ".jfif",
    ".jpg",
    ".pgm",
    ".png",
    ".ppm",
    ".tif",
    ".tiff",
    ".webp",
}


def read_picture(path: Path, size: tuple[int, int] | None = None, grey: bool = False) -> np.ndarray:
    """Read an image as bytes of shape (1 or 3, height, width).

    It is turned upright, put on white where it is transparent, and resized to `size` if given.
    """
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error", Image.DecompressionBombWarning)
            with Image.open(path) as file:
                if size is None:
                    check_sides((file.height, file.width), path)
                picture = _eight_bits(ImageOps.exif_transpose(file))
    except (OSError, ValueError, SyntaxError, Warning, Image.DecompressionBombError) as error:
        raise UserError(
            f"{path}: cannot be read as a picture ({error}). Repair it or remove it."
        ) from error
    if grey:
        picture = picture.convert("L")
    if size is not None:
        picture = picture.resize(size[::-1], Image.Resampling.LANCZOS)
    return np.atleast_3d(np.asarray(picture)).transpose(2, 0, 1)


def _eight_bits(picture: Image.Image) -> Image.Image:
    if picture.mode == "F":
        raise ValueError("its pixels are floats of unknown range")
    if picture.mode.startswith("I"):  # 16 bits, which Pillow would clip and not scale
        return Image.fromarray((np.asarray(picture) / 257).round().clip(0, 255).astype(np.uint8))
    if picture.has_transparency_data:
        white = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(white, picture.convert("RGBA"))
    return picture.convert("L" if picture.mode in ("1", "L") else "RGB")
