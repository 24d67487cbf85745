"""Says how much of some files an answer rests on. A file is called read only when all of it was."""

BEST_PASSAGES = "the passages that match best"
PICKED_SENTENCES = "sentences picked from every part"
READABLE_TEXT = "the text that could be read"


def coverage_of(whole: int, partly: int, skipped: int, part: str = BEST_PASSAGES) -> str:
    """`part` is what was looked at in a file that was not read whole."""
    files = f"{whole + partly:,} of {whole + partly + skipped:,} files"
    if not partly:
        return f"{files} read."
    if not whole:
        return f"{files} looked at, but only in {part}."
    return f"{files} looked at: {whole:,} read whole, and {partly:,} only in {part}."
