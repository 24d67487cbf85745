"""Chooses what of the best passages fits in an observation, so that a person could answer from it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from agentcli.analysis.hits import OPENING_CHARS, opening
from agentcli.documents.search import Hit
from agentcli.documents.selection import subject_terms
from agentcli.evidence.figures import read_figures
from agentcli.evidence.model import Evidence
from agentcli.models.chat import estimate_tokens
from agentcli.models.encoders import relevance
from agentcli.question.query import Query
from agentcli.text.sentences import sentences, shorten, squeeze
from agentcli.text.words import terms

_OMITTED = "…"
_READ_CLOSELY = 10
_FEWEST_PAGES = 8
_FOLLOWED = 3
_BEFORE_THE_OPENING = 4  # lines
_RERANKED_LINES = 48
_ENTRY_TOKENS = 14
_WHOLE_SHARE = 0.4  # of the budget, for the table of the best line
_PASSAGE_WEIGHT, _WORDS_WEIGHT = 2.0, 4.0  # beside the reranker's score for the line
_CONVINCING = 5.0


@dataclass(frozen=True)
class Line:
    """A sentence of a passage, or a row of its table."""

    hit: int
    place: int
    text: str
    score: float = 0.0
    relevance: float = -11.0


def without_repeats(hits: Sequence[Hit]) -> list[Hit]:
    """Boilerplate that a document repeats word for word is kept where it ranks best."""
    return list(reversed({(hit.index, squeeze(hit.passage.text)): hit for hit in reversed(hits)}.values()))


def passages_within_budget(hits: Sequence[Hit], tokens: int) -> list[Evidence]:
    """Whole passages, best first, for as long as they fit."""
    found: list[Evidence] = []
    for hit in hits:
        item = hit.index.evidence(hit.passage)
        tokens -= estimate_tokens(item.text) + _ENTRY_TOKENS
        if tokens < 0 and found:
            break
        found.append(item)
    return found


def excerpts_within_budget(hits: Sequence[Hit], query: Query, tokens: int, skipped: int = 0) -> list[Evidence]:
    """The best lines with their neighbours: a row under its table's headings, a sentence between two others.

    With `skipped`, the lines of that many such observations are passed over, and more passages are looked at.
    """
    first = opening(hits)
    hits = _with_what_follows(_read_closely(hits, _READ_CLOSELY * (skipped + 1)))
    hits += [own for own in first if not any(own.index is hit.index and own.number == hit.number for hit in hits)]
    if sum(estimate_tokens(hit.passage.text) + _ENTRY_TOKENS for hit in hits) <= tokens:
        return [] if skipped else [hit.index.evidence(hit.passage) for hit in hits]
    parts = [_parts(hit) for hit in hits]
    lines = _with_the_best_hit(ranked_lines(hits, query))
    lines[_BEFORE_THE_OPENING:_BEFORE_THE_OPENING] = _first_lines(hits, parts, first)
    kept = _fill(lines, parts, tokens)
    for _ in range(skipped):
        lines = [line for line in lines if line.place not in kept.get(line.hit, ())]
        kept = _fill(lines, parts, tokens)
    return [_excerpt(hits[hit], parts[hit], places) for hit, places in kept.items()]


def _read_closely(hits: Sequence[Hit], count: int) -> list[Hit]:
    """The best hits. Where a few pages of like passages fill them, the best of some other pages too."""
    chosen = list(hits[:count])
    pages = {(hit.index, hit.passage.page) for hit in chosen}
    for hit in hits[count:]:
        if len(pages) < _FEWEST_PAGES and (hit.index, hit.passage.page) not in pages:
            chosen.append(hit)
            pages.add((hit.index, hit.passage.page))
    return chosen


def _with_the_best_hit(lines: list[Line]) -> list[Line]:
    """A passage can fit the question as a whole, as an address does, although none of its lines does alone."""
    leading = [*lines[:1], *[line for line in lines if line.hit == 0][:1]]
    return list(dict.fromkeys([*leading, *lines]))


def _first_lines(hits: Sequence[Hit], parts: list[list[str]], first: Sequence[Hit]) -> list[Line]:
    """Those of the `first` passages of a file, for as long as it would take to read a cover."""
    places = {(hit.index, hit.number): place for place, hit in enumerate(hits)}
    lines, left = [], OPENING_CHARS
    for hit in (places[own.index, own.number] for own in first):
        for place, part in enumerate(parts[hit]):
            left -= len(squeeze(part))
            if left > 0:
                lines.append(Line(hit, place, part))
    return lines


def _fill(lines: Sequence[Line], parts: list[list[str]], tokens: int) -> dict[int, set[int]]:
    """The places to keep of each hit. The best line of all brings its whole table, if that is short."""
    kept: dict[int, set[int]] = {}
    left = tokens
    for rank, line in enumerate(lines):
        own = parts[line.hit]
        places = _with_context(own, line.place)
        if rank == 0 and "\t" in line.text and estimate_tokens("".join(own)) <= tokens * _WHOLE_SHARE:
            places = set(range(len(own)))
        fresh = places.intersection(range(len(own))) - kept.get(line.hit, set())
        cost = estimate_tokens("".join(own[place] for place in fresh)) + (0 if line.hit in kept else _ENTRY_TOKENS)
        if fresh and (cost <= left or not kept):
            kept.setdefault(line.hit, set()).update(fresh)
            left -= cost
    return kept


def convincing_sentence(hits: Sequence[Hit], query: Query) -> Evidence | None:
    """For a whole question: a sentence with a figure and all the topic's words, if the reranker is sure of it."""

    def may_answer(hit: Hit, part: str) -> bool:
        unsaid = set(query.topic_terms) - set(terms(part)) - subject_terms(hit.index)
        return not unsaid and "\t" not in part and bool(read_figures(part))

    hits = hits[:_READ_CLOSELY]
    is_question = query.core.text.rstrip().endswith(("?", "？", "؟"))
    if not is_question or not any(may_answer(hit, part) for hit in hits for part in _parts(hit)):
        return None  # without waiting for the reranker

    best = next(iter(ranked_lines(hits, query)), None)
    if best is None or best.relevance < _CONVINCING or not may_answer(hits[best.hit], best.text):
        return None
    hit = hits[best.hit]
    return hit.index.evidence(hit.passage, text=best.text)


def ranked_lines(hits: Sequence[Hit], query: Query) -> list[Line]:
    """The reranker is asked about the topic alone: a shared date or company name would sway it more."""
    if not hits:
        return []
    index = hits[0].index
    subject = subject_terms(index) if index.metadata.subject else frozenset()
    topic = {term: index.content.words.rarity(term) for term in query.core.topic_terms if term not in subject}
    lines, shown = [], {}
    for number, hit in enumerate(hits):
        parts = _parts(hit)
        heading = hit.passage.section.rpartition("›")[2]
        for place, part in enumerate(parts):
            if hit.number and part.strip() in hit.passage.section:
                continue  # a heading answers nothing, unless it is the title, and is shown with any line under it
            text = f"{heading}: {_as_read(parts, place)}"
            share = sum(topic.get(term, 0) for term in set(terms(text))) / (sum(topic.values()) or 1)
            lines.append(Line(number, place, part, _PASSAGE_WEIGHT * hit.score + _WORDS_WEIGHT * share))
            shown[number, place] = text
    lines.sort(key=lambda line: -line.score)
    best = lines[:_RERANKED_LINES] if index.indexer.settings.rerank else []
    scores = relevance(query.core.without(subject).without_periods, [shown[line.hit, line.place] for line in best])
    best = [replace(line, score=line.score + score, relevance=score) for line, score in zip(best, scores, strict=True)]
    return sorted(best, key=lambda line: -line.score) + lines[len(best) :]


def _with_what_follows(hits: Sequence[Hit]) -> list[Hit]:
    """A heading, a caption or an opening sentence may match, while the answer stands in the next passage."""
    found = list(hits)
    for hit in hits[:_FOLLOWED]:
        passages = hit.index.content.passages
        after = hit.number + 1
        if after < len(passages) and not any(other.index is hit.index and other.number == after for other in found):
            found.append(replace(hit, passage=passages[after], number=after))
    return found


def _parts(hit: Hit) -> list[str]:
    """Each row of a table and each sentence of the rest, with the white space that followed it."""
    parts = []
    for line in hit.passage.text.split("\n"):
        pieces = [line] if "\t" in line else sentences(line)
        parts += [f"{piece} " for piece in pieces[:-1]] + [f"{piece}\n" for piece in pieces[-1:]]
    return parts


def _header(parts: list[str]) -> int | None:
    return next((place for place, part in enumerate(parts) if "\t" in part), None)


def _as_read(parts: list[str], place: int) -> str:
    """A row is read under its column headings, and a short line with the one before it."""
    part, header = parts[place].rstrip(), _header(parts)
    if header is not None and header < place and "\t" in part:
        pairs = zip(parts[header].rstrip().split("\t") + [""] * part.count("\t"), part.split("\t"), strict=False)
        label, *cells = pairs
        return shorten("; ".join([label[1], *(f"{heading} {text}" for heading, text in cells if text)]), 300)
    return shorten(f"{parts[place - 1]}{part}" if place and len(part) < 60 else part, 600)


def _with_context(parts: list[str], place: int) -> set[int]:
    header = _header(parts)
    if header is not None and header <= place:
        groups = [n for n in range(header + 1, place) if "\t" not in parts[n]]
        return {header - 1, header, place, *groups[-1:]}
    following = {place + 1}
    if parts[place].rstrip().endswith(":"):  # it leads into a list
        following = set(range(place + 1, place + 9))
    return {place - 1, place, *following}


def _excerpt(hit: Hit, parts: list[str], places: set[int]) -> Evidence:
    text = "".join(part if place in places else f"{_OMITTED}\n" for place, part in enumerate(parts))
    text = re.sub(rf"(?:{_OMITTED}\n)+", f"{_OMITTED}\n", text).strip()
    labels = {line.partition("\t")[0] for line in text.split("\n")}
    item = hit.index.evidence(hit.passage)
    return replace(item, text=text, cells=tuple(cell for cell in item.cells if cell.row in labels))
