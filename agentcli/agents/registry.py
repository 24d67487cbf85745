"""The agent types."""

from agentcli.agents.worker import Worker
from agentcli.agents.workers.functions import Functions
from agentcli.agents.workers.plan import Planner
from agentcli.agents.workers.react import Conversational, Docstore, ZeroShot
from agentcli.agents.workers.router import Router
from agentcli.config.settings import Config, nearest
from agentcli.errors import UsageError
from agentcli.models.chat import Model

WORKERS: dict[str, type[Worker]] = {
    "zero-shot": ZeroShot,
    "conversational": Conversational,
    "docstore": Docstore,
    "functions": Functions,
    "router": Router,
    "plan": Planner,
}


def worker_type(config: Config, mode: str, model: Model) -> str:
    check_agent_type(config)
    if config.agent.type:
        return config.agent.type
    if model.profile.tool_calling and config.agent.constraints != "tight":
        return "functions"
    return "conversational" if mode == "chat" else "zero-shot"


def check_agent_type(config: Config) -> None:
    kind = config.agent.type
    if kind and kind not in WORKERS:
        raise UsageError(f"{config.where('agent', 'type')}There is no agent '{kind}': {nearest(kind, WORKERS)}")
