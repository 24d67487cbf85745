"""Opens the articles that those already read point to. A small model does not look further by itself.

For "Where was the founder of Arden Mill born?", the mill's article gives only the founder's name.
"""

from collections.abc import Sequence

from agentcli.agents.worker import StepContext
from agentcli.evidence.model import Evidence
from agentcli.models.encoders import relevance
from agentcli.text.sentences import sentences
from agentcli.text.words import names, terms
from agentcli.trace.events import Action

_MENTIONED = "a sentence that bears on the question names it"
_MOST_TITLES = 2  # Wikipedia allows few requests a minute
_STEPS_NEEDED = 3  # to look the names up, to open a like title, and to answer


def mentioned_articles(context: StepContext) -> list[Action]:
    """Once, before the model has read anything. A question that names two articles needs no third."""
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
