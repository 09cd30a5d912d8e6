"""Write sets.txt and lowercase.txt, by asking Hugging Face's tokenizers about every character.

usage: probe.py FOLDER

That library takes its idea of a letter, a mark or a full stop from five Rust crates, each at its own version of
Unicode. None is at Go's. So the tables are what the library does, and not what one version of the standard says.
"""

import sys
import unicodedata
from collections.abc import Callable, Iterable
from pathlib import Path

from tokenizers import AddedToken, Regex, Tokenizer, models, normalizers, pre_tokenizers

CHARACTERS = [chr(c) for c in range(0x110000) if not 0xD800 <= c <= 0xDFFF]
EVERYTHING = "".join(CHARACTERS)
CATEGORIES = "Lu Ll Lt Lm Lo Mn Mc Me Nd Nl No Pc Pd Ps Pe Pi Pf Po Sm Sc Sk So Zs Zl Zp Cc Cf Co Cn"
PROPERTIES = "Alphabetic Lowercase Uppercase Han Hiragana Katakana Hangul Latin"


def removed_by(normalizer: normalizers.Normalizer) -> set[str]:
    return set(CHARACTERS) - set(normalizer.normalize_str(EVERYTHING))


def matched_by(pattern: str) -> set[str]:
    return removed_by(normalizers.Replace(Regex(pattern + "+"), ""))


ASSIGNED = sorted(set(CHARACTERS) - matched_by(r"[\p{Cn}\p{Co}]"))


def where(test: Callable[[str], bool], among: Iterable[str] = ASSIGNED) -> set[str]:
    return set(filter(test, among))


def isolated_by(splitter: pre_tokenizers.PreTokenizer, among: Iterable[str] = ASSIGNED) -> set[str]:
    return where(lambda c: len(splitter.pre_tokenize_str(f"a{c}a")) == 3, among)


def bert(*, clean: bool = False, accents: bool = False) -> normalizers.Normalizer:
    return normalizers.BertNormalizer(clean, handle_chinese_chars=False, strip_accents=accents, lowercase=False)


def word_characters() -> set[str]:
    """Those that keep an added token from being a word by itself."""
    tokenizer = Tokenizer(models.WordLevel({"?": 0}, "?"))
    tokenizer.add_tokens([AddedToken("ab", single_word=True)])
    return where(lambda c: 1 not in tokenizer.encode(c + "ab").ids)


def normalized_characters() -> set[str]:
    """Those that decompose, or that are sorted among other marks."""
    nfkd = normalizers.NFKD().normalize_str
    highest, lowest = "\u0345", "\u0334"  # The marks of the greatest and the least combining class.
    return where(lambda c: nfkd(highest + c) != highest + c or nfkd(c + lowest) != c + lowest)


def sets() -> dict[str, set[str]]:
    found = {name: matched_by(rf"\p{{{name}}}") for name in (CATEGORIES + " " + PROPERTIES).split()}
    strip, nfd = bert(accents=True).normalize_str, normalizers.NFD().normalize_str
    scripts = pre_tokenizers.UnicodeScripts()
    newer = found["Cn"] - where(lambda c: ord(c) >= 0x20000, found["Cn"])  # A crate may know more than Oniguruma.
    return found | {
        "Word": matched_by(r"[\w]"),
        "bare-word": matched_by(r"\w"),
        "token-word": word_characters(),
        "control": removed_by(bert(clean=True)) - set("\t\n\r") - found["Zs"] - found["Zl"] - found["Zp"],
        "accent": where(lambda c: nfd(c) == c and strip(c) == ""),
        "mark": removed_by(normalizers.StripAccents()),
        "punctuation": isolated_by(pre_tokenizers.Punctuation()),
        "numeric": isolated_by(pre_tokenizers.Digits(), [*ASSIGNED, *newer]),
        "normalized": normalized_characters(),
        "scripted": where(lambda c: scripts.pre_tokenize_str(c) != []),
        "common": where(lambda c: scripts.pre_tokenize_str(c) != [] and len(scripts.pre_tokenize_str("1" + c)) == 1),
    }


def ranges(members: set[str]) -> str:
    codes = set(map(ord, members))
    firsts = sorted(c for c in codes if c - 1 not in codes)
    lasts = sorted(c for c in codes if c + 1 not in codes)
    return " ".join(f"{a:x}" if a == b else f"{a:x}-{b:x}" for a, b in zip(firsts, lasts, strict=True))


def newer_lowercase() -> list[str]:
    """The pairs whose capital or small letter came after Unicode 3.2. Go's tables have the rest."""
    lower = normalizers.Lowercase().normalize_str
    pairs = ((c, lower(c)) for c in CHARACTERS[:0x20000])
    old = unicodedata.ucd_3_2_0
    changed = ((c, small) for c, small in pairs if small != c and len(small) == 1)
    return [f"{ord(c):x} {ord(small):x}" for c, small in changed if "Cn" in (old.category(c), old.category(small))]


def main() -> None:
    folder = Path(sys.argv[1])
    (folder / "sets.txt").write_text("".join(f"{name} {ranges(members)}\n" for name, members in sets().items()))
    (folder / "lowercase.txt").write_text("".join(line + "\n" for line in newer_lowercase()))


if __name__ == "__main__":
    main()
