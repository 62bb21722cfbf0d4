"""The keys of the database and of an overlay, and the type of each."""

from typing import Any

from ..documents.readers import (
    Reader,
    Schema,
    Value,
    architecture,
    boolean,
    integer,
    list_of,
    matching,
    one_or_more,
    reader,
    record,
    table,
    target,
    text,
    version,
)
from ..documents.user_macros import macro_name, macro_value
from ..documents.yaml_tree import Node, parse_yaml
from ..errors import ArchgenError, Place
from ..files import Input
from ..vendors.amd import facts as amd
from ..vendors.amd.facts import GENERIC_PATTERN, GFX_PATTERN
from ..vendors.nvidia.facts import LIMITS, MAX_COUNT, MAX_SIZE, Limit
from ..vendors.nvidia.targets import VARIANTS
from .tunings import TUNINGS

FORMAT = 1
SOURCED_FACTS = (*LIMITS, "cuda", "family", "features")

_COUNT = integer(1, MAX_COUNT)
_SIZE = integer(1, MAX_SIZE)
_LARGE = integer(1, 1 << 62)

# These two land in comments and in CMake, so they hold nothing that could end either.
_NAME = matching(r"\w[\w .()+-]{0,59}", "use up to 60 letters, digits, spaces and . ( ) + -")
_SUMMARY = matching(r"[\w .,:;'()+-]{1,90}", "use up to 90 letters, digits and plain punctuation")
_KEYWORD = matching(r"[a-z0-9][a-z0-9_]{0,59}", "use letters, digits and _", lower=True)
_INSTRUCTION = matching(
    r"[a-z][a-z0-9_.:|]*( \.[A-Za-z0-9_.:|]+)*( /[0-9]{1,2})?",
    'write an opcode, then modifiers: "mma .bf16"',
)
_INTRINSIC = matching(
    r"[A-Za-z_0-9]{1,60}(\([A-Za-z_0-9|]{1,200}\))?", 'write a name, or as "atomicAdd(float4)"'
)
_TOOLKITS = record({"since": version, "until": version}).described(
    "The toolkits that have it, both ends included"
)
_FACT_TEXTS = record(dict.fromkeys(SOURCED_FACTS, text))
_MACROS = table(macro_name, macro_value).described("Your macros; arch.h adds the prefix")


@reader({"type": ["integer", "string"], "maximum": FORMAT})
def _format(node: Node, place: Place) -> int:
    written: int = _COUNT(node, place)
    if written > FORMAT:
        raise ArchgenError(f"this archgen reads format {FORMAT}; upgrade it", place)
    return written


def _limit(limit: Limit) -> Reader:
    number = integer(limit.least, limit.most)
    return list_of(number) if limit.is_list else number


@reader(_TOOLKITS.schema | boolean.schema | {"type": ["object", "boolean", "string"]})
def _exception(node: Node, place: Place) -> Any:
    return boolean(node, place) if node.pairs is None else _TOOLKITS(node, place)


_EXCEPTIONS = table(_KEYWORD, _exception).described("Features of this target alone")
_VARIANT = record({"cuda": _TOOLKITS, "features": list_of(_KEYWORD), "exceptions": _EXCEPTIONS})
_ARCHITECTURE = record(
    {
        "name": _NAME.described("The generation, such as Hopper"),
        "like": architecture.described("Supplies the limits that ptxas cannot check"),
        "family": architecture.described("The family's first member; an f variant needs one"),
        "tegra": boolean,
        "by_name": boolean,
        "renamed_to": architecture.described("Its name in later toolkits"),
        "products": list_of(_NAME).described("What it is sold as, the best known first"),
        "cuda": _TOOLKITS,
        **{name: _limit(limit) for name, limit in LIMITS.items()},
        "exceptions": _EXCEPTIONS,
        "variants": record(dict.fromkeys(filter(None, VARIANTS), _VARIANT)),
        "macros": _MACROS,
        "sources": _FACT_TEXTS,
        "notes": record(dict.fromkeys((*SOURCED_FACTS, "name", "tegra"), text)),
    }
)
_FEATURE = record(
    {
        "summary": _SUMMARY,
        "note": text,
        "since": architecture,
        "cuda": _TOOLKITS,
        "instructions": list_of(_INSTRUCTION),
        "intrinsics": list_of(_INTRINSIC),
        "headers": list_of(matching(r"[\w./+-]{1,100}", "write it as in #include, without <>")),
        "only_slow": boolean.described("Without the feature, ptxas only warns"),
        "probes": list_of(text).described("More PTX; each must assemble exactly where ptx does"),
        "directives": text,
        "ptx": text.described("What archgen verify assembles"),
    }
)

_OPTION = matching(r"--[a-z-]{1,30}=[a-z0-9+]{1,30}", "write one option, as --name=value")
_TOOL = record({"name": _NAME, "accepts": list_of(target), "options": table(architecture, _OPTION)})

COMMON_FIELDS = {
    "warp_size": _COUNT,
    "max_threads_per_block": _COUNT,
    "max_registers_per_thread": integer(1, 1 << 10),
    "register_unit": _COUNT,
    "warp_unit": _COUNT,
    "default_shared_memory_per_block": _SIZE,
    "max_barriers_per_block": _COUNT,
}

_ENUMERATOR = {"value": integer(0, 31), "since": architecture}
_LAYOUT = {"alignment": _COUNT, "swizzles": list_of(_KEYWORD)}
_DATA_TYPE = {
    "bits": integer(1, 128),
    "floating": boolean,
    "dim_multiple": _COUNT,
    "box_dim": _COUNT,
    "interleavable": boolean,
}
TMA_FIELDS = {
    "max_rank": integer(4, 5),  # a ragged batch takes four, and TensorMapSpec holds five
    "min_interleaved_rank": integer(1, 5),
    "max_dim": _LARGE,
    "documented_max_dim": _LARGE,
    "stride_limit": _LARGE,
    "max_box_dim": integer(1, 1 << 11),
    "max_element_stride": _COUNT,
    "alignment": _COUNT,
    "dim_max": _LARGE,
    "large_n": _LARGE,
    "xlarge_n": _LARGE,
    "window": _SIZE,
    "window_since": architecture,
    "data_types": table(_KEYWORD, record(_ENUMERATOR | _LAYOUT | _DATA_TYPE)),
    "swizzles": table(_KEYWORD, record(_ENUMERATOR | {"span": integer(0, 1 << 15)})),
    "interleaves": table(_KEYWORD, record({"value": _ENUMERATOR["value"]} | _LAYOUT)),
}

_GFX = matching(GFX_PATTERN, "write gfx and its number, with no target feature", lower=True)
_AMD_SIZES = ("max_shared_memory_per_block", "registers_per_sm", "shared_memory_per_sm")
_AMD_TEXTS = record(dict.fromkeys((*amd.FACTS, "features"), text))
_AMD_ARCHITECTURE = record(
    {
        "name": _NAME.described("The generation, such as CDNA3"),
        "like": _GFX.described("Supplies any limit that is left out, and no feature"),
        "products": list_of(_NAME),
        **dict.fromkeys(amd.FACTS, _COUNT),
        **dict.fromkeys(_AMD_SIZES, _SIZE),
        "target_features": list_of(_KEYWORD).described("What may follow its name, such as xnack"),
        "features": list_of(_KEYWORD),
        "macros": _MACROS,
        "sources": _AMD_TEXTS,
        "notes": _AMD_TEXTS,
    }
)
_AMD_FEATURE = record(
    {
        "summary": _SUMMARY,
        "note": text,
        "hip": one_or_more(text).described("What archgen verify compiles; one must pass"),
    }
)
_AMD = record(
    {
        "sources": _AMD_TEXTS,
        "max_warp_size": _COUNT,
        "all_target_features": list_of(_KEYWORD),
        "undescribed": list_of(matching(f"{GFX_PATTERN}|{GENERIC_PATTERN}", "write an AMD target")),
        "architectures": table(_GFX, _AMD_ARCHITECTURE),
        "features": table(_KEYWORD, _AMD_FEATURE),
    }
)

_DOCUMENT = record(
    {
        "format": _format,
        "sources": _FACT_TEXTS,
        "common": record(COMMON_FIELDS),
        "checked_toolkit": version,
        "replaceable": list_of(_KEYWORD),
        "retired": list_of(architecture),
        "legacy": table(architecture, record({"name": _NAME, "cuda": _TOOLKITS})),
        "tools": record(dict.fromkeys(("clang", "torch"), _TOOL)),
        "binaries": record(
            {"ptx_toolkits": table(version, version), "reserve_counted_since": architecture}
        ),
        "architectures": table(architecture, _ARCHITECTURE),
        "features": table(_KEYWORD, _FEATURE),
        "macros": _MACROS,
        "tma": record(TMA_FIELDS),
        "tunings": TUNINGS,
        "amd": _AMD,
    }
)


def read_document(source: Input) -> Value:
    root = parse_yaml(source)
    if root is None:
        return Value({}, Place(source.name))
    return Value(_DOCUMENT(root, root.place), root.place)


def json_schema() -> Schema:
    """For editors. It checks keys and types, and not what must hold between values."""
    heading = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "archgen overlay"}
    return heading | _DOCUMENT.schema | {"type": ["object", "null"]}
