"""A page's text as runs of words and rows of runs, with their places."""

import re
from dataclasses import dataclass

SOFT_HYPHEN = "\u00ad"
DOUBTFUL_SPACE = "\u200a"
"""Stands between letters that are further apart than in a word, and closer than two words."""
Span = tuple[float, float]
"""A left and a right edge."""
LETTER = re.compile(r"[^\W\d_]")
_UNSPACED_END = re.compile(r"(?:\w-|[\u3000-\u9fff\uff00-\uffef])$")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]")


@dataclass(slots=True)
class Run:
    """Words that follow each other on one line with no wide gap. `top` grows down the page."""

    text: str
    left: float
    right: float
    top: float
    bottom: float
    bold: bool = False
    italic: bool = False
    size: float = 0.0
    order: int = 0
    """Its place in the order in which the page is drawn, which mostly keeps a paragraph or a cell together."""

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2

    def meets(self, other: "Run") -> bool:
        """Whether one stands at least partly over the other."""
        return self.left < other.right and other.left < self.right

    def offset(self, other: "Run") -> float:
        """How far the two are from lining up, by their left, their right or their middle."""
        return min(abs(self.left - other.left), abs(self.right - other.right), abs(self.middle - other.middle))


@dataclass(slots=True)
class Row:
    runs: list[Run]
    top: float
    bottom: float

    @property
    def text(self) -> str:
        if len(self.runs) == 1:
            return self.runs[0].text
        texts = [run.text for run in self.runs]
        if sum(bool(_RIGHT_TO_LEFT.search(text)) for text in texts) > len(texts) / 2:
            texts.reverse()
        return " ".join(texts)

    @property
    def left(self) -> float:
        return self.runs[0].left

    @property
    def right(self) -> float:
        return self.runs[-1].right

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def main(self) -> Run:
        return self.runs[0] if len(self.runs) == 1 else max(self.runs, key=lambda run: len(run.text))


def joined(lines: list[str]) -> str:
    """The lines of a paragraph or a cell as one, with broken words mended."""
    text = lines[0]
    for line in lines[1:]:
        if text.endswith(SOFT_HYPHEN):
            text = text[:-1] + ("" if line[0].islower() else "-") + line
        elif _UNSPACED_END.search(text[-2:]):
            text += line
        else:
            text += f" {line}"
    return text.replace(SOFT_HYPHEN, "-")
