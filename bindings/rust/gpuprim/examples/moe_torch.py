"""Times the layer of `moe --time` in PyTorch: as a loop over experts, and with its grouped product."""

import statistics
from collections.abc import Callable
from functools import partial

import torch
from torch.nn.functional import linear, silu

WIDTH, EXPERTS, EXPERT_WIDTH, CLASSES = 2048, 128, 768, 2048

Layer = Callable[[torch.Tensor], torch.Tensor]


def uniform(*shape: int, variance: float) -> torch.Tensor:
    bound = (3 * variance) ** 0.5
    return torch.empty(shape, dtype=torch.bfloat16, device="cuda").uniform_(-bound, bound)


torch.manual_seed(0)
router = uniform(EXPERTS, WIDTH, variance=1 / WIDTH)
up = uniform(EXPERTS, EXPERT_WIDTH, WIDTH, variance=1 / WIDTH)
down = uniform(EXPERTS, WIDTH, EXPERT_WIDTH, variance=1 / EXPERT_WIDTH)
projection = uniform(CLASSES, WIDTH, variance=1 / WIDTH)
expert_numbers = torch.arange(EXPERTS, device="cuda")


def loop(rows: torch.Tensor, ends: torch.Tensor) -> torch.Tensor:
    result, start = torch.empty_like(rows), 0
    for expert, end in enumerate(ends.tolist()):
        if end > start:
            torch.mm(silu(linear(rows[start:end], up[expert])), down[expert].T, out=result[start:end])
        start = end
    return result


def grouped(rows: torch.Tensor, ends: torch.Tensor) -> torch.Tensor:
    return torch._grouped_mm(silu(torch._grouped_mm(rows, up.mT, offs=ends)), down.mT, offs=ends)


def layer(experts: Callable[[torch.Tensor, torch.Tensor], torch.Tensor], tokens: torch.Tensor) -> torch.Tensor:
    choices, order = linear(tokens, router).argmax(1).sort()
    ends = torch.searchsorted(choices, expert_numbers, right=True, out_int32=True)
    rows = experts(tokens.index_select(0, order), ends)
    # Gathering by the inverse order is faster in PyTorch than scattering rows.
    return rows.index_select(0, torch.empty_like(order).scatter_(0, order, torch.arange(len(order), device="cuda")))


def with_head(mix: Layer, tokens: torch.Tensor) -> torch.Tensor:
    return linear(mix(tokens), projection).softmax(1)


def median_microseconds(run: Callable[[], object], calls: int) -> float:
    times: list[float] = []
    for _ in range(9):
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        start.record()
        for _ in range(calls):
            run()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end) * 1000 / calls)
    return statistics.median(times)


def report(name: str, by_loop: Layer, by_groups: Layer, tokens: torch.Tensor) -> None:
    torch.testing.assert_close(by_loop(tokens), by_groups(tokens), rtol=0.03, atol=0.03)
    graph = torch.cuda.CUDAGraph()  # The loop reads counts on the host, so it cannot be captured.
    with torch.cuda.graph(graph):
        by_groups(tokens)
    print(
        f"{len(tokens)} tokens, {name}: loop {median_microseconds(partial(by_loop, tokens), 2):.1f} us,",
        f"grouped {median_microseconds(partial(by_groups, tokens), 10):.1f} us,",
        f"grouped in a graph {median_microseconds(graph.replay, 10):.1f} us",
        flush=True,
    )


print(f"PyTorch {torch.__version__} on {torch.cuda.get_device_name()}")
for count in (16384, 64):
    batch = uniform(count, WIDTH, variance=1)
    looped, fused = partial(layer, loop), partial(layer, grouped)
    report("layer", looped, fused, batch)
    report("with projection and softmax", partial(with_head, looped), partial(with_head, fused), batch)
