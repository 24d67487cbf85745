"""Finds a named section of a document, and says so where it is only the nearest to that name."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from agentcli.documents.layout.outline import LABELLED, Number, number_of
from agentcli.documents.model import Block, Document
from agentcli.evidence.model import Paging
from agentcli.question.query import Query
from agentcli.text.sentences import shorten
from agentcli.text.words import terms, words

_OWN_NUMBER = re.compile(
    rf"(?:{LABELLED.pattern}|(?:\d{{1,2}}|[A-Z](?=\.)|[IVX]+(?=\.))(?:\.\d+)*\.?(?=\s))", re.IGNORECASE
)
_ASKED_NUMBER = re.compile(
    r"(?:(?:section|chapter|clause|§) ?)?(\d{1,2}(?:\.\d+)*|[A-Z](?:\.\d+)+)\.?(?:\s|$)", re.IGNORECASE
)
_NEAR = 0.6
_NAMED_OTHERS = 5


@dataclass(frozen=True)
class Section:
    title: str
    blocks: tuple[Block, ...]
    is_exact: bool = True
    """Its heading has the name's words or its number."""
    others: tuple[Block, ...] = ()
    """The other headings that fit as well."""

    def notes(self, name: str, paging: Paging) -> list[str]:
        """What its reader must know, to tell whether it is the one that was meant."""

        def named(block: Block) -> str:
            return f"'{shorten(block.text, 100)}'" + ("" if paging == "none" else f" ({paging} {block.page})")

        notes = []
        if not self.is_exact:
            notes.append(f"No heading is '{name}'. This is the nearest: {named(self.blocks[0])}.")
        if self.others:
            listed = ", ".join(map(named, self.others[:_NAMED_OTHERS]))
            notes.append(f"{len(self.others) + 1} headings fit, and this is the longest section. Others: {listed}.")
        return notes


def find_section(document: Document, name: str, ignore: Collection[str] = ()) -> Section | None:
    """The section whose heading best matches the name. Of two alike, the longer: the other may be a cross-reference."""
    blocks = document.blocks
    headings = [place for place, block in enumerate(blocks) if block.kind == "heading"]
    places = [place for place in headings if _is_named(blocks[place].text, name)]
    is_exact = bool(places)
    # A heading in the type of the text is read as a paragraph.
    places = places or [place for place, block in enumerate(blocks) if _is_plain_heading(block, name)]
    if not places:
        scores = {place: _nearness(blocks[place].text, name, ignore) for place in headings}
        best = max([_NEAR, *scores.values()])
        places = [place for place in headings if scores[place] == best]
    if not places:
        return None

    ends = {place: _end(blocks, place, headings) for place in places}
    start = max(places, key=lambda place: ends[place] - place)
    others = tuple(blocks[place] for place in places if not start <= place < ends[start])
    return Section(blocks[start].text, blocks[start : ends[start]], is_exact, others)


def _is_named(heading: str, name: str) -> bool:
    if words(name) and words(name) in (words(heading), words(_unnumbered(heading))):
        return True
    asked = _asked_number(name)
    rest = _unnumbered(f"{name} ") if asked and asked.label else _ASKED_NUMBER.sub("", name, count=1)
    return asked is not None and _has_number(heading, asked) and set(terms(rest)) <= set(terms(heading))


def _is_plain_heading(block: Block, name: str) -> bool:
    if block.kind != "text" or block.form == "code" or len(block.text) > 100 or block.text.endswith((".", ",", ";")):
        return False
    return bool(words(name)) and words(name) in (words(block.text), words(_unnumbered(block.text)))


def _nearness(heading: str, name: str, ignore: Collection[str]) -> float:
    wanted = {term for term in Query(name).topic_terms or terms(name) if term not in ignore} - {"section"}
    own = set(Query(_unnumbered(heading)).topic_terms) - set(ignore)
    own = {term for term in own if not term[0].isdigit() or term in wanted}
    shared = len(own & wanted)
    score = shared / len(wanted) * (0.5 + 0.5 * shared / len(own)) if shared else 0.0

    label = LABELLED.search(name)
    asked = number_of(label.group()) if label else _asked_number(name)
    return score + 1 if asked and _has_number(heading, asked) else score


def _asked_number(name: str) -> Number | None:
    if LABELLED.match(name):
        return number_of(name)
    found = _ASKED_NUMBER.match(name)
    return Number("", tuple(found[1].upper().split("."))) if found else None


def _has_number(heading: str, asked: Number) -> bool:
    """People say "section 4" or "appendix B" of a heading that has only the number."""
    if asked.label == "appendix" and heading.startswith(f"{asked.parts[0]} "):
        return True
    own = number_of(heading)
    if own is None or own.parts != asked.parts:
        return False
    return own.label == asked.label or (not own.label and asked.label in ("section", "chapter"))


def _unnumbered(heading: str) -> str:
    found = _OWN_NUMBER.match(heading)
    return heading[found.end() :] if found else heading


def _end(blocks: tuple[Block, ...], start: int, headings: list[int]) -> int:
    heading = blocks[start]
    following = [place for place in headings if place > start]
    number = number_of(heading.text)
    if heading.kind != "heading":
        stop = next(iter(following), len(blocks))
        peers = (n for n in range(start + 1, stop) if number and (m := number_of(blocks[n].text)) and m.follows(number))
        return next(peers, stop)

    # "Item 2" ends "Item 1A", however the headings between them are styled.
    if number and number.label:
        numbers = ((place, number_of(blocks[place].text)) for place in following)
        series = (place for place, other in numbers if other and other.label == number.label and other != number)
        peer = next(series, None)
        if peer and (other := number_of(blocks[peer].text)) and other.follows(number):
            return peer

    # An unnumbered heading straight under it may be its second line.
    ending = (n for n in following if blocks[n].level <= heading.level and (n > start + 1 or number_of(blocks[n].text)))
    return next(ending, len(blocks))
