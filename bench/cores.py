"""Time Tenon's host back end beside ONNX Runtime, on one core, on a quarter of them and on all.

usage: cores.py TENON MODELS_DIR

MODELS_DIR is laid out as batches.py writes it. The larger batch is timed only on all the cores.
"""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import onnxruntime

SECONDS = 0.4


def ours(tenon: str, case: Path, threads: int) -> float:
    flags = ["--input", str(case), "--threads", str(threads), "--duration", f"{SECONDS}s", "--json"]
    report = subprocess.run(
        [tenon, "bench", case.parents[1] / "model.onnx", *flags], check=True, stdout=subprocess.PIPE
    )
    return float(json.loads(report.stdout)["median_ms"])


def theirs(case: Path, threads: int) -> float:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(case.parents[1] / "model.onnx", options, ["CPUExecutionProvider"])
    feed = dict(np.load(case))
    session.run(None, feed)
    times: list[float] = []
    while len(times) < 3 or sum(times) < SECONDS:
        start = time.perf_counter()
        session.run(None, feed)
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    cores = len(os.sched_getaffinity(0))
    folders = [done.parent for done in sorted(Path(sys.argv[2]).glob("*/done"))]
    if not folders:
        sys.exit(f"{sys.argv[2]} holds no model")
    print(f"ONNX Runtime {onnxruntime.__version__}; median ms of a call")
    print("| Model | Threads | Tenon | ONNX Runtime | Ratio |\n|---|---:|---:|---:|---:|")
    for folder in folders:
        small, large = sorted(folder.glob("*/input.npz"))
        trials = [(small, threads) for threads in sorted({1, max(cores // 4, 1), cores})] + [(large, cores)]
        for case, threads in trials:
            a, b = ours(sys.argv[1], case, threads), theirs(case, threads)
            print(f"| {folder.name} {case.parent.name} | {threads} | {a:.2f} | {b:.2f} | {a / b:.2f} |", flush=True)


if __name__ == "__main__":
    main()
