"""Keeps a small model's short answer to what the evidence says."""

import itertools
import re

from agentcli.evidence.figures import read_figures
from agentcli.question.query import Query
from agentcli.text.words import STOP_WORDS, mentions, names, terms

_YES_OR_NO = re.compile(
    r"(?:^|, )(?:is|are|was|were|do|does|did|has|have|can|may|must|will)\b(?!.*\b(?:or|which|what|who)\b)", re.I
)
_RANGE = re.compile(
    r"\b(?:between|from) \S*\d[^.;()]{0,30}? (?:and|to) \S*\d"
    r"|\b(?:beg[aiu]n|start|commenc)\w*\b[^.;()]{0,60}\d.{0,160}?\b(?:complet|finish|end|until)\w*\b[^.;()]{0,40}\d",
    re.IGNORECASE,
)
_LONGEST = 4
_MOST = 400


def is_yes_or_no(question: str) -> bool:
    return bool(_YES_OR_NO.search(question)) and not re.match(r"(?i)\W*(?:wh|how|(?:can|do) you\b)", question)


def answer_spans(question: str, lines: list[str]) -> list[str]:
    """The answers that the model may choose from."""
    if is_yes_or_no(question):
        return ["yes", "no"]
    named = names(question)
    for first, second in itertools.pairwise(named):
        if re.search(rf"{re.escape(first)}\W{{0,2}} or (?:the )?\W?{re.escape(second)}", question):
            return [first, second]
    asked = set(terms(question))
    spans: list[str] = []
    for line in lines:
        spans += names(f"and {line}")
        spans += re.findall(r"\b(?:\d{1,2} )?[A-Z][a-z]+ (?:\d{1,2}, )?\d{4}\b|(?<=\")[^\"]{2,60}(?=\")", line)
        for clause in re.split(r"[,.;:]\s|[()\"]|\.$", line):
            parts = clause.split()
            runs = (parts[start : start + size] for start in range(len(parts)) for size in range(1, _LONGEST + 1))
            spans += [" ".join(run) for run in runs if not {run[0].lower(), run[-1].lower()} & STOP_WORDS]
    fresh = [span.strip(",. ") for span in spans if set(terms(span)) - asked and not re.search(r'["\\]', span)]
    fresh = list(dict.fromkeys(fresh))[:_MOST]
    return fresh + [
        span[0].upper() + span[1:] for span in fresh if span[0].islower()
    ]  # a model likes to start in capitals


def focused(line: str, question: str) -> str:
    """The line without its side clauses that give a figure for something the question does not ask about."""
    query = Query(question)
    main, *sides = re.split(r"(?=, (?:of (?:which|whom)|including|compared|up from|down from|while|whereas)\b)", line)
    if not query.wants_figure or query.about_change or not read_figures(main):
        return line
    beyond = set(query.topic_terms) - set(terms(main))
    return main + "".join(side for side in sides if not read_figures(side) or beyond & set(terms(side)))


def with_range(answer: str, question: str, lines: list[str]) -> str:
    """One end of a range is not the whole answer, so the source's own words are added."""
    figures = read_figures(answer, everything=True)
    if len(figures) != 1 or not re.search(r"(?i)\b(?:when|(?:what|which|the) year|how (?:many|much|long))\b", question):
        return answer
    for line in [*lines, *(f"{a} {b}" for a, b in itertools.pairwise(lines))]:
        found = _RANGE.search(line)
        ends = read_figures(line[found.start() : found.end() + 12], everything=True) if found else []
        one_end = re.search(r"(?i)\b(?:beg[aiu]n|start|complet|finish|end|first|last|minim|maxim)", question)
        if not one_end and any(end.number == figures[0].number for end in ends) and not mentions(answer, line):
            return f'{answer.rstrip(".")}. The source gives a range: "{line}"'
    return answer
