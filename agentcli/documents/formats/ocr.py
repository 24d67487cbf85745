"""Reads scanned pages, when the `ocr` extra is installed."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from importlib.util import find_spec
from typing import Any

from agentcli.documents.layout.rows import Run
from agentcli.errors import missing_extra

_LONGEST_SIDE = 2000  # pixels
_MOST_THREADS = 4
_PULSE_SECONDS = 0.5


@cache
def available() -> bool:
    return find_spec("rapidocr") is not None


def no_text_message(name: str, pages: list[int], tried: bool) -> str:
    shown = ", ".join(map(str, pages[:12])) + (f" and {len(pages) - 12} more" if len(pages) > 12 else "")
    remedy = "OCR found no text there either" if tried else missing_extra("Reading scans with OCR", "ocr")
    return f"{name} has no text layer on page{'s' * (len(pages) > 1)} {shown}. {remedy}"


def read_page(page: Any, still_working: Callable[[], None]) -> list[Run]:
    scale = _LONGEST_SIDE / max(page.get_size())
    picture = page.render(scale=scale).to_pil().convert("RGB")
    # The picture's size bounds this work, so on a slow machine it is only slow, and must not pass for a hang.
    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(lambda: _engine()(picture))
        while wait([reading], _PULSE_SECONDS).not_done:
            still_working()
    found = reading.result()
    if not found.txts:
        return []
    runs = []
    for corners, text in zip(found.boxes / scale, found.txts, strict=True):
        (left, top), (right, bottom) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
        # A detected box is padded, and its height is too rough to tell a heading by.
        pad = (bottom - top) * 0.1
        runs.append(Run(text.strip(), left + pad, right - pad, top + pad, bottom - pad, size=10))
    return [run for run in runs if run.text]


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    # Given no number, ONNX Runtime pins a spinning thread to each core, and crawls when anything else is running.
    threads = min(os.cpu_count() or 1, _MOST_THREADS)
    return RapidOCR(params={"Global.log_level": "critical", "EngineConfig.onnxruntime.intra_op_num_threads": threads})
