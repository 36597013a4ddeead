from itertools import count

import pytest

from tokspec.engines.process import AdapterProcess
from tokspec.engines.requests import Encode
from tokspec.engines.session_pool import SessionPool
from tokspec.files.opening import open_target


@pytest.mark.parametrize(("growth", "processes"), [(0, 1), (1000, 2)])
def test_process_restarts_only_if_memory_grows(examples, monkeypatch, growth, processes):
    sizes, seen = count(10**4, growth), set()
    monkeypatch.setattr(
        AdapterProcess, "get_memory_usage", lambda self: seen.add(self) or next(sizes)
    )
    target = open_target(examples / "arithmetic")
    with SessionPool() as pool:
        for _ in range(30):
            engine = pool.get_session("reference").load_target(target)
            assert engine.send_request(Encode("1")).value.ids == [103, 1, 104]
    assert len(seen) == processes
