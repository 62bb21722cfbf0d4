"""The macros that no audited file defines: the compiler's, the toolkit's and archgen's own."""

import re
from collections.abc import Callable
from typing import NamedTuple

from ...model.gpu import TargetInfo
from ...vendors.nvidia.targets import Target
from .macros import Macro, Meaning, Meanings, State
from .targets import Mask, TargetSet

MARKS_ARCH_H = "_ARCH_KNOWN"  # after a prefix, a macro that every arch.h defines

_ONE = Macro("1")
_IN_EVERY_PASS: dict[str, Meaning] = {
    **dict.fromkeys(("__linux__", "__linux", "__unix__", "__x86_64__", "__x86_64"), _ONE),
    **dict.fromkeys(("__GNUC__", "__GNUC_MINOR__", "__GNUG__"), State.OPAQUE),
    "__cplusplus": Macro("201703L"),
}
_UNDER_NVCC: dict[str, Meaning] = {
    **dict.fromkeys(("__CUDACC__", "__NVCC__"), _ONE),
    **dict.fromkeys(("__CUDA_ARCH_LIST__", "__CUDACC_VER_BUILD__"), State.OPAQUE),
    "__CUDA_ARCH_HAS_FEATURE__": Macro("__CUDA_ARCH_FEAT_##feature", ("feature",)),
}
_UNDER_HIP: dict[str, Meaning] = {
    **dict.fromkeys(("__HIPCC__", "__HIP__", "__HIP_PLATFORM_AMD__", "__clang__"), _ONE),
    **dict.fromkeys(("__AMDGCN__", "__AMDGPU__", "__AMD__"), _ONE),  # the host pass has them too
    **dict.fromkeys(("HIP_VERSION", "HIP_VERSION_MAJOR", "HIP_VERSION_MINOR"), State.OPAQUE),
    **dict.fromkeys(("ROCM_VERSION", "__clang_major__"), State.OPAQUE),
}
_FROM_THE_COMPILER = re.compile(r"__(has|cpp)_\w+|__has_include")
# Other compilers and other vendors' platforms.
_ELSEWHERE = re.compile(
    r"__\w+|_MSC_VER|_MSVC_LANG|_WIN\d+|\w*(?:USE_|WITH_)(?:HIP|ROCM|MUSA)\w*"
    r"|(?:\w+_)?(?:HIP|ROCM)(?:_\w+)?"
)
_TARGET_TEST = re.compile(r"NV_(PROVIDES|IS_EXACTLY|HAS_FEATURE)_SM_(\d+)([af]?)")

Pass = TargetInfo | None  # None is the host's


class GeneratedMacro(NamedTuple):
    """A macro of arch.h, which counts even where that header has not been rendered yet."""

    prefix: str
    meanings: Meanings | None  # None where only the real header can tell
    has_parameters: bool
    is_public: bool


Generated = Callable[[str], GeneratedMacro | None]


class Predefined:
    def __init__(
        self,
        targets: TargetSet,
        generated: Generated = lambda name: None,
        *,
        is_complete: bool,
        is_switched_on: Callable[[str], bool] = lambda name: False,
    ) -> None:
        """`is_complete` says that the command line is known, so that it hides no macro.

        `is_switched_on` tells the macros that a build is taken to define.
        """
        self.targets, self.generated, self.is_switched_on = targets, generated, is_switched_on
        self.fixed = _IN_EVERY_PASS | (_UNDER_HIP if targets.is_hip else _UNDER_NVCC)
        self.otherwise = State.UNDEFINED if is_complete else State.UNSEEN
        self._known: dict[str, Meanings] = {}

    def __call__(self, name: str) -> Meanings:
        if name not in self._known:
            self._known[name] = self._meanings(name)
        return self._known[name]

    def _meanings(self, name: str) -> Meanings:
        in_pass = _of_hip(name) if self.targets.is_hip else self._of_nvcc(name)
        if in_pass is None:
            if (ours := self.generated(name)) and ours.meanings:
                return ours.meanings
            return ((self._constant(name), self.targets.passes),)
        found: dict[Meaning, Mask] = {}
        for index, each in enumerate([*self.targets.infos, None]):
            value = in_pass(each)
            meaning: Meaning = State.UNDEFINED if value is None else Macro(str(value))
            found[meaning] = found.get(meaning, 0) | 1 << index
        return tuple(found.items())

    def _constant(self, name: str) -> Meaning:
        if name in self.fixed:
            return self.fixed[name]
        if self.is_switched_on(name):
            return _ONE
        if _FROM_THE_COMPILER.fullmatch(name):
            return State.UNKNOWN
        return State.UNDEFINED if _ELSEWHERE.fullmatch(name) else self.otherwise

    def _of_nvcc(self, name: str) -> Callable[[Pass], int | None] | None:
        toolkit = self.targets.toolkit
        if found := re.fullmatch(r"__CUDA_ARCH_FEAT_SM(\d+)_ALL", name):
            return lambda info: 1 if info and info.target == Target(int(found[1]), "a") else None

        def arch_on(*variants: str) -> Callable[[Pass], int | None]:
            return lambda x: x.target.cuda_arch if x and x.target.variant in variants else None

        by_name: dict[str, Callable[[Pass], int | None]] = {
            "__CUDA_ARCH__": arch_on("", "f", "a"),
            "__CUDA_ARCH_FAMILY_SPECIFIC__": arch_on("f", "a"),
            "__CUDA_ARCH_SPECIFIC__": arch_on("a"),
            "__CUDACC_VER_MAJOR__": lambda info: toolkit(info).major,
            "__CUDACC_VER_MINOR__": lambda info: toolkit(info).minor,
            "CUDA_VERSION": lambda info: toolkit(info).encoded,
            "CUDART_VERSION": lambda info: toolkit(info).encoded,
        }
        return by_name.get(name)


def _of_hip(name: str) -> Callable[[Pass], int | None] | None:
    if name == "__HIP_DEVICE_COMPILE__":
        return lambda info: 1 if info else None
    if name.lower().startswith("__gfx"):

        def marks(info: TargetInfo) -> tuple[str, str]:
            return f"__{info.name.replace('-', '_')}__", f"__GFX{info.architecture.major}__"

        return lambda info: 1 if info and name in marks(info) else None
    return None


def passes_of_target_test(targets: TargetSet, name: str) -> Mask | None:
    """Where a condition of NV_IF_TARGET holds, as <nv/target> has it; None for an unknown one."""
    found = None if targets.is_hip else _TARGET_TEST.fullmatch(name)
    if found is None:
        fixed = {"NV_IS_DEVICE": targets.everything, "NV_IS_HOST": targets.host, "NV_NO_TARGET": 0}
        return (fixed | {"NV_ANY_TARGET": targets.passes}).get(name)
    kind, number = found[1], int(found[2])
    if kind == "PROVIDES":
        return targets.where(lambda info: info.target.number >= number)
    if kind == "IS_EXACTLY":
        return targets.where(lambda info: info.target.number == number)
    return targets.where(lambda info: info.target == Target(number, found[3]))
