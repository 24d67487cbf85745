"""What `search` prints: the best passages or, with `--exact`, every occurrence of a phrase."""

from itertools import groupby

from agentcli.analysis.reading import occurrences, phrase_pattern
from agentcli.cli.options import Shared, print_json
from agentcli.documents.library import Library
from agentcli.documents.search import Hit, best_passages
from agentcli.errors import DocumentError
from agentcli.evidence.model import Evidence
from agentcli.evidence.observation import place_of
from agentcli.question.query import Query
from agentcli.render.safe import console, one_line, plain
from agentcli.render.terminal.view import RunView
from agentcli.secrets import masked
from agentcli.text.coverage import READABLE_TEXT, coverage_of
from agentcli.text.sentences import count_of


def print_passages(library: Library, text: str, most: int, explain: bool, shared: Shared, view: RunView) -> None:
    query = Query(text)
    searched, reason = best_passages(library, query, most), library.select(query).reason
    view.activity("")
    for warning in searched.warnings:
        view.line("Warning", warning)
    if unseen := searched.left_out({hit.index.name for hit in searched.hits}):
        view.line("Note", f"{count_of(len(unseen), 'more file')} may match as well. Raise -k for them, or use --exact.")

    if shared.json:
        print_json(masked([_as_json(hit, explain, reason) for hit in searched.hits]))
        return

    out = console()
    if explain:
        out.print(plain(f"Searched {', '.join(searched.searched)}: {reason}\n", "dim"))
    for number, hit in enumerate(searched.hits, 1):
        place = place_of(hit.index.evidence(hit.passage))
        out.print(plain(f"{number}. {place}", "bold"), plain(f"score {hit.score:.2f}", "dim"))
        if explain:
            parts = " + ".join(f"{name} {value:.2f}" for name, value in hit.contributions.items())
            matched = ", ".join(hit.words) or "no words"
            out.print(plain(f"{parts}\nmatched: {matched}\nsection: {hit.passage.section or '–'}", "cyan"))
        out.print(plain(hit.passage.text.replace("\t", "  ") + "\n"), soft_wrap=not out.is_terminal)


def _as_json(hit: Hit, explain: bool, reason: str) -> dict[str, object]:
    item: dict[str, object] = {"doc": hit.index.name}
    item |= {key: getattr(hit.passage, key) for key in ("page", "section", "line", "text")}
    item["score"] = round(hit.score, 4)
    if explain:
        item["explain"] = {"signals": hit.contributions, "words": hit.words, "documents": reason}
    return item


def print_occurrences(library: Library, phrase: str, most: int | None, shared: Shared, view: RunView) -> None:
    """The occurrences go to stdout, and how many there are and how many files were read to stderr."""
    found: list[Evidence] = []
    lost = 0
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
    view.activity("")
    if shared.json:
        keys = ("doc", "page", "section", "line", "text")
        print_json(masked([{key: getattr(item, key) for key in keys} for item in found[:most]]))
    else:
        _print_places(found[:most], phrase)
    partly = len(library.incomplete())
    read = coverage_of(len(library.indexes) - lost - partly, partly, len(library.skipped) + lost, READABLE_TEXT)
    is_cut = most is not None and most < len(found)
    if is_cut or not shared.quiet:
        shown = f" The first {most} are shown." if is_cut else ""
        files = count_of(len({item.doc for item in found}), "file")
        view.line("Found", f"{count_of(len(found), 'occurrence')} in {files}; {read}{shown}")


def _print_places(found: list[Evidence], phrase: str) -> None:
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
