"""Asks a small model one question about a few sentences of a file. It copies words, and code converts them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from langchain_core.messages import AIMessage, HumanMessage, SystemMessage

from agentcli.analysis.extraction.dates import days_in
from agentcli.analysis.extraction.judging import MAY_LACK_MEMBERS, Reading
from agentcli.analysis.extraction.values import number_in, typed
from agentcli.checking.ledger import scales_named
from agentcli.checking.number_words import is_clearly_not_english
from agentcli.evidence.fields import Field
from agentcli.evidence.findings import as_text
from agentcli.evidence.model import Evidence, Finding, Value
from agentcli.models.chat import Model
from agentcli.models.replies import Reply, UnusableReply, json_in
from agentcli.models.request import Request, fixed
from agentcli.models.schemas import TEXT, Schema, choice, matching, record
from agentcli.models.spans import best_span
from agentcli.question.query import Query
from agentcli.text.sentences import sentences, shorten, squeeze
from agentcli.text.words import mentions, terms, words

FROM_EXCERPTS = fixed(
    SystemMessage("Copy the answer from the text. Reply null unless the text states that very thing."),
    HumanMessage(
        "May 4, 2031\n\nIda and Tom Hale (Tenants) may not sublet for two years.\n\nQuestion: How long is the lease?"
    ),
    AIMessage('{"value": null}'),
    HumanMessage("Question: Who rents it?"),
    AIMessage('{"value": "Ida and Tom Hale"}'),
    HumanMessage("Question: When is rent first due?"),
    AIMessage('{"value": null}'),
)
FOR_A_DATE = fixed(
    SystemMessage("Copy the date that answers the question. Reply null if each date in the text is of something else."),
    HumanMessage(
        "This lease is made as of May 4, 2031.\n\nIt replaces the offer dated 2 March 2031.\n\n"
        "Question: When does the lease begin?"
    ),
    AIMessage('{"value": "May 4, 2031"}'),
    HumanMessage("Question: When is rent first due?"),
    AIMessage('{"value": null}'),
)
FOR_A_LIST = fixed(
    SystemMessage("List all that the question asks for, each as the text names it. Reply null if the text has none."),
    HumanMessage(
        "Elm Farms, Ltd., of Leeds (Landlord), lets the barn to Ida Hale (Tenant) and Tom Roe.\n\n"
        "Question: Who signs the lease?"
    ),
    AIMessage('{"value": ["Elm Farms, Ltd.", "Ida Hale", "Tom Roe"]}'),
    HumanMessage("Question: Which animals may be kept?"),
    AIMessage('{"value": null}'),
)
OPENINGS = {"date": FOR_A_DATE, "list": FOR_A_LIST}
ASKED = "{text}\n\nQuestion: {question}"
UNSURE = "The model was unsure of the value"
NOT_PLAIN = "The quote does not plainly answer this very question with"
NOT_CONVERTED = "It could not be made a {type}: {said!r}"
_LONGEST_VALUE, _MOST_MEMBERS = 200, 12
_REPLY_TOKENS, _LIST_TOKENS = 80, 300
_SURE = 0.95  # a small model gives even a wrong value most of its chance
_PLAIN_SPAN = 5.0  # in the scores of the extractive reader
_LEAD_IN = 20  # characters: "the State of " is another way to begin "Ohio"


@dataclass(frozen=True)
class SmallReader:
    model: Model
    instructions: str = ""

    def read(self, empty: Finding, field: Field, excerpts: Sequence[Evidence]) -> Finding | Reading:
        """It does not copy out its quote, which would take longer than all the rest."""
        if not excerpts:
            return empty
        reply, given = self._ask(field, excerpts)
        if not (said := as_text(given)):
            return empty

        members = [as_text(member) for member in given] if isinstance(given, list) else [said]
        quotes = tuple(dict.fromkeys(_holder(member, excerpts) for member in members))
        if _is_made_up(field, members, quotes[0].text):
            return empty

        finding = replace(empty, quote=quotes[0], more_quotes=quotes[1:])
        value = _converted(field, given, quotes[0])
        if value is None:
            return Reading(finding, field, said, quotes).doubted(NOT_CONVERTED.format(type=field.type, said=said))

        is_copied = field.type in ("date", "number")
        reading = Reading(finding, field, value, quotes, said if is_copied else "")
        if _sureness(reply, members, quotes[0].text) < _SURE:
            return reading.doubted(f"{UNSURE} {as_text(value)!r}")
        if field.type == "date" and not _plainly_answers(field.question, quotes[0].text):
            return reading.doubted(f"{NOT_PLAIN} {as_text(value)!r}")
        if field.type == "list" and not _seems_complete(reply, members, quotes[0].text):
            return reading.doubted(MAY_LACK_MEMBERS)
        return reading

    def _ask(self, field: Field, excerpts: Sequence[Evidence]) -> tuple[Reply, object]:
        text = "\n\n".join(item.text.replace("\t", " | ") for item in excerpts)
        options = f"({' or '.join(field.choices)})" if field.choices else ""
        question = f"{field.question} {options}".strip() + f"\n{self.instructions}".rstrip()
        messages = [*OPENINGS.get(field.type, FROM_EXCERPTS), HumanMessage(ASKED.format(text=text, question=question))]
        schema = record(value={"anyOf": [self._schema(field, text), {"type": "null"}]})
        brief = _LIST_TOKENS if field.type == "list" else _REPLY_TOKENS
        reply = self.model.complete(Request(messages, schema=schema, brief=brief, scored=True))
        fields = json_in(reply.text)
        if not fields or "value" not in fields:
            raise UnusableReply(f"The model's reply has no value: {shorten(reply.text, 80)}")
        return reply, fields["value"]

    def _schema(self, field: Field, text: str) -> Schema:
        has_grammars = self.model.profile.grammars
        copied = matching(rf'[^"\\]{{1,{_LONGEST_VALUE}}}') if has_grammars else TEXT
        if field.choices:
            return choice(field.choices)
        if field.type == "boolean" or (field.type == "text" and Query(field.question).wants_yes_or_no):
            return choice(("Yes", "No"))
        if field.type == "list":
            return {"type": "array", "items": copied, "maxItems": _MOST_MEMBERS}
        if field.type == "date" and (days := days_in(text)):
            return choice(squeeze(day.text) for day in days)
        if field.type == "date" and has_grammars:  # as in a language whose months code cannot read
            return matching(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
        return copied


def _holder(said: str, excerpts: Sequence[Evidence]) -> Evidence:
    return max(excerpts, key=lambda item: (mentions(item.text, said), len({*terms(said)} & {*terms(item.text)})))


def _is_made_up(field: Field, members: Sequence[str], text: str) -> bool:
    """A form that asks for a list or a date gets one, even from a text that has nothing like it."""
    if field.type == "date" and not days_in(text):
        year, _, day = members[0].partition("-")
        written = {int(digits) for digits in re.findall(r"\d{1,4}", text)}
        return year.isdigit() and day[-2:].isdigit() and not {int(year), int(day[-2:])} <= written
    return field.type == "list" and not any(mentions(text, member) for member in members)


def _converted(field: Field, given: object, quote: Evidence) -> Value | None:
    said = as_text(given)
    if field.type == "date" and (days := days_in(said)):
        return days[0].readings.get(False) or days[0].readings[True]
    if field.type == "number":
        if scales_named(f"{field.question} {quote.caption}"):  # asked for in millions, or from a table in thousands
            return None
        return number_in(_with_its_unit(said, quote.text), field.question, quote.decimal)
    return typed(field, given)


def _with_its_unit(said: str, quote: str) -> str:
    """A model that copies "2" from "2 years" or "a two (2)-year term" has not said that it is 2 months."""
    found = re.search(rf"(?<![\w.,]){re.escape(said)}(?: \(\d+)?\)?[ -]([^\W\d]+)", squeeze(quote), re.IGNORECASE)
    return f"{said} {found[1]}" if found else said


def _sureness(reply: Reply, members: Sequence[str], quote: str) -> float:
    """The model's chance of giving any value, and of beginning with one of this value's words or those before it."""
    tokens = reply.tokens_after('"value":')
    first = next((token for token in tokens if token.text.strip(' "[')), None)
    if first is None or not first.likeliest:
        return 1.0
    at = max(quote.lower().find(members[0].lower()), 0)
    own = words(f"{quote[max(at - _LEAD_IN, 0) : at]} {' '.join(members)}")
    starts = {text: "".join(words(text)) for text in first.likeliest}
    same = [text for text, start in starts.items() if start and any(word.startswith(start) for word in own)]
    none = sum(chance for text, chance in tokens[0].likeliest.items() if text.strip() == "null")
    return (1 - none) * sum(first.likeliest.get(text, 0) for text in {*same, first.text})


def _plainly_answers(question: str, quote: str) -> bool:
    """A small model takes any date that it is shown. The reader can tell, but only in English prose."""
    is_readable = "\t" not in quote and not is_clearly_not_english(f"{question} {quote}")
    return not is_readable or best_span(question, quote).score >= _PLAIN_SPAN


def _seems_complete(reply: Reply, members: Sequence[str], passage: str) -> bool:
    """The model was sure that no member follows, and the list does not run on beyond the passage."""
    ending = next((token for token in reversed(reply.tokens) if "]" in token.text), None)
    ends = sum(chance for text, chance in ending.likeliest.items() if "]" in text) if ending else 1.0
    if ends < _SURE or len(members) == _MOST_MEMBERS or not all(mentions(passage, member) for member in members):
        return False

    lines = [line for line in sentences(passage) if not line.endswith("…")]
    is_one_sentence = len(members) > 1 and any(all(mentions(line, member) for member in members) for line in lines)
    edges = (passage.partition("\n")[0], passage.rpartition("\n")[2])
    return is_one_sentence or not any(mentions(line, member) for line in edges for member in members)
