"""Time `tenon generate` beside llama.cpp and ONNX Runtime, and rewrite the figures in the docs.

usage: decoding.py TENON PEER LIBONNXRUNTIME LLAMA_SCRIPT MODELS_DIR DOCS_DIR

MODELS_DIR is laid out as language.py writes it. LLAMA_SCRIPT is llama.mjs, in a folder where
node-llama-cpp is installed. DOCS_DIR/generation.md gives the method.
"""

import json
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import numpy as np
from cpu import machine, rewrite
from measure import Tools, output

ROUNDS, THREADS, PROMPT, NEW_TOKENS = 3, 2, 512, 64


@dataclass(frozen=True)
class Rates:
    prompt: float  # Tokens a second.
    new: float
    resident_mib: float


def generated(*command: str | Path | int) -> Rates:
    """Run a command that reports as `tenon generate --json` does."""
    with tempfile.NamedTemporaryFile("r") as peak:
        report = json.loads(output("time", "--format", "%M", "--output", peak.name, *map(str, command)))
        return Rates(report["prompt_tokens_per_s"], report["tokens_per_s"], int(peak.read()) / 1024)


def stepped(tools: Tools, folder: Path) -> Rates:
    """Time two single runs of ONNX Runtime, which has no loop of its own to time."""
    step, prompt = (
        tools.theirs(folder / "model.onnx", folder / case / "input.npz", THREADS, 1000)
        for case in ("decode_p511", "prefill_s32")
    )
    return Rates(32e3 / prompt.median_ms, 1e3 / step.median_ms, step.resident_mib)


def measure(tools: Tools, script: str, folder: Path) -> dict[str, list[Rates]]:
    ids = ",".join(map(str, np.random.default_rng(0).integers(1000, 30000, PROMPT)))
    flags = f"--max-tokens {NEW_TOKENS} --context {PROMPT + NEW_TOKENS} --temperature 0 --threads {THREADS} --json"
    ours = [tools.tenon, "generate", str(folder), "--ids", ids, *flags.split()]
    rounds = defaultdict(list)
    for _ in range(ROUNDS):
        rounds["Tenon"].append(generated(*ours))
        rounds["llama.cpp"].append(generated("node", script, folder / "model.gguf", THREADS, ids, NEW_TOKENS))
        rounds["ONNX Runtime"].append(stepped(tools, folder))
    return rounds


def main() -> None:
    if len(sys.argv) != 7:
        sys.exit(__doc__)
    tools, script, models, docs = Tools(*sys.argv[1:4]), sys.argv[4], Path(sys.argv[5]), Path(sys.argv[6])
    lines = ["| Model | Runtime | Prompt, tokens/s | New, tokens/s | Peak resident, MiB |", "|---|---|---:|---:|---:|"]
    for weights in sorted(models.glob("*/model.onnx.data")):
        name = f"{weights.parent.name}, {weights.stat().st_size / 2**20:.0f} MiB"
        for runtime, rounds in measure(tools, script, weights.parent).items():
            prompt = median(r.prompt for r in rounds)
            new = median(r.new for r in rounds)
            resident = median(r.resident_mib for r in rounds)
            lines.append(f"| {name} | {runtime} | {prompt:.0f} | {new:.1f} | {resident:.0f} |")
            name = ""
    table = f"On {machine(tools)}:\n\n" + "\n".join(lines) + "\n"
    rewrite(docs / "generation.md", {"rates": table})
    print(table)


if __name__ == "__main__":
    main()
