"""`search --exact`: every occurrence of a phrase, in every document."""

from itertools import groupby

from agentcli.analysis.reading import occurrences, phrase_pattern
from agentcli.cli.options import Shared, print_json
from agentcli.documents.library import Library
from agentcli.errors import DocumentError
from agentcli.evidence.model import Evidence
from agentcli.evidence.observation import place_of
from agentcli.render.safe import console, one_line, plain
from agentcli.render.terminal.view import RunView
from agentcli.secrets import masked
from agentcli.text.coverage import READABLE_TEXT, coverage_of
from agentcli.text.sentences import count_of


def print_occurrences(library: Library, phrase: str, most: int | None, shared: Shared, view: RunView) -> None:
    """The occurrences go to stdout, and how many there are and how many files were read to stderr."""
    found: list[Evidence] = []
    files, lost = 0, 0
    for index in library.may_contain(phrase):
        view.activity(f"Reading {index.name}")
        try:
            with library.passing(index):
                own = occurrences(index, phrase)
        except DocumentError as error:
            view.line("Warning", str(error))
            lost += 1
        else:
            found += own
            files += bool(own)
    view.activity("")
    if shared.json:
        keys = ("doc", "page", "section", "line", "text")
        print_json(masked([{key: getattr(item, key) for key in keys} for item in found[:most]]))
    else:
        _print(found[:most], phrase)
    partly = len(library.incomplete())
    read = coverage_of(len(library.indexes) - lost - partly, partly, len(library.skipped) + lost, READABLE_TEXT)
    is_cut = most is not None and most < len(found)
    if is_cut or not shared.quiet:
        shown = f" The first {most} are shown." if is_cut else ""
        view.line("Found", f"{count_of(len(found), 'occurrence')} in {count_of(files, 'file')}; {read}{shown}")


def _print(found: list[Evidence], phrase: str) -> None:
    out = console()
    pattern = phrase_pattern(phrase)
    for (place, text), same in groupby(found, key=lambda item: (place_of(item), item.text)):
        times = len(list(same))
        words = plain(" ".join(text.replace("\t", " | ").split()))
        heading = plain(one_line(f"{place} ({times} times)" if times > 1 else place), "bold")
        if out.is_terminal:
            words.highlight_regex(pattern, "bold reverse")
            out.print(heading, words, "", sep="\n")
        else:
            out.print(heading, words, sep=": ", soft_wrap=True)
