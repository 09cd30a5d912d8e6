"""Make the low-precision variants of a model with ONNX Runtime's own tools.

usage: quantise.py MODEL_DIR OUT_DIR [VARIANT ...]

MODEL_DIR is a folder that export.py wrote. Each variant is written as OUT_DIR/NAME.VARIANT.onnx,
and is "f16", or SCHEME-ACTIVATIONS-SCALES, as in "qdq-u8-channel":

    SCHEME       dynamic, qdq or qoperator
    ACTIVATIONS  u8 or s8; a dynamic model's are always u8, and this is the type of its weights
    SCALES       tensor or channel
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from onnxruntime import quantization
from onnxruntime.transformers import float16

TYPES = {"u8": quantization.QuantType.QUInt8, "s8": quantization.QuantType.QInt8}
FORMATS = {"qdq": quantization.QuantFormat.QDQ, "qoperator": quantization.QuantFormat.QOperator}
VARIANTS = ["f16", *map("-".join, product(["dynamic", *FORMATS], TYPES, ["tensor", "channel"]))]


def first_case(model: Path) -> Path:
    return min(p.parent for p in model.glob("*/input.npz"))


class Calibration(quantization.CalibrationDataReader):  # type: ignore[misc, unused-ignore]
    """Calibrates on the model's first case."""

    def __init__(self, model: Path) -> None:
        self.batches = iter([dict(np.load(first_case(model) / "input.npz"))])

    def get_next(self) -> dict[str, NDArray[np.generic]] | None:
        return next(self.batches, None)


def convert(model: Path, variant: str, out: Path) -> None:
    source = model / "model.onnx"
    if variant == "f16":
        out.write_bytes(float16.convert_float_to_float16(str(source), keep_io_types=True).SerializeToString())
        return
    scheme, integers, scales = variant.split("-")
    if scheme == "dynamic":
        quantization.quantize_dynamic(source, out, per_channel=scales == "channel", weight_type=TYPES[integers])
        return
    quantization.quantize_static(
        source,
        out,
        Calibration(model),
        quant_format=FORMATS[scheme],
        per_channel=scales == "channel",
        activation_type=TYPES[integers],
    )


def main() -> None:
    model, out = Path(sys.argv[1]), Path(sys.argv[2])
    out.mkdir(parents=True, exist_ok=True)
    for variant in sys.argv[3:] or VARIANTS:
        convert(model, variant, out / f"{model.name}.{variant}.onnx")


if __name__ == "__main__":
    main()
