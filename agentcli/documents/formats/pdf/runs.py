"""Joins a PDF page's words into runs, and sets watermarks and turned text apart."""

import re
import statistics
import unicodedata

from agentcli.documents.formats.pdf.seen import STRUCK, SeenWords
from agentcli.documents.formats.pdf.words import Word
from agentcli.documents.layout.rows import DOUBTFUL_SPACE, SOFT_HYPHEN, Run
from agentcli.documents.layout.superscripts import raised

_BOLD = re.compile(rb"bold|black|heavy|demi|medi\b|medi(?:ital|um)|bx|-bd", re.IGNORECASE)
_ITALIC = re.compile(rb"ital|obli|-it\b|cmti|cmsl", re.IGNORECASE)
_COMPATIBILITY = re.compile("[\ufb00-\ufdff\ufe70-\ufefc\u2f00-\u2fdf]+")
_ACCENTS = {"´": "\u0301", "`": "\u0300", "¨": "\u0308", "ˆ": "\u0302", "˜": "\u0303"}
_IN_NUMBER = "0123456789.,"
# Gaps, as shares of the line's height.
_WIDE_GAP = 0.62
_NARROW_GAP = 0.18
_NO_GAP = 0.06


class PageText(SeenWords):
    def runs(self) -> list[Run]:
        """What lies across the text, or in another direction, comes last, as a line under the page."""
        runs: list[Run] = []
        members: list[list[Word]] = []
        aside: list[str] = []
        for word in self.seen_words():
            if word.is_aslant:
                aside.append(word.text)
            elif not (runs and self._extend(runs[-1], members[-1], word)):
                runs.append(Run(word.text, word.left, word.right, word.top, max(word.bottom, word.top + 1)))
                members.append([word])
        for run, words in zip(runs, members, strict=True):
            self._style(run, words)
            if len(words) > 1 and words[-1].text == "-" and run.text[-2].isalpha():
                run.text = run.text[:-1] + SOFT_HYPHEN  # PDFium marks it only where it is a part of its word
        stamps = _stamps(runs)
        aside += [run.text for run in stamps]
        runs = [run for run in runs if not any(run is stamp for stamp in stamps)]
        if aside:
            runs.append(Run(" ".join(aside), 0, 1, self.height, self.height + 1))
        for run in runs:
            run.text = _ordinary(run.text)
        return [run for run in runs if run.text]

    def _extend(self, run: Run, words: list[Word], word: Word) -> bool:
        """Adds the word to the run if it goes on from it, and says whether it did."""
        height = word.bottom - word.top
        is_level = word.top == run.top and word.bottom == run.bottom == words[-1].bottom
        if is_level and _NARROW_GAP * height <= word.left - run.right < _WIDE_GAP * height:  # as nearly all words do
            run.text += " " + word.text
            run.right = word.right
            words.append(word)
            return True

        shorter, taller = sorted((run.height, height))
        overlap = min(run.bottom, word.bottom) - max(run.top, word.top)
        gap = max(word.left - run.right, run.left - word.right)
        if overlap <= 0.2 * shorter or gap >= _WIDE_GAP * taller:
            return False
        is_higher = word.bottom < words[-1].bottom - 0.1 * run.height and word.left > run.right - 0.3 * taller
        is_mark = is_higher and gap < 0.35 * taller and not re.search(r"[^\W\d_ivx]{3}|[^\W\d_]{4}", word.text)
        if is_mark and self.is_raised(word.start, words[-1].last):
            run.text += _superscript(word.text, run.text, gap < _NARROW_GAP * taller)
            run.right = max(run.right, word.right)
            return True
        if overlap <= 0.5 * shorter or (taller > 3 * shorter and gap < -shorter):
            return False
        space = self._space(run.text, word, (word.left - run.right) / taller)
        is_in_number = run.text[-1] in _IN_NUMBER and word.text[0] in _IN_NUMBER
        is_patched = is_in_number and word.fills_blank != words[-1].fills_blank
        run.text += word.text if is_patched and gap < _NARROW_GAP * taller else space + word.text
        run.left, run.right = min(run.left, word.left), max(run.right, word.right)
        if height > 1.2 * run.height and len(word.text) > 2:
            run.top, run.bottom = word.top, word.bottom
        words.append(word)
        return True

    def _space(self, before: str, word: Word, gap: float) -> str:
        if not -_NARROW_GAP < gap < _NARROW_GAP or self.follows_real_space(word):
            return " "
        if gap < _NO_GAP and (word.text in "-,.;:)" or (before[-1] == "-" and before[-2:-1].isalpha())):
            return ""
        return DOUBTFUL_SPACE if before[-1].isalpha() and word.text[0].isalpha() else " "

    def _style(self, run: Run, words: list[Word]) -> None:
        fonts = [self.font(index) for index in {words[0].start, words[len(words) // 2].start, words[-1].start}]
        run.bold, run.italic = all(map(_BOLD.search, fonts)), all(map(_ITALIC.search, fonts))
        run.size = self.size(words[len(words) // 2].start) or run.height


def _superscript(text: str, before: str, is_close: bool) -> str:
    """Only the mark is raised, not the comma or bracket that closes the phrase after it."""
    mark = text.rstrip(".,;:") if text.startswith("(") else text.rstrip(".,;:)")
    written = raised(mark) + text[len(mark) :]
    if written[0] == " " or (is_close and written != text) or before[-1].isdigit():
        return written
    return f" {text}"


def _stamps(runs: list[Run]) -> list[Run]:
    """Level watermarks: very large words that other text is printed over."""
    usual = statistics.median(run.height for run in runs) if runs else 0
    return [
        run
        for run in runs
        if run.height > 2.5 * usual and len(run.text) > 2 and sum(_is_over(other, run) for other in runs) > 1
    ]


def _is_over(run: Run, large: Run) -> bool:
    """A title's box reaches well above and below its letters, so only the middle of it counts."""
    margin = 0.25 * large.height
    is_across = min(run.right, large.right) - max(run.left, large.left) >= run.height
    is_level = run.bottom > large.top + margin and run.top < large.bottom - margin
    return run.height < large.height / 2.5 and is_across and is_level


def _ordinary(text: str) -> str:
    """Ligatures and presentation forms as ordinary letters, accents on their letters, and line-end hyphens marked."""
    if text.isascii() and text.isprintable():
        return text
    text = re.sub(f"(?:^| ){STRUCK}[{STRUCK} ]*(?![^ ,.;:)])", "", text)
    text = re.sub("[\x02\ufffe]$", SOFT_HYPHEN, text)
    text = re.sub("[\x02\ufffe] ?", "-", text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    text = _COMPATIBILITY.sub(lambda found: unicodedata.normalize("NFKC", found.group()), text)
    text = re.sub(r"(?<=[a-z])([´¨ˆ˜]) ?([aeioun])", lambda found: found[2] + _ACCENTS[found[1]], text)
    return unicodedata.normalize("NFC", re.sub("[\u200b\ufeff]", "", text)).strip()
