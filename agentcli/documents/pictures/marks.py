"""The marks that stand for a document's figures in its passages."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from agentcli.documents.model import Block, Document, Illustration
from agentcli.text.sentences import shorten

LABELS_FOLLOW = " Its labels, which are no table:"
NUMBERED_CAPTION = re.compile(
    r"(?:[^\W\d_]{3,12}\.? |[\u4e00-\u9fff]{1,2} ?)\d{1,2}(?:[.-]\d{1,3})?(?:[.:：](?!\d)|\s[–—|-]?\s?[^\W\da-z])"
)
"""A word and a number, as in "Figure 3:", "Abb. 2.1" or "图 4"."""
_LONGEST_CAPTION = 240
_REPEATED = 3


def with_marks(document: Document) -> Document:
    """`[Figure, page 4: Sales by region]`. Where a file has no pages, its pictures are counted instead."""
    blocks, count = _without_decoration(document.blocks), 0
    for number, block in enumerate(blocks):
        if illustration := block.illustration:
            count += 1
            place = f"picture {count}" if document.paging == "none" else f"{document.paging} {block.page}"
            caption = shorten(_caption(illustration, blocks, number), _LONGEST_CAPTION)
            mark = f"[Figure, {place}: {caption}]" if caption else f"[Figure, {place}]"
            blocks[number] = replace(block, illustration=replace(illustration, caption=caption, mark=mark))
    return replace(document, blocks=tuple(blocks))


def marked_text(block: Block) -> str:
    """A block as a passage has it."""
    if block.illustration is None:
        return block.text
    return f"{block.illustration.mark}{LABELS_FOLLOW}\n{block.text}" if block.text else block.illustration.mark


def without_picture_data(document: Document) -> Document:
    blocks = (
        replace(block, illustration=replace(block.illustration, data=b"")) if block.illustration else block
        for block in document.blocks
    )
    return replace(document, blocks=tuple(blocks))


def _caption(illustration: Illustration, blocks: Sequence[Block], number: int) -> str:
    """A numbered line under it, unless that leads into a table, says more than the text that stands in for it."""
    following = blocks[number + 1 : number + 3]
    if illustration.page or not following or following[-1].kind == "table":
        return illustration.caption
    is_caption = following[0].page == blocks[number].page and NUMBERED_CAPTION.match(following[0].text)
    return following[0].text if is_caption and following[0].level not in range(1, 7) else illustration.caption


def _without_decoration(blocks: Sequence[Block]) -> list[Block]:
    """Leaves out icons, and all but the first of a picture that keeps coming, as a logo does."""
    files = [block.illustration.data if block.illustration and not block.illustration.page else b"" for block in blocks]
    counts = Counter(filter(None, files))
    if not counts:
        return list(blocks)

    from agentcli.documents.pictures.images import is_icon_file

    kept, left_out = [], set(filter(is_icon_file, counts))
    for block, data in zip(blocks, files, strict=True):
        if data not in left_out:
            kept.append(block)
        if counts[data] >= _REPEATED:
            left_out.add(data)
    return kept
