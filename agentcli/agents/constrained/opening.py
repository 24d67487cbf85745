"""The first step of a tight run."""

from agentcli.agents.constrained.reading import is_small_talk
from agentcli.agents.constrained.worker import choose
from agentcli.agents.worker import Malformed, StepContext
from agentcli.question.query import Query
from agentcli.tools.documents.survey import topics_of
from agentcli.trace.events import Action, Plan, PlanItem


def opening_actions(context: StepContext) -> list[Action] | Malformed | None:
    offers = [] if is_small_talk(context.question) else context.toolbox.offers(context.question, [])
    return choose(context, offers, may_answer=False) if offers else None


def opening_plan(context: StepContext) -> Plan | Malformed:
    offers = [] if is_small_talk(context.question) else context.toolbox.offers(context.question, [])
    actions = choose(context, offers, may_answer=False) if offers else None
    if isinstance(actions, Malformed):
        return actions
    items = [PlanItem(action.tool, action.input) for action in actions or ()]
    first = context.toolbox.find(items[0].tool) if len(items) == 1 else None
    if first and first.kind == "document":
        items = [PlanItem(offer.tool.name, context.question) for offer in offers if offer.tool.kind == "document"]
    elif first and first.kind == "compare":
        query, resources = Query(context.question), context.toolbox.resources
        topics = topics_of(resources.library.select(query).targets, query, resources.context(True, context.model))
        if len(topics) > 1 and not query.periods and not query.name_terms - set(topics[0].all_terms):
            whose = " ".join(query.owners)
            items = [
                PlanItem(first.name, f"{whose} {t.text}{' over time' * (query.over_time and not t.over_time)}".strip())
                for t in topics
            ]
    return Plan(tuple(items), actions[0].by if actions else "code")
