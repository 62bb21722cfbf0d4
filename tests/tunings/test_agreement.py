"""C++, Python and the command give random tunings' answers as plain Python works them out."""

import random
from pathlib import Path

import pytest
import yaml
from support.compilers import CUDA, gencode, run, strict_nvcc
from support.marks import slow
from support.random_tables import CALLS, CARDS, KEYS, SIZES, answer, measured, tuning
from support.two_units import SOURCES, STAND_IN

import archgen

pytestmark = pytest.mark.compiler

TUNINGS = 4
CALLS_PER_CARD = 12

PROGRAM = """#include <cstdio>
#include <iostream>

#include "stand_in.h"
#include "tunings.h"

using namespace archgen;

template <class Mask, template <class...> class Keys>
void answer(int mask, int shift, bool wide, long long rows, long long heads) {
  const Keys<Mask, int, bool> keys{static_cast<Mask>(mask), shift, wide};
  const bool found = try_dispatch(keys, {rows, heads}, [](auto choice) {
    std::printf("%d %d %lld %lld\\n", choice.index, choice.shared_memory, 1LL * choice.scale,
                1LL * choice.offset);
  });
  if (!found) std::puts("");
}

int main() {
  const decltype(&answer<tunings::t0_mask, tunings::t0_keys>) answers[] = {ANSWERS};
  long long table, mask, shift, wide, rows, heads;
  while (std::cin >> table >> current >> mask >> shift >> wide >> rows >> heads) {
    answers[table](static_cast<int>(mask), static_cast<int>(shift), wide, rows, heads);
  }
}
"""


def calls_from_the_command(cli, rng, tables, card):
    """Calls at the ends of some listed ranges, with what the command says of each."""
    options = ["--targets", card.image + "+PTX" * (card.image == "sm_80"), "--json"]
    options += ["--data=gpus.yaml", "--device", card.name, "--sms", str(card.sms)]
    records = [x for x in cli("tunings", *options).json() if x["gpu"] == f"sm_{card.cc}"]
    for name in tables:
        listed = [x for x in records if x["tuning"] == name]
        assert {tuple(x["keys"].values()) for x in listed} == {tuple(x.values()) for x in CALLS}
        for record in rng.sample(listed, CALLS_PER_CARD):
            for end in ("min", "max"):
                sizes = {size: record["sizes"][size][end] for size in SIZES}
                shared = sizes["rows"] is not None and (record.get("shared_memory") or {}).get(end)
                endless = rng.choice([10**6, 2**31, 2**40, 2**62])
                sizes = {size: endless if x is None else x for size, x in sizes.items()}
                yield name, record["keys"] | sizes, record["choice"], shared


def from_python(database, name, card, call):
    found = archgen.choose(
        name,
        f"sm_{card.cc}",
        image=card.image,
        keys={key: call[key] for key in KEYS},
        sizes={size: call[size] for size in SIZES},
        device=card.name,
        sms=card.sms,
        database=database,
    )
    return found and tuple(found[x] for x in ("index", "shared_memory", "scale", "offset"))


def assertion(name, card, call, expected):
    keys = f"tunings::{name}_mask::{call['mask']}, {call['shift']}, {call['wide']:d}"
    image = card.image.removeprefix("sm_").replace("a", ", Variant::a")
    arguments = f"arch({card.cc}), {{{image}}}, {{{call['rows']}, {call['heads']}}}"
    found = f'choice_index<tunings::{name}<{keys}>>({arguments}, {{"{card.name}", {card.sms}}})'
    return f"static_assert({found} == {expected[0] if expected else -1});\n"


def from_dispatch(write, tables, calls):
    answers = ", ".join(f"answer<tunings::{x}_mask, tunings::{x}_keys>" for x in tables)
    flags = ["-std=c++17", gencode("sm_80"), f"-I{SOURCES}", "-Igpu", f"-L{CUDA / 'lib'}"]
    source = write("answers.cu", PROGRAM.replace("ANSWERS", answers))
    assert run(*strict_nvcc("13.5"), *flags, *STAND_IN, source) == ""
    lines = [
        f"{name[1:]} {CARDS.index(card)} {KEYS['mask'].index(call['mask'])} {call['shift']} "
        f"{call['wide']:d} {call['rows']} {call['heads']}"
        for name, card, call in calls
    ]
    printed = run("./a.out", input="\n".join(lines)).splitlines()
    return [tuple(map(int, line.split())) or None for line in printed]


@pytest.mark.parametrize("seed", [0, *slow(1, 2)])
def test_the_same_choice_and_the_same_bytes(cli, write, seed):
    rng = random.Random(seed)
    tables = {f"t{at}": tuning(rng) for at in range(TUNINGS)}
    tuned = {name: measured(rng) if at % 2 else {} for at, name in enumerate(tables)}
    write("gpus.yaml", yaml.safe_dump({"tunings": tables, "measured": tuned}, sort_keys=False))
    cli("render", "--out=gpu", "--data=gpus.yaml")
    database = archgen.load(Path("gpus.yaml"))

    assertions = ['#include "gpu/tunings.h"\nusing namespace archgen;\n']
    dispatched = []
    for card in CARDS:
        for name, call, index, shared in calls_from_the_command(cli, rng, tables, card):
            expected = answer(tables[name], tuned[name], card, call)
            assert index == (expected and expected[0]), (name, card, call)
            assert not shared or shared == expected[1], (name, card, call)
            assert from_python(database, name, card, call) == expected, (name, card, call)
            assertions.append(assertion(name, card, call, expected))
            if card in CARDS[:2]:
                dispatched.append((name, card, call))
    run("g++", "-std=c++17", "-fsyntax-only", write("indices.cpp", "".join(assertions)))
    expected = [answer(tables[name], tuned[name], *rest) for name, *rest in dispatched]
    assert from_dispatch(write, tables, dispatched) == expected
    assert len(set(expected)) > 20
