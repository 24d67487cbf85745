import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from agentcli.models.hub import built_once

KILLED_HALF_WAY = """
import os, pathlib, signal
from agentcli.models.hub import built_once
built_once(pathlib.Path("model.gguf"), lambda part: (part.write_text("half"), os.kill(os.getpid(), signal.SIGKILL)))
"""


def test_a_conversion_that_was_killed_is_done_again_and_only_once():
    assert subprocess.run([sys.executable, "-c", KILLED_HALF_WAY]).returncode == -9
    builds = []

    def convert(_):
        return built_once(Path("model.gguf"), lambda part: builds.append(part.write_text("whole"))).read_text()

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(convert, range(2))) == ["whole", "whole"]
    assert len(builds) == 1 and not list(Path().glob(".*.part"))
