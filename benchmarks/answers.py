"""Measures whole runs on the filings and manuals, with a real model.

Traces are kept in --out, and a stopped run resumes from them.

python -m benchmarks.answers DATA --manuals FOLDER --out FOLDER
"""

from dataclasses import replace
from pathlib import Path
from statistics import mean, median

from agentcli import Agent, load_config
from agentcli.config.settings import RetrievalSettings
from agentcli.evals.running import run_questions, with_sources_beside
from agentcli.tools.toolbox import Toolbox
from benchmarks.common import arguments, question_set, show, show_halves
from benchmarks.scenarios import run_scenarios
from benchmarks.stock_agent import stock_react

TWELVE = [f"uber-{number:02}" for number in (1, 2, 6, 7, 8, 11, 14, 17, 22, 24, 27, 28)]
DESIGNS = [
    ("zero-shot", "loose", False),
    ("zero-shot", "tight", False),
    *((a, "tight", True) for a in ("zero-shot", "router", "plan")),
]


def configured(given, **options):
    return load_config(model=given.model, base_url=given.base_url, **options)


def scores_of(given, name, questions, config):
    beside = given.data / name
    return list(run_questions(questions, with_sources_beside(config, beside), beside, given.out / name, fresh=False))


def documents(given):
    wrong, tokens = [], []
    for name in ("uber", "filings", "manuals"):
        questions, folder = question_set(given, name)
        if folder is None:
            continue
        questions = [q for q in questions if name != "uber" or q.numbers or not q.answers]
        scores = scores_of(given, name, questions, configured(given, docs=[folder]))
        show_halves(f"{name}: right", questions, [bool(score.right) for score in scores])
        show(f"{name}: wrong, among those answered", [s.right is False for s in scores if s.status == "answered"])
        wrong += [score.right is False and score.status == "answered" and bool(score.figures) for score in scores]
        tokens += [s.input_tokens for q, s in zip(questions, scores, strict=True) if len(q.numbers) == 1]
    show("Wrong figure with status answered", wrong)
    read = [count for count in tokens if count]
    print(f"Prompt tokens for a one-figure question: median {median(tokens):.0f} of {len(tokens)};", end=" ")
    print(f"{median(read):.0f} of the {len(read)} that called the model")


def coverage(given):
    """Which filings are consulted is settled before the answer is written, so each run stops there."""
    outcomes = []
    for name in ("uber", "sec10q"):
        questions, folder = question_set(given, name)
        config = configured(given, docs=[folder])
        with Toolbox(config) as toolbox:
            for question in (q for q in questions if len(q.sources) > 1):
                with Agent(config, toolbox=toolbox, trace=given.out / "coverage.jsonl") as agent:
                    task = agent.create_task(question.question)
                    read = {name for step in agent.run_step(task).steps for name in step.result.consulted}
                outcomes.append({source.doc for source in question.sources} <= read)
    show("Cross-filing questions with every needed filing consulted", outcomes)


def twelve(given):
    questions, folder = question_set(given, "uber")
    return [question for question in questions if question.id in TWELVE], folder


def design_row(given, agent, constraints, compare):
    questions, folder = twelve(given)
    config = configured(given, docs=[folder], agent=agent, constraints=constraints, max_steps=4)
    # Two passages an observation, as the stock agent gets.
    config = replace(
        config, retrieval=RetrievalSettings(compare=compare, **({"k": 2} if constraints == "loose" else {}))
    )
    scores = scores_of(given, "designs", questions, config)
    wrong = sum(score.right is False and score.status == "answered" for score in scores)
    tokens = mean(score.input_tokens + score.output_tokens for score in scores)
    costs = f"{mean(score.steps for score in scores):.1f} steps, {tokens:.0f} tokens"
    show(
        f"{agent} {constraints}, compare {compare} ({wrong} wrong as answered; {costs})",
        [bool(s.right) for s in scores],
    )


def loose(given):
    design_row(given, *DESIGNS[0])


def designs(given):
    for design in DESIGNS[1:]:
        design_row(given, *design)


def stock(given):
    show("Stock LangChain ReAct", stock_react(configured(given), *twelve(given)))


def scenarios(given):
    run_scenarios(given)


def main():
    parts = {part.__name__: part for part in (documents, coverage, designs, loose, stock, scenarios)}
    parser = arguments(__doc__, *parts)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--model", default="local")
    parser.add_argument("--base-url")
    given = parser.parse_args()
    for name in given.only:
        parts[name](given)


if __name__ == "__main__":
    main()
