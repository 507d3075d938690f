"""Synthetic photos of MNIST's digits. Run as a script, it measures `repro predict` on them.

python tests/digit_photos.py RUN_FOLDER DATA_DIR train|test COUNT
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

KINDS = (
    "grey paper",
    "off centre",
    "shadow",
    "light on dark",
    "thin pen",
    "thick pen",
    "faint pencil",
    "heavy JPEG",
    "tight crop",
    "ruled paper",
    "on a table",
    "small note",
    "transparent",
    "white on transparent",
)


def write_photo(stem, digit, kind, rng):
    """Write a photo of a 28 x 28 digit, and return its path.

    All but the transparent kinds are JPEGs with uneven light, blur and sensor noise. All but
    "grey paper" and "tight crop" have the digit at a random size and place, among a few specks.
    """
    height, width = rng.permutation([300, 400])
    sides = {"grey paper": 280, "tight crop": 280, "small note": rng.integers(50, 90)}
    side = sides.get(kind, rng.integers(90, 220))
    ink = _pen(digit, side, kind, rng)
    if kind == "tight crop":
        (box,) = ndimage.find_objects((ink > 0.5).astype(int))
        ink = np.pad(ink[box], rng.integers(2, 12))
    elif kind == "grey paper":
        ink = np.pad(ink, 10)
    else:
        margin = 30 if kind == "on a table" else 0
        top, left = (rng.integers(margin, n - side - margin) for n in (height, width))
        ink = np.pad(ink, ((top, height - side - top), (left, width - side - left)))
        for row, column in rng.integers(0, (height, width), (3, 2)):
            ink[row : row + 2, column : column + 2] = 1
    if kind.endswith("transparent"):
        colour = np.full((*ink.shape, 3), 255 if kind.startswith("white") else rng.integers(60))
        Image.fromarray(np.dstack([colour, 255 * ink]).astype(np.uint8)).save(f"{stem}.png")
        return Path(f"{stem}.png")

    y, x = np.meshgrid(*(np.linspace(-1, 1, n) for n in ink.shape), indexing="ij")
    paper, pen = np.full(ink.shape, rng.uniform(140, 230)), rng.uniform(15, 70)
    if kind == "light on dark":
        paper[:], pen = rng.uniform(25, 80), rng.uniform(170, 240)
    elif kind == "faint pencil":
        pen = paper * rng.uniform(0.7, 0.8)
    elif kind == "ruled paper":
        paper[(np.indices(ink.shape)[0] + 8 * x) % rng.integers(40, 80) < 2] *= 0.8
    elif kind in ("on a table", "small note"):
        sheet = Image.new("1", ink.shape[::-1])
        corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
        at = corners * sheet.size + (1 - 2 * corners) * rng.integers(5, 35, (4, 2))
        if kind == "small note":  # which the picture's edge may cut
            at = (left, top) + corners * side - (1 - 2 * corners) * rng.integers(15, 30, (4, 2))
        ImageDraw.Draw(sheet).polygon(at.ravel().tolist(), fill=1)
        paper[~np.asarray(sheet)] = rng.uniform(30, 100)
    light = 1 + rng.uniform(-0.15, 0.15) * x + rng.uniform(-0.15, 0.15) * y
    light -= rng.uniform(0, 0.12) * (x**2 + y**2)
    if kind == "shadow":
        angle = rng.uniform(0, 2 * np.pi)
        edge = x * np.cos(angle) + y * np.sin(angle) + rng.uniform(-0.5, 0.5)
        light *= 1 - rng.uniform(0.15, 0.25) * (1 + np.tanh(edge / rng.uniform(0.02, 0.2)))
    grey = ndimage.gaussian_filter((paper * (1 - ink) + pen * ink) * light, rng.uniform(0.3, 1.2))
    grey += rng.normal(0, 10 if kind == "heavy JPEG" else 3, grey.shape)
    pixels = (grey[..., None] + rng.uniform(-10, 10, 3)).clip(0, 255).astype(np.uint8)
    Image.fromarray(pixels).save(f"{stem}.jpg", quality=15 if kind == "heavy JPEG" else 80)
    return Path(f"{stem}.jpg")


def _pen(digit, side, kind, rng):
    ink = np.asarray(Image.fromarray(digit).resize((side, side), Image.Resampling.BICUBIC)) / 255
    if kind == "thin pen":  # the ridge along the middle of each stroke
        depth = ndimage.gaussian_filter(ndimage.distance_transform_edt(ink > 0.3), 1)
        curvature = -ndimage.laplace(depth)
        return ndimage.gaussian_filter(1.0 * ((curvature > 0.25) & (depth > 1)), 0.5)
    if kind == "thick pen":
        ink = 1.0 * (ndimage.distance_transform_edt(ink < 0.5) <= side * rng.uniform(0.015, 0.03))
    return ink


def main(run, data_dir, part, count):
    from repro.data.load import load
    from repro.inference.predict import Predictor
    from repro.runs.folder import RunFolder

    folder = RunFolder(Path(run))
    images = load(folder.config()["dataset"], data_dir).images
    x, y = getattr(images, f"x_{part}")[:, 0], getattr(images, f"y_{part}")
    prepared, plain = Predictor(folder), Predictor(folder, prepare="resize")
    rng = np.random.default_rng(["train", "test"].index(part))
    print("| Pictures | Prepared | Only resized | Warned |")
    with tempfile.TemporaryDirectory() as scratch:
        for kind in (*KINDS, "enlarged", "own"):
            chosen = rng.permutation(len(x))[: 10_000 if kind == "own" else int(count)]
            totals = np.zeros(3)
            for index in chosen:
                if kind in KINDS:
                    path = write_photo(Path(scratch, "photo"), x[index], kind, rng)
                else:
                    size = (28, 28) if kind == "own" else (280, 280)
                    Image.fromarray(x[index]).resize(size).save(path := Path(scratch, "own.png"))
                dark_ink = kind in KINDS and not kind.startswith(("light", "white"))
                ours, resized = prepared(path), plain(path, invert=dark_ink)
                right = [found.ranked[0][0] == str(y[index]) for found in (ours, resized)]
                totals += [*right, bool(ours.warning)]
            print(f"| {kind} |", *(f"{n / len(chosen):.2%} |" for n in totals), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
