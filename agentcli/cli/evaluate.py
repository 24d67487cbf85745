"""The eval command."""

from itertools import product
from pathlib import Path
from typing import Annotated, Any

import typer

from agentcli.cli.options import Shared, print_json
from agentcli.config.paths import with_home
from agentcli.errors import UsageError

_ROWS = {
    "questions": "Questions", "scored": "Scored by code", "right": "Right", "accuracy": "Accuracy",
    "exact_match": "Exact match", "wrong_but_verified": "Wrong, given as verified", "abstentions": "Abstentions",
    "errors": "Errors", "coverage": "Needed documents covered", "irrelevant_calls": "Irrelevant tool calls",
    "paraphrase_agreement": "Paraphrases agree", "mean_steps": "Steps (mean)", "mean_tokens": "Tokens (mean)",
    "mean_seconds": "Seconds (mean)",
}  # fmt: skip


def evaluate(
    shared: Shared,
    questions: Annotated[Path, typer.Argument(help="A JSON Lines file of questions or claims.", show_default=False)],
    agent: Annotated[
        list[str] | None, typer.Option("--agent", "-a", metavar="TYPE", help="An agent to score. Repeatable.")
    ] = None,
    model: Annotated[
        list[str] | None, typer.Option("--model", "-m", metavar="NAME", help="A model to score. Repeatable.")
    ] = None,
    out: Annotated[Path | None, typer.Option("--out", metavar="FOLDER", help="Where the traces are kept.")] = None,
    limit: Annotated[
        int | None, typer.Option("--limit", metavar="N", min=1, help="Only the first N questions.")
    ] = None,
    only: Annotated[
        list[str] | None, typer.Option("--only", metavar="ID|KIND", help="Only these questions. Repeatable.")
    ] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Run finished questions again, not only the rest.")] = False,
) -> None:
    """Score agents and models on a question file, or a judge on a claims file."""
    from agentcli.agents.registry import worker_type
    from agentcli.evals.claims import holds_claims
    from agentcli.evals.questions import read_questions
    from agentcli.evals.report import report
    from agentcli.evals.running import run_questions, with_sources_beside
    from agentcli.models.chat import Model
    from agentcli.render.safe import console, plain
    from agentcli.render.terminal.tables import grid
    from agentcli.storage import short_hash, traces_folder

    path = with_home(questions).absolute()
    if holds_claims(path):
        _score_judge(shared, path, model or [], only or [], limit)
        return

    chosen = [q for q in read_questions(path) if not only or {q.id, q.kind} & set(only)][:limit]
    if not chosen:
        raise UsageError(f"No question in {questions} has that id or kind")
    out = out or traces_folder().parent / "evals" / f"{path.stem}-{short_hash(str(path))[:8]}"
    kinds: list[str | None] = [kind for given in agent or () for kind in given.split(",")]
    names: list[str | None] = list(model or ())
    configs = [
        with_sources_beside(shared.load(agent=a, model=m), path.parent)
        for m, a in product(names or [None], kinds or [None])
    ]
    progress, reports = console(stderr=True), []
    progress.quiet = shared.quiet
    for config in configs:
        scored = Model(config.model)
        kind, name, scores = worker_type(config, "ask", scored), scored.endpoint.name, []
        progress.print(plain(f"{kind} with {name}; traces in {out}", "bold"), soft_wrap=True)
        for score in run_questions(chosen, config, path.parent, out, fresh):
            scores.append(score)
            outcome = {True: "right", False: "wrong", None: "unscored"}[score.right]
            progress.print(
                plain(f"{len(scores)}/{len(chosen)} {score.id}: {outcome} ({score.status}, {score.seconds:.0f} s)"),
                soft_wrap=True,
            )
        reports.append(report(kind, name, chosen, scores))
    if shared.json:
        print_json({"questions": str(path), "traces": str(out), "runs": reports})
    else:
        rows = ([label, *(_shown(key, run[key]) for run in reports)] for key, label in _ROWS.items())
        console().print(grid(["", *(f"{run['agent']}\n{run['model']}" for run in reports)], rows))


def _score_judge(shared: Shared, path: Path, models: list[str], only: list[str], limit: int | None) -> None:
    from rich.progress import track

    from agentcli.checking.choice import judge_for
    from agentcli.evals.claims import LabelledClaim, claims_report, score_claim
    from agentcli.evals.questions import read_records
    from agentcli.models.chat import Model
    from agentcli.render.safe import console
    from agentcli.render.terminal.tables import grid

    if len(models) > 1:
        raise UsageError("A claims file scores one judge at a time: give -m once")
    config = shared.load(model=models[0] if models else None)
    judge = judge_for(config.agent, Model(config.model))
    if judge is None:
        raise UsageError("A claims file scores the judge, which --verify off turns off")
    chosen = [claim for claim in read_records(path, LabelledClaim) if not only or {claim.id, claim.kind} & set(only)]
    if not chosen:
        raise UsageError(f"No claim in {path} has that id or kind")

    shown = track(chosen[:limit], "Judging", console=console(stderr=True), transient=True, disable=shared.quiet)
    scores = [score_claim(claim, judge) for claim in shown]
    groups = claims_report(scores)
    if shared.json:
        misjudged = [score.claim.id for score in scores if score.is_marked == score.claim.right]
        print_json({"claims": str(path), "groups": groups, "misjudged": misjudged})
        return
    rows = (
        ["right" if g["right"] else "wrong", g["kind"], g["claims"], g["marked"], f"{g['marked'] / g['claims']:.0%}"]
        for g in groups
    )
    console().print(grid(["Answers", "Kind", "Claims", "Marked", "Share"], ([*map(str, row)] for row in rows)))


def _shown(key: str, value: Any) -> str:
    if value is None:
        return "–"
    return f"{value:.0%}" if isinstance(value, float) and not key.startswith("mean") else str(value)
