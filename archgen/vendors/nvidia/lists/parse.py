"""Reads architecture lists as PyTorch, CMake, nvcc and clang spell them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ....errors import ArchgenError, quoted, suggestion
from ....model.target import Version
from ..facts import Database
from ..targets import Image, Kind, Target
from ..toolkit import installed_gpus
from .availability import Availability, in_toolkit
from .options import Options

MAX_LIST_LENGTH = 1 << 16
MAX_PRODUCT_WORDS = 9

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
    images: list[Image]  # in the order written, each once
    named: set[int]  # the architectures that were asked for by more than `all`


def parse_list(database: Database, text: str, cuda: Version, what: str = "list") -> Request:
    """What `text` asks for. The database, or the toolkit, may lack some of it."""
    if len(text) > MAX_LIST_LENGTH:
        raise ArchgenError(f"the {what} is longer than {MAX_LIST_LENGTH} characters")
    options = Options(database, text)
    groups = named_groups(database)
    images = list(options.images)
    named = {image.target.number for image in images}
    for word in dict.fromkeys(_with_products_as_targets(database, options.words, groups, cuda)):
        expanded = _expand(database, word, groups, cuda)
        images += expanded
        if word not in _EVERYTHING:
            named.update(image.target.number for image in expanded)
    if not images:
        raise ArchgenError(f"the {what} is empty; name an architecture, or use all-major or native")
    return Request(list(dict.fromkeys(images)), named)


def images_named(database: Database, text: str) -> list[Image]:
    """With no toolkit named, words such as all-major mean what they do in the newest."""
    cuda = database.newest_toolkit
    images = parse_list(database, text, cuda).images
    Availability(database, cuda).refuse_typos(image.target for image in images)
    return images


def _split(word: str) -> tuple[str, str]:
    parts = _SUFFIX.fullmatch(word)
    assert parts
    return parts[1], parts[2] or ""


def _with_products_as_targets(
    database: Database, words: list[str], groups: dict[str, list[int]], cuda: Version
) -> Iterator[str]:
    stems = [_split(word)[0] for word in words]
    index = 0
    while index < len(words):
        is_other = stems[index] in groups or Target.match(stems[index])
        following = stems[index : index + MAX_PRODUCT_WORDS]
        found = None if is_other else database.products.starting(following)
        if found is None:
            yield words[index]
            index += 1
            continue
        product, length = found
        index += length
        yield f"{Target(in_toolkit(database, product.number, cuda))}{_split(words[index - 1])[1]}"


def _expand(
    database: Database, word: str, groups: dict[str, list[int]], cuda: Version
) -> list[Image]:
    stem, suffix = _split(word)
    if stem in _INSTALLED and stem not in groups:
        kinds = _KINDS.get(suffix, ("cubin",))
        return [Image(target, kind) for target in installed_gpus() for kind in kinds]
    if word in _EVERYTHING:
        return everything(database, cuda, majors_only=word == "all-major")
    database.refuse_bare_major(stem)
    if target := Target.match(stem):
        return [Image(target, kind) for kind in _KINDS.get(suffix) or _default_kinds(stem)]
    if stem in groups and suffix in ("", "+ptx"):
        images = by_name(database, groups[stem], cuda)
        return [*images, Image(images[-1].target, "ptx")] if suffix else images
    database.refuse_amd(word)
    known = [*map(str.title, groups), *database.products.names(), *_EVERYTHING, "native"]
    if word == "common":
        mend = "PyTorch's Common changes with its version, so use all-major or name the GPUs"
    elif meant := suggestion(word, known):
        mend = f'did you mean "{meant}"?'
    else:
        mend = (
            "write a number (X.Y, X.Y+PTX, XY, XY-real, sm_XY), a generation or a product "
            "that `archgen list` shows, all, all-major or native"
        )
    raise ArchgenError(f"unknown architecture {quoted(word)}; {mend}")


def _default_kinds(stem: str) -> tuple[Kind, ...]:
    if stem.startswith("compute"):
        return ("ptx",)
    return ("cubin",) if "." in stem or stem.startswith("sm") else ("cubin", "ptx")


def named_groups(database: Database) -> dict[str, list[int]]:
    """Each generation's word, with its architectures' numbers."""
    groups: dict[str, list[int]] = {}
    for architecture in database.architectures.values():
        word = re.sub("[^a-z0-9]", "", architecture.name.lower())
        if architecture.by_name and word:
            name = word + TEGRA if architecture.tegra else word
            groups.setdefault(name, []).append(architecture.number)
    retired = {
        re.sub("[^a-z0-9+]", "", legacy.name.lower()): [number]
        for number, legacy in database.legacy.items()
        if legacy.name and number < min(database.architectures)
    }
    return retired | groups


def by_name(database: Database, group: list[int], cuda: Version) -> list[Image]:
    """As PyTorch expands a name: every member's cubin, and the newest desktop member's PTX."""
    members = dict.fromkeys(in_toolkit(database, number, cuda) for number in group)
    images = [Image(Target(number)) for number in members]
    newest = database.architectures.get(images[-1].target.number)
    return images if newest and newest.tegra else [*images, Image(images[-1].target, "ptx")]


def everything(database: Database, cuda: Version, *, majors_only: bool) -> list[Image]:
    """As nvcc expands `all` and `all-major`: the PTX is that of the newest major version."""
    # An entry that names no toolkit is not known to be in this one.
    dated = (each for each in database.architectures.values() if any(each.cuda))
    targets = [each.target for each in dated if each.cuda.includes(cuda)]
    if not targets:
        raise ArchgenError(f"the database has no architecture for CUDA {cuda}")
    majors = sorted({target.major: target for target in reversed(targets)}.values())
    return [*map(Image, majors if majors_only else targets), Image(majors[-1], "ptx")]
