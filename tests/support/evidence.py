"""A small report, as the check is given it."""

from agentcli.checking.check import check
from agentcli.evidence.model import Cell, Evidence
from agentcli.periods import read_period

Q2, Q3 = "Three Months Ended June 30, 2022", "Three Months Ended September 30, 2022"
ROWS = {
    "Revenue": ("$7,120", "$7,865"),
    "Cost of revenue": ("4,010", "4,395"),
    "Marketing": ("1,218", "1,153"),
    "Other income": ("14", "(23)"),
    "Net income (loss)": ("310", "(1,206)"),
}
CELLS = tuple(
    Cell(row, column, value, "million", period=read_period(column))
    for row, values in ROWS.items()
    for column, value in zip((Q2, Q3), values, strict=True)
)
TABLE = Evidence("passage", "r.pdf", "\n".join("\t".join((row, *v)) for row, v in ROWS.items()), 2, cells=CELLS, id=1)
NOTES = Evidence(
    "passage",
    "r.pdf",
    "We had 410 shops and 455 shops in 2021 and 2022, respectively. The margin was 12.5%. Freight costs decreased 6%. "
    "The Bergen depot ships 640 crates a day. The Turin depot ships 820 crates a day. Storage costs 35 euros a month. "
    "Either party may end the lease on thirty (30) days' notice. The lease was signed by Ingrid Solheim on 9 May 2019. "
    "Permit KX-4471 covers the site. Visitors must wear helmets at all times. The budget for 2021-22 is $3.1 million.",
    3,
    section="Operations › Depots",
    id=2,
)
OTHER = Evidence("passage", "r.pdf", "The canteen serves soup on weekdays.", 9, id=3)


def checked(answer, question="How did it go?", *more, judge=None):
    return check(answer, question, [Evidence("user", "you", question), TABLE, NOTES, OTHER, *more], judge)


def calculation(expression, value):
    return Evidence("calculation", "calculator", f"{expression} = {value}", inputs=expression, id=4)


def problems(result):
    return " ".join(f"{problem.text}: {problem.note}" for problem in result.problems)
