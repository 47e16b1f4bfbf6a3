"""Ordinary PyTorch, which must be clean and give the CPU's values."""

import copy
import ctypes
import importlib
import io
from collections.abc import Callable
from typing import Any

import pytest
import torch
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel

import streamsim

MODULES: dict[str, tuple[Callable[[], nn.Module], tuple[int, ...]]] = {
    "convolution": (lambda: nn.Sequential(nn.Conv2d(2, 4, 3, groups=2), nn.BatchNorm2d(4), nn.MaxPool2d(2)), (3, 2, 8, 8)),
    "transformer": (lambda: nn.TransformerEncoderLayer(8, 2, 16, dropout=0), (5, 2, 8)),
    "lstm": (lambda: nn.LSTM(3, 4, 2), (5, 2, 3)),
    "gru": (lambda: nn.GRU(3, 4, bidirectional=True), (5, 2, 3)),
}


def first(result: Any) -> Any:
    return result[0] if isinstance(result, tuple) else result


@pytest.mark.parametrize("name", MODULES)
def test_module_has_the_cpus_results_and_gradients(name: str) -> None:
    make, shape = MODULES[name]
    on_host, x = make(), torch.randn(shape)
    on_device = copy.deepcopy(on_host).cuda()
    results = [first(on_host(x)), first(on_device(x.cuda()))]
    for result in results:
        result.sin().sum().backward()
    assert results[1].device == torch.device("cuda", 0)
    gradients = [[parameter.grad for parameter in module.parameters()] for module in (on_host, on_device)]
    torch.testing.assert_close((results[1], gradients[1]), (results[0], gradients[0]), check_device=False, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("kind", ["foreach", "fused"])
def test_optimizer_steps_under_autocast_and_a_scaler(kind: str) -> None:
    model, scaler = nn.Linear(4, 4).cuda(), torch.GradScaler(init_scale=4)
    options: dict[str, Any] = {kind: True}
    optimizer, before = torch.optim.AdamW(model.parameters(), lr=0.1, weight_decay=0, **options), model.bias.clone()
    with torch.autocast("cuda"):
        output = model(torch.ones(2, 4, device="cuda"))
    assert output.dtype == torch.float16
    scaler.scale(output.float().sum()).backward()
    scaler.step(optimizer)
    scaler.update()
    torch.testing.assert_close(model.bias, before - 0.1)


def test_generators_have_cudas_state() -> None:
    generator = torch.Generator("cuda").manual_seed(3)
    torch.rand(2, device="cuda", generator=generator)
    state = generator.get_state()
    assert state.view(torch.int64).tolist() == [3, generator.get_offset()]
    draws = [torch.rand(4, device="cuda", generator=generator).tolist() for _ in range(2)]
    assert draws[0] != draws[1]
    assert torch.rand(4, device="cuda", generator=generator.set_state(state)).tolist() == draws[0]
    with pytest.raises(RuntimeError, match="device type for generator"):
        torch.rand(2, device="cuda", generator=torch.Generator())


def test_save_and_load_keep_the_device_and_the_views() -> None:
    x, file = torch.arange(6, device="cuda:1"), io.BytesIO()
    torch.save([x, x[2:]], file)
    whole, part = torch.load(io.BytesIO(file.getvalue()))
    part.zero_()
    assert (whole.device, whole.tolist()) == (x.device, [0, 1, 0, 0, 0, 0])


def test_allocator_keeps_statistics() -> None:
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    allocated, reserved = torch.cuda.memory_allocated(), torch.cuda.memory_reserved()
    x = torch.empty(30 << 20, dtype=torch.uint8, device="cuda")
    assert torch.accelerator.memory_allocated() == allocated + x.nbytes
    stats = torch.cuda.memory_stats()
    assert stats["reserved_bytes.large_pool.current"] >= x.nbytes
    assert stats["reserved_bytes.small_pool.current"] == stats["segment.small_pool.current"] * (2 << 20)
    del x
    assert (torch.cuda.memory_allocated(), torch.cuda.memory_reserved()) == (allocated, reserved + (30 << 20))
    torch.cuda.empty_cache()
    assert (torch.cuda.max_memory_reserved(), torch.cuda.memory_reserved()) == (reserved + (30 << 20), reserved)
    assert torch.cuda.mem_get_info() == ((80 << 30) - reserved, 80 << 30)
    assert "Allocated memory" in torch.cuda.memory_summary()
    with pytest.raises(torch.OutOfMemoryError):
        torch.empty(81 << 30, dtype=torch.uint8, device="cuda")


def test_generic_streams_and_events_order_work() -> None:
    assert torch.accelerator.current_accelerator() == torch.device("cuda")
    x, stream = torch.ones(4, device="cuda"), torch.Stream()
    start, end = (torch.Event(enable_timing=True) for _ in range(2))
    start.record()
    stream.wait_event(start)
    with stream:
        x.add_(1)
        end.record()
    with streamsim.expect("race"):
        x.sum()
    end.synchronize()
    assert start.elapsed_time(end) > 0


def test_query_fails_until_the_host_has_waited(side: torch.cuda.Stream) -> None:
    with torch.cuda.stream(side):
        torch.cuda._sleep(1000)
    assert not side.query()
    while not side.query():
        pass


def test_data_parallel_uses_both_devices() -> None:
    model, x = nn.Linear(3, 2).cuda(), torch.randn(4, 3)
    result = nn.DataParallel(model)(x)
    result.sum().backward()
    torch.testing.assert_close(result, model(x.cuda()))
    assert model.bias.grad is not None
    assert model.bias.grad.tolist() == [4, 4]


def test_legacy_types_make_tensors_on_the_device() -> None:
    legacy = vars(torch.cuda)["FloatTensor"]
    assert legacy([1, 2]).tolist() == [1, 2]
    assert isinstance(torch.ones(2, dtype=torch.int32).type(legacy), legacy)


def test_compile_runs_without_inductor_and_says_so_once(capsys: pytest.CaptureFixture[str]) -> None:
    x = torch.ones(4, device="cuda", requires_grad=True)
    for mode in ("default", "reduce-overhead"):
        torch.compile(lambda x: (x.sin() * 2).sum(), mode=mode)(x).backward()
    torch.testing.assert_close(x.grad, 4 * x.cos())
    assert capsys.readouterr().err.count("without Inductor") == 1
    torch.compiler.reset()


def test_custom_operator_runs_its_cpu_kernel(side: torch.cuda.Stream) -> None:
    @torch.library.custom_op("tests::double_", mutates_args=["x"], device_types="cpu")
    def double_(x: torch.Tensor) -> None:
        x.mul_(2)

    x = torch.tensor([1, 2], device="cuda")
    double_(x)
    with streamsim.expect("race"), torch.cuda.stream(side):
        assert x.tolist() == [2, 4]


@pytest.mark.parametrize(
    ("use", "words"),
    [
        (lambda x: torch._fused_dropout(x, 0.5), "does not support aten::_fused_dropout"),
        (lambda x: x.cpu().to_sparse().cuda(), "simulates only dense tensors"),
        (lambda x: x + torch.ones(2), "on the same device"),
        (lambda x: x.to("cuda:2"), "STREAMSIM_OPTIONS=devices=3"),
        (lambda x: torch.cuda.MemPool(), "does not simulate torch.cuda.MemPool"),
        (
            lambda x: importlib.import_module("torch.cuda.jiterator")._create_jit_fn("template <typename T> T f(T x) { return x; }")(x),
            "CUDA code",
        ),
        (lambda x: importlib.import_module("torch.utils.cpp_extension").CUDAExtension("x", ["x.cu"]), "CUDA code"),
    ],
)
def test_what_cannot_work_says_why(use: Callable[[torch.Tensor], object], words: str) -> None:
    with pytest.raises(RuntimeError, match=words):
        use(torch.ones(2, device="cuda"))


def test_elapsed_time_needs_a_wait() -> None:
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    start.record()
    torch.cuda._sleep(3_000_000)
    end.record()
    with pytest.raises(RuntimeError, match="must be completed"):
        start.elapsed_time(end)
    end.synchronize()
    assert start.elapsed_time(end) == pytest.approx(3, abs=0.1)


def test_decomposition_that_reads_a_status_waits_for_its_stream(side: torch.cuda.Stream) -> None:
    with torch.cuda.stream(side):
        x = torch.eye(3, device="cuda")
        torch.linalg.svd(x)
    x.zero_()


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x.softmax(-1),
        lambda x: x.log_softmax(-1),
        lambda x: x.softmax(-1, dtype=x.dtype),
        lambda x: x @ x,
        lambda x: nn.functional.avg_pool3d(x, 2),
        lambda x: nn.functional.scaled_dot_product_attention(x[0], x[0], x[0]),
        lambda x: torch.fft.irfft(torch.fft.rfft(x)),
    ],
)
def test_half_precision_works_where_only_a_gpu_has_it(function: Callable[[torch.Tensor], torch.Tensor]) -> None:
    on_device = torch.rand(2, 2, 4, 4, device="cuda", dtype=torch.float16, requires_grad=True)
    on_host = on_device.detach().cpu().float().requires_grad_()
    with torch.autocast("cuda"):
        results = [function(on_device), function(on_host)]
    for result in results:
        result.square().sum().backward()
    actual, expected = (results[0], on_device.grad), (results[1], on_host.grad)
    torch.testing.assert_close(actual, expected, check_device=False, check_dtype=False, atol=1e-2, rtol=1e-2)


def test_product_in_half_precision_keeps_its_rules() -> None:
    x = torch.ones(2, 2, device="cuda", dtype=torch.float16)
    out = x.new_empty(0)
    assert torch.mm(x, x, out=out) is out
    assert out.addmm_(x, x).tolist() == [[4, 4], [4, 4]]
    assert torch.mm(x, x, out_dtype=torch.float32).dtype == torch.float32
    with pytest.raises(RuntimeError, match="same dtype"):
        torch.mm(x, x.float())


def test_attention_serves_a_backend_that_the_cpu_lacks() -> None:
    x = torch.ones(1, 2, 4, 8, device="cuda", dtype=torch.float16)
    with sdpa_kernel(SDPBackend.EFFICIENT_ATTENTION):
        assert torch.equal(nn.functional.scaled_dot_product_attention(x, x, x), x)
        assert not torch.backends.cuda.math_sdp_enabled()


@pytest.mark.filterwarnings("ignore:The PyTorch API of nested tensors")
def test_encoder_infers_with_a_padding_mask() -> None:
    encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(8, 2, 16, batch_first=True), 1).eval()
    x, padding = torch.randn(2, 3, 8), torch.tensor([[False, False, True], [False] * 3])
    with torch.no_grad():
        expected = encoder(x, src_key_padding_mask=padding)
        actual = encoder.cuda()(x.cuda(), src_key_padding_mask=padding.cuda()).cpu()
    torch.testing.assert_close(actual[~padding], expected[~padding])


def test_stream_of_the_runtime_is_in_order_with_the_default_one() -> None:
    x, handle, cudart = torch.ones(4, device="cuda"), ctypes.c_void_p(), torch.cuda.cudart()
    assert cudart.cudaStreamCreate(ctypes.addressof(handle)) == 0
    stream = torch.cuda.ExternalStream(handle.value)
    with torch.cuda.stream(stream):
        x.add_(1)
    assert x.tolist() == [2] * 4
    assert cudart.cudaStreamDestroy(handle.value) == 0
    with streamsim.expect("misuse"), pytest.raises(RuntimeError):
        stream.synchronize()


def test_raw_blocks_come_from_the_allocator() -> None:
    before = torch.cuda.memory_allocated()
    address = torch.cuda.caching_allocator_alloc(1024)
    assert torch.cuda.memory_allocated() == before + 1024
    torch.cuda.caching_allocator_delete(address)
    assert torch.cuda.memory_allocated() == before


def test_absent_part_of_pytorchs_core_is_named() -> None:
    with pytest.raises(AttributeError, match=r"streamsim does not simulate torch\._C\._cuda_getCurrentBlasHandle"):
        torch.cuda.current_blas_handle()


def test_profilers_take_cuda_without_a_word(capfd: pytest.CaptureFixture[str]) -> None:
    x = torch.ones(4, device="cuda")
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU, torch.profiler.ProfilerActivity.CUDA]) as profile:
        x.mul_(2)
    with torch.autograd.profiler.emit_nvtx():
        x.mul_(2)
    assert "aten::mul_" in profile.key_averages().table()
    assert "not enabled" not in capfd.readouterr().err
