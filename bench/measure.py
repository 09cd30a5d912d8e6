"""Check and time one model, by Tenon and by ONNX Runtime, each in a process of its own."""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

TOLERANCE = 2e-4  # Of the norm of an output.


@dataclass(frozen=True)
class Run:
    median_ms: float
    load_ms: float
    resident_mib: float
    version: str
    shares: dict[str, float]  # Of the time, for each implementation of a kernel, if it was profiled.


def cases(model: Path) -> list[Path]:
    """Return the inputs of a model. The first is the one that is timed."""
    return sorted(model.parent.glob("*/input.npz"))


def output(*command: str | Path) -> str:
    environment = os.environ | {"TENON_ISA": ""}  # So that Tenon takes its default level.
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env=environment).stdout


def timed(*command: str | Path) -> Run:
    # A child of this process would count Python's own memory in its peak.
    with tempfile.NamedTemporaryFile("r") as peak:
        report = json.loads(output("time", "--format", "%M", "--output", peak.name, *command))
        resident = int(peak.read()) / 1024
    shares: dict[str, float] = {}
    for kernel in report.get("kernels", []):
        shares[kernel["launch"]] = shares.get(kernel["launch"], 0) + kernel["share"]
    return Run(report["median_ms"], report["load_ms"], resident, report.get("version", ""), shares)


@dataclass(frozen=True)
class Tools:
    tenon: str
    peer: str
    library: str

    def ours(self, program: Path, case: Path, threads: int, ms: int, *flags: str) -> Run:
        return timed(self.tenon, "bench", program, "--json", *settings(case, threads, ms), *flags)

    def theirs(self, model: Path, case: Path, threads: int, ms: int) -> Run:
        return timed(self.peer, "--library", self.library, *settings(case, threads, ms), model)

    def check(self, model: Path, case: Path) -> None:
        """Raise ValueError unless Tenon gives the outputs that are expected beside the inputs."""
        with tempfile.TemporaryDirectory() as scratch:
            results = Path(scratch, "output.npz")
            output(self.tenon, "run", model, "--input", case, "--output", results)
            got = dict(np.load(results))
        for name, want in np.load(case.with_name("expected.npz")).items():
            if got[name].shape != want.shape:
                raise ValueError(f"{case}: {name} has shape {got[name].shape}, and should have {want.shape}")
            error, size = np.linalg.norm(got[name] - want), np.linalg.norm(want)
            if not error <= TOLERANCE * size:
                raise ValueError(f"{case}: {name} is out by {error:.2e}, of {size:.2e}")


def by_openvino(library: str, model: Path, case: Path, threads: int, ms: int) -> Run | None:
    """Return OpenVINO's figures, unless it cannot run the model."""
    script = Path(__file__).with_name("openvino_peer.py")
    try:
        return timed(sys.executable, "-B", script, "--library", library, *settings(case, threads, ms), model)
    except subprocess.CalledProcessError:
        return None


def settings(case: Path, threads: int, ms: int) -> list[str]:
    return ["--input", str(case), "--threads", str(threads), "--duration", f"{ms}ms"]
