"""Answers questions from documents, databases and Wikipedia, with a source for every figure.

Names are imported on first use, so that `--help` and `replay` never load LangChain.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from agentcli.agents.agent import Agent as Agent
    from agentcli.agents.agent import load_tools as load_tools
    from agentcli.agents.conversation import Result as Result
    from agentcli.agents.extraction import extract as extract
    from agentcli.agents.runner import StepOutput as StepOutput
    from agentcli.config.loading import load_config as load_config
    from agentcli.config.settings import Config as Config
    from agentcli.errors import AgentError as AgentError
    from agentcli.errors import UsageError as UsageError
    from agentcli.trace.events import Action as Action
    from agentcli.trace.events import Listener as Listener
    from agentcli.trace.extraction import Extracted as Extracted
    from agentcli.trace.file import read_trace as read_trace
    from agentcli.trace.task import Step as Step
    from agentcli.trace.task import Task as Task

_HOMES = {
    "agents.agent": ("Agent", "load_tools"),
    "agents.extraction": ("extract",),
    "agents.conversation": ("Result",),
    "agents.runner": ("StepOutput",),
    "config.loading": ("load_config",),
    "config.settings": ("Config",),
    "errors": ("AgentError", "UsageError"),
    "trace.events": ("Action", "Listener"),
    "trace.extraction": ("Extracted",),
    "trace.file": ("read_trace",),
    "trace.task": ("Step", "Task"),
}
__all__ = sorted(name for names in _HOMES.values() for name in names)


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"agentcli.{module}"), name)
    raise AttributeError(f"module 'agentcli' has no attribute '{name}'")
