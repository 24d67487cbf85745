"""Reads the file that `extract --fields` names."""

import re
from pathlib import Path

import yaml

from agentcli.config.paths import with_home
from agentcli.errors import UsageError
from agentcli.text.decoding import decode

SHAPE = "a line for each column, such as `law: Which law governs it?`"
QUOTE_IT = "A question with a colon or a # needs quotation marks"
_CUT_SHORT = re.compile(r" +#\d")  # "What is clause #4?", whose end YAML takes for a comment
# Only libyaml takes a question mark inside braces.
_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def read_fields_file(path: Path) -> dict[str, tuple[object, str]]:
    """Each column as it is written, with its place. Every word stays text: `no` and `007` may be choices."""
    try:
        text = decode(with_home(path).read_bytes())
        root, values = yaml.compose(text, Loader=_Loader), yaml.load(text, Loader=_Loader)
    except OSError as error:
        raise UsageError(f"Cannot read the fields in {path}: {error.strerror}") from error
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UsageError(f"{path}, line {line}: not valid YAML: {error.problem}. {QUOTE_IT}") from error
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not valid YAML: it needs {SHAPE}") from error
    if root is None or not isinstance(values, dict) or not values:
        raise UsageError(f"{path} needs {SHAPE}")

    for token in yaml.scan(text, Loader=_Loader):
        if isinstance(token, yaml.ScalarToken) and _CUT_SHORT.match(text, token.end_mark.index):
            raise UsageError(f"{path}, line {token.end_mark.line + 1}: {QUOTE_IT}")

    columns: dict[str, tuple[object, str]] = {}
    for key, _ in root.value:
        place = f"{path}, line {key.start_mark.line + 1}"
        if key.value in columns:
            raise UsageError(f"{place}: two columns are named '{key.value}'")
        columns[key.value] = values[key.value], place
    return columns
