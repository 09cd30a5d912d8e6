"""Export the models that gpu.py and cores.py time, each with a batch of 1 and a batch of 32.

usage: batches.py OUT_DIR NAME [NAME ...]

The folders are laid out as export.py writes them, side by side, in a process each.
"""

import multiprocessing
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import export
import torch
import transformers

BATCHES = (1, 32)


def tiny_encoder() -> export.Model:
    config = transformers.BertConfig(
        vocab_size=64, hidden_size=16, num_hidden_layers=1, num_attention_heads=1, intermediate_size=32
    )
    model = export.encoder_model(transformers.BertModel(config, add_pooling_layer=False), config.vocab_size)
    model.cases = {"short": export.tokens(1, 8, config.vocab_size)}
    return model


# The tiny model is small enough for the stand-in, on which the bundle is rehearsed.
MODELS: dict[str, Callable[[], export.Model]] = {
    name: make for name, make in export.MODELS.items() if name != "distilgpt2"
} | {"tiny": tiny_encoder}


def build(name: str) -> export.Model:
    """Return the named model, with the same weights and inputs each time."""
    torch.manual_seed(0)
    model = MODELS[name]()
    one = model.cases[min(model.cases)]
    model.cases = {case_name(batch): {key: torch.cat([x] * batch) for key, x in one.items()} for batch in BATCHES}
    return model


def case_name(batch: int) -> str:
    return f"b{batch:02}"


def write(name: str, folder: Path) -> None:
    if not (folder / name / "done").exists():
        export.write(build(name), folder / name)


def main() -> None:
    names = sys.argv[2:]
    if not names or not set(names) <= set(MODELS):
        sys.exit(f"{__doc__}\nThe names are {', '.join(MODELS)}.")
    with ProcessPoolExecutor(len(names), multiprocessing.get_context("spawn")) as pool:
        list(pool.map(write, names, [Path(sys.argv[1])] * len(names)))


if __name__ == "__main__":
    main()
