"""The searches that follow from those before them. A small model does not look further by itself."""

from collections.abc import Sequence

from agentcli.agents.constrained.answers import unmentioned
from agentcli.agents.constrained.opening import ranked_tools
from agentcli.agents.worker import StepContext
from agentcli.evidence.model import Evidence
from agentcli.models.encoders import relevance
from agentcli.text.sentences import sentences
from agentcli.text.words import names, terms
from agentcli.trace.events import Action

_FOUND = "the search found this title"
_WIDER = "what was found does not answer the question"
_MENTIONED = "a sentence that bears on the question names it"
_MOST_ARTICLES = 3
_MOST_TITLES = 2  # Wikipedia allows few requests a minute
_STEPS_NEEDED = 3  # to look the names up, to open a like title, and to answer


def found_articles(context: StepContext) -> list[Action]:
    """Opens the first titles that the last step's searches gave, once."""
    encyclopedias = {tool.name for tool in context.toolbox.tools if tool.kind == "wikipedia"}
    last = [step for step in context.steps if step.action.step == context.task.step_count]
    searches = [step for step in last if step.action.tool in encyclopedias and step.action.reason != _FOUND]
    read = {name for step in context.steps for name in step.result.consulted}
    titles = {
        title: step.action.tool
        for rank in range(_MOST_ARTICLES)
        for step in reversed(searches)
        for title in step.result.leads[rank : rank + 1]
        if title not in read
    }
    return [
        Action(tool, {"query": title, "question": context.question}, by="code", reason=_FOUND)
        for title, tool in list(titles.items())[: max(_MOST_ARTICLES - len(read), 1)]
    ]


def mentioned_articles(context: StepContext) -> list[Action]:
    """Once, before the model has read anything. A question that names two articles needs no third.

    For "Where was the founder of Arden Mill born?", the mill's article gives only the founder's name.
    """
    steps = [step for step in context.steps if any(piece.kind == "article" for piece in step.result.evidence)]
    has_gone_on = any(step.action.reason == _MENTIONED for step in context.steps)
    is_led_by_code = all(step.action.by == "code" or step.action.step == 1 for step in context.steps)
    named_in_question = sum(step.action.step == 1 for step in steps)
    steps_left = context.toolbox.resources.config.agent.max_steps - context.task.step_count
    if not steps or has_gone_on or not is_led_by_code or named_in_question > 1 or steps_left < _STEPS_NEEDED:
        return []

    titles = _names_in([piece for step in steps for piece in step.result.evidence], context.question)
    return [
        Action(steps[0].action.tool, {"query": title, "question": context.question}, by="code", reason=_MENTIONED)
        for title in titles[:_MOST_TITLES]
    ]


def wider_search(context: StepContext) -> list[Action]:
    """Once, before giving up: the next passages of the same search, or else a source that has not been asked."""
    if any(step.action.reason == _WIDER or step.result.coverage for step in context.steps):
        return []
    going_on = [step for step in context.steps if step.result.more and "query" in step.result.more]
    if going_on and not unmentioned(context):
        return [Action(step.action.tool, step.result.more or {}, by="code", reason=_WIDER) for step in going_on[:1]]
    asked = {step.action.tool for step in context.steps}
    unasked = [fit.tool for fit in ranked_tools(context) if fit.tool.name not in asked and fit.held]
    return [Action(tool.name, context.question, by="code", reason=_WIDER) for tool in unasked[:1]]


def _names_in(articles: Sequence[Evidence], question: str) -> list[str]:
    """Those that are new, from the sentence that fits the question best to the one that fits least."""
    lines = [(piece.doc, line) for piece in articles for line in sentences(piece.text)]
    scores = dict(zip(lines, relevance(question, [f"{title}: {line}" for title, line in lines]), strict=True))

    asked, read = set(terms(question)), {piece.doc for piece in articles}
    found = (
        name
        for title, line in sorted(lines, key=lambda line: -scores[line])
        for name in names(line)
        if set(terms(name)) - asked - set(terms(title)) and name not in read
    )
    return list(dict.fromkeys(found))
