import pytest
import torch

import streamsim


def test_capture_changes_nothing_and_each_replay_does() -> None:
    x, graph = torch.ones(4, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        x.add_(1)
        y = x * 10
    assert x.tolist() == [1] * 4
    graph.replay()
    graph.replay()
    assert (x.tolist(), y.tolist()) == ([3] * 4, [30] * 4)


def test_replays_draw_the_random_numbers_that_eager_calls_would() -> None:
    x, graph = torch.ones(64, device="cuda"), torch.cuda.CUDAGraph()
    torch.manual_seed(1)
    eager = [torch.dropout(x, 0.5, True) + torch.rand_like(x) for _ in range(2)]
    torch.manual_seed(1)
    with torch.cuda.graph(graph):
        y = torch.dropout(x, 0.5, True) + torch.rand_like(x)
    for expected in eager:
        graph.replay()
        assert torch.equal(y, expected)
    assert not torch.equal(*eager)


def test_index_operator_touches_the_rows_of_each_replay(side: torch.cuda.Stream) -> None:
    cache, row, graph = torch.zeros(4, 8, device="cuda"), torch.tensor([0], device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        cache.index_fill_(0, row, 1)
    row.fill_(2)
    graph.replay()
    with torch.cuda.stream(side):
        cache[0].sum()
        with streamsim.expect("race"):
            cache[2].sum()


def test_replay_reads_pinned_memory_anew() -> None:
    host, graph = torch.zeros(4, pin_memory=True), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        x = host.cuda(non_blocking=True)
    host.fill_(5)
    graph.replay()
    with streamsim.expect("race"):
        host.fill_(6)
    assert x.tolist() == [5] * 4


def test_graphs_of_one_pool_share_memory_and_must_not_overlap(side: torch.cuda.Stream) -> None:
    x, pool = torch.ones(256, device="cuda"), torch.cuda.graph_pool_handle()
    graphs, results = [torch.cuda.CUDAGraph(), torch.cuda.CUDAGraph()], []
    for graph in graphs:
        with torch.cuda.graph(graph, pool=pool):
            results.append((x + 1).sum())
    for graph in graphs:
        graph.replay()
    with streamsim.expect("race"), torch.cuda.stream(side):
        graphs[0].replay()
        torch.cuda.synchronize()


def test_replay_after_its_input_is_freed_is_a_finding() -> None:
    x, graph = torch.ones(4, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        x.add_(1)
    del x
    with streamsim.expect("use-after-free"):
        graph.replay()


def test_unjoined_stream_spoils_a_capture(side: torch.cuda.Stream) -> None:
    x, graph = torch.ones(4, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.stream(torch.cuda.Stream()):
        graph.capture_begin()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            x.add_(1)
        with streamsim.expect("misuse"), pytest.raises(RuntimeError, match="CUDA error"):
            graph.capture_end()


def test_graphed_module_trains_as_the_plain_one_does() -> None:
    plain, graphed = (torch.nn.Linear(4, 4).cuda() for _ in range(2))
    graphed.load_state_dict(plain.state_dict())
    x = torch.randn(2, 4, device="cuda")
    torch.cuda.make_graphed_callables(graphed, (torch.zeros_like(x),))
    for module in (plain, graphed):
        module(x).square().sum().backward()
    torch.testing.assert_close(graphed.weight.grad, plain.weight.grad)


def test_empty_graph_gets_a_warning() -> None:
    with pytest.warns(UserWarning, match="The CUDA Graph is empty"), torch.cuda.graph(torch.cuda.CUDAGraph()):
        pass
