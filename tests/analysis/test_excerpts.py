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
