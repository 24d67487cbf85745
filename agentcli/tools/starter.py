"""Help with writing a config: its JSON Schema, and a first draft for a folder."""

import json
from pathlib import Path
from typing import Any

from agentcli.config.paths import find_files
from agentcli.config.settings import ConfigFile
from agentcli.databases import sheets
from agentcli.documents.formats import SUFFIXES
from agentcli.tools.registry import TOOL_TYPES, tool_module

_DATABASES = (".db", ".sqlite", ".sqlite3", ".duckdb")
_LISTED = 12
TEMPLATE = """# yaml-language-server: $schema={schema}
# agentcli reads this file when it runs in this folder. Paths are relative to it.

# With no model named, OpenAI is used if OPENAI_API_KEY is set, and otherwise a small one on this machine.
# model: local              # or openai:NAME, ollama:NAME, hf:OWNER/REPO, a GGUF file

agent:
  # type: zero-shot         # conversational, docstore, functions, router, plan
  max_steps: 8
  verify: repair            # mark only flags unsupported figures; off skips the check

# Notes and shorthand, retrieved when a question needs them:
# context:
#   - ARR means annual recurring revenue

tools:
{tools}
  - {{type: calculator}}
"""


def config_schema() -> dict[str, Any]:
    schema = ConfigFile.model_json_schema()
    properties = schema["properties"]
    for short in ("model", "embeddings", "agent"):
        properties[short] = {"anyOf": [{"type": "string"}, properties[short]]}
    properties["context"]["items"] = {"anyOf": [{"type": "string"}, properties["context"]["items"]]}
    schema["$defs"]["AgentSettings"]["properties"]["verify"] = {"enum": ["repair", "mark", "off", False]}
    kinds: list[dict[str, Any]] = [{"enum": list(TOOL_TYPES)}]
    for kind in TOOL_TYPES:
        own = tool_module(kind).Settings.model_json_schema()
        own["properties"]["type"] = {"const": kind}
        kinds.append(own | {"title": kind})
    properties["tools"]["items"] = {"anyOf": kinds}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, "title": "agentcli.yaml"}


def starter_config(folder: Path, schema: Path) -> tuple[str, str]:
    """The config's text, and what was found."""
    found = [path.relative_to(folder) for path in find_files(".", folder, {*SUFFIXES, *sheets.SUFFIXES, *_DATABASES})]
    found = [path for path in found if "site-packages" not in path.parts]
    documents = [path for path in found if path.suffix.lower() in SUFFIXES]
    databases = [path for path in found if path not in documents]
    places = documents
    if len(documents) > _LISTED:
        places = list(
            dict.fromkeys(Path(path.parts[0] if len(path.parts) > 1 else f"*{path.suffix}") for path in documents)
        )
    entries = [("document" if path in documents else "documents", path) for path in places] + [
        ("sql", path) for path in databases
    ]
    lines = [f"  - {{type: {kind}, path: {json.dumps(path.as_posix(), ensure_ascii=False)}}}" for kind, path in entries]
    lines.append(f"  {'# ' * bool(found)}- {{type: wikipedia}}")
    summary = (
        f"{len(documents)} documents and {len(databases)} tables or databases"
        if found
        else "Wikipedia, as no files were found"
    )
    return TEMPLATE.format(schema=schema, tools="\n".join(lines)), summary
