"""What the benchmarks share: their arguments, question sets and document libraries."""

import argparse
from dataclasses import replace
from pathlib import Path

from agentcli import load_config
from agentcli.evals.questions import read_questions
from agentcli.evals.scoring import is_right
from agentcli.tools.toolbox import Toolbox
from agentcli.trace.file import read_trace
from agentcli.trace.task import tasks_of

OWN_QUESTIONS = Path(__file__).parent / "questions"


def arguments(description, *parts):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that holds a folder for each set: tatqa/, uber/ and so on")
    parser.add_argument("--manuals", type=Path, help="the folder that benchmarks/fetch_manuals.sh filled")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    return parser


def question_set(given, name):
    """The questions, and the folder of their documents."""
    if name == "manuals":
        return read_questions(OWN_QUESTIONS / "manuals.jsonl"), given.manuals
    if name == "filings":
        return read_questions(OWN_QUESTIONS / "filings.jsonl"), given.data / "sec10q/docs"
    return read_questions(given.data / name / "questions.jsonl"), given.data / name / "docs"


def toolbox(*docs):
    return Toolbox(load_config(docs=docs))


def is_right_whatever_its_status(question, score):
    """Also for an answer that was marked. The passages that lead one do not count."""
    task = tasks_of(read_trace(Path(score.trace)).events)[-1]
    status = "answered" if task.answer.status == "unverified" else task.answer.status
    return bool(is_right(question, replace(task.answer, text=score.answer, status=status), task))


def show(label, outcomes):
    outcomes = list(outcomes)
    print(f"{label:<68} {sum(outcomes):>3} of {len(outcomes):<3} {sum(outcomes) / len(outcomes):.0%}", flush=True)


def show_halves(label, questions, outcomes):
    show(label, outcomes)
    for half in ("first-half", "second-half"):
        if chosen := [outcome for question, outcome in zip(questions, outcomes, strict=True) if question.kind == half]:
            show(f"  {half}", chosen)
