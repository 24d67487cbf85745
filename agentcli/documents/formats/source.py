"""Reads source code, JSON, YAML and TOML line for line. Definitions and keys become its sections."""

import json
import re
from dataclasses import replace

from agentcli.documents.model import Block, Document

_WHOLE = 1500  # characters: a longer definition is divided into those inside it
_SLIGHT = 3  # lines: a shorter entry has no section of its own
_DEEPEST_INDENT = 32
_DEEPEST_JSON = 1000
_LONG_LINE = 2000
_PREAMBLE = re.compile(r"#(?!include|define)|//|/\*|\*|@|--(?!-)|;")
_GOES_ON = re.compile(r"[)\]}]|(?:end|else|elif|except|finally|fi|done|esac)\b")
_KEYWORDS = "def|class|function|fn|func|struct|enum|interface|trait|impl|module|namespace|type|object|fun|sub"
_NAMES = [
    re.compile(r"\[+([^\[\]]+)\]+$"),
    re.compile(rf"(?:[\w()]+ +){{0,4}}?(?:{_KEYWORDS})\*? +(?:\([^)]*\) *)?([\w.:$]*\w)"),
    re.compile(r"(?:export +)?(?:const|let|var) +([\w$]+)"),
    re.compile(r"(?i)create +(?:or +replace +)?\w+ +(?:if +not +exists +)?([\w.]+)"),
    re.compile(r"""["']([^"']+)["'] *[:=]"""),
    re.compile(r"(?!(?:try|else|do|default)\b)([\w.$/-]+) *[:=]"),
    re.compile(r"(?!(?:if|for|while|switch|return|with|else|catch|raise|from)\b)(?:[\w<>\[\],*&:]+ +)+\*?([\w:]+)\("),
    re.compile(r"(\w+) *\(\) *\{"),
]
_JSON_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[{}\[\],:]|[^\s{}\[\],:"]+')


def read_source(text: str, suffix: str) -> Document:
    is_packed = suffix == ".json" and any(len(line) > _LONG_LINE for line in text.split("\n", 3)[:3])
    if suffix == ".json":
        text = re.sub(r"\\\\|(?:\\u(?!00[0-7])[0-9a-fA-F]{4})+", _unescaped, _indented(text) if is_packed else text)
    lines = text.split("\n")
    blocks = _blocks(lines, range(len(lines)), 1, by_table=suffix in (".toml", ".ini", ".cfg"))
    if is_packed:
        blocks = [replace(block, line=None) for block in blocks]
    return Document(tuple(blocks), paging="none")


def _blocks(lines: list[str], span: range, level: int, by_table: bool = False) -> list[Block]:
    blocks: list[Block] = []
    done = span.start
    for entry, head in _tables(lines, span) if by_table else _entries(lines, span):
        name = _name(lines[head])
        is_long = sum(len(lines[number]) for number in entry) > _WHOLE
        is_slight = sum(bool(lines[number].strip()) for number in entry) < _SLIGHT and not by_table
        if is_slight and not is_long:
            continue
        blocks += _code(lines, range(done, entry.start), level)
        if name:
            blocks.append(Block("heading", 1, name, level, line=entry.start + 1))
        depth = level + 1 if name else level
        if is_long and _indent(lines[head]) < _DEEPEST_INDENT:
            blocks += _code(lines, range(entry.start, head + 1), depth)
            blocks += _blocks(lines, range(head + 1, entry.stop), depth)
        else:
            blocks += _code(lines, entry, depth)
        done = entry.stop
    return blocks + _code(lines, range(done, span.stop), level)


def _code(lines: list[str], span: range, level: int) -> list[Block]:
    filled = [number for number in span if lines[number].strip()]
    if not filled:
        return []
    text = "\n".join(line.rstrip() for line in lines[filled[0] : filled[-1] + 1])
    return [Block("text", 1, text, level, line=filled[0] + 1, form="code")]


def _entries(lines: list[str], span: range) -> list[tuple[range, int]]:
    """Each of the least indented lines with all that is under it and the comments above it, and that line's number."""
    heads = [number for number in span if _opens(lines, number)]
    margin = min((_indent(lines[number]) for number in heads), default=0)
    heads = [number for number in heads if _indent(lines[number]) == margin]
    return _with_preambles(lines, span, heads)


def _opens(lines: list[str], number: int) -> bool:
    """A brace on a line of its own opens a record of a list, but elsewhere goes on from the line before."""
    text = lines[number].strip()
    if text == "{":
        return number == 0 or lines[number - 1].rstrip().endswith(("[", ","))
    return bool(text) and not _PREAMBLE.match(text) and not _GOES_ON.match(text)


def _tables(lines: list[str], span: range) -> list[tuple[range, int]]:
    return _with_preambles(lines, span, [number for number in span if _NAMES[0].match(lines[number].rstrip())])


def _with_preambles(lines: list[str], span: range, heads: list[int]) -> list[tuple[range, int]]:
    starts = []
    for start in heads:
        while start > span.start and _PREAMBLE.match(lines[start - 1].strip()):
            start -= 1
        starts.append(start)
    stops = [*starts[1:], span.stop]
    return [(range(start, stop), head) for start, stop, head in zip(starts, stops, heads, strict=False)]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _name(line: str) -> str:
    return next((found[1] for pattern in _NAMES if (found := pattern.match(line.strip()[:200]))), "")


def _indented(text: str) -> str:
    """JSON that was packed on one line, with one value on each. It is not parsed, so numbers stay as written."""
    parts, depth = [], 0
    for token in _JSON_TOKEN.findall(text):
        if token in ("}", "]"):
            depth -= 1
            parts.append("\n" + "  " * min(depth, 20))
        parts.append(": " if token == ":" else token)
        if token in ("{", "["):
            depth += 1
        if depth > _DEEPEST_JSON:
            raise RecursionError
        if token in ("{", "[", ","):
            parts.append("\n" + "  " * min(depth, 20))
    return "".join(parts)


def _unescaped(found: re.Match[str]) -> str:
    text: str = json.loads(f'"{found.group()}"')
    return text if text.isprintable() and text != "\\" else found.group()
