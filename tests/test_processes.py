import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from agentcli import processes
from agentcli.processes import JobEndedError, Limits, run_job
from tests.support.files import ROOT

ENDLESS = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"
LIMITS = Limits(memory=10**9, seconds=60)


def query(sql, limits=LIMITS):
    sqlite3.connect("t.db").close()
    path = str(Path("t.db").absolute())
    return run_job("agentcli.databases.engines:fetch", "sqlite", path, sql, 5, None, "", limits=limits)[1]


def test_a_worker_is_used_again_also_after_an_error_and_is_replaced_after_a_crash():
    first = run_job("os:getpid", limits=LIMITS)
    with pytest.raises(ValueError, match="No such file"):
        run_job("os:stat", "missing", limits=LIMITS)
    assert run_job("os:getpid", limits=LIMITS) == first

    with pytest.raises(JobEndedError, match="crash"):
        run_job("os:abort", limits=LIMITS)
    assert run_job("os:getpid", limits=LIMITS) != first


@pytest.mark.parametrize("limits", [Limits(10**9, seconds=0.2), Limits(10**9, seconds=60, processor_seconds=0.2)])
def test_a_job_that_takes_too_long_is_ended_with_its_worker(limits):
    processes.stop_workers()
    with pytest.raises(JobEndedError, match="time"):
        query(ENDLESS, limits)
    assert not processes._workers
    assert query("SELECT 7") == [(7,)]


def test_a_busy_worker_ends_when_its_parent_is_killed():
    program = "from tests.test_processes import *; query('SELECT 1'); print(flush=True); query(ENDLESS)"
    command = [sys.executable, "-c", f"import sys; sys.path.insert(0, {str(ROOT)!r}); {program}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        worker = psutil.Process(parent.pid).children()[0]
        time.sleep(0.3)
        parent.kill()

    def has_ended():
        try:
            return worker.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert any(has_ended() or time.sleep(0.05) for _ in range(200))
