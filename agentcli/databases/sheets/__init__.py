"""Files of rows to SQLite tables: a reader gives grids, `layout` finds the tables, `columns` types them."""
