"""Lists of AMD targets, as clang, CMake's HIP_ARCHITECTURES and PYTORCH_ROCM_ARCH spell them."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...errors import ArchgenError, quoted, unknown
from ..nvidia.facts import Database
from ..nvidia.lists.formats import FORMATS, Flags
from ..nvidia.lists.parse import MAX_LIST_LENGTH, MAX_PRODUCT_WORDS
from ..nvidia.targets import Target
from .facts import Amd

_OPTION = re.compile(r"--(?:offload-arch|amdgpu-target)=?")
_WORD = re.compile(r"""[^\s;,\[\]"'\\]+""")
_SETTING = re.compile(r"(\w+)([+-])")


class TargetId(NamedTuple):
    """Such as gfx90a:sramecc+:xnack-. Code with no setting for a target feature runs either way."""

    target: str
    settings: tuple[tuple[str, str], ...] = ()

    def __str__(self) -> str:
        return ":".join([self.target, *map("".join, self.settings)])


def is_amd_list(database: Database, text: str) -> bool:
    """By its first item."""
    amd, words = database.amd, _words(text[:MAX_LIST_LENGTH])[:MAX_PRODUCT_WORDS]
    if not words or Target.match(words[0]):
        return False
    return bool(
        words[0].startswith("gfx") or _members(amd, words[0]) or amd.products.starting(words)
    )


def amd_flags(
    database: Database,
    text: str,
    format: str | None,
    *,
    supported: str | None,
    needs: Sequence[str],
    drop_unsupported: bool,
) -> Flags:
    amd, format = database.amd, format or "clang"
    if format not in FORMATS:
        raise ArchgenError(unknown("format", format, FORMATS))
    if format == "nvcc":
        raise ArchgenError("nvcc cannot build for AMD; use the format clang, cmake or torch")
    features = {amd.feature(name).name for name in needs}
    allowed = None if supported is None else {each.target for each in _read(amd, supported)}
    kept, notes = [], []
    for each in dict.fromkeys(_read(amd, text)):
        described = amd.architectures.get(each.target)
        if not described and each.target not in amd.undescribed:
            if not drop_unsupported:
                amd.lookup(each.target)
            notes.append(f"dropped {each}, which is not in the database")
        elif allowed is not None and each.target not in allowed:
            notes.append(f"no code for {each}, which is not among the supported targets")
        elif lacking := sorted(features - set(described.features if described else ())):
            verb = "lacks" if described else "is not known to have"
            notes.append(f"no code for {each}, which {verb} {', '.join(lacking)}")
        else:
            kept.append(each)
            if not described:
                notes.append(f"{each} is not described in the database; it is passed through")
    _refuse_mixed_settings(kept)
    items = [f"--offload-arch={each}" if format == "clang" else str(each) for each in kept]
    return Flags(tuple(items), tuple(notes), FORMATS[format].separator)


def _words(text: str) -> list[str]:
    return _WORD.findall(_OPTION.sub(" ", text.lower()))


def _members(amd: Amd, generation: str) -> list[str]:
    return [name for name, each in amd.architectures.items() if each.name.lower() == generation]


def _read(amd: Amd, text: str) -> Iterator[TargetId]:
    if len(text) > MAX_LIST_LENGTH:
        raise ArchgenError(f"the list is longer than {MAX_LIST_LENGTH} characters")
    words, index = _words(text), 0
    while index < len(words):
        word, length = words[index], 1
        if word.startswith("gfx"):
            yield _target_id(amd, word)
        elif members := _members(amd, word):
            yield from map(TargetId, members)
        elif found := amd.products.starting(words[index : index + MAX_PRODUCT_WORDS]):
            product, length = found
            yield TargetId(amd.sold_as(product).target)
        else:
            raise ArchgenError(
                f"{quoted(word)} is no AMD target, generation or product that `archgen list` "
                f"shows; a list is for one vendor"
            )
        index += length


def _target_id(amd: Amd, word: str) -> TargetId:
    target, *written = word.split(":")
    described = amd.architectures.get(target)
    settings: dict[str, str] = {}
    for text in written:
        found = _SETTING.fullmatch(text)
        if not found or found[1] in settings:
            mend = "write each target feature once, ending in + or -"
            raise ArchgenError(f"{quoted(word)} is not a target; {mend}")
        if described and found[1] not in described.target_features:
            has = " and ".join(described.target_features) or "none"
            raise ArchgenError(f"{target} has no target feature {quoted(found[1])}; it has {has}")
        settings[found[1]] = found[2]
    return TargetId(target, tuple(sorted(settings.items())))


def _refuse_mixed_settings(listed: Sequence[TargetId]) -> None:
    first: dict[str, TargetId] = {}
    for each in listed:
        other = first.setdefault(each.target, each)
        if dict(other.settings).keys() != dict(each.settings).keys():
            raise ArchgenError(
                f"clang cannot build {other} and {each} in one call; "
                f"set the same target features on both, or keep one"
            )
