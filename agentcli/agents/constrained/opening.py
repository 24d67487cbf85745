"""A small model's first step: the question made whole, and where to look for its answer."""

import json
from dataclasses import replace

from langchain_core.messages import HumanMessage

from agentcli.agents.constrained import prompts
from agentcli.agents.constrained.arguments import action_for
from agentcli.agents.constrained.asking import NOT_JSON, ask
from agentcli.agents.constrained.jobs import for_its_job
from agentcli.agents.worker import Malformed, StepContext
from agentcli.documents.pictures import IMAGE_SUFFIXES
from agentcli.models.chat import Model
from agentcli.models.schemas import TEXT, choice, record
from agentcli.question.parser import expression_in
from agentcli.question.query import Query
from agentcli.text.sentences import shorten
from agentcli.text.words import STOP_WORDS, names, terms
from agentcli.tools.base import Tool
from agentcli.tools.documents.document import DocumentTool
from agentcli.tools.ranking import Fit, rank_tools
from agentcli.tools.sheets import SheetTool
from agentcli.trace.events import Action, Plan, PlanItem
from agentcli.trace.task import Task

_OVER_DOCUMENTS = ("compare", "changes", "library", "collection")
_MOST_CHOICES = 4
_MOST_CALLS = 3
_LONGEST_GREETING = 2  # search terms


def standalone(model: Model, question: str, previous: Task) -> str:
    """A follow-up such as "and in June?" as a whole question. As it was, if the model gives nothing usable."""
    answer = shorten(previous.answer.draft or previous.answer.text, 200) if previous.answer else ""
    turns = prompts.CONVERSATION.format(previous=previous.standalone, answer=answer, question=question)
    asked = HumanMessage(turns + prompts.language_rule(question))
    form = ask(model, [*prompts.RESTATE, asked], record(question=TEXT), tokens=100)
    return (form.text("question") or question).strip()


def opening_actions(context: StepContext) -> list[Action] | Malformed | None:
    """None if no tool is needed. Code decides where one source alone can answer; otherwise the model does."""
    question, calculator = context.question, context.toolbox.of_kind("calculator")
    if calculator and (expression := expression_in(question)):
        return [Action(calculator.name, expression, by="code", reason="the question is an expression")]
    fits = ranked_tools(context)
    if not fits:
        return None
    has_pictures = any(path.suffix.lower() in IMAGE_SUFFIXES for path in context.toolbox.resources.library.paths())
    may_be_a_greeting = not (fits[0].held or has_pictures) and len(terms(question)) <= _LONGEST_GREETING
    if len(fits) == 1 and fits[0].tool.takes_prose(question) and not may_be_a_greeting:
        return _asking(context, fits[0].tool, question)
    return _chosen_by_model(context, fits[:_MOST_CHOICES])


def opening_plan(context: StepContext) -> Plan | Malformed:
    actions = opening_actions(context) or []
    if isinstance(actions, Malformed):
        return actions
    return Plan(
        tuple(PlanItem(action.tool, action.input, job=action.job) for action in actions),
        actions[0].by if actions else "code",
    )


def ranked_tools(context: StepContext) -> list[Fit]:
    """The documents count as one source. The model's own memory is a source only where there is no other."""
    tools = [
        tool
        for tool in context.toolbox.tools
        if not _reads_documents(tool) and tool.kind not in ("calculator", "find_tools")
    ]
    if context.toolbox.resources.library.indexes:
        tools.append(_for_documents(context, context.question)[0])
    tools = [tool for tool in tools if tool.kind != "llm"] or tools
    return rank_tools(context.question, tools, context.toolbox.resources)


def _for_documents(context: StepContext, question: str) -> tuple[Tool, str]:
    toolbox, query = context.toolbox, Query(question)
    selection = toolbox.resources.library.select(query)
    library = toolbox.of_kind("library")
    if library is None or (len(selection.indexes) == 1 and (selection.is_certain or query.periods)):
        return toolbox.tool_for((selection.indexes or toolbox.resources.library.indexes)[0]), selection.reason
    side_by_side = toolbox.of_kind("compare") if query.over_time or len(query.periods) > 1 else None
    if len(selection.indexes) == 1:
        return library, f"{selection.reason}, and others may have it in other words"
    return side_by_side or library, f"{len(selection.indexes)} documents bear on the question"


def _asking(context: StepContext, tool: Tool, question: str) -> list[Action]:
    if _reads_documents(tool):
        tool, reason = _for_documents(context, question)
        search = Action(tool.name, question, by="code", reason=reason)
        return [for_its_job(context, search) if question == context.question else search]
    if tool.kind != "wikipedia":
        return [Action(tool.name, question, by="code", reason="it is the only source")]
    keywords = " ".join(word for word in question.rstrip("?. ").split() if word.lower() not in STOP_WORDS)
    searches = dict.fromkeys(names(Query(question).without_periods)[:2], "the question names it")
    searches.setdefault(keywords or question, "to find the articles on the question")
    return [
        Action(tool.name, {"query": search, "question": question}, by="code", reason=reason)
        for search, reason in searches.items()
    ]


def _chosen_by_model(context: StepContext, fits: list[Fit]) -> list[Action] | Malformed | None:
    tools = [fit.tool for fit in fits]
    listing = "\n".join(f"{tool.name}: {shorten(tool.description, 240)}" for tool in tools)
    asked = HumanMessage(prompts.REQUEST.format(tools=listing, question=context.question) + context.briefing)
    call = record(input=TEXT, tool=choice(tool.name for tool in tools))
    schema = record(calls={"type": "array", "items": call, "maxItems": _MOST_CALLS})
    form = ask(context.model, [*prompts.CHOOSE, asked], schema, tokens=150)
    reply, calls = form.reply.text, form.fields.get("calls")
    if not isinstance(calls, list) or not all(isinstance(item, dict) for item in calls):
        return Malformed(reply, NOT_JSON)

    actions: list[Action] = []
    for item in calls:
        tool = next((tool for tool in tools if tool.name == item.get("tool")), None)
        if tool is None:
            return Malformed(reply, f"Choose from these tools: {json.dumps([tool.name for tool in tools])}")
        given = str(item.get("input") or "")
        # With one call, the user's own words lose nothing. SQL that is written here has not seen the schema.
        if len(calls) == 1 or not given or not tool.takes_prose(given):
            given = context.question
        if tool.takes_prose(given):
            actions += [replace(action, by="model", reason="") for action in _asking(context, tool, given)]
        elif not actions:  # a function may need the result of what comes before it, so it waits for its turn
            action = action_for(context, tool, given)
            return action if isinstance(action, Malformed) else [action]

    if len(actions) > 1:
        chosen = {item["tool"] for item in calls}
        parts = [str(item.get("input") or "") for item in calls]
        actions += _search_passed_over(context, fits, chosen) + _query_passed_over(fits, chosen, parts)
    elif actions and _is_doubtful_sheet(actions[0].tool, fits):
        actions += _search_passed_over(context, fits, {actions[0].tool})
    return actions or None


def _is_doubtful_sheet(name: str, fits: list[Fit]) -> bool:
    """One column's name can draw a question on the documents to the sheet beside them, which lacks most of it."""
    sheets = [fit for fit in fits if fit.tool.name == name and isinstance(fit.tool, SheetTool)]
    documents = [fit for fit in fits if _reads_documents(fit.tool)]
    return any(len(other.held - sheet.held) > len(sheet.held) for sheet in sheets for other in documents)


def _search_passed_over(context: StepContext, fits: list[Fit], chosen: set[str]) -> list[Action]:
    """A small model splits a request well, but may send every part to the database. A search costs little."""
    covered = {term for fit in fits if fit.tool.name in chosen for term in fit.held}
    return [
        Action(fit.tool.name, context.question, by="code", reason="it has words of the question that the others lack")
        for fit in fits
        if _reads_documents(fit.tool) and fit.tool.name not in chosen and fit.held - covered
    ]


def _query_passed_over(fits: list[Fit], chosen: set[str], parts: list[str]) -> list[Action]:
    """It may also send every part to the documents. The best database gets the part that has most of its words."""
    databases = [fit for fit in fits if fit.tool.kind == "sql"]
    if not databases or any(fit.tool.name in chosen for fit in databases):
        return []
    database = databases[0]
    held = {part: len(database.held.intersection(terms(part))) for part in parts if database.tool.takes_prose(part)}
    best = max(held, key=held.__getitem__, default="")
    return [Action(database.tool.name, best, by="code", reason="it has words of this part")] if held.get(best) else []


def _reads_documents(tool: Tool) -> bool:
    return isinstance(tool, DocumentTool) or tool.kind in _OVER_DOCUMENTS
