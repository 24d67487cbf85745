"""Draws a saved run as the README's picture: python docs/make_picture.py TRACE docs/trace.png

Needs rsvg-convert and the DejaVu fonts.
"""

import io
import subprocess
import sys
from pathlib import Path

from rich.console import Console

from agentcli import read_trace
from agentcli.render.view import RunView

console = Console(record=True, width=88, force_terminal=True, file=io.StringIO(), markup=False, highlight=False)
view = RunView(console, console)
for event in read_trace(Path(sys.argv[1])).events:
    view.event(event)
drawing = console.export_svg(title="agentcli replay sample", font_aspect_ratio=0.602).replace(
    "Fira Code", "DejaVu Sans Mono"
)
subprocess.run(["rsvg-convert", "--width", "900", "--output", sys.argv[2]], input=drawing.encode(), check=True)
