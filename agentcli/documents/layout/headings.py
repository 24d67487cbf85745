"""Works out which columns each heading of a table stands over."""

from agentcli.documents.layout.rows import Run
from agentcli.periods import find_periods

Span = tuple[float, float]


def column_headings(lines: list[list[Run]], columns: list[Span]) -> list[str]:
    """One heading a column, from stacked lines of headings that may each span several columns."""
    parts: list[list[str]] = [[] for _ in columns]
    for runs in reversed(lines):
        below = [" ".join(part) for part in parts] if runs is not lines[-1] else []
        for run, covered in zip(runs, _covered(runs, columns, below), strict=True):
            for column in covered:
                parts[column].insert(0, run.text)
    return [" ".join(part) for part in parts]


def _covered(runs: list[Run], columns: list[Span], below: list[str]) -> list[range]:
    """`below` is what the lower lines already call each column."""
    lowest = not below
    count = len(columns)
    homes = [min(range(count), key=lambda n: _distance(run, columns[n])) for run in runs]
    dated = [bool(find_periods(run.text)) or run.text.lower().endswith("ended") for run in runs]
    if len(runs) == count and homes == sorted(homes) and len(set(homes)) >= count - 1:
        return [range(n, n + 1) for n in range(count)]
    if all(dated) and count % len(runs) == 0 and (not lowest or len(runs) == 1):
        width = count // len(runs)
        if all(home // width == number for number, home in enumerate(homes)):
            return [range(n * width, (n + 1) * width) for n in range(len(runs))]
    spans: list[range] = []
    for number, run in enumerate(runs):
        first = spans[-1].stop if spans else 0
        last = homes[number + 1] if number + 1 < len(runs) else count
        home = homes[number]
        options = [range(a, b + 1) for a in range(min(first, home), home + 1) for b in range(home, max(last, home + 1))]
        errors = {span: abs((columns[span[0]][0] + columns[span[-1]][1]) / 2 - run.middle) for span in options}
        extent = columns[home][1] - columns[home][0]
        fits = columns[home][0] - 0.15 * extent <= run.left and run.right <= columns[home][1] + 0.3 * extent
        centred = [span for span in options if errors[span] <= min(errors.values()) + 0.25 * extent]
        if fits and not lowest and not dated[number]:
            # A narrow heading spans only columns that its neighbours' names would not tell apart without it.
            alike = (span for span in centred if all(below.count(below[n]) > 1 for n in span))
            distinct = (span for span in alike if len({below[n] for n in span}) == len(span))
            spans.append(max(distinct, key=len, default=range(home, home + 1)))
        elif fits and lowest:
            spans.append(range(home, home + 1))
        else:
            spans.append(min(centred, key=errors.__getitem__) if lowest else max(centred, key=len))
    return spans


def _distance(run: Run, column: Span) -> float:
    """Zero or less when the run's middle is inside the column."""
    return max(column[0] - run.middle, run.middle - column[1])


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
