"""Draws a saved run as the README's picture: python docs/make_picture.py TRACE docs/trace.png

Needs rsvg-convert and the DejaVu fonts.
"""

import io
import subprocess
import sys
from pathlib import Path

from PIL import Image
from rich.console import Console

from agentcli import read_trace
from agentcli.render.terminal.view import RunView

console = Console(record=True, width=80, force_terminal=True, file=io.StringIO(), markup=False, highlight=False)
view = RunView(console, console)
for event in read_trace(Path(sys.argv[1])).events:
    view.event(event)
drawing = console.export_svg(title="agentcli replay sample", font_aspect_ratio=0.602).replace(
    "Fira Code", "DejaVu Sans Mono"
)
drawing = drawing.replace("<text ", '<text xml:space="preserve" ')
png = subprocess.run(["rsvg-convert", "--width", "820"], input=drawing.encode(), capture_output=True, check=True).stdout
Image.open(io.BytesIO(png)).quantize(64).save(sys.argv[2], optimize=True)
