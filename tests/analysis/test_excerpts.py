from pathlib import Path

from agentcli import load_config
from agentcli.analysis.excerpts import excerpts_within_budget
from agentcli.documents.search import Hit
from agentcli.question.query import Query
from agentcli.tools.toolbox import Toolbox
from tests.support.files import pdf


def test_a_page_that_fills_the_best_hits_does_not_hide_the_next():
    path = pdf("mill.pdf", "The cost of our millers rose again.", "We have twelve millers.")
    with Toolbox(load_config(docs=[path])) as toolbox:
        index = toolbox.tools[0].index
    costs, count = (Hit(index, passage, {}) for passage in index.content.passages)
    shown = excerpts_within_budget([*[costs] * 20, count], Query("How many millers are there?"), 60)
    assert "We have twelve millers." in [item.text for item in shown]


def test_going_on_from_a_result_with_cells_skips_no_line(tool):
    farms = ["Alder", "Birch", "Cedar", "Damson", "Elm", "Fir", "Gorse", "Hazel"]
    story = "sends us its wheat by barge in the autumn, and takes the flour home again before the river freezes over"
    sections = "".join(
        f"## {farm}\n\n" + f"{farm} Farm {story}, as its own books show. " * 3 + "\n\n" for farm in farms
    )
    Path("mill.md").write_text(f"# Mill\n\n| | 2031 |\n|-|-|\n| Flour | 1,560 |\n| Bran | 310 |\n\n{sections}")
    search = tool({"type": "document", "path": "mill.md"}, tight=True)

    result = search("Tell me all about the flour in 2031")
    assert result.evidence[0].kind == "cell" and result.more
    shown = result.text
    while result.more:
        result = search(result.more)
        shown += result.text
    assert [farm for farm in farms if f"{farm} Farm" not in shown] == []
