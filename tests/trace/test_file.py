import json
import math
import os
from decimal import Decimal
from pathlib import Path
from unittest.mock import ANY

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agentcli import AgentError, read_trace
from agentcli.evidence.model import Cell, Evidence, Finding, Table, ToolResult
from agentcli.periods import Period
from agentcli.trace.events import Action, Answer, Header, Note, Observation, Question
from agentcli.trace.file import TraceWriter
from tests.support.files import ROOT

TEXT = st.text(st.characters(codec="utf-8", exclude_characters=":"))
PERIODS = st.none() | st.builds(
    Period,
    st.integers(1900, 2100),
    st.integers(1, 12),
    months=st.sampled_from([None, 0, 3]),
    back=st.sampled_from([None, 0]),
)
CELLS = st.lists(st.builds(Cell, TEXT, TEXT, TEXT, period=PERIODS), max_size=2).map(tuple)
EVIDENCE = st.lists(st.builds(Evidence, st.just("cell"), TEXT, TEXT, cells=CELLS), max_size=2).map(tuple)
ROWS = st.lists(
    st.tuples(TEXT | st.none() | st.integers() | st.floats(allow_nan=False, allow_infinity=False)), max_size=2
).map(tuple)
RESULTS = st.builds(ToolResult, TEXT, evidence=EVIDENCE, table=st.none() | st.builds(Table, st.just(("a",)), ROWS))
EVENTS = st.one_of(
    st.builds(Question, TEXT, TEXT),
    st.builds(Note, st.just("warning"), TEXT),
    st.builds(Action, TEXT, TEXT | st.dictionaries(TEXT, TEXT | st.integers(), max_size=2), TEXT),
    st.builds(Observation, TEXT, RESULTS),
    st.builds(Answer, TEXT, st.just("answered")),
)


def written(events=()):
    path = Path("run.jsonl")
    TraceWriter.create(path, Header(), events).close()
    return path


@settings(suppress_health_check=[HealthCheck.too_slow], max_examples=80)
@given(st.lists(EVENTS, max_size=5))
def test_events_read_back_as_they_were_written(events):
    assert list(read_trace(written(events)).events) == events


def test_a_trace_is_versioned_and_readable_only_by_its_owner():
    path = written()
    assert json.loads(path.read_text()) == {"type": "header", "format": 1, "mode": "ask", "setup": {}, "seal": ANY}
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_torn_last_line_replays_up_to_there(cli):
    path = written([Question("1", "Is it torn?"), Action("calculator", "1+1")])
    path.write_bytes(path.read_bytes()[:-9])
    outcome = cli("replay", path)
    assert outcome.code == 0 and "Is it torn?" in outcome.out and "cut off" in outcome.out


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"type": "header", "format": 99}\n', "newer agentcli"),
        ("hello\n", "not an agentcli trace"),
        ('{"type": "header", "format": 1}\n{"type": "question", "id": 5}\n\n', "line 2"),
        ('{"type": "header", "format": 1}\n{"type": "answer", "text": "", "status": "new"}\n', "newer.*status"),
    ],
)
def test_a_trace_that_cannot_be_read_says_why(content, message):
    Path("run.jsonl").write_text(content)
    with pytest.raises(AgentError, match=message):
        read_trace(Path("run.jsonl"))


def test_only_empty_defaults_are_left_out():
    line = json.loads(written([Observation("a1", ToolResult("Found."))]).read_text().splitlines()[1])
    result = {"text": "Found.", "status": "ok"}
    assert line == {"type": "observation", "action": "a1", "result": result, "by": "tool", "seal": ANY}


def test_a_value_keeps_its_type_and_one_that_json_lacks_becomes_text():
    values = [12, 12.5, 10**30 + 1, True, "12", ("a", "b")]
    findings = tuple(Finding("a.md", "n", "answered", value) for value in values)
    table = Table(("a",), ((math.inf, Decimal("1.10"), False),), unfetched=None)
    (read,) = read_trace(written([Observation("a1", ToolResult(findings=findings, table=table))])).events
    assert repr([finding.value for finding in read.result.findings]) == repr(values)
    assert read.result.table == Table(("a",), (("inf", "1.10", False),), unfetched=None)


def test_what_a_later_release_has_added_is_passed_over():
    path = written()
    added = [{"type": "novelty"}, {"type": "note", "kind": "aside", "text": "Hello.", "mood": 1}]
    path.write_text(path.read_text() + "".join(json.dumps(line) + "\n" for line in added))
    assert read_trace(path).events == (Note("aside", "Hello."),)


def test_a_file_that_is_not_a_trace_is_never_overwritten(cli, config):
    Path("notes.txt").write_text("mine")
    assert (
        cli("ask", "-c", config(), "--trace", "notes.txt", "Hi").code == 2 and Path("notes.txt").read_text() == "mine"
    )


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no /dev/full")  # noqa: PTH110
def test_a_full_disk_is_named(cli, config):
    outcome = cli("ask", "-c", config(), "--trace", "/dev/full", "Hi")
    assert outcome.code == 1 and "No space left" in outcome.err


def test_the_bundled_trace_opens_whole(cli):
    path = ROOT / "data/sample-trace.jsonl"
    assert len(read_trace(path).events) == len(path.read_text().splitlines()) - 1
    assert cli("replay", "sample", "--json").json["status"] == "answered"
