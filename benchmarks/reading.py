"""Compares the words read from PDFs with those that `pdftotext` (Poppler) reads.

python -m benchmarks.reading DATA [--missing]

A file's score is the share of pdftotext's words, counted page by page, that are on the same page of our reading.
Running headers and footers are dropped on purpose, so a second score leaves out the lines at the top and foot of a
page that come again on at least two other pages, digits aside.
"""

import argparse
import re
import subprocess
import unicodedata
from collections import Counter
from pathlib import Path

from agentcli.documents.formats import DocumentFile, read_document
from agentcli.errors import DocumentError

SETS = ("longdocs", "ndas")
TARGET = 0.98
EDGE_LINES = 3


def words(text):
    return Counter(re.findall(r"[^\W\d_]{2,}", unicodedata.normalize("NFKC", text).casefold()))


def poppler_pages(path, *options):
    done = subprocess.run(["pdftotext", *options, path, "-"], capture_output=True, check=True)
    return done.stdout.decode(errors="replace").split("\f")


def running_words(path):
    edges = []
    for page in poppler_pages(path, "-layout"):
        lines = [" ".join(re.sub(r"\d", "", line).split()) for line in page.splitlines() if line.strip()]
        edges.append({*lines[:EDGE_LINES], *lines[-EDGE_LINES:]})
    pages_with = Counter(line for lines in edges for line in lines)
    return [words(" ".join(line for line in lines if pages_with[line] > 2)) for lines in edges]


def our_pages(path):
    pages = {}
    try:
        for block in read_document(DocumentFile(path)).blocks:
            pages.setdefault(block.page, Counter()).update(words(block.full_text))
    except DocumentError as error:
        print(error)
    return pages


def share_read(wanted, ours):
    """The share of the wanted words that were read, and those that were not."""
    missing = Counter()
    for number, page in enumerate(wanted, 1):
        missing.update(page - ours.get(number, Counter()))
    return 1 - missing.total() / max(sum(page.total() for page in wanted), 1), missing


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--missing", action="store_true", help="list the commonest words that were not read")
    options = parser.parse_args()
    for name in SETS:
        scores = []
        for path in sorted((options.data / name / "docs").glob("*.pdf")):
            ours, theirs = our_pages(path), [words(page) for page in poppler_pages(path)]
            whole, _ = share_read(theirs, ours)
            body, missing = share_read([a - b for a, b in zip(theirs, running_words(path), strict=True)], ours)
            scores.append((whole, body))
            if min(whole, body) < TARGET:
                print(f"  {path.name}: {whole:.1%} of all words, {body:.1%} without running lines")
                if options.missing:
                    print("   ", missing.most_common(25))
        for label, found in zip(("all words", "without running lines"), zip(*scores, strict=True), strict=True):
            reached = sum(score >= TARGET for score in found)
            spread = f"mean {sum(found) / len(found):.2%}, lowest {min(found):.1%}"
            print(f"{name}, {label}: {reached} of {len(found)} files at {TARGET:.0%}; {spread}")


if __name__ == "__main__":
    main()
