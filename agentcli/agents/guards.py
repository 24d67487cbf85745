"""What stands between a decided action and its tool. Each refusal is an observation that says what to do instead."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from agentcli.checking.ledger import Ledger
from agentcli.errors import ToolError
from agentcli.evidence.figures import Figure
from agentcli.evidence.model import Evidence, ToolResult
from agentcli.text.sentences import listed, shorten, squeeze
from agentcli.tools.base import Tool, failure
from agentcli.tools.toolbox import Toolbox
from agentcli.trace.events import Action, Observation
from agentcli.trace.task import Task, input_text

Confirm = Callable[[Action], bool]
REPEATED = "You already have the result of this call: {result}\nUse it, try something else, or answer."
UNTRACED = (
    "Not run: no source or question gives {numbers}. Look the value up first. "
    "If it is a true constant, repeat the call; its result will be marked as unsupported."
)


@dataclass(frozen=True)
class Call:
    """An action that has passed every guard."""

    action: Action
    tool: Tool
    arguments: dict[str, Any]


def admit(
    action: Action, task: Task, toolbox: Toolbox, evidence: Sequence[Evidence] | None, confirm: Confirm | None
) -> Call | Observation:
    """`evidence` is what numeric inputs must be traced to, or None to let any through."""
    tool = toolbox.find(action.tool)
    if tool is None:
        names = ", ".join(tool.name for tool in toolbox.shortlist(task.standalone))
        return Observation(
            action.id, failure(f"There is no tool '{action.tool}'. The tools are: {names}"), "code", "invalid"
        )
    try:
        arguments = tool.arguments(action.input)
    except ToolError as error:
        return Observation(action.id, failure(str(error)), "code", "invalid")
    same = [step for step in tool.used_in(task.completed_steps) if _is_same_call(tool, step.action, arguments)]
    ran = [step for step in same if step.observation.guard in ("", "repeat", "declined")]
    # A failure may have been the network's, so it can be tried once more.
    retrying = len(ran) == 1 and ran[0].result.status == "error" and not ran[0].observation.guard
    if ran and not retrying and action.by != "user" and not tool.may_repeat(input_text(action.input)):
        text = REPEATED.format(result=shorten(ran[0].result.text, 200))
        return Observation(action.id, ToolResult(text, "empty"), "code", "repeat")
    checked = tool.checks_inputs and not same and action.by != "user"
    if checked and evidence is not None and (untraced := _untraced(tool.numbers_in(arguments), evidence)):
        text = UNTRACED.format(numbers=listed([figure.text.removesuffix(".0") for figure in untraced]))
        return Observation(action.id, failure(text), "code", "untraced")
    if tool.confirm and not (confirm and confirm(action)):
        text = f"{tool.name} was not run: it needs the user's confirmation, which was not given. Do not call it again."
        return Observation(action.id, failure(text), "user" if confirm else "code", "declined")
    return Call(action, tool, arguments)


def _untraced(numbers: str, evidence: Sequence[Evidence]) -> Sequence[Figure]:
    if any(piece.picture for piece in evidence):  # they may have been read from it, which only the judge can tell
        return ()
    return Ledger(evidence).operands(numbers).untraced


def _is_same_call(tool: Tool, earlier: Action, arguments: dict[str, Any]) -> bool:
    try:
        return _essence(tool, tool.arguments(earlier.input)) == _essence(tool, arguments)
    except ToolError:
        return False


def _essence(tool: Tool, arguments: dict[str, Any]) -> dict[str, Any]:
    """Capitals and a question mark change no search. In SQL or a function's input, they may change the result."""
    text = arguments.get(tool.argument)
    if isinstance(text, str) and tool.takes_prose(text):
        return arguments | {tool.argument: squeeze(text.casefold()).strip("\"'?. ")}
    return arguments
