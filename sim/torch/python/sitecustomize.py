"""Python runs this as it starts, so child processes get simulated devices too."""

import importlib.machinery
import importlib.util
import os
import sys

from streamsim import _startup


def run_hidden_sitecustomize() -> None:
    """Run the module of this name that ours comes before."""
    here = os.path.dirname(__file__)
    spec = importlib.machinery.PathFinder.find_spec(__name__, [entry for entry in sys.path if entry != here])
    if spec is not None and spec.loader is not None:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


_startup.install()
run_hidden_sitecustomize()
