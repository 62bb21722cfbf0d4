"""The places where host code launches a kernel."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from .file import File
from .syntax import ancestors, built_on, child, parts, text_of

_OPT_IN = "FuncAttributeMaxDynamicSharedMemorySize"
# For each function, the places of the grid and the shared memory among its arguments.
_BY_CALL = {
    **dict.fromkeys(("cudaLaunchKernel", "cudaLaunchCooperativeKernel"), (1, 4)),
    **dict.fromkeys(("hipLaunchKernel", "hipLaunchCooperativeKernel"), (1, 4)),
    "hipLaunchKernelGGL": (1, 3),
}


class Launch(NamedTuple):
    position: int
    shape: list[Node]  # its grid and block, and the kernel's template arguments
    shared_memory: list[Node]  # one expression, or none
    is_field: bool = False  # of a cudaLaunchConfig_t


def calls_of(file: File, name: str) -> Iterator[Node]:
    mentions = file.mentions(name) if name in file.names else ()
    return filter(None, (built_on(each).get("call_expression") for each in mentions))


def launches(file: File) -> Iterator[Launch]:
    has_chevrons = "<<<" in file.source.code or any("<<<" in x for x in file.view.macro_bodies())
    for found in re.finditer("<<<", file.code.text) if has_chevrons else ():
        node = file.node_at(found.start()).parent
        if node and node.type == "kernel_call_syntax":
            kernel = child(node.parent, "function")
            template = parts(child(kernel, "name") or kernel, "arguments") or parts(
                kernel, "arguments"
            )
            yield Launch(found.start(), parts(node)[:2] + template, parts(node)[2:3])
    for name, (grid, shared) in _BY_CALL.items():
        for call in calls_of(file, name):
            given = parts(call, "arguments")
            yield Launch(call.start_byte, given[grid : grid + 2], given[shared : shared + 1])
    for name in ("gridDim", "blockDim", "dynamicSmemBytes") * ("cudaLaunchConfig_t" in file.names):
        for field in file.mentions(name):
            _, assignment, *_ = *ancestors(field), field, field
            value = (
                child(assignment, "right") if assignment.type == "assignment_expression" else None
            )
            if value and field.type == "field_identifier":
                shape, shared_memory = ([value], []) if name.endswith("Dim") else ([], [value])
                yield Launch(field.start_byte, shape, shared_memory, is_field=True)


def opt_ins(file: File) -> Iterator[tuple[int, Node, bool]]:
    """Each request for dynamic shared memory, with its size, and whether an `if` tests it."""
    for runtime in ("cuda", "hip"):
        for call in calls_of(file, f"{runtime}FuncSetAttribute"):
            match parts(call, "arguments"):
                case [*_, attribute, size] if text_of(attribute).endswith(_OPT_IN):
                    tests = (x.start_byte for x in ancestors(call) if x.type == "condition_clause")
                    yield call.start_byte, size, any(not file.code.piece_at(x).macro for x in tests)
