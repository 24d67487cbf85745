"""Under tight constraints, works out what to search for or look up next."""

from collections.abc import Sequence

from agentcli.documents.query import Query
from agentcli.models.encoders import relevance
from agentcli.text.words import STOP_WORDS, mentions, names, terms, words
from agentcli.tools.wikipedia.articles import Article, bare_title
from agentcli.trace.task import Step

_MOST_ARTICLES = 3
_MOST_STEPS = 7
_ANSWERS = 6.0  # the reranker's score for a lead that needs nothing more


def next_input(question: str, steps: Sequence[Step], opened: Article | None) -> tuple[str, str] | None:
    """The input and the reason for it, or None when there is enough to answer from."""
    tried = {step.input for step in steps}
    read = {item.doc: item.text for step in reversed(steps) for item in step.result.evidence}
    if len(steps) >= _MOST_STEPS:
        return None
    if opened and opened.title in read and (term := _worth_looking_up(question, steps, opened)):
        return f"Lookup[{term}]", "a later sentence of the article fits the question"
    if len(read) >= _MOST_ARTICLES:
        return None
    subjects = [name for name in names(question) if terms(name)][:3]
    joined = _joined_names(question, subjects)
    keywords = " ".join(word for word in question.rstrip("?. ").split() if word.lower() not in STOP_WORDS)
    options = [(name, "the question names it") for name in joined if not any(mentions(title, name) for title in read)]
    if not joined or not all(any(mentions(title, name) for title in read) for name in joined):
        leads = [lead for step in steps for lead in step.result.leads]
        options += (
            []
            if joined and options and f"Search[{options[0][0]}]" not in tried
            else [(keywords, "to find the articles on the question")]
        )
        options += _leads(question, leads, read)
    return next(
        ((f"Search[{title}]", why) for title, why in options if title not in read and f"Search[{title}]" not in tried),
        None,
    )


def _joined_names(question: str, subjects: list[str]) -> list[str]:
    """Two names joined by "and" or "or" are each an article, and together they are all that is needed."""
    for first, second in zip(subjects, subjects[1:], strict=False):
        if any(f"{first}{word}{second}" in question for word in (" and ", " or ", ", or ", " or the ", " and the ")):
            return [first, second]
    return []


def _leads(question: str, titles: list[str], read: dict[str, str]) -> list[tuple[str, str]]:
    """Similar titles worth opening: those the question names, those an open article names, then the first."""
    titles = list(dict.fromkeys(titles))
    asked = set(terms(question))
    named = [title for title in titles if set(terms(bare_title(title))) <= asked]
    named.sort(key=lambda title: -len(set(terms(title)) & asked))
    named = [t for t in named if not any(mentions(bare_title(other), bare_title(t)) for other in read)]
    linked = [title for title in titles if any(mentions(text, bare_title(title)) for text in read.values())]
    satisfied = bool(read) and max(relevance(question, list(read.values()))) > _ANSWERS and len(asked) < 7
    options = [(title, "the question names it") for title in named[:2]]
    if not satisfied:
        options += [(title, "an open article names it") for title in linked]
        options += [(title, "it is the closest title") for title in titles[:_MOST_ARTICLES]]
    return options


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
