"""Stock LangChain: zero-shot ReAct with one retriever tool for each document."""

import warnings

from langchain_core.tools import Tool

from agentcli.evals.scoring import has_numbers
from agentcli.models.chat import Model
from agentcli.trace.events import Answer
from benchmarks.stock import StockIndex


def stock_react(config, questions, folder):
    """Whether each question was answered rightly, in four steps, by the config's model."""
    from langchain_classic.agents import initialize_agent

    def retriever(path):
        index = StockIndex([path])
        return Tool(
            path.stem, lambda query: "\n\n".join(hit[2] for hit in index.search(query, 2)), f"Searches {path.name}"
        )

    model = Model(config.model).client.model_copy(update={"temperature": 0, "max_tokens": 128})
    tools = [retriever(path) for path in sorted(folder.glob("*.pdf"))]
    with warnings.catch_warnings(action="ignore"):
        agent = initialize_agent(tools, model, max_iterations=4, handle_parsing_errors=True)
    for question in questions:
        try:
            text = agent.invoke(question.question)["output"]
        except Exception as error:  # a full context ends a stock run
            text = type(error).__name__
        declines = any(
            words in text.lower() for words in ("not found", "not available", "don't know", "cannot", "no info")
        )
        yield has_numbers(question, Answer(text, "answered")) if question.answers else declines
