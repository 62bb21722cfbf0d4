"""Works out what AMD's code in a binary means for each GPU and each kernel."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache

from ...model.occupancy import Kernel
from ...model.versions import Version
from ..contents import Contents, Support, Usage
from ..runtime import NamedGpu
from .code_objects import Unit
from .facts import SPIRV, gfx_number
from .lists import AmdImage, parse_image
from .occupancy import AmdCalculator
from .runtime import HipRuntime


class AmdContents(Contents):
    """HIP picks an image for each source file, so each unit is judged by itself."""

    def __init__(self, runtime: HipRuntime, units: Sequence[Unit]) -> None:
        self.runtime, self.units = runtime, units
        self.in_order = sorted({image for unit in units for image in unit}, key=_order)
        self.images = list(map(str, self.in_order))
        self.measured = {x for unit in units for kernels in unit.values() for x in kernels or ()}
        self._symbols_by_unit = list(map(_symbols, units))
        self.symbols = set().union(*self._symbols_by_unit)

        unseen = [unit for unit in units if all(each is None for each in unit.values())]
        self.unmeasured = [str(x) for x in self.in_order if any(x in unit for unit in unseen)]
        unknown = {image.target for image in self.in_order} - runtime.facts.targets.keys() - {SPIRV}
        self.notes = [f"{target} is not in the database" for target in sorted(unknown)]
        if any(each is None for unit in units for each in unit.values()):
            self.notes.append(
                f"code for {SPIRV}, or built with -fgpu-rdc and not linked, does not show its "
                f"kernels; it is taken to have all of its source file's"
            )

    def support(self, named: Sequence[NamedGpu]) -> dict[str, Support]:
        overall = self.runtime.loaded_on_each(self.in_order, named, None)
        missing: dict[str, set[str]] = {name: set() for name in overall}
        preferred = cache(self.runtime.preferred)  # most units have the same images
        gpus = {name: parse_image(self.runtime.facts, name) for name in overall}
        for unit, symbols in zip(self.units, self._symbols_by_unit, strict=True):
            for name, gpu in gpus.items():
                image = preferred(tuple(unit), gpu).image
                kernels = unit[image] if image else {}
                if kernels is not None:
                    missing[name] |= symbols - kernels.keys()
        return {
            name: Support(loaded, None, missing[name] if loaded.image else set())
            for name, loaded in overall.items()
        }

    def usages(self, symbols: Collection[str], threads: int | None) -> Iterator[Usage]:
        found = {
            (symbol, image, metadata): None
            for unit in self.units
            for image, kernels in unit.items()
            for symbol, metadata in (kernels or {}).items()
            if symbol in symbols
        }
        for symbol, image, (kernel, stack) in sorted(found, key=lambda x: (x[0], _order(x[1]))):
            blocks = None if threads is None else self._blocks(image, kernel, threads)
            yield Usage(symbol, str(image), kernel.registers, kernel.static_shared, stack, blocks)

    def _blocks(self, image: AmdImage, kernel: Kernel, threads: int) -> int | None:
        facts = self.runtime.facts
        if kernel.max_threads and threads > kernel.max_threads:
            return 0
        if image.target not in facts.targets:
            return None
        return AmdCalculator(facts, facts.targets[image.target], kernel).at(threads).blocks_per_sm

    def loaded_kernels(self, gpu: str) -> Iterator[tuple[str, set[str]]]:
        own = parse_image(self.runtime.facts, gpu)
        preferred = cache(self.runtime.preferred)
        for unit, symbols in zip(self.units, self._symbols_by_unit, strict=True):
            if image := preferred(tuple(unit), own).image:
                kernels = unit[image]
                yield str(image), symbols if kernels is None else set(kernels)

    def too_new_for(self, gpu: str, driver: Version) -> Iterator[tuple[str, set[str]]]:
        self.notes.append("--driver is a CUDA version, so AMD's code is not checked against it")
        return iter(())

    def fix_for(self, gpu: str, where: str) -> str:
        return f"add --offload-arch={gpu} {where}"


def _symbols(unit: Unit) -> set[str]:
    """Those of its kernels. Where no image shows any, a description stands for them."""
    if all(kernels is None for kernels in unit.values()):
        return {f"the kernels that are built for {' and '.join(map(str, unit))}"}
    return {symbol for kernels in unit.values() for symbol in kernels or ()}


def _order(image: AmdImage) -> tuple[bool, int, object]:
    is_spirv = image.target == SPIRV
    return is_spirv, 0 if is_spirv else gfx_number(image.target), image.settings
