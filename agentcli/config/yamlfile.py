"""Reads a YAML file into plain values, remembering the line of each so that errors can name it."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from agentcli.errors import UsageError
from agentcli.secrets import protect
from agentcli.text.decoding import decode

MAX_BYTES = 500_000
MAX_DEPTH = 30
MAX_VALUES = 100_000  # counted after aliases are expanded
VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}")
_SECRET_NAME = re.compile(r"key|token|secret|pass|pwd", re.IGNORECASE)
_FREE_FORM = {"args", "env", "headers"}  # the keys inside these belong to someone else, so their case is kept
_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)

Place = tuple[str | int, ...]


@dataclass
class YamlFile:
    path: Path
    values: dict[str, Any] = field(default_factory=dict)
    lines: dict[Place, int] = field(default_factory=dict)

    def where(self, place: Place) -> str:
        while place and place not in self.lines:
            place = place[:-1]
        return f"{self.path}, line {self.lines.get(place, 1)}"

    def expand(self, value: Any, place: Place) -> Any:
        """The value with each `${VAR}` read from the environment."""
        if isinstance(value, dict):
            return {key: self.expand(item, (*place, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [self.expand(item, (*place, number)) for number, item in enumerate(value)]
        return VARIABLE.sub(lambda name: self._variable(name[1], place), value) if isinstance(value, str) else value

    def _variable(self, name: str, place: Place) -> str:
        if name not in os.environ:
            raise UsageError(f"{self.where(place)}: the environment variable {name} is not set")
        if _SECRET_NAME.search(name):
            protect(os.environ[name])
        return os.environ[name]


def read_yaml(path: Path) -> YamlFile:
    file = YamlFile(path)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UsageError(f"{path} is larger than the {MAX_BYTES // 1000} kB limit for a config")
        text = decode(path.read_bytes())
        _check_depth(text, path)
        root = yaml.compose(text, Loader=_Loader)
        values = _convert(root, (), file) if root else None
    except OSError as error:
        raise UsageError(f"Cannot read the config {path}: {error.strerror}") from error
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        line = mark.line + 1 if mark else 1
        opened = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
        hint = "; indent with spaces, not tabs" if "\t" in "".join(text.split("\n")[line - 1 : line]) else ""
        raise UsageError(f"{path}, line {line}: not valid YAML: {error.problem}{opened}{hint}") from error
    except (yaml.YAMLError, ValueError) as error:
        raise UsageError(f"{path} is not valid YAML: {error}") from error
    if not isinstance(values, dict | None):
        raise UsageError(f"{path}, line 1: a config is a mapping, with keys such as model and tools")
    file.values = values or {}
    return file


def _check_depth(text: str, path: Path) -> None:
    """Count nesting on the event stream, before anything recursive sees the file."""
    depth = 0
    for event in yaml.parse(text, Loader=_Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        if depth > MAX_DEPTH:
            raise UsageError(f"{path} is nested deeper than the limit of {MAX_DEPTH} levels")


def _convert(node: yaml.Node, place: Place, file: YamlFile) -> Any:
    file.lines.setdefault(place, node.start_mark.line + 1)
    if len(file.lines) > MAX_VALUES or len(place) > MAX_DEPTH:
        raise UsageError(f"{file.path}: its aliases expand past the limit of {MAX_VALUES:,} values")
    if isinstance(node, yaml.SequenceNode):
        return [_convert(item, (*place, number), file) for number, item in enumerate(node.value)]
    if not isinstance(node, yaml.MappingNode):
        return node.value if node.tag.endswith(":timestamp") else yaml.SafeLoader("").construct_object(node)
    merged: dict[str, Any] = {}
    own: dict[str, Any] = {}
    for key_node, value_node in node.value:
        if not isinstance(key_node, yaml.ScalarNode):
            raise UsageError(f"{file.where(place)}: a key must be a word")
        key = key_node.value if _FREE_FORM & set(place) else key_node.value.strip().lower().replace("-", "_")
        file.lines[(*place, key)] = key_node.start_mark.line + 1
        if key in own:
            raise UsageError(f"{file.where((*place, key))}: '{key}' is given twice")
        value = _convert(value_node, (*place, key), file)
        if key != "<<":
            own[key] = value
            continue
        for base in value if isinstance(value, list) else [value]:
            if not isinstance(base, dict):
                raise UsageError(f"{file.where((*place, key))}: only a mapping can be merged")
            merged = base | merged
    return merged | own
