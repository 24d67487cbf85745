import json
from pathlib import Path

import pytest

from agentcli.evals.items import holds_items
from agentcli.evals.scoring import same_figure
from tests.support.servers import act, final


@pytest.mark.parametrize(
    ("answer", "items", "right"),
    [
        ("Ayr and Bath", ["Ayr", "Bath"], True),
        ("Ayr", ["Ayr", "Bath"], False),
        ("It fell by $94 million.", ["-94"], True),
        ("94", ["-94"], False),
        ("There are 4.", ["Four"], True),
        ("530 − 410 = 120", ["120"], True),
        ("530 − 410 = 120", ["530"], False),
        ("2018 and 2019", ["2018"], False),
        ("It is 7, or 8, 9, 10 or 11.", ["7"], False),
        ("| town |\n| --- |\n| Ayr |\n| Bath |", ["Ayr"], False),
        ("Ayr " + "and so on " * 30, ["Ayr"], False),
    ],
)
def test_an_answer_must_hold_every_item_and_little_else(answer, items, right):
    assert holds_items(answer, "Which?", items, same_figure) is right


def test_a_question_gets_only_its_own_files(cli, model):
    Path("docs").mkdir()
    for name in ("alder", "birch"):
        Path(f"docs/{name}.md").write_text(f"The {name} gate is red.")
    Path("gates.csv").write_text("gate,width\nnorth,3\n")
    asked = {"question": "What colour is the gate?", "answers": ["red"], "items": ["red"]}
    lines = [asked | {"sources": [{"doc": "alder.md"}]}, asked | {"docs": ["birch.md"], "dbs": ["gates.csv"]}]
    Path("q.jsonl").write_text("\n".join(map(json.dumps, lines)))
    model.script(act("alder", "gate"), final("The gate is red."), act("birch", "gate"), final("The gate is red."))
    assert cli("eval", "q.jsonl", "-m", "openai:m", "--base-url", model.url, "--json").json["runs"][0]["right"] == 2
    assert "birch" not in model.prompt(0) and "alder" not in model.prompt(2) and "gates(" in model.prompt(2)
