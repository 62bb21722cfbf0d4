"""The macros that no audited file defines: nvcc's, the toolkit's headers' and archgen's own."""

import re
from collections.abc import Callable, Collection
from functools import cached_property

from ...vendors.nvidia.facts import MACRO_LIMITS, TargetInfo
from ...vendors.nvidia.loading import cubin_reach
from ...vendors.nvidia.targets import Target
from .macros import Macro, Meaning, Meanings, State
from .targets import Mask, TargetSet

MARKS_ARCH_H = "_ARCH_KNOWN"  # after a prefix, a macro that every arch.h defines

_ONE = Macro("1")
_IN_EVERY_PASS: dict[str, Meaning] = {
    **dict.fromkeys(("__CUDACC__", "__NVCC__"), _ONE),
    **dict.fromkeys(("__linux__", "__linux", "__unix__", "__x86_64__", "__x86_64"), _ONE),
    **dict.fromkeys(("__GNUC__", "__GNUC_MINOR__", "__GNUG__"), State.OPAQUE),
    **dict.fromkeys(("__CUDA_ARCH_LIST__", "__CUDACC_VER_BUILD__"), State.OPAQUE),
    "__cplusplus": Macro("201703L"),
    "__CUDA_ARCH_HAS_FEATURE__": Macro("__CUDA_ARCH_FEAT_##feature", ("feature",)),
}
_FROM_THE_COMPILER = re.compile(r"__(has|cpp)_\w+|__has_include")
# Other compilers and other vendors' platforms. An audit is about nvcc.
_ELSEWHERE = re.compile(
    r"__\w+|_MSC_VER|_MSVC_LANG|_WIN\d+|\w*(?:USE_|WITH_)(?:HIP|ROCM|MUSA)\w*"
    r"|(?:\w+_)?(?:HIP|ROCM)(?:_\w+)?"
)
_TARGET_TEST = re.compile(r"NV_(PROVIDES|IS_EXACTLY|HAS_FEATURE)_SM_(\d+)([af]?)")

Pass = TargetInfo | None  # None is the host's


class Predefined:
    def __init__(self, targets: TargetSet, prefixes: Collection[str], *, is_complete: bool) -> None:
        """`is_complete` says that the command line is known, so that it hides no macro."""
        self.targets, self.prefixes = targets, prefixes
        self.otherwise = State.UNDEFINED if is_complete else State.UNSEEN
        self._known: dict[str, Meanings] = {}

    def __call__(self, name: str) -> Meanings:
        if name not in self._known:
            self._known[name] = self._meanings(name)
        return self._known[name]

    def arch_h_prefix(self, name: str) -> str | None:
        """The prefix of the arch.h that defines this name as a value; None if none does."""
        prefix, own = self._split(name)
        return prefix if own in self._values_of_arch_h else None

    def _split(self, name: str) -> tuple[str, str]:
        """The project's prefix that starts the name, and the rest; both empty if none does."""
        fitting = (each for each in self.prefixes if name.startswith(f"{each}_"))
        prefix = max(fitting, key=len, default="")  # ACME_GPU, rather than ACME
        return prefix, name.removeprefix(f"{prefix}_") if prefix else ""

    @cached_property
    def _values_of_arch_h(self) -> set[str]:
        database = self.targets.database
        features = (f"HAS_{name}" for name in (*database.features, *database.amd.features))
        built_in = ("ARCH", "ARCH_KNOWN", "AMD", "WARP_SIZE", "MAX_WARP_SIZE", *MACRO_LIMITS)
        per_gpu = (name for each in database.architectures.values() for name in each.macros)
        return {*map(str.upper, (*features, *built_in)), *database.macros, *per_gpu}

    def _meanings(self, name: str) -> Meanings:
        in_pass = self._of_nvcc(name) or self._of_archgen(name)
        if in_pass is None:
            return ((self._constant(name), self.targets.passes),)
        found: dict[Meaning, Mask] = {}
        for index, each in enumerate([*self.targets.infos, None]):
            value = in_pass(each)
            meaning = State.UNDEFINED if value is None else value
            meaning = Macro(str(int(meaning))) if isinstance(meaning, int) else meaning
            found[meaning] = found.get(meaning, 0) | 1 << index
        return tuple(found.items())

    def _constant(self, name: str) -> Meaning:
        if name in _IN_EVERY_PASS:
            return _IN_EVERY_PASS[name]
        if _FROM_THE_COMPILER.fullmatch(name):
            return State.UNKNOWN
        return State.UNDEFINED if _ELSEWHERE.fullmatch(name) else self.otherwise

    def _of_nvcc(self, name: str) -> Callable[[Pass], int | Macro | None] | None:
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

    def _of_archgen(self, name: str) -> Callable[[Pass], int | Macro | None] | None:
        """For a project whose headers are rendered only when it is built."""
        database = self.targets.database
        prefix, own = self._split(name)
        feature = own.removeprefix("HAS_").lower() if own.startswith("HAS_") else ""
        if own.isupper() and feature in database.features:
            return lambda info: bool(info and info.has(feature, self.targets.toolkit(info)))
        if own == "HAS":
            return lambda info: Macro(f"{prefix}_DETAIL_HAS_##name()", ("name",))
        if own.startswith("DETAIL_HAS_"):
            value = self._of_archgen(f"{prefix}_{own.removeprefix('DETAIL_')}")
            return value and (lambda info: Macro("1" if value(info) else "0", ("",)))
        if own == "AMD" or feature in database.amd.features:
            return lambda info: 0
        if own in ("WARP_SIZE", "MAX_WARP_SIZE"):
            return lambda info: database.common.warp_size
        if own.lower() in MACRO_LIMITS:
            smallest = min(getattr(each, own.lower()) for each in database.architectures.values())
            return lambda info: getattr(info.architecture, own.lower()) if info else smallest
        by_name: dict[str, Callable[[Pass], int | Macro]] = {
            "ARCH": lambda info: info.target.cuda_arch if info else 0,
            "ARCH_KNOWN": bool,
            "ARCH_SPECIFIC": lambda x: _is_any([x.target] if x and x.target.variant == "a" else []),
            "IN_FAMILY": lambda info: _is_any(self._families_of(info)),
        }
        return by_name.get(own)

    def _families_of(self, info: Pass) -> list[Target]:
        database = self.targets.database
        return [
            target
            for target in (database.targets if info and info.target.variant else ())
            if info and target.variant == "f" and info.architecture in cubin_reach(database, target)
        ]


def _is_any(targets: list[Target]) -> Macro:
    tests = " || ".join(f"(arch) == {target.cuda_arch}" for target in targets)
    return Macro(f"({tests or 0})", ("arch",))


def passes_of_target_test(targets: TargetSet, name: str) -> Mask | None:
    """Where a condition of NV_IF_TARGET holds, as <nv/target> has it; None for an unknown one."""
    found = _TARGET_TEST.fullmatch(name)
    if found is None:
        fixed = {"NV_IS_DEVICE": targets.everything, "NV_IS_HOST": targets.host, "NV_NO_TARGET": 0}
        return (fixed | {"NV_ANY_TARGET": targets.passes}).get(name)
    kind, number = found[1], int(found[2])
    if kind == "PROVIDES":
        return targets.where(lambda info: info.target.number >= number)
    if kind == "IS_EXACTLY":
        return targets.where(lambda info: info.target.number == number)
    return targets.where(lambda info: info.target == Target(number, found[3]))
