"""Time Tenon beside ONNX Runtime and OpenVINO on the CPU, and rewrite the figures and the chart in the docs.

usage: cpu.py TENON PEER LIBONNXRUNTIME LIBOPENVINO MODELS_DIR TRAINED_DIR DOCS_DIR

The two folders of models are laid out as export.py writes them. DOCS_DIR/performance.md gives the method. The README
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
from measure import Run, Tools, by_openvino, cases, output

ROUNDS, MILLISECONDS = 3, 400
Rounds = dict[str, list[Run]]  # By the name of a setting, such as "tenon 1".
Results = dict[str, Rounds]  # By model.


@dataclass(frozen=True)
class Figure:
    """One quantity, in a setting of ours, held against the best of some settings of the peers."""

    title: str
    ours: str
    theirs: dict[str, str]  # By the name of the peer.
    read: Callable[[Run], float] = lambda run: run.median_ms

    def ratio(self, rounds: Rounds) -> float:
        peers = [rounds[setting] for setting in self.theirs.values() if rounds[setting]]
        turns = zip(rounds[self.ours], *peers, strict=False)
        return median(self.read(ours) / min(map(self.read, theirs)) for ours, *theirs in turns)

    def ratios(self, results: Results) -> list[float]:
        return [self.ratio(rounds) for rounds in results.values()]

    def cells(self, rounds: Rounds) -> list[str]:
        sides = (rounds[setting] for setting in (self.ours, *self.theirs.values()))
        values = (rounded(median(map(self.read, runs))) if runs else "" for runs in sides)
        return [*values, f"{self.ratio(rounds):.2f}"]


def rounded(x: float) -> str:
    return f"{x:.3g}" if x < 100 else f"{x:.0f}"


def latency(threads: int, *, both: bool) -> Figure:
    peers = {"ONNX Runtime": f"ort {threads}"} | ({"OpenVINO": f"openvino {threads}"} if both else {})
    return Figure(f"{threads} thread{'s' * (threads > 1)}, ms", f"tenon {threads}", peers)


LATENCY = [latency(threads, both=True) for threads in (1, 2)]
ORT_LATENCY = [latency(threads, both=False) for threads in (1, 2)]
ORT = {"ONNX Runtime": "ort 2"}
LOAD = [
    Figure("From ONNX, ms", "tenon 2", ORT, lambda run: run.load_ms),
    Figure("From .tenon, ms", "compiled 2", ORT, lambda run: run.load_ms),
]
MEMORY = [Figure("Peak resident, MiB", "tenon 2", ORT, lambda run: run.resident_mib)]


def measure(tools: Tools, openvino: str, model: Path) -> Rounds:
    print(model.parent.name, file=sys.stderr, flush=True)
    case = cases(model)[0]
    rounds: Rounds = defaultdict(list)
    tools.check(model, case)
    with tempfile.TemporaryDirectory() as scratch:
        compiled = Path(scratch, "model.tenon")
        output(tools.tenon, "compile", model, "--input", case, "--output", compiled)
        for _ in range(ROUNDS):
            for threads in (1, 2):
                rounds[f"tenon {threads}"].append(tools.ours(model, case, threads, MILLISECONDS))
                rounds[f"ort {threads}"].append(tools.theirs(model, case, threads, MILLISECONDS))
                if run := by_openvino(openvino, model, case, threads, MILLISECONDS):
                    rounds[f"openvino {threads}"].append(run)
            rounds["compiled 2"].append(tools.ours(compiled, case, 2, MILLISECONDS // 4))
    return rounds


def measure_folder(tools: Tools, openvino: str, folder: str) -> Results:
    models = sorted(Path(folder).glob("*/model.onnx"))
    if not models:
        sys.exit(f"{folder} holds no NAME/model.onnx")
    return {model.parent.name: measure(tools, openvino, model) for model in models}


def table(figures: list[Figure], groups: dict[str, Results]) -> str:
    lines = [["Model", *(cell for f in figures for cell in (f"{f.title}: Tenon", *f.theirs, "Ratio"))]]
    lines.append(["---", *["---:"] * (len(lines[0]) - 1)])
    for group, results in groups.items():
        lines += [[name, *(cell for f in figures for cell in f.cells(rounds))] for name, rounds in results.items()]
        means = ([""] * (1 + len(f.theirs)) + [f"**{geometric_mean(f.ratios(results)):.2f}**"] for f in figures)
        lines.append([f"**Mean of the {group}**", *(cell for cells in means for cell in cells)])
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


def version(results: Results, setting: str) -> str:
    runs = (run for rounds in results.values() for run in rounds[setting])
    return ".".join(next(runs).version.split(".")[:2])


def headline(cpu: str, groups: dict[str, Results]) -> str:
    """Return the README's table."""
    everything = {name: rounds for results in groups.values() for name, rounds in results.items()}
    rows = {
        "Latency over the faster of ONNX Runtime and OpenVINO": LATENCY,
        "Latency over ONNX Runtime's": ORT_LATENCY,
        "Time to the first result over ONNX Runtime's": LOAD[:1],
        "The same, from a compiled file": LOAD[1:],
        "Peak resident memory over ONNX Runtime's": MEMORY,
    }
    titles = " | ".join(f"{len(results)} {group}" for group, results in groups.items())
    lines = [f"| Geometric mean, and worst | {titles} |", "|---|" + "---:|" * len(groups)]
    for title, figures in rows.items():
        by_group = ([ratio for figure in figures for ratio in figure.ratios(results)] for results in groups.values())
        cells = " | ".join(f"{geometric_mean(ratios):.2f} ({max(ratios):.2f})" for ratios in by_group)
        lines.append(f"| {title} | {cells} |")
    ahead = sum(LATENCY[0].ratio(rounds) > ORT_LATENCY[0].ratio(rounds) for rounds in everything.values())
    return "\n".join(lines) + (
        f"\n\nThat is in float32, on 1 and 2 threads of {cpu}.\n"
        f"On one thread, the faster peer is OpenVINO {version(everything, 'openvino 1')} for {ahead} of the models, "
        f"and ONNX Runtime {version(everything, 'ort 1')} for the rest.\n"
    )


def publish(tools: Tools, groups: dict[str, Results], docs: Path) -> None:
    cpu = machine(tools)
    everything = {name: rounds for results in groups.values() for name, rounds in results.items()}
    ort, openvino = version(everything, "ort 1"), version(everything, "openvino 1")
    sections = {
        "summary": f"These figures are from {cpu},\nbeside ONNX Runtime {ort} and OpenVINO {openvino}.\n",
        "latency": table(LATENCY, groups),
        "load": table(LOAD + MEMORY, groups),
    }
    rewrite(docs / "performance.md", sections)
    rewrite(docs.resolve().parent / "README.md", {"headline": headline(cpu, groups)})
    panels = {
        title: {figure.title.split(",")[0]: figure.ratios(everything) for figure in figures}
        for title, figures in (("Latency", ORT_LATENCY), ("Load time", LOAD), ("Memory", MEMORY))
    }
    title = f"Tenon over ONNX Runtime {ort}, on {cpu}. Shorter is better."
    (docs / "performance.svg").write_text(chart.draw(title, list(everything), panels))
    print(*sections.values(), sep="\n")


def main() -> None:
    if len(sys.argv) != 8:
        sys.exit(__doc__)
    tools = Tools(*sys.argv[1:4])
    openvino, reference, trained, docs = sys.argv[4:]
    groups = {
        "reference models": measure_folder(tools, openvino, reference),
        "models that others trained": measure_folder(tools, openvino, trained),
    }
    publish(tools, groups, Path(docs))


if __name__ == "__main__":
    main()
