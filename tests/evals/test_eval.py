import json
from pathlib import Path

import pytest

from agentcli.evals.questions import EvalQuestion
from agentcli.evals.scoring import is_right, same_rows
from agentcli.trace.events import Answer, Question
from agentcli.trace.task import Task
from tests.support.files import Q1, REPORTS, pets
from tests.support.servers import act, final


def questions(*entries):
    Path("q.jsonl").write_text("".join(json.dumps(entry) + "\n" for entry in entries))
    return "q.jsonl"


@pytest.mark.parametrize(
    ("answer", "right"),
    [
        ("$4,865 million", True),
        ("About $4.9 billion, up from $4.4 billion", True),
        ("$4,865 billion", False),
        ("$5 billion", False),
        ("$4,184 million", False),
        ("It may be 4,184, 4,397, 4,865 or 5,102.", False),
    ],
)
def test_numbers_are_compared_by_value_and_a_scatter_of_guesses_is_wrong(answer, right):
    question = EvalQuestion(question="Cash?", answers=["$4,865 million"], numbers=["4,865"])
    assert is_right(question, Answer(answer, "answered"), Task(Question("1", "Cash?"))) == right


def test_rows_match_in_any_column_order_but_in_row_order_when_sorted():
    assert same_rows([(1, "a"), (2, "b")], [["b", 2], ["a", 1]], ordered=False)
    assert not same_rows([(1, "a"), (2, "b")], [["b", 2], ["a", 1]], ordered=True)


def test_eval_scores_several_agents_and_keeps_each_trace(cli):
    gold = {"answers": ["$27,905 thousand"], "numbers": ["27,905"], "sources": [{"doc": Q1.name}]}
    file = questions(
        {"question": "Inventories in Q1 2024?", **gold},
        {"question": "What were inventories on March 31, 2024?", **gold},
        {"question": "Revenue in Q4 2024?", "answers": []},
        {"question": "Inventories in Q2 2024?", "answers": ["1"], "numbers": ["1"]},
    )
    runs = cli("eval", file, "-d", REPORTS, "-a", "zero-shot", "-a", "router", "--json").json["runs"]
    measures = (
        "agent",
        "accuracy",
        "wrong_but_verified",
        "abstentions",
        "coverage",
        "paraphrase_agreement",
        "irrelevant_calls",
    )
    assert [[run[key] for key in measures] for run in runs] == [
        [a, 0.75, 1, 1, 1.0, 1.0, 0] for a in ("zero-shot", "router")
    ]
    assert {Path(result["trace"]).exists() for result in runs[0]["results"]} == {True}
    assert "75%" in cli("eval", file, "-d", REPORTS).out


def test_eval_resumes_and_finds_each_questions_database(cli, model):
    pets()
    file = questions(
        *({"question": f"Pets{end}", "answers": ["3"], "db": "pets.db", "gold_rows": [[3]]} for end in "?!")
    )
    model.script(*[act("pets", "SELECT count(*) FROM pets"), final("3")] * 2)
    flags = ("eval", file, "-m", "openai:x", "--base-url", model.url, "--json")
    cli(*flags, "--limit", 1)
    assert cli(*flags).json["runs"][0]["right"] == 2 and len(model.requests) == 4


def test_a_bad_question_file_names_its_line(cli):
    outcome = cli("eval", questions({"question": "A?", "answers": []}, {"question": "B?"}))
    assert outcome.code == 2 and "line 2: answers" in outcome.err


def test_a_claims_file_scores_the_judge(cli):
    evidence = "The ferry leaves at dawn and does not carry cars."
    claims = [
        {"evidence": evidence, "question": "Cars?", "answer": "The ferry takes no cars.", "right": True},
        {"evidence": evidence, "question": "Cars?", "answer": "The ferry carries cars.", "right": False},
        {"evidence": evidence, "question": "When?", "answer": "The ferry leaves at dawn.", "right": False, "id": "odd"},
    ]
    Path("claims.jsonl").write_text("\n".join(map(json.dumps, claims)))
    report = cli("eval", "claims.jsonl", "--judge", "encoder", "--json").json
    assert [(group["right"], group["claims"], group["marked"]) for group in report["groups"]] == [
        (False, 2, 1),
        (True, 1, 0),
    ]
    assert report["misjudged"] == ["odd"] and "50%" in cli("eval", "claims.jsonl", "--judge", "encoder").out
