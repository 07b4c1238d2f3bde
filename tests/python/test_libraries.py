"""PyTorch, CuPy and JAX on a GPU: sharing memory, keeping order, and capturing."""

import struct
import weakref

import gpuprim
import numpy as np
import pytest

N = 1 << 20
DELAY_CYCLES = 50_000_000  # Long enough for the host to queue all that follows.


@pytest.mark.parametrize("dtype", list(gpuprim.DType), ids=str)
def test_pytorch_round_trip(torch, dtype):
    source = torch.arange(24, device="cuda").to(getattr(torch, dtype.name)).view(4, 6).T[1:]
    assert gpuprim.DType(source.dtype) is gpuprim.asarray(source).dtype is dtype
    back = torch.from_dlpack(gpuprim.asarray(source))
    for describe in (torch.Tensor.data_ptr, torch.Tensor.stride, lambda t: (t.shape, t.dtype, t.device)):
        assert describe(back) == describe(source)


def test_pytorch_cpu_tensors_use_the_host_back_end(torch):
    x = torch.ones(2, 3, dtype=torch.bfloat16)
    assert torch.from_dlpack(gpuprim.gemm(x, x.T)).tolist() == [[3, 3], [3, 3]]


def test_pytorch_empty_results(torch):
    assert torch.from_dlpack(gpuprim.tile_copy(torch.ones(0, 3, device="cuda"))).shape == (0, 3)


def test_pytorch_gets_its_memory_back(torch):
    before = torch.cuda.memory_allocated()
    adopted = torch.from_dlpack(gpuprim.scan(torch.ones(N, dtype=torch.int32, device="cuda")))
    assert torch.cuda.memory_allocated() == before + 4 * N
    del adopted
    assert torch.cuda.memory_allocated() == before


@pytest.mark.parametrize("own_queue", [False, True])
def test_pytorch_current_stream_orders_the_call(torch, own_queue):
    x = torch.zeros(N, dtype=torch.int32, device="cuda")
    wrapped, queue, stream = gpuprim.asarray(x), gpuprim.Queue() if own_queue else None, torch.cuda.Stream()
    for value in (1, 2):  # The first round loads kernels, which may wait for the GPU.
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            assert wrapped.queue.stream == stream.cuda_stream
            torch.cuda._sleep(DELAY_CYCLES)
            x.fill_(value)
            sums = torch.from_dlpack(gpuprim.scan(wrapped, queue=queue))
            x.zero_()
            assert sums[-1].item() == value * N


def test_pytorch_waits_for_work_on_a_busy_queue(torch):
    x, stream = torch.ones(N, dtype=torch.int32, device="cuda"), torch.cuda.Stream()
    queue = gpuprim.Queue(stream=stream)
    for value in (1, 2):
        x.fill_(value)
        with torch.cuda.stream(stream):
            torch.cuda._sleep(DELAY_CYCLES)
        gpuprim.scan(x, out=x, queue=queue)
        assert x[-1].item() == value * N


def test_pytorch_graph_needs_no_warm_up(torch):
    tokens, weight = torch.zeros(64, 32, device="cuda"), torch.randn(32, 48, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        kept = gpuprim.compact(tokens[:, 0], "greater", 0)
        rows = gpuprim.gather(tokens * 2, kept.indices, length=kept.count)
        result = torch.from_dlpack(gpuprim.gemm(rows, weight, length=kept.count)) + 1
    for seed in range(3):
        tokens.copy_(torch.randn(64, 32, generator=torch.Generator().manual_seed(seed)))
        graph.replay()
        expected = (2 * tokens[tokens[:, 0] > 0].double() @ weight.double() + 1).float()
        torch.testing.assert_close(result[: kept.count.item()], expected, rtol=1e-5, atol=1e-4)


def test_pytorch_arrays_in_a_graph_of_ours(torch):
    x, queue = torch.zeros(N, dtype=torch.int32, device="cuda"), gpuprim.Queue()
    with queue.capture() as graph:
        gpuprim.scan(x, out=x, queue=queue)
    for value in (1, 2):
        torch.cuda._sleep(DELAY_CYCLES)
        x.fill_(value)
        graph.launch()
        assert x[-1].item() == value * N


def test_pytorch_pinned_memory_is_done_with_on_return(torch):
    x, pinned = torch.ones(N, dtype=torch.int32, device="cuda"), torch.zeros(N, dtype=torch.int32).pin_memory()
    torch.cuda._sleep(DELAY_CYCLES)
    gpuprim.scan(x, out=pinned)
    assert pinned[-1] == N


def test_pageable_memory_is_refused_on_a_gpu(torch):
    with pytest.raises(gpuprim.InvalidArgumentError, match="indices"):
        gpuprim.gather(torch.ones(4, device="cuda"), np.array([0]))


def test_cupy_current_stream_orders_the_call(cupy):
    delay = cupy.RawKernel(
        'extern "C" __global__ void delay(long long n) { for (auto t = clock64(); clock64() - t < n;); }', "delay"
    )
    x = cupy.zeros(N, "int32")
    wrapped = gpuprim.asarray(x)
    assert wrapped.address == x.data.ptr
    for value in (1, 2):
        cupy.cuda.Device().synchronize()
        with cupy.cuda.Stream(non_blocking=True) as stream:
            assert wrapped.queue.stream == stream.ptr
            delay((1,), (1,), (np.int64(DELAY_CYCLES),))
            x.fill(value)
            result = gpuprim.scan(wrapped)
            assert cupy.from_dlpack(result).data.ptr == result.address
            assert cupy.from_dlpack(result)[-1].item() == value * N


def test_cupy_streams_are_not_kept_for_ever(cupy):
    x, streams = cupy.ones(4, "int32"), []
    for _ in range(300):
        with cupy.cuda.Stream() as stream:
            assert gpuprim.scan(x).numpy()[-1] == 4
        streams.append(weakref.ref(stream))
    assert streams[0]() is None


def test_jax_arrays_are_read_in_place_and_never_written(jax):
    x = jax.numpy.arange(N, dtype="int32") % 3
    assert gpuprim.asarray(x).address == x.unsafe_buffer_pointer()
    result = gpuprim.scan(x + 1)
    adopted = jax.numpy.from_dlpack(result)
    assert adopted.unsafe_buffer_pointer() == result.address
    assert (adopted == (x + 1).cumsum()).all()
    with pytest.raises(ValueError, match="read-only"):
        gpuprim.scan(x, out=x)


def test_jax_memory_outlives_the_work_that_reads_it(jax, torch):
    for value in (1, 2, 3):
        out = torch.zeros(N, dtype=torch.int32, device="cuda")
        torch.cuda._sleep(DELAY_CYCLES)
        gpuprim.scan(jax.numpy.full(N, value, "int32"), out=out)
        overwriters = [jax.numpy.full(N, -1, "int32").block_until_ready() for _ in range(4)]
        assert out[-1].item() == value * N
        del overwriters


def test_every_library_adopts_every_librarys_result(torch, cupy, jax):
    sources = [
        torch.ones(N, dtype=torch.int32, device="cuda"),
        cupy.ones(N, "int32"),
        jax.numpy.ones(N, "int32"),
        gpuprim.upload(np.ones(N, np.int32), gpuprim.Queue()),
    ]
    for source in sources:
        for adopt in (torch.from_dlpack, cupy.from_dlpack, jax.numpy.from_dlpack):
            assert int(adopt(gpuprim.scan(source))[-1]) == N


def test_a_cupy_kernel_meets_at_a_barrier(cupy):
    source = """
    #include <gpuprim/grid_barrier.cuh>
    extern "C" __global__ void reverse(gpuprim::BarrierHandle handle, int* values) {
      gpuprim::GridBarrier barrier(handle);
      const int value = values[gridDim.x - 1 - blockIdx.x];
      if (barrier.sync()) values[blockIdx.x] = value;
    }"""
    compiled = cupy.RawKernel(source, "reverse", ("-std=c++17", f"-I{gpuprim.include_dir()}"))
    kernel, queue = gpuprim.ResidentKernel(compiled.kernel.ptr, block=64), gpuprim.Queue()
    blocks = kernel.max_blocks(queue)
    barrier, values = gpuprim.Barrier(queue, blocks, timeout=5), cupy.arange(blocks, dtype="int32")
    barrier.reset()
    kernel.launch(queue, blocks, struct.pack("QQ", barrier.handle, values.data.ptr), uses=[barrier, values])
    assert values.tolist() == list(reversed(range(blocks)))
