"""Reads a question for figures: which measures, for which periods, under which operation.

The grammar is small on purpose. A word outside it is never dropped: it becomes part of a measure, which a table's
labels must then account for, or it is left over.
"""

import re
from dataclasses import replace
from itertools import pairwise

from agentcli.errors import ToolError
from agentcli.periods import Period, find_periods, has_unlisted_range
from agentcli.question.parsed import Operation, ParsedQuestion
from agentcli.question.query import EVERY_PERIOD, YEAR_EARLIER, Query
from agentcli.text.arithmetic import calculate
from agentcli.text.words import STOP_WORDS, fold

_WHEN = "§"  # stands where a period stood
_TOKEN = re.compile(rf"{_WHEN}|[,;<>=+]|[^\W_]+(?:[&.][^\W_]+)*")
_GRAMMAR_TEXT = """what was were is are the a an of for in on at during as did does do have has had s its their me
    please tell show give much amount amounts value values report reported respective respectively compare analyze
    analyse"""
_GRAMMAR = frozenset(_GRAMMAR_TEXT.split())
_PERIOD_TEXT = "year years quarter quarters period periods fiscal end ended ending"
_PERIOD_WORDS = frozenset(_PERIOD_TEXT.split())
_BETWEEN_PERIODS = frozenset({"from", "to", "through", "between", "versus", "vs", "compared", "with"})
_JOINERS = frozenset({"and", ",", ";"})
_INSIDE_LABELS = frozenset({"from", "to", "by", "with"})
PERCENT_WORDS = frozenset({"percent", "percentage"})
_OPERATION_WORDS: dict[Operation, str] = {
    "change": "change changes changed grow grew growth increase increased decrease decreased rise rose fall fell "
    "decline declined difference trend",
    "sum": "sum combined",
    "mean": "average mean",
    "highest": "highest largest higher larger",
    "lowest": "lowest smallest lower smaller",
}
_OPERATION_OF = {word: operation for operation, words in _OPERATION_WORDS.items() for word in words.split()}
_PAIRS: tuple[tuple[Operation, str], ...] = (
    ("share", r"(?P<first>.+) as an? (?:percent|percentage|share|proportion) of (?P<second>.+)"),
    ("share", r"what (?:percent|percentage|share|proportion) of (?P<second>.+) c[ao]mes? from (?P<first>.+)"),
    ("ratio", r"(?P<lead>.*)\bratio of (?P<first>.+?) to (?P<second>.+)"),
    ("ratio", r"(?P<first>.+) divided by (?P<second>.+)"),
    ("difference", r"(?P<lead>.*)\bdifference (?:in (?P<both>.+) )?between (?P<first>.+?) and (?P<second>.+)"),
    ("difference", r"(?P<first>.+) minus (?P<second>.+)"),
)
_LONGEST = 300
_ASKS_FOR_RESULT = re.compile(r"^\W*(?:what(?:'s| is)|calculate|compute)\b:?", re.IGNORECASE)


def parse_question(question: str) -> ParsedQuestion:
    query = Query(question)
    tokens = _tokens(question)
    parsed = ParsedQuestion(periods=tuple(query.periods), every_period=bool(EVERY_PERIOD.search(question)))
    if len(question) > _LONGEST:
        return replace(parsed, leftover=tuple(dict.fromkeys(token for token in tokens if token.isalnum())))

    parsed = _pair(tokens, parsed) or _single(tokens, parsed)
    if parsed.operation != "change" and has_unlisted_range(question):  # only a change needs no more than the ends
        return replace(parsed, leftover=(*parsed.leftover, "through"))
    return parsed


def expression_in(question: str) -> str:
    """The arithmetic that the question consists of, or nothing."""
    text = _ASKS_FOR_RESULT.sub("", question).strip().rstrip("?.= ")
    try:
        calculate(text)
    except ToolError as error:
        if not isinstance(error.__cause__, ArithmeticError):
            return ""
    return text if set(text) & set("-+*/^%×÷(") else ""


def _tokens(question: str) -> list[str]:
    text = EVERY_PERIOD.sub(f" {_WHEN} ", YEAR_EARLIER.sub(f" {_WHEN} ", question))
    for mention in reversed(find_periods(text)):
        if mention.anchored:
            text = f"{text[: mention.start]} {_WHEN} {text[mention.end :]}"
    return _TOKEN.findall(fold(text.replace("%", " percent ")))


def _pair(tokens: list[str], parsed: ParsedQuestion) -> ParsedQuestion | None:
    """An operation on two measures."""
    for operation, pattern in _PAIRS:
        if found := re.fullmatch(pattern, " ".join(tokens)):
            lead, both, first, second = (
                _single((found.groupdict().get(part) or "").split(), parsed, plain=True)
                for part in ("lead", "both", "first", "second")
            )
            if first.measures and second.measures:
                measures = tuple(" ".join((*side.measures, *both.measures)) for side in (first, second))
                leftover = (*lead.measures, *lead.leftover, *both.leftover, *first.leftover, *second.leftover)
                if len(parsed.periods) > 1:  # each measure may have a period of its own
                    leftover += (operation,)
                return replace(parsed, operation=operation, measures=measures, leftover=leftover)
    return None


def _single(tokens: list[str], parsed: ParsedQuestion, plain: bool = False) -> ParsedQuestion:
    """One operation, done on each measure. With `plain`, an operation's word is a word like any other."""
    named = [] if plain else [token for token in tokens if token in _OPERATION_OF]
    operation = _OPERATION_OF[named[0]] if named else "value"
    percent = operation == "change" and bool(PERCENT_WORDS.intersection(tokens))
    measures: list[list[str]] = [[]]
    leftover = []
    for place, token in enumerate(tokens):
        if token in named:
            if _OPERATION_OF[token] != operation:
                leftover.append(token)
        elif token in _JOINERS:
            measures.append([])
        elif _is_grammar(tokens, place, operation, parsed) or (percent and token in PERCENT_WORDS):
            continue
        elif token in STOP_WORDS or token in _BETWEEN_PERIODS or token in "<>=+":
            leftover.append(token)
        else:
            measures[-1].append(token)
    if operation in ("highest", "lowest") and not _asks_which_period(tokens):
        leftover += named  # it may be the highest row that is meant
    periods = parsed.periods
    if operation not in ("value", "change") and _is_range(tokens):
        periods = _years_between(periods)
        if not periods:
            leftover.append("to")
    kept = tuple(" ".join(words) for words in measures if words)
    return replace(parsed, operation=operation, measures=kept, periods=periods, percent=percent, leftover=(*leftover,))


def _is_grammar(tokens: list[str], place: int, operation: Operation, parsed: ParsedQuestion) -> bool:
    """Whether the word only holds the question together, where it stands."""
    token = tokens[place]
    before, after = tokens[max(place - 1, 0)], [*tokens, ""][place + 1]
    following = next((word for word in tokens[place + 1 :] if word not in {"the", "of", *_PERIOD_WORDS}), "")
    picks_a_period = operation in ("highest", "lowest")
    if token == _WHEN:
        return True
    if token in _GRAMMAR:
        return True
    if token in _PERIOD_WORDS:
        return picks_a_period if before in ("which", "what") else before != "many" and _WHEN in tokens
    if token == "which":
        return picks_a_period and after in _PERIOD_WORDS
    if token == "how":
        return after in ("much", "many") or operation == "change" or "compare" in tokens
    if token in ("over", "across") and following == _WHEN:
        return operation != "value" and len(parsed.periods) > 1
    if token == "many":
        return before == "how"
    if token in _BETWEEN_PERIODS and (following == _WHEN or token == "compared"):
        return len(parsed.periods) > 1
    return token in _INSIDE_LABELS


def _asks_which_period(tokens: list[str]) -> bool:
    return any(first in ("which", "what") and second in _PERIOD_WORDS for first, second in pairwise(tokens))


def _is_range(tokens: list[str]) -> bool:
    return any(first in ("from", "to", "between") and second == _WHEN for first, second in pairwise(tokens))


def _years_between(periods: tuple[Period, ...]) -> tuple[Period, ...]:
    """Every year from the first to the last; nothing if they are not plain years."""
    years = [period.year for period in periods if period.year and not (period.month or period.quarter)]
    if not years or len(years) < len(periods):
        return ()
    return tuple(replace(periods[0], year=year) for year in range(min(years), max(years) + 1))
