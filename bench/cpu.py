"""Time Tenon beside ONNX Runtime on the CPU, and rewrite the figures and the chart in the docs.

usage: cpu.py TENON PEER LIBONNXRUNTIME MODELS_DIR DOCS_DIR

MODELS_DIR is laid out as export.py writes it. DOCS_DIR/performance.md gives the method. The README
beside DOCS_DIR gets the headline figures.
"""

import re
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median

import chart
from measure import Run, Tools, cases, output

ROUNDS, MILLISECONDS = 5, 400
Rounds = dict[str, list[Run]]  # By the name of a setting, such as "avx2 1".
Results = dict[str, Rounds]  # By model.


@dataclass(frozen=True)
class Figure:
    """One quantity, in a setting of ours and in the one of the peer's that it is held against."""

    title: str
    ours: str
    theirs: str
    read: Callable[[Run], float] = lambda run: run.median_ms

    def ratio(self, rounds: Rounds) -> float:
        pairs = zip(rounds[self.ours], rounds[self.theirs], strict=True)
        return median(self.read(a) / self.read(b) for a, b in pairs)

    def ratios(self, results: Results) -> list[float]:
        return [self.ratio(rounds) for rounds in results.values()]

    def cells(self, rounds: Rounds) -> list[str]:
        values = (median(map(self.read, rounds[side])) for side in (self.ours, self.theirs))
        return [*(f"{x:.3g}" if x < 100 else f"{x:.0f}" for x in values), f"{self.ratio(rounds):.2f}"]


LATENCY = [Figure("1 thread, ms", "best 1", "peer 1"), Figure("2 threads, ms", "best 2", "peer 2")]
AVX2 = [Figure("1 thread, ms", "avx2 1", "peer 1"), Figure("2 threads, ms", "avx2 2", "peer 2")]
LOAD = [
    Figure("From ONNX, ms", "best 2", "peer 2", lambda run: run.load_ms),
    Figure("From .tenon, ms", "compiled 2", "peer 2", lambda run: run.load_ms),
]
MEMORY = [Figure("Peak resident, MiB", "best 2", "peer 2", lambda run: run.resident_mib)]


def measure(tools: Tools, model: Path) -> Rounds:
    case = cases(model)[0]
    rounds: Rounds = defaultdict(list)
    for level in ("", "avx2"):
        tools.check(model, case, level)
    with tempfile.TemporaryDirectory() as scratch:
        compiled = Path(scratch, "model.tenon")
        output(tools.tenon, "compile", model, "--input", case, "--output", compiled)
        for _ in range(ROUNDS):
            for threads in (1, 2):
                rounds[f"best {threads}"].append(tools.ours(model, case, threads, MILLISECONDS))
                rounds[f"peer {threads}"].append(tools.theirs(model, case, threads, MILLISECONDS))
                rounds[f"avx2 {threads}"].append(tools.ours(model, case, threads, MILLISECONDS, level="avx2"))
            rounds["compiled 2"].append(tools.ours(compiled, case, 2, MILLISECONDS // 4))
    return rounds


def table(figures: list[Figure], results: Results) -> str:
    lines = [["Model", *(cell for f in figures for cell in (f"{f.title}: Tenon", "ONNX Runtime", "Ratio"))]]
    lines.append(["---", *["---:"] * (3 * len(figures))])
    lines += [[name, *(cell for f in figures for cell in f.cells(rounds))] for name, rounds in results.items()]
    means = (f"**{geometric_mean(f.ratios(results)):.2f}**" for f in figures)
    lines.append(["**Geometric mean**", *(cell for mean in means for cell in ("", "", mean))])
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def machine(tools: Tools) -> str:
    """Name the processor. A virtual machine may hide all of its name but the family and the model."""
    fields = dict(re.findall(r"^(.+?)\t*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    name, cores, *_, level = output(tools.tenon, "devices").splitlines()[0].removeprefix("host").strip().split(", ")
    return f"{name} (family {fields['cpu family']}, model {fields['model']}), {cores}, at the level {level}"


def rewrite(page: Path, sections: dict[str, str]) -> None:
    """Replace what lies between each pair of comments <!-- NAME --> and <!-- end -->."""
    text = page.read_text()
    for name, body in sections.items():
        before, start, rest = text.partition(f"<!-- {name} -->\n")
        text = before + start + body + rest[rest.index("<!-- end -->") :]
    page.write_text(text)


def headline(cpu: str, version: str, results: Results) -> str:
    """Return the README's table."""
    rows = {
        "Latency, on 1 and 2 threads": LATENCY,
        "Time to the first result, from ONNX": LOAD[:1],
        "The same, from a compiled file": LOAD[1:],
        "Peak resident memory": MEMORY,
    }
    lines = [f"| Tenon's figure over ONNX Runtime {version}'s | Geometric mean | Worst model |", "|---|---:|---:|"]
    for title, figures in rows.items():
        ratios = [ratio for figure in figures for ratio in figure.ratios(results)]
        lines.append(f"| {title} | {geometric_mean(ratios):.2f} | {max(ratios):.2f} |")
    return "\n".join(lines) + f"\n\nThose are {len(results)} float32 models on {cpu}.\n"


def publish(tools: Tools, results: Results, docs: Path) -> None:
    cpu, version = machine(tools), next(iter(results.values()))["peer 1"][0].version
    ratios = [ratio for figure in LATENCY for ratio in figure.ratios(results)]
    sections = {
        "summary": f"On {cpu}, Tenon's latency is **{geometric_mean(ratios):.2f}** of\n"
        f"ONNX Runtime {version}'s: the geometric mean over {len(results)} models, on 1 and 2 threads."
        f" The ratios run from {min(ratios):.2f} to {max(ratios):.2f}.\nRounds of measurement: {ROUNDS}.\n",
        "latency": table(LATENCY, results),
        "avx2": table(AVX2, results),
        "load": table(LOAD + MEMORY, results),
    }
    rewrite(docs / "performance.md", sections)
    rewrite(docs.resolve().parent / "README.md", {"headline": headline(cpu, version, results)})
    panels = {
        title: {figure.title.split(",")[0]: figure.ratios(results) for figure in figures}
        for title, figures in (("Latency", LATENCY), ("Load time", LOAD), ("Memory", MEMORY))
    }
    title = f"Tenon over ONNX Runtime {version}, on {cpu}. Shorter is better."
    (docs / "performance.svg").write_text(chart.draw(title, list(results), panels))
    print(*sections.values(), sep="\n")


def main() -> None:
    if len(sys.argv) != 6:
        sys.exit(__doc__)
    tools, folder, docs = Tools(*sys.argv[1:4]), Path(sys.argv[4]), Path(sys.argv[5])
    results = {}
    for model in sorted(folder.glob("*/model.onnx")):
        print(model.parent.name, file=sys.stderr, flush=True)
        results[model.parent.name] = measure(tools, model)
    if not results:
        sys.exit(f"{folder} holds no NAME/model.onnx")
    publish(tools, results, docs)


if __name__ == "__main__":
    main()
