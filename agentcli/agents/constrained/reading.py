"""The answering step under tight constraints: a tool's own statement, or the model reading a few lines."""

import re

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage

from agentcli.agents.constrained.spans import answer_spans, focused, is_yes_or_no, with_range
from agentcli.agents.final import NOT_FOUND, Final
from agentcli.agents.parsing import read_step
from agentcli.agents.transcript import escape_step_labels, fit_to_context, observed
from agentcli.agents.worker import Malformed, StepContext, answer_or_retry
from agentcli.evidence.figures import has_quantity
from agentcli.evidence.model import Evidence
from agentcli.models.chat import Request
from agentcli.models.encoders import relevance
from agentcli.models.replies import json_in, partial_string
from agentcli.models.schemas import TEXT, choice, matching, record
from agentcli.question.query import Query
from agentcli.text.sentences import listed, sentences, shorten
from agentcli.text.words import mentions, names, terms, words
from agentcli.trace.task import places

NOT_JSON = "Reply with one JSON object in the form asked for."
READ = (
    SystemMessage("Answer the question in one sentence, using only the facts."),
    HumanMessage(
        "Facts:\nThe pump runs at 40 watts. Its filter lasts six months.\nQuestion: How long does the filter last?"
    ),
    AIMessage('{"answer": "The filter lasts six months."}'),
)
READ_BRIEFLY = (
    SystemMessage("Answer the question with a few words from the facts."),
    HumanMessage(
        "Facts:\nMira Voss is a cellist from Graz. She founded the Alder Trio.\n"
        "Question: The founder of the Alder Trio is from which city?"
    ),
    AIMessage('{"answer": "Graz"}'),
)
FROM_MEMORY = "Reply briefly and helpfully."
_COURTESY = re.compile(
    r"(?:\W*(?:hi|hello|hey|thanks?|thank you|good (?:morning|afternoon|evening|bye|night)|bye|ok(?:ay)?|great"
    r"|cool|there"
    r"|how are you|who are you|what can you do|a lot|very much|again|today))+\W*",
    re.IGNORECASE,
)
_PLAIN_TEXT = matching(r'[^"\\]+')  # allowed escapes, a small model writes terminal colour codes
_ARTICLE_LINES = 5
_IRRELEVANT = -7.0


def is_small_talk(question: str) -> bool:
    """A greeting, or a question about the conversation itself: nothing that a source could answer."""
    about_chat = re.search(
        r"\b(?:I|you) (?:just )?(?:ask(?:ed)?|sa(?:y|id)|told|tell you)\b|\bmy (?:name|(?:first|last"
        r"|previous) question)\b",
        question,
        re.I,
    )
    return bool(about_chat or _COURTESY.fullmatch(question))


def facts(context: StepContext) -> list[str]:
    """The lines that the model may read."""
    lines: list[str] = []
    articles = [item for item in context.task.evidence if item.kind == "article"]
    for step in (step for step in context.steps if step.result.status == "ok" or step.observation.guard == "declined"):
        found = [item for item in step.result.evidence if item.kind != "article"]
        several = len({item.doc for item in found if item.kind != "calculation"}) > 1
        if step.result.evidence and all(item.kind == "tool" for item in step.result.evidence):
            lines.append(f"{step.action.tool}({step.input}) gave: {shorten(step.result.text, 1200)}")
        elif found:
            lines += [
                focused(_labelled(item, several), context.question)
                for item in found
                if not re.fullmatch(r"[\w ]+ rows", item.text)
            ]
        elif not step.result.evidence:
            lines.append(step.result.text)
    return list(dict.fromkeys(lines + _article_lines(context.question, articles)))


def _labelled(item: Evidence, several: bool) -> str:
    return f"({item.covers or item.doc}) {item.text}" if several and item.kind == "passage" else item.text


def _article_lines(question: str, articles: list[Evidence]) -> list[str]:
    """Each article's best sentence, then the best of the rest, in the order they were read."""
    lines = [(item.doc, line) for item in articles for line in sentences(item.text)]
    named = [line if set(words(line)) & set(words(title)[:2]) else f"{title}: {line}" for title, line in lines]
    scores = relevance(question, named)
    order = sorted(range(len(lines)), key=lambda number: -scores[number])
    firsts = {lines[number][0]: number for number in reversed(order)}
    opening = {title: number for number, (title, _) in reversed(list(enumerate(lines))) if firsts[title] in order[:4]}
    order = [*order[:2], *sorted(opening.values())[:2], *order[2:]]  # an article's first sentence says what it is
    kept = [
        n
        for n in dict.fromkeys([*sorted(firsts.values(), key=order.index)[:2], *order])
        if scores[n] > _IRRELEVANT or n in order[:2]
    ]
    return [shorten(named[number], 450) for number in sorted(kept[:_ARTICLE_LINES])]


def read_answer(context: StepContext, brief: bool = False) -> Final | Malformed:
    useful = [step for step in context.steps if step.result.status == "ok"]
    steered = context.instructions or context.task.notes("guidance")
    if (stated := _statement(context)) and (not steered or context.model.endpoint.embedded or context.correction):
        return Final(stated, by="code")
    if declined := next((step for step in context.steps if step.observation.guard == "declined"), None):
        return Final(f"{declined.action.tool} was not run, because it was not confirmed.", by="code")
    lines = facts(context)
    if context.steps and not (useful and _can_answer(context, lines)):
        return _nothing_found(context, lines)
    if context.model.endpoint.embedded and not brief and (quoted := _quoted_instead(context)):
        return Final(quoted, by="code")
    guidance = "".join(f"\n{text}" for text in context.task.notes("guidance"))
    spans = answer_spans(context.question, lines) if brief and lines else []
    messages: list[BaseMessage]
    if lines:
        first, *examples = READ_BRIEFLY if brief else READ
        rules = "" if context.model.endpoint.embedded else f' If they do not hold the answer, begin with "{NOT_FOUND}".'
        messages = [
            SystemMessage(first.text + rules + context.briefing),
            *examples,
            observed("Facts:\n" + escape_step_labels("\n".join(lines))),
        ]
    else:
        messages = [SystemMessage(FROM_MEMORY + context.briefing), *context.history]
    messages.append(
        HumanMessage(f"Question: {context.question}{guidance}" if lines else context.task.question.text + guidance)
    )
    if (correction := context.correction) and correction.reply:
        messages += [AIMessage(correction.reply), HumanMessage(correction.problem)]
    request = Request(
        fit_to_context(messages, context.model.prompt_budget),
        schema=record(answer=choice(spans) if spans else _PLAIN_TEXT if context.model.endpoint.embedded else TEXT),
        brief=120,
        on_text=lambda text: context.draft(partial_string(text, "answer")),
    )
    reply = context.model.complete(request)
    text = str((json_in(reply.text) or {}).get("answer") or "") or " ".join(
        sentences(partial_string(reply.text, "answer"))[:-1]
    )
    if not text and not reply.text.startswith("{"):  # a server that ignores schemas
        step = read_step(reply.text, NOT_JSON)
        return step if isinstance(step, Final) else Malformed(reply.text, NOT_JSON)
    final = answer_or_retry(with_range(text, context.question, lines), reply.text)
    if isinstance(final, Final) and not final.found and context.steps and context.model.endpoint.embedded:
        return _nothing_found(context, lines)  # it goes on after "Not found" with whatever figure is nearest
    return final


def _statement(context: StepContext) -> str:
    """What the last tools worked out themselves, if that answers the question."""
    useful = [step for step in context.steps if step.result.status == "ok"]
    if not useful:
        return ""
    last = useful[-1]
    ordered = "?" not in context.question and len(last.result.text) < 200
    if ordered and [item.kind for item in last.result.evidence] == ["tool"]:  # an order is answered by what was done
        return last.result.text
    if last.result.consulted or last.action.item:
        alike = [step for step in useful if step.result.consulted or step.action.item]
        return (
            "\n".join(dict.fromkeys(step.result.statement for step in alike))
            if all(s.result.statement for s in alike)
            else ""
        )
    return last.result.statement


def _quoted_instead(context: StepContext) -> str:
    """Asked for a yes or a no, the embedded model leans to no whatever it has read. The passage is the safer answer."""
    evidence = context.task.evidence
    if not is_yes_or_no(context.question) or any(item.kind != "passage" for item in evidence):
        return ""
    best = {item.doc: item.text for item in reversed(evidence)}
    saying = {text: [doc for doc in sorted(best) if best[doc] == text] for text in reversed(best.values())}
    return "\n".join(f'{listed(docs)} say{"s" * (len(docs) == 1)}: "{text}"' for text, docs in saying.items())


def _can_answer(context: StepContext, lines: list[str]) -> bool:
    """A count of something in some place needs a sentence with a figure, the thing and the place."""
    counted = re.search(r"(?:how many|number of) ((?:\w+ ){1,2})", context.question, re.IGNORECASE)
    if not counted or not any(item.kind == "article" for item in context.task.evidence):
        return bool(lines)
    regions = [
        name
        for name in names(Query(context.question).without_periods)
        if re.search(rf"\b(?:in|on) (?:the )?{re.escape(name)}", context.question)
    ]
    thing = set(terms(counted[1]))
    if len(terms(context.question)) > 8:  # a longer question takes more than one sentence to answer
        return any(has_quantity(line) for line in lines)
    return any(
        has_quantity(line) and thing <= set(terms(line)) and all(mentions(line, p) for p in regions) for line in lines
    )


def _nothing_found(context: StepContext, lines: list[str]) -> Final:
    steps = context.steps
    text = f"{NOT_FOUND} the sources do not hold the answer. Looked in {places(steps)}."
    reasons = [
        line.partition("not found: ")[2]
        for step in steps
        for line in step.result.text.splitlines()
        if " has no figure " in line
    ]
    reasons += [step.result.text.partition("\n")[0] for step in steps if step.result.status == "error"][-1:]
    if lines:
        scores = relevance(context.question, lines)
        reasons.append(f'The nearest thing found: "{lines[scores.index(max(scores))]}"')
    return Final(
        " ".join([text, *(reason if reason[-1] in '."' else f"{reason}." for reason in reasons[:2])]),
        by="code",
        gives_up=True,
    )
