"""NVIDIA's side of the runtime interface."""

from collections.abc import Collection, Iterator, Sequence

from ...errors import ArchgenError
from ...model.image import Coverage
from ...model.occupancy import Kernel
from ...model.versions import Version
from ..runtime import Loaded, NamedGpu, Runtime
from .facts import CudaArchitecture, CudaFacts, CudaTargetInfo, assuming, first_unknown_number
from .lists.availability import Availability, in_toolkit, other_toolkit_for
from .lists.parse import gpus_named, images_named
from .lists.resolve import best_image, resolve
from .loading import coverage, may_load
from .occupancy import CudaCalculator
from .targets import VARIANTS, CudaImage, Target
from .toolkit import installed_gpus, toolkit_version


class CudaRuntime(Runtime):
    facts: CudaFacts

    def images_named(self, text: str, cuda: Version | None) -> Sequence[CudaImage]:
        return resolve(self.facts, text, cuda).images if cuda else images_named(self.facts, text)

    def gpus_named(self, text: str) -> list[NamedGpu]:
        named = gpus_named(self.facts, text)
        return [NamedGpu(CudaImage(Target(number)), product) for number, product in named]

    def gpu_numbers(self, name: str) -> list[int]:
        if members := self.facts.generation(name):
            return [gpu.number for gpu in members]
        target = self.facts.target_named(name)
        if target.number not in self.facts.retired:
            self.facts.info(target.plain)
        if target.variant:
            fix = f'write {target.plain}, and a feature under "needs"'
            raise ArchgenError(f"a GPU has no suffix; {fix}")
        return [target.number]

    def gpu_name(self, number: int) -> str:
        return str(Target(number))

    def fix_for(self, gpu: str, cuda: Version | None) -> str:
        target = Target.parse(gpu)
        if cuda is None:
            return super().fix_for(target.dotted, cuda)
        target = Target(in_toolkit(self.facts, target.number, cuda))
        return other_toolkit_for(self.facts, target, cuda) or super().fix_for(target.dotted, cuda)

    def loaded_on_each(
        self, images: Sequence[CudaImage], named: Sequence[NamedGpu], cuda: Version | None
    ) -> dict[str, Loaded]:
        targets = [*(image.target for image in images), *(gpu.image.target for gpu in named)]
        rows = coverage(assuming(self.facts, targets), images, cuda)
        return {str(row.gpu.target): row for row in rows}

    def loaded_on(self, gpu: str, image: str | None) -> Loaded:
        facts = self.facts
        chip = facts.target_named(gpu).plain
        known = (Target(chip.number, variant) for variant in reversed(VARIANTS))
        most_specific = next((target for target in known if target in facts.targets), chip)
        built = most_specific if image is None else facts.target_named(image)
        Availability(facts, facts.newest_toolkit).refuse_typos([chip, built])
        architecture = assuming(facts, [chip]).architectures[chip.number]
        if not may_load(facts, built, chip.number):
            return Coverage(architecture, None, "none")
        return Coverage(architecture, CudaImage(built), "native")

    def best_image(self, gpu: str, cuda: str | None, needs: Sequence[str]) -> CudaImage | None:
        number = self.facts.target_named(gpu).number
        return best_image(self.facts, number, toolkit_version(cuda), needs)

    def features(self, image: CudaImage, cuda: Version | None = None) -> frozenset[str]:
        info = assuming(self.facts, [image.compiled_for]).targets[image.compiled_for]
        return _features(info, cuda)

    def every_load(
        self, among: Collection[str]
    ) -> Iterator[tuple[CudaArchitecture, frozenset[str]]]:
        facts = assuming(self.facts, [Target(first_unknown_number(self.facts))])
        found: dict[tuple[int, frozenset[str]], None] = {}
        for target, info in facts.targets.items():
            changes = (x.since for name, x in info.feature_toolkits.items() if name in among)
            toolkits = [x for x in {info.cuda.since, *changes} if x and info.cuda.includes(x)]
            kinds = [_features(info, x).intersection(among) for x in (None, *sorted(toolkits))]
            for number in facts.architectures:
                if may_load(facts, target, number):
                    found |= dict.fromkeys((number, features) for features in kinds)
        return ((facts.architectures[number], features) for number, features in found)

    def calculator(self, gpu: CudaArchitecture) -> CudaCalculator:
        info = CudaTargetInfo(gpu.target, gpu, gpu.cuda, {})
        return CudaCalculator(self.facts.common, info, Kernel(registers=0))

    def why_no_device(self) -> str | None:
        try:
            installed_gpus()
        except ArchgenError as problem:
            return str(problem)
        return None


def _features(info: CudaTargetInfo, cuda: Version | None) -> frozenset[str]:
    return frozenset(name for name in info.feature_toolkits if info.has(name, cuda))
