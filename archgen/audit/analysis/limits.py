"""The limits of a GPU that a file sets by architecture. A name says which limit it holds."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...config.guesses import Guesses, words_of
from ..preprocessor.expression import tokenize
from ..preprocessor.targets import Mask
from .file import File
from .splits import splits
from .syntax import child, descendants, text_of
from .values import Values

WAVE_MACRO = r"__AMDGCN_WAVEFRONT_SIZE(?:__)?"

# By the row of the table of guesses that knows the name.
_FIELDS = {
    "shared_memory_per_sm": "shared_memory_per_sm",
    "blocks_per_sm": "max_blocks_per_sm",
    "warps_per_sm": "max_threads_per_sm",
    "threads_per_sm": "max_threads_per_sm",
    "warp_size": "warp_size",
}


class Setting(NamedTuple):
    """The value that some targets give a limit's name."""

    offset: int  # of its end
    start: int
    name: str
    field: str
    unit: int  # how many of the field's units make one of the name's
    value: int
    targets: Mask
    made_from: frozenset[str]
    is_by_chip: bool = False  # its name is meant to differ between GPUs

    def wrong_on(self, file: File) -> Mask:
        """A fixed warp size that is below the GPU's may be meant for a part of each wave."""
        stated, field = self.value * self.unit, self.field
        is_too_large = file.targets.where(lambda info: getattr(info.architecture, field) < stated)
        return self.targets & (
            ~file.targets.having(field, stated) if self.is_by_chip else is_too_large
        )


def _limit(file: File, guesses: Guesses, name: str) -> tuple[str, int] | None:
    kinds = guesses.kinds(name)
    kind = next((each for each in _FIELDS if each in kinds), None)
    # All of NVIDIA's GPUs have one warp size, and on AMD's only that limit is commonly set.
    if kind is None or "choices" in kinds or (kind == "warp_size") != file.targets.is_hip:
        return None
    if {"kb", "kib"} & set(words_of(name).split()):
        return _FIELDS[kind], 1024
    return _FIELDS[kind], file.targets.database.common.warp_size if kind == "warps_per_sm" else 1


def settings(file: File, values: Values) -> list[Setting]:
    """In the file's order, each with the targets for which it is the last word."""
    may_differ = file.targets.is_hip or file.listed(splits) or "__CUDA_ARCH__" in file.names
    candidates = file.source.names if may_differ else ()
    names = {x: y for x in candidates if (y := _limit(file, values.names.guesses, x))}
    found = [
        Setting(offset, start, name, *limit, value or 0, passes, made_from - {name})
        for name, limit in names.items()
        for start, offset, by_pass, made_from in _assignments(file, values, name)
        for value, passes in by_pass.items()
    ]
    final = []
    later: dict[str, set[Mask]] = {name: set() for name in names}
    for setting in sorted(found, reverse=True):
        # A default does not hold where a special case after it sets the name again.
        targets = setting.targets
        for special in later[setting.name]:
            if special != setting.targets and not special & ~setting.targets:
                targets &= ~special
        later[setting.name].add(setting.targets)
        final.append(setting._replace(targets=targets))
    chains = (x for x in file.view.chains if re.search(WAVE_MACRO, x.branches[0].directive.rest))
    asking = [range(each.branches[0].directive.start, each.end) for each in chains]
    by_chip = {
        x.name
        for x in found
        if x.targets != file.targets.everything or any(x.offset in y for y in asking)
    }
    final = [x._replace(is_by_chip=x.name in by_chip) for x in reversed(final) if x.value]
    return [x for x in final if x.is_by_chip or _is_a_wave_size(file, x)]


def _is_a_wave_size(file: File, setting: Setting) -> bool:
    return setting.field == "warp_size" and bool(file.targets.having("warp_size", setting.value))


def _assignments(
    file: File, values: Values, name: str
) -> Iterator[tuple[int, int, dict[int | None, Mask], frozenset[str]]]:
    everything = file.targets.everything
    for directive, _, macro, reach in (each for each in file.view.defines if each.name == name):
        if macro.parameters is None and reach.sure & everything:
            by_pass = file.view.values(macro.body, directive.start, reach.sure & everything)
            yield directive.start, directive.start, by_pass, frozenset(tokenize(macro.body))
    for mention in file.mentions(name):
        declared, use = file.declared_by(mention), mention.parent
        sources = [declared.value if declared and declared.kind == "variable" else None]
        if declared and declared.kind == "function":
            is_simple = not any(descendants(declared.node, "if_statement", "switch_statement"))
            sources = [
                x.named_child(0)
                for x in descendants(declared.node, "return_statement")
                if is_simple and x.named_children
            ]
        elif use and text_of(child(use, "operator")) == "=" and mention == child(use, "left"):
            sources = [child(use, "right")]
        for source in filter(None, sources):
            start, made_from = (
                file.span_of(source)[0],
                values.names.spelled_behind(file, source.byte_range),
            )
            among = file.code.reach(start - 1).sure & everything
            for end, passes in file.code.statement_ends(start, among):
                yield (
                    file.code.offset(start),
                    file.code.offset(end),
                    values.of(file, (start, end), passes),
                    made_from,
                )
