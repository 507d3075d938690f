"""Prepares a photo of a handwritten digit as MNIST's digits were prepared.

MNIST's ink is light on black, fits a box of 20 x 20 pixels, and has its centre of mass in the
middle of a field of 28 x 28. Pictures here are arrays of shape (height, width), in 0 to 255.
"""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage

FIELD, BOX = 28, 20  # pixels a side
LARGEST_SIDE = 512  # a larger photo can be shrunk to this first, and keep the line of a fine pen
_SMALLEST_SIDE = 112  # a smaller one is enlarged, so that its strokes are several pixels wide
_WIDEST_STROKE = 0.35  # of the picture's longer side; anything wider is background or shadow
_FAINTEST_INK = 12  # grey levels between the ink and the paper
_STROKE_WIDTHS = 0.11, 0.18  # of the digit's longer side; other pens are brought into this range


@dataclass(frozen=True)
class Digit:
    pixels: np.ndarray  # bytes of shape (FIELD, FIELD)
    doubt: str = ""  # why the picture may not be of one digit


def prepare_digit(picture: np.ndarray, expect_dark_ink: bool = False) -> Digit:
    """Find the ink, whether it is dark or light, and scale and centre it as in MNIST.

    A picture that already has MNIST's form is not resampled. `expect_dark_ink` decides when both
    dark and light marks could be the ink.
    """
    for candidate in (picture, 255 - picture):
        if _has_mnist_form(candidate):
            return Digit(candidate)
    picture = _crop_to_sheet(picture)
    grey = _resize(picture, max(*picture.shape, _SMALLEST_SIDE))
    ink = _find_ink(ndimage.gaussian_filter(grey, 0.7), expect_dark_ink)
    peak = ndimage.percentile_filter(ink, 75, size=3).max()  # a lone pixel does not count
    if peak < _FAINTEST_INK:
        return Digit(np.zeros((FIELD, FIELD), np.uint8), "no ink was found in it")

    marks = ink > 0.4 * peak
    strokes = _select_strokes(ink, marks)
    pixels = _centre(_resize(_redraw(strokes[_box(strokes)]), BOX))
    return Digit(pixels, _doubt(ink / peak, marks, strokes))


def _doubt(ink: np.ndarray, marks: np.ndarray, strokes: np.ndarray) -> str:
    """Say why the strokes may not be one digit, or return an empty string. `ink` peaks at 1."""
    digit = strokes[_box(strokes)]
    (height, width), side = digit.shape, max(digit.shape)
    if ink[marks & ~strokes].sum() > 0.4 * ink[strokes].sum() or width > 1.7 * height:
        return "it seems to hold more than one digit, or other marks"
    if 2 * ndimage.distance_transform_edt(np.pad(digit, 1)).max() > 0.42 * side:
        return "its ink is a blot rather than a line"
    paper = ink[~ndimage.maximum_filter(marks, side // 10 | 1)]
    if paper.size and paper.std() > 0.04 and np.percentile(ink[~marks], 95) > 0.24:
        return "it does not look like ink on a plain background"
    return ""


def _has_mnist_form(picture: np.ndarray) -> bool:
    if picture.shape != (FIELD, FIELD) or np.median(picture) > 0 or picture.max() < 200:
        return False
    off_centre = np.abs(np.subtract(ndimage.center_of_mass(picture), FIELD / 2)).max()
    return bool(BOX - 4 <= max(picture[_box(picture > 0)].shape) <= BOX and off_centre <= 1)


def _crop_to_sheet(picture: np.ndarray) -> np.ndarray:
    """Cut out a sheet of paper on a table, or a board on a wall, if the picture shows one.

    Otherwise a small sheet would be taken for a thick stroke.
    """
    smooth = ndimage.gaussian_filter(picture, 1)
    light = smooth > np.mean(np.percentile(smooth, [1, 99]))
    for side in (light, ~light):
        labels, count = ndimage.label(side)
        if not count:
            continue
        blank = labels == 1 + np.bincount(labels.ravel())[1:].argmax()
        sheet = ndimage.binary_fill_holes(blank)
        written, cut = 1 - blank.sum() / sheet.sum(), _rim(sheet).mean()
        # What the picture's edge cuts could be a patch of light, so it must enclose some writing.
        if (not cut or (cut < 0.5 and written > 0.005)) and written < 0.2 and _is_oblong(sheet):
            box = _box(sheet)
            inner = ndimage.minimum_filter(sheet, max(sheet[box].shape) // 12 | 1)
            return np.where(inner, picture, np.median(picture[blank]))[box]
    return picture


def _is_oblong(region: np.ndarray) -> bool:
    """Whether a region nearly fills a rectangle, at any angle, that is not as narrow as a 1."""
    outline = np.argwhere(region & ~ndimage.binary_erosion(region))
    angles = np.radians(np.arange(0, 180, 2))
    extents = np.ptp(outline @ [np.cos(angles), np.sin(angles)], axis=0) + 1
    sides = min(zip(*np.split(extents, 2), strict=True), key=np.prod)  # at right angles
    # An ellipse, such as a bold 0, fills 79% of its rectangle.
    return bool(region.sum() > 0.86 * np.prod(sides) and min(sides) > max(0.5 * max(sides), FIELD))


def _find_ink(grey: np.ndarray, expect_dark_ink: bool) -> np.ndarray:
    """Return how far each pixel stands out from the paper around it, in grey levels."""
    window = round(_WIDEST_STROKE * max(grey.shape)) | 1
    # A morphological closing wipes out dark strokes, and an opening light ones. Both keep the edge
    # of a shadow. The padding makes a strip of table along the picture's edge wider than a stroke.
    padded, inside = np.pad(grey, window, mode="edge"), (slice(window, -window),) * 2
    dark = ndimage.black_tophat(padded, window)[inside]
    light = ndimage.white_tophat(padded, window)[inside]

    # The paper between two dark strokes looks like a light stroke. But it is only the ink that
    # also differs from the median of its surroundings.
    small = _resize(grey, 32)
    median = Image.fromarray(ndimage.median_filter(small, 21, mode="reflect"))
    excess = grey - np.asarray(median.resize(grey.shape[::-1], Image.Resampling.BILINEAR))
    darkness = (np.minimum(dark, -excess).clip(0) ** 3).sum()
    lightness = (np.minimum(light, excess).clip(0) ** 3).sum()
    if lightness > darkness * (4 if expect_dark_ink else 1):
        ink = light
    else:  # a shadow dims ink and paper by the same factor
        paper = grey + dark
        ink = dark / np.maximum(paper / max(paper.max(), 1), 0.5)
    return np.asarray(ink - np.median(ink)).clip(0)  # the median is the grain of the paper


def _select_strokes(ink: np.ndarray, marks: np.ndarray) -> np.ndarray:
    """Keep the heaviest mark and the strokes near it, and leave out specks and distant marks."""
    labels, count = ndimage.label(marks, np.ones((3, 3)))
    index = np.arange(1, count + 1)
    weights = ndimage.sum_labels(ink, labels, index)
    # A mark that the picture's edge cuts is more likely to be a table or a shadow than the digit.
    cut = np.isin(index, _rim(labels))
    main = np.argmax(np.where(cut, 0.2, 1) * weights)
    eligible = (weights > 0.04 * weights[main]) & (~cut | cut[main])
    strokes = labels == index[main]
    for _ in range(3):  # a broken line is joined one piece after another
        near = ndimage.maximum_filter(strokes, round(0.8 * max(strokes[_box(strokes)].shape)) | 1)
        strokes = np.isin(labels, index[eligible & np.isin(index, labels[near])])
    return strokes


def _redraw(strokes: np.ndarray) -> np.ndarray:
    """Return the strokes as a cropped picture, made thicker or thinner to match MNIST's pens."""
    side = max(*strokes.shape, 8 * BOX)  # shrinking could lose a fine line
    mask = np.pad(_resize(strokes, side) > 0.4, side // 8)
    depth = ndimage.distance_transform_edt(mask)
    # The depth in a stroke runs evenly from 0 to half its width, and is counted from 0.5.
    width = 4 * (depth[mask].mean() - 0.5)
    change = np.clip(width / side, *_STROKE_WIDTHS) * side - width
    if change > 0:
        mask = ndimage.distance_transform_edt(~mask) <= change / 2
    else:
        mask = depth > min(-change, width / 3) / 2  # this keeps the narrow parts of a stroke
    return np.asarray(255 * mask[_box(mask)])


def _centre(digit: np.ndarray) -> np.ndarray:
    """Paste the digit into the field, with its centre of mass on the middle pixel."""
    top, left = (round(FIELD / 2 - at) for at in ndimage.center_of_mass(digit))
    field = Image.new("L", (FIELD, FIELD))
    field.paste(Image.fromarray(digit.round().astype(np.uint8)), (left, top))
    return np.asarray(field)


def _resize(picture: np.ndarray, longer_side: int) -> np.ndarray:
    """Resize with anti-aliasing and keep the aspect ratio. The result is float32."""
    scale = longer_side / max(picture.shape)
    height, width = (max(round(side * scale), 1) for side in picture.shape)
    image = Image.fromarray(picture.astype(np.float32))
    return np.asarray(image.resize((width, height), Image.Resampling.HAMMING))


def _box(mask: np.ndarray) -> tuple[slice, ...]:
    """Return the bounding box of a mask that is not empty."""
    return tuple(ndimage.find_objects(mask.astype(np.uint8))[0])


def _rim(array: np.ndarray) -> np.ndarray:
    return np.concatenate([array[0], array[-1], array[:, 0], array[:, -1]])
