"""Which of several images HIP's runtime loads on a GPU."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from ...errors import ArchgenError, quoted
from ...model.gpu import Architecture, TargetInfo
from ...model.image import Coverage, Image
from ...model.occupancy import Kernel
from ...model.tuning import Range
from ...model.versions import Toolkits, Version
from ..runtime import Loaded, NamedGpu, Runtime
from .facts import GFX_PATTERN, SPIRV, AmdArchitecture, AmdFacts, gfx_number, is_generic
from .lists import AmdImage, parse_image
from .occupancy import AmdCalculator

_DRIVER = Path("/dev/kfd")


class HipRuntime(Runtime):
    facts: AmdFacts

    def images_named(self, text: str, cuda: Version | None) -> list[AmdImage]:
        return [image for image, _ in self._read(text)]

    def gpus_named(self, text: str) -> list[NamedGpu]:
        named = []
        for image, product in self._read(text):
            for gpu in self._gpus_of(image.target):
                named.append(NamedGpu(AmdImage(gpu, image.settings), product))
        return list(dict.fromkeys(named))

    def _read(self, text: str) -> list[tuple[AmdImage, str | None]]:
        found = self.facts.read_list(text)
        for image, _ in found:
            self.facts.refuse_typo(image.target)
        return found

    def _gpus_of(self, target: str) -> Sequence[str]:
        """The GPU itself, or those of a generic target."""
        if re.fullmatch(GFX_PATTERN, target):
            return [target]
        gpus: tuple[str, ...] = self.facts.lookup(target).architecture.runs_on
        return gpus

    def gpu_numbers(self, name: str) -> list[int]:
        if members := self.facts.generation(name):
            return [gpu.number for gpu in members]
        target = self.facts.lookup(name).name
        if ":" in name:
            raise ArchgenError(f"a tuning cannot test a target feature; write {target}")
        return [gfx_number(gpu) for gpu in self._gpus_of(target)]

    def gpus_from(self, name: str) -> Range:
        within = super().gpus_from(name)
        first, *later = (x for x in self.facts.architectures.values() if within.includes(x.number))
        if other := next((gpu for gpu in later if gpu.warp_size != first.warp_size), None):
            last = [first, *(gpu for gpu in later if gpu.warp_size == first.warp_size)][-1]
            raise ArchgenError(
                f"{quoted(name + '+')} may or may not mean {other.name} too; name both ends, as "
                f"in {first.target}-{last.target}"
            )
        return within

    def gpu_name(self, number: int) -> str:
        return f"gfx{number:x}"

    def loaded_on_each(
        self, images: Sequence[AmdImage], named: Sequence[NamedGpu], cuda: Version | None
    ) -> dict[str, Loaded]:
        built_for = (x.target for x in images if re.fullmatch(GFX_PATTERN, x.target))
        gpus = {*map(AmdImage, {*self.facts.architectures, *built_for}), *(x.image for x in named)}
        in_order = sorted(gpus, key=lambda gpu: (gfx_number(gpu.target), gpu.settings))
        return {str(gpu): self.preferred(images, gpu) for gpu in in_order}

    def preferred(
        self, images: Iterable[AmdImage], gpu: AmdImage
    ) -> Coverage[AmdArchitecture, AmdImage]:
        """The GPU's own code, else its generic target's, else SPIR-V.

        A target feature such as xnack counts only where both the code and the GPU set it.
        """
        wanted = dict(gpu.settings)
        usable = [
            image
            for image in images
            if self._may_load(image.target, gpu.target)
            and all(wanted.get(name, sign) == sign for name, sign in image.settings)
        ]
        architecture = self.facts.gpu_assumed(gpu.target)
        if not usable:
            return Coverage(architecture, None, "none")
        best = min(usable, key=lambda image: (image.target == SPIRV, is_generic(image.target)))
        return Coverage(architecture, best, "jit" if best.target == SPIRV else "native")

    def _may_load(self, target: str, gpu: str) -> bool:
        known = self.facts.limits_by_target.get(target)
        return target in (gpu, SPIRV) or (known is not None and gpu in known.runs_on)

    def loaded_on(self, gpu: str, image: str | None) -> Loaded:
        own = self._one_gpu(gpu)
        return self.preferred([own if image is None else self._one_image(image)], own)

    def _one_image(self, text: str) -> AmdImage:
        self.facts.refuse_other_vendors(text)
        product = self.facts.products.named(text)
        image = parse_image(self.facts, product.target if product else text.strip().lower())
        self.facts.refuse_typo(image.target)
        return image

    def _one_gpu(self, text: str) -> AmdImage:
        return AmdImage(self.facts.gpu_named(text), self._one_image(text).settings)

    def best_image(self, gpu: str, cuda: str | None, needs: Sequence[str]) -> Image | None:
        own = self._one_gpu(gpu)
        wanted = set(self.facts.feature_names(needs))
        generics = (AmdImage(target) for target in self.facts.targets if is_generic(target))
        able = [image for image in (own, *generics) if self.features(image) >= wanted]
        return self.preferred(able, own).image

    def features(self, image: AmdImage, cuda: Version | None = None) -> frozenset[str]:
        info = self.facts.targets.get(image.target)
        return frozenset(info.features if info else ())

    def every_load(self, among: Collection[str]) -> Iterator[tuple[Architecture, frozenset[str]]]:
        facts = self.facts
        next_years = self.gpu_name(max(gpu.number for gpu in facts.architectures.values()) + 1)
        for gpu in (*facts.architectures, next_years):
            targets = (x for x in (*facts.targets, SPIRV) if self._may_load(x, gpu))
            kinds = dict.fromkeys(self.features(AmdImage(x)).intersection(among) for x in targets)
            for mode in self.modes(facts.gpu_assumed(gpu)):
                yield from ((mode, features) for features in kinds)

    def modes(self, gpu: AmdArchitecture) -> list[Architecture]:
        return [gpu, *map(gpu.in_mode, self.facts.warp_sizes(gpu)[1:])]

    def calculator(self, gpu: AmdArchitecture) -> AmdCalculator:
        info = TargetInfo(gpu.target, gpu, Toolkits(), {})
        return AmdCalculator(self.facts, info, Kernel(registers=0))

    def why_no_device(self) -> str | None:
        return None if _DRIVER.exists() else f"no GPU found, as there is no {_DRIVER}"
