"""The kinds of file that are loaded as tables. Here, because the config groups them before any is read."""

DELIMITED = (".csv", ".tsv", ".tab")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
RECORDS = (".json", ".jsonl", ".ndjson", ".parquet")
SHEET_SUFFIXES = (*DELIMITED, *WORKBOOKS, *RECORDS)
