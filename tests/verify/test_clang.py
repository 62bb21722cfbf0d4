"""verify and add, for AMD."""

import json

import pytest
from support.compilers import clang, run
from support.facts import AMD, GENERIC


@pytest.fixture
def only(cli):
    """Writes an overlay that keeps the named targets alone, so that a run is short."""

    def overlay(*targets, **entries):
        listed = (each["target"] for each in cli("list", "--amd", "--json").json())
        others = {x: None for x in (*listed, *GENERIC) if x not in (*targets, *entries)}
        return json.dumps({"amd": {"architectures": others | entries}})

    return overlay


@pytest.mark.compiler
@pytest.mark.slow
def test_every_fact_on_every_target_agrees(cli):
    listed = cli("list", "--amd", "--json").json()
    in_clang = run(clang(), "--target=amdgcn", "--print-supported-cpus").split()
    checked = {each["target"] for each in listed}.intersection(in_clang)
    features = {name for each in listed for name in each["features"]}
    assert checked >= set(AMD)
    assert len(features) >= 26

    said = cli("verify", "--clang", clang()).out
    agreeing = (len(checked) + len(GENERIC)) * (8 + len(features))  # clang shows eight limits
    assert f"{agreeing} agree, 0 wrong, {len(listed) - len(checked)} not checked" in said
    assert "not checked, since clang does not state them: simds_per_sm" in said
    assert "ptxas" not in said


@pytest.mark.compiler
@pytest.mark.parametrize("target", ["gfx908", "gfx950", "gfx1100", "gfx1201", "gfx1250"])
def test_a_wrong_value_of_each_fact_is_caught(cli, write, only, target):
    listed = cli("list", "--amd", "--json").json()
    features = {name for each in listed for name in each["features"]}
    right = cli("show", target, "--json").json()
    wrong = {
        "warp_size": 96 - right["warp_size"],
        "max_shared_memory_per_block": right["max_shared_memory_per_block"] - 1,
        "max_waves_per_simd": right["max_waves_per_simd"] + 1,
        "target_features": [] if right["target_features"] else ["xnack"],
        "registers_per_sm": right["registers_per_sm"] * 2,
        "register_unit": right["register_unit"] + 4,
        "max_registers_per_thread": right["max_registers_per_thread"] - 1,
        "sgpr_steps": [*right["sgpr_steps"], 104],
    }
    planted = only(**{target: wrong | {"features": sorted(features - set(right["features"]))}})
    said = cli("verify", "--clang", clang(), "--data", write("wrong.yaml", planted), status=1).out
    assert [x for x in (*wrong, *features) if f"MISMATCH {target}.{x}:" not in said] == []
    assert " 0 agree" in said


@pytest.mark.compiler
def test_what_clang_cannot_show_is_not_checked(cli, write, only):
    own = """
amd:
  architectures:
    gfx9990: {like: gfx1201}
    gfx942: {features: [told, later, mistyped, by_hand]}
  features:
    told: {summary: Hearsay}
    later: {hip: x = __builtin_amdgcn_tomorrow(x);}
    mistyped: {hip: x = (;}
    by_hand: {hip: 'asm volatile("v_mov_b64 v[0:1], 0");'}
"""
    data = [
        "--data",
        write("few.yaml", only("gfx942", "gfx1201")),
        "--data",
        write("own.yaml", own),
    ]
    said = " ".join(cli("verify", "--clang", clang(), *data, status=1).out.split())
    assert "(this clang lacks the target): limits and features on gfx9990" in said
    assert 'no "hip" to probe it with): told on' in said
    assert "no such builtin): later on" in said
    assert 'MISMATCH gfx942.mistyped: its "hip" is wrong' in said
    assert "by_hand" not in said


@pytest.mark.compiler
def test_an_overlay_that_knows_nothing_of_registers_or_generic_targets(cli, write, only):
    entry = {
        "warp_size": 64,
        "max_shared_memory_per_block": 65536,
        "max_waves_per_simd": 10,
        "simds_per_sm": 4,
        "cus_per_sm": 1,
        "barriers_per_sm": 16,
        "registers_per_sm": 65536,
        "shared_memory_per_sm": 65536,
        "target_features": ["xnack"],
        "features": ["global_load_lds", "own"],
    }
    overlay = json.loads(only("gfx9-generic", gfx90c=entry))
    overlay["amd"]["features"] = {"own": {"hip": "__builtin_amdgcn_s_sleep(1);"}}
    data = ["--data", write("old.yaml", json.dumps(overlay))]
    said = " ".join(cli("verify", "--clang", clang(), *data).out.split())
    assert "register_unit, max_registers_per_thread, sgpr_steps on gfx90c" in said
    assert "own on gfx9-generic" in said
    assert "assumed; not measured" in cli("show", "gfx90c", *data).out


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("exit 0", "lists no AMD targets"),
        ("echo clang version 22; echo gfx942", "made no code and gave no reason"),
        ("exec sleep 60", "timed out"),
    ],
)
def test_a_broken_clang_proves_nothing(cli, write, script, message):
    program = write("clang", f"#!/bin/sh\n{script}\n", executable=True)
    assert message in cli("verify", "--clang", program, "--timeout=1", status=2).err


@pytest.mark.compiler
@pytest.mark.parametrize(
    "before",
    [
        "amd:\n  architectures:\n    gfx950: null  # kept\n",
        "amd: {architectures: {gfx950: null}}  # kept\n",
    ],
)
def test_add_finds_a_removed_target_again(cli, write, before):
    path = write("gpus.yaml", before)
    cli("add", "gfx950", "--like=gfx942", "--clang", clang(), "--write", path)
    found, shipped = (cli("show", "gfx950", "--json", *x).json() for x in (["--data", path], []))
    assert found["max_shared_memory_per_block"] == int(AMD["gfx950"]["lds_per_block"])
    assert found["features"] == shipped["features"]
    assert "# kept" in path.read_text()


@pytest.mark.compiler
@pytest.mark.parametrize(
    "before",
    ["", "macros: {A: 1}\n", "{macros: {A: 1}}", "amd:\n    features: {own: {summary: Ours}}\n"],
)
def test_add_writes_into_any_overlay(cli, write, only, before):
    path, few = write("gpus.yaml", before), ("--data", write("few.yaml", only("gfx1030")))
    cli("add", "gfx90c", "--like=gfx1030", "--clang", clang(), *few, "--write", path)
    found = cli("show", "gfx90c", "--json", *few, "--data", path).json()
    assert (found["warp_size"], found["target_features"]) == (64, ["xnack"])
    assert (found["registers_per_sm"], found["register_unit"]) == (65536, 4)
    assert found["sources"]["barriers_per_sm"] == "inherited from gfx1030; not measured"


@pytest.mark.compiler
def test_add_refuses(cli):
    for target, message in (("gfx942", "already"), ("gfx9990", "does not know")):
        assert message in cli("add", target, "--like=gfx90a", "--clang", clang(), status=2).err
    assert "pass --clang" in cli("add", "gfx9990", "--like=gfx90a", status=2).err
