"""Parts the hits that a large model reads at once from those that it is only told of."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from agentcli.documents.search import Hit
from agentcli.models.chat import estimate_tokens
from agentcli.text.sentences import count_of, shorten

LEFT_OUT = "Left out, as they match less well: {count}{places}. If the answer or a list may be incomplete, go on."
_GAP = 0.9  # below the best score. So a clear best hit is given with few others, and a vague one with many
_OTHER_PART = 0.5  # of the best score, for a hit with a word of the question that no better one has
_NO_MATCH = 0.15  # where the reranker gives no more to any of the first hits, their order says little
_FEWEST = 4
_FEWEST_TOKENS = 500
_LONGEST_HEADING = 64  # characters. A longer one is more likely a statement in large print
_PLACES_NAMED = 6


def split_at_the_fall(hits: Sequence[Hit], files: Collection[str] = ()) -> tuple[list[Hit], list[Hit]]:
    """The strong hits and the weak ones, each in their order. Each of these `files` has a strong one."""
    bare = [hit for hit in hits[1:] if _is_bare_heading(hit)]
    hits = [hit for hit in hits if not any(hit is other for other in bare)]
    if not any(max(hit.signals.get("reranker", 1), hit.signals.get("cell", 0)) > _NO_MATCH for hit in hits[:3]):
        return hits, bare

    best = max(hit.score for hit in hits)
    strong: list[Hit] = []
    weak: list[Hit] = []
    waiting, covered, tokens = set(files), set[str](), 0
    for hit in hits:
        is_needed = len(strong) < _FEWEST or tokens < _FEWEST_TOKENS or hit.index.name in waiting
        is_other_part = hit.score >= _OTHER_PART * best and not covered.issuperset(hit.words)
        if is_needed or is_other_part or hit.score >= best - _GAP:
            strong.append(hit)
            waiting.discard(hit.index.name)
            covered.update(hit.words)
            tokens += estimate_tokens(hit.passage.text)
        else:
            weak.append(hit)
    return strong, [*weak, *bare]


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
