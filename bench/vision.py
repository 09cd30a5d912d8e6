"""Compare the tensors that Tenon makes of pictures with those of each processor in transformers that it knows.

usage: vision.py TENON [PICTURE...]. With no picture, it draws its own.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import transformers
from PIL import Image, ImageOps

# The most that an element may differ, in levels of 255. Decoders of JPEG differ in their own rounding, and
# Pillow clips each pixel's colour before it resizes.
PNG_LEVELS, JPEG_MEAN_LEVELS = 1.01, 0.6
ORIENTATION = 0x112
IDENTITY = "def @main(%x: Tensor[(1, 3, h, w), float32]) { %x }"
FAMILIES = (
    "ViT Beit Siglip DeiT DPT Blip OwlViT CLIP ChineseCLIP Bit ConvNext MobileNetV1 MobileNetV2 MobileViT "
    "Segformer RTDetr Detr ConditionalDetr DeformableDetr Yolos Sam"
)
VARIANTS = (
    ("ConvNext", {"size": 224}),
    ("CLIP", {"size": 200, "crop_size": 225}),
    ("Detr", {"size": {"shortest_edge": 300, "longest_edge": 400}}),
    ("DPT", {"size": {"height": 518, "width": 518}, "keep_aspect_ratio": True, "ensure_multiple_of": 14}),
    (
        "RTDetr",
        {"size": {"max_height": 320, "max_width": 320}, "do_pad": True, "pad_size": {"height": 320, "width": 320}},
    ),
    ("ViT", {"resample": 0}),
    ("ViT", {"resample": 1}),
)


def draw(folder: Path) -> list[Path]:
    blocks = np.random.default_rng(0).integers(0, 256, (20, 30, 3), np.uint8)
    exif = Image.Exif()
    exif[ORIENTATION] = 6
    Image.fromarray(blocks).resize((641, 427), Image.Resampling.NEAREST).save(folder / "sharp.png")
    Image.fromarray(blocks).resize((900, 555), Image.Resampling.BILINEAR).save(folder / "turned.jpg", exif=exif)
    return [folder / "sharp.png", folder / "turned.jpg"]


def fault(tenon: str, folder: Path, family: str, options: dict[str, object], picture: Path) -> str:
    processor = getattr(transformers, family + "ImageProcessorPil")(**options)
    upright = ImageOps.exif_transpose(Image.open(picture)).convert("RGB")
    want = processor(upright, return_tensors="np")["pixel_values"]
    (folder / "preprocessor_config.json").write_text(
        json.dumps({"image_processor_type": family + "ImageProcessor", **options})
    )
    subprocess.run(
        [tenon, "run", folder / "identity.relay", "--input", picture, "--output", folder / "out.npy"], check=True
    )
    got = np.load(folder / "out.npy")
    if got.shape != want.shape:
        return f"the shape is {got.shape}, not {want.shape}"
    deviation = np.reshape(processor.image_std if processor.do_normalize else 1, (-1, 1, 1))
    levels = np.abs(got - want) * deviation * 255
    close = levels.max() <= PNG_LEVELS if picture.suffix == ".png" else levels.mean() <= JPEG_MEAN_LEVELS
    return "" if close else f"it is off by up to {levels.max():.1f} levels, and by {levels.mean():.2f} on average"


def main() -> None:
    cases: list[tuple[str, dict[str, object]]] = [(family, {}) for family in FAMILIES.split()]
    cases += [(family, dict(options)) for family, options in VARIANTS]
    failed = 0
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "identity.relay").write_text(IDENTITY)
        pictures = [Path(path) for path in sys.argv[2:]] or draw(folder)
        for family, options in cases:
            for picture in pictures:
                if message := fault(sys.argv[1], folder, family, options, picture):
                    print(f"{family} {options} {picture.name}: {message}")
                    failed += 1
    total = len(cases) * len(pictures)
    print(f"{total - failed} of {total} tensors match")
    sys.exit(failed > 0)


if __name__ == "__main__":
    main()
