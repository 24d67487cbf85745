"""Turns a worker's final text into a checked answer with a status."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from agentcli.agents.worker import NOT_FOUND, Final
from agentcli.checking.check import Checked, SourceList, check
from agentcli.checking.confidence import ENOUGH, confidence, passage_scores
from agentcli.checking.encoder.judge import EncoderJudge
from agentcli.checking.judges import NO_VERDICT, Judge
from agentcli.checking.stated_claims import reviewed, stated
from agentcli.documents.library import Library
from agentcli.evidence.model import Evidence, StatedClaim
from agentcli.evidence.observation import place_of, whole_text
from agentcli.evidence.receipts import Source
from agentcli.text.sentences import count_of, listed, shorten, squeeze
from agentcli.trace.events import Answer, Retry, Status
from agentcli.trace.task import Step, Task, places

REPAIR = (
    "The evidence does not support all of your answer:\n{problems}\n"
    "Look up what is missing if you can, and write the whole answer again, with these mended. "
    f'If the sources do not hold the answer, begin with "{NOT_FOUND}".'
)
OWN_KNOWLEDGE = "From the model's own knowledge"
LEFT_OPEN = "It does not answer all of the question."
CUT_SHORT = "The search was cut short, so this may not be all: {count} may match ({names})."
SOME_FILES = "The search was cut short, so this may not be all: it looked into {searched} of the {files} files."
OTHER_CELL = "This may not be the figure that was asked for: {reason}."
SKIPPED = "{doc} was skipped: {reason}"
ABOUT = "The title and opening of {doc}: {about}"
_WITHOUT_CURRENCY = str.maketrans("", "", "$€£¥₹")
_MOST_PROBLEMS = 12
_RECENT_TURNS = 2
_FILES_OF_A_LIST = 3
_FILES_OF_A_LONG_LIST = 6
_FILES_NAMED = 5
_FILES_DESCRIBED = 24
UNSURE = "The model was unsure of its answer."
PASSAGES_FIRST = "These passages bear most on the question:\n\n{passages}\n\nThe model's answer, unconfirmed: "
_MOST_PASSAGES = 3
_LONGEST_PASSAGE = 600
_FAR_BEHIND = 6  # in the reranker's scores, where about that much parts an answer from a text on the same topic


@dataclass(frozen=True)
class CheckContext:
    """What holds for any answer to one task."""

    task: Task
    earlier: Sequence[Task]
    """The turns that the chat remembers."""
    judge: Judge | None
    """None where the check is off."""
    may_repair: bool = False
    stale: Collection[Evidence] = ()
    library: Library = field(default_factory=Library)


def evidence_of(task: Task, earlier: Sequence[Task] = (), stale: Collection[Evidence] = ()) -> list[Evidence]:
    """All that a claim may be traced to, in the order of time: the user's words and the tools' results."""
    found: list[Evidence] = []
    for turn in (*earlier, task):
        own_words = [turn.question.text, *turn.notes("guidance"), *turn.notes("context")]
        own_words += [step.input for step in turn.completed_steps if step.action.by == "user"]
        found += [Evidence("user", "you", text) for text in own_words]

        for step, piece in turn.evidence_by_step:
            # A query says what its rows are, as a caption does for a table.
            described = replace(piece, caption=step.result.sql or piece.caption)
            if turn is task:
                found.append(described)
            elif piece not in stale:  # numbers restart with each question, so no mark means an earlier piece
                found.append(replace(described, id=0))
    return found


def conclude(final: Final, context: CheckContext, limit: str = "") -> Answer | Retry:
    """The answer, or under `repair` what is wrong with it, once. `limit` says what cut the run short."""
    task, steps = context.task, _consulted(context.task)
    has_failed = bool(steps) and all(step.result.status == "error" for step in steps) and not limit
    checked = _checked(final, context)
    if has_failed and not checked.sources and not any(figure.status == "computed" for figure in checked.figures):
        note = f"{steps[-1].action.tool} gave no result: {shorten(squeeze(steps[-1].result.text), 300)}"
        return Answer(checked.text.strip(), "error", final.thought, final.by, note=note)

    in_vain = bool(steps) and all(step.result.status != "ok" for step in steps) and not checked.sources
    found = final.found and checked.coverage != "declined" and not (in_vain and final.by == "model")
    cut_short = _cut_short(steps, checked, len(context.library.indexes)) if found else ""
    objections = _objections(final, checked, context, cut_short) if found else []
    is_checked = context.judge is not None and not final.gives_up
    is_doubted = is_checked and bool(checked.problems or objections)

    was_repaired = any(retry.kind == "unsupported" for retry in task.all(Retry))
    may_repair = context.may_repair and final.by == "model" and not (was_repaired or limit or checked.failure)
    if is_doubted and may_repair and (objections or not checked.lacks_only_a_look):
        return Retry("unsupported", final.text, _repair(checked, objections))

    answer = Answer(
        _with_last_lines(checked.text.rstrip(), [_coverage(steps), cut_short]),
        _status(limit, found, is_doubted or bool(final.doubt)),
        final.thought,
        final.by,
        checked.sources,
        checked.figures if is_checked else (),
        note=limit or " ".join(filter(None, (final.doubt, *objections))) or _provenance(final, task, found, checked),
        claims=checked.claims if is_checked else (),
        judge_failed=bool(checked.failure),
    )
    if answer.status == "unverified" and final.guess:
        answer = _with_passages_first(answer, task)
    return replace(answer, read=_only_read(task, answer.sources))


def best_so_far(task: Task) -> Final:
    """What code can say when the model gives no last answer."""
    useful = [step for step in task.completed_steps if step.result.status == "ok"]
    if not useful:
        return Final.of_code("No answer was reached, and the tools found nothing.")
    result = useful[-1].result
    if result.statement:
        return Final.of_result(result)
    text = f"No answer was reached. The last result was: {shorten(whole_text(result), 600)}"
    return Final(text, by="code", claims=(StatedClaim(text, result.evidence[:1]),))


def _checked(final: Final, context: CheckContext) -> Checked:
    task, judge = context.task, context.judge
    if final.claims:
        evidence = evidence_of(task)
        checked = stated(final.text, final.claims, evidence)
        was_chosen = final.guess or any(step.result.sql for step in task.completed_steps)
        if final.guess and final.guess.words and isinstance(judge, EncoderJudge):
            as_printed = final.guess.words.translate(_WITHOUT_CURRENCY)  # its cell gives the currency and the scale
            return _with_ruling_on_choice(checked, check(as_printed, task.standalone, evidence, judge))
        if judge and was_chosen and final.found:
            return reviewed(checked, task.standalone, evidence, judge)
        return checked

    # A long chat is gone through only for what its last turns leave untraced, so that it does not slow down.
    recent = context.earlier[-_RECENT_TURNS:]
    evidence = evidence_of(task, recent, context.stale)
    if len(context.earlier) > len(recent) and not _is_traced(final.text, task, evidence):
        evidence = evidence_of(task, context.earlier, context.stale)

    notes = _notes_for_the_judge(context, evidence)
    turns = [(turn.question.text, turn.answer.draft or turn.answer.text) for turn in recent if turn.answer]
    return check(final.text, task.standalone, evidence, judge, notes, turns, declines=not final.found)


def _notes_for_the_judge(context: CheckContext, evidence: Sequence[Evidence]) -> list[str]:
    """What the writer knew besides the evidence. A clause does not say whose contract it is from."""
    results = [step.result for step in context.task.completed_steps]
    notes = [text for result in results for text in (*result.notes, result.coverage) if text]

    skipped = {doc: reason for result in results for doc, reason in (result.skipped or {}).items()}
    notes += [SKIPPED.format(doc=doc, reason=reason) for doc, reason in list(skipped.items())[:_FILES_DESCRIBED]]

    latest = list(dict.fromkeys(piece.doc for piece in reversed(evidence)))[:_FILES_DESCRIBED]
    described = context.library.named(latest)
    return notes + [ABOUT.format(doc=index.name, about=index.metadata.description) for index in described]


def _with_ruling_on_choice(cells: Checked, figures: Checked) -> Checked:
    """A cell is true whatever was asked, so the model's bare figures must pass as the answer to this question."""
    if figures.problems:
        return replace(cells, coverage="partly", objection=OTHER_CELL.format(reason=figures.problems[0].note))
    return replace(cells, strength=figures.strength, failure=figures.failure)


def _is_traced(text: str, task: Task, evidence: Sequence[Evidence]) -> bool:
    checked = check(text, task.standalone, evidence, None)
    return all(claim.sources for claim in checked.claims) and not checked.problems


def _objections(final: Final, checked: Checked, context: CheckContext, cut_short: str) -> list[str]:
    """What speaks against the answer as a whole."""
    task, is_encoder = context.task, isinstance(context.judge, EncoderJudge)
    if context.judge is None:
        return []
    if checked.failure:
        return [f"{NO_VERDICT} {checked.failure}"]

    objections = [checked.objection or LEFT_OPEN] if checked.coverage == "partly" else []
    # The encoder cannot tell a list from another answer.
    if cut_short and (is_encoder or len({source.doc for source in checked.sources}) >= _FILES_OF_A_LIST):
        objections.append(cut_short)
    guess = final.guess if is_encoder and not checked.problems and not objections else None
    if guess and confidence(guess, task.standalone, task.evidence, checked) < ENOUGH:
        objections.append(UNSURE)
    return objections


def _cut_short(steps: Sequence[Step], checked: Checked, files: int) -> str:
    """Says so if a search had no room for files that match, or a list of files comes from a search of only some."""
    shown = {piece.doc for step in steps for piece in step.result.evidence}
    shown.update(name for step in steps if step.result.coverage for name in step.result.consulted)
    if unseen := list(dict.fromkeys(name for step in steps for name in step.result.unseen if name not in shown)):
        names = unseen if len(unseen) <= _FILES_NAMED else [*unseen[:_FILES_NAMED], "others"]
        return CUT_SHORT.format(count=count_of(len(unseen), "more file"), names=listed(names))

    searched = {name for step in steps for name in step.result.consulted}
    is_a_list = len(searched.intersection(source.doc for source in checked.sources)) >= _FILES_OF_A_LONG_LIST
    if is_a_list and len(searched) < files and not _coverage(steps):
        return SOME_FILES.format(searched=len(searched), files=files)
    return ""


def _coverage(steps: Sequence[Step]) -> str:
    """An answer about a whole folder ends by saying how much of it was read."""
    return next((step.result.coverage for step in reversed(steps) if step.result.coverage), "")


def _with_last_lines(text: str, lines: Sequence[str]) -> str:
    return "\n\n".join([text, *(line for line in lines if line.rstrip(".") not in text)])


def _status(limit: str, found: bool, is_doubted: bool) -> Status:
    if limit:
        return "limit"
    if not found:
        return "not_found"
    return "unverified" if is_doubted else "answered"


def _consulted(task: Task) -> list[Step]:
    """The steps that ran a tool, other than one that only asks a model."""
    ran = [step for step in task.completed_steps if not step.observation.guard]
    return [step for step in ran if not any(item.kind == "model" for item in step.result.evidence)]


def _only_read(task: Task, sources: Sequence[Source]) -> tuple[Source, ...]:
    used = {(source.doc, source.page, source.line) for source in sources}
    shown = (piece for piece in task.evidence if piece.kind in ("passage", "cell", "article"))
    read = {(piece.doc, piece.page, piece.line): Source.of(piece) for piece in shown}
    return tuple(source for place, source in read.items() if place not in used)


def _repair(checked: Checked, objections: Sequence[str]) -> str:
    lines = [f"- {objection}" for objection in objections]
    for problem in dict.fromkeys(checked.problems):
        lines.append(f"- {squeeze(str(problem))}\n  {squeeze(problem.remedy)}".rstrip())
    if len(lines) > _MOST_PROBLEMS:
        lines[_MOST_PROBLEMS:] = [f"- and {len(lines) - _MOST_PROBLEMS} more like these"]
    return REPAIR.format(problems="\n".join(lines))


def _provenance(final: Final, task: Task, found: bool, checked: Checked) -> str:
    """Where an answer with no sources comes from, or where was looked in vain."""
    consulted = _consulted(task)
    if not found:
        return f"Looked in {places(consulted)}." if consulted and final.by == "model" else ""
    states_nothing = all(claim.verdict in ("no_claim", "supported") for claim in checked.claims)
    if checked.sources or consulted or final.claims or states_nothing:
        return ""
    return f"{OWN_KNOWLEDGE}: no source was consulted."


def _with_passages_first(answer: Answer, task: Task) -> Answer:
    """Where a small model is unsure, the best passages lead its answer, so that the user still gets something true."""
    passages = _best_passages(task)
    if not passages:
        return answer

    quoted = [StatedClaim(f"- {place_of(piece)}: “{_on_one_line(piece.text)}”", (piece,)) for piece in passages]
    opening = PASSAGES_FIRST.format(passages="\n".join(claim.text for claim in quoted))
    lead = stated(opening, quoted)
    sources = SourceList(lead.sources)

    def renumbered(numbers: tuple[int, ...]) -> tuple[int, ...]:
        return sources.add(answer.sources[number] for number in numbers)

    shift = len(opening)
    claims = [replace(claim, start=claim.start + shift, sources=renumbered(claim.sources)) for claim in answer.claims]
    figures = [replace(own, start=own.start + shift, sources=renumbered(own.sources)) for own in answer.figures]
    return replace(
        answer,
        text=opening + answer.text,
        draft=answer.text,
        claims=(*lead.claims, *claims),
        figures=tuple(figures),
        sources=sources.sources,
    )


def _best_passages(task: Task) -> list[Evidence]:
    scores = passage_scores(task.standalone, tuple(task.evidence))
    texts = (piece for piece in scores if not piece.picture)
    ranked = sorted(texts, key=lambda piece: -scores[piece])[:_MOST_PASSAGES]
    return [piece for place, piece in enumerate(ranked) if place < 2 or scores[piece] > scores[ranked[0]] - _FAR_BEHIND]


def _on_one_line(text: str) -> str:
    line_break = " / " if "\t" in text else " "
    return shorten(squeeze(text.strip().replace("\t", " · ").replace("\n", line_break)), _LONGEST_PASSAGE)
