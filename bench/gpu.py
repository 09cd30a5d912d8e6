"""Check Tenon's results on a GPU, and time it beside PyTorch.

Every runtime computes in float32, without TF32. A timed call takes its inputs from the host's
memory and leaves all of its outputs there. Models are exported and compiled side by side, in a
process each, and then timed one at a time.
"""

import argparse
import json
import multiprocessing
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from threading import Barrier, Lock

import export
import numpy as np
import torch

TOLERANCE = 2e-4  # Of an output's error against ONNX Runtime, by norm.
PEERS: dict[str, Callable[[torch.nn.Module], Callable[..., object]]] = {
    "eager": lambda module: module,
    "compile": lambda module: torch.compile(module),
    "reduce-overhead": lambda module: torch.compile(module, mode="reduce-overhead"),
}


@dataclass
class Options:
    tenon: Path
    folder: Path
    peers: list[str]
    seconds: float


@dataclass
class Row:
    case: str
    error: float
    milliseconds: list[float]  # Tenon's, then each peer's.
    load_ms: float


def tenon(options: Options, command: str, case: Path, *flags: str) -> str:
    line = [options.tenon, command, case.parent / "model.onnx", "--device", "cuda", "--input", case / "input.npz"]
    return subprocess.run([*map(str, line), *flags], check=True, stdout=subprocess.PIPE, text=True).stdout


def worst_error(options: Options, case: Path) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        tenon(options, "run", case, "--output", f"{scratch}/out.npz")
        got, want = np.load(f"{scratch}/out.npz"), np.load(case / "expected.npz")
        return float(np.max([np.linalg.norm(got[name] - want[name]) / np.linalg.norm(want[name]) for name in want]))


def torch_call(run: Callable[..., object], inputs: export.Inputs) -> Callable[[], object]:
    """Return a warmed-up call from host tensors to host tensors."""

    def call() -> object:
        outputs = run(*(tensor.cuda() for tensor in inputs.values()))
        return [tensor.cpu() for tensor in (outputs if isinstance(outputs, tuple) else (outputs,))]

    for _ in range(5):
        call()
    return call


def median_ms(call: Callable[[], object], seconds: float) -> float:
    times, end = [], time.perf_counter() + seconds
    while (start := time.perf_counter()) < end:
        call()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


def measure(name: str, options: Options, ready: Barrier, turn: Lock) -> Row:
    torch.set_num_threads(2)
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    folder = options.folder / name
    try:
        export.export(name, folder)
        model = export.build(name)
        error = float(np.max([worst_error(options, folder / case) for case in model.cases]))
        case = min(model.cases)
        torch.set_grad_enabled(False)
        with turn:  # cuDNN picks its algorithms by timing them.
            torch_call(model.module.cuda(), model.cases[case])
        calls = [torch_call(PEERS[peer](model.module), model.cases[case]) for peer in options.peers]
    finally:
        ready.wait()
    with turn:
        report = json.loads(tenon(options, "bench", folder / case, "--json", f"--duration={options.seconds}s"))
        times = [report["median_ms"], *(median_ms(call, options.seconds) for call in calls)]
    return Row(f"{name}/{case}", error, times, report["load_ms"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tenon", type=Path, help="the binary")
    parser.add_argument("folder", type=Path, help="where the models are exported")
    parser.add_argument("--models", nargs="+", choices=export.MODELS, default=list(export.MODELS))
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--seconds", type=float, default=1.0, help="for each timing")
    args = parser.parse_args()
    options = Options(args.tenon.resolve(), args.folder, args.peers, args.seconds)

    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}; median ms of a call\n")
    print("| model/case | Tenon |", " | ".join([*options.peers, "worst error", "Tenon's load, ms"]), "|")
    print("|---" * (len(options.peers) + 4) + "|", flush=True)
    context, passed = multiprocessing.get_context("spawn"), True
    with context.Manager() as manager, ProcessPoolExecutor(len(args.models), context) as pool:
        ready, turn = manager.Barrier(len(args.models)), manager.Lock()
        for name, future in [(name, pool.submit(measure, name, options, ready, turn)) for name in args.models]:
            if failure := future.exception():
                print(f"{name}: {failure!r}", file=sys.stderr, flush=True)
                passed = False
                continue
            row = future.result()
            times = " | ".join(f"{ms:.2f}" for ms in row.milliseconds)
            print(f"| {row.case} | {times} | {row.error:.0e} | {row.load_ms:.0f} |", flush=True)
            passed &= row.error <= TOLERANCE
    sys.exit(0 if passed else "a model failed, or its results are wrong")


if __name__ == "__main__":
    main()
