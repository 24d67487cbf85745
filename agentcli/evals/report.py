"""Sums up the scores of one agent and model."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import combinations
from statistics import mean
from typing import Any

from agentcli.evals.questions import EvalQuestion
from agentcli.evals.scoring import Score


def report(agent: str, model: str, questions: Sequence[EvalQuestion], scores: Sequence[Score]) -> dict[str, Any]:
    groups: dict[object, list[Score]] = {}
    for question, score in zip(questions, scores, strict=True):
        if group := _paraphrase_group(question):
            groups.setdefault(group, []).append(score)
    pairs = [pair for group in groups.values() for pair in combinations(group, 2)]
    # Two paraphrases agree if they lead to the same tools, figures and status.
    agreements = [(a.tools, a.figures, a.status) == (b.tools, b.figures, b.status) for a, b in pairs]

    return {
        "agent": agent,
        "model": model,
        "questions": len(scores),
        "scored": sum(score.right is not None for score in scores),
        "right": sum(bool(score.right) for score in scores),
        "accuracy": _share([score.right for score in scores]),
        "exact_match": _share([score.exact for score in scores]),
        "wrong_but_verified": sum(score.right is False and score.status == "answered" for score in scores),
        "abstentions": sum(score.status == "not_found" for score in scores),
        "errors": sum(score.status == "error" for score in scores),
        "coverage": _share([score.covered for score in scores]),
        "irrelevant_calls": sum(score.irrelevant_calls for score in scores),
        "paraphrase_agreement": _share(agreements),
        "mean_steps": round(mean(score.steps for score in scores), 2),
        "mean_tokens": round(mean(score.input_tokens + score.output_tokens for score in scores)),
        "mean_seconds": round(mean(score.seconds for score in scores), 2),
        "results": [asdict(score) for score in scores],
    }


def _paraphrase_group(question: EvalQuestion) -> str | tuple[str, ...]:
    """Empty for a question whose answer does not show which others ask the same."""
    if question.group:
        return question.group
    if question.answers and question.gold_rows is None and (question.numbers or question.sources):
        return (*question.answers, *(source.doc for source in question.sources))
    return ()


def _share(outcomes: Sequence[bool | None]) -> float | None:
    known = [outcome for outcome in outcomes if outcome is not None]
    return round(sum(known) / len(known), 4) if known else None
