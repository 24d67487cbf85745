"""Help with writing a config: its JSON Schema, and a first draft for a folder."""

import json
from pathlib import Path
from typing import Any

from agentcli.config.paths import list_folder
from agentcli.config.settings import ConfigFile
from agentcli.config.sheet_suffixes import SHEET_SUFFIXES
from agentcli.documents.formats import SOURCE_SUFFIXES, SUFFIXES
from agentcli.text.names import encodable
from agentcli.text.sentences import count_of
from agentcli.tools.credentials import may_hold_credentials
from agentcli.tools.documents.loading import DATABASE_SUFFIXES
from agentcli.tools.registry import TOOL_TYPES, tool_module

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
    files = [path.relative_to(folder) for path in list_folder(folder).files]
    files = [path for path in files if "site-packages" not in path.parts]
    source = [path for path in files if path.suffix.lower() in SOURCE_SUFFIXES]
    documents = [path for path in files if path.suffix.lower() in SUFFIXES - SOURCE_SUFFIXES]
    databases = [path for path in files if path.suffix.lower() in {*SHEET_SUFFIXES, *DATABASE_SUFFIXES} - SUFFIXES]
    # A file that the config names is read whatever it holds.
    withheld = {path for path in databases if may_hold_credentials(folder / path)}
    databases = [path for path in databases if path not in withheld]

    found = documents + databases
    places = documents
    if len(documents) > _LISTED:
        with_source = {path.parts[0] for path in source}
        places = list(dict.fromkeys(_place(path, with_source) for path in documents))

    entries = [("document" if path in documents else "documents", path) for path in places]
    entries += [("sql", path) for path in databases]
    lines = [f"  - {{type: {kind}, path: {_quoted(path)}}}" for kind, path in entries]
    lines.append("  # - {type: wikipedia}" if found else "  - {type: wikipedia}")
    summary = (
        f"{count_of(len(documents), 'document')} and {count_of(len(databases), 'data file')}"
        if found
        else "Wikipedia, as no files were found"
    )
    if withheld:
        summary += f", without {count_of(len(withheld), 'file')} that may hold credentials"
    return TEMPLATE.format(schema=encodable(str(schema)), tools="\n".join(lines)), summary


def _quoted(path: Path) -> str:
    return json.dumps(encodable(path.as_posix()), ensure_ascii=False)


def _place(document: Path, with_source: set[str]) -> Path:
    """The document's folder, or a glob where naming the folder would bring in source code too."""
    if len(document.parts) == 1:
        return Path(f"*{document.suffix}")
    top = document.parts[0]
    return Path(top, "**", f"*{document.suffix}") if top in with_source else Path(top)
