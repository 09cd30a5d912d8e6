"""Check every case of many models, and print where each one's time goes, on one thread.

usage: survey.py TENON PEER LIBONNXRUNTIME MODELS_DIR

MODELS_DIR is laid out as zoo.py writes it. The exit status is 1 if any model fails.
"""

import sys
from pathlib import Path
from statistics import geometric_mean
from subprocess import CalledProcessError

from measure import Tools, cases

MILLISECONDS, LEAST_SHARE = 300, 0.05


def survey(tools: Tools, model: Path) -> float:
    """Print a model's row, and return its ratio."""
    for case in cases(model):
        tools.check(model, case)
    case = cases(model)[0]
    ours, theirs = tools.ours(model, case, 1, MILLISECONDS, "--profile"), tools.theirs(model, case, 1, MILLISECONDS)
    ratio, ranked = ours.median_ms / theirs.median_ms, sorted(ours.shares.items(), key=lambda item: -item[1])
    kernels = ", ".join(f"{name} {share:.0%}" for name, share in ranked if share >= LEAST_SHARE)
    print(f"{model.parent.name:24} {ours.median_ms:8.2f} {theirs.median_ms:8.2f} {ratio:6.2f}  {kernels}", flush=True)
    return ratio


def main() -> None:
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    tools, models = Tools(*sys.argv[1:4]), sorted(Path(sys.argv[4]).glob("*/model.onnx"))
    print(f"{'model':24} {'ms':>8} {'peer':>8} {'ratio':>6}  kernels")
    ratios = []
    for model in models:
        try:
            ratios.append(survey(tools, model))
        except (CalledProcessError, ValueError) as error:
            print(f"{model.parent.name:24} {error}", flush=True)
    print(f"{len(ratios)} of {len(models)} are right")
    if not ratios or len(ratios) < len(models):
        sys.exit(1)
    print(f"The geometric mean of the ratios is {geometric_mean(ratios):.2f}, and the worst {max(ratios):.2f}")


if __name__ == "__main__":
    main()
