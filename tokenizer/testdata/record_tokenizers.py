"""Record what Hugging Face's tokenizers library makes of random text, for TestRecorded to compare with.

usage: record_tokenizers.py OUT.jsonl.gz [--texts N] [--mixes N] [--seed N] [--thorough] [TOKENIZER.json ...]

The tokenizers are those named, small ones built as the well-known families are, and random mixes of components.
Each line of the output is one of them, with its cases.
"""

import argparse
import gzip
import io
import itertools
import json
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

import sentencepiece
from sentencepiece import sentencepiece_model_pb2
from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers

PHRASES = [
    "The cat sat on the mat, and then the other cats sat there.",
    "I'LL say it's 1234567.89, isn't it? We do not!",
    "Crème brûlée e\u0301 a\u0323\u0302 Tiê\u0301ng",
    "Straße İstanbul ǅ ΟΔΟΣ 'ſ",
    "東京タワーへ行きました。ｶﾞ",
    "안녕하세요 \u1112\u1161\u11ab",
    "Привет, мир",
    "مرحبا بالعالم",
    "नमस्ते दुनिया क़",
    "สวัสดีน้ำ",
    "ｆｕｌｌ ﬁ ① ½ ™ x²",
    "👩‍👩‍👧 🇳🇿 👍🏽",
    "def f(x):\n    return x**2  # ok\n",
    "https://example.com/a?b=c&d=%20",
    "xxxxxxx ----- aaaa",
]
ODDITIES: list[str] = [
    *" \t\n\r\x00\x07\x0b\x1e\x85\xa0\xad\u200b\u200d\u2028\u3000\ufeff\ufffd▁Ġ'",
    "  ",
    "   ",
    "\r\n",
    "\n\n",
    " \n ",
    "##",
    "</w>",
    "<0x41>",
    "\U00010041\u0301",
    "a" + "\u0301\u0323" * 20,
    "<s>",
    "</s>",
    "<unk>",
    "<mask>",
    " cat ",
]
BLOCKS = [
    (0x20, 0x7E),
    (0x20, 0x7E),
    (0, 0x24F),
    (0x300, 0x36F),
    (0x370, 0x6FF),
    (0x900, 0xFFF),
    (0x1100, 0x11FF),
    (0x1E00, 0x2BFF),
    (0x3000, 0x33FF),
    (0x4E00, 0xD7FF),
    (0xF900, 0xFFFF),
    (0x10000, 0x1FBFF),
    (0x20000, 0x10FFFF),
]
CONTRACTIONS = "(?i:'s|'t|'re|'ve|'m|'ll|'d)"
SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"
EXPRESSIONS = [  # In the manner of Llama 3, GPT-4o, tiktoken, BLOOM, CLIP, Kimi and DeepSeek, and then rarer syntax.
    CONTRACTIONS + r"|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|" + SPACES,
    r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+"
    + CONTRACTIONS
    + r"?|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*|"
    + SPACES,
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+|\s++$|\s+(?!\S)|\s",
    r" ?[^(\s|[.,!?…。，、।۔،])]+",
    r"<\|startoftext\|>|'s|'t|[\p{L}]+|[\p{N}]|[^\s\p{L}\p{N}]+",
    r"[\p{Han}]+|[\p{Lu}\p{Lo}\p{M}&&[^\p{Han}]]*[\p{Ll}\p{Lo}&&[^\p{Han}]]+",
    r"\s?[!-/:-~！-／：-～‘-‟　-。]+|[一-龥ࠀ-一가-퟿]+|[𐐀-𐑏]|\s+$|[\p{P}\p{S}]",
    r"\d{1,3}(?=(?:\d{3})*\b)|(?<![a-z])\w{2}|[\x{3040}-\x{30ff}\u0400-\u04ff]|\h\h|^\W",
    r"(?:\r?\n)+(?!\r?\n)|[[:upper:][:digit:]]\P{Letter}|\p{^L}{,2}x|(?m:t.)|\p{Greek}{2}?",
    r" {2,}|x*",
    r"(?i)'s|'t|[^\r\n\p{L}\p{N}]?\p{Lu}+|\p{N}| ?[^\s\p{L}\p{N}]+|[^a-m]|\s+",
]
BEHAVIORS = ["removed", "isolated", "contiguous", "merged_with_previous", "merged_with_next"]
SPECIAL = ["<unk>", "<s>", "</s>", "<pad>"]
BYTES = [f"<0x{b:02X}>" for b in range(256)]


def random_text(rng: random.Random, added: list[str]) -> str:
    def fragment() -> str:
        match rng.randrange(8):
            case 0 | 1 | 2:
                phrase = rng.choice(PHRASES)
                start = rng.randrange(len(phrase))
                return phrase[start : start + rng.randrange(1, 20)]
            case 3 | 4:
                return rng.choice(ODDITIES)
            case 5 if added:
                return rng.choice(added)
        block = rng.choice(BLOCKS)
        return "".join(chr(rng.randint(*block)) for _ in range(rng.randint(1, 4)))

    return "".join(fragment() for _ in range(rng.randrange(9)))


def every_character() -> Iterator[str]:
    """The planes in use, and each character between a letter and a digit. Hangul and ideographs are thinned out."""
    uniform = [range(0x4E80, 0x9F00), range(0xAD00, 0xD700), range(0xD800, 0xF800), range(0x20100, 0x2A600)]
    codes = [c for c in [*range(0x33500), *range(0xE0000, 0xE0200)] if not any(c in block for block in uniform)]
    return ("".join(f"a{chr(c)}1" for c in codes[i : i + 100]) for i in range(0, len(codes), 100))


def sentence_piece(thorough: bool) -> sentencepiece_model_pb2.ModelProto:
    """SentencePiece's own table of replacements takes 230 KB, so the small recording has a few rules instead."""
    written = io.BytesIO()
    with tempfile.NamedTemporaryFile("w", suffix=".tsv") as rules:
        print("FB01\t66 69\n2122\t54 4D\n1E\t\n7\t\nA0\t20\n9\t20\nA\t20\n65 301\tE9\nFF46\t66", file=rules, flush=True)
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(PHRASES * 3),
            model_writer=written,
            vocab_size=260,
            hard_vocab_limit=False,
            minloglevel=2,
            **({} if thorough else {"normalization_rule_tsv": rules.name}),
        )
    return sentencepiece_model_pb2.ModelProto.FromString(written.getvalue())


def trained(
    splitter: pre_tokenizers.PreTokenizer, alphabet: list[str], **affixes: str
) -> tuple[dict[str, int], list[tuple[str, str]]]:
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = splitter
    trainer = trainers.BpeTrainer(
        vocab_size=430, special_tokens=SPECIAL, initial_alphabet=alphabet, show_progress=False, **affixes
    )
    tokenizer.train_from_iterator(PHRASES + [phrase.lower() for phrase in PHRASES], trainer)
    model = json.loads(tokenizer.to_str())["model"]
    return model["vocab"], [(left, right) for left, right in model["merges"]]


def small_models(pieces: list[tuple[str, float]]) -> dict[str, models.Model]:
    byte_level = trained(pre_tokenizers.ByteLevel(), pre_tokenizers.ByteLevel.alphabet())
    vocab, merges = trained(pre_tokenizers.Metaspace(), [])
    with_bytes = vocab | {token: len(vocab) + i for i, token in enumerate(BYTES[:0xF4])}
    prefixed = trained(pre_tokenizers.BertPreTokenizer(), [], continuing_subword_prefix="##")
    suffixed = trained(pre_tokenizers.Whitespace(), [], end_of_word_suffix="</w>")
    return {
        "bytes": models.BPE(*byte_level),
        "whole words": models.BPE(byte_level[0], byte_level[1][::2], ignore_merges=True),
        "fallback": models.BPE(with_bytes, merges, unk_token="<unk>", fuse_unk=True, byte_fallback=True),
        "prefix": models.BPE(*prefixed, unk_token="<unk>", continuing_subword_prefix="##"),
        "suffix": models.BPE(*suffixed, unk_token="<unk>", end_of_word_suffix="</w>", fuse_unk=True),
        "wordpiece": models.WordPiece(prefixed[0], unk_token="<unk>", max_input_chars_per_word=12),
        "wordlevel": models.WordLevel(vocab, "<unk>"),
        "unigram": models.Unigram(pieces, 0, False),
        "unigram fallback": models.Unigram(pieces + [(token, 0.0) for token in BYTES], 0, True),
    }


def assemble(model: models.Model, **components: object) -> Tokenizer:
    tokenizer = Tokenizer(model)
    for name, component in components.items():
        setattr(tokenizer, name, component)
    tokenizer.add_special_tokens([*SPECIAL, AddedToken("<mask>", lstrip=True)])
    return tokenizer


TEMPLATE = processors.TemplateProcessing("<s> $A </s>", "<s> $A </s> $B:1 </s>:1 <s>:2", [("<s>", 1), ("</s>", 2)])
ENDS = ("</s>", 2), ("<s>", 1)
LLAMA_DECODER = decoders.Sequence(
    [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse(), decoders.Strip(" ", 1, 0)]
)


def families(model: dict[str, models.Model], charsmap: bytes) -> Iterator[tuple[str, Tokenizer]]:
    n, p = normalizers, pre_tokenizers
    for lowercase in (True, False):
        yield (
            f"bert lowercase={lowercase}",
            assemble(
                model["wordpiece"],
                normalizer=n.BertNormalizer(lowercase=lowercase),
                pre_tokenizer=p.BertPreTokenizer(),
                post_processor=processors.BertProcessing(*ENDS),
                decoder=decoders.WordPiece(),
            ),
        )
    yield (
        "roberta",
        assemble(
            model["bytes"],
            pre_tokenizer=p.ByteLevel(),
            post_processor=processors.RobertaProcessing(*ENDS),
            decoder=decoders.ByteLevel(),
        ),
    )
    forms = itertools.cycle([n.NFC(), n.NFKC(), n.Lowercase(), n.NFD(), n.NFKD(), n.BertNormalizer(), n.StripAccents()])
    for i, expression in enumerate(EXPRESSIONS):
        yield (
            f"expression {i}",
            assemble(
                model["bytes"],
                normalizer=next(forms),
                decoder=decoders.ByteLevel(),
                pre_tokenizer=p.Sequence([p.Split(Regex(expression), "isolated"), p.ByteLevel(False, use_regex=False)]),
            ),
        )
    yield (
        "llama",
        assemble(
            model["fallback"],
            normalizer=n.Sequence([n.Prepend("▁"), n.Replace(" ", "▁")]),
            post_processor=TEMPLATE,
            decoder=LLAMA_DECODER,
        ),
    )
    yield (
        "mistral",
        assemble(
            model["fallback"], pre_tokenizer=p.Metaspace(prepend_scheme="first", split=False), decoder=LLAMA_DECODER
        ),
    )
    yield (
        "t5",
        assemble(
            model["unigram"],
            normalizer=n.Precompiled(charsmap),
            post_processor=TEMPLATE,
            decoder=decoders.Metaspace(),
            pre_tokenizer=p.Sequence([p.WhitespaceSplit(), p.Metaspace()]),
        ),
    )
    yield (
        "xlm-roberta",
        assemble(
            model["unigram fallback"],
            pre_tokenizer=p.Metaspace(),
            decoder=LLAMA_DECODER,
            normalizer=n.Sequence([n.Precompiled(charsmap), n.Strip(False, True), n.Replace(Regex(" {2,}"), "▁")]),
        ),
    )
    for splitter in (p.Whitespace(), p.Punctuation(), p.Digits(), p.UnicodeScripts()):
        yield (
            type(splitter).__name__,
            assemble(model["suffix"], normalizer=n.Nmt(), pre_tokenizer=splitter, decoder=decoders.BPEDecoder()),
        )


def mix(rng: random.Random, model: models.Model, charsmap: bytes) -> Tokenizer:
    n, p, d = normalizers, pre_tokenizers, decoders

    def coin() -> bool:
        return rng.random() < 0.5

    def pattern() -> str | Regex:
        return Regex(rng.choice(EXPRESSIONS)) if coin() else rng.choice([" ", "at", "▁"])

    scheme = rng.choice(["always", "first", "never"])
    normalizing = [
        n.BertNormalizer(coin(), coin(), rng.choice([None, True, False]), coin()),
        n.NFC(),
        n.NFD(),
        n.NFKC(),
        n.NFKD(),
        n.Lowercase(),
        n.Nmt(),
        n.Strip(coin(), coin()),
        n.StripAccents(),
        n.Prepend("▁"),
        n.ByteLevel(),
        n.Replace(rng.choice([" ", "at", Regex(r"\s+")]), rng.choice(["", " ", "▁x"])),
        n.Precompiled(charsmap),
    ]
    splitting = [
        p.BertPreTokenizer(),
        p.ByteLevel(coin(), use_regex=coin()),
        p.CharDelimiterSplit("a"),
        p.Digits(coin()),
        p.FixedLength(3),
        p.Metaspace("▁", scheme, coin()),
        p.Punctuation(rng.choice(BEHAVIORS)),
        p.Whitespace(),
        p.WhitespaceSplit(),
        *(p.Split(pattern(), rng.choice(BEHAVIORS), coin()) for _ in range(4)),
    ]
    decoding = [
        d.ByteFallback(),
        d.ByteLevel(),
        d.CTC("<pad>", "a", coin()),
        d.Fuse(),
        d.Metaspace("▁", scheme),
        d.Replace(rng.choice(["▁", "at", Regex("[a-e]+")]), " "),
        d.Strip("▁", rng.randrange(3), 0),
        d.WordPiece("##", coin()),
    ]
    trimming = processors.ByteLevel(add_prefix_space=coin(), trim_offsets=coin())
    tokenizer = assemble(
        model,
        normalizer=n.Sequence(rng.sample(normalizing, rng.randrange(4))),
        pre_tokenizer=p.Sequence(rng.sample(splitting, rng.randrange(4))),
        post_processor=rng.choice(
            [
                None,
                TEMPLATE,
                processors.BertProcessing(*ENDS),
                processors.RobertaProcessing(*ENDS, coin(), coin()),
                trimming,
                processors.Sequence([trimming, TEMPLATE]),
            ]
        ),
        decoder=rng.choice([None, *[d.Sequence(rng.sample(decoding, rng.randint(1, 3)))] * 5]),
    )
    tokenizer.add_tokens(
        [
            AddedToken(content, single_word=coin(), lstrip=coin(), rstrip=coin(), normalized=coin(), special=coin())
            for content in rng.sample(["cat", "Cats", "<|é|>", "the other", "<s>>", "東京"], 3)
        ]
    )
    if coin():
        strategy = rng.choice(["longest_first", "longest_first", "only_first", "only_second"])
        tokenizer.enable_truncation(rng.randint(6, 30), strategy=strategy, direction=rng.choice(["left", "right"]))
    if coin():
        tokenizer.enable_padding(
            direction=rng.choice(["left", "right"]),
            pad_id=3,
            pad_type_id=rng.randrange(2),
            length=rng.choice([None, 12]),
            pad_to_multiple_of=rng.choice([None, 4]),
        )
    return tokenizer


def encoding_case(tokenizer: Tokenizer, texts: list[str], bare: bool) -> dict[str, object]:
    try:
        encoding = tokenizer.encode(*texts, add_special_tokens=not bare)
    except Exception:  # noqa: BLE001 (The library raises nothing narrower.)
        return {"texts": texts, "bare": bare, "fails": True}
    words = [-1 if word is None else word for word in encoding.word_ids]
    columns = zip(encoding.ids, encoding.offsets, words, encoding.type_ids, strict=True)
    return {"texts": texts, "bare": bare, "tokens": [[i, *offsets, word, kind] for i, offsets, word, kind in columns]}


def record(name: str, source: str, rng: random.Random, count: int, sweep: bool = False) -> str:
    tokenizer = Tokenizer.from_str(source)
    added = [token.content for token in tokenizer.get_added_tokens_decoder().values()]
    size = tokenizer.get_vocab_size()
    encodings, decodings = [], []
    for i in range(count):
        texts = [random_text(rng, added) for _ in range(rng.choice([1, 1, 2]))]
        encodings.append(encoding_case(tokenizer, texts, bare=rng.random() < 0.2))
        ids = [rng.randrange(size + 2) for _ in range(rng.randrange(8))]
        if i % 2 and "fails" not in encodings[-1]:
            ids = tokenizer.encode(*texts, add_special_tokens=not encodings[-1]["bare"]).ids
        decodings.append({"ids": ids, "text": tokenizer.decode(ids), "all": tokenizer.decode(ids, False)})
    if sweep:
        encodings += [encoding_case(tokenizer, [text], bare=True) for text in every_character()]
    line = {"name": name, "file": source, "encodings": encodings, "decodings": decodings}
    return json.dumps(line, ensure_ascii=False, separators=(",", ":")) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out")
    parser.add_argument("published", nargs="*")
    parser.add_argument("--texts", type=int, default=16, help="for each tokenizer but the mixes, which get up to 40")
    parser.add_argument("--mixes", type=int, default=3, help="for each small model")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--thorough", action="store_true", help="also give each family every character")
    args = parser.parse_intermixed_args()
    rng = random.Random(args.seed)
    spm = sentence_piece(args.thorough)
    charsmap = spm.normalizer_spec.precompiled_charsmap
    model = small_models([(piece.piece, piece.score) for piece in spm.pieces])
    with gzip.open(args.out, "wt", compresslevel=1 if args.thorough else 9, encoding="utf-8") as out:
        for path in args.published:
            out.write(record(path, Path(path).read_text(encoding="utf-8"), rng, args.texts))
        for name, tokenizer in families(model, charsmap):
            out.write(record(name, tokenizer.to_str(), rng, args.texts, args.thorough))
        for name, i in itertools.product(model, range(args.mixes)):
            out.write(record(f"{name} mix {i}", mix(rng, model[name], charsmap).to_str(), rng, min(args.texts, 40)))


if __name__ == "__main__":
    main()
