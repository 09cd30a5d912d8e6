"""Check Tenon's results on a GPU, and time it beside PyTorch, in float32 and float16, at batch 1 and batch 32.

The models are those that batches.py has written. float32 is computed without TF32. A timed call takes float32
inputs from the host's memory and leaves its outputs there. Each trial is compiled in a process of its own, side by
side with the others, and then they are timed one at a time.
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
from itertools import product
from pathlib import Path
from threading import Barrier, Lock

import batches
import export
import numpy as np
import torch

DTYPES = {"f32": torch.float32, "f16": torch.float16}
TOLERANCES = {"f32": 2e-4, "f16": 2e-2}  # Of an output's error against ONNX Runtime's float32, by norm.
PEERS: dict[str, Callable[[torch.nn.Module], Callable[..., torch.Tensor]]] = {
    "eager": lambda module: module,
    "compile": lambda module: torch.compile(module, mode="reduce-overhead"),  # This mode replays CUDA graphs.
}
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


@dataclass(frozen=True)
class Options:
    tenon: Path
    peer: str
    seconds: float


@dataclass(frozen=True)
class Trial:
    folder: Path  # The model's.
    case: str
    precision: str

    def __str__(self) -> str:
        return f"{self.folder.name} {self.case} {self.precision}"


@dataclass(frozen=True)
class Row:
    error: float
    ours_ms: float
    theirs_ms: float
    load_ms: float


def tenon(options: Options, command: str, trial: Trial, *flags: str) -> str:
    line = [options.tenon, command, trial.folder / "model.onnx", "--input", trial.folder / trial.case / "input.npz"]
    line += ["--device", "cuda", "--precision", trial.precision, *flags]
    return subprocess.run(list(map(str, line)), check=True, stdout=subprocess.PIPE, text=True).stdout


def worst_error(options: Options, trial: Trial) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        tenon(options, "run", trial, "--output", f"{scratch}/out.npz")
        got, want = np.load(f"{scratch}/out.npz"), np.load(trial.folder / trial.case / "expected.npz")
        return float(np.max([np.linalg.norm(got[name] - want[name]) / np.linalg.norm(want[name]) for name in want]))


def torch_call(run: Callable[..., torch.Tensor], inputs: export.Inputs, dtype: torch.dtype) -> Callable[[], object]:
    """Return a warmed-up call from host tensors to a host tensor."""

    def call() -> object:
        moved = (tensor.to(DEVICE) for tensor in inputs.values())
        return run(*(tensor.to(dtype) if tensor.is_floating_point() else tensor for tensor in moved)).float().cpu()

    for _ in range(5):
        call()
    return call


def median_ms(call: Callable[[], object], seconds: float) -> float:
    times, end = [], time.perf_counter() + seconds
    while (start := time.perf_counter()) < end:
        call()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


def measure(trial: Trial, options: Options, ready: Barrier, turn: Lock) -> Row:
    torch.set_num_threads(1)
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    try:
        error = worst_error(options, trial)
        model, dtype = batches.build(trial.folder.name), DTYPES[trial.precision]
        torch.set_grad_enabled(False)
        module = model.module.to(DEVICE, dtype)
        with turn:  # cuDNN picks its algorithms by timing them.
            torch_call(module, model.cases[trial.case], dtype)
        call = torch_call(PEERS[options.peer](module), model.cases[trial.case], dtype)
    finally:
        ready.wait()
    with turn:
        report = json.loads(tenon(options, "bench", trial, "--json", f"--duration={options.seconds}s"))
        return Row(error, report["median_ms"], median_ms(call, options.seconds), report["load_ms"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tenon", type=Path, help="the binary")
    parser.add_argument("folder", type=Path, help="where the models have been exported")
    parser.add_argument("--peer", choices=PEERS, default="eager")
    parser.add_argument("--seconds", type=float, default=0.3, help="for each timing")
    args = parser.parse_args()
    options = Options(args.tenon.resolve(), args.peer, args.seconds)
    folders = [done.parent for done in sorted(args.folder.glob("*/done"))]
    trials = [Trial(*parts) for parts in product(folders, map(batches.case_name, batches.BATCHES), DTYPES)]
    if not trials:
        sys.exit(f"{args.folder} holds no model")

    card = torch.cuda.get_device_name() if DEVICE == "cuda" else "the CPU, for want of a GPU"
    print(f"PyTorch {torch.__version__} on {card}; median ms of a call")
    print(
        f"| Model | Tenon | {options.peer} | Ratio | Error | Tenon's load |\n|---|---:|---:|---:|---:|---:|", flush=True
    )
    context, passed = multiprocessing.get_context("spawn"), True
    with context.Manager() as manager, ProcessPoolExecutor(len(trials), context) as pool:
        ready, turn = manager.Barrier(len(trials)), manager.Lock()
        for trial, future in [(trial, pool.submit(measure, trial, options, ready, turn)) for trial in trials]:
            if failure := future.exception():
                print(f"{trial}: {failure!r}", file=sys.stderr, flush=True)
                passed = False
                continue
            row = future.result()
            times = f"{row.ours_ms:.2f} | {row.theirs_ms:.2f} | {row.ours_ms / row.theirs_ms:.2f}"
            print(f"| {trial} | {times} | {row.error:.0e} | {row.load_ms:.0f} |", flush=True)
            passed &= row.error <= TOLERANCES[trial.precision]
    sys.exit(0 if passed else "a model failed, or its results are wrong")


if __name__ == "__main__":
    main()
