"""The agent types."""

from agentcli.agents.worker import Worker
from agentcli.agents.workers.functions import Functions
from agentcli.agents.workers.plan import Planner
from agentcli.agents.workers.react import Conversational, Docstore, ZeroShot
from agentcli.agents.workers.router import Router

WORKERS: dict[str, type[Worker]] = {
    "zero-shot": ZeroShot,
    "conversational": Conversational,
    "docstore": Docstore,
    "functions": Functions,
    "router": Router,
    "plan": Planner,
}
