"""Has a small model choose among the rows and periods that the documents have. Code then takes the figures."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, get_args

from langchain_core.messages import AIMessage, HumanMessage, SystemMessage

from agentcli.agents.constrained.asking import ask
from agentcli.agents.worker import StepContext
from agentcli.analysis.answers import is_long
from agentcli.analysis.series.periods import Slot, slots_for
from agentcli.analysis.series.rows import rows_of
from agentcli.analysis.series.shortlist import Candidate, has_every_name, shortlist, words_left_over, words_naming
from agentcli.analysis.series.stating import Wanted
from agentcli.documents.selection import Target
from agentcli.evidence.figures import read_figures
from agentcli.models.request import fixed
from agentcli.models.schemas import TEXT, Schema, choice, matching, record
from agentcli.question.parsed import CALCULATIONS
from agentcli.question.parser import parse_question
from agentcli.question.query import Query
from agentcli.text.words import terms
from agentcli.tools.documents.results import targets_for
from agentcli.trace.events import Action, Job

ROWS = "Rows:\n{rows}\nRequest: {question}"
UNSURE = "The model was unsure which figure the question means."


def _row_example(request: str, figure: str, wanted: str, row: str = "") -> tuple[HumanMessage, AIMessage]:
    fields = {"figure": figure, "wants": wanted} | ({"row": row} if row else {})
    return HumanMessage(request), AIMessage(json.dumps(fields))


def _period_example(question: str, periods: str, year_to_date: bool = False) -> tuple[HumanMessage, AIMessage]:
    return HumanMessage(question), AIMessage(json.dumps({"periods": periods, "year_to_date": year_to_date}))


CHOOSE_ROW = fixed(
    SystemMessage(
        """Reports have these rows of figures. Copy all the words of a request that name its figure, say what it \
wants, and give the row.
"figures": the amount in one period or several.
"change": how much it moved.
"highest", "lowest": the period in which it was so.
"words": a reason, a method or a description.
"other": no row holds it."""
    ),
    *_row_example(
        ROWS.format(
            rows="Sales, Flour\nCost of sales, Flour\nTotal sales\nWages\nAssets, Grain\nChanges in assets, Grain",
            question="Take me through flour revenue, one report after another.",
        ),
        "flour revenue",
        "figures",
        "Sales, Flour",
    ),
    *_row_example("Request: How does the mill value its grain?", "grain", "words"),
    *_row_example("Request: By how much has grain gone up since May?", "grain", "change", "Assets, Grain"),
    *_row_example("Request: What were sales without flour in June?", "sales without flour", "other"),
    *_row_example("Request: wages and grain, each quarter", "wages and grain", "figures", "Wages"),
    *_row_example("Request: Which product sold best?", "product", "other"),
    *_row_example("Request: When did the mill's turnover peak?", "turnover", "highest", "Total sales"),
)
CHOOSE_PERIODS = fixed(
    SystemMessage(
        "Say which periods a request needs: all of them, only those named, or the latest few. "
        "Say too whether it asks for year-to-date totals."
    ),
    *_period_example("How has rent developed over the five reports?", "all"),
    *_period_example("By how much did rent rise from Q1 to Q4?", "named"),
    *_period_example("Show rent from March through December.", "all"),
    *_period_example("rent in the last two quarters", "latest 2"),
    *_period_example("List the cumulative rent at each date.", "all", year_to_date=True),
    *_period_example("What is the rent now?", "latest 1"),
    *_period_example("Compare rent in May with that in October.", "named"),
    *_period_example("How did rent move in 2030, from the first quarter to the last, step by step?", "all"),
)
TRANSLATE = fixed(
    SystemMessage("Translate the request into English, in the terms that a company's report uses. Do not answer it."),
    HumanMessage("Quanto ha speso il mulino per gli stipendi nel secondo trimestre del 2030?"),
    AIMessage('{"english": "How much did the mill spend on wages in the second quarter of 2030?"}'),
)
_NO_ROW = ("words", "other")
_MOST_CHOSEN = 3
_STRAY_WORDS = 2
_REPLY_TOKENS = 120
_SURE = 0.7
_SPARE_PERIODS = 2  # between those that are named, so few are simply shown too
_FIGURE = matching(r'[^"\\]{1,100}')


@dataclass(frozen=True)
class _Rows:
    chosen: list[Candidate]
    wanted: str
    is_sure: bool


def following(context: StepContext, targets: Sequence[Target]) -> Action | None:
    """The step that states the figures. None where the request wants something else, or no row has them."""
    tool, library = context.toolbox.series, context.toolbox.resources.library
    indexes = list(dict.fromkeys(target.index for target in targets))
    counts_back = len(library.indexes) > 1 and any(own.back is not None for own in Query(context.question).periods)
    is_read_whole = len(indexes) == 1 and not is_long(indexes) and not counts_back
    if tool is None or is_read_whole or not any(map(rows_of, indexes)):
        return None

    query = _in_the_documents_words(context)
    targets = targets_for(library, query)[0]
    has_own_figures = bool(read_figures(query.without_periods))
    if query.wants_words or has_own_figures or parse_question(query.text).operation in CALCULATIONS:
        return None

    candidates = shortlist(library, query, targets)
    offered = {row.name: row for row in candidates if any(slot.found for slot in slots_for(row, query, targets))}
    if not offered or not has_every_name(query, candidates):
        return None

    rows = _choose_rows(context, query, offered)
    if rows is None or not has_every_name(query, rows.chosen):
        return None
    slots = [slot for row in rows.chosen for slot in slots_for(row, query, targets)]
    if not _can_give(rows, query, slots):
        return None

    given: dict[str, Any] = {"query": query.text, "rows": [row.name for row in rows.chosen], "wanted": rows.wanted}
    spans, is_sure = _spans(slots, rows.wanted), rows.is_sure
    has_running_totals = _has_running_totals(query, rows.chosen, targets)
    if len(spans) > 1 or has_running_totals:
        schema = record(periods=choice(spans), year_to_date={"type": "boolean"})
        form = ask(context.model, [*CHOOSE_PERIODS, HumanMessage(query.text)], schema, _REPLY_TOKENS, scored=True)
        if form.chance_among("periods", spans) >= _SURE:  # otherwise all of them, which does no harm
            given["periods"] = spans.get(form.text("periods"))
        if has_running_totals and form.fields.get("year_to_date") is True:
            given["year_to_date"] = True
            is_sure = is_sure and form.chance_among("year_to_date", (True, False)) >= _SURE

    job = Job("series", doubt="" if is_sure else UNSURE)
    return Action(tool.name, {name: value for name, value in given.items() if value}, job=job)


def _in_the_documents_words(context: StepContext) -> Query:
    """Rows are shortlisted by their words, so a question that has hardly any of the documents' is translated."""
    query = Query(context.question)
    own = set(query.all_terms)
    held = context.toolbox.resources.library.holds(own)
    if len(own - held) <= max(len(held), _STRAY_WORDS):
        return query
    form = ask(context.model, [*TRANSLATE, HumanMessage(query.text)], record(english=TEXT), _REPLY_TOKENS)
    return Query(form.text("english") or query.text)


def _choose_rows(context: StepContext, query: Query, offered: dict[str, Candidate]) -> _Rows | None:
    """One row at a time, until the figure's words are accounted for. In a list, the model adds all that are alike."""
    rows, request, left = _Rows([], "", is_sure=True), query.text, dict(offered)
    while len(rows.chosen) < _MOST_CHOSEN:
        asked = HumanMessage(ROWS.format(rows="\n".join(left), question=request) + context.briefing)
        schema = _row_schema(list(left), context.model.profile.grammars)
        form = ask(context.model, [*CHOOSE_ROW, asked], schema, _REPLY_TOKENS, scored=True)
        if form.text("wants") not in get_args(Wanted) or form.text("row") not in left:
            return None

        is_sure = rows.is_sure and form.chance_among("row", left) >= _SURE
        rows = _Rows([*rows.chosen, left.pop(form.text("row"))], rows.wanted or form.text("wants"), is_sure)
        if len(rows.chosen) == 1:  # of two figures, the model may copy out only one
            request = f"{form.text('figure') or request} {words_naming(query, list(left.values()))}"
        request = words_left_over(query, request, rows.chosen)
        if not request:
            return rows
        left = {name: row for name, row in left.items() if row.terms.intersection(terms(request))}
        if not left:
            return None
    return None


def _row_schema(names: list[str], grammars: bool) -> Schema:
    if not grammars:
        return record(figure=TEXT, wants=choice([*get_args(Wanted), *_NO_ROW]), row=choice([*names, ""]))
    with_row = record(figure=_FIGURE, wants=choice(get_args(Wanted)), row=choice(names))
    return {"anyOf": [with_row, record(figure=_FIGURE, wants=choice(_NO_ROW))]}


def _can_give(rows: _Rows, query: Query, slots: Sequence[Slot]) -> bool:
    if rows.wanted != "figures":
        return len(slots) >= 2 * len(rows.chosen)  # the text says what a single period is set against
    return not query.wants_percent or any(slot.found and slot.found.figure.percent for slot in slots)


def _spans(slots: Sequence[Slot], wanted: str) -> dict[str, list[str]]:
    """The periods that may be meant, by what the model calls them. It is poor at copying out a list of dates."""
    every = list(dict.fromkeys(slot.name for slot in sorted(slots, key=lambda slot: slot.order)))
    named = list(dict.fromkeys(slot.name for slot in slots if slot.is_named))
    fewest, spare = (1, _SPARE_PERIODS) if wanted == "figures" else (2, 0)

    spans: dict[str, list[str]] = {"all": []}
    if fewest <= len(named) < len(every) - spare:
        spans["named"] = named
    if set(named) <= set(every[-1:]):
        spans |= {f"latest {count}": every[-count:] for count in range(fewest, len(every))}
    return spans


def _has_running_totals(query: Query, chosen: Sequence[Candidate], targets: Sequence[Target]) -> bool:
    if any(period.months for period in query.periods):
        return False
    return any(slots_for(row, query, targets) != slots_for(row, query, targets, year_to_date=True) for row in chosen)
