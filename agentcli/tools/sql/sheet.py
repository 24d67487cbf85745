"""The SQL tool of a sheet that lies among the documents. A query may bring in the run's other sheets."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import Field

from agentcli.databases.connections import SheetFiles
from agentcli.databases.database import Database
from agentcli.databases.describing import describe_database
from agentcli.databases.guard import check_query, tables_read
from agentcli.databases.sheets.cache import Source
from agentcli.databases.sheets.columns import Conventions
from agentcli.databases.statements import bare_sql
from agentcli.documents.formats import DocumentFile
from agentcli.errors import ToolError
from agentcli.evidence.model import ToolResult
from agentcli.text.names import encodable
from agentcli.text.words import terms
from agentcli.tools.context import Resources, ToolContext
from agentcli.tools.sheets import SheetTool, likeliest_sheets
from agentcli.tools.sql.build import MAX_ROWS, TIMEOUT
from agentcli.tools.sql.tool import SqlArguments, SqlTool

_MOST_JOINED = 2  # other sheets, for a plain question


class SheetSqlTool(SqlTool, SheetTool):
    conventions: Conventions
    table_names: frozenset[str]
    joined: dict[tuple[object, ...], Database] = Field(default_factory=dict)

    def perform(self, arguments: SqlArguments, context: ToolContext) -> ToolResult:
        others = self._needed_for(arguments.query) if arguments.query else []
        sheets = [self, *others]
        cited = " and ".join(sheet.file.address or sheet.name for sheet in sheets)
        database = self._database_of(sheets) if others else self.database
        tool = SqlTool(name=cited, description="", database=database, resources=self.resources)
        result = tool.perform(arguments, context)
        unsaid = [warning for sheet in sheets for warning in sheet.database.take_warnings()] if others else []
        return replace(result, warnings=(*result.warnings, *unsaid))

    def _needed_for(self, query: str) -> list["SheetSqlTool"]:
        others = [
            other
            for other in self.others
            if isinstance(other, SheetSqlTool) and other is not self and other.conventions == self.conventions
            if self.confirm or not other.confirm
        ]
        if not others:
            return []
        return self._with_missing_words(query, others) if self.takes_prose(query) else self._named_in(query, others)

    def _named_in(self, statement: str, others: Sequence["SheetSqlTool"]) -> list["SheetSqlTool"]:
        try:
            tree = check_query(bare_sql(statement), self.database.dialect, None).tree
        except ToolError:
            return []  # running it says what is wrong

        needed: dict[str, SheetSqlTool] = {}
        for table in sorted({name.rpartition(".")[2] for name in tables_read(tree)} - self.table_names):
            holders = [other for other in others if table in other.table_names]
            if len(holders) > 1:
                names = ", ".join(holder.name for holder in holders[:10])
                raise ToolError(f"Several sheets have a table {table}: ask each with its own tool ({names})")
            needed |= {holder.name: holder for holder in holders}
        return list(needed.values())

    def _with_missing_words(self, question: str, others: Sequence["SheetSqlTool"]) -> list["SheetSqlTool"]:
        """The sheets that have words of the question which this one lacks, and no table of the same name."""
        asked = set(terms(question))
        missing, taken = asked - self.holds(asked), set(self.table_names)
        held = [(other, other.holds(missing)) for other in likeliest_sheets(question, others)] if missing else []

        needed = []
        for other, words in sorted(held, key=lambda pair: -len(pair[1])):
            if words & missing and not other.table_names & taken:
                needed.append(other)
                missing -= words
                taken |= other.table_names
        return needed[:_MOST_JOINED]

    def _database_of(self, sheets: Sequence["SheetSqlTool"]) -> Database:
        paths = tuple(sheet.file.path for sheet in sheets)
        if paths not in self.joined:
            self.joined[paths] = _database(Source(paths, self.conventions, keeps_order=True))
            self.joined[paths].take_warnings()  # each sheet's own database has them
        return self.joined[paths]


def sheet_tool(file: DocumentFile, conventions: Conventions, resources: Resources) -> SheetSqlTool:
    """Raises DocumentError if the file cannot be loaded."""
    database = _database(Source((file.path,), conventions))
    return SheetSqlTool(
        name=encodable(file.path.stem), description=describe_database(database), kind="sql", origin=file.path,
        file=file, database=database, conventions=conventions, table_names=frozenset(database.tables),
        resources=resources,
    )  # fmt: skip


def _database(source: Source) -> Database:
    return Database(SheetFiles(source), encodable(source.paths[0].name), None, MAX_ROWS, TIMEOUT, keeps_rest=True)
