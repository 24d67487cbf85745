"""A small model's answers about a whole file or folder: a summary, what each file says, or which hold some words."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from langchain_core.messages import AIMessage, HumanMessage, SystemMessage

from agentcli.agents.constrained.answers import holds_up
from agentcli.agents.constrained.asking import NOT_JSON
from agentcli.agents.constrained.prompts import language_rule
from agentcli.agents.transcript import fit_to_context, observed
from agentcli.agents.worker import NOT_FOUND, Final, Malformed, StepContext
from agentcli.analysis.reading import is_form_of
from agentcli.analysis.summaries import split_evenly
from agentcli.evidence.findings import FILE, by_file, shown, stated_row, table_of
from agentcli.evidence.model import Evidence, Finding, StatedClaim, ToolResult
from agentcli.models.chat import estimate_tokens, message_tokens
from agentcli.models.replies import json_in
from agentcli.models.request import Request, fixed
from agentcli.models.schemas import TEXT, matching, record
from agentcli.text.sentences import listed, sentences, shorten, squeeze
from agentcli.text.words import terms
from agentcli.trace.events import Job

SUMMARISE = fixed(
    SystemMessage(
        "Summarise each part of a text in one sentence of at most 25 words. "
        "Give its main points in its own terms, with its figures and deadlines, and add nothing."
    ),
    HumanMessage(
        "Part 1:\nStones: As every miller knows, stones wear down. Ours are therefore dressed in August. The mill is "
        "shut while that is done, which takes nine days.\n\nPart 2:\nOrders: Please read this with care. An order may "
        "be placed by post. If you wish to cancel one, you must tell us within two days.\n\nRequest: Sum this up."
    ),
    AIMessage(
        '{"part 1": "The mill shuts for nine days in August to dress its stones.", '
        '"part 2": "Orders are placed by post and can be cancelled within two days."}'
    ),
)
PART = "Part {number}:\n{text}"
REQUEST = "{briefing}\nRequest: {question}"
SOME_CELLS_MISSING = "Some files could not be answered for: their cells say so."
NOWHERE = "an exact search finds {phrases} in no file. Other wordings were not looked for."
INSIDE = "Only inside a longer word:"
_TOKENS_FOR_A_POINT = 70
_LONGEST_POINT = 320
_SHORTEST_PART = 40
_SENTENCE = matching(rf'[^"\\\x5b]{{10,{_LONGEST_POINT}}}')


def summary(context: StepContext, job: Job, evidence: Sequence[Evidence]) -> Final | Malformed:
    """A point for each part of the text, so that all of it is covered and each point has its source."""
    parts = split_evenly(evidence, [len(item.text) for item in evidence], job.points)
    if len(parts) < job.points:
        lines = [replace(item, text=line) for item in evidence for line in sentences(item.text)]
        parts = split_evenly(lines, [1] * len(lines), job.points)
    wanted = REQUEST.format(briefing=context.briefing, question=context.question)
    asked = HumanMessage(wanted.strip() + language_rule(context.question))
    text = _parts_within(parts, context.model.prompt_budget - sum(map(message_tokens, (*SUMMARISE, asked))))
    names = [f"part {number}" for number in range(1, len(parts) + 1)]
    request = Request(
        fit_to_context([*SUMMARISE, observed(text), asked], context.model.prompt_budget),
        schema=record(**dict.fromkeys(names, _SENTENCE if context.model.profile.grammars else TEXT)),
        brief=_TOKENS_FOR_A_POINT * len(parts) + 20,
    )
    reply = context.whole_reply(request).text
    written = json_in(reply) or {}
    if not all(isinstance(written.get(name), str) for name in names):
        return Malformed(reply, NOT_JSON)

    points = [_point(context, squeeze(written[name]), part) for name, part in zip(names, parts, strict=True)]
    return Final("\n".join(f"- {point}" for point in points) if job.bullets else " ".join(points))


def for_each_file(result: ToolResult) -> Final:
    """The files that say yes, or a table of what each says. Every value was checked as it was found."""
    if result.table is None:  # only a question that was put to each file has one
        return _files_that_hold(result)

    doubt = SOME_CELLS_MISSING if any(cell.status in ("unverified", "error") for cell in result.findings) else ""
    rows = {doc: row for doc, row in by_file(result.findings).items() if any(map(shown, row))}
    if not rows:
        return Final.of_code(f"{NOT_FOUND} nothing in what was read of the files says.", gives_up=True)
    columns = [cell.column for cell in next(iter(rows.values()))]
    claims = tuple(stated_row([doc, *map(shown, row)], row) for doc, row in rows.items())
    text = table_of([FILE, *columns], claims)
    if len(rows) < len(by_file(result.findings)):
        text += "\n\nNothing was found in what was read of the other files."
    return Final(text, by="code", doubt=doubt, claims=claims)


def _files_that_hold(result: ToolResult) -> Final:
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


def _parts_within(parts: Sequence[Sequence[Evidence]], tokens: int) -> str:
    """Where they do not fit, each loses its share, so that no point is written for a part that was not seen."""

    def joined(texts: Sequence[str]) -> str:
        return "\n\n".join(PART.format(number=number, text=text) for number, text in enumerate(texts, 1))

    texts = [_part_text(part) for part in parts]
    needed = estimate_tokens(joined(texts))
    if needed <= tokens:
        return joined(texts)
    room = tokens - estimate_tokens(joined(["…"] * len(texts)))
    return joined([shorten(text, max(len(text) * room // needed, _SHORTEST_PART)) for text in texts])


def _part_text(part: Sequence[Evidence]) -> str:
    several = len({item.doc for item in part}) > 1
    places = groupby(part, key=lambda item: item.doc if several else item.section.rpartition(" › ")[2])
    texts = ((place, " ".join(item.text for item in items)) for place, items in places)
    return "\n".join(text if text.startswith(place) else f"{place}: {text}" for place, text in texts)


def _point(context: StepContext, said: str, part: Sequence[Evidence]) -> str:
    """The model's sentence if its part bears it out, and otherwise the part's own nearest sentence."""
    sentence = said if said.endswith((".", "!", "?")) else f"{said}."
    cited = sentence + "".join(f"[{number}]" for number in dict.fromkeys(item.id for item in part))
    own = set(terms(said))
    item, line = max(
        ((item, line) for item in part for line in sentences(item.text)),
        key=lambda pair: len(own.intersection(terms(pair[1]))),
    )
    is_cut = len(said) >= _LONGEST_POINT - 1 and not said.endswith(".")
    if not is_cut and holds_up(context, cited, part):
        return cited
    return f'"{shorten(squeeze(line), 300)}" [{item.id}]'
