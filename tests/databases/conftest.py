from dataclasses import dataclass
from pathlib import Path

import pytest

from agentcli.config.loading import load_config
from agentcli.tools.toolbox import Toolbox


@dataclass
class Loaded:
    database: object
    warnings: list

    @property
    def said(self):
        return "\n".join(self.warnings)

    @property
    def names(self):
        return [table.name for table in self.database.tables.values()]

    def columns(self, table=None):
        return [column.name for column in self.database.tables[(table or self.names[0]).lower()].columns]

    def rows(self, table=None):
        return self.query(f'SELECT * FROM "{table or self.names[0]}" ORDER BY rowid')

    def query(self, sql):
        return self.database.run(sql).rows


@pytest.fixture
def load(config):
    """Opens a file or URL as the sql tool does. With `content`, it writes the file first."""

    def open_source(source="t.csv", content=None, **settings):
        if content is not None:
            Path(source).write_text(content, encoding="utf-8")
        place = {"url" if "://" in str(source) else "path": str(source)}
        with Toolbox(load_config(config({"type": "sql", "max_rows": 100_000, **place, **settings}))) as box:
            return Loaded(box.tools[0].database, box.resources.warnings)

    return open_source
