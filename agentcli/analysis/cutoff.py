"""Parts the hits that a large model reads at once from those that it is only told of."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from agentcli.analysis.places import opening, sureness
from agentcli.documents.search import Hit
from agentcli.models.chat import estimate_tokens
from agentcli.text.sentences import count_of, shorten

LEFT_OUT = "Left out, as they match less well: {count}{places}. If the answer or a list may be incomplete, go on."
# Gaps are measured down from the best score.
_ALIKE = 0.5  # such hits are all given, as a list may need every one
_NAMED = 0.55  # and so are those under a heading that the question names as fully as this
_NEAR, _NEAR_IN_DOUBT = 0.9, 1.3
_TOKENS_FOR_THE_NEAR = 2400
_CLEAR = 0.6  # the sureness of a search that is in no doubt
_NO_MATCH = 0.15  # and of one whose order says little
_OTHER_PART = 0.5  # of the best score, for a hit with a word of the question that no better one has
_FEWEST = 4
_FEWEST_TOKENS, _FEWEST_TOKENS_IN_DOUBT = 500, 2800
_LEADING = 2
_LONGEST_HEADING = 64  # characters. A longer one is more likely a statement in large print
_PLACES_NAMED = 6


def split_at_the_fall(hits: Sequence[Hit], files: Collection[str] = ()) -> tuple[list[Hit], list[Hit]]:
    """The strong hits and the weak ones, each in their order. Each of these `files` has a strong one."""
    bare = [hit for hit in hits[1:] if _is_bare_heading(hit)]
    hits = _with_the_opening([hit for hit in hits if hit not in bare])
    if sureness(hits) <= _NO_MATCH:
        return hits, bare

    best = max((hit.score for hit in hits), default=0)
    is_clear = sureness(hits) > _CLEAR
    near = best - (_NEAR if is_clear else _NEAR_IN_DOUBT)
    fewest_tokens = _FEWEST_TOKENS if is_clear else _FEWEST_TOKENS_IN_DOUBT
    # A page's best passage may only announce what the table or list beside it holds.
    pages = {(hit.index, hit.passage.page) for hit in hits[:_LEADING] if hit.index.metadata.paging != "none"}

    strong: list[Hit] = []
    weak: list[Hit] = []
    waiting, covered, texts = set(files), set[str](), set[str]()
    for hit in hits:
        tokens = sum(map(estimate_tokens, texts))  # what several files share is shown once
        is_needed = len(strong) < _FEWEST or tokens < fewest_tokens or hit.index.name in waiting
        is_other_part = hit.score >= _OTHER_PART * best and not covered.issuperset(hit.words)
        is_near = (hit.score >= near or is_other_part) and tokens < _TOKENS_FOR_THE_NEAR
        is_alike = hit.score >= best - _ALIKE or hit.signals.get("heading", 0) > _NAMED
        if is_needed or is_near or is_alike or (hit.index, hit.passage.page) in pages:
            strong.append(hit)
            waiting.discard(hit.index.name)
            covered.update(hit.words)
            texts.add(hit.passage.text)
        else:
            weak.append(hit)
    return strong, [*weak, *bare]


def _with_the_opening(hits: Sequence[Hit]) -> list[Hit]:
    """Where it is called for, it follows the first few."""
    ordered = [*hits[:_FEWEST], *opening(hits), *hits[_FEWEST:]]
    firsts = {(hit.index, hit.number): hit for hit in reversed(ordered)}
    return [hit for hit in ordered if firsts[hit.index, hit.number] is hit]


def left_out_note(weak: Sequence[Hit]) -> str:
    """With the headings of the first few, so that a model can tell whether to ask for them."""
    nearest = (shorten(hit.passage.section.rpartition(" › ")[2], 40) for hit in weak)
    headings = [f'"{heading}"' for heading in dict.fromkeys(nearest) if heading][:_PLACES_NAMED]
    places = f", under headings such as {', '.join(headings)}" if headings else ""
    return LEFT_OUT.format(count=count_of(len(weak), "passage"), places=places)


def under_their_headings(hits: Sequence[Hit]) -> list[Hit]:
    """A hit that is only a heading gives its place to the text under it, which has it in its path."""
    found = []
    for hit in hits:
        following = hit.index.content.passages[hit.number + 1 : hit.number + 2] if _is_bare_heading(hit) else []
        if following and f"{following[0].section} › ".startswith(f"{hit.passage.section} › "):
            hit = replace(hit, passage=following[0], number=hit.number + 1)
        found.append(hit)
    return found


def _is_bare_heading(hit: Hit) -> bool:
    """A document's first passage is its title, which may well be what is asked for."""
    headings = hit.passage.section.split(" › ")
    lines = hit.passage.text.split("\n")
    return hit.number > 0 and all(line in headings and len(line) <= _LONGEST_HEADING for line in lines)
