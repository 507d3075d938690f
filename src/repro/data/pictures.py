"""Read image files as arrays."""

import enum
import functools
import warnings
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from repro.data.images import check_sides
from repro.data.notes import notes
from repro.errors import UserError

# Pillow registers these too, but they hold video, documents or scientific data.
_NOT_PICTURES = {"BUFR", "EPS", "GRIB", "HDF5", "IPTC", "MPEG", "PALM", "PDF", "WMF"}
# By EXIF orientation. ImageOps.exif_transpose also rewrites the other tags, and fails on odd ones.
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
BLANK, FAINT = 8, 48  # the most grey levels that a blank picture and a faint picture span


class Caveat(enum.Flag):
    """The ways in which a picture's array can differ from what its author sees."""

    DIM = enum.auto()
    CLIPPED = enum.auto()
    ON_BLACK = enum.auto()
    PALE = enum.auto()
    FRAMES = enum.auto()


CAVEATS = {
    Caveat.DIM: "The values use at most 12 of their 16 bits, so they come out nearly black. Scale "
    "them to the range 0 to 65,535, or save them in 8 bits.",
    Caveat.CLIPPED: "Values outside 0 to 65,535 were clipped. Scale them to that range.",
    Caveat.ON_BLACK: "White ink on transparency would vanish on white, so it was put on black.",
    Caveat.PALE: "Pale ink on transparency is faint on white. Save it on a dark background.",
    Caveat.FRAMES: "Only the first of several frames was read. Save each frame as its own file.",
}


@functools.cache
def extensions() -> frozenset[str]:
    """The file extensions of the picture formats that Pillow can read."""
    registered = Image.registered_extensions()
    return frozenset(suffix for suffix, kind in registered.items() if kind not in _NOT_PICTURES)


def read_picture(path: Path, size: tuple[int, int] | None = None, grey: bool = False) -> np.ndarray:
    """Read an image as bytes of shape (1 or 3, height, width), and warn if detail is lost.

    It is turned upright, put on white where it is transparent, and resized to `size` if given.
    """
    pixels, caveats = decode(path, size, grey)
    for caveat in caveats:
        notes.warning("%s: %s", path, CAVEATS[caveat])
    return pixels


class TooLarge(UserError):
    """A picture is sound, but must be resized."""


def decode(
    path: Path, size: tuple[int, int] | None = None, grey: bool = False
) -> tuple[np.ndarray, Caveat]:
    """Like `read_picture`, but return the caveats instead of logging them."""
    try:
        with warnings.catch_warnings(action="ignore"):  # Pillow warns about odd metadata
            warnings.simplefilter("error", Image.DecompressionBombWarning)
            # Given a path, Pillow maps an uncompressed TIFF, and scrambles it if it is rotated.
            with path.open("rb") as stream, Image.open(stream) as file:
                if size is None:
                    check_sides((file.height, file.width), path)
                file.load()
                turn = _UPRIGHT.get(file.getexif().get(ExifTags.Base.Orientation, 1))
                picture, caveats = _eight_bits(file if turn is None else file.transpose(turn))
                # The further frames of these two formats are previews and layers.
                if file.format not in ("MPO", "PSD") and getattr(file, "is_animated", False):
                    caveats |= Caveat.FRAMES
    except UserError as error:
        raise TooLarge(str(error)) from None
    except Exception as error:  # Pillow's decoders have no one type for a bad file
        cause = "its format is unknown" if isinstance(error, UnidentifiedImageError) else error
        raise UserError(
            f"{path}: cannot be read as a picture ({cause}). Repair it or remove it."
        ) from error
    if grey:
        picture = picture.convert("L")
    if size is not None:
        picture = picture.resize(size[::-1], Image.Resampling.LANCZOS)
    return np.atleast_3d(np.asarray(picture)).transpose(2, 0, 1), caveats


def _eight_bits(picture: Image.Image) -> tuple[Image.Image, Caveat]:
    caveats = Caveat(0)
    if picture.mode == "F":
        raise ValueError("its pixels are floats of unknown range")
    if picture.mode.startswith("I"):  # 16 bits, which Pillow would clip and not scale
        values = np.asarray(picture)
        if values.min() < 0 or values.max() > 65_535:
            caveats = Caveat.CLIPPED
        elif 0 < values.max() < 2**12:
            caveats = Caveat.DIM
        return Image.fromarray((values / 257).round().clip(0, 255).astype(np.uint8)), caveats
    if picture.has_transparency_data:
        picture, caveats = _on_background(picture.convert("RGBA"))
    return picture.convert("L" if picture.mode in ("1", "L") else "RGB"), caveats


def _on_background(picture: Image.Image) -> tuple[Image.Image, Caveat]:
    """Put a transparent picture on white, or on black if nothing of it would show on white."""
    on_white = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture)
    if (contrast := _contrast(on_white)) > FAINT:
        return on_white, Caveat(0)
    on_black = Image.alpha_composite(Image.new("RGBA", picture.size, "black"), picture)
    if _contrast(on_black) <= FAINT:
        return on_white, Caveat(0)
    return (on_black, Caveat.ON_BLACK) if contrast <= BLANK else (on_white, Caveat.PALE)


def _contrast(picture: Image.Image) -> int:
    """The widest range of values in any one channel."""
    return max(int(np.ptp(np.asarray(band))) for band in picture.split())
