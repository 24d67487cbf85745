"""What a trace has masked is asked for again, never used as it stands."""

from pathlib import Path

import pytest

from agentcli.config.loading import setup_to_resume
from agentcli.errors import UsageError


@pytest.mark.parametrize(
    ("saved", "flag"),
    [
        ({"dbs": ["mysql://me:***@localhost/shop"]}, "--db"),
        ({"docs": ["***.md"]}, "-d"),
        ({"base_url": "http://localhost/v1?key=***"}, "--base-url"),
        ({"config": "***.yaml"}, "-c"),
    ],
)
def test_a_masked_setting_must_be_given_again(saved, flag):
    with pytest.raises(UsageError, match=f"again with {flag}$"):
        setup_to_resume(saved, {})


def test_a_document_given_again_takes_the_place_of_the_masked_one():
    setup = setup_to_resume({"docs": ["notes.md", "***.md"]}, {"docs": ["plan.md"]})
    assert setup["docs"] == ["notes.md", str(Path.cwd() / "plan.md")]
