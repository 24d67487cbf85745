"""Says which figures were not read, where that may matter."""

from collections.abc import Iterable, Sequence

from agentcli.evidence.model import Evidence, ToolResult, Unseen
from agentcli.evidence.observation import place_of
from agentcli.evidence.receipts import Source
from agentcli.text.sentences import listed

NOT_READ = "{figures} not read ({places}): {reason}."
_LEADING_PLACES = 5
_MOST_NAMED = 8


def that_mattered(results: Sequence[ToolResult], sources: Sequence[Source], is_answered: bool) -> list[Unseen]:
    """Those beside an answer's sources. Where the answer is missing or in doubt, those beside the best passages too."""
    places = {_spot(source) for source in sources}
    for result in () if is_answered else results:
        offered = [*result.evidence, *(unseen.place for unseen in result.unseen_figures)]
        places.update(list(dict.fromkeys(map(_spot, offered)))[:_LEADING_PLACES])
    return [unseen for result in results for unseen in result.unseen_figures if _spot(unseen.place) in places]


def figure_warnings(figures: Iterable[Unseen]) -> list[str]:
    """A sentence for each reason."""
    by_reason: dict[str, list[Evidence]] = {}
    for unseen in dict.fromkeys(figures):
        by_reason.setdefault(unseen.reason, []).append(unseen.place)

    return [
        NOT_READ.format(
            figures="Figures were" if len(places) > 1 else "A figure was", places=named(places), reason=reason
        )
        for reason, places in by_reason.items()
    ]


def named(places: Sequence[Evidence]) -> str:
    """`report.pdf, pages 3 and 5; notes.md, line 40`."""
    groups: dict[tuple[str, str], list[Evidence]] = {}
    for place in places:
        groups.setdefault((place.doc, place_of(place) if place.paging == "none" else ""), []).append(place)

    names = []
    for first, *others in groups.values():
        pages = sorted({place.page or 1 for place in (first, *others)})
        if first.paging == "none" or len(pages) == 1:
            names.append(place_of(first))
        else:
            names.append(f"{first.doc}, {first.paging}s {listed(list(map(str, pages)))}")
    return "; ".join(names[:_MOST_NAMED]) + ("; and more" if len(names) > _MOST_NAMED else "")


def _spot(item: Evidence | Source) -> tuple[str, int | None, str]:
    """A page or, in a file that has none, a section."""
    return (item.doc, None, item.section) if item.paging == "none" else (item.doc, item.page, "")
