"""Makes text from documents, rows and models harmless to print."""

import html
import re

from rich.console import Console
from rich.text import Text

from agentcli.secrets import redact
from agentcli.text.names import encodable

# Control characters move the cursor or retitle the window; bidirectional overrides reorder what is shown.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_SEPARATOR = re.compile("[\t\n\u2028\u2029]")


def escape_terminal(text: str) -> str:
    return _CONTROL.sub(_spelled_out, encodable(redact(text)).replace("\r\n", "\n"))


def one_line(text: str) -> str:
    """For output in which a tab ends a column, or a line break a record."""
    return _SEPARATOR.sub(_spelled_out, escape_terminal(text))


def _spelled_out(found: re.Match[str]) -> str:
    return found.group().encode("unicode_escape").decode()


def escaped(value: object) -> str:
    """For HTML."""
    return html.escape(escape_terminal("" if value is None else str(value)))


def in_xml(text: str) -> str:
    """For an office file, which a control character or a noncharacter would keep from opening."""
    return escape_terminal(text).replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")


def plain(text: object, style: str = "") -> Text:
    return Text(escape_terminal(str(text)), style=style)


def console(stderr: bool = False) -> Console:
    """A console that never reads markup in what it is given."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)
