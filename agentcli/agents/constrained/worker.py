"""A step under tight constraints: code takes the obvious steps, and the model reads what they found."""

from dataclasses import dataclass

from agentcli.agents.constrained.arguments import action_for
from agentcli.agents.constrained.leads import found_articles, mentioned_articles, wider_search
from agentcli.agents.constrained.opening import opening_actions
from agentcli.agents.constrained.reading import Call, read, read_answer, stated_answer
from agentcli.agents.worker import Decision, Final, Malformed, StepContext, Worker
from agentcli.trace.events import Action, Note


@dataclass
class TightWorker(Worker):
    brief: bool = False
    """Answer with a few words and not a sentence."""

    def decide(self, context: StepContext) -> Decision:
        if _needs_opening(context) and (actions := opening_actions(context)):
            return actions
        if leads := found_articles(context) or mentioned_articles(context):
            return leads
        if not context.steps:
            return read_answer(context, self.brief)
        reply = stated_answer(context) or read(context, self.brief, may_call=True)
        if isinstance(reply, Call):
            action = action_for(context, reply.tool, reply.input)
            return action if isinstance(action, Malformed) else [action]
        if isinstance(reply, Final) and reply.gives_up and (wider := wider_search(context)):
            return wider
        return reply

    def is_ready(self, context: StepContext) -> bool:
        return not _needs_opening(context) and any(step.result.statement for step in context.steps[-1:])


def _needs_opening(context: StepContext) -> bool:
    """At the start, and again after guidance or a change of a file that no action has followed yet."""
    for event in reversed(context.task.events):
        if isinstance(event, Action):
            return False
        if isinstance(event, Note) and event.kind in ("guidance", "changed"):
            return True
    return True
