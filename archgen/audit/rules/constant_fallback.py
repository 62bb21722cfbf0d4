"""Finds a device function whose fallback ignores its arguments and returns a constant.

Nothing fails, and the kernel computes with zeros:

    #if __CUDA_ARCH__ >= 890
      return convert(a, b);
    #else
      return 0;

Compute the result another way there, or trap.
"""

from collections.abc import Iterator

from ..analysis.file import File, Function
from ..analysis.splits import splits_by_function
from ..analysis.unit import Cause, Hit, Rule, Unit
from ..preprocessor.targets import Mask

_FIX = "compute the result another way, or trap"


def _fallbacks(file: File, unit: Unit) -> Iterator[tuple[Function, int, Mask]]:
    for function, _ in file.listed(splits_by_function):
        # A constexpr function is a table, and one with no arguments is a setting.
        is_computing = "constexpr" not in function.heading and function.parameters
        if (
            function.space == "device"
            and is_computing
            and (body := unit.bodies.of(function)).working
        ):
            yield from ((function, at, x & ~body.working) for at, x in body.constants.items())


def check(unit: Unit) -> Iterator[Hit]:
    for file in unit.with_helpers():
        for function, position, passes in file.remembered(_fallbacks, unit):
            for kernel, reaching in unit.kernels_above(function, passes).items():
                problem = (
                    f"{function.name} ignores its arguments here, "
                    f"and {kernel.name} goes on with this constant"
                )
                hit = unit.hit(file, position, reaching, problem, _FIX)
                hit = hit._replace(cause=Cause("in this file", 3, file.source.path.as_posix()))
                older = unit.targets.older_than(unit.bodies.of(function).working)
                admitted = unit.host_checks.into(kernel)
                if kernel.is_template and not hit.targets & ~older:
                    hit = hit._replace(doubt="older GPUs may get only other instantiations")
                yield from unit.let_through(hit, admitted, older=older)


RULE = Rule("constant-fallback", "A fallback that returns a constant", check_unit=check)
