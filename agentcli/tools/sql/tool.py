"""The SQL tool: a statement or a plain question in, bounded rows out."""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import Field

from agentcli.databases import writer
from agentcli.databases.database import Database, QueryResult
from agentcli.databases.describing import schema_for
from agentcli.databases.linking import link
from agentcli.databases.pitfalls import columns_passed_over, rows_listed_again, rows_repeated, text_taken_for_numbers
from agentcli.databases.rewording import doubt_about_wording
from agentcli.databases.statements import bare_sql, is_statement
from agentcli.errors import ToolError
from agentcli.evidence.model import ToolResult
from agentcli.storage import stamp
from agentcli.tools.base import Arguments, Tool
from agentcli.tools.context import ToolContext
from agentcli.tools.sql.rows import result_of
from agentcli.trace.events import ToolInput

# `schema`, as plain text and as the databases' own shells spell it.
_DESCRIBE = re.compile(r"(?:\.?schema(?::? ([\w., ]+))?|(?:\.|show )?tables|describe (\w+));?", re.IGNORECASE)
_UNKNOWN_NAME = re.compile(r"no such|not exist|unknown column|not found|n't exist", re.IGNORECASE)
_EVERYTHING = "*"


class SqlArguments(Arguments):
    query: str = Field("", description="One SELECT statement, or a plain question")
    about: str = Field("", alias="schema", description="Tables or a topic, or *: gives columns, keys and sample values")


class SqlTool(Tool):
    takes: ClassVar[type[Arguments]] = SqlArguments
    database: Database

    @property
    def files(self) -> tuple[Path, ...]:
        return self.database.connection.files

    def arguments(self, given: ToolInput) -> dict[str, Any]:
        if isinstance(given, dict) and given.get("schema") in ("", True) and not given.get("query"):
            return {"schema": _EVERYTHING}
        named = super().arguments(given)
        if not named:
            raise ToolError(f"{self.name} needs an input: one SELECT, a question, or `schema`")
        if describes := _DESCRIBE.fullmatch(bare_sql(named.get("query", ""))):
            return {"schema": describes[1] or describes[2] or _EVERYTHING}
        return named

    def perform(self, arguments: SqlArguments, context: ToolContext) -> ToolResult:
        if not arguments.query:
            return ToolResult(self._schema(arguments.about, context))
        statement = bare_sql(arguments.query)
        if is_statement(statement, self.database.dialect):
            result = self._run_statement(statement, context)
        else:
            result = self._answer(arguments.query, context)
        stamps = {str(path): stamp(path) or "" for path in self.files}
        return replace(result, warnings=tuple(self.database.take_warnings()), stamps=stamps or None)

    def afresh(self) -> Self:
        self.database.repeats_warnings = True
        return self

    def holds(self, wanted: Collection[str]) -> set[str]:
        return set(link(self.database, " ".join(wanted), 12).held).intersection(wanted)

    def takes_prose(self, text: str) -> bool:
        return not is_statement(bare_sql(text), self.database.dialect)

    def _run_statement(self, statement: str, context: ToolContext) -> ToolResult:
        try:
            found = self.database.run(statement)
        except ToolError as error:
            problem = str(error)
            if _UNKNOWN_NAME.search(problem):
                problem += f"\nThe tables are:\n{self._schema(statement, context)}"
            return ToolResult(problem, "error", sql=statement)
        return self._rows(found, context)

    def _answer(self, question: str, context: ToolContext) -> ToolResult:
        model = context.get_model()
        try:
            found, written = writer.answer(self.database, question, model, context.tight)
        except writer.QueryFailed as error:
            return ToolResult(str(error), "error", sql=error.sql)

        result = self._rows(found, context, asked=True)
        pitfalls = [*result.notes, *columns_passed_over(found, self.database, question)]
        pitfalls += rows_listed_again(found, self.database)
        if pitfalls or not found.has_values:
            return replace(result, doubt=" ".join(pitfalls))
        return replace(result, doubt=doubt_about_wording(found, written, self.database, model))

    def _rows(self, found: QueryResult, context: ToolContext, asked: bool = False) -> ToolResult:
        notes = [*writer.unmatched_filters(found, self.database), *text_taken_for_numbers(found, self.database)]
        notes += rows_repeated(found, self.database)
        return result_of(self.database.with_rest(found), self.name, context, notes, asked)

    def _schema(self, about: str, context: ToolContext) -> str:
        return schema_for(self.database, about, context.observation_tokens, typed=not context.tight)
