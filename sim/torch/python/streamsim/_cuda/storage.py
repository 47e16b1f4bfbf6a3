"""The constructors for which PyTorch's C++ asks whether it was compiled with CUDA: storages, and torch.cuda.FloatTensor."""

from typing import Any

import torch

from streamsim import _native

_LEGACY_TYPES = ("BFloat16", "Bool", "Byte", "Char", "Double", "Float", "Half", "Int", "Long", "Short")


def _patch_storage(storage_class: Any) -> None:
    make, resize = storage_class.__new__, storage_class.resize_

    def make_anywhere(cls: type, *args: Any, **kwargs: Any) -> Any:
        device = kwargs.get("device")
        if device is None or torch.device(device).type != "cuda":
            return make(cls, *args, **kwargs)
        if args and not isinstance(args[0], int):
            return torch.tensor(args[0], dtype=torch.uint8, device=device).untyped_storage()
        return torch.empty(args[0] if args else 0, dtype=torch.uint8, device=device).untyped_storage()

    def resize_anywhere(storage: Any, size: int) -> Any:
        if storage.device.type != "cuda":
            return resize(storage, size)
        _native.resize_storage(storage._cdata, size)
        return storage

    def refuse_sharing(*_: object) -> None:
        raise NotImplementedError("streamsim does not simulate CUDA tensors that are shared between processes; send them through the CPU")

    storage_class.__new__, storage_class.resize_, storage_class._share_cuda_ = make_anywhere, resize_anywhere, refuse_sharing


class _LegacyType(type):
    """PyTorch knows such a class by its name."""

    dtype: torch.dtype
    on_host: Any

    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, torch.Tensor) and value.is_cuda and value.dtype == cls.dtype and value.layout == torch.strided

    def __call__(cls, *args: Any, device: Any = None) -> Any:
        device = "cuda" if device is None else device
        if args and all(isinstance(size, int) for size in args):
            return torch.empty(args, dtype=cls.dtype, device=device)
        if len(args) == 1 and isinstance(args[0], torch.Size):
            return torch.empty(args[0], dtype=cls.dtype, device=device)
        if len(args) == 1 and (isinstance(args[0], cls) or torch.is_storage(args[0])):
            return torch.empty(0, dtype=cls.dtype, device=args[0].device).new(args[0])
        return cls.on_host(*args).to(device)


def patch(_: object) -> None:
    _patch_storage(torch.UntypedStorage)
    for kind in _LEGACY_TYPES:
        name = f"{kind}Tensor"
        on_host = getattr(torch, name)
        members = {"dtype": on_host.dtype, "on_host": on_host, "is_cuda": True, "is_sparse": False, "layout": torch.strided}
        setattr(torch.cuda, name, _LegacyType(f"torch.cuda.{name}", (), members))
