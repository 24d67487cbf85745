"""Draws a PDF's page for a model to look at."""

from contextlib import closing
from pathlib import Path

import pypdfium2

from agentcli.documents.pictures.images import encoded, scale_to_fit
from agentcli.errors import DocumentError
from agentcli.processes import begin_step


def draw_page(path: Path, password: str | None, number: int) -> bytes:
    """A job for a worker."""
    begin_step(number)
    try:
        with closing(pypdfium2.PdfDocument(path, password=password)) as pdf:
            pdf.init_forms()
            page = pdf[number - 1]
            return encoded(page.render(scale=scale_to_fit(*page.get_size())).to_pil().convert("RGB"))
    except pypdfium2.PdfiumError as error:
        raise DocumentError(f"the page cannot be drawn ({error})") from error
