"""Export the benchmark's models to ONNX, with inputs and ONNX Runtime's outputs.

usage: export.py OUT_DIR [NAME ...]

Each model is a published architecture as its own library builds it, with seeded random
weights, or one of two trained files that their makers' Python packages hold. It is written as:

    OUT_DIR/NAME/model.onnx
    OUT_DIR/NAME/CASE/input.npz      one array per graph input, by name
    OUT_DIR/NAME/CASE/expected.npz   one array per graph output, by name

The first case of a model, in name order, is the one that benchmarks use.
"""

import shutil
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import distribution
from itertools import pairwise
from pathlib import Path

import numpy as np
import onnxruntime
import torch
import torchvision
import transformers
from torch import Tensor, nn

Inputs = dict[str, Tensor]


@dataclass
class Model:
    module: nn.Module
    cases: dict[str, Inputs]
    outputs: list[str]
    dynamic: dict[str, dict[int, str]]
    dynamo: bool = False  # PyTorch's two exporters write very different graphs.


def roughen(module: nn.Module) -> nn.Module:
    """Perturb parameters that start constant, so that dropping a bias or a scale shows."""
    with torch.no_grad():
        for p in module.parameters():
            if p.numel() > 1 and bool((p == p.flatten()[0]).all()):
                p.add_(0.1 * torch.randn_like(p))
    return module.eval()


def image_model(module: nn.Module, size: int = 224, dynamo: bool = False) -> Model:
    """Calibrate batch norms on one batch, so that the output depends on the input."""
    roughen(module)
    for m in module.modules():
        if isinstance(m, nn.BatchNorm2d):
            m.momentum = 1.0
            m.train()
    with torch.no_grad():
        module(torch.randn(8, 3, size, size))
    cases = {f"b{n}": {"image": torch.randn(n, 3, size, size)} for n in (1, 3)}
    return Model(module.eval(), cases, ["output"], {"image": {0: "batch"}}, dynamo)


def tokens(batch: int, seq: int, vocab: int) -> Inputs:
    mask = torch.ones(batch, seq, dtype=torch.int64)
    mask[1:, seq // 2 + 1 :] = 0
    return {"input_ids": torch.randint(0, vocab, (batch, seq)), "attention_mask": mask}


class Encoder(nn.Module):  # type: ignore[misc, unused-ignore]
    def __init__(self, inner: nn.Module) -> None:
        super().__init__()
        self.inner = inner

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        hidden: Tensor = self.inner(input_ids=input_ids, attention_mask=attention_mask)[0]
        return hidden


def encoder_model(inner: nn.Module, vocab: int) -> Model:
    cases = {f"b{b}_s{s}": tokens(b, s, vocab) for b, s in [(1, 128), (1, 7), (4, 512)]}
    axes = {0: "batch", 1: "seq"}
    return Model(roughen(Encoder(inner)), cases, ["output"], {"input_ids": axes, "attention_mask": axes})


class Decoder(nn.Module):  # type: ignore[misc, unused-ignore]
    """One step of a language model: the key/value cache goes in, and comes out longer."""

    def __init__(self, inner: nn.Module) -> None:
        super().__init__()
        self.inner = inner

    def forward(
        self, input_ids: Tensor, position_ids: Tensor, attention_mask: Tensor, *past: Tensor
    ) -> tuple[Tensor, ...]:
        cache = transformers.DynamicCache()
        for i in range(len(past) // 2):
            cache.update(past[2 * i], past[2 * i + 1], i)
        out = self.inner(
            input_ids=input_ids, position_ids=position_ids, attention_mask=attention_mask, past_key_values=cache
        )
        return out.logits, *(t for layer in cache.layers for t in (layer.keys, layer.values))


def decoder_model(inner: nn.Module, vocab: int, layers: int, heads: int, width: int) -> Model:
    slots = [f"{i}.{kind}" for i in range(layers) for kind in ("key", "value")]

    def step(seq: int, past: int) -> Inputs:
        return {
            "input_ids": torch.randint(0, vocab, (1, seq)),
            "position_ids": torch.arange(past, past + seq)[None],
            "attention_mask": torch.ones(1, past + seq, dtype=torch.int64),
        } | {f"past.{s}": torch.randn(1, heads, past, width) for s in slots}

    cases = {"decode_p127": step(1, 127), "prefill_s16": step(16, 0), "step_s5_p9": step(5, 9)}
    dynamic = {"input_ids": {1: "seq"}, "position_ids": {1: "seq"}, "attention_mask": {1: "total"}}
    dynamic |= {f"past.{s}": {2: "past"} for s in slots}
    outputs = ["logits", *(f"present.{s}" for s in slots)]
    return Model(roughen(Decoder(inner)), cases, outputs, dynamic)


class UNet(nn.Module):  # type: ignore[misc, unused-ignore]
    def __init__(self, widths: tuple[int, ...] = (16, 32, 64, 128, 256)) -> None:
        super().__init__()

        def block(a: int, b: int) -> nn.Module:
            pair = [(nn.Conv2d(c, b, 3, padding=1), nn.BatchNorm2d(b), nn.ReLU()) for c in (a, b)]
            return nn.Sequential(*pair[0], *pair[1])

        self.down = nn.ModuleList(block(a, b) for a, b in pairwise((3, *widths)))
        self.up = nn.ModuleList(nn.ConvTranspose2d(b, b // 2, 2, 2) for b in widths[:0:-1])
        self.merge = nn.ModuleList(block(b, b // 2) for b in widths[:0:-1])
        self.head = nn.Conv2d(widths[0], 2, 1)

    def forward(self, image: Tensor) -> Tensor:
        first, *rest = self.down
        x: Tensor = first(image)
        skips = []
        for down in rest:
            skips.append(x)
            x = down(nn.functional.max_pool2d(x, 2))
        for up, merge in zip(self.up, self.merge, strict=True):
            x = merge(torch.cat([skips.pop(), up(x)], 1))
        x = self.head(x)
        return x


def minilm() -> Model:
    config = transformers.BertConfig(
        hidden_size=384, num_hidden_layers=6, num_attention_heads=12, intermediate_size=1536, initializer_range=0.05
    )
    return encoder_model(transformers.BertModel(config, add_pooling_layer=False), config.vocab_size)


def distilgpt2() -> Model:
    config = transformers.GPT2Config(n_layer=6, attn_implementation="eager")
    return decoder_model(transformers.GPT2LMHeadModel(config), config.vocab_size, 6, 12, 64)


MODELS: dict[str, Callable[[], Model]] = {
    "resnet50": lambda: image_model(torchvision.models.resnet50()),
    "mobilenet_v2": lambda: image_model(torchvision.models.mobilenet_v2()),
    "efficientnet_b0": lambda: image_model(torchvision.models.efficientnet_b0(), dynamo=True),
    "densenet121": lambda: image_model(torchvision.models.densenet121()),
    "unet": lambda: image_model(UNet(), size=256),
    "vit_small": lambda: image_model(torchvision.models.VisionTransformer(224, 16, 12, 6, 384, 1536), dynamo=True),
    "minilm": minilm,
    "distilgpt2": distilgpt2,
}


def magika_cases() -> dict[str, Inputs]:
    return {f"b{n}": {"bytes": torch.randint(0, 128, (n, 2048), dtype=torch.int32)} for n in (1, 3)}


def silero_cases() -> dict[str, Inputs]:
    return {
        f"b{n}_{khz}k": {
            "input": 0.1 * torch.randn(n, 36 * khz),
            "state": torch.randn(2, n, 128),
            "sr": torch.tensor(1000 * khz),
        }
        for n, khz in [(1, 16), (3, 8)]
    }


# The package of each trained model, its file in that, and its cases.
TRAINED: dict[str, tuple[str, str, Callable[[], dict[str, Inputs]]]] = {
    "magika": ("magika", "magika/models/standard_v3_3/model.onnx", magika_cases),
    "silero_vad": ("silero-vad", "silero_vad/data/silero_vad.onnx", silero_cases),
}


def build(name: str) -> Model:
    """Return the named model, with the same weights and inputs each time."""
    warnings.simplefilter("ignore")
    torch.manual_seed(0)
    return MODELS[name]()


def write_onnx(model: Model, path: Path) -> None:
    example = model.cases[max(model.cases)]
    axes = tuple(model.dynamic.get(name) for name in example)
    named = model.module.forward.__code__.co_argcount - 1  # Any other inputs arrive as one tuple.
    shapes = (*axes[:named], axes[named:]) if axes[named:] else axes
    torch.onnx.export(
        model.module,
        tuple(example.values()),
        str(path),
        input_names=list(example),
        output_names=model.outputs,
        dynamo=model.dynamo,
        opset_version=20 if model.dynamo else 17,
        dynamic_shapes=shapes if model.dynamo else None,
        dynamic_axes=None if model.dynamo else model.dynamic,
        verbose=False,
    )


def write_cases(cases: dict[str, Inputs], folder: Path) -> None:
    """Write each case with ONNX Runtime's outputs, beside the model in the folder."""
    session = onnxruntime.InferenceSession(folder / "model.onnx")
    names = [port.name for port in session.get_outputs()]
    for case, inputs in cases.items():
        feed = {key: value.numpy() for key, value in inputs.items()}
        outputs = dict(zip(names, session.run(None, feed), strict=True))
        (folder / case).mkdir(exist_ok=True)
        np.savez(folder / case / "input.npz", allow_pickle=False, **feed)
        np.savez(folder / case / "expected.npz", allow_pickle=False, **outputs)
    (folder / "done").touch()


def write(model: Model, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write_onnx(model, folder / "model.onnx")
    write_cases(model.cases, folder)


def export(name: str, folder: Path) -> None:
    """Write the named model to the folder, unless it is there already."""
    if (folder / "done").exists():
        return
    if name in MODELS:
        write(build(name), folder)
        return
    package, file, cases = TRAINED[name]
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(str(distribution(package).locate_file(file)), folder / "model.onnx")
    torch.manual_seed(0)
    write_cases(cases(), folder)


def main() -> None:
    names = [*MODELS, *TRAINED]
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(names):
        sys.exit(f"{__doc__}\nThe names are {', '.join(names)}.")
    for name in sys.argv[2:] or names:
        folder = Path(sys.argv[1]) / name
        export(name, folder)
        print(folder, flush=True)


if __name__ == "__main__":
    main()
