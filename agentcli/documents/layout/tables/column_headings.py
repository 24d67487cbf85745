"""Works out which columns each heading of a table stands over."""

import re
from dataclasses import replace
from functools import partial
from itertools import takewhile

from agentcli.documents.layout.rows import SOFT_HYPHEN, Run, Span, joined
from agentcli.documents.layout.tables.labels import without_marks
from agentcli.periods import find_periods


def column_headings(lines: list[list[Run]], columns: list[Span]) -> list[str]:
    """One heading a column, from stacked lines of headings that may each span several columns."""
    # Headings are short, so a hyphen at a line's end is mostly a word's own.
    lines = [[replace(run, text=run.text.replace(SOFT_HYPHEN, "-")) for run in runs] for runs in lines]
    lines = _with_whole_cells(lines)
    stacks: list[list[Run]] = [[] for _ in columns]

    upper_lines = []
    for runs in reversed(lines):
        lowest = [run for run in runs if not stacks[_home(run, columns)]]
        _put_on(stacks, lowest, _under_lowest(lowest, columns, stacks))
        upper_lines.append([run for run in runs if run not in lowest])

    for runs in upper_lines:
        _put_on(stacks, runs, _under_upper(runs, columns, stacks))
    return list(map(_name, stacks))


def _put_on(stacks: list[list[Run]], runs: list[Run], spans: list[range]) -> None:
    for run, span in reversed(list(zip(runs, spans, strict=True))):
        for column in span:
            stacks[column].insert(0, run)


def _name(runs: list[Run]) -> str:
    return joined([run.text for run in runs]) if runs else ""


def _with_whole_cells(lines: list[list[Run]]) -> list[list[Run]]:
    """A heading that wraps is drawn line after line. It is joined, and stands where its last line does."""
    lines = [list(runs) for runs in lines]
    for number, runs in enumerate(lines):
        for run in list(runs):
            lower = next((lower for lower in lines[number + 1 :] if any(map(run.meets, lower))), [])
            under = list(filter(run.meets, lower))
            if len(under) == 1 and _wraps(run, under[0]):
                rest = under[0]
                left, right = min(run.left, rest.left), max(run.right, rest.right)
                whole = replace(rest, text=joined([run.text, rest.text]), left=left, right=right, top=run.top)
                lower[lower.index(rest)] = whole
                runs.remove(run)
    return [runs for runs in lines if runs]


def _wraps(run: Run, rest: Run) -> bool:
    """A period that ends in its year is whole, and what is drawn next is another heading."""
    is_next = rest.order == run.order + 1 and rest.top - run.bottom < 0.7 * run.height
    return is_next and run.offset(rest) < run.size + 1 and not re.search(r"\d, (?:19|20)\d\d$", run.text)


def _under_lowest(runs: list[Run], columns: list[Span], stacks: list[list[Run]]) -> list[range]:
    """The columns of headings that have no other under them."""
    homes = [_home(run, columns) for run in runs]
    if not any(stacks) and len(runs) == len(columns) and len(set(homes)) >= len(runs) - 1:
        return [range(n, n + 1) for n in range(len(runs))]

    spans = []
    for run, home in zip(runs, homes, strict=True):
        left, right = columns[home]
        fits = left - 0.15 * (right - left) <= run.left and run.right <= right + 0.3 * (right - left)
        free = [n == home or not (stacks[n] or n in homes) for n in range(len(columns))]
        options = [range(home, home + 1)] if fits else _spans_around(home, free)
        spans.append(min(options, key=partial(_off_centre, run, columns)))
    return spans


def _under_upper(runs: list[Run], columns: list[Span], stacks: list[list[Run]]) -> list[range]:
    """The columns of one line's headings over other headings. None covers a heading that reaches up beside it."""
    homes = [_home(run, columns) for run in runs]
    repeats = _repeats([without_marks(_name(stack)) for stack in stacks])
    spans: list[range] = []
    for number, (run, home) in enumerate(zip(runs, homes, strict=True)):
        first = spans[-1].stop if spans else 0
        last = _first_column(runs[number + 1], columns) if number + 1 < len(runs) else len(columns)
        is_lower = [not stack or stack[0].top > run.bottom - run.size / 2 for stack in stacks]
        options = _spans_around(home, [first <= n < last and is_lower[n] for n in range(len(columns))])

        left, right = columns[home]
        least = min(_off_centre(run, columns, span) for span in options)
        centred = [span for span in options if _off_centre(run, columns, span) <= least + 0.25 * (right - left)]
        repeat = next((span for span in repeats if home in span and span in options), None)
        width = len(columns) // len(runs)
        share = range(number * width, (number + 1) * width)
        are_shared = width * len(runs) == len(columns) and all(at // width == n for n, at in enumerate(homes))

        if _is_first_line(run, home, stacks) and not (repeat in centred and len({r.text for r in runs}) > 1):
            spans.append(range(home, home + 1))
        elif repeat and sum(at in repeat for at in homes) == 1 and len(runs) > 1:
            spans.append(repeat)
        elif are_shared and all(map(_is_dated, runs)) and share in options and _may_date(run, share, columns, stacks):
            spans.append(share)
        else:
            spans.append(max(centred, key=len))
    return spans


def _may_date(run: Run, span: range, columns: list[Span], stacks: list[list[Run]]) -> bool:
    """A period that stands far to the right heads the first columns only if they are periods too."""
    left, right = columns[span[0]][0], columns[span[-1]][1]
    return run.middle < right - 0.25 * (right - left) or all(any(map(_is_dated, stacks[n])) for n in span)


def _spans_around(home: int, free: list[bool]) -> list[range]:
    first = home - len(list(takewhile(bool, reversed(free[:home]))))
    last = home + len(list(takewhile(bool, free[home + 1 :])))
    return [range(start, end + 1) for start in range(first, home + 1) for end in range(home, last + 1)]


def _off_centre(run: Run, columns: list[Span], span: range) -> float:
    return abs((columns[span[0]][0] + columns[span[-1]][1]) / 2 - run.middle)


def _is_dated(run: Run) -> bool:
    return bool(find_periods(run.text))


def _repeats(names: list[str]) -> list[range]:
    """The groups of columns whose headings come again in the same order, as "Men, Women" under each year."""
    best: list[range] = []
    for start, name in enumerate(names):
        if name and name in names[start + 1 :] and (width := names.index(name, start + 1) - start) > 1:
            groups = [range(at, at + width) for at in range(start, len(names) - width + 1, width)]
            same = [names[group.start : group.stop] == names[start : start + width] for group in groups]
            alike = groups[: len(list(takewhile(bool, same)))]
            if len(alike) > 1 and len(alike) * width > sum(map(len, best)):
                best = alike
    return best


def _is_first_line(run: Run, home: int, stacks: list[list[Run]]) -> bool:
    """Whether it stands on one column's heading as the lines of a heading that wraps do."""
    rest = stacks[home][0]
    others = (stack[0] for stack in stacks if stack and stack[0] is not rest)
    if re.fullmatch(r"[\d\W]+", rest.text) or _is_dated(run) or any(map(run.meets, others)):
        return False
    is_alone = sum(stack[:1] == [rest] for stack in stacks) == 1
    return is_alone and run.offset(rest) < 0.3 * run.height and rest.top - run.bottom < 0.5 * run.height


def _first_column(run: Run, columns: list[Span]) -> int:
    return min([_home(run, columns), *(n for n, (_, right) in enumerate(columns) if right > run.left + run.size)])


def _home(run: Run, columns: list[Span]) -> int:
    """The column that holds the run's middle, or is nearest to it."""
    return min(range(len(columns)), key=lambda n: max(columns[n][0] - run.middle, run.middle - columns[n][1]))


def same_columns(spans: list[Span], above: list[Span]) -> list[Span] | None:
    """The columns of the page before, if these line up with them. Facing pages may have different margins."""
    shifts = (0.0, spans[-1][1] - above[-1][1]) if len(spans) == len(above) > 1 else (0.0,)
    for shift in shifts:
        moved = [(left + shift, right + shift) for left, right in above]
        met = [[other for other in moved if _lines_up(span, other)] for span in spans]
        if all(len(found) == 1 for found in met) and len({found[0] for found in met}) == len(spans) >= len(above) / 2:
            return moved
    return None


def _lines_up(span: Span, other: Span) -> bool:
    """By the left, the right or the middle."""
    return min(abs(span[0] - other[0]), abs(span[1] - other[1]), abs(sum(span) - sum(other)) / 2) < 5
