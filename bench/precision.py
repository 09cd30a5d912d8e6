"""Measure the error, time and size of low-precision models, and print a Markdown table.

usage: precision.py TENON MODEL_DIR [VARIANTS_DIR]

VARIANTS_DIR holds what quantise.py made of the model in MODEL_DIR. Without it, the table is that of
Tenon's own int8 and int4. An error is the norm of the
difference from the float32 model's first output, over the norm of that output. Times are for one thread,
and are those of the fastest run.
"""

import json
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

SECONDS = 0.5
ROUNDED = ("bf16", "int8", "int4")  # The values of --precision, which ONNX Runtime has no counterpart of.


class Case:
    """A model's first case."""

    def __init__(self, tenon: str, model: Path) -> None:
        self.tenon = tenon
        self.inputs = min(model.glob("*/input.npz"))
        expected = np.load(self.inputs.with_name("expected.npz"))
        self.output = expected.files[0]
        self.expected = expected[self.output].astype(np.float64)

    def error(self, result: NDArray[np.float32]) -> float:
        return float(np.linalg.norm(result - self.expected) / np.linalg.norm(self.expected))

    def ours(self, *args: str) -> tuple[float, float, float]:
        """Tenon's error, milliseconds and MiB of weights."""

        def call(*command: str) -> bytes:
            flags = ["--input", str(self.inputs), "--threads", "1"]
            return subprocess.run([self.tenon, *command, *args, *flags], check=True, stdout=subprocess.PIPE).stdout

        with tempfile.TemporaryDirectory() as folder:
            call("run", "--output", f"{folder}/out.npz")
            error = self.error(np.load(f"{folder}/out.npz")[self.output])
        time = json.loads(call("bench", "--json", "--duration", f"{SECONDS}s"))["min_ms"]
        return error, time, json.loads(call("plan", "--json"))["weight_bytes"] / 2**20

    def peer(self, path: Path) -> tuple[float, float]:
        """ONNX Runtime's error and milliseconds."""
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        session, inputs = onnxruntime.InferenceSession(path, options), dict(np.load(self.inputs))
        times: list[float] = []
        while sum(times) < SECONDS or len(times) < 3:
            times.append(timeit.timeit(lambda: session.run(None, inputs), number=1))
        return self.error(session.run([self.output], inputs)[0]), 1000 * min(times)


def main() -> None:
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    model = Path(sys.argv[2])
    case, source = Case(sys.argv[1], model), model / "model.onnx"
    print(f"| {model.name} | Weights, MiB | ms | ORT | Error | ORT |\n|---|---|---|---|---|---|")
    paths = {"int8": source, "int4": source}
    if len(sys.argv) == 4:
        variants = sorted(Path(sys.argv[3]).glob(f"{model.name}.*.onnx"))
        paths = {"bf16": source} | {path.suffixes[-2][1:]: path for path in variants}
    for name, path in {"f32": source, **paths}.items():
        error, time, size = case.ours(str(path), "--precision", name if name in ROUNDED else "f32")
        peer_error = peer_time = ""
        if name not in ROUNDED:
            figures = case.peer(path)
            peer_error, peer_time = f"{figures[0]:.2g}", f"{figures[1]:.1f}"
        print(f"| {name} | {size:.1f} | {time:.1f} | {peer_time} | {error:.2g} | {peer_error} |", flush=True)


if __name__ == "__main__":
    main()
