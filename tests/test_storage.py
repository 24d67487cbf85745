from pathlib import Path

import pytest

from agentcli.storage import atomic


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_file_that_is_written_again_keeps_its_permissions(mode):
    target = Path("table.csv")
    target.write_text("old")
    target.chmod(mode)
    with atomic(target) as scratch:
        scratch.write_text("new")
        assert not scratch.stat().st_mode & 0o077
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", mode)
