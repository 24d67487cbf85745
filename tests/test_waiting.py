import queue
import threading

import pytest

from agentcli.waiting import next_item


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
