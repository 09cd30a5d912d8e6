"""Time package tokenizer beside Hugging Face's library, each on one thread, and rewrite a page's table.

usage: tokenizer_speed.py PAGE.md FOLDER...    Each folder has a tokenizer.json. Run it in the repository's root.

Both encode the paragraphs of docs/ as one batch, with offsets, and without truncation or padding.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import tokenizers

SECONDS = 0.5


def theirs(file: Path, corpus: str) -> float:
    """Megabytes a second, once the library's cache of words is warm."""
    tokenizer = tokenizers.Tokenizer.from_file(str(file))
    tokenizer.no_truncation()
    tokenizer.no_padding()
    paragraphs = corpus.split("\n\n")
    tokenizer.encode_batch(paragraphs)
    rounds, start = 0, time.perf_counter()
    while time.perf_counter() - start < SECONDS:
        tokenizer.encode_batch(paragraphs)
        rounds += 1
    return rounds * len(corpus.encode()) / (time.perf_counter() - start) / 1e6


def ours(binary: Path, file: Path, corpus: Path) -> float:
    flags = ["-test.run=^$", "-test.bench=Paragraphs", "-test.cpu=1", f"-test.benchtime={SECONDS}s"]
    command = [str(binary), *flags, f"-tokenizer={file.resolve()}", f"-corpus={corpus}"]
    report = subprocess.run(command, cwd="tokenizer", check=True, capture_output=True, text=True).stdout
    return float(re.findall(r"([\d.]+) MB/s", report)[0])


def main() -> None:
    page, *folders = map(Path, sys.argv[1:])
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    rows = [
        f"| Tokenizer | Tenon, MB/s | `tokenizers` {tokenizers.__version__}, MB/s | Ratio |",
        "|---|---:|---:|---:|",
    ]
    corpus = "\n\n".join(doc.read_text(encoding="utf-8") for doc in sorted(Path("docs").glob("*.md")))
    with tempfile.TemporaryDirectory() as scratch:
        binary, corpus_file = Path(scratch, "tokenizer.test"), Path(scratch, "corpus.txt")
        corpus_file.write_text(corpus, encoding="utf-8")
        subprocess.run(["go", "test", "-c", "-o", binary, "./tokenizer"], check=True)
        for folder in folders:
            file = folder / "tokenizer.json"
            tenon, library = ours(binary, file, corpus_file), theirs(file, corpus)
            rows.append(f"| {folder.name} | {tenon:.1f} | {library:.1f} | {tenon / library:.1f} |")
            print(rows[-1], flush=True)
    before, marker, rest = page.read_text(encoding="utf-8").partition("<!-- speed -->\n")
    page.write_text(before + marker + "\n".join(rows) + "\n" + rest[rest.index("<!-- end -->") :], encoding="utf-8")


if __name__ == "__main__":
    main()
