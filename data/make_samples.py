"""Makes the sample reports and the stocks database: python data/make_samples.py [FOLDER]

Fernwick Cycles and its figures are invented.
"""

import sqlite3
import sys
from contextlib import closing
from pathlib import Path

from reportlab.lib.pagesizes import letter
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import PageBreak, Paragraph, SimpleDocTemplate, Spacer, Table

COMPANY = "Fernwick Cycles, Inc."
ENDS = ["March 31", "June 30", "September 30"]
# In thousands of dollars, for the first three quarters of each year.
INCOME = {
    "Bicycles": {2023: [28_410, 37_920, 35_160], 2024: [31_250, 44_380, 47_905]},
    "Parts and service": {2023: [8_120, 9_870, 9_440], 2024: [9_930, 11_260, 12_415]},
    "Cost of goods sold": {2023: [24_300, 30_710, 29_050], 2024: [27_640, 35_120, 37_380]},
    "Research and development": {2023: [3_050, 3_140, 3_220], 2024: [3_870, 4_015, 4_290]},
    "Selling and administrative": {2023: [10_480, 11_020, 10_760], 2024: [11_305, 12_440, 12_875]},
}
BALANCE = {  # the last year's end, then each quarter's
    "Cash and cash equivalents": [18_760, 15_320, 19_845, 26_410],
    "Accounts receivable": [12_300, 14_115, 18_930, 19_560],
    "Inventories": [22_480, 27_905, 24_370, 21_650],
    "Property and equipment, net": [31_200, 31_880, 34_260, 36_715],
}
EMPLOYEES = [612, 655, 701]
REASONS = [
    "Demand was held back by a wet spring in our northern markets.",
    "Revenue rose mainly because we launched the Heron folding bicycle in April.",
    "Revenue rose mainly because the city of Lindenport ordered a fleet of cargo bicycles.",
]
RISKS = [  # the quarters that a risk appears in, its heading and its text
    ({0, 1, 2}, "Our sales depend on the season and the weather.",
     "Most of our bicycles are sold between April and September. A cold or wet summer would leave us with stock "
     "that we could sell only at a discount."),
    ({0, 1}, "We buy all of our battery cells from one supplier.",
     "If that supplier stopped delivering, we could build electric bicycles for about six weeks."),
    ({2}, "We buy our battery cells from two suppliers.",
     "If both suppliers stopped delivering, we could build electric bicycles for about six weeks."),
    ({0}, "The lease on our paint shop may not be renewed.",
     "The landlord has not yet offered new terms, and moving the ovens would halt frame finishing for a month."),
    ({1, 2}, "New tariffs on aluminium tubing could raise our costs.",
     "A duty of 18% on imported tubing was proposed in May 2024. We may not be able to pass it on to dealers."),
    ({2}, "A recall of brake levers could harm our reputation.",
     "In August 2024, we recalled 4,300 Heron bicycles because a brake lever could crack. Further recalls could "
     "bring lawsuits and lost sales."),
    ({0, 1, 2}, "Larger competitors can undercut our prices.",
     "Several rivals have more capital than we do and sell directly to riders."),
]  # fmt: skip
STOCKS = {"ABC": [200, 208, 232, 225, 226], "XYZ": [810, 803, 798, 795, 791]}
STYLES = getSampleStyleSheet()


def say(text, style="BodyText"):
    return Paragraph(text, STYLES[style])


def amounts(label, values, sign=""):
    return [label, *(f"{sign}{value:,}" if value >= 0 else f"{sign}({-value:,})" for value in values)]


def table(rows, headings, extra=()):
    style = [
        ("ALIGN", (1, 0), (-1, -1), "RIGHT"),
        ("FONTSIZE", (0, 0), (-1, -1), 9),
        ("FONTNAME", (0, 0), (-1, headings - 1), "Helvetica-Bold"),
        ("LINEBELOW", (1, headings - 1), (-1, headings - 1), 0.5, "black"),
        ("LINEABOVE", (1, -1), (-1, -1), 0.5, "black"),
    ]
    return Table(rows, [150] + [82 if len(rows[0]) > 3 else 120] * (len(rows[0]) - 1), style=[*style, *extra])


def income_table(quarter):
    spans = [("Three", quarter)] + [(["Six", "Nine"][quarter - 1], 0)] * (quarter > 0)
    columns = [(first, year) for _, first in spans for year in (2024, 2023)]

    def total(*labels):
        return [sum(sum(INCOME[label][year][first : quarter + 1]) for label in labels) for first, year in columns]

    sales, costs = list(INCOME)[:2], list(INCOME)[2:]
    rows = [
        ["", *(text for length, _ in spans for text in (f"{length} Months Ended {ENDS[quarter]},", ""))],
        ["", *(str(year) for _, year in columns)],
        ["Revenue:"],
        *(amounts(f"    {label}", total(label), "$" * (label == sales[0])) for label in sales),
        amounts("Total revenue", total(*sales)),
        ["Costs and expenses:"],
        *(amounts(f"    {label}", total(label)) for label in costs),
        amounts("Total costs and expenses", total(*costs)),
        amounts("Operating income (loss)", [a - b for a, b in zip(total(*sales), total(*costs), strict=True)], "$"),
    ]
    starts = range(1, len(columns), 2)
    merged = [("SPAN", (n, 0), (n + 1, 0)) for n in starts] + [("ALIGN", (1, 0), (-1, 0), "CENTER")]
    return table([row + [""] * (len(columns) + 1 - len(row)) for row in rows], 2, merged)


def balance_table(quarter):
    pairs = {label: [values[quarter + 1], values[0]] for label, values in BALANCE.items()}
    rows = [["", f"{ENDS[quarter]}, 2024", "December 31, 2023"]]
    rows += [amounts(label, values, "$" * (number == 0)) for number, (label, values) in enumerate(pairs.items())]
    return table([*rows, amounts("Total assets", [sum(side) for side in zip(*pairs.values(), strict=True)], "$")], 1)


def report(quarter, path):
    def footer(canvas, document):
        canvas.setFont("Helvetica", 8)
        canvas.drawString(72, 40, f"{COMPANY} | Quarterly Report | {document.page}")

    revenue = sum(INCOME[label][2024][quarter] for label in list(INCOME)[:2])
    story = [
        say(COMPANY, "Title"),
        say("Quarterly Report", "Heading1"),
        say(f"For the quarter ended {ENDS[quarter]}, 2024"),
        say("About Us", "Heading1"),
        say("Fernwick Cycles designs and builds city, cargo and electric bicycles, and sells them through dealers."),
        say(f"As of {ENDS[quarter]}, 2024, we had {EMPLOYEES[quarter]} employees."),
        say("Review of the Quarter", "Heading1"),
        say(f"Total revenue for the quarter was ${revenue / 1000:.1f} million. {REASONS[quarter]}"),
        PageBreak(),
        say("Statement of Operations", "Heading1"),
        say("(In thousands)"),
        income_table(quarter),
        Spacer(0, 24),
        say("Balance Sheet", "Heading1"),
        say("(In thousands)"),
        balance_table(quarter),
        PageBreak(),
        say("Risk Factors", "Heading1"),
        *(part for held, head, text in RISKS if quarter in held for part in (say(head, "Heading4"), say(text))),
        PageBreak(),
        say("Outlook", "Heading1"),
        say("We plan to keep investing in electric drivetrains and in our network of service workshops."),
    ]
    document = SimpleDocTemplate(str(path), pagesize=letter, title=f"{COMPANY} Quarterly Report", invariant=True)
    document.build(story, onFirstPage=footer, onLaterPages=footer)


def stocks(path):
    path.unlink(missing_ok=True)
    rows = [(name, price, f"2023-01-0{day}") for name, prices in STOCKS.items() for day, price in enumerate(prices, 1)]
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE stocks (obs_id INTEGER PRIMARY KEY, stock_ticker TEXT, price REAL, date DATE)")
        database.executemany("INSERT INTO stocks (stock_ticker, price, date) VALUES (?, ?, ?)", rows)


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
    (folder / "reports").mkdir(parents=True, exist_ok=True)
    for number in range(3):
        report(number, folder / "reports" / f"fernwick_2024_q{number + 1}.pdf")
    stocks(folder / "stocks.db")
