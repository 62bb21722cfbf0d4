"""Finds a launch that is sized by a constant whose value depends on the pass.

The host launches with its own value, while the kernel computes with the target's:

    #if __CUDA_ARCH__ >= 800
    constexpr int kTile = 128;  // and 64 otherwise, as on the host
    ...
    clear<<<n / kTile, kTile>>>(x);

Choose at run time and pass the choice as a template argument, as a tuning's `dispatch` does.
"""

from collections.abc import Iterator

from ..analysis.file import File, Function
from ..analysis.launches import Launch, launches
from ..analysis.unit import Cause, Hit, Rule, Unit
from ..preprocessor.source import occurrences
from ..preprocessor.targets import union

_OF_THE_DEVICE = ("warpSize", "__AMDGCN_WAVEFRONT_SIZE", "__AMDGCN_WAVEFRONT_SIZE__")
_ASK = "ask the device for its warpSize at run time"
_FIX = 'choose at run time, as a table under "tunings" does, or give it one value'


def check(file: File, unit: Unit) -> Iterator[Hit]:
    hits: dict[object, Hit] = {}
    for launch in file.listed(launches):
        is_compiled = file.code.reach(launch.position).sure & unit.targets.host
        if is_compiled and (hit := next(_judge(unit, file, launch), None)):
            # A cudaLaunchConfig_t is one launch, however many of its fields are set.
            hits.setdefault(hit.function if launch.is_field else launch.position, hit)
    yield from hits.values()
    if unit.targets.is_hip:
        yield from _wave_sizes(unit, file, {each.function for each in hits.values()})


def _judge(unit: Unit, file: File, launch: Launch) -> Iterator[Hit]:
    targets = unit.targets
    for name, span in unit.names.operands(file, launch.shape + launch.shared_memory):
        values = unit.values.of(file, span, targets.passes)
        on_host = next(value for value, passes in values.items() if passes & targets.host)
        others = {value: x for value, x in values.items() if value not in (None, on_host)}
        differing = union(others.values())
        if (
            on_host is not None
            and differing & targets.with_the_hosts_toolkit
            and differing & unit.wanted
        ):
            on_device = " or ".join(str(x) for x, passes in others.items() if passes & unit.wanted)
            problem = f"{name} sizes this launch with {on_host}, but kernels see {on_device}"
            hit = unit.hit(file, launch.position, differing & unit.wanted, problem, _FIX)
            yield hit._replace(cause=Cause(f"that use {name}"))


def _wave_sizes(unit: Unit, file: File, reported: set[Function | None]) -> Iterator[Hit]:
    """Host code that reads a constant which is meant to hold each GPU's wave size."""
    for name in (each for each in _OF_THE_DEVICE if each in file.names):
        for use in file.mentions(name):
            function = file.function_at(position := use.start_byte)
            is_on_the_host = file.code.reach(position).sure & unit.targets.host
            is_builtin = unit.names.is_built_in(file, use)
            if is_builtin and is_on_the_host and function and function.runs_on_the_host(position):
                problem = f"{function.name} runs on the host, where {name} says nothing of the GPU"
                hit = unit.hit(
                    file, position, unit.wanted * (function not in reported), problem, _ASK
                )
                reported.add(function)
                yield hit._replace(cause=Cause(f"that use {name}"))
    for name in unit.limits_by_chip:
        for offset in occurrences(name, file.source.code):
            position = file.code.position(offset)
            function = None if file.source.directive_at(offset) else file.function_at(position)
            if not function or function in reported or not function.runs_on_the_host(position):
                continue
            host = file.code.reach(position).sure & unit.targets.host
            for size in filter(None, unit.values.of_name_at(file, name, offset, host)):
                reported.add(function)
                wrong = unit.wanted & ~unit.targets.having("warp_size", size)
                problem = f"{function.name} runs on the host, where {name} is {size} for all GPUs"
                hit = Hit(file.source, offset, wrong, problem, _ASK)
                yield hit._replace(cause=Cause(f"that use {name}"))


RULE = Rule(
    "launch-constant", "A launch sized by a constant that differs between host and device", check
)
