"""Export some tiny models with random weights, and record what transformers makes of a few texts with each.

usage: record_tasks.py OUT_DIR [FOLDER ...]

OUT_DIR gets a folder for each model, and expected.json, which the tests of package text compare with. Each
FOLDER has a published tokenizer. Its chat template, if it has one, is recorded too.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import jinja2
import onnx
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers

LONGEST = 48
TEXTS = [
    "Ada Lovelace met Babbage in London.",
    "",
    "Crème brûlée, s'il vous plaît!",
    "東京 is not in Norway",
    "no",
    "A cat sat on the mat while the other cats ran.",
    "Who wrote the first program? " * 12,
]
QUERY = "Who met Babbage?"
TAGS = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]
CHATS = [
    [("user", "Hi")],
    [
        ("system", " Be brief.\n"),
        ("user", 'é<b>&"東京"\n'),
        ("assistant", "<think>\nhm\n</think>\n\nYes "),
        ("user", "\u3000and?\xa0"),
    ],
    [("user", "a"), ("assistant", "b"), ("user", "")],
    [("user", "twice"), ("user", "in a row")],
]
TOOLS = [
    {
        "type": "function",
        "function": {"name": "add", "description": "a <b> é", "parameters": {"type": "object", "properties": {}}},
    }
]
TEMPLATES = {  # Between them, they lean on each of Jinja's rules for white space.
    "blocks": """{% for m in messages %}
    {% if loop.index0 and m.role == messages[loop.index0 - 1].role %}
{{ raise_exception('Roles must alternate') }}
    {% endif %}
{{ bos_token + m['role'] | upper }}: {{ m.content | trim }}{{ eos_token }}
{% endfor %}
{% if tools is not none %}{{ tools | tojson(indent=2) }}{% endif %}
{% if add_generation_prompt %}
<turn>
{% endif %}
""",
    "touching": """{{ bos_token }} {% for m in messages %}<turn>{{ m.role }}
{{ m.content.split('</think>')[-1] }}{%- if enable_thinking is defined %} /no{% endif -%}{{ "}}{{" }}{# it's -#}{{ eos_token }}
{% endfor %}{{ 'go' }}
""",
}


def tokenizer_for(family: str) -> transformers.PreTrainedTokenizerFast:
    special = ["<s>", "<pad>", "</s>", "<unk>"]
    if family == "bert":
        tokenizer = Tokenizer(models.WordPiece(unk_token="<unk>"))
        tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()
        tokenizer.post_processor, tokenizer.decoder = (
            processors.BertProcessing(("</s>", 2), ("<s>", 0)),
            decoders.WordPiece(),
        )
        trainer = trainers.WordPieceTrainer(vocab_size=90, special_tokens=special, show_progress=False)
    else:
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer, tokenizer.decoder = (
            pre_tokenizers.ByteLevel(add_prefix_space=False),
            decoders.ByteLevel(),
        )
        tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0), add_prefix_space=False)
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        trainer = trainers.BpeTrainer(
            vocab_size=300, special_tokens=special, initial_alphabet=alphabet, show_progress=False
        )
    tokenizer.train_from_iterator(TEXTS, trainer)
    tokenizer.add_tokens(["<turn>", "<other>"])
    names = ["input_ids", "attention_mask"] + ["token_type_ids"] * (family == "bert")
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        bos_token="<s>",
        pad_token="<pad>",
        eos_token="</s>",
        unk_token="<unk>",
        model_input_names=names,
    )


class Positional(torch.nn.Module):
    def __init__(self, model: transformers.PreTrainedModel, names: list[str]) -> None:
        super().__init__()
        self.model, self.names = model, names

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        return self.model(**dict(zip(self.names, inputs, strict=True)))[0]


def export(
    folder: Path, family: str, head: str, **settings: object
) -> tuple[transformers.PreTrainedModel, transformers.PreTrainedTokenizerFast]:
    """Only config.json says how long an input may be, and RoBERTa's has two positions more than that."""
    tokenizer = tokenizer_for(family)
    config = transformers.AutoConfig.for_model(
        family,
        vocab_size=len(tokenizer),
        hidden_size=8,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=8,
        max_position_embeddings=LONGEST + 2 * (family == "roberta"),
        pad_token_id=1,
        initializer_range=0.5,
        **settings,
    )
    model = getattr(transformers, "AutoModel" + head).from_config(config, attn_implementation="eager").eval()
    config.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    tokenizer.model_max_length = LONGEST
    names, output = tokenizer.model_input_names, "logits" if head else "last_hidden_state"
    example = tokenizer(TEXTS[:3], padding=True, return_tensors="pt")
    torch.onnx.export(
        Positional(model, names).eval(),
        tuple(example[name] for name in names),
        folder / "model.onnx",
        dynamo=False,
        input_names=names,
        output_names=[output],
        dynamic_axes={name: {0: "batch", 1: "sequence"} for name in names},
    )
    graph = onnx.load(folder / "model.onnx")
    for node in graph.graph.node:
        node.ClearField("name")
    onnx.save(graph, folder / "model.onnx")
    return model, tokenizer


def embeddings(folder: Path) -> dict[str, list[list[float]]]:
    model, tokenizer = export(folder, "bert", "")
    states = [model(**tokenizer(text, truncation=True, return_tensors="pt"))[0][0] for text in TEXTS]
    weights = [torch.arange(1.0, len(s) + 1) for s in states]
    pooled = {
        "cls": [s[0] for s in states],
        "lasttoken": [s[-1] for s in states],
        "mean": [s.mean(0) for s in states],
        "max": [s.amax(0) for s in states],
        "mean_sqrt_len_tokens": [s.sum(0) / len(s) ** 0.5 for s in states],
        "weightedmean": [w @ s / w.sum() for s, w in zip(states, weights, strict=True)],
    }
    return {name: torch.stack(vectors).tolist() for name, vectors in pooled.items()}


def classes(folder: Path) -> Iterator[tuple[str, object]]:
    model, tokenizer = export(
        folder, "roberta", "ForSequenceClassification", id2label=dict(enumerate(["bad", "fair", "good"]))
    )
    classify = transformers.pipeline("text-classification", model, tokenizer=tokenizer, top_k=None, truncation=True)
    yield "pairs", classify([{"text": QUERY, "text_pair": text} for text in TEXTS if text])
    for problem in ("single_label_classification", "multi_label_classification", "regression"):
        model.config.problem_type = problem
        yield problem, classify(TEXTS)


def relevance(folder: Path) -> list[float]:
    model, tokenizer = export(folder, "bert", "ForSequenceClassification", num_labels=1)
    pairs = tokenizer([QUERY] * len(TEXTS), TEXTS, padding=True, truncation=True, return_tensors="pt")
    return list(model(**pairs).logits[:, 0].sigmoid().tolist())


def spans(folder: Path) -> Iterator[tuple[str, object]]:
    model, tokenizer = export(folder, "bert", "ForTokenClassification", id2label=dict(enumerate(TAGS)))
    for strategy in ("simple", "first"):
        tag = transformers.pipeline("token-classification", model, tokenizer=tokenizer, aggregation_strategy=strategy)
        yield strategy, [tag(text) if text else [] for text in TEXTS[:-1]]


def chats(folder: Path, name: str) -> Iterator[dict[str, object]]:
    tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(folder)
    if not tokenizer.chat_template:
        return
    variants: list[dict[str, object]] = [{}, {"enable_thinking": False, "tools": TOOLS}]
    for turns in CHATS:
        for variables in variants:
            messages = [{"role": role, "content": content} for role, content in turns]
            case: dict[str, object] = {"folder": name, "messages": messages, "variables": variables}
            try:
                text = tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False, **variables)
                yield case | {"text": text, "ids": tokenizer(text, add_special_tokens=False)["input_ids"]}
            except jinja2.TemplateError as error:
                yield case | {"error": str(error)}


def main() -> None:
    out, *published = map(Path, sys.argv[1:])
    torch.manual_seed(3)
    torch.set_grad_enabled(False)
    conversations: list[dict[str, object]] = []
    for name, template in TEMPLATES.items():
        tokenizer = tokenizer_for("roberta")
        tokenizer.chat_template = template
        tokenizer.save_pretrained(out / name)
        conversations += chats(out / name, name)
    for folder in published:
        conversations += chats(folder, str(folder.resolve()))
    expected = {
        "texts": TEXTS,
        "query": QUERY,
        "embeddings": embeddings(out / "embed"),
        "classes": dict(classes(out / "classify")),
        "relevance": relevance(out / "rerank"),
        "spans": dict(spans(out / "tag")),
        "chats": conversations,
    }
    (out / "expected.json").write_text(json.dumps(expected, default=float) + "\n")
    for file in out.glob("*/tokenizer.json"):
        file.write_text(json.dumps(json.loads(file.read_text()), separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
