"""Compares the words read from PDFs with those that `pdftotext` (Poppler) reads.

python -m benchmarks.reading DATA [--only SET] [--missing]

A file's score is the share of pdftotext's words, counted page by page, that are on the same page of our reading.
That is the page as it is shown whole, with its running headers and footers.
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


def words(text):
    return Counter(re.findall(r"[^\W\d_]{2,}", unicodedata.normalize("NFKC", text).casefold()))


def poppler_pages(path):
    done = subprocess.run(["pdftotext", path, "-"], capture_output=True, check=True)
    return done.stdout.decode(errors="replace").split("\f")


def our_pages(path):
    pages = {}
    try:
        for block in read_document(DocumentFile(path)).printed_blocks():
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
    parser.add_argument("--only", choices=SETS)
    options = parser.parse_args()
    for name in [options.only] if options.only else SETS:
        scores = []
        for path in sorted((options.data / name / "docs").glob("*.pdf")):
            score, missing = share_read([words(page) for page in poppler_pages(path)], our_pages(path))
            scores.append(score)
            if score < TARGET:
                print(f"  {path.name}: {score:.1%}")
                if options.missing:
                    print("   ", missing.most_common(25))
        reached = sum(score >= TARGET for score in scores)
        spread = f"mean {sum(scores) / len(scores):.2%}, lowest {min(scores):.1%}"
        print(f"{name}: {reached} of {len(scores)} files at {TARGET:.0%}; {spread}")


if __name__ == "__main__":
    main()
