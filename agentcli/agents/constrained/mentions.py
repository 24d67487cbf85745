"""The answer to which files hold some words. Code gives it, from an exact search of every file."""

from collections.abc import Sequence

from langchain_core.messages import AIMessage, HumanMessage, SystemMessage

from agentcli.agents.constrained.chances import chance_among
from agentcli.agents.final import NOT_FOUND, Final
from agentcli.agents.transcript import fit_to_context
from agentcli.agents.worker import StepContext
from agentcli.analysis.reading import is_form_of
from agentcli.evidence.findings import FILE, by_file, stated_row, table_of
from agentcli.evidence.model import Finding, StatedClaim, ToolResult
from agentcli.models.replies import json_in
from agentcli.models.request import Request, fixed
from agentcli.models.schemas import choice, record
from agentcli.text.sentences import listed

ANSWER_IS = fixed(
    SystemMessage('Say what the answer to a request is: "file names", or a "fact" such as an amount, date or name.'),
    HumanMessage("Going by the leases, what is the rent for the barn?"),
    AIMessage('{"answer_is": "fact"}'),
    HumanMessage("Which leases mention the Alder Bank?"),
    AIMessage('{"answer_is": "file names"}'),
    HumanMessage("Where does the word damp appear?"),
    AIMessage('{"answer_is": "file names"}'),
    HumanMessage("Find the deposit in each of the statements."),
    AIMessage('{"answer_is": "fact"}'),
    HumanMessage("Is Tarn Farm named in any of these?"),
    AIMessage('{"answer_is": "file names"}'),
)
NOWHERE = "an exact search finds {phrases} in no file. Other wordings were not looked for."
INSIDE = "Only inside a longer word:"
_FILE_NAMES = "file names"
_ANSWERS = (_FILE_NAMES, "fact")
_SURE = 0.8
_REPLY_TOKENS = 20


def wants_file_names(context: StepContext) -> bool:
    """Among many kinds of request, a small model takes any that speaks of the files for a search for words."""
    messages = fit_to_context([*ANSWER_IS, HumanMessage(context.question)], context.model.prompt_budget)
    request = Request(messages, schema=record(answer_is=choice(_ANSWERS)), brief=_REPLY_TOKENS, scored=True)
    reply = context.model.complete(request)
    is_chosen = (json_in(reply.text) or {}).get("answer_is") == _FILE_NAMES
    return is_chosen and chance_among(reply, "answer_is", _ANSWERS) >= _SURE


def files_that_hold(result: ToolResult) -> Final:
    """A row for each file, with the words as they stand in it."""
    found = [finding for finding in result.findings if finding.value]
    if not found:
        phrases = listed([f'"{finding.column}"' for finding in result.findings], "or")
        return Final.of_code(f"{NOT_FOUND} {NOWHERE.format(phrases=phrases)}", gives_up=True)

    own = [finding for finding in found if is_form_of(str(finding.value), finding.column)]
    inside = [finding for finding in found if finding not in own]
    own_rows, inside_rows = _rows(own), _rows(inside)
    parts = [table_of((FILE, "words"), own_rows)] if own else []
    if inside:
        parts += [INSIDE, table_of((FILE, "words"), inside_rows)]
    return Final("\n\n".join(parts), by="code", claims=(*own_rows, *inside_rows))


def _rows(findings: Sequence[Finding]) -> list[StatedClaim]:
    rows = by_file(findings).items()
    return [stated_row((doc, ", ".join(str(finding.value) for finding in own)), own) for doc, own in rows]
