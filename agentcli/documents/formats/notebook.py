"""Reads a Jupyter notebook: its text, its code, and what the code printed."""

import json
import re
from functools import partial
from typing import Any

from agentcli.documents.formats.builder import Builder
from agentcli.documents.formats.html import from_base64, read_html, with_linked_pictures
from agentcli.documents.formats.markdown import read_markdown
from agentcli.documents.model import Document

_COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")


def read_notebook(text: str) -> Document:
    notebook = json.loads(text)
    if not isinstance(notebook, dict) or "cells" not in notebook:
        raise ValueError("it is not a notebook of format 4: open it in Jupyter and save it again")
    builder = Builder()
    for cell in notebook["cells"]:
        source = "".join(cell.get("source", ""))
        if cell.get("cell_type") == "markdown":
            builder.include(with_linked_pictures(read_markdown(source), partial(_attached, cell)))
        else:
            builder.code(source)
        for output in cell.get("outputs", ()):
            _output(output, builder)
    return builder.document()


def _attached(cell: dict[str, Any], link: str) -> bytes:
    return _picture(cell.get("attachments", {}).get(link.removeprefix("attachment:"), {}))


def _picture(forms: dict[str, Any]) -> bytes:
    return from_base64("".join(forms.get("image/png") or forms.get("image/jpeg") or ""))


def _output(output: dict[str, Any], builder: Builder) -> None:
    forms = {kind: "".join(lines) for kind, lines in output.get("data", {}).items() if kind.startswith("text/")}
    printed = "".join(output.get("text", "")) or forms.get("text/plain", "")
    if any(kind.startswith("image/") for kind in output.get("data", {})):
        builder.picture(data=_picture(output["data"]))
    elif "text/markdown" in forms:
        builder.include(read_markdown(forms["text/markdown"]))
    elif "text/html" in forms and (shown := read_html(forms["text/html"])).blocks:
        builder.include(shown)
    elif "ename" in output:
        builder.code(f"Output: {output['ename']}: {output.get('evalue', '')}")
    elif printed.strip():
        builder.code(f"Output:\n{_COLOUR.sub('', printed)}")
