"""Random tunings, and the answers that plain Python and a literal table of GPUs give for them."""

from itertools import product
from typing import NamedTuple

KEYS = {"mask": ["none", "causal", "local"], "shift": [-3, 0, 8], "wide": [False, True]}
SIZES = ["rows", "heads"]
CALLS = [dict(zip(KEYS, values, strict=True)) for values in product(*KEYS.values())]


class Card(NamedTuple):
    name: str
    sms: int
    cc: int
    image: str
    features: set
    shared_memory: int


# The first two are the stand-in's, in its order.
CARDS = [
    Card("NVIDIA H100", 132, 90, "sm_90a", {"cp_async", "tma", "wgmma"}, 232448),
    Card("NVIDIA A10", 72, 86, "sm_80", {"cp_async"}, 101376),
    Card("NVIDIA H20", 78, 90, "sm_90", {"cp_async", "tma"}, 232448),
    Card("NVIDIA H100 PCIe", 114, 90, "sm_90a", {"cp_async", "tma", "wgmma"}, 232448),
    Card("NVIDIA A100-SXM4-80GB", 108, 80, "sm_80", {"cp_async"}, 166912),
    Card("Tesla T4", 40, 75, "sm_75", set(), 65536),
]
DEVICES = {
    "H100": {0, 3},
    "h100 pcie": {3},
    "H20": {2},
    "A10": {1},
    "A100 SXM4": {4},
    "NVIDIA": {0, 1, 2, 3, 4},
    "H10": set(),
}
GPUS = {"sm_90": {90}, "sm_80+": {80, 86, 90}, "sm_75-sm_80": {75, 80}, "Ampere": {80, 86}}
FUNCTIONS = {
    "ceil_div": lambda a, b: -(-a // b),
    "round_up": lambda a, b: -(-a // b) * b,
    "warp_size": 32,
}

# None of these falls as `rows` grows, and `scale` and `offset` may be negative.
GROWING = [
    "rows * 4",
    "(rows - 7) // 3 * 12 + 36",
    "-((5 - rows) // 4) * 16 + 16",
    "(9 - rows) // -2 * 8 + 40",
    "max(0, round_up(rows + offset, 32) * 4)",
    "max(ceil_div(rows - 100, 7) * 64, offset % 97)",
    "min(rows, 30000) * (2 if mask == none else 6)",
    "rows * (scale % 5) + (rows // 3 if wide else 0)",
    "(rows // 8 * 8 + rows % 8) * warps",
    "rows * 2 + (8 - rows * 2 % 8) % 8",
    "rows * 8 if rows < 9000 else rows * 16",
]


def number(rng, names, depth):
    """An expression of a whole number."""
    if depth == 0:
        return rng.choice([*names, str(rng.randint(-9, 9))])
    a, b = number(rng, names, depth - 1), number(rng, names, rng.randrange(depth))
    divisor = rng.choice(["3", "-4", "7", "-1", "warps", "-warps"])
    return rng.choice(
        [
            f"({a} {rng.choice('+-*')} {b})",
            f"({a} {rng.choice(['//', '%'])} {divisor})",
            f"{rng.choice(['ceil_div', 'round_up'])}({a}, {divisor})",
            f"{rng.choice(['min', 'max'])}({a}, {b})",
            f"({a} if {condition(rng, names)} else {b})",
            f"(-({a}))",
        ]
    )


def condition(rng, names):
    tests = [
        "mask == none",
        "mask != 'causal'",
        "mask in (none, local)",
        "not wide",
        "cached",
        f"{rng.choice(names)} {rng.choice(['<', '<=', '>', '=='])} {rng.randint(-4, 4)}",
        f"-3 < {rng.choice(names)} <= 4",
    ]
    return f" {rng.choice(['and', 'or'])} ".join(rng.sample(tests, rng.randint(1, 2)))


def span(rng, ends):
    least, most = sorted(rng.sample(ends, 2))
    return rng.choice([{"min": least}, {"max": most}, {"min": least, "max": most}])


def choice(rng):
    conditions = {key: rng.sample(values, rng.randint(1, 2)) for key, values in KEYS.items()} | {
        "needs": rng.choice(["cp_async", "tma", "wgmma"]),
        "gpus": rng.choice(list(GPUS)),
        "device": rng.sample(list(DEVICES), rng.randint(1, 2)),
        "sms": span(rng, [40, 72, 78, 113, 114, 132]),
        "rows": span(rng, [1, 100, 4096, 9000]),
        "heads": span(rng, [1, 8, 32]),
    }
    when = dict(rng.sample(list(conditions.items()), rng.randint(0, 3)))
    if "needs" in when:
        when.pop("gpus", None)  # the two might contradict each other
    optional = {"skew": rng.randint(-20, 20), "cached": rng.random() < 0.7}
    values = dict(rng.sample(list(optional.items()), rng.randint(0, 2)))
    return {"when": when, "warps": rng.choice([1, 2, 4, 8]), **values}


def tuning(rng):
    names = ["shift", "skew", "warps"]
    fixed = f"({number(rng, [*names, 'scale'], 2)}) % 61 * 1024"
    row = rng.choice([*["({}) + ({})".format(*rng.sample(GROWING, 2))] * 4, "rows * rows // 1024"])
    return {
        "keys": KEYS,
        "sizes": SIZES,
        "defaults": {"skew": rng.randint(-5, 5), "cached": True},
        "derived": {"scale": number(rng, names, 3), "offset": number(rng, [*names, "scale"], 2)},
        "threads": "warps * warp_size",
        "shared_memory": fixed if rng.random() < 0.2 else f"{row} if cached else {fixed}",
        "choices": [choice(rng) for _ in range(rng.randint(3, 11))],
    }


def measured(rng):
    """Tables for some of the cards. Each row has values of its own, but for the last."""
    tables = {}
    for at, card in enumerate(rng.sample(CARDS[:5], rng.randint(2, 3))):
        rows = [choice(rng) | {"skew": 10 * at + row} for row in range(rng.randint(0, 4))]
        for row in rows:
            row["when"].pop("gpus", None)
            row["when"].setdefault("rows", span(rng, [1, 100, 4096, 9000]))
        if rows:
            rows.append(rows[0] | {"when": rows[0]["when"] | {"rows": span(rng, [50, 5000, 7000])}})
        tables[card.name] = {"gpu": f"sm_{card.cc}", "choices": rows}
    return tables


def is_within(value, ends):
    return ends.get("min", 0) <= value <= ends.get("max", value)


def holds(name, wanted, card, call):
    if name == "needs":
        return wanted in card.features
    if name == "gpus":
        return card.cc in GPUS[wanted]
    if name == "device":
        return any(CARDS.index(card) in DEVICES[each] for each in wanted)
    if name == "sms":
        return is_within(card.sms, wanted)
    return call[name] in wanted if name in KEYS else is_within(call[name], wanted)


def answer(table, tables, card, call):
    """The index, shared memory, scale and offset of the call's choice; None if it has none."""
    by_hand = first_that_suits(table, enumerate(table["choices"]), card, call)
    names = [name for name, each in tables.items() if each["gpu"] == f"sm_{card.cc}"]
    is_special = by_hand and {"device", "sms"} & table["choices"][by_hand[0]]["when"].keys()
    if not names or (is_special and card.name not in names):
        return by_hand
    name = card.name if card.name in names else names[0]
    earlier = list(tables)[: list(tables).index(name)]
    first = len(table["choices"]) + sum(len(tables[each]["choices"]) for each in earlier)
    rows = tables[name]["choices"]
    indices = [*range(first, first + len(rows) - 1), first]
    return first_that_suits(table, zip(indices, rows, strict=False), card, call) or by_hand


def first_that_suits(table, choices, card, call):
    for index, each in choices:
        if all(holds(name, wanted, card, call) for name, wanted in each["when"].items()):
            known = FUNCTIONS | {x: x for x in KEYS["mask"]} | table["defaults"] | each | call
            for name, text in (table["derived"] | {"bytes": table["shared_memory"]}).items():
                known[name] = eval(text, known)
            if known["bytes"] <= card.shared_memory:
                return index, known["bytes"], known["scale"], known["offset"]
    return None
