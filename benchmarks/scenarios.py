"""Situations in which published agents went wrong, each run with a real model."""

from dataclasses import replace
from pathlib import Path

from agentcli import Agent, load_config
from agentcli.config.settings import ToolEntry

NOTES = ("X is revenue", "YZ means risk factors", "Z means costs")
GROWTH = ("6,854", "8,073", "8,343")
RISKS = ("catastrophic", "non-prosecution", "cybersecurity incident", "Inflation Reduction")
MARCH, SEPTEMBER = "uber_10q_march_2022", "uber_10q_sept_2022"


def python(*names, **options):
    return [{"type": "python", "function": f"{Path(__file__).with_name('formulas.py')}:{n}", **options} for n in names]


def many_documents(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(1000):
        fact = "The zeppelin hangar has a copper roof." if number == 617 else f"Shed s{number} stores grain and tools."
        if not (path := folder / f"site{number}.txt").exists():
            path.write_text(f"Site notes\n\n{fact}")
    return [{"type": "documents", "path": str(folder)}]


def table(given):
    """Name, agent, tools or a bundled config, and each question with the texts and the tools that it must give."""
    calculator, filings = [{"type": "calculator"}], [{"type": "documents", "path": str(given.data / "uber/docs")}]
    capital, total = "What is the capital of India?", "What is (121 * 3) + 42?"
    cash, growth = "How much cash did Uber have in sept 2022?", "Analyze Uber revenue growth over the last few quarters"
    both = "Analyze Uber revenue growth and risk factors over "
    ratio = "What is the ABC/XYZ price ratio on 3 January times that ratio on 4 January?"
    return [
        ("a power", "zero-shot", calculator, [("(10.5*2.5)^1.9", ["496.98775"], ["calculator"])]),
        ("no tool fits", "zero-shot", calculator, [(capital, ["New Delhi"], [])]),
        ("the llm tool", "zero-shot", [*calculator, {"type": "llm"}], [(capital, ["New Delhi"], ["llm"])]),
        ("a chat about prices", "conversational", "stocks", [
            ("What was ABC's price on 1 January?", ["200"], ["stocks"]),
            ("and XYZ on the same day?", ["810"], ["stocks"]),
            (ratio, ["0.0822"], ["stocks", "calculator"]),
        ]),
        ("two articles", "docstore", "wikipedia", [
            ("What profession do MS Dhoni and Virat Kohli share?", ["cricketer"], ["wikipedia"] * 2),
        ]),
        ("no article says", "zero-shot", "wikipedia", [
            ("How many gecko species are there in North America?", ["not found", "1,500"], None),
        ]),
        ("a range", "zero-shot", "wikipedia", [("In what year was the Parthenon built?", ["447", "438"], None)]),
        *(("two functions", kind, python("multiply", "add"), [(total, ["405"], ["multiply", "add"])])
          for kind in ("functions", "zero-shot")),
        ("no yes, no run", "functions", python("draft_message", confirm=True), [
            ("Draft a message to kim@example.org saying that lunch is at noon", ["not run"], ["draft_message"]),
        ]),
        *(("one filing", a, filings, [(cash, ["4,865"], [SEPTEMBER])]) for a in ("zero-shot", "router")),
        *(("growth", a, filings, [(growth, GROWTH, ["compare"])]) for a in ("zero-shot", "router")),
        ("changed risks", "zero-shot", filings, [("Analyze changes in risk factors for Uber", RISKS, ["compare"])]),
        *(("paraphrases", "zero-shot", filings, [(both + end, GROWTH + RISKS, ["compare"])])
          for end in ("time", "quarters")),
        ("shorthand", "zero-shot", filings, [("YZ of March 2022", ["risk factors", "Drivers"], [MARCH])]),
        ("a formula", "functions", filings + python("magic_formula"), [
            ("Run magic_formula on the nine months to September 2022", ["23270", "24960", "-1690"], None),
        ]),
        ("1,000 documents", "zero-shot", many_documents(given.out / "sites"), [
            ("What is the roof of the zeppelin hangar made of?", ["copper"], ["site617"]),
        ]),
    ]  # fmt: skip


def run_scenarios(given):
    for number, (name, kind, tools, turns) in enumerate(table(given)):
        config = load_config(
            tools if isinstance(tools, str) else None, model=given.model, base_url=given.base_url, agent=kind
        )
        if not isinstance(tools, str):
            config = replace(config, tools=tuple(map(ToolEntry, tools)), context=NOTES)
        with Agent(config, trace=given.out / "scenarios" / f"{number}.jsonl") as agent:
            for question, texts, used in turns:
                result = agent.ask(question)
                right = all(text.lower() in result.answer.lower() for text in texts) and result.status != "unverified"
                right = right and used in (None, [step.action.tool for step in result.steps])
                print(f"{'right' if right else 'WRONG'}  {name} ({kind}): {result.answer[:70]!r}", flush=True)
