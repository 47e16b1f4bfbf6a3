"""Runs functions just before and just after a module is first executed."""

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

Hook = Callable[[ModuleType], None]

_before: dict[str, list[Hook]] = {}
_after: dict[str, list[Hook]] = {}


def before_import(name: str, hook: Hook) -> None:
    _before.setdefault(name, []).append(hook)


def after_import(name: str, hook: Hook) -> None:
    _after.setdefault(name, []).append(hook)


class _Loader:
    """Stands in for a module's own loader until the module is executed."""

    def __init__(self, spec: ModuleSpec) -> None:
        self._spec = spec
        self._loader: Any = spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        module.__loader__ = self._spec.loader = self._loader
        for hook in _before.get(self._spec.name, []):
            hook(module)
        self._loader.exec_module(module)
        for hook in _after.get(self._spec.name, []):
            hook(module)


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in _before and name not in _after:
            return None
        for finder in sys.meta_path:
            spec: Any = finder.find_spec(name, path, target) if finder is not self else None
            if spec is not None:
                spec.loader = _Loader(spec) if spec.loader is not None else None
                found: ModuleSpec = spec
                return found
        return None


sys.meta_path.insert(0, _Finder())
