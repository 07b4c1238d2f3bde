"""Queues, events, graphs, faults and options, on the host back end and the GPU."""

import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import gpuprim
import numpy as np
import pytest
from gpuprim import abi


def test_devices(queue):
    free, total = queue.memory_info()
    assert 0 < free <= total
    info = gpuprim.device_info(queue.device)
    assert info.name
    assert (info.multiprocessors > 0) == (queue.stream != 0) == (queue.device != gpuprim.HOST)


def test_a_missing_gpu_is_an_exception():
    with pytest.raises(gpuprim.Error):
        gpuprim.Queue(1000)


def test_options_and_plans(queue):
    option = next(option for option in gpuprim.options() if "," in option.values)
    queue.set_option(option.name, option.values.split(",")[-1])
    queue.set_option(option.name, "auto")
    with pytest.raises(gpuprim.InvalidArgumentError, match="nonsense"):
        queue.set_option(option.name, "nonsense")
    gpuprim.scan(gpuprim.upload(np.ones(3, np.int32), queue))
    assert queue.plan()


def test_copy_and_fill(queue):
    first, second = (gpuprim.empty((2, 2), "int16", queue) for _ in range(2))
    assert gpuprim.copy(gpuprim.fill(first, 1), out=second) is second
    assert second.numpy().tolist() == [[257, 257], [257, 257]]


def test_events(queue):
    start, other = queue.record(), gpuprim.Queue(queue.device)
    other.wait(start)
    end = other.record()
    end.synchronize()
    assert end.microseconds_since(start) >= 0


def test_work_on_another_queue_is_ordered_with_its_arrays(queue):
    x, other = gpuprim.empty((1 << 22,), "int32", queue), gpuprim.Queue(queue.device)
    for byte in (1, 2, 3):
        gpuprim.scan(gpuprim.fill(x, byte), out=x, queue=other)
        assert x.numpy()[1] == 0x02020202 * byte


def test_a_fault_is_raised_once(queue):
    table, indices = gpuprim.upload([1.0, 2.0], queue), gpuprim.upload([5], queue)
    gpuprim.gather(table, indices)
    with pytest.raises(gpuprim.FaultError, match="GPUPRIM_FAULT_INDEX_OUT_OF_RANGE") as caught:
        queue.synchronize()
    assert pickle.loads(pickle.dumps(caught.value)).status == abi.GPUPRIM_FAULT_INDEX_OUT_OF_RANGE
    queue.synchronize()


def test_a_graph_replays_on_new_data_and_keeps_its_arrays(queue):
    keys, table = gpuprim.upload([0, 0, 0], queue), gpuprim.upload([10, 20, 30], queue)
    with queue.capture() as graph:
        kept = gpuprim.compact(keys, "greater", 0)
        rows = gpuprim.gather(table, kept.indices, length=kept.count)
    table, count = weakref.ref(table), kept.count
    del kept
    for new_keys, expected in [([1, 0, 1], [10, 30]), ([0, 1, 0], [20])]:
        gpuprim.copy(gpuprim.upload(new_keys, queue), out=keys)
        graph.launch()
        assert rows.numpy()[: count.item()].tolist() == expected
    assert table() is not None
    del graph
    assert table() is None


def test_a_capture_survives_freeing_and_ends_on_an_exception(queue):
    x, unused = gpuprim.upload([1, 2], queue), gpuprim.upload([0], queue)
    with pytest.raises(gpuprim.InvalidArgumentError, match="captured"), queue.capture():
        del unused
        queue.synchronize()
    assert gpuprim.scan(x).numpy().tolist() == [1, 3]


def test_threads_share_a_queue(queue):
    def total(n):
        return gpuprim.scan(gpuprim.upload(np.ones(n, np.int32), queue)).numpy()[-1]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(total, range(1, 100))) == list(range(1, 100))


def test_the_host_back_end_has_no_barriers():
    with pytest.raises(gpuprim.UnsupportedError):
        gpuprim.Barrier(gpuprim.Queue(gpuprim.HOST), 4)
