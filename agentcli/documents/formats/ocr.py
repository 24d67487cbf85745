"""Reads the print in a picture, whichever way up it lies."""

import math
import re
import statistics
import unicodedata
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from typing import Any

from agentcli.documents.layout.rows import Run

VERSION = 2  # raise it whenever the same picture would be read differently
SCRIPTS = "it reads clear print in the Latin alphabet, Chinese and Japanese"
_DETECTION_SCALE = 0.6  # lines are found as well in a smaller picture, and four times as fast
_FINE_SCALE = 0.9
_TINY = 15  # pixels
_PADDING = 0.1  # of a detected box's height, on each side
_SAMPLE = 3  # lines that are read both ways up
_LEAST_SCORE, _SURE_SCORE = 0.5, 0.9
_SPARSE = 0.8  # letters in a stretch as long as the line is high; print has about 2.5
_SOME, _MOST = 0.1, 0.5  # shares of the lines' length
# The model knows some letters of Greek and Vietnamese, and leaves out the others.
_PARTLY_KNOWN = re.compile("[ơư\u1ea0-\u1ef9]|[\u0370-\u03ff]{3}")
_LEADER = re.compile(r"_|\.{3}|…")


@dataclass(frozen=True)
class Scan:
    runs: tuple[Run, ...] = ()
    """Where they stand once the picture is upright."""
    turn: int = 0
    """The quarter turns, against the clock, that make it so."""
    is_whole: bool = True
    """False if it has print that could not be read."""


@dataclass(frozen=True)
class _Line:
    corners: Any
    text: str
    score: float
    length: float
    """In multiples of its height."""

    @property
    def is_sparse(self) -> bool:
        """The model skips the letters of a script that it does not know, and is sure of what is left."""
        letters = sum(2 if unicodedata.east_asian_width(sign) in "WF" else 1 for sign in "".join(self.text.split()))
        return self.length > 5 and letters < _SPARSE * self.length and not _LEADER.search(self.text)

    @property
    def is_doubtful(self) -> bool:
        is_unsure = self.score < _SURE_SCORE and not _LEADER.search(self.text)
        return self.is_sparse or (self.length > 3 and is_unsure) or bool(_PARTLY_KNOWN.search(self.text))


@cache
def available() -> bool:
    """OCR is installed wherever its libraries have wheels."""
    return find_spec("rapidocr") is not None


def listed(pages: list[int]) -> str:
    more = f" and {len(pages) - 12} more" if len(pages) > 12 else ""
    return f"{'pages' if len(pages) > 1 else 'page'} {', '.join(map(str, pages[:12]))}{more}"


def no_text_message(name: str, pages: list[int], tried: bool) -> str:
    remedy = f"OCR read no text there either: {SCRIPTS}" if tried else "To read scans, run pip install rapidocr"
    return f"{name} has no text layer on {listed(pages)}. {remedy}"


def read_picture(picture: Any, scale: float = 1, threads: int = 1) -> Scan:
    """`picture` is Pillow's, with `scale` pixels to each unit of the runs' places."""
    import numpy as np

    engine = _engine(threads)
    picture = picture.convert("RGB")
    pixels = np.asarray(picture)[:, :, ::-1]  # OpenCV's order of colours
    boxes = _detect(engine, picture)
    if not boxes:
        return Scan()

    turn = _turn(engine, pixels, boxes)
    pixels, boxes = _turned(pixels, boxes, turn)
    lines = _recognise(engine, pixels, boxes)

    doubt = sum(line.length for line in lines if line.is_doubtful) / sum(line.length for line in lines)
    is_whole = doubt <= _SOME and not any(line.is_sparse for line in lines)

    # What is left of another script passes for words and numbers: 2031 becomes 201.
    kept = [line for line in lines if not (line.is_doubtful if doubt > _MOST else line.is_sparse)]
    kept = [line for line in kept if line.text and line.score >= _LEAST_SCORE]
    return Scan(_level_runs(kept, scale, pixels.shape[1] / 2), turn, is_whole)


def _detect(engine: Any, picture: Any, scale: float = _DETECTION_SCALE) -> list[Any]:
    """The corners of each line, clockwise from its top left. Where it finds tiny print, it looks again for more."""
    import numpy as np

    small = picture.resize([max(round(side * scale), 32) for side in picture.size])
    boxes = engine(small, use_det=True, use_cls=False, use_rec=False).boxes
    if boxes is None:
        return []

    tiny = sum(min(math.dist(box[0], box[1]), math.dist(box[0], box[3])) < _TINY for box in boxes)
    if scale == _DETECTION_SCALE and tiny > max(2, len(boxes) / 5):
        return _detect(engine, picture, _FINE_SCALE)
    return list(boxes * np.divide(picture.size, small.size))


def _turn(engine: Any, pixels: Any, boxes: list[Any]) -> int:
    """The lines' shapes tell whether the page lies on its side, and reading a few tells which end is up."""
    widths = sum(math.dist(box[0], box[1]) for box in boxes)
    heights = sum(math.dist(box[0], box[3]) for box in boxes)
    turn = 1 if heights > 1.2 * widths else 0
    longest = sorted(boxes, key=lambda box: math.dist(box[0], box[2]))[-_SAMPLE:]

    def score(turn: int) -> float:
        lines = _recognise(engine, *_turned(pixels, longest, turn))
        return statistics.mean(0.5 if line.is_sparse else line.score for line in lines)

    as_it_lies = score(turn)
    return turn if as_it_lies > 0.97 or as_it_lies + 0.02 > score(turn + 2) else turn + 2


def _turned(pixels: Any, boxes: list[Any], turn: int) -> tuple[Any, list[Any]]:
    import numpy as np

    for _ in range(turn):
        width = pixels.shape[1]
        boxes = [np.roll(np.column_stack([box[:, 1], width - box[:, 0]]), -1, axis=0) for box in boxes]
        pixels = np.rot90(pixels)
    return np.ascontiguousarray(pixels), boxes


def _recognise(engine: Any, pixels: Any, boxes: list[Any]) -> list[_Line]:
    crops = engine.crop_text_regions(pixels, [box.astype("float32") for box in boxes])
    found = engine.recognize_txt(crops)
    return [
        _Line(box, text.strip(), float(score), crop.shape[1] / crop.shape[0])
        for box, crop, text, score in zip(boxes, crops, found.txts, found.scores, strict=True)
    ]


def _level_runs(lines: list[_Line], scale: float, middle: float) -> tuple[Run, ...]:
    """On a page that was fed askew, the two ends of a row would otherwise fall into different rows."""
    edges = [line.corners[1] - line.corners[0] for line in lines if line.length > 4]
    slope = statistics.median([rise / run for run, rise in edges if run > 0] or [0])

    runs = []
    for line in lines:
        xs, ys = line.corners.T / scale
        centre = float(ys.mean() - slope * (xs.mean() - middle / scale))
        height = math.dist(line.corners[0], line.corners[3]) / scale
        pad, half = _PADDING * height, (0.5 - _PADDING) * height
        # A box's height is too rough to tell a heading by, so all have one size.
        runs.append(Run(line.text, float(xs.min()) + pad, float(xs.max()) - pad, centre - half, centre + half, size=10))
    return tuple(runs)


@cache
def _engine(threads: int) -> Any:
    from rapidocr import RapidOCR

    return RapidOCR(
        params={
            "Global.log_level": "critical",
            "Global.use_preprocess_img": False,
            "Det.limit_side_len": 32,
            "Rec.rec_batch_num": 1,  # a batch pads every line to its longest
            # Given no number, ONNX Runtime pins a spinning thread to each core, and crawls on a busy machine.
            "EngineConfig.onnxruntime.intra_op_num_threads": threads,
        }
    )
