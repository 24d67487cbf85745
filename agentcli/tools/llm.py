"""The model itself as a tool, for general questions. What it says is never a source."""

from pathlib import Path

from langchain_core.messages import HumanMessage, SystemMessage

from agentcli.evidence.model import Evidence, ToolResult
from agentcli.models.request import Request
from agentcli.tools.base import QueryArguments, Tool, ToolSettings
from agentcli.tools.context import Resources, ToolContext

Settings = ToolSettings
INSTRUCTIONS = "Answer briefly, from general knowledge. If you do not know, say so."


class ModelTool(Tool):
    def perform(self, arguments: QueryArguments, context: ToolContext) -> ToolResult:
        text = arguments.query
        said = context.get_model().complete(Request([SystemMessage(INSTRUCTIONS), HumanMessage(text)], brief=160)).text
        if not said:
            return ToolResult("The model gave no answer.", "empty")
        return ToolResult(said, evidence=(Evidence("model", self.name, said),), statement=said)


def build(settings: Settings, folder: Path, resources: Resources) -> list[Tool]:
    description = "Answers a general-knowledge question from the model's memory, without a source. Input: the question."
    return [ModelTool(name="llm", description=description, resources=resources)]
