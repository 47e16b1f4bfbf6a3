"""Finds the variable that a new stream is assigned to, so that reports can use the program's own name for it."""

import ast
import functools
import inspect
import linecache
from types import FrameType

_CONSTRUCTORS = ("streamsim._cuda.", "torch.cuda.streams")


def name_of_new_stream() -> str:
    frame: FrameType | None = inspect.currentframe()
    while frame is not None and frame.f_globals.get("__name__", "").startswith(_CONSTRUCTORS):
        frame = frame.f_back
    if frame is None or frame.f_globals.get("__name__") == "torch.cuda.graphs":
        return ""
    positions = getattr(inspect.getframeinfo(frame, context=0), "positions", None)  # Python 3.10 has none.
    line = linecache.getline(frame.f_code.co_filename, frame.f_lineno)
    return _target_of_call(line, positions.end_col_offset if positions else None)


@functools.lru_cache(maxsize=256)
def _target_of_call(line: str, end_column: int | None) -> str:
    """Return what a line assigns the call that ends at a column to, or nothing if that is not plain."""
    indent = len(line) - len(line.lstrip())
    try:
        statements = ast.parse(line.strip()).body
    except SyntaxError:
        return ""
    match statements:
        case [ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Tuple(elts=values))]:
            pairs = list(zip(targets, values, strict=False))
        case [ast.Assign(targets=[target], value=value)] | [ast.AnnAssign(target=target, value=ast.Call() as value)]:
            pairs = [(target, value)]
        case _:
            return ""
    for target, value in pairs:
        is_this_call = isinstance(value, ast.Call) and indent + (value.end_col_offset or 0) == end_column
        if is_this_call and isinstance(target, ast.Name | ast.Attribute):
            return ast.unparse(target)
    return ""
