"""The library's `find`: which files hold an exact phrase, how often, and where."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain

from agentcli.analysis import reading
from agentcli.documents.library import Library, Skipped
from agentcli.evidence.model import Evidence, Finding, ToolResult
from agentcli.text.coverage import READABLE_TEXT, coverage_of
from agentcli.text.sentences import count_of, listed
from agentcli.tools.context import ToolContext
from agentcli.tools.documents.results import fresh, some_of

_MOST_COUNTED = 200  # files


def find_in_every_file(
    library: Library, phrases: Sequence[str], start: int, tool: str, context: ToolContext
) -> ToolResult:
    by_file: dict[str, list[Evidence]] = {}
    findings: list[Finding] = []
    lines: list[str] = []
    gone: dict[str, str] = {}
    for phrase in phrases:
        found, quotes, lost = _occurrences(library, phrase, context)
        gone |= {item.doc: item.reason for item in lost}
        for name, own in quotes.items():
            by_file[name] = list(dict.fromkeys([*by_file.get(name, ()), *own]))
        firsts = [_first(phrase, occurrences) for occurrences in found.values()]
        findings += firsts or [Finding(tool, phrase, "not_found")]
        lines += _tally(phrase, found, firsts)

    skipped = gone | {item.doc: item.reason for item in library.skipped}
    incomplete = sorted(library.incomplete() - skipped.keys())
    whole = len(library.indexes) - len(gone) - len(incomplete)
    coverage = coverage_of(whole, len(incomplete), len(skipped), READABLE_TEXT)
    if incomplete:
        lines.append(f"Some text is missing from {some_of(incomplete)}.")
    if skipped:
        lines.append(f"Skipped: {some_of([f'{doc} ({reason})' for doc, reason in skipped.items()])}.")
    tally = Evidence("tool", tool, "\n".join([coverage, *lines]))

    if context.tight:  # a small model never reads this result: code words the answer from each file's first
        quoted = tuple(dict.fromkeys(finding.quote for finding in findings if finding.quote))
        result = ToolResult(evidence=quoted, findings=tuple(findings), skipped=skipped, coverage=coverage)
    else:
        result = _page(by_file, context.observation_tokens, start)
    return replace(result, status="ok", evidence=(tally, *result.evidence), consulted=tuple(by_file))


def _occurrences(
    library: Library, phrase: str, context: ToolContext
) -> tuple[dict[str, list[Evidence]], dict[str, list[Evidence]], list[Skipped]]:
    """Those of each file that has any, one by one and as they are read; and the files that can no longer be read."""
    found, quotes, gone = {}, {}, []
    for index in library.may_contain(phrase):
        context.activity(f"Reading {index.name}")
        with library.passing(index):
            readable, lost = fresh(library, [index])
            gone += lost
            if readable and (occurrences := reading.occurrences(index, phrase)):
                found[index.name] = occurrences
                quotes[index.name] = reading.quotes_of(index, phrase)
    return found, quotes, gone


def _first(phrase: str, occurrences: Sequence[Evidence]) -> Finding:
    """Where the file first has the phrase as words of its own. Failing that, the longer word that holds it."""
    for item in dict.fromkeys(occurrences):
        for form in reading.forms_in(item.text, phrase):
            if reading.is_form_of(form, phrase):
                return Finding(item.doc, phrase, "answered", form, item)
    first = occurrences[0]
    return Finding(first.doc, phrase, "answered", next(reading.forms_in(first.text, phrase), phrase), first)


def _tally(phrase: str, found: Mapping[str, Sequence[Evidence]], firsts: Sequence[Finding]) -> list[str]:
    times = count_of(sum(map(len, found.values())), "time")
    lines = [f'"{phrase}" occurs {times}, in {count_of(len(found), "file")}.']

    counts = [f"{name}: {len(occurrences)}" for name, occurrences in found.items()]
    if len(counts) > _MOST_COUNTED:
        counts[_MOST_COUNTED:] = [f"{len(counts) - _MOST_COUNTED:,} more"]
    if counts:
        lines.append(listed(counts))

    if inside := [f"{f.doc} ({f.value})" for f in firsts if not reading.is_form_of(str(f.value), phrase)]:
        lines.append(f"It stands only inside a longer word in {some_of(inside)}.")
    return lines


def _page(found: Mapping[str, Sequence[Evidence]], tokens: int, start: int) -> ToolResult:
    """Each file's first occurrence comes before any file's second."""
    every = [*(own[0] for own in found.values()), *chain.from_iterable(own[1:] for own in found.values())]
    result = reading.part_of(every, tokens, start)
    return replace(result, unseen=tuple(found)[max(start + len(result.evidence), _MOST_COUNTED) :])
