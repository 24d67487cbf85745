"""An answer's sources for the terminal: one numbered entry for each place, which is a link to its file."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import quote

from rich.cells import cell_len
from rich.style import Style
from rich.text import Text

from agentcli.evidence.observation import place_of
from agentcli.evidence.receipts import Source
from agentcli.render.citations import CitedClaim
from agentcli.render.memo import quotation
from agentcli.render.safe import escape_terminal, plain
from agentcli.secrets import redact

_QUOTED_WHOLE = 4
_SHORTEST_QUOTE = 20


class Places:
    def __init__(self, sources: Iterable[Source]) -> None:
        self._sources: dict[str, list[Source]] = {}
        for source in dict.fromkeys(sources):
            self._sources.setdefault(place_of(source), []).append(source)

    @property
    def are_many(self) -> bool:
        return sum(map(len, self._sources.values())) > _QUOTED_WHOLE

    def numbers(self, claim: CitedClaim) -> tuple[int, ...]:
        own = set(map(place_of, claim.sources))
        return tuple(number for number, place in enumerate(self._sources, 1) if place in own)

    def entries(self, is_numbered: bool, width: int | None) -> Iterator[Text]:
        """With a `width`, each place takes one line. Without, each quotation is whole."""
        for number, (place, sources) in enumerate(self._sources.items(), 1):
            lead = Text(f"[{number}] " if is_numbered else "", "blue")
            lead = Text.assemble(lead, (escape_terminal(place), Style(bold=True, link=_link(sources[0]))), ": ")
            quotes = [_quote(source) for source in sources]
            if width is None:
                yield lead + Text("\n    ").join(quotes)
                continue

            more = f" +{len(quotes) - 1}" if len(quotes) > 1 else ""
            room = max(width - lead.cell_len - len(more), _SHORTEST_QUOTE)
            yield Text.assemble(lead, _within(quotes[0], sources[0], room), (more, "dim"))


def _quote(source: Source) -> Text:
    return Text.assemble(*(plain(span.text, "bold reverse" if span.found else "") for span in quotation(source)))


def _within(quoted: Text, source: Source, room: int) -> Text:
    """It is cut between words, so that no number is half written, and keeps the figure that it is quoted for."""
    if quoted.cell_len <= room:
        return quoted
    start = quoted.plain.rfind(source.marks[0]) if source.marks else -1
    figure = quoted[start : start + len(source.marks[0])] if start >= 0 else Text()
    head = quoted[:start] if start >= 0 and cell_len(quoted.plain[:start]) + figure.cell_len >= room - 1 else None
    words, figure = (quoted.copy(), Text()) if head is None else (head, figure)
    words.truncate(max(room - figure.cell_len - 2, 1), overflow="crop")
    words = words[: words.plain.rfind(" ")] if " " in words.plain else words
    return Text.assemble(words, "… " if figure else "…", figure)


def _link(source: Source) -> str | None:
    if source.path.startswith(("http://", "https://")):
        return quote(redact(source.path), safe="%/:?&=#+,@", errors="replace")
    if not Path(source.path).is_absolute():
        return None
    has_pages = source.page and source.path.lower().endswith(".pdf")
    return Path(source.path).as_uri() + (f"#page={source.page}" if has_pages else "")
