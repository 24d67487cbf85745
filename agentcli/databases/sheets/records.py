"""Reads JSON, JSON Lines and Parquet: files whose records name their own fields."""

import io
import json
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

from agentcli.databases.sheets.delimited import text_blocks
from agentcli.databases.sheets.grid import MAX_COLUMNS, Grid, Row, as_cell
from agentcli.errors import DocumentError, missing_extra
from agentcli.storage import MAX_EXPANDED_BYTES, utf8_path
from agentcli.text.cells import FLOAT_DIGITS, fits_float
from agentcli.text.sentences import shorten

Records = Callable[[], Iterable[tuple[int, Any]]]
"""Numbered records. They are gone through twice: for the field names, then for the values."""


def _fraction(numeral: str) -> float | Decimal:
    is_short = len(numeral) <= FLOAT_DIGITS
    return float(numeral) if is_short or fits_float(Decimal(numeral)) else Decimal(numeral)


_parse = json.JSONDecoder(parse_float=_fraction).decode


def read_records(path: Path) -> list[Grid]:
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        return [Grid(path.stem, path.name, _parquet(path), is_records=True)]
    if suffix == ".json":
        try:
            return _document(_parse("".join(text_blocks(path))), path)
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":  # which is JSON Lines under the other name
                raise DocumentError(f"{path.name}, line {error.lineno}: not valid JSON: {error.msg}") from error
    return [Grid(path.stem, path.name, _rows(lambda: _json_lines(path)), is_records=True)]


def _json_lines(path: Path) -> Iterator[tuple[int, Any]]:
    lines = (line for block in text_blocks(path) for line in io.StringIO(block))
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                yield number, _parse(line)
        except json.JSONDecodeError as error:
            raise DocumentError(f"{path.name}, line {number}: not valid JSON: {error.msg}") from error


def _document(value: Any, path: Path) -> list[Grid]:
    if isinstance(value, list):
        return [_grid(path.stem, path.name, value)]
    members = list(value.values()) if isinstance(value, dict) else []
    others: list[str] = []
    lists = dict(_lists_of_records(value, "", others))
    if not lists and members and all(isinstance(member, dict) for member in members):
        return [_grid(path.stem, path.name, [{"key": key} | member for key, member in value.items()])]
    if not lists and members and all(isinstance(m, list) and len(m) == len(members[0]) for m in members):
        return [_grid(path.stem, path.name, [dict(zip(value, row, strict=True)) for row in zip(*members, strict=True)])]
    if not lists:
        raise DocumentError(f"{path.name} holds no list of records. To read it as a document, give it with -d")
    grids = [_grid(name if len(lists) > 1 else path.stem, f"{path.name}, {name}", rows) for name, rows in lists.items()]
    if others:
        grids[0].notes.append(f"set aside, as they are not lists of records: {shorten(', '.join(others), 200)}")
    return grids


def _lists_of_records(value: Any, name: str, others: list[str]) -> Iterator[tuple[str, list[Any]]]:
    if isinstance(value, dict):
        for key, member in value.items():
            yield from _lists_of_records(member, f"{name}.{key}" if name else key, others)
    elif isinstance(value, list) and value and isinstance(value[0], dict | list):
        yield name, value
    else:
        others.append(name)


def _grid(name: str, where: str, items: list[Any]) -> Grid:
    if all(isinstance(item, list) for item in items):
        return Grid(name, where, ((number, list(map(_cell, item))) for number, item in enumerate(items, 1)))
    return Grid(name, where, _rows(lambda: enumerate(items, 1)), is_records=True)


def _rows(records: Records) -> Iterator[Row]:
    names: dict[str, None] = {}
    for _, record in records():
        names.update(dict.fromkeys(_flatten(record)))
        if len(names) > MAX_COLUMNS:
            break
    yield 0, list(names)
    for number, record in records():
        fields = _flatten(record)
        yield number, [_cell(fields.get(name)) for name in names]


def _flatten(record: Any, prefix: str = "") -> dict[str, Any]:
    """`{"address": {"city": …}}` gives the field `address.city`."""
    if not isinstance(record, dict):
        return {"value": record}
    fields = {}
    for key, value in record.items():
        if isinstance(value, dict):
            fields.update(_flatten(value, f"{prefix}{key}."))
        else:
            fields[f"{prefix}{key}"] = value
    return fields


def _cell(value: Any) -> str:
    """A list stays JSON, for `json_each`."""
    return json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, list | dict) else as_cell(value)


def _parquet(path: Path) -> Iterator[Row]:
    try:
        import pyarrow  # type: ignore[import-untyped, unused-ignore]
        import pyarrow.parquet  # type: ignore[import-untyped, unused-ignore]
    except ImportError as error:
        raise DocumentError(missing_extra(path.name, "parquet")) from error
    number = size = 0
    with pyarrow.parquet.ParquetFile(utf8_path(path)) as file:
        yield 0, file.schema_arrow.empty_table().flatten().column_names
        for batch in file.iter_batches(2000):
            if (size := size + batch.nbytes) > MAX_EXPANDED_BYTES:
                limit = MAX_EXPANDED_BYTES // 1_000_000
                raise DocumentError(f"{path.name} expands past the limit of {limit} MB: load it into a database")
            columns = pyarrow.Table.from_batches([batch]).flatten().columns
            for values in zip(*map(_parquet_values, columns), strict=True):
                number += 1
                yield number, list(map(_cell, values))


def _parquet_values(column: Any) -> Any:
    """A single-precision 0.1 that is widened in binary becomes 0.10000000149011612."""
    return (column.cast("string").cast("double") if str(column.type) == "float" else column).to_pylist()
