"""Works out what cuobjdump's listing of a binary means for each GPU and each kernel."""

from collections.abc import Collection, Iterator, Sequence

from ...model.image import Runs
from ...model.occupancy import Kernel
from ..contents import Contents, Support, Usage
from ..runtime import NamedGpu
from .cuobjdump import Listing, Resources
from .facts import CudaFacts, assuming
from .loading import coverage
from .occupancy import CudaCalculator
from .targets import LTO_NOTE, CudaImage, Target

_WORSE_THAN: dict[Runs, tuple[Runs, ...]] = {
    "native": ("disputed", "none"),
    "jit": ("disputed", "none"),
    "disputed": ("none",),
    "none": (),
}


class CudaContents(Contents):
    def __init__(self, facts: CudaFacts, listing: Listing) -> None:
        self.known, self.listing = facts, listing
        self.facts = assuming(facts, (image.target for image in listing.kernels))
        order = sorted(listing.kernels, key=lambda x: (x.kind, x.target))
        self.images = list(map(str, order))
        self.symbols = set().union(*listing.kernels.values())
        self.measured = {each.symbol for each in listing.usages}
        self.notes = [
            f"{unknown} is not in the database, so the usual rules are assumed for it"
            for unknown in sorted({x.target.plain for x in order} - facts.targets.keys())
        ]
        if any(each.kind == "lto" for each in order):
            self.notes.append(LTO_NOTE)

    def support(self, named: Sequence[NamedGpu]) -> dict[str, Support]:
        facts = assuming(self.facts, (gpu.image.target for gpu in named))
        images = sorted(each for each in self.listing.kernels if each.kind != "lto")
        drivers = {x: facts.toolkit_of_ptx(v) for x, v in self.listing.ptx_versions.items()}
        toolkits = [*drivers.values(), *(facts.targets[x.target].cuda.since for x in images)]
        cuda = max(filter(None, toolkits), default=None)
        groups = [
            (symbols, coverage(facts, held_by, cuda))
            for held_by, symbols in self._by_images().items()
        ]
        found = {}
        for index, loaded in enumerate(coverage(facts, images, cuda)):
            worse = _WORSE_THAN[loaded.runs]
            missing = set().union(*(each for each, rows in groups if rows[index].runs in worse))
            driver = drivers.get(loaded.image) if loaded.image else None
            found[str(loaded.gpu.target)] = Support(loaded, driver, missing)
        return found

    def _by_images(self) -> dict[tuple[CudaImage, ...], set[str]]:
        """Groups the kernels by the images that hold them, which differ between source files."""
        holders: dict[str, tuple[CudaImage, ...]] = {}
        for image, symbols in self.listing.kernels.items():
            for symbol in symbols:
                holders[symbol] = (*holders.get(symbol, ()), image)
        groups: dict[tuple[CudaImage, ...], set[str]] = {}
        for symbol, images in holders.items():
            groups.setdefault(images, set()).add(symbol)
        return groups

    def usages(self, symbols: Collection[str], threads: int | None) -> Iterator[Usage]:
        final = {(x.symbol, x.target) for x in self.listing.usages if x.is_final}
        found = [
            each
            for each in self.listing.usages
            if each.symbol in symbols and (each.is_final or (each.symbol, each.target) not in final)
        ]
        if not all(each.is_final for each in found):
            note = "code built with -rdc gets its final registers and stack in the device link"
            self.notes.append(note)
        found.sort(key=lambda x: (x.symbol, x.target, x.shared))
        return (self._usage(each, threads) for each in found)

    def _usage(self, resources: Resources, threads: int | None) -> Usage:
        symbol, target, registers, stack, shared, is_final = resources
        known = self.known.architectures
        reserved = known.get(target.number, known[max(known)]).reserved_shared_memory
        has_reserve = target.number >= self.known.reserve_in_cubins_since
        if has_reserve and shared >= reserved and is_final:
            shared -= reserved
        blocks = None
        if threads is not None and target.number in known:
            kernel = Kernel(registers, shared)
            calculator = CudaCalculator(self.known.common, self.facts.targets[target], kernel)
            blocks = calculator.at(threads).blocks_per_sm
        return Usage(symbol, str(target), registers, shared, stack, blocks)

    def option_for(self, gpu: str) -> str:
        target = Target.parse(gpu)
        return f"{target.dotted} (-gencode=arch=compute_{target.bare},code={target})"
