"""Reads a step written in one of the classic ReAct text forms, forgivingly."""

import json
import re

from agentcli.agents.worker import Final, Malformed, answer_or_retry
from agentcli.models.replies import json_in, without_thinking
from agentcli.trace.events import Action

_LABEL = re.compile(
    r"(?:^[ \t>#*_-]*(?P<start>thought|action[ _]?input|action|observation|final[ _]answer|answer|ai)"
    r"|(?<=[ .*])(?P<inline>(?-i:Action Input|Action|Final Answer)))(?: ?\d+)?[*_ ]*:(?:\*\*|__)?",
    re.IGNORECASE | re.MULTILINE,
)
_BRACKETS = re.compile(r"\b(search|lookup|finish)\s*\[(.*)\]", re.IGNORECASE)
_FINISH = re.compile(r"\bfinish\s*\[(.*)\]", re.IGNORECASE | re.DOTALL)
_NO_ACTION = re.compile(r"\W*(none|n/?a|no (tool|action).*)?\W*", re.IGNORECASE)
_TRIED_CALL = re.compile(r"""\A(?:```\w*\s*)?\[?\s*\{|<\|?(?:tool_call|function)|\A[\w.-]+[(\[].*[)\]]\Z""", re.DOTALL)
_ANNOUNCES = re.compile(
    r"(?:\A|[.!:,]\s+)(?:I(?:'ll| will| shall| should| need to| am going to|'m going to)|let(?: me(?! know)|'s| us)) "
    r"(?:[^.!?\n]|\.(?=\w))*[.!…]*\Z|:\Z",
    re.IGNORECASE,
)
# A model may go on past its answer, and make up another question and its steps.
_NEXT_EXERCISE = re.compile(r"\n\s*Question:.*\n\s*(?:Thought|Action):")
_ANSWERS = ("finalanswer", "answer", "ai")


def read_step(
    reply: str, reminder: str, plain_answers: bool = False, brackets: bool = False
) -> Action | Final | Malformed:
    """`plain_answers` takes what follows a thought as the answer; `brackets` reads `Search[…]` and its kin."""
    text = _unfenced(without_thinking(reply).strip())
    parts = _parts(text)
    labels = [label for label, _, _ in parts]
    thought = next((body for label, body, _ in parts if label in ("", "thought") and body), "")
    for number, (label, body, rest) in enumerate(parts):
        if label in _ANSWERS:
            # An answer runs to the end: a label inside it is part of what it quotes.
            return answer_or_retry(_NEXT_EXERCISE.split(rest)[0].strip(), reply, thought if number else "")
        if label == "observation":
            break
        found = _BRACKETS.search(body) or _FINISH.search(body)
        if brackets and found and (label == "action" or "action" not in labels):
            thought = thought.partition(found.group())[0].strip()
            if (finish := _FINISH.match(body, found.start())) is not None:
                return answer_or_retry(finish[1], reply, thought)
            return Action("", f"{found[1].capitalize()}[{found[2].strip()}]", thought)
        if label == "action" and not _NO_ACTION.fullmatch(body):
            given = parts[number + 1][1] if labels[number + 1 : number + 2] == ["actioninput"] else None
            return _action(body, given, thought, reply)

    if (blob := json_in(text)) and "action" in blob:
        return _action(text, None, "", reply)
    if plain_answers and "actioninput" not in labels and "observation" not in labels:
        label, body, _ = parts[-1]
        first, _, others = body.partition("\n")
        said = others.strip() if label in ("thought", "action") else body
        if said:
            return answer_or_retry(said, reply, first.strip() if label == "thought" else "")
    return Malformed(text, reminder)


def read_plain_answer(reply: str) -> Final | None:
    """A reply with no label at all, unless it is a try at a tool call or says that one is to come."""
    text = without_thinking(reply).strip()
    if not text or _LABEL.search(text) or _TRIED_CALL.search(text) or _ANNOUNCES.search(text.replace("’", "'")):
        return None
    answer = answer_or_retry(text, reply)
    return answer if isinstance(answer, Final) else None


def is_prose(reply: str) -> bool:
    """Whether it is no step, though a line of it may look like one, as "Action:" in minutes or "Answer:" in a quiz."""
    (_, opening, _), *labelled = _parts(reply)
    if not opening or opening.startswith(("```", "{")):
        return False
    return not any(label in ("thought", "actioninput", "finalanswer") for label, _, _ in labelled)


def answer_so_far(text: str, brackets: bool = False) -> str:
    """For streaming: what has been written of a final answer, if that is what is being written."""
    if brackets and (found := re.search(r"\bFinish\[([^\]]*)", text)):
        return found[1]
    first = next((part for part in _parts(text) if part[0] not in ("", "thought")), None)
    return first[2] if first and first[0] in _ANSWERS else ""


def _parts(text: str) -> list[tuple[str, str, str]]:
    """Each label, the text up to the next label, and all the text after it."""
    marks = list(_LABEL.finditer(text))
    starts = [*(mark.start() for mark in marks), len(text)]
    parts = [("", text[: starts[0]].strip(), text)]
    for mark, end in zip(marks, starts[1:], strict=True):
        label = re.sub(r"[ _]", "", (mark["start"] or mark["inline"]).lower())
        parts.append((label, text[mark.end() : end].strip(), text[mark.end() :].strip()))
    return parts


def _action(name: str, given: str | None, thought: str, reply: str) -> Action | Final | Malformed:
    if given is None and (blob := json_in(name)) and "action" in blob:
        value = blob.get("action_input", "")
        name, given = str(blob["action"]), value if isinstance(value, str) else json.dumps(value)
    elif given is None and (call := re.fullmatch(r"([^\[(\n]+?)\s*[\[(](.*)[\])]", name, re.DOTALL)):
        name, given = call[1], call[2]
    name = name.partition("\n")[0].strip(" `*\"'[].")
    given = (given or "").strip()
    if len(given) > 1 and given[0] == given[-1] and given[0] in "\"'`" and given[0] not in given[1:-1]:
        given = given[1:-1]
    if re.fullmatch(r"final[ _]answer|finish", name, re.IGNORECASE):
        return answer_or_retry(given, reply, thought)
    return Action(name, given, thought)


def _unfenced(text: str) -> str:
    if text.startswith("```") and _LABEL.search(text):
        text = text.partition("\n")[2]
        return text.rstrip().removesuffix("```") if text.count("```") % 2 else text
    return text
