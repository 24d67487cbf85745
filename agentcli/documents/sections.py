"""Finds a named section of a document."""

from collections.abc import Collection
from dataclasses import dataclass

from agentcli.documents.layout.blocks import LABELLED
from agentcli.documents.model import Block, Document
from agentcli.question.query import Query
from agentcli.text.words import terms, words


@dataclass(frozen=True)
class Section:
    title: str
    blocks: tuple[Block, ...]


def find_section(document: Document, name: str, ignore: Collection[str] = ()) -> Section | None:
    """The section whose heading best matches the name. Of two alike, the longer: the other is a cross-reference."""
    wanted = {term for term in Query(name).topic_terms or terms(name) if term not in ignore} - {"section"}
    label = LABELLED.search(name)
    best: tuple[float, int, Section | None] = (0.0, 0, None)
    for number, block in enumerate(document.blocks):
        if block.kind != "heading":
            continue
        own_label = LABELLED.match(block.text)
        own = set(Query(block.text[own_label.end() if own_label else 0 :]).topic_terms) - set(ignore)
        own = {term for term in own if not term[0].isdigit() or term in wanted}
        shared = len(own & wanted)
        score = shared / len(wanted) * (0.5 + 0.5 * shared / len(own)) if shared else 0.0
        if label and own_label and words(label.group()) == words(own_label.group()):
            score += 1
        if score >= max(0.6, best[0]):
            section = _section_at(document, number)
            best = max(best, (score, len(section.blocks), section), key=lambda item: item[:2])
    return best[2]


def _section_at(document: Document, start: int) -> Section:
    heading = document.blocks[start]
    label = LABELLED.match(heading.text)
    following = [n for n in range(start + 1, len(document.blocks)) if document.blocks[n].kind == "heading"]
    # "Item 2" ends "Item 1A", however the headings between them are styled.
    peers = (
        n
        for n in following
        if label and (m := LABELLED.match(document.blocks[n].text)) and m[1].lower() == label[1].lower()
    )
    by_style = (n for n in following if document.blocks[n].level <= heading.level and n > start + 1)
    stop = next(peers, None) or next(by_style, len(document.blocks))
    return Section(heading.text, document.blocks[start:stop])
