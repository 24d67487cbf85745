import queue
import threading
import time
from functools import partial

import pytest

from agentcli.errors import OutOfTime
from agentcli.threads import Job, cancelled_by, in_parallel, next_item, watched


class Recording(queue.Queue):
    longest = 0

    def get(self, timeout):
        self.longest = max(self.longest, timeout)
        return super().get(timeout=timeout)


def test_a_long_wait_is_made_of_short_ones_between_which_ctrl_c_is_seen():
    items = Recording()
    threading.Timer(0.3, items.put, ["late"]).start()
    assert next_item(items) == "late" and items.longest < 1


def test_a_wait_whose_time_is_over_still_takes_what_has_come():
    items = queue.SimpleQueue()
    items.put("early")
    assert next_item(items, -1) == "early"
    with pytest.raises(queue.Empty):
        next_item(items, 0.01)


def test_jobs_run_side_by_side_but_in_order_within_a_lane():
    together, order = threading.Barrier(2, timeout=10), []
    jobs = [together.wait, partial(order.append, "first"), together.wait, partial(order.append, "second")]
    finished = dict(in_parallel(jobs, lanes=["a", "a", "", "a"]))
    assert sorted(finished) == [0, 1, 2, 3] and order == ["first", "second"]


@pytest.mark.parametrize("lanes", [["a", "a"], ["", ""]])
def test_after_the_deadline_a_running_job_is_cancelled_and_no_other_starts(lanes):
    threads, later = queue.SimpleQueue(), []

    def hang():
        threads.put(threading.current_thread())
        with pytest.raises(KeyboardInterrupt):
            next_item(queue.SimpleQueue())

    with pytest.raises(OutOfTime):
        list(in_parallel([hang, partial(later.append, "ran")], 1, time.monotonic() + 0.3, lanes))
    thread = threads.get(timeout=10)
    thread.join(10)
    assert not thread.is_alive() and not later


def test_a_jobs_error_reaches_the_caller():
    with pytest.raises(IndexError):
        list(in_parallel([[].pop, dict]))
    with pytest.raises(IndexError):
        Job([].pop).result()


def test_a_job_that_takes_too_long_is_not_waited_for():
    release = threading.Event()
    with pytest.raises(TimeoutError):
        Job(release.wait).result(0.01)
    release.set()


def test_work_that_is_cancelled_sends_no_further_request():
    cancelled, sent = threading.Event(), threading.Event()
    cancelled.set()
    with cancelled_by(cancelled), pytest.raises(KeyboardInterrupt):
        next(watched(sent.set, lambda: 1))
    assert not sent.wait(0.1)
