"""Narrows a list to what one source file can be built for."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from ..facts import CudaArchitecture, CudaFacts
from ..loading import Binary, cubin_reach, is_disputed
from ..targets import CudaImage

# For each requested variant, those that may stand in for it, the closest first.
VARIANT_PREFERENCE = {"": ("", "f", "a"), "f": ("f", "", "a"), "a": ("a", "f", "")}


def gpus_asked_for(facts: CudaFacts, request: CudaImage) -> list[CudaArchitecture]:
    """The GPUs that a request is for. An `f` target asks for the rest of its family too."""
    reach = cubin_reach(facts, request.target)
    return reach if request.target.variant else reach[:1]


class Narrowing:
    """Replaces requested images by those that a source file can be built for, the `allowed`.

    `specialise` prefers `a` to `f` to plain: a source that lists a variant has a use for it.
    Otherwise the variant closest to the request is kept.
    """

    def __init__(
        self, facts: CudaFacts, allowed: Collection[CudaImage], *, specialise: bool
    ) -> None:
        self.facts, self.specialise = facts, specialise
        self.buildable = {image.target for image in allowed}
        self.as_cubins = Binary(facts, map(CudaImage, self.buildable))
        self.as_ptx = Binary(facts, (CudaImage(target, "ptx") for target in self.buildable))
        self.listed_ptx = Binary(facts, (image for image in allowed if image.is_ptx))

    def images_for(self, request: CudaImage) -> Iterator[CudaImage]:
        is_exact = request.target.variant or request.source
        if is_exact and request.compiled_for in self.buildable:
            yield request
            return
        for gpu in gpus_asked_for(self.facts, request):
            if request.is_ptx:
                image = self._ptx(self.as_ptx, request, gpu)
            else:
                image = self._cubin(request, gpu)
            if image:
                yield image

    def _cubin(self, request: CudaImage, gpu: CudaArchitecture) -> CudaImage | None:
        """The best cubin for the GPU. Listed PTX is preferred to a cubin that it may refuse."""
        cubins = [replace(each, kind=request.kind) for each in self.as_cubins.usable_on(gpu)]
        trusted = [each for each in cubins if not is_disputed(self.facts, each, gpu)]
        variant = "a" if self.specialise else request.target.variant
        return (
            _newest(trusted, variant)
            or self._ptx(self.listed_ptx, request, gpu)
            or _newest(cubins, variant)
        )

    def _ptx(self, among: Binary, request: CudaImage, gpu: CudaArchitecture) -> CudaImage | None:
        """The best PTX for the GPU. Plain PTX is preferred, as only that reaches future GPUs."""
        usable = among.usable_on(gpu)
        plain = [each for each in usable if not each.target.variant]
        return _newest(plain or usable, request.target.variant)


def _newest(images: list[CudaImage], variant: str) -> CudaImage | None:
    """Of the newest architecture's images, the one whose variant is closest."""
    newest = max((image.target.number for image in images), default=0)
    order = VARIANT_PREFERENCE[variant]
    own = (image for image in images if image.target.number == newest)
    return min(own, key=lambda image: order.index(image.target.variant), default=None)
