"""AMD's targets in lists, as clang, CMake's HIP_ARCHITECTURES and PYTORCH_ROCM_ARCH spell them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ...errors import ArchgenError, quoted
from ...model.flags import Flags
from ...model.image import Image
from .facts import AmdFacts

SEPARATORS = {"clang": " ", "cmake": ";", "torch": ";"}  # by format
OPTION = re.compile(r"--(?:offload-arch|amdgpu-target)=?")
_SETTING = re.compile(r"(\w+)([+-])")


@dataclass(frozen=True, order=True)
class AmdImage(Image):
    """A target ID, as gfx90a:sramecc+:xnack-. With no setting for xnack, code runs either way."""

    target: str
    settings: tuple[tuple[str, str], ...] = ()

    def __str__(self) -> str:
        return ":".join([self.target, *map("".join, self.settings)])


def spell_targets(images: Sequence[AmdImage], notes: Sequence[str], format: str) -> Flags:
    _refuse_mixed_settings(images)
    items = [f"--offload-arch={image}" if format == "clang" else str(image) for image in images]
    return Flags(tuple(items), tuple(notes), SEPARATORS[format])


def parse_image(amd: AmdFacts, word: str) -> AmdImage:
    target, *written = word.split(":")
    described = amd.limits_by_target.get(target)
    settings: dict[str, str] = {}
    for text in written:
        found = _SETTING.fullmatch(text)
        if not found or found[1] in settings:
            fix = "write each target feature once, ending in + or -"
            raise ArchgenError(f"{quoted(word)} is not a target; {fix}")
        if described and found[1] not in described.target_features:
            has = " and ".join(described.target_features) or "none"
            raise ArchgenError(f"{target} has no target feature {quoted(found[1])}; it has {has}")
        settings[found[1]] = found[2]
    return AmdImage(target, tuple(sorted(settings.items())))


def _refuse_mixed_settings(listed: Sequence[AmdImage]) -> None:
    first: dict[str, AmdImage] = {}
    for each in listed:
        other = first.setdefault(each.target, each)
        if dict(other.settings).keys() != dict(each.settings).keys():
            raise ArchgenError(
                f"clang cannot build {other} and {each} in one call; "
                f"set the same target features on both, or keep one"
            )
