"""What the headers' macros come to on each target: by pcpp, held against g++ and literal tables."""

import re

import pytest
from support.compilers import attempt, defines, run
from support.facts import (
    FEATURES,
    GENERATED,
    PRESETS,
    SM_130,
    TARGETS,
    features_of,
    limit,
    macros_of,
    number,
    toolkit_macros,
    version,
)
from support.preprocessors import assert_values

pytestmark = pytest.mark.compiler

LIMITS = {
    "max_threads_per_sm": 1024,
    "max_blocks_per_sm": 16,
    "registers_per_sm": 65536,
    "shared_memory_per_sm": 65536,
    "max_shared_memory_per_block": 49152,
}
HAS = {f"ARCHGEN_HAS_{name.upper()}": name for name in FEATURES}
FAMILIES = {1000: (100, 103, 107), 1030: (103, 107), 1010: (101,), 1100: (110,), 1200: (120, 121)}


def expected_for(target):
    arch, variant = number(target) * 10, target[-1] if target[-1] in "af" else ""
    return {
        "ARCHGEN_ARCH": arch,
        "ARCHGEN_ARCH_KNOWN": 1,
        "ARCHGEN_WARP_SIZE": 32,
        **{f"ARCHGEN_{name.upper()}": limit(target, name) for name in LIMITS},
        **{macro: name in features_of(target) for macro, name in HAS.items()},
        **{f"ARCHGEN_HAS({name.upper()})": name in features_of(target) for name in FEATURES},
        **{f"ARCHGEN_ARCH_SPECIFIC({n})": variant == "a" and n == arch for n in {900, 1000, arch}},
        **{
            f"ARCHGEN_IN_FAMILY({family})": bool(variant) and number(target) in members
            for family, members in (FAMILIES | {900: ()}).items()
        },
    }


@pytest.mark.parametrize("target", TARGETS)
def test_every_target_as_nvcc_defines_it(target):
    cuda = toolkit_macros(TARGETS[target]["last_toolkit"] or "13.5")
    assert_values(GENERATED / "arch.h", macros_of(target) | cuda, expected_for(target))


@pytest.mark.parametrize("target", [name for name in TARGETS if name.endswith("a")])
@pytest.mark.parametrize("marker", ["_FEAT_", "_SPECIFIC_"])
def test_an_a_target_with_only_one_of_its_markers(target, marker):
    macros = {name: value for name, value in macros_of(target).items() if marker not in name}
    assert_values(GENERATED / "arch.h", macros | {"CUDA_VERSION": 13050}, expected_for(target))


@pytest.mark.parametrize(
    ("target", "cuda"),
    [("sm_89", "11.8"), ("sm_89", "12.1"), ("sm_90a", "12.2"), ("sm_101a", "12.8")],
)
def test_features_wait_for_their_toolkit(target, cuda):
    first = {name: version(row["first_toolkit"]) for name, row in FEATURES.items()}
    first |= {"cvt_fp8": (12, 1)} if target == "sm_89" else {}
    expected = {
        macro: name in features_of(target) and first[name] <= version(cuda)
        for macro, name in HAS.items()
    }
    assert_values(GENERATED / "arch.h", macros_of(target) | toolkit_macros(cuda), expected)


@pytest.mark.parametrize("arch", [0, 1990], ids=["host", "unknown"])
def test_the_host_pass_and_an_unknown_architecture(arch):
    expected = {
        "ARCHGEN_ARCH": arch,
        "ARCHGEN_ARCH_KNOWN": 0,
        "ARCHGEN_ARCH_SPECIFIC(0)": 0,
        "ARCHGEN_IN_FAMILY(1000)": 0,
        **{f"ARCHGEN_{name.upper()}": smallest for name, smallest in LIMITS.items()},
        **{macro: bool(arch) and name in features_of("sm_121") for macro, name in HAS.items()},
    }
    assert_values(GENERATED / "arch.h", {"__CUDA_ARCH__": arch} if arch else {}, expected)


@pytest.mark.parametrize("preset", ["default", "vllm"])
@pytest.mark.parametrize(("mode", "status"), [("warn", 0), ("error", 1), ("ignore", 0)])
def test_unknown_arch_modes(cli, write, project, preset, mode, status):
    write("archgen.toml", f'[[output]]\ndir = "o"\npreset = "{preset}"\nunknown_arch = "{mode}"')
    cli("render")
    header = project / "o" / ("arch.h" if preset == "default" else "launch_bounds_utils.h")
    text = re.sub(r"#include <.*", "", header.read_text())
    for arch, is_unknown in (
        (["-D__CUDA_ARCH__=1990"], True),
        (["-D__CUDA_ARCH__=900"], False),
        ([], False),
    ):
        result = attempt("g++", "-E", "-x", "c++", *arch, "-", input=text)
        assert result.returncode == (status if is_unknown else 0)
        assert ("archgen add" in result.stdout) == (is_unknown and mode != "ignore")


BOUNDS = [
    ("sm_110", 512, 4, 3),
    ("sm_120", 512, 4, 3),
    ("sm_120", 32, 32, 24),
    ("sm_107", 256, 8, 4),
    ("sm_88", 512, 4, 3),
    ("sm_90", 680, 4, 2),
    ("sm_75", 330, 4, 2),
    ("sm_86", 32, 32, 16),
    ("sm_90", 0, 4, 1),
    ("sm_90", -64, 4, 1),
    ("sm_75", 4096, 4, 1),
    ("sm_90", 32, 0, 1),
]


@pytest.mark.parametrize(("target", "threads", "cap", "blocks"), BOUNDS)
@pytest.mark.parametrize(
    ("prefix", "header"),
    [("ARCHGEN", GENERATED / "launch_bounds.h"), ("VLLM", PRESETS / "vllm/launch_bounds_utils.h")],
)
def test_blocks_per_sm(prefix, header, target, threads, cap, blocks):
    macros = macros_of(target) | ({} if cap == 4 else {f"{prefix}_LAUNCH_BLOCKS_CAP": cap})
    assert_values(header, macros, {f"{prefix}_BLOCKS_PER_SM({threads} + 0)": blocks})


@pytest.mark.parametrize(
    ("macros", "threads"),
    [
        ({}, 2048),
        ({"__CUDA_ARCH__": 1990}, 2048),
        ({"__CUDA_ARCH__": 900, "VLLM_MAX_THREADS_PER_SM": 768}, 768),
        *(
            (macros_of(name), limit(name, "max_threads_per_sm"))
            for name in TARGETS
            if name[-1].isdigit()
        ),
    ],
)
def test_vllm_names(macros, threads):
    expected = {
        "VLLM_MAX_THREADS_PER_SM": threads,
        "VLLM_BLOCKS_DIV(100)": threads // 100,
        "VLLM_BLOCKS_PER_SM(512)": threads // 512,
        "VLLM_CLAMP_BLOCKS_PER_SM(VLLM_BLOCKS_DIV(0))": 1,
        "VLLM_CLAMP_BLOCKS_PER_SM(3)": 3,
        "VLLM_CLAMP_BLOCKS_PER_SM(9)": 4,
    }
    assert_values(PRESETS / "vllm/launch_bounds_utils.h", macros, expected)


def test_users_macros(cli, write, project):
    overlay = """
macros: {TILE: 64, SUM: 1 + 2, FLAG: true, TEXT: '"a // b"', TYPE: unsigned int}
architectures: {sm_90: {macros: {TILE: 128, ONLY: 0}}}
"""
    cli("render", "--out", ".", "--prefix", "P", "--data", write("gpus.yaml", overlay))
    everywhere = {"P_SUM * 2": 6, "P_FLAG": 1}
    for macros, tile in (({}, 64), (macros_of("sm_80"), 64), (macros_of("sm_90a"), 128)):
        expected = everywhere | {"P_TILE": tile, "defined(P_ONLY)": tile == 128}
        assert_values(project / "arch.h", macros, expected)
    text = (project / "arch.h").read_text()
    assert '#define P_TEXT "a // b"\n' in text
    assert "#define P_TYPE unsigned int\n" in text


def test_a_new_architecture_reaches_the_macros_of_every_preset(cli, write, project):
    for preset in ("default", "vllm", "cutlass", "cutlass-4.9"):
        cli("render", "--out", preset, "--preset", preset, "--data", write("gpus.yaml", SM_130))
    plain = {"__CUDA_ARCH__": 1300} | toolkit_macros("14.0")
    family = plain | {"__CUDA_ARCH_FAMILY_SPECIFIC__": 1300}
    specific = family | {"__CUDA_ARCH_SPECIFIC__": 1300}
    for macros, suffixes in ((plain, {""}), (family, {"", "F"}), (specific, {"", "F", "A"})):
        is_f, is_a = "F" in suffixes, "A" in suffixes
        expected = {
            "ARCHGEN_ARCH_KNOWN": 1,
            "ARCHGEN_TILE_M": 192,
            "ARCHGEN_MAX_BLOCKS_PER_SM": 20,
            "ARCHGEN_SHARED_MEMORY_PER_SM": 102400,
            "ARCHGEN_BLOCKS_PER_SM(640)": 2,
            "ARCHGEN_HAS_TMA": 1,
            "ARCHGEN_HAS_SETMAXNREG": is_f,
            "ARCHGEN_IN_FAMILY(1300)": is_f,
            "ARCHGEN_HAS_TCGEN05": is_a,
        }
        assert_values(project / "default/launch_bounds.h", macros, expected)
        assert_values(project / "vllm/launch_bounds_utils.h", macros, {"VLLM_BLOCKS_DIV(1)": 1280})
        for preset in ("cutlass", "cutlass-4.9"):
            write("cutlass/platform/platform.h", "")
            flags = [*defines(macros), "-DCUTLASS_USE_CUDA_STD_CMATH=0", "-I."]
            dump = run("g++", "-E", "-dM", "-x", "c++", *flags, f"{preset}/cutlass/arch/config.h")
            enabled = set(re.findall(r"define CUTLASS_ARCH_MMA_SM130(\w?)_ENABLED", dump))
            assert enabled == suffixes
    assert_values(project / "default/arch.h", {"__CUDA_ARCH__": 500}, {"ARCHGEN_ARCH_KNOWN": 0})


def test_a_projects_own_helper_macros_are_kept():
    own = {"ARCHGEN_UNUSED(x)": "1", "ARCHGEN_ASSUME(x)": "2"}
    text = '#include "macros.h"\nstatic_assert(ARCHGEN_UNUSED(0) + ARCHGEN_ASSUME(0) == 3, "");'
    command = ["g++", "-fsyntax-only", "-Werror", f"-I{GENERATED}", *defines(own), "-xc++", "-"]
    assert run(*command, input=text) == ""
