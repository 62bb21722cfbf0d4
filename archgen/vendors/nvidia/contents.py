"""Works out what cuobjdump's listing of a binary means for each GPU and each kernel."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property

from ...model.image import Runs
from ...model.occupancy import Kernel
from ...model.versions import Version
from ..contents import Contents, Support, Usage
from ..runtime import NamedGpu
from .facts import CudaFacts, assuming
from .listing import Listing, Resources
from .lists.availability import fix_for
from .loading import Loaded, coverage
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
        self.notes += (
            f"archgen does not read {x}, so it is left out" for x in sorted(listing.unread)
        )
        self.unmeasured = list(map(str, sorted(listing.lto_alone)))

    def support(self, named: Sequence[NamedGpu]) -> dict[str, Support]:
        facts = assuming(self.facts, (gpu.image.target for gpu in named))
        drivers = {image: facts.toolkit_of_ptx(isa) for image, isa in sorted(self.listing.ptx)}
        groups = [
            (symbols, self._coverage(facts, held_by))
            for held_by, symbols in self._by_images.items()
        ]
        found = {}
        for index, loaded in enumerate(self._coverage(facts, sorted(self.listing.kernels))):
            worse = _WORSE_THAN[loaded.runs]
            missing = set().union(*(each for each, rows in groups if rows[index].runs in worse))
            driver = drivers.get(loaded.image) if loaded.image else None
            found[str(loaded.gpu.target)] = Support(loaded, driver, missing)
        return found

    def loaded_kernels(self, gpu: str) -> Iterator[tuple[str, set[str]]]:
        return ((str(image), symbols) for image, symbols in self._loaded_on(gpu).items())

    def too_new_for(self, gpu: str, driver: Version) -> Iterator[tuple[str, set[str]]]:
        if (cuda := self._oldest_toolkit) and cuda.major > driver.major:
            self.notes.append(
                f"some code is from CUDA {cuda.major}, whose runtime needs a driver for "
                f"{cuda.major}.0 or later; --driver judges only its PTX"
            )
        loaded = self._loaded_on(gpu)
        for (image, isa), symbols in sorted(self.listing.ptx.items()):
            needed, own = self.known.toolkit_of_ptx(isa), symbols & loaded.get(image, set())
            if own and needed and needed > driver:
                yield f"{image}, whose PTX needs a driver for CUDA {needed}, not {driver}", own
            elif own and not needed and isa > max(self.known.ptx_toolkits):
                yield f"{image}, whose PTX {isa} is newer than any driver that archgen knows", own

    def _loaded_on(self, gpu: str) -> dict[CudaImage, set[str]]:
        target = Target.parse(gpu)
        facts = assuming(self.facts, [target])
        loaded: dict[CudaImage, set[str]] = {}
        for held_by, symbols in self._by_images.items():
            row = next(x for x in self._coverage(facts, held_by) if x.gpu.target == target)
            if row.image:
                loaded.setdefault(row.image, set()).update(symbols)
        return loaded

    def _coverage(self, facts: CudaFacts, images: Iterable[CudaImage]) -> list[Loaded]:
        return coverage(facts, (x for x in images if x.kind != "lto"), self._oldest_toolkit)

    @cached_property
    def _oldest_toolkit(self) -> Version | None:
        """The oldest that can have built all of this."""
        toolkits = [self.facts.toolkit_of_ptx(isa) for _, isa in self.listing.ptx]
        toolkits += (self.facts.targets[x.target].cuda.since for x in self.listing.kernels)
        return max(filter(None, toolkits), default=None)

    @cached_property
    def _likely_toolkit(self) -> Version:
        """PTX tells the toolkit. Without any, it is taken to be the newest that has the targets."""
        if self.listing.ptx and self._oldest_toolkit:
            return self._oldest_toolkit
        ends = (self.facts.targets[each.target].cuda.until for each in self.listing.kernels)
        return min(filter(None, ends), default=self.known.newest_toolkit)

    @cached_property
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

    def fix_for(self, gpu: str, where: str) -> str:
        return fix_for(self.known, Target.parse(gpu), self._likely_toolkit, where)
