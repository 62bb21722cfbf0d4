"""What must hold between the database's values."""

from collections.abc import Mapping

from ...documents.readers import BUILT_IN, Value, require
from ...errors import unknown
from .facts import Common
from .schema import TMA_FIELDS

_ADDRESS_BITS = 64
_COORDINATE_LIMIT = 1 << 31  # TMA coordinates are signed 32-bit integers


def _require_power_of_two(unit: Value) -> None:
    require(unit.value.bit_count() == 1, f"{unit.value} is not a power of two", unit)


def check_common(common: Value) -> None:
    for name in ("warp_size", "register_unit", "warp_unit"):
        _require_power_of_two(common.need(name))
    threads, warp = common.need("max_threads_per_block"), common.need("warp_size")
    require(threads.value % warp.value == 0, "a full block must be whole warps", threads, warp)


def check_limits(limits: Mapping[str, Value], common: Common) -> None:
    threads, blocks = limits["max_threads_per_sm"], limits["max_blocks_per_sm"]
    warps, rest = divmod(threads.value, common.warp_size)
    require(
        rest == 0,
        f"{threads.value} is not a multiple of the warp size ({common.warp_size})",
        threads,
    )
    require(
        threads.value >= common.max_threads_per_block,
        f"{threads.value} is less than one full block ({common.max_threads_per_block} threads)",
        threads,
    )
    require(
        blocks.value <= warps,
        f"max_blocks_per_sm ({blocks.value}) is more than the SM's {warps} warps; "
        f"every block needs one",
        blocks,
        threads,
    )

    registers, per_block = limits["registers_per_sm"], limits["registers_per_block"]
    require(
        per_block.value <= registers.value,
        f"registers_per_block ({per_block.value}) is more than registers_per_sm "
        f"({registers.value}); change one",
        per_block,
        registers,
    )
    _require_power_of_two(limits["shared_memory_unit"])
    _require_power_of_two(limits["sub_partitions"])
    _check_shared_memory(limits, common)


def _check_shared_memory(limits: Mapping[str, Value], common: Common) -> None:
    total, per_block = limits["shared_memory_per_sm"], limits["max_shared_memory_per_block"]
    reserved, carveouts = limits["reserved_shared_memory"], limits["carveouts_kib"]
    require(
        per_block.value >= common.default_shared_memory_per_block,
        f"{per_block.value} bytes is less than a block gets without opting in "
        f'({common.default_shared_memory_per_block}); write bytes, or a size such as "64 KiB"',
        per_block,
    )
    require(
        per_block.value + reserved.value <= total.value,
        f"max_shared_memory_per_block ({per_block.value}) and reserved_shared_memory "
        f"({reserved.value}) do not fit in shared_memory_per_sm ({total.value}); change one",
        per_block,
        total,
        reserved,
    )
    sizes = carveouts.bare()
    require(sizes == sorted(set(sizes)), "list each size once, smallest first", carveouts)
    # An overlay may shrink an SM without restating a list that it inherits.
    if sizes and carveouts.place.file != BUILT_IN:
        require(
            sizes[-1] * 1024 <= total.value,
            f"{sizes[-1]} KiB is more than shared_memory_per_sm ({total.value} bytes); "
            f"write sizes in KiB, without thousands separators",
            carveouts,
        )


def check_tma(tma: Value) -> None:
    fields = {name: tma.need(name) for name in TMA_FIELDS}
    for name, key in (("data_types", "bits"), ("swizzles", "span"), ("interleaves", "value")):
        _check_enumeration(fields[name], key, fields["swizzles"])

    dim, large, xlarge = fields["dim_max"], fields["large_n"], fields["xlarge_n"]
    bits = [entry.get("bits") for entry in fields["data_types"].value.values()]
    require(
        dim.value < fields["max_dim"].value,
        f"dim_max must be below max_dim ({fields['max_dim'].value}), which is legal but misbehaves",
        dim,
        fields["max_dim"],
    )
    require(
        large.value < min(dim.value, _COORDINATE_LIMIT),
        "large_n is a coordinate, so it must be below dim_max and fit a signed 32-bit integer",
        large,
        dim,
    )
    require(
        xlarge.value * max(bits) // 8 < fields["stride_limit"].value,
        f"a stride of xlarge_n elements of {max(bits)} bits must stay below stride_limit "
        f"({fields['stride_limit'].value} bytes)",
        xlarge,
        fields["stride_limit"],
        fields["data_types"],
    )
    require(
        large.value * xlarge.value * min(bits) % (8 << _ADDRESS_BITS) == 0,
        f"large_n * xlarge_n elements (of as few as {min(bits)} bits) must be a multiple of "
        f"2^{_ADDRESS_BITS} bytes, so that the offset wraps to 0",
        large,
        xlarge,
        fields["data_types"],
    )


def _check_enumeration(entries: Value, required_key: str, swizzles: Value) -> None:
    require(entries.value, "list at least one entry", entries)
    seen: dict[int, Value] = {}
    for entry in entries.value.values():
        entry.need(required_key)
        value = entry.need("value")
        first = seen.setdefault(value.value, value)
        require(first is value, f"two entries have the value {value.value}", value, first)
        for name in entry.get("swizzles", []):
            if name.value not in swizzles.value:
                require(False, unknown("swizzle", name.value, swizzles.value), name, swizzles)
