"""The agent types."""

from agentcli.agents.functions import Functions
from agentcli.agents.plan import Planner
from agentcli.agents.react import Conversational, Docstore, ZeroShot
from agentcli.agents.router import Router
from agentcli.agents.worker import Worker

WORKERS: dict[str, type[Worker]] = {
    "zero-shot": ZeroShot,
    "conversational": Conversational,
    "docstore": Docstore,
    "functions": Functions,
    "router": Router,
    "plan": Planner,
}
