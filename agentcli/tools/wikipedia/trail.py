"""Under tight constraints, works out what to search for or look up next."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from agentcli.models.encoders import relevance
from agentcli.question.query import Query
from agentcli.text.words import STOP_WORDS, mentions, names, terms, words
from agentcli.tools.wikipedia.articles import Article, bare_title
from agentcli.trace.task import Step

_MOST_ARTICLES = 3
_MOST_STEPS = 7
_SHORT_QUESTION = 7  # terms; a longer one usually needs a second article
_ANSWERS = 4.0  # the reranker's score for a lead that needs nothing more


def next_input(question: str, steps: Sequence[Step], opened: Article | None) -> tuple[str, str] | None:
    """The input and the reason for it, or None when there is enough to answer from."""
    if len(steps) >= _MOST_STEPS:
        return None
    read = {item.doc: item.text for step in reversed(steps) for item in step.result.evidence}
    if opened and opened.title in read and (term := _worth_looking_up(question, steps, opened)):
        return f"Lookup[{term}]", "a later sentence of the article fits the question"
    tried = {step.input for step in steps}
    for title, reason in _searches(question, steps, read) if len(read) < _MOST_ARTICLES else ():
        if title not in read and f"Search[{title}]" not in tried:
            return f"Search[{title}]", reason
    return None


def _searches(question: str, steps: Sequence[Step], read: dict[str, str]) -> Iterator[tuple[str, str]]:
    """What is worth searching for, best first."""
    subjects = [name for name in names(Query(question).without_periods) if terms(name)][:3]
    pair = _pair(question, subjects)
    short = len(set(terms(question))) < _SHORT_QUESTION
    direct = pair or (
        subjects if short and len(subjects) == 1 and not re.search(rf"\bin {re.escape(subjects[0])}", question) else []
    )
    missing = [name for name in direct if not any(mentions(title, name) for title in read)]
    yield from ((name, "the question names it") for name in missing)
    if pair and not missing:
        return
    said = [item.text for step in steps for item in step.result.evidence]
    satisfied = (
        short
        and max(relevance(question, [f"{t}: {text}" for t in list(read)[:1] for text in said]), default=-20) > _ANSWERS
    )
    if satisfied and direct and not missing:
        return
    keywords = " ".join(word for word in question.rstrip("?. ").split() if word.lower() not in STOP_WORDS)
    yield keywords, "to find the articles on the question"
    # "Mercury (band)" is not worth opening beside "Mercury" unless the question says "band".
    asked = set(terms(question))
    titles = list(dict.fromkeys(lead for step in steps for lead in step.result.leads))
    titles = [
        t for t in titles if t == bare_title(t) or bare_title(t) not in (*titles, *read) or set(terms(t)) <= asked
    ]
    named = [title for title in titles if set(terms(bare_title(title))) <= asked]
    named = [
        t
        for t in named
        if not any(mentions(bare_title(other), bare_title(t)) for other in read)
        or (set(terms(t)) <= asked and t != bare_title(t))
    ]
    yield from (
        (title, "the question names it") for title in sorted(named, key=lambda t: -len(set(terms(t)) & asked))[:2]
    )
    if not satisfied:
        yield from (
            (t, "an open article names it") for t in titles if any(mentions(text, bare_title(t)) for text in said)
        )
        yield from ((title, "it is a close title") for title in titles[:_MOST_ARTICLES])


def _pair(question: str, subjects: list[str]) -> list[str]:
    """Two names joined by "and" or "or" are each an article, and together they are all that is needed."""
    for first, second in pairwise(subjects):
        if re.search(rf"{re.escape(first)},? (?:and|or) (?:the )?{re.escape(second)}", question):
            return [first, second]
    return []


def _worth_looking_up(question: str, steps: Sequence[Step], article: Article) -> str:
    """A word that leads straight to an unread sentence which fits the question better than all that was read."""
    seen = " ".join(item.text for step in steps for item in step.result.evidence if item.doc == article.title)
    if sum(step.input.startswith("Lookup") for step in steps) >= 2:
        return ""
    wanted = set(Query(question).all_terms) - set(terms(article.title))
    unread = [line for line in article.sentences if line not in seen]
    unread = sorted(unread, key=lambda line: -len(wanted & set(terms(line))))[:24]
    known = [line for line in article.sentences if line in seen]
    scores = relevance(question, [f"{article.title}: {line}" for line in unread + known]) if unread else []
    if not unread or max(scores[: len(unread)]) <= max(scores[len(unread) :], default=-20) - 0.5:
        return ""
    best = unread[scores.index(max(scores[: len(unread)]))]
    earlier = " ".join(article.sentences[: article.sentences.index(best)])
    held = set(terms(earlier))
    fresh = [
        word
        for word in words(best)
        if len(word) > 3 and terms(word) and terms(word)[0] not in held and word not in earlier.lower()
    ]
    term = max(fresh, key=lambda word: terms(word)[0] in wanted, default="")
    return "" if f"Lookup[{term}]" in {step.input for step in steps} else term
