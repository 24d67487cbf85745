from io import StringIO

from rich.console import Console

from agentcli.evidence.model import ToolResult
from agentcli.render.view import RunView
from agentcli.trace.events import Observation


def test_a_folded_observation_does_not_end_in_a_scrap_of_a_line():
    lines = ["Short."] * 6 + ["word " * 19 + "end", "[3] report.pdf, page 2", "more " * 40]
    screen = Console(file=StringIO(), width=62)
    RunView(screen, None).event(Observation("a1", ToolResult("\n".join(lines))))
    shown, _, rest = screen.file.getvalue().partition("…")
    assert shown.split()[-1] == "end" and "more characters" in rest
