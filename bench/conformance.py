"""Run the tests that come with the onnx package through `tenon run`, and count those that pass.

usage: conformance.py TENON [FLAG...]

The exit status is 1 if a test fails that is not listed here, or if one that is listed passes.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray

Arrays = dict[str, NDArray[np.generic]]

VERSION = "1.22"
DATA = Path(onnx.__file__).parent / "backend/test/data"
FOLDERS = ["node", "pytorch-converted", "pytorch-operator"]

# The node tests that must fail, by a pattern for their names, and why.
KNOWN_FAILURES = {
    r"image_decoder_.*": "not supported",
    r"bernoulli.*|training_dropout(_default)?(_mask)?": "they expect the numbers of NumPy's generator",
    r"resize_downsample_scales_(linear|cubic)_align_corners": "they align the corners of a fractional size",
}

# The element types that an .npz file can hold: bool, the integers and the floats, by their codes in NumPy.
NUMPY_TYPES = {onnx.helper.np_dtype_to_tensor_dtype(np.dtype(code)) for code in "?bhiqBHIQefd"}


def in_scope(test: Path) -> bool:
    """Say whether a test uses only the default domain, and takes and gives only what NumPy can hold."""
    graph = onnx.load(test / "model.onnx").graph
    ports = [*graph.input, *graph.output]
    default_domain = all(node.domain in ("", "ai.onnx") for node in graph.node)
    return default_domain and all(port.type.tensor_type.elem_type in NUMPY_TYPES for port in ports)


def tensors(data_set: Path, kind: str, names: list[str]) -> Arrays:
    """Read the inputs or the outputs of a data set, which are numbered in the order of the names."""
    return {
        name: onnx.numpy_helper.to_array(onnx.load_tensor(data_set / f"{kind}_{i}.pb")) for i, name in enumerate(names)
    }


def difference(got: NDArray[np.generic], want: NDArray[np.generic]) -> str:
    """Say how a result differs from the right one, or return "" if it does only by rounding."""
    if got.dtype != want.dtype or got.shape != want.shape:
        return f"is {got.dtype}{got.shape}, and should be {want.dtype}{want.shape}"
    if want.dtype.kind != "f":
        return "" if np.array_equal(got, want) else "has other values"
    finite = np.isfinite(want)
    if not np.array_equal(got[~finite], want[~finite], equal_nan=True):
        return "lacks a NaN or an infinity"
    ours, right = got[finite].astype(np.float64), want[finite].astype(np.float64)
    unit = np.abs(right).max(initial=1)  # In this unit, the squares in a norm cannot overflow.
    error = np.linalg.norm((ours - right) / unit)
    size = np.linalg.norm(right / unit)
    tolerance = 5e-3 if want.dtype == np.float16 else 1e-3
    return "" if error <= tolerance * size + 1e-7 else f"is out by {error * unit:.2e}, of {size * unit:.2e}"


def fault(command: list[str], test: Path) -> str:
    """Run each data set of a test. Return what is wrong with the first that fails, or "" if none does."""
    model = test / "model.onnx"
    graph = onnx.load(model).graph
    weights = {weight.name for weight in graph.initializer}
    for data_set in sorted(test.glob("test_data_set_*")):
        inputs = tensors(data_set, "input", [port.name for port in graph.input if port.name not in weights])
        with tempfile.TemporaryDirectory() as scratch:
            given, results = Path(scratch, "input.npz"), Path(scratch, "output.npz")
            np.savez(given, allow_pickle=False, **inputs)
            arguments = [*command, str(model), "--input", str(given), "--output", str(results)]
            done = subprocess.run(arguments, capture_output=True, text=True, check=False)
            if done.returncode != 0:
                return done.stderr.strip() or f"exit status {done.returncode}"
            with np.load(results) as archive:
                got = dict(archive)
        for name, want in tensors(data_set, "output", [port.name for port in graph.output]).items():
            if problem := difference(got[name], want):
                return f"{name} {problem}"
    return ""


def known_reason(test: Path) -> str:
    """Return why a test must fail, or "" if it must pass."""
    reasons = (reason for names, reason in KNOWN_FAILURES.items() if re.fullmatch(f"test_({names})", test.name))
    return next(reasons, "")


def run_folder(command: list[str], folder: str) -> bool:
    """Print the count of a folder of tests, and say whether each went as expected."""
    tests = [model.parent for model in sorted(DATA.glob(f"{folder}/*/model.onnx")) if in_scope(model.parent)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        faults = list(pool.map(lambda test: fault(command, test), tests))
    print(f"{folder}: {faults.count('')} of {len(tests)} pass")
    known: Counter[str] = Counter()
    as_expected = len(tests) > 0
    for test, problem in zip(tests, faults):
        reason = known_reason(test)
        if problem and reason:
            known[reason] += 1
        elif problem or reason:
            print(f"  {test.name}: {problem or 'passes, but is listed as a failure'}")
            as_expected = False
    for reason, count in known.items():
        print(f"  {count} known to fail: {reason}")
    return as_expected


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    if not onnx.__version__.startswith(f"{VERSION}."):
        sys.exit(f"these counts are for onnx {VERSION}, but this Python has {onnx.__version__}")
    command = [sys.argv[1], "run", *sys.argv[2:]]
    outcomes = [run_folder(command, folder) for folder in FOLDERS]
    sys.exit(0 if all(outcomes) else 1)


if __name__ == "__main__":
    main()
