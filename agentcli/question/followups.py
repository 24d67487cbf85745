"""Turns a follow-up such as "and in June?" into a question that stands alone, from the question before it."""

import re

from agentcli.periods import Period, asked_periods, find_periods
from agentcli.question.query import Query
from agentcli.text.sentences import squeeze
from agentcli.text.words import names, terms

_CONTINUES = re.compile(
    r"\W*(?:(?:and |ok,? |now )?(?:what|how) about|and|also|now|same for|the same for)\b", re.IGNORECASE
)
_SAME_TIME = re.compile(
    r"\b(?:(?:on|in|for|at|during) )?(?:(?:the|that) same|that) (?:day|date|quarter|year|month|period|time)\b|\bthen\b",
    re.I,
)
_STEP = re.compile(
    r"\b(?:the |a )?(?:(?:previous|prior|preceding|(?P<next>next|following)) (?P<a>year|quarter|month)"
    r"|(?P<b>year|quarter|month) (?:before|earlier|(?P<after>after|later))(?: that| it)?(?!\s*\w))",
    re.IGNORECASE,
)
_PRONOUN = re.compile(r"\b(?:(?P<owner>his|her|its|their)|he|she|it|they|him|them)\b", re.IGNORECASE)


def standalone(question: str, previous: str) -> str:
    """The question unchanged, unless it plainly leans on the previous one."""
    opening = _CONTINUES.match(question)
    body = question[opening.end() :].strip(" ,") if opening else question
    if all(period.back is not None for period in asked_periods(body)):  # it names no period of its own to count from
        body = _STEP.sub(lambda step: _stepped(step, previous), body)
    same_time = bool(_SAME_TIME.search(body))
    body = squeeze(_SAME_TIME.sub("", body))
    new_names, old_names = (
        names(f"of {Query(body).without_periods}" if opening else Query(body).without_periods),
        names(Query(previous).without_periods),
    )
    when, old_when = _when(body), _when(previous)
    if not set(Query(body).topic_terms) - set(terms(" ".join(new_names))) - set(terms("same use try instead")) and (
        when or new_names
    ):
        if not opening and len(body.split()) > 5:
            return question
        rewritten = previous
        if when:
            phrase = body[when[0] : when[1]]
            years = {period.year for period in Query(previous).periods}
            if (
                len(years) == 1
                and None not in years
                and not any(p.year or p.back is not None for p in Query(body).periods)
            ):
                phrase += f" {years.pop()}"
            rewritten = (
                previous[: old_when[0]] + phrase + previous[old_when[1] :]
                if old_when
                else f"{previous.rstrip('?. ')} for {phrase}?"
            )
        if new_names and old_names:
            return rewritten.replace(old_names[-1], " and ".join(new_names))
        return f"{rewritten.rstrip('?. ')} for {' and '.join(new_names)}?" if new_names else rewritten
    pronoun = _PRONOUN.search(body) if old_names and not new_names else None
    if pronoun:
        body = body[: pronoun.start()] + old_names[0] + "'s" * bool(pronoun["owner"]) + body[pronoun.end() :]
    if not Query(body).topic_terms and re.match(r"(?i)\W*(?:why|how come)", body):
        return f"Why: {previous}"
    if not (opening or same_time or pronoun):
        return question
    if opening and not new_names and not pronoun and (owners := Query(previous).owners):
        body = f"{owners[0]}'s {body}" if len(body.split()) < 5 else body
    if old_when and not when and (opening or same_time):
        body = f"{body.rstrip('?. ')} for {previous[old_when[0] : old_when[1]]}?"
    return body


def _stepped(step: re.Match[str], previous: str) -> str:
    """ "The year before" is counted from the period of the previous question, and not from today."""
    periods, when = Query(previous).periods, _when(previous)
    if len(periods) != 1 or not periods[0].year or when is None:
        return step.group()
    period, unit = periods[0], (step["a"] or step["b"]).lower()
    sign = 1 if step["next"] or step["after"] else -1
    if unit == "year":
        return previous[when[0] : when[1]].replace(str(period.year), str((period.year or 0) + sign))
    if unit == "quarter" and period.quarter and not period.month:
        year, quarter = divmod((period.year or 0) * 4 + period.quarter - 1 + sign, 4)
        return f"Q{quarter + 1} {year}"
    if period.end is None:
        return step.group()
    return str(Period.ending(period.end + sign * (3 if unit == "quarter" else 1), period.months))


def _when(text: str) -> tuple[int, int] | None:
    mentions = [mention for mention in find_periods(text) if mention.anchored]
    return (mentions[0].start, mentions[-1].end) if mentions else None
