"""Measure each model's arena, with and without a limit, and rewrite the figures in the docs.

usage: memory.py TENON MODELS_DIR DOCS_DIR

MODELS_DIR is laid out as export.py writes it. DOCS_DIR/memory.md gives the method.
"""

import json
import re
import subprocess
import sys
from pathlib import Path
from statistics import median

from cpu import machine, rewrite
from measure import Tools, cases, output

ROUNDS, MILLISECONDS, THREADS = 3, 300, 2
MIB = 1 << 20


def plan(tools: Tools, model: Path, case: Path) -> tuple[int, int]:
    """Return the arena and its lower bound."""
    report = json.loads(output(tools.tenon, "plan", model, "--input", case, "--threads", str(THREADS), "--json"))
    return report["arena_bytes"], report["lower_bound_bytes"]


def least_arena(tools: Tools, model: Path, case: Path) -> int:
    command = [tools.tenon, "plan", str(model), "--input", str(case), "--threads", str(THREADS), "--arena-limit", "1"]
    refusal = subprocess.run(command, check=False, capture_output=True, text=True).stderr
    named = re.search(r"within reach is (\d+) bytes", refusal)
    if not named:
        raise ValueError(f"{case}: {refusal}")
    return int(named[1])


def slowdown(tools: Tools, model: Path, case: Path, limit: int) -> str:
    def time(*flags: str) -> float:
        return tools.ours(model, case, THREADS, MILLISECONDS, *flags).median_ms

    return f"{median(time('--arena-limit', str(limit)) / time() for _ in range(ROUNDS)):.2f}"


def row(tools: Tools, model: Path, case: Path) -> list[str]:
    (arena, bound), least = plan(tools, model, case), least_arena(tools, model, case)
    times = [slowdown(tools, model, case, limit) if least <= limit < arena else "" for limit in (arena // 2, least)]
    name = f"{model.parent.name}, {case.parent.name}"
    return [name, f"{arena / MIB:.2f}", f"{arena / bound:.3f}", f"{least / MIB:.2f}", *times]


def main() -> None:
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    tools, folder, docs = Tools(sys.argv[1], "", ""), Path(sys.argv[2]), Path(sys.argv[3])
    lines = [["Model and input", "Arena, MiB", "Over its bound", "Least, MiB", "Time in half", "Time in the least"]]
    lines.append(["---", *["---:"] * 5])
    for model in sorted(folder.glob("*/model.onnx")):
        print(model.parent.name, file=sys.stderr, flush=True)
        lines += [row(tools, model, case) for case in cases(model)]
    table = "".join(f"| {' | '.join(line)} |\n" for line in lines)
    rewrite(docs / "memory.md", {"arenas": f"On {machine(tools)}:\n\n{table}"})
    print(table)


if __name__ == "__main__":
    main()
