"""Time Tenon beside ONNX Runtime on the CPU, and print a Markdown table.

usage: cpu.py TENON PEER LIBONNXRUNTIME MODELS_DIR

MODELS_DIR is laid out as export.py writes it. The two take turns, in a new process each time, and
a ratio is the median of the ratios of the rounds.
"""

import json
import statistics
import subprocess
import sys
from pathlib import Path

ROUNDS = 3
THREADS = (1, 2)
Report = dict[str, float]


def bench(command: list[str], model: Path, threads: int) -> Report:
    case = min(model.parent.glob("*/input.npz"))
    flags = ["--input", str(case), "--threads", str(threads), "--duration", "700ms"]
    done = subprocess.run([*command, *flags, str(model)], check=True, stdout=subprocess.PIPE)
    report: Report = json.loads(done.stdout)
    return report


def compare(rounds: list[tuple[Report, Report]], key: str) -> tuple[str, float]:
    """Three cells: our time, the peer's, and the ratio, which is also returned."""
    ours, peer = (statistics.median(pair[side][key] for pair in rounds) for side in (0, 1))
    ratio = statistics.median(a[key] / b[key] for a, b in rounds)
    return f"{ours:.3g} | {peer:.3g} | {ratio:.2f}", ratio


def main() -> None:
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    tenon, peer, library, folder = sys.argv[1:]
    headings = [*(f"{n} thread{'s' * (n > 1)}" for n in THREADS), "Load"]
    print("| Model |", " | ".join(f"{heading}, ms | ORT | Ratio" for heading in headings), "|")
    print("|---" * (1 + 3 * len(headings)) + "|")
    latencies, loads = [], []
    for model in sorted(Path(folder).glob("*/model.onnx")):
        cells = []
        for threads in THREADS:
            rounds = [
                (bench([tenon, "bench", "--json"], model, threads), bench([peer, "--library", library], model, threads))
                for _ in range(ROUNDS)
            ]
            text, ratio = compare(rounds, "median_ms")
            cells.append(text)
            latencies.append(ratio)
        text, ratio = compare(rounds, "load_ms")
        loads.append(ratio)
        print(f"| {model.parent.name} | {' | '.join(cells)} | {text} |", flush=True)
    print(f"\nGeometric means: latency {statistics.geometric_mean(latencies):.2f},", end=" ")
    print(f"load {statistics.geometric_mean(loads):.2f}.")


if __name__ == "__main__":
    main()
