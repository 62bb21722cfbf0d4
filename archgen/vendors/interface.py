"""What archgen asks of a vendor.

A new vendor subclasses `Vendor`, sets the class variables, writes `build` and `spell`, and joins
the list in `registry.py`. The defaults suit one whose code runs only on the target that it was
built for. tests/vendors/test_third_vendor.py is a whole example.

That gives it a section in the YAML, `list`, `show`, `flags`, `lookup`, and its features and the
project's macros in arch.h. The rest is optional:

    verify, add               a `Compiler`
    occupancy                 a `Calculator`
    its limits in arch.h      a part in arch.h.j2
    tunings, best_target      a `Runtime`, and their C++
    inspect                   a `Runtime` and a `Contents`

Every command reaches vendors through this interface but the audit, which knows the compiler
passes of CUDA and of HIP.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

from ..cpp import Branch, Condition, Term
from ..documents.overlay import Merged
from ..documents.readers import Reader
from ..errors import ArchgenError, quoted
from ..model.catalog import Catalog
from ..model.flags import (
    LIST_WORD,
    MAX_LIST_LENGTH,
    BuildCoverage,
    Flags,
    ListRequest,
    refuse_long_list,
)
from ..model.gpu import MACRO_LIMITS, Architecture, TargetInfo
from ..model.image import Image
from ..model.occupancy import Calculator, Kernel
from . import lists, staleness
from .binary_formats import Format
from .compiler import Compiler
from .contents import Contents, Tools
from .runtime import Runtime
from .staleness import Restated


class Vendor(Catalog, ABC):
    """A vendor's catalog, with all that the commands ask of that vendor."""

    section: ClassVar[str | None]  # its key in YAML; None for the vendor at the top level
    schema: ClassVar[Mapping[str, Reader]]  # the keys of that section
    limits: ClassVar[Sequence[str]]  # those that an architecture's entry states
    inheritable: ClassVar[Sequence[str]]  # those that `like` supplies
    formats: ClassVar[Sequence[str]]  # of `archgen flags`, the default first
    compiler: ClassVar[type[Compiler] | None] = None  # for `archgen verify` and `archgen add`
    runtime_type: ClassVar[type[Runtime] | None] = None

    # ---- Loading ----

    @classmethod
    @abstractmethod
    def build(cls, merged: Merged) -> Self:
        """Checks the vendor's section, with the overlays applied, and builds its catalog."""

    def stale_warnings(self, shipped: Self, restated: Restated) -> Iterator[str]:
        """Yields a warning wherever the overlays contradict the built-in facts."""
        return staleness.contradictions(self, shipped, restated, self.limits)

    # ---- Architecture lists ----

    def list_words(self, text: str) -> list[str]:
        """Splits a list into words, in lower case."""
        return re.findall(LIST_WORD, text.lower())

    def claims_list(self, text: str) -> bool:
        """Whether a list starts with one of this vendor's targets, generations or products."""
        return lists.starts_with_own(self, self.list_words(text[:MAX_LIST_LENGTH]))

    def take_own_part(self, text: str) -> tuple[str, str]:
        """Divides a list into the names that are this vendor's, and the rest as it was written."""
        matches = list(re.finditer(LIST_WORD, text))
        words = ["".join(self.list_words(each[0])) for each in matches]
        own, rest, end = [], [], 0
        for index in lists.own_words(self, words):
            after_an_option = index > 0 and not words[index - 1]
            own.append(words[index])
            rest.append(text[end : matches[index - after_an_option].start()])
            end = matches[index].end()
        return " ".join(own), " ".join([*rest, text[end:]])

    def parse_image(self, word: str) -> Image:
        """The image that a word of a list asks for, where that word spells a target."""
        return Image(self.parse_target(word))

    def flags(self, request: ListRequest) -> Flags:
        """Turns a list into compiler flags."""
        format = self.format_of(request)
        return self.spell(*self._narrowed(request), format)

    def _narrowed(self, request: ListRequest) -> tuple[list[Image], list[str]]:
        return lists.narrow(self, request, lambda text: [x for x, _ in self.read_list(text)])

    def format_of(self, request: ListRequest) -> str:
        """The format that the request asks for. Raises if it is another vendor's."""
        format = request.format or self.formats[0]
        if format not in self.formats:
            own = " or ".join(", ".join(self.formats).rsplit(", ", 1))
            raise ArchgenError(f"{format} cannot build for {self.name}; use the format {own}")
        return format

    def read_list(self, text: str) -> list[tuple[Any, str | None]]:
        """The images that a list asks for, each with the product that it is named by."""
        refuse_long_list(text)
        return list(lists.images_in(self, self.list_words(text), self.parse_image))

    @abstractmethod
    def spell(self, images: Sequence[Any], notes: Sequence[str], format: str) -> Flags:
        """Writes the flags that ask for those images, in one of `formats`."""

    def coverage(self, request: ListRequest) -> BuildCoverage:
        """Works out which GPUs a build with that list runs on."""
        if self.runtime is None:
            problem = f"{self.name} code runs only on its own target"
            raise ArchgenError(f"--coverage has nothing to show: {problem}")
        images, notes = self._narrowed(request)
        flags = self.spell(images, notes, self.format_of(request))
        rows = self.runtime.loaded_on_each(images, [], None)
        return BuildCoverage(list(rows.values()), flags.notes, None)

    # ---- Running ----

    @cached_property
    def runtime(self) -> Runtime | None:
        """For the tunings, `best_target` and `inspect`."""
        return self.runtime_type(self) if self.runtime_type and self.architectures else None

    def read_binary(self, path: Path, name: str, kind: Format, tools: Tools) -> Contents | None:
        """The vendor's code in that file; None if it has none. `name` is for messages."""
        return None

    # ---- Occupancy ----

    def calculator(self, target: str, kernel: Kernel) -> Calculator:
        """A calculator of the kernel's occupancy on that target."""
        raise ArchgenError(
            f"{quoted(target)} is {self.name}'s, whose occupancy archgen cannot count"
        )

    # ---- Headers ----

    def is_compiled_for(self, gpu: Architecture, arch_macro: str = "__CUDA_ARCH__") -> Term:
        """The `#if` test for a pass for that GPU. `arch_macro` holds `__CUDA_ARCH__`."""
        macro = f"__{gpu.target}__".replace("-", "_")
        return Term(f"defined({macro})".ljust(self._test_width), gpu.name)

    @property
    def passes(self) -> list[Architecture]:
        """The limits of each kind of device pass. A target for several GPUs may have its own."""
        return list(self.architectures.values())

    @cached_property
    def _test_width(self) -> int:
        """The length of the longest test for a GPU, so that the comments after them line up."""
        return max(len(f"defined(__{target}__)") for target in self.architectures)

    def feature_branches(self, feature: str, prefix: str) -> Sequence[Branch]:
        """The branches of the `#if` chain that tells whether the target has the feature."""
        holders = [info.architecture for info in self.targets.values() if info.has(feature)]
        terms = [self.is_compiled_for(gpu, f"{prefix}_ARCH") for gpu in holders]
        return [(Condition(terms), 1)] if terms else []

    def template_variables(self) -> dict[str, Any]:
        """What else the templates need from this vendor."""
        return {}

    # ---- `archgen list` and `archgen show` ----

    def overview(self) -> list[Sequence[object]]:
        """The table that `list` prints, headings first."""
        rows: list[Sequence[object]] = [
            ("arch", "name", "warp", "threads/SM", "shared/block", "products")
        ]
        for gpu in self.architectures.values():
            limits = (
                gpu.warp_size,
                gpu.max_threads_per_sm,
                in_kib(gpu.max_shared_memory_per_block),
            )
            rows.append((gpu.target, gpu.name, *limits, ", ".join(gpu.products[:2])))
        return rows

    def title(self, info: TargetInfo) -> str:
        """The first line of `show`."""
        return f"{info.name}: {info.architecture.name}"

    def stated_facts(self, info: TargetInfo) -> dict[str, Any]:
        """The facts that `show` prints beside their sources."""
        return {name: getattr(info.architecture, name) for name in self.limits}

    def describe(self, info: TargetInfo) -> dict[str, Any]:
        """The target as plain data, for JSON."""
        gpu = info.architecture
        return {
            "target": info.name,
            "name": gpu.name,
            "products": list(gpu.products),
            **{name: getattr(gpu, name) for name in self.limits},
            "features": sorted(info.features),
            "macros": dict(gpu.macros),
            "sources": dict(gpu.sources),
            "notes": dict(gpu.notes),
            **{name: getattr(gpu, name) for name in MACRO_LIMITS},
        }


def in_kib(size: int) -> str:
    return f"{size / 1024:g} KiB"
