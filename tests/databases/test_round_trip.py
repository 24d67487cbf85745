"""A table written in any form, tidy or not, comes back with the same content."""

import datetime
from functools import partial

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.tables import delimited, ods, records, xls, xlsx

HEADING = ["Name", "Code", "Day", "Amount"]
NAMES = st.text("abcé水 ,;\"'", max_size=8).map(lambda text: f"Q{' '.join(text.split())}z")
RECORDS = st.lists(
    st.tuples(
        NAMES,
        st.integers(0, 999).map("{:04}".format),
        st.dates(datetime.date(1950, 1, 1), datetime.date(2060, 1, 1)),
        st.integers(1, 10**8).map(lambda cents: cents / 100),
    ),
    min_size=2,
    max_size=12,
)
GRIDS = [partial(delimited, "t.csv"), partial(xlsx, "t.xlsx"), partial(xls, "t.xls"), partial(ods, "t.ods")]
WRITERS = [*GRIDS, *(partial(records, f"t.{suffix}") for suffix in ("json", "jsonl", "parquet"))]
SPELLINGS = ["{:.2f}", "{:,.2f}", "${:,.2f}", "{:,.2f} kr", "CHF {:.2f}", "₹ {:,.2f}"]
seeded = settings(max_examples=100, suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])


def stored(rows):
    return [(name, code, str(day), amount) for name, code, day, amount in rows]


@seeded
@given(RECORDS, st.sampled_from(WRITERS))
def test_every_format_gives_the_same_table(load, rows, write):
    loaded = load(write([HEADING, *rows]))
    assert (loaded.columns(), loaded.rows(), loaded.warnings) == (HEADING, stored(rows), [])


@seeded
@given(
    RECORDS,
    st.sampled_from(SPELLINGS),
    st.booleans(),
    st.sampled_from(["%Y-%m-%d", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y"]),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_every_spelling_gives_the_same_values(load, rows, spelling, european, dates, delimiter, encoding):
    marks = str.maketrans(".,", ",.") if european else {}
    written = [(name, code, day.strftime(dates), spelling.format(n).translate(marks)) for name, code, day, n in rows]
    assert load(delimited("t.csv", [HEADING, *written], delimiter, encoding)).rows() == stored(rows)


@seeded
@given(
    st.lists(RECORDS, min_size=1, max_size=3),
    st.sampled_from(GRIDS),
    st.sampled_from([[], [["Ledger"]], [["Ledger"], ["Printed:", "today"], []]]),
    st.sampled_from([None, "Total", "Summe", "Yhteensä", "Everything"]),
    st.sampled_from([[], [["Source: the ledger"]], [[], ["All amounts are before tax and fees"]]]),
    st.integers(0, 2),
)
def test_titles_totals_and_notes_change_no_record(load, groups, write, titles, label, notes, margin):
    def total(rows):
        return [label, None, None, round(sum(row[3] for row in rows), 2)]

    every = [row for group in groups for row in group]
    body = [row for group in groups for row in (*group, total(group))]
    if len(groups) > 1:
        body.append(total(every))
    grid = [[None] * margin + list(row) for row in (*titles, HEADING, *body, *notes)]
    assert load(write(grid)).rows() == stored(every)
