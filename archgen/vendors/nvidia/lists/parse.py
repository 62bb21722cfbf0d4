"""Reads architecture lists as PyTorch, CMake, nvcc and clang spell them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ....errors import ArchgenError, quoted, suggestion
from ....model.flags import refuse_long_list
from ....model.versions import Version
from ..facts import CudaFacts
from ..targets import CudaImage, Kind, Target
from ..toolkit import installed_gpus
from .availability import Availability, in_toolkit
from .options import Options

_SUFFIX = re.compile(r"(.*?)(\+ptx|-real|-virtual)?")
_KINDS: dict[str, tuple[Kind, ...]] = {
    "+ptx": ("cubin", "ptx"),
    "-real": ("cubin",),
    "-virtual": ("ptx",),
}
_EVERYTHING = ("all", "all-major")
_INSTALLED = ("native", "auto")
TEGRA = "+tegra"


class Request(NamedTuple):
    images: list[CudaImage]  # in the order written, each once
    named: set[int]  # the architectures that were asked for by more than `all`


def parse_list(facts: CudaFacts, text: str, cuda: Version, what: str = "list") -> Request:
    """The images that a list asks for. The database or the toolkit may lack some of them."""
    refuse_long_list(text, what)
    options = Options(facts, text)
    groups = named_groups(facts)
    images = list(options.images)
    named = {image.target.number for image in images}
    items = _with_products_as_targets(facts, options.words, groups, cuda)
    for word in dict.fromkeys(word for word, _ in items):
        expanded = _expand(facts, word, groups, cuda)
        images += expanded
        if word not in _EVERYTHING:
            named.update(image.target.number for image in expanded)
    if not images:
        raise ArchgenError(f"the {what} is empty; name an architecture, or use all-major or native")
    return Request(list(dict.fromkeys(images)), named)


def images_named(facts: CudaFacts, text: str) -> list[CudaImage]:
    """The images that a list asks for.

    Words such as all-major are read as in the newest toolkit.
    """
    cuda = facts.newest_toolkit
    images = parse_list(facts, text, cuda).images
    Availability(facts, cuda).refuse_typos(image.target for image in images)
    return images


def gpus_named(facts: CudaFacts, text: str) -> list[tuple[int, str | None]]:
    """The number of each GPU that a list names, with the product's name if it is named by one."""
    images_named(facts, text)  # which refuses a wrong list
    cuda, options, groups = facts.newest_toolkit, Options(facts, text), named_groups(facts)
    found: list[tuple[int, str | None]] = [(each.target.number, None) for each in options.images]
    for word, product in _with_products_as_targets(facts, options.words, groups, cuda):
        found += [(each.target.number, product) for each in _expand(facts, word, groups, cuda)]
    return list(dict.fromkeys(found))


def _split(word: str) -> tuple[str, str]:
    parts = _SUFFIX.fullmatch(word)
    assert parts
    return parts[1], parts[2] or ""


def _with_products_as_targets(
    facts: CudaFacts, words: list[str], groups: dict[str, list[int]], cuda: Version
) -> Iterator[tuple[str, str | None]]:
    """Each item as one word, with the name of the product that it stands for, if any."""
    stems = [_split(word)[0] for word in words]
    index = 0
    while index < len(words):
        is_other = stems[index] in groups or Target.match(stems[index])
        found = None if is_other else facts.products.at(stems, index)
        if found is None:
            yield words[index], None
            index += 1
            continue
        gpu, length = found
        product = facts.products.as_device(" ".join(stems[index : index + length]))
        index += length
        suffix = _split(words[index - 1])[1]
        yield f"{Target(in_toolkit(facts, gpu.number, cuda))}{suffix}", product


def _expand(
    facts: CudaFacts, word: str, groups: dict[str, list[int]], cuda: Version
) -> list[CudaImage]:
    stem, suffix = _split(word)
    if stem in _INSTALLED and stem not in groups:
        kinds = _KINDS.get(suffix, ("cubin",))
        try:
            return [CudaImage(target, kind) for target in installed_gpus() for kind in kinds]
        except ArchgenError as error:
            raise ArchgenError(f"native: {error}; name the architectures instead") from None
    if word in _EVERYTHING:
        return everything(facts, cuda, majors_only=word == "all-major")
    facts.refuse_bare_major(stem)
    if target := Target.match(stem):
        return [CudaImage(target, kind) for kind in _KINDS.get(suffix) or _default_kinds(stem)]
    if stem in groups and suffix in ("", "+ptx"):
        images = by_name(facts, groups[stem], cuda)
        return [*images, CudaImage(images[-1].target, "ptx")] if suffix else images
    facts.refuse_other_vendors(word)
    known = [*map(str.title, groups), *facts.products.names(), *_EVERYTHING, "native"]
    if word == "common":
        fix = "PyTorch's Common changes with its version, so use all-major or name the GPUs"
    elif meant := suggestion(word, known):
        fix = f'did you mean "{meant}"?'
    else:
        fix = (
            "write a number (X.Y, X.Y+PTX, XY, XY-real, sm_XY), a generation or a product "
            "that `archgen list` shows, all, all-major or native"
        )
    raise ArchgenError(f"unknown architecture {quoted(word)}; {fix}")


def _default_kinds(stem: str) -> tuple[Kind, ...]:
    if stem.startswith("compute"):
        return ("ptx",)
    return ("cubin",) if "." in stem or stem.startswith("sm") else ("cubin", "ptx")


def named_groups(facts: CudaFacts) -> dict[str, list[int]]:
    """Each generation's word, with its architectures' numbers."""
    groups: dict[str, list[int]] = {}
    for architecture in facts.architectures.values():
        word = re.sub("[^a-z0-9]", "", architecture.name.lower())
        if architecture.by_name and word:
            name = word + TEGRA if architecture.tegra else word
            groups.setdefault(name, []).append(architecture.number)
    retired = {
        re.sub("[^a-z0-9+]", "", legacy.name.lower()): [number]
        for number, legacy in facts.legacy.items()
        if legacy.name and number < min(facts.architectures)
    }
    return retired | groups


def by_name(facts: CudaFacts, group: list[int], cuda: Version) -> list[CudaImage]:
    """Expands a generation as PyTorch does: each member's cubin, and the newest desktop's PTX."""
    members = dict.fromkeys(in_toolkit(facts, number, cuda) for number in group)
    images = [CudaImage(Target(number)) for number in members]
    newest = facts.architectures.get(images[-1].target.number)
    return images if newest and newest.tegra else [*images, CudaImage(images[-1].target, "ptx")]


def everything(facts: CudaFacts, cuda: Version, *, majors_only: bool) -> list[CudaImage]:
    """Expands `all` or `all-major` as nvcc does, with the PTX of the newest major version."""
    # An entry that names no toolkit is not known to be in this one.
    dated = (each for each in facts.architectures.values() if any(each.cuda))
    targets = [each.target for each in dated if each.cuda.includes(cuda)]
    if not targets:
        raise ArchgenError(f"the database has no architecture for CUDA {cuda}")
    majors = sorted({target.major: target for target in reversed(targets)}.values())
    return [*map(CudaImage, majors if majors_only else targets), CudaImage(majors[-1], "ptx")]
