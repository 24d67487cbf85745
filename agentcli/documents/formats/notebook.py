"""Reads a Jupyter notebook: its text, its code, and what the code printed."""

import json
import re
from typing import Any

from agentcli.documents.formats.builder import Builder
from agentcli.documents.formats.html import read_html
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
            builder.include(read_markdown(source))
        else:
            builder.code(source)
        for output in cell.get("outputs", ()):
            _output(output, builder)
    return builder.document()


def _output(output: dict[str, Any], builder: Builder) -> None:
    forms = {kind: "".join(lines) for kind, lines in output.get("data", {}).items() if kind.startswith("text/")}
    printed = "".join(output.get("text", "")) or forms.get("text/plain", "")
    if "text/markdown" in forms:
        builder.include(read_markdown(forms["text/markdown"]))
    elif "text/html" in forms and (shown := read_html(forms["text/html"])).blocks:
        builder.include(shown)
    elif "ename" in output:
        builder.code(f"Output: {output['ename']}: {output.get('evalue', '')}")
    elif printed.strip():
        builder.code(f"Output:\n{_COLOUR.sub('', printed)}")
