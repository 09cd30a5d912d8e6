"""Writes the images beside this script, and what Pillow makes of them. It needs numpy and Pillow."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

HERE = Path(__file__).parent
FILTERS = ("BILINEAR", "BICUBIC", "LANCZOS", "NEAREST", "BOX", "HAMMING")
ORIENTATION = 0x112


def main() -> None:
    # Blocks of pure colours have the hard edges at which a filter overshoots.
    blocks = np.random.default_rng(0).integers(0, 2, (5, 6, 3), np.uint8) * 255
    sharp = Image.fromarray(blocks.repeat(3, 0).repeat(4, 1)[:, :23])
    sharp.save(HERE / "sharp.png")
    expected = {}
    for name in FILTERS:
        for width, height in ((10, 7), (31, 11), (9, 20)):
            expected[f"{name}_{width}_{height}"] = np.asarray(sharp.resize((width, height), Image.Resampling[name]))
    exif = Image.Exif()
    exif[ORIENTATION] = 6
    soft = Image.fromarray(blocks // 2 + 64).resize((23, 15), Image.Resampling.BILINEAR)
    for name in ("turned.jpg", "turned.png"):
        soft.save(HERE / name, exif=exif, quality=95, subsampling="4:2:0")
        expected[name] = np.asarray(
            ImageOps.exif_transpose(Image.open(HERE / name)).resize((9, 12), Image.Resampling.BILINEAR)
        )
    tiny = Image.fromarray(np.arange(6, dtype=np.uint8).reshape(2, 3))
    for orientation in range(1, 9):
        tiny.getexif()[ORIENTATION] = orientation
        expected[f"orientation_{orientation}"] = np.asarray(ImageOps.exif_transpose(tiny))
    np.savez_compressed(HERE / "expected.npz", allow_pickle=False, **expected)


if __name__ == "__main__":
    main()
