"""Reads scanned pages, when the `ocr` extra is installed."""

from functools import cache
from importlib.util import find_spec
from typing import Any

from agentcli.documents.layout.rows import Run
from agentcli.errors import missing_extra

_LONGEST_SIDE = 2000  # pixels


@cache
def available() -> bool:
    return find_spec("rapidocr") is not None


def no_text_message(name: str, pages: list[int], tried: bool) -> str:
    shown = ", ".join(map(str, pages[:12])) + (f" and {len(pages) - 12} more" if len(pages) > 12 else "")
    remedy = "OCR found no text there either" if tried else missing_extra("Reading scans with OCR", "ocr")
    return f"{name} has no text layer on page{'s' * (len(pages) > 1)} {shown}. {remedy}"


def read_page(page: Any) -> list[Run]:
    scale = _LONGEST_SIDE / max(page.get_size())
    found = _engine()(page.render(scale=scale).to_pil().convert("RGB"))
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

    return RapidOCR(params={"Global.log_level": "critical"})
