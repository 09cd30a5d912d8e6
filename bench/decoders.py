"""Check that `tenon generate` gives the reference's tokens, for decoders as people export them.

usage: decoders.py TENON OUT_DIR [FLAG ...]

Small Llama, Qwen and Gemma models, with seeded random weights, are exported from transformers by both of
PyTorch's exporters, and quantised by ONNX Runtime's tools. Each is written once, as a folder in OUT_DIR. The
reference is ONNX Runtime, reading the same file. The flags are passed on, such as --device cuda.
"""

import json
import logging
import subprocess
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
import transformers
from export import Decoder, roughen
from onnxruntime.quantization import QuantFormat
from onnxruntime.quantization.matmul_nbits_quantizer import DefaultWeightOnlyQuantConfig, MatMulNBitsQuantizer

VOCABULARY, LAYERS, SHARED_HEADS, HEAD = 512, 2, 2, 32
PROMPT, NEW_TOKENS = 300, 24  # The prompt is read in more than one chunk.
SIZES = {
    "vocab_size": VOCABULARY,
    "num_hidden_layers": LAYERS,
    "hidden_size": 128,
    "intermediate_size": 256,
    "num_attention_heads": 4,
    "num_key_value_heads": SHARED_HEADS,
    "head_dim": HEAD,
    "max_position_embeddings": 1024,
    "initializer_range": 0.15,  # With less, a model that is not trained only repeats its input.
    "eos_token_id": None,
}
# Gemma scales its embeddings up, so with tied ones it would repeat its input whatever it attended to.
GEMMA = {"sliding_window": 64, "layer_types": ["sliding_attention", "full_attention"], "tie_word_embeddings": False}

FAMILIES: dict[str, Callable[[], torch.nn.Module]] = {
    "llama": lambda: transformers.LlamaForCausalLM(transformers.LlamaConfig(**SIZES)),
    "qwen2": lambda: transformers.Qwen2ForCausalLM(transformers.Qwen2Config(**SIZES, tie_word_embeddings=True)),
    "qwen3": lambda: transformers.Qwen3ForCausalLM(transformers.Qwen3Config(**SIZES)),
    "gemma2": lambda: transformers.Gemma2ForCausalLM(transformers.Gemma2Config(**SIZES, **GEMMA)),
    "gemma3": lambda: transformers.Gemma3ForCausalLM(transformers.Gemma3TextConfig(**SIZES, **GEMMA)),
}


@dataclass(frozen=True)
class Exporter:
    dynamo: bool
    opset: int


# At opset 23, attention, the rotary embedding and the RMS norm are each one node.
EXPORTERS = {"traced": Exporter(False, 20), "dynamo": Exporter(True, 20), "dynamo23": Exporter(True, 23)}

QUANTISERS = {
    "q4": DefaultWeightOnlyQuantConfig(block_size=32, op_types_to_quantize=("MatMul", "Gather")),
    "q4-symmetric": DefaultWeightOnlyQuantConfig(block_size=64, is_symmetric=True),
    "q4-qdq": DefaultWeightOnlyQuantConfig(block_size=32, quant_format=QuantFormat.QDQ),
    "q8": DefaultWeightOnlyQuantConfig(block_size=32, bits=8),
}


def export(family: str, exporter: Exporter, folder: Path) -> None:
    """Write a model with the names and the labels that Optimum gives."""
    torch.manual_seed(0)
    model = FAMILIES[family]()
    slots = [f"{layer}.{kind}" for layer in range(LAYERS) for kind in ("key", "value")]
    batch, new, past = 2, 5, 9
    example = {
        "input_ids": torch.randint(0, VOCABULARY, (batch, new)),
        "position_ids": torch.arange(past, past + new).repeat(batch, 1),
        "attention_mask": torch.ones(batch, past + new, dtype=torch.int64),
    } | {f"past_key_values.{slot}": torch.randn(batch, SHARED_HEADS, past, HEAD) for slot in slots}
    tokens = {0: "batch_size", 1: "sequence_length"}
    cache = {0: "batch_size", 2: "past_sequence_length"}
    axes = [tokens, tokens, {0: "batch_size", 1: "total_sequence_length"}, *(cache for _ in slots)]
    torch.onnx.export(
        roughen(Decoder(model)),
        tuple(example.values()),
        str(folder / "model.onnx"),
        input_names=list(example),
        output_names=["logits", *(f"present.{slot}" for slot in slots)],
        dynamo=exporter.dynamo,
        opset_version=exporter.opset,
        dynamic_shapes=(*axes[:3], tuple(axes[3:])) if exporter.dynamo else None,
        dynamic_axes=None if exporter.dynamo else dict(zip(example, axes, strict=True)),
        verbose=False,
    )
    model.config.save_pretrained(folder)


def quantise(source: Path, config: DefaultWeightOnlyQuantConfig, folder: Path) -> None:
    quantiser = MatMulNBitsQuantizer(onnx.load(source / "model.onnx"), algo_config=config)
    quantiser.process()
    onnx.save(quantiser.model.model, folder / "model.onnx")
    (folder / "config.json").write_bytes((source / "config.json").read_bytes())


def write_models(root: Path) -> list[Path]:
    """Return the folder of every model, after writing those that are missing."""
    folders = []
    for family in FAMILIES:
        for name, exporter in EXPORTERS.items():
            source = root / f"{family}-{name}"
            for suffix, config in {"": None, **QUANTISERS}.items():
                folder = root / f"{source.name}-{suffix}" if config else source
                folders.append(folder)
                if (folder / "config.json").exists():
                    continue
                folder.mkdir(parents=True, exist_ok=True)
                if config:
                    quantise(source, config, folder)
                else:
                    export(family, exporter, folder)
    return folders


def reference_logits(folder: Path, ids: list[int]) -> np.ndarray:
    """Return ONNX Runtime's logits after each of the ids, which it reads in one run."""
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.qdq_matmulnbits_accuracy_level", "1")  # Activations stay float32.
    session = onnxruntime.InferenceSession(folder / "model.onnx", options)
    row = np.array([ids])
    feed = {"input_ids": row, "position_ids": np.arange(len(ids))[None], "attention_mask": np.ones_like(row)}
    feed |= {port.name: np.zeros((1, SHARED_HEADS, 0, HEAD), np.float32) for port in session.get_inputs()[3:]}
    return np.asarray(session.run(["logits"], feed)[0][0])


def fault(tenon: str, folder: Path, flags: list[str]) -> str:
    """Say what is wrong with the tokens that Tenon generates, if anything is."""
    prompt = np.random.default_rng(0).integers(0, VOCABULARY, PROMPT).tolist()
    settings = ["--ids", ",".join(map(str, prompt)), "--max-tokens", str(NEW_TOKENS), "--temperature", "0", "--json"]
    run = subprocess.run([tenon, "generate", folder, *settings, *flags], capture_output=True, text=True, check=False)
    if run.returncode != 0:
        return f"exit status {run.returncode}: {run.stderr.strip()}"
    got = json.loads(run.stdout)["ids"]
    want = reference_logits(folder, prompt + got[:-1])[PROMPT - 1 :].argmax(1).tolist()
    return "" if got == want and len(got) == NEW_TOKENS else f"got {got}, want {want}"


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    folders = write_models(Path(sys.argv[2]))
    right = 0
    for folder in folders:
        message = fault(sys.argv[1], folder, sys.argv[3:])
        right += not message
        print(f"{folder.name:30} {message or 'right'}", flush=True)
    print(f"{right} of {len(folders)} right")
    sys.exit(right != len(folders))


if __name__ == "__main__":
    main()
