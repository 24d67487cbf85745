"""Files of rows to SQLite tables: a reader gives grids, `layout` finds the tables, `columns` types them."""

from agentcli.config.sheet_suffixes import SHEET_SUFFIXES

SUFFIXES = SHEET_SUFFIXES
