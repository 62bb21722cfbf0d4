"""Reads nvcc's and clang's options for architectures, as those compilers do."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ....errors import ArchgenError, quoted
from ....model.flags import LIST_WORD
from ..facts import CudaFacts, assuming
from ..loading import cubin_reach
from ..targets import PREFIXES, CudaImage, Target

_GAP = r"""[\s;,"'\\]+"""
_CODES = rf"""\[[^\]]*\]|\\?"[^"]*"|'[^']*'|{LIST_WORD}(?:,(?:sm|compute|lto)_\w+)*"""
_PIECE = re.compile(
    rf"""(?P<gencode>-gencode|--generate-code)(?:=|(?!{LIST_WORD}))
    | (?P<key>arch|code) = (?P<value>{_CODES})?
    | (?:-arch|--gpu-architecture) (?:=["']?|{_GAP}) (?P<arch>{LIST_WORD})
    | (?:-code|--gpu-code) (?:=|[\s;]+|{_GAP}) (?P<code>{_CODES})
    | --(?P<no>no-)?(?P<clang>offload-arch|cuda-gpu-arch|cuda-include-ptx) = (?P<gpus>{_CODES})
    | --cuda-feature={LIST_WORD}
    | (?P<word>{LIST_WORD})""",
    re.VERBOSE,
)
_KINDS = {prefix: kind for kind, prefix in PREFIXES.items()}


class Options:
    """Splits a list into the images that its options ask for, and its other words."""

    def __init__(self, facts: CudaFacts, text: str) -> None:
        self.facts = facts
        self.images: list[CudaImage] = []
        self.words: list[str] = []
        self._gencode: dict[str, str] | None = None
        self._arch = ""
        self._codes: list[str] = []
        self._clang_gpus: list[str] = []
        self._clang_ptx: dict[str, bool] = {}
        for piece in _PIECE.finditer(text.lower()):
            self._read(piece)
        self._end_gencode()
        self._end_arch()
        self._end_clang()

    def _read(self, piece: re.Match[str]) -> None:
        if piece["key"]:
            self._read_key(piece["key"], piece["value"] or "")
            return
        self._end_gencode()
        if piece["gencode"]:
            self._gencode = {}
        elif piece["arch"]:
            self._arch = piece["arch"]  # nvcc keeps the last
        elif piece["code"]:
            self._codes += _names(piece["code"])
        elif piece["clang"]:
            self._read_clang(piece["clang"], _names(piece["gpus"]), is_on=not piece["no"])
        elif piece["word"]:
            self.words.append(piece["word"])

    def _read_key(self, key: str, value: str) -> None:
        if self._gencode and key in self._gencode:
            self._end_gencode()
        self._gencode = (self._gencode or {}) | {key: value}

    def _end_gencode(self) -> None:
        keys, self._gencode = self._gencode, None
        if keys is None:
            return
        virtuals, codes = _names(keys.get("arch", "")), _names(keys.get("code", ""))
        if len(virtuals) != 1 or not codes:
            written = ",".join(f"{key}={value}" for key, value in keys.items())
            raise ArchgenError(
                f"{quoted(f'-gencode {written}'.strip())} needs one arch= and a code=, "
                f"as in -gencode arch=compute_XY,code=sm_XY"
            )
        self.images += [self._built_from(virtuals[0], code) for code in codes]

    def _end_arch(self) -> None:
        prefix = self._arch.partition("_")[0]
        if self._codes and prefix != "compute":
            raise ArchgenError("-code needs the PTX to build from; add -arch=compute_XY")
        if self._codes:
            self.images += [self._built_from(self._arch, code) for code in self._codes]
        elif prefix in _KINDS:
            self.images += _shorthand(_image(self._arch))
        elif self._arch:
            self.words.append(self._arch)

    def _built_from(self, virtual: str, code: str) -> CudaImage:
        source, image = _image(virtual).target, _image(code)
        if source.variant == "f" and not image.target.variant and not image.is_ptx:
            image = replace(image, target=Target(image.target.number, "f"))
        if source == image.target:
            return image
        if image.is_ptx or not self._can_build(source, image.target):
            raise ArchgenError(f"nvcc cannot build {code} from {virtual}; name one target in both")
        return replace(image, source=source)

    def _can_build(self, source: Target, target: Target) -> bool:
        if source.variant == "f":
            family = cubin_reach(assuming(self.facts, [source, target]), source)
            return target.number in (gpu.number for gpu in family)
        return not source.variant and source.number <= target.number

    def _read_clang(self, option: str, names: list[str], *, is_on: bool) -> None:
        for name in names:
            if option == "cuda-include-ptx":
                earlier = {} if name == "all" else self._clang_ptx
                self._clang_ptx = earlier | {name: is_on}
            elif is_on:
                self._clang_gpus.append(name)
            else:
                self._clang_gpus = [gpu for gpu in self._clang_gpus if name not in (gpu, "all")]

    def _end_clang(self) -> None:
        for name in self._clang_gpus:
            has_ptx = self._clang_ptx.get(name, self._clang_ptx.get("all", False))
            self.words.append(f"{name}+ptx" if has_ptx else name)


def _names(value: str) -> list[str]:
    return re.findall(LIST_WORD, value)


def _image(name: str) -> CudaImage:
    prefix, _, bare = name.partition("_")
    target = Target.match(bare)
    if prefix not in _KINDS or target is None:
        raise ArchgenError(
            f"{quoted(name)} is not a value that nvcc takes; write sm_XY, compute_XY or lto_XY"
        )
    return CudaImage(target, _KINDS[prefix])


def _shorthand(image: CudaImage) -> Iterator[CudaImage]:
    """What -arch alone embeds: also its PTX, and for a variant the plain PTX as well."""
    yield image
    if image.kind != "lto":
        yield from (CudaImage(image.target, "ptx"), CudaImage(image.target.plain, "ptx"))
