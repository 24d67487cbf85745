import re
from io import StringIO

import pytest
from rich.console import Console

from agentcli.evidence.model import ToolResult
from agentcli.evidence.receipts import CheckedClaim, Problem
from agentcli.render.terminal.view import RunView
from agentcli.trace.events import Answer, Observation


def test_a_folded_observation_does_not_end_in_a_scrap_of_a_line():
    lines = ["Short."] * 6 + ["word " * 19 + "end", "[3] report.pdf, page 2", "more " * 40]
    screen = Console(file=StringIO(), width=62)
    RunView(screen, None).event(Observation("a1", ToolResult("\n".join(lines))))
    shown, _, rest = screen.file.getvalue().partition("…")
    assert shown.split()[-1] == "end" and "more characters" in rest


@pytest.mark.parametrize(
    "text", ["It opens at dawn. It shuts at noon.", "- It opens at **dawn**.\n- It shuts at noon."]
)
def test_a_doubtful_claim_is_marked_where_it_stands(text):
    doubted = "It shuts at noon."
    claim = CheckedClaim(doubted, "unsupported", text.index(doubted), (), (Problem(doubted, "the source says dusk"),))
    terminal = Console(file=StringIO(), force_terminal=True, color_system="standard", width=120)
    RunView(terminal, terminal).event(Answer(text, "unverified", claims=(claim,)))
    shown = terminal.file.getvalue()
    assert re.search(r"It shuts at noon\.(\x1b\[[\d;]*m| )*\x1b\[[\d;]*31m⟦⚠ the source says dusk⟧", shown)
    assert shown.count("the source says dusk") == 1
