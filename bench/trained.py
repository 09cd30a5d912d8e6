"""Give nine models that others have trained seeded inputs, and ONNX Runtime's outputs.

usage: trained.py SOURCES_DIR OUT_DIR

SOURCES_DIR holds NAME/model.onnx for each: docs/performance.md says where they are published. OUT_DIR is laid out
as export.py writes it.
"""

import shutil
import sys
from pathlib import Path

import onnxruntime
import torch
from export import Inputs, write_cases


def noise(*shape: int, mean: float = 0, spread: float = 0.1) -> torch.Tensor:
    return mean + spread * torch.randn(*shape)


def tone(*shape: int) -> torch.Tensor:
    """Return a note of 220 Hz, sampled at 16 kHz, with a little noise."""
    seconds = torch.arange(torch.Size(shape).numel()).reshape(shape) / 16000
    return 0.3 * torch.sin(2 * torch.pi * 220 * seconds) + noise(*shape, spread=0.02)


def inputs() -> dict[str, Inputs]:
    caches = {
        "conv_cache": noise(2, 1, 16, 16, 33),
        "tra_cache": noise(2, 3, 1, 1, 16),
        "inter_cache": noise(2, 1, 33, 16),
    }
    return {
        "basic_pitch": {"serving_default_input_2:0": tone(1, 43844, 1)},
        "dnsmos": {"input_1": noise(1, 900, 120, spread=0.4)},
        "dtln": {"input_2": noise(1, 1, 257, spread=1).abs(), "input_3": noise(1, 2, 128, 2)},
        "fastestdet": {"input.1": noise(1, 3, 352, 352, mean=0.4, spread=0.2)},
        "gesture_lstm": {"input": noise(1, 32), "score_threshold": torch.tensor(0.5)},
        "gtcrn": {"mix": noise(1, 257, 1, 2, spread=1)} | caches,
        "swift_f0": {"input_audio": tone(1, 1024)},
        "ultraface": {"input": noise(1, 3, 240, 320, spread=0.5)},
        "yunet": {"input": noise(1, 3, 480, 640, mean=100, spread=50)},
    }


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    onnxruntime.set_default_logger_severity(3)
    torch.manual_seed(0)
    for name, feed in inputs().items():
        source, folder = Path(sys.argv[1], name, "model.onnx"), Path(sys.argv[2], name)
        if not source.is_file():
            sys.exit(f"{source} is missing: docs/performance.md says where it is published")
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, folder / "model.onnx")
        write_cases({"b1": feed}, folder)


if __name__ == "__main__":
    main()
