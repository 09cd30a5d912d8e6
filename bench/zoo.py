"""Export many architectures, cut to a few layers, by both of PyTorch's exporters.

usage: zoo.py OUT_DIR [PATTERN]

They are laid out as export.py lays out its models, as NAME.script and NAME.dynamo. They test how
the compiler copes with what exporters really write: see survey.py.
"""

import re
import shutil
import sys
import warnings
from collections.abc import Callable
from dataclasses import replace
from itertools import product
from pathlib import Path

import torch
import transformers as hf
from export import Model, decoder_model, encoder_model, image_model, roughen, tokens, write
from torch import Tensor, nn
from torchvision import models
from torchvision.models import convnext, efficientnet, regnet, segmentation, shufflenetv2

Option = bool | int | float | str | list[int]
VOCAB = 2000
TEXT: dict[str, Option] = {
    "vocab_size": VOCAB,
    "hidden_size": 384,
    "num_hidden_layers": 2,
    "num_attention_heads": 6,
    "intermediate_size": 1024,
    "pad_token_id": 0,
}


class Call(nn.Module):  # type: ignore[misc, unused-ignore]
    """Calls a module with the given keywords, and returns its first result."""

    def __init__(self, inner: nn.Module, *keywords: str, **fixed: bool) -> None:
        super().__init__()
        self.inner, self.keywords, self.fixed = inner, keywords, fixed

    def forward(self, *inputs: Tensor) -> Tensor:
        first: Tensor = next(iter(self.inner(**dict(zip(self.keywords, inputs, strict=True)), **self.fixed).values()))
        return first


def unit(a: int, b: int, size: int = 1, stride: int = 1) -> nn.Module:
    return nn.Sequential(nn.Conv2d(a, b, size, stride, size // 2, bias=False), nn.BatchNorm2d(b), nn.SiLU())


class SplitBlock(nn.Module):  # type: ignore[misc, unused-ignore]
    """Convolves half of its channels, and joins every stage."""

    def __init__(self, a: int, b: int) -> None:
        super().__init__()
        self.enter, self.leave = unit(a, b), unit(3 * b // 2, b)
        self.body = nn.Sequential(unit(b // 2, b // 2, 3), unit(b // 2, b // 2, 3))

    def forward(self, x: Tensor) -> Tensor:
        kept, half = self.enter(x).chunk(2, 1)
        x = self.leave(torch.cat([kept, half, half + self.body(half)], 1))
        return x


class Detector(nn.Module):  # type: ignore[misc, unused-ignore]
    """A one-stage detector in the manner of YOLO, with its boxes decoded."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(unit(12, 16, 3), unit(16, 32, 3, 2), SplitBlock(32, 32), unit(32, 64, 3, 2))
        self.coarse = nn.Sequential(unit(64, 128, 3, 2), SplitBlock(128, 128), unit(128, 64))
        self.pooled, self.merge = unit(192, 128), SplitBlock(192, 64)
        self.heads = nn.ModuleList(nn.Conv2d(c, 64 + 80, 1) for c in (64, 128))
        self.expectation = nn.Conv2d(16, 1, 1, bias=False)

    def forward(self, image: Tensor) -> Tensor:
        fine = self.fine(torch.cat([image[..., i::2, j::2] for i in (0, 1) for j in (0, 1)], 1))
        pyramid = [self.coarse(fine)]
        for _ in range(2):
            pyramid.append(nn.functional.max_pool2d(pyramid[-1], 5, 1, 2))
        coarse = self.pooled(torch.cat(pyramid, 1))
        fine = self.merge(torch.cat([nn.functional.interpolate(coarse, scale_factor=2), fine], 1))
        cells = torch.cat([head(x).flatten(2) for head, x in zip(self.heads, (fine, coarse), strict=True)], 2)
        bins, classes = cells.split([64, 80], 1)
        n, _, anchors = bins.shape
        sides = self.expectation(bins.view(n, 4, 16, anchors).transpose(2, 1).softmax(1)).view(n, 4, anchors)
        low, high = sides.chunk(2, 1)
        return torch.cat([(high - low) / 2, high + low, classes.sigmoid()], 1)


class Restorer(nn.Module):  # type: ignore[misc, unused-ignore]
    """The layers of style transfer, super-resolution and diffusion."""

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.Sequential(
            *(nn.ReflectionPad2d(1), nn.Conv2d(3, 32, 3), nn.InstanceNorm2d(32, affine=True), nn.LeakyReLU(0.2)),
            *(nn.Conv2d(32, 64, 3, 2, 1), nn.PReLU(64)),
        )
        self.body = nn.Sequential(nn.GroupNorm(8, 64), nn.SiLU(), nn.Conv2d(64, 64, 3, padding=1))
        self.up = nn.Sequential(
            *(nn.ConvTranspose2d(64, 32, 4, 2, 1), nn.Mish(), nn.Conv2d(32, 64, 3, padding=1), nn.PixelShuffle(2)),
            *(nn.ELU(), nn.Upsample(scale_factor=2, mode="bilinear"), nn.Conv2d(16, 3, 3, padding=1), nn.Tanh()),
        )

    def forward(self, image: Tensor) -> Tensor:
        x: Tensor = self.down(image)
        x = self.up(x + self.body(x))
        return x


class Tagger(nn.Module):  # type: ignore[misc, unused-ignore]
    def __init__(self, layers: nn.Module, width: int) -> None:
        super().__init__()
        self.embed, self.layers, self.head = nn.Embedding(VOCAB, 256), layers, nn.Linear(width, 20)

    def forward(self, input_ids: Tensor) -> Tensor:
        hidden = self.layers(self.embed(input_ids))
        scores: Tensor = self.head(hidden[0] if isinstance(hidden, tuple) else hidden)
        return scores.log_softmax(-1)


def tagger(layers: nn.Module, width: int, lengths: tuple[int, int] = (64, 9)) -> Model:
    sizes = zip((1, 3), lengths, strict=True)
    cases = {f"b{b}_s{s}": {"input_ids": torch.randint(0, VOCAB, (b, s))} for b, s in sizes}
    return Model(roughen(Tagger(layers, width)), cases, ["output"], {"input_ids": {0: "batch", 1: "seq"}})


def configured(kind: str, **options: Option) -> hf.PretrainedConfig:
    return hf.AutoConfig.for_model(kind, **(TEXT | options))


def encoder(kind: str, **options: Option) -> Model:
    return encoder_model(hf.AutoModel.from_config(configured(kind, **options)), VOCAB)


def decoder(kind: str, shared_heads: int = 6, **options: Option) -> Model:
    config = configured(kind, num_key_value_heads=shared_heads, **options)
    return decoder_model(hf.AutoModelForCausalLM.from_config(config), VOCAB, 2, shared_heads, 64)


def vision(kind: str, **options: Option) -> Model:
    return image_model(Call(hf.AutoModel.from_config(hf.AutoConfig.for_model(kind, **options)), "pixel_values"))


def audio(inner: nn.Module, keyword: str, shapes: list[tuple[int, ...]], axes: dict[int, str]) -> Model:
    cases = {f"b{shape[0]}": {"audio": torch.randn(shape)} for shape in shapes}
    return Model(roughen(Call(inner, keyword)), cases, ["output"], {"audio": axes})


def translator(kind: str, **options: Option) -> Model:
    inner = hf.AutoModel.from_config(hf.AutoConfig.for_model(kind, vocab_size=VOCAB, d_model=384, **options))
    cases = {
        f"b{b}": tokens(b, s, VOCAB) | {"decoder_input_ids": torch.randint(0, VOCAB, (b, t))}
        for b, s, t in [(1, 128, 32), (3, 11, 5)]
    }
    source = {0: "batch", 1: "seq"}
    dynamic = {"input_ids": source, "attention_mask": source, "decoder_input_ids": {0: "batch", 1: "target"}}
    return Model(roughen(Call(inner, *dynamic, use_cache=False)), cases, ["output"], dynamic)


def whisper() -> Model:
    config = hf.WhisperConfig(encoder_layers=2, decoder_layers=1, max_source_positions=500)
    return audio(hf.WhisperModel(config).encoder, "input_features", [(1, 80, 1000), (2, 80, 1000)], {0: "batch"})


def speech(kind: str) -> Model:
    inner = hf.AutoModel.from_config(configured(kind, conv_dim=[128] * 7))
    return audio(inner, "input_values", [(1, 32000), (2, 9000)], {0: "batch", 1: "samples"})


def video() -> Model:
    inner = models.video.VideoResNet(
        models.video.resnet.BasicBlock, [models.video.resnet.Conv2Plus1D] * 4, [1] * 4, models.video.resnet.BasicStem
    )
    cases = {f"b{n}": {"clip": torch.randn(n, 3, 8, 56, 56)} for n in (1, 2)}
    return Model(roughen(inner), cases, ["output"], {"clip": {0: "batch"}})


def with_any_size(model: Model) -> Model:
    cases = model.cases | {"b2": {"image": torch.randn(2, 3, 96, 160)}}
    return replace(model, cases=cases, dynamic={"image": {0: "batch", 2: "height", 3: "width"}})


def segmenter(inner: nn.Module, keyword: str = "x") -> Model:
    return with_any_size(image_model(Call(inner, keyword)))


CONVNEXT = [convnext.CNBlockConfig(*c) for c in [(96, 192, 1), (192, 384, 1), (384, None, 2)]]
REGNET = regnet.BlockParams([1, 2, 2], [48, 104, 208], [8] * 3, [1] * 3, [2] * 3, 0.25)
FUSED = [efficientnet.FusedMBConvConfig(*c) for c in [(1, 3, 1, 24, 24, 1), (4, 3, 2, 24, 48, 2)]]
MODELS: dict[str, Callable[[], Model]] = {
    # Convolutional networks.
    "alexnet": lambda: image_model(models.alexnet()),
    "convnext": lambda: image_model(models.ConvNeXt(CONVNEXT, layer_scale=0.5)),
    "convnext_v2": lambda: vision("convnextv2", depths=[1] * 4, hidden_sizes=[40, 80, 160, 320]),
    "deeplab": lambda: segmenter(segmentation.deeplabv3_mobilenet_v3_large(weights_backbone=None)),
    "efficientnet_v2": lambda: image_model(
        models.EfficientNet([*FUSED, efficientnet.MBConvConfig(4, 3, 2, 48, 96, 2)], 0.2)
    ),
    "googlenet": lambda: image_model(models.GoogLeNet(aux_logits=False, transform_input=True, init_weights=False)),
    "inception": lambda: image_model(models.Inception3(aux_logits=False, init_weights=False), 299),
    "lraspp": lambda: segmenter(segmentation.lraspp_mobilenet_v3_large(weights_backbone=None), "input"),
    "mobilenet_v1": lambda: vision("mobilenet_v1"),
    "mobilenet_v3": lambda: image_model(models.mobilenet_v3_small()),
    "poolformer": lambda: vision("poolformer", depths=[1] * 4),
    "regnet": lambda: image_model(regnet.RegNet(REGNET)),
    "resnext": lambda: image_model(models.ResNet(models.resnet.Bottleneck, [1] * 4, groups=32, width_per_group=4)),
    "restorer": lambda: with_any_size(image_model(Restorer(), 128)),
    "shufflenet": lambda: image_model(shufflenetv2.ShuffleNetV2([2, 3, 2], [24, 116, 232, 464, 1024])),
    "squeezenet": lambda: with_any_size(image_model(models.squeezenet1_1())),
    "video": video,
    "yolo": lambda: with_any_size(image_model(Detector(), 320)),
    # Vision transformers.
    "beit": lambda: vision("beit", use_relative_position_bias=True, **TEXT),
    "clip": lambda: vision("clip_vision_model", patch_size=16, **TEXT),
    "dino": lambda: vision("dinov2", use_swiglu_ffn=True, **TEXT),
    "levit": lambda: vision("levit", depths=[1] * 3),
    "maxvit": lambda: image_model(models.MaxVit((224, 224), 32, 7, [32, 64], [1, 1], 32, 0)),
    "mobilevit": lambda: vision("mobilevit", hidden_sizes=[64, 80, 96], expand_ratio=2.0),
    "segformer": lambda: image_model(
        Call(hf.SegformerForSemanticSegmentation(hf.SegformerConfig(depths=[1] * 4)), "pixel_values")
    ),
    "swin": lambda: image_model(models.SwinTransformer([4, 4], 96, [2, 2], [3, 6], [7, 7])),
    # Text encoders.
    "albert": lambda: encoder("albert"),
    "bert": lambda: encoder("bert"),
    "deberta": lambda: encoder("deberta-v2", relative_attention=True, pos_att_type="p2c|c2p", position_buckets=64),
    "distilbert": lambda: encoder("distilbert", attn_implementation="eager", hidden_dim=1024),
    "mobilebert": lambda: encoder("mobilebert", num_attention_heads=4),
    "modernbert": lambda: encoder("modernbert"),
    "mpnet": lambda: encoder("mpnet", max_position_embeddings=514),
    "roberta": lambda: encoder("roberta", max_position_embeddings=514),
    "transformer": lambda: tagger(
        nn.TransformerEncoder(nn.TransformerEncoderLayer(256, 4, batch_first=True), 2), 256, lengths=(64, 64)
    ),
    # Text decoders, with their caches.
    "gemma": lambda: decoder("gemma2", 2, head_dim=64, attn_implementation="eager"),
    "gpt2": lambda: decoder("gpt2"),
    "gptj": lambda: decoder("gptj", rotary_dim=32),
    "llama": lambda: decoder("llama", 2),
    "neox": lambda: decoder("gpt_neox"),
    "opt": lambda: decoder("opt", ffn_dim=1024, word_embed_proj_dim=384, attn_implementation="eager"),
    "qwen": lambda: decoder("qwen3", 2, head_dim=64, attn_implementation="eager"),
    # Sequence to sequence, speech and recurrent layers.
    "bart": lambda: translator("bart", encoder_layers=1, decoder_layers=1),
    "t5": lambda: translator("t5", d_ff=1024, num_layers=2),
    "conformer": lambda: speech("wav2vec2-conformer"),
    "wav2vec": lambda: speech("wav2vec2"),
    "whisper": whisper,
    "gru": lambda: tagger(nn.GRU(256, 256, batch_first=True), 256),
    "lstm": lambda: tagger(nn.LSTM(256, 256, 2, batch_first=True, bidirectional=True), 512),
}


def add_biases(module: nn.Module) -> None:
    """The newer exporter gives one bias to convolutions that have none and share their data, whatever their widths."""
    for conv in module.modules():
        if isinstance(conv, nn.Conv2d | nn.Conv3d) and conv.bias is None:
            conv.bias = nn.Parameter(0.01 * torch.randn(conv.out_channels))


def export(name: str, folder: Path) -> None:
    torch.manual_seed(0)
    try:
        model = replace(MODELS[name](), dynamo=folder.suffix == ".dynamo")
        if model.dynamo:
            add_biases(model.module)
        write(model, folder)
    except Exception as error:  # noqa: BLE001 - Exporters raise anything, and each fails on some models.
        shutil.rmtree(folder, ignore_errors=True)
        print(f"{folder}: not exported: {str(error)[:300]!r}", flush=True)
    else:
        print(folder, flush=True)


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    warnings.simplefilter("ignore")
    for exporter, name in product(("script", "dynamo"), MODELS):
        folder = Path(sys.argv[1], f"{name}.{exporter}")
        if re.search("".join(sys.argv[2:]), folder.name) and not (folder / "done").exists():
            export(name, folder)


if __name__ == "__main__":
    main()
