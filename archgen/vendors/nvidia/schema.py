"""NVIDIA's keys, which stand at the top level of the database, and the type of each."""

from typing import Any

from ...documents.readers import (
    Reader,
    any_case,
    boolean,
    integer,
    list_of,
    matching,
    reader,
    record,
    spelled,
    table,
    text,
)
from ...documents.yaml_tree import Node
from ...errors import ArchgenError, Place
from ...model.versions import VERSION_PATTERN, Version
from ..entries import COUNT, KEYWORD, MACROS, NAME, SIZE, SUMMARY
from .facts import LIMITS, Limit
from .targets import VARIANTS, Target

SOURCED_FACTS = (*LIMITS, "cuda", "family", "features")


@reader(spelled(VERSION_PATTERN, "number"))
def version(node: Node, place: Place) -> Version:
    return Version.parse(text(node, place), place)


_PLAIN_TARGET = any_case("(?:sm|compute)?_?") + r"[1-9][0-9]{0,2}\.?[0-9]"


@reader(spelled(f"{_PLAIN_TARGET}[afAF]?", "number"))
def target(node: Node, place: Place) -> Target:
    return Target.parse(text(node, place), place)


@reader(spelled(_PLAIN_TARGET, "number"))
def architecture(node: Node, place: Place) -> Target:
    named: Target = target(node, place)
    if named.variant:
        raise ArchgenError(
            f'{named} is a variant; name {named.plain}, whose "variants" describe it', place
        )
    return named


_LARGE = integer(1, 1 << 62)

_INSTRUCTION = matching(
    r"[a-z%][a-z0-9_.:|%]*( \.[A-Za-z0-9_.:|]+)*( /[0-9]{1,2})?",
    'write an opcode, then modifiers: "mma .bf16"',
)
_INTRINSIC = matching(
    r"[A-Za-z_0-9]{1,60}(\([A-Za-z_0-9|]{1,200}\))?", 'write a name, or as "atomicAdd(float4)"'
)
_TOOLKITS = record({"since": version, "until": version}).described(
    "The toolkits that have it, both ends included"
)
_FACT_TEXTS = record(dict.fromkeys(SOURCED_FACTS, text))


def _by_architecture(read_value: Reader) -> Reader:
    return table(architecture, read_value, qualified=False)


def _limit(limit: Limit) -> Reader:
    number = integer(limit.least, limit.most)
    return list_of(number) if limit.is_list else number


@reader(_TOOLKITS.schema | boolean.schema | {"type": ["object", "boolean", "string"]})
def _exception(node: Node, place: Place) -> Any:
    return boolean(node, place) if node.pairs is None else _TOOLKITS(node, place)


_EXCEPTIONS = table(KEYWORD, _exception).described("Features of this target alone")
_VARIANT = record({"cuda": _TOOLKITS, "features": list_of(KEYWORD), "exceptions": _EXCEPTIONS})
_ARCHITECTURE = record(
    {
        "name": NAME.described("The generation, such as Hopper"),
        "like": architecture.described("Supplies the limits that ptxas cannot check"),
        "family": architecture.described("The family's first member; an f variant needs one"),
        "tegra": boolean,
        "by_name": boolean,
        "renamed_to": architecture.described("Its name in later toolkits"),
        "products": list_of(NAME).described("What it is sold as, the best known first"),
        "cuda": _TOOLKITS,
        **{name: _limit(limit) for name, limit in LIMITS.items()},
        "exceptions": _EXCEPTIONS,
        "variants": record(dict.fromkeys(filter(None, VARIANTS), _VARIANT)),
        "macros": MACROS,
        "sources": _FACT_TEXTS,
        "notes": record(dict.fromkeys((*SOURCED_FACTS, "name", "tegra", "products"), text)),
    }
)
_FEATURE = record(
    {
        "summary": SUMMARY,
        "note": text,
        "since": architecture,
        "cuda": _TOOLKITS,
        "instructions": list_of(_INSTRUCTION),
        "superseded": list_of(_INSTRUCTION).described("Those that later chips only run slowly"),
        "intrinsics": list_of(_INTRINSIC),
        "headers": list_of(matching(r"[\w./+-]{1,100}", "write it as in #include, without <>")),
        "only_slow": boolean.described("Without the feature, ptxas only warns"),
        "probes": list_of(text).described("More PTX; each must assemble exactly where ptx does"),
        "directives": text,
        "ptx": text.described("What archgen verify assembles"),
    }
)

_OPTION = matching(r"--[a-z-]{1,30}=[a-z0-9+]{1,30}", "write one option, as --name=value")
_TOOL = record({"name": NAME, "accepts": list_of(target), "options": _by_architecture(_OPTION)})

COMMON_FIELDS = {
    "warp_size": COUNT,
    "max_threads_per_block": COUNT,
    "max_registers_per_thread": integer(1, 1 << 10),
    "register_unit": COUNT,
    "warp_unit": COUNT,
    "default_shared_memory_per_block": SIZE,
    "max_barriers_per_block": COUNT,
}

_ENUMERATOR = {"value": integer(0, 31), "since": architecture}
_LAYOUT = {"alignment": COUNT, "swizzles": list_of(KEYWORD)}
_DATA_TYPE = {
    "bits": integer(1, 128),
    "floating": boolean,
    "dim_multiple": COUNT,
    "box_dim": COUNT,
    "interleavable": boolean,
}
TMA_FIELDS = {
    "max_rank": integer(4, 5),  # a ragged batch takes four, and TensorMapSpec holds five
    "min_interleaved_rank": integer(1, 5),
    "max_dim": _LARGE,
    "documented_max_dim": _LARGE,
    "stride_limit": _LARGE,
    "max_box_dim": integer(1, 1 << 11),
    "max_element_stride": COUNT,
    "alignment": COUNT,
    "dim_max": _LARGE,
    "large_n": _LARGE,
    "xlarge_n": _LARGE,
    "window": SIZE,
    "window_since": architecture,
    "data_types": table(KEYWORD, record(_ENUMERATOR | _LAYOUT | _DATA_TYPE)),
    "swizzles": table(KEYWORD, record(_ENUMERATOR | {"span": integer(0, 1 << 15)})),
    "interleaves": table(KEYWORD, record({"value": _ENUMERATOR["value"]} | _LAYOUT)),
}


_SUFFIXES = list_of(matching("|".join(filter(None, VARIANTS)), "write a target's suffix, f or a"))

SCHEMA = {
    "sources": _FACT_TEXTS,
    "common": record(COMMON_FIELDS | {"large_static_shared_on": _SUFFIXES}),
    "checked_toolkit": version,
    "replaceable": list_of(KEYWORD),
    "retired": list_of(architecture),
    "legacy": _by_architecture(record({"name": NAME, "cuda": _TOOLKITS})),
    "tools": record(dict.fromkeys(("clang", "torch"), _TOOL)),
    "binaries": record(
        {"ptx_toolkits": table(version, version), "reserve_counted_since": architecture}
    ),
    "architectures": _by_architecture(_ARCHITECTURE),
    "features": table(KEYWORD, _FEATURE),
    "tma": record(TMA_FIELDS),
}
