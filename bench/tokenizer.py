"""Time package tokenizer beside Hugging Face's library, each on one thread, and print a table.

usage: tokenizer.py FOLDER...    Each has a tokenizer.json. Run it in the repository's root.

Both encode the paragraphs of docs/ as one batch, with offsets, and without truncation or padding.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

os.environ["TOKENIZERS_PARALLELISM"] = "false"

from tokenizers import Tokenizer  # noqa: E402

SECONDS = 0.5


def theirs(file: Path, corpus: str) -> float:
    """Megabytes a second, once the library's cache of words is warm."""
    tokenizer = Tokenizer.from_file(str(file))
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
    corpus = "\n\n".join(page.read_text(encoding="utf-8") for page in sorted(Path("docs").glob("*.md")))
    with tempfile.TemporaryDirectory() as scratch:
        binary, corpus_file = Path(scratch, "tokenizer.test"), Path(scratch, "corpus.txt")
        corpus_file.write_text(corpus, encoding="utf-8")
        subprocess.run(["go", "test", "-c", "-o", binary, "./tokenizer"], check=True)
        print("| Tokenizer | Tenon, MB/s | Hugging Face, MB/s | Ratio |\n|---|---:|---:|---:|")
        for folder in map(Path, sys.argv[1:]):
            file = folder / "tokenizer.json"
            tenon, library = ours(binary, file, corpus_file), theirs(file, corpus)
            print(f"| {folder.name} | {tenon:.1f} | {library:.1f} | {tenon / library:.1f} |", flush=True)


if __name__ == "__main__":
    main()
