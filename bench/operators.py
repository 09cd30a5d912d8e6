"""Time every supported ONNX operator beside ONNX Runtime, on one thread, and check its results.

Each case of operator_cases.py runs at its full size and at a tenth of it. A case fails if a result is wrong, if it
takes more than 1.5 times the peer's time, or if it grows faster than its job. The exit status is 1 if any case fails,
or if docs/onnx.md lists an operator that has no case.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
import timeit
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import onnx
import onnx.parser
import onnxruntime
from operator_cases import Case, Data, cases

WORST_RATIO = 1.5  # To the peer's time, and to the growth of the job.
TOLERANCE = {"float16": 4e-3, "float32": 2e-4, "float64": 1e-6}  # Of the norm of an output.
DOCS = Path(__file__).parent.parent / "docs/onnx.md"

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Timing:
    ours_ms: float
    peer_ms: float | None  # None if ONNX Runtime does not run the case.
    kernel: str  # The implementation that takes the most time.
    fault: str


def build(case: Case) -> tuple[onnx.ModelProto, Arrays]:
    """Return the model of a case, and its inputs. The first extent of each input is dynamic."""
    imports = f'"" : {case.opset}, "com.microsoft" : 1, "ai.onnx.preview" : 1'
    model = onnx.parser.parse_model(f"<ir_version: 10, opset_import: [{imports}]> operator () => () {{ {case.body} }}")
    random, inputs = np.random.default_rng(0), {}
    for name, operand in case.operands.items():
        array = operand.draw(random) if isinstance(operand, Data) else np.asarray(operand)
        if isinstance(operand, Data) and not operand.constant:
            shape = [f"rows_{array.shape[0]}", *array.shape[1:]] if array.ndim else []
            element = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
            model.graph.input.append(onnx.helper.make_tensor_value_info(name, element, shape))
            inputs[name] = array
        else:
            model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    for name in model.graph.node[-1].output:
        model.graph.output.add(name=name)
    return model, inputs


def run_peer(model: Path, inputs: Arrays, seconds: float) -> tuple[float | None, Arrays]:
    """Return ONNX Runtime's least time and its outputs. The inputs are bound once, so that no run copies them."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    try:
        session = onnxruntime.InferenceSession(model, options)
    except Exception:  # noqa: BLE001  Its exceptions have no other common class.
        return None, {}
    binding, names = session.io_binding(), [output.name for output in session.get_outputs()]
    for name, array in inputs.items():
        binding.bind_cpu_input(name, array)
    for name in names:
        binding.bind_output(name)
    session.run_with_iobinding(binding)
    times: list[float] = []
    while len(times) < 3 or sum(times) < seconds:
        start = time.perf_counter()
        session.run_with_iobinding(binding)
        times.append(time.perf_counter() - start)
    return 1e3 * min(times), dict(zip(names, binding.copy_outputs_to_cpu(), strict=True))


def difference(got: Arrays, expected: Arrays) -> str:
    """Say how some outputs are wrong, if they are."""
    for name, want in expected.items():
        if (got[name].shape, got[name].dtype) != (want.shape, want.dtype):
            return f"{name} is {got[name].dtype}{got[name].shape}, and should be {want.dtype}{want.shape}"
        error = np.linalg.norm(got[name].astype(np.float64) - want)
        if not error <= TOLERANCE.get(want.dtype.name, 0) * np.linalg.norm(want.astype(np.float64)):
            return f"{name} is out by {error:.2e}"
    return ""


def measure(tenon: str, case: Case, milliseconds: int, *, checked: bool) -> Timing:
    model, inputs = build(case)
    with tempfile.TemporaryDirectory() as scratch:
        file, given, results = (Path(scratch, name) for name in ("model.onnx", "input.npz", "output.npz"))
        onnx.save(model, file)
        np.savez(given, allow_pickle=False, **inputs)

        def call(command: str, *flags: str | Path) -> str:
            arguments: list[str | Path] = [tenon, command, file, "--input", given, "--threads", "1", *flags]
            return subprocess.run(arguments, check=True, capture_output=True, text=True).stdout

        peer_ms, expected = run_peer(file, inputs, milliseconds / 1e3)
        report = json.loads(call("bench", "--json", "--profile", "--duration", f"{milliseconds}ms"))
        fault = ""
        if checked and case.comparable and expected:
            call("run", "--output", results)
            fault = difference(dict(np.load(results)), expected)
    slowest = max(report.get("kernels", []), key=lambda kernel: kernel["share"], default={"launch": ""})
    return Timing(report["min_ms"], peer_ms, slowest["launch"], fault)


def job_growth() -> float:
    """Return how much longer ten times a job takes here, when a tenth of it fits in a cache that the whole does not."""

    def fastest_sum(length: int) -> float:
        x, y, total = np.ones((3, length), np.float32)
        return min(timeit.repeat(lambda: np.add(x, y, total), number=5, repeat=20))

    return max(10, fastest_sum(512_000) / fastest_sum(51_200))


def judge(args: argparse.Namespace, full: Case, tenth: Case, usual_growth: float) -> tuple[float | None, bool]:
    """Print the row of a case. Return its ratio, if it has a peer, and whether it passes."""
    try:
        large = measure(args.tenon, full, args.milliseconds, checked=not args.quick)
        small = None if args.quick else measure(args.tenon, tenth, args.milliseconds // 3, checked=False)
    except subprocess.CalledProcessError as error:
        print(f"{full.name:56} FAILS: {error.stderr.strip()}", flush=True)
        return None, False
    faults = [large.fault] if large.fault else []
    ratio = large.ours_ms / large.peer_ms if large.peer_ms else None
    if ratio and ratio > WORST_RATIO:
        faults.append("slow")
    growth = large.ours_ms / small.ours_ms if small else None
    peer_growth = large.peer_ms / small.peer_ms if small and small.peer_ms and large.peer_ms else 0
    if growth and growth > WORST_RATIO * max(usual_growth, peer_growth):
        faults.append("grows too fast")
    figures = [f"{x:8.{digits}f}" if x else " " * 8 for x, digits in ((large.peer_ms, 3), (ratio, 2), (growth, 1))]
    verdict = "  FAILS: " + "; ".join(faults) if faults else ""
    print(f"{full.name:56} {large.ours_ms:8.3f} {' '.join(figures)}  {large.kernel}{verdict}", flush=True)
    return ratio, not faults


def uncovered(all_cases: list[Case]) -> list[str]:
    """Return the operators in the table of docs/onnx.md that no case uses."""
    listed = set()
    for domain, names in re.findall(r"^\| [^|]+ \| (default|`[a-z.]+`) \| ([^|]+) \|$", DOCS.read_text(), re.MULTILINE):
        prefix = "" if domain == "default" else domain.strip("`") + "."
        listed |= {prefix + name for name in names.split(", ") if prefix != "ai.onnx.ml."}
    return sorted(listed - {name for case in all_cases for name in re.findall(r"= ([\w.]+) ?[<(]", case.body)})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tenon", help="the binary")
    parser.add_argument("--only", default="", help="a regular expression that picks cases by name")
    parser.add_argument("--milliseconds", type=int, default=60, help="how long each side of a case is timed")
    parser.add_argument("--quick", action="store_true", help="only time the full size: check no result and no growth")
    args = parser.parse_args()

    onnxruntime.set_default_logger_severity(3)
    full, tenths = list(cases(10)), list(cases(1))
    usual_growth = job_growth()
    print(f"A sum of arrays in NumPy takes {usual_growth:.1f} times as long at ten times the size")
    print(f"{'case':56} {'ms':>8} {'peer':>8} {'ratio':>8} {'growth':>8}  slowest kernel")
    pairs = zip(full, tenths, strict=True)
    rows = [judge(args, case, tenth, usual_growth) for case, tenth in pairs if re.search(args.only, case.name)]
    ratios, passed = [ratio for ratio, _ in rows if ratio], sum(passes for _, passes in rows)
    print(f"{passed} of {len(rows)} cases pass")
    if ratios:
        print(f"The geometric mean of {len(ratios)} ratios is {geometric_mean(ratios):.2f}, and the worst {max(ratios):.2f}")
    missing = uncovered(full)
    if missing:
        print("These operators have no case:", ", ".join(missing))
    if missing or not rows or passed < len(rows):
        sys.exit(1)


if __name__ == "__main__":
    main()
