"""The headers under HIP, against clang and tests/data/amd.csv."""

import re

import pytest
from support.compilers import (
    attempt,
    gencode,
    hip_clang,
    hip_headers,
    host_program,
    run,
    strict_nvcc,
    tool,
)
from support.facts import (
    AMD,
    CUDA_SOURCES,
    FEATURES,
    GENERATED,
    GENERIC,
    amd_features_of,
    macros_of,
)
from support.preprocessors import assert_values

pytestmark = pytest.mark.compiler

ARCH_H = GENERATED / "arch.h"
HOST_PASS = {"__HIP__": 1, "__HIPCC__": 1, "__AMDGCN__": 1}
MODES = [
    *((target, "") for target in AMD),
    *((x, o) for x in ("gfx1030", "gfx1100", "gfx1201") for o in ("-mwavefrontsize64", "-mcumode")),
]


def device_pass(target):
    return HOST_PASS | {"__HIP_DEVICE_COMPILE__": 1, f"__{target}__": 1}


def assembly(target, text, *options, folder=GENERATED):
    command = [*hip_clang(target), "--cuda-device-only", "-O1", "-S", f"-I{folder}", *options]
    includes = '#include "launch_bounds.h"\n#include "macros.h"\n'
    return run(*filter(None, command), "-o-", "-", input=includes + text)


def numbers(pattern, text):
    return list(map(int, re.findall(pattern, text)))


@pytest.mark.parametrize("target", AMD)
def test_each_device_pass(target):
    row = AMD[target]
    wave, waves = int(row["wave_size"]), int(row["max_waves_per_simd"])
    expected = {
        "ARCHGEN_AMD": 1,
        "ARCHGEN_ARCH": 0,
        "ARCHGEN_ARCH_KNOWN": 1,
        "ARCHGEN_WARP_SIZE": wave,
        "ARCHGEN_MAX_WARP_SIZE": 64,
        "ARCHGEN_MAX_SHARED_MEMORY_PER_BLOCK": row["lds_per_block"],
        "ARCHGEN_MAX_THREADS_PER_SM": 4 * waves * wave,
        **{f"ARCHGEN_HAS_{name.upper()}": has for name, has in amd_features_of(target).items()},
        **{f"ARCHGEN_HAS({name.upper()})": has for name, has in amd_features_of(target).items()},
        **{f"ARCHGEN_HAS_{name.upper()}": 0 for name in FEATURES},
    }
    # ggml's HIP build defines __CUDA_ARCH__ itself.
    assert_values(ARCH_H, device_pass(target) | {"__CUDA_ARCH__": 1300}, expected)


@pytest.mark.parametrize("target", [*GENERIC, "gfx908", "gfx950", "gfx1012", "gfx1250"])
def test_macros_and_has_agree_with_the_builtins(target):
    """A generic target has a builtin if clang's front end says so; `verify` tries the back end."""
    builtins = {
        "sdot4": "sdot4",
        "mfma": "mfma_f32_16x16x16f16",
        "mfma_fp8": "mfma_f32_16x16x32_fp8_fp8",
        "wmma": "wmma_f32_16x16x16_f16_w32",
        "cvt_pk_fp8": "cvt_pk_fp8_f32",
    }
    enumerator = "AmdTarget::" + target.replace("-", "_")
    smallest = AMD[GENERIC.get(target, [target])[0]]
    text = '#include "target_features.h"\nusing namespace archgen;\n' + "".join(
        f"static_assert({ours} == __has_builtin(__builtin_amdgcn_{builtin}));\n"
        for name, builtin in builtins.items()
        for ours in (f"ARCHGEN_HAS({name.upper()})", f"has({enumerator}, Feature::{name})")
    )
    text += f"""
    static_assert(ARCHGEN_ARCH_KNOWN && ARCHGEN_WARP_SIZE == {smallest["wave_size"]});
    static_assert(ARCHGEN_MAX_SHARED_MEMORY_PER_BLOCK == {smallest["lds_per_block"]});
    static_assert(!has(AmdTarget::gfx942, Feature::wgmma) && !has({{90}}, Feature::mfma));
    """
    assert "warning" not in assembly(target, text)


@pytest.mark.parametrize("use", ["int size = ARCHGEN_WARP_SIZE;", "#if ARCHGEN_WARP_SIZE\n#endif"])
def test_spirv_has_no_warp_size(use):
    command = [
        *hip_clang("amdgcnspirv"),
        "--cuda-device-only",
        "-fsyntax-only",
        f"-I{GENERATED}",
        "-",
    ]
    start = """#include "launch_bounds.h"
    __attribute__((global)) void ARCHGEN_LAUNCH_BOUNDS(256, 2) kernel() {}
    static_assert(ARCHGEN_AMD && ARCHGEN_MAX_WARP_SIZE == 64 && !ARCHGEN_HAS(MFMA));
    """
    said = "amdgcnspirv has no compile-time warp size"
    assert f"warning: archgen: {said}" in run(*command, input=start)
    assert f"error: {said}" in attempt(*command, input=start + use).stdout


def test_the_other_passes():
    nothing = {"ARCHGEN_AMD": 0, "ARCHGEN_HAS_MFMA": 0, "ARCHGEN_HAS_WMMA": 0}
    in_host = {"ARCHGEN_MAX_WARP_SIZE": 64, "ARCHGEN_MAX_SHARED_MEMORY_PER_BLOCK": 65536}
    assert_values(ARCH_H, HOST_PASS, nothing | in_host)
    assert_values(ARCH_H, {}, nothing | {"ARCHGEN_MAX_WARP_SIZE": 32})
    on_nvidia = {"__HIPCC__": 1, "__HIP_PLATFORM_NVIDIA__": 1, "__HIP_DEVICE_COMPILE__": 1}
    as_cuda = {"ARCHGEN_MAX_WARP_SIZE": 32, "ARCHGEN_ARCH": 900, "ARCHGEN_HAS_TMA": 1}
    assert_values(ARCH_H, on_nvidia | macros_of("sm_90"), nothing | as_cuda)


@pytest.mark.parametrize(("target", "option"), MODES)
def test_limits_and_bounds_agree_with_the_back_end(target, option):
    """Each kernel's occupancy is limited by one thing, and the macros must predict it."""
    shapes = [(t, b) for t in (32, 64, 96, 128, 256, 640, 1024) for b in (1, 3, 1000)]
    text = """
    #define EXACTLY(n) __attribute__((global, amdgpu_flat_work_group_size(n, n))) void
    constexpr int kWave = ARCHGEN_WARP_SIZE;
    EXACTLY(4 * kWave) by_registers() { asm volatile("" ::: "v191"); }
    EXACTLY(4 * kWave) by_shared(int i) { __attribute__((shared)) volatile char s[32768]; s[i]=1; }
    EXACTLY(2 * kWave) by_barriers() {}
    EXACTLY(kWave) by_waves() {}
    __attribute__((device, used)) int facts[] = {
        kWave, ARCHGEN_REGISTERS_PER_SM / kWave, ARCHGEN_SHARED_MEMORY_PER_SM,
        ARCHGEN_BLOCKS_PER_SM(2 * kWave), ARCHGEN_BLOCKS_PER_SM(kWave)};
    """
    text += "".join(
        f"ARCHGEN_GLOBAL void ARCHGEN_LAUNCH_BOUNDS({t}, {b}) k{t}_{b}() {{}}\n" for t, b in shapes
    )
    options = (option, "-DARCHGEN_LAUNCH_BLOCKS_CAP=1000")
    code = assembly(target, text, *options)
    wave, registers, shared, pairs, singles = numbers(r"\.long\s+(\d+)", code.split("facts:")[1])[
        :5
    ]
    simds = 2 if option == "-mcumode" else 4
    assert set(numbers(r"\.wavefront_size: +(\d+)", code)) == {wave}
    assert numbers(r"; Occupancy: (\d+)", code)[:4] == [
        registers // simds // 192,
        shared // 32768 * 4 // simds,
        pairs * 2 // simds,
        singles // simds,
    ]

    ir = assembly(target, text, *options, "-emit-llvm")
    for threads, blocks in shapes:
        group = re.search(rf"k{threads}_{blocks}v\(\).*?(#\d+)", ir)[1]
        attributes = re.search(rf"attributes {group} = .*", ir)[0]
        waves = -(-threads // wave)
        resident = min(blocks, singles if waves == 1 else min(pairs, singles // waves))
        assert f'"amdgpu-flat-work-group-size"="1,{threads}"' in attributes
        assert f'"amdgpu-waves-per-eu"="{-(-resident * waves // simds)}"' in attributes


@pytest.mark.parametrize("target", ["gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1201"])
def test_bounds_with_one_argument_suit_any_static_shared_memory(target):
    sizes = (1, 20, 33, 64)
    text = "".join(
        f"ARCHGEN_GLOBAL void ARCHGEN_LAUNCH_BOUNDS(256) k{kib}(int i) {{"
        f" __attribute__((shared)) volatile char tile[{kib * 1024}]; tile[i] = 1; }}\n"
        for kib in sizes
    )
    code = assembly(target, text)
    assert "warning" not in code
    assert numbers(r"\.max_flat_workgroup_size: (\d+)", code) == [256] * len(sizes)


@pytest.mark.parametrize("target", ["gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201"])
def test_one_source_compiles_against_hips_headers(target):
    command = [*hip_clang(target), *hip_headers(), f"-I{GENERATED}", "-O2", "-S", "-o-"]
    code = run(*command, "--cuda-device-only", CUDA_SOURCES / "reduce.cu")
    shuffles = {"64": 6, "32": 5}[AMD[target]["wave_size"]]
    assert code.count("ds_bpermute_b32") == shuffles
    assert ".max_flat_workgroup_size: 256" in code
    assert "hipDeviceGetAttribute" in run(*command, "--cuda-host-only", CUDA_SOURCES / "reduce.cu")


def test_the_same_source_compiles_for_nvidia():
    command = [*strict_nvcc("13.5"), gencode("80"), gencode("120"), f"-I{GENERATED}", "-c"]
    assert run(*command, CUDA_SOURCES / "reduce.cu") == ""


def test_the_warp_size_comes_from_the_runtime(project):
    hip_headers()
    source = CUDA_SOURCES / "stand_in_hip.cpp"
    assert " 0 failures" in run(
        host_program(project, source, f"-I{GENERATED}", "-D__HIP_PLATFORM_AMD__")
    )


@pytest.mark.parametrize("order", [1, -1], ids=["hip first", "ours first"])
def test_hip_calls_are_checked_on_nvidias_platform(write, project, order):
    """Debian's HIP headers compile only against those of CUDA 11."""
    hip_headers()
    write("stubs/cuda_profiler_api.h", "cudaError_t cudaProfilerStart(), cudaProfilerStop();")
    includes = ["#include <hip/hip_runtime.h>\n", '#include "device.h"\n'][::order]
    source = """
extern "C" {
cudaError_t cudaMalloc(void**, size_t size) { return size ? cudaSuccess : cudaErrorInvalidValue; }
const char* cudaGetErrorString(cudaError_t) { return "stand-in failure"; }
}
int main() try {
  void* memory;
  ARCHGEN_CUDA_CHECK(cudaMalloc(&memory, 1));
  ARCHGEN_CUDA_CHECK(hipMalloc(&memory, 1));
  ARCHGEN_CUDA_CHECK(hipMalloc(&memory, 0));
} catch (const std::runtime_error& error) {
  std::puts(error.what());
}"""
    folders = ["stubs", tool("runtime-11.8"), tool("crt-11.8")]
    flags = ["-D__HIP_PLATFORM_NVIDIA__", f"-I{GENERATED}", *(f"-isystem{x}" for x in folders)]
    program = host_program(project, "".join(includes) + source, *flags)
    assert run(program) == "HIP error: stand-in failure in hipMalloc(&memory, 0)\n"


@pytest.mark.parametrize(
    ("header", "amd"),
    [("tensor_map.h", "true"), ("loaded_target.h", "false"), ("tunings.h", "false")],
)
def test_what_is_nvidias_alone_stops_with_one_message(cli, write, header, amd):
    write("t.yaml", "tunings: {t: {threads: 32, choices: [{tile: 1}]}}")
    write("archgen.toml", f'data = ["t.yaml"]\n[[output]]\ndir = "gpu"\namd = {amd}')
    cli("render")
    source = write("a.hip", f'#include "gpu/{header}"')
    said = attempt(*hip_clang("gfx942"), "--cuda-device-only", "-fsyntax-only", source).stdout
    assert re.findall(r"error: (.*)", said) == [
        f'"archgen: {header} is for NVIDIA\'s GPUs; do not include it under HIP."'
    ]


@pytest.mark.parametrize(
    ("choice", "status", "messages"), [("warn", 0, 1), ("error", 1, 1), ("ignore", 0, 0)]
)
def test_an_unknown_target(cli, write, choice, status, messages):
    write("archgen.toml", f'[[output]]\ndir = "gpu"\nunknown_arch = "{choice}"')
    cli("render")
    text = '#include "gpu/arch.h"\nstatic_assert(ARCHGEN_WARP_SIZE == 64 && !ARCHGEN_ARCH_KNOWN);'
    result = attempt(*hip_clang("gfx90c"), "--cuda-device-only", "-fsyntax-only", "-", input=text)
    said = re.findall(r"(?:warning|error): (.*)", result.stdout)
    assert (result.returncode, len(said)) == (status, messages)
    assert all("unknown GPU architecture" in each for each in said)


@pytest.mark.parametrize(("setting", "overlay"), [("amd = false", ""), ("", "amd: null")])
def test_a_project_can_leave_amd_out(cli, write, project, setting, overlay):
    write("gpus.yaml", overlay)
    write("archgen.toml", f'data = ["gpus.yaml"]\n[[output]]\ndir = "gpu"\n{setting}')
    cli("render")
    assert not re.search("gfx|MFMA", "".join(x.read_text() for x in project.glob("gpu/*")))
    assert_values(
        project / "gpu/arch.h", macros_of("sm_90"), {"ARCHGEN_HAS_TMA": 1, "ARCHGEN_AMD": 0}
    )
    run(*strict_nvcc("13.5"), "-Igpu", "-c", CUDA_SOURCES / "reduce.cu")
    said = attempt(*hip_clang("gfx942"), "-fsyntax-only", "-", input='#include "gpu/arch.h"').stdout
    assert "rendered without AMD's targets" in said


def test_an_architecture_is_added_by_yaml_alone(cli, write, project):
    overlay = """
macros: {TILE: 16}
amd:
  architectures:
    gfx1300: {name: Example, like: gfx1201, warp_size: 32, max_shared_memory_per_block: 256 KiB,
              features: [wmma], macros: {TILE: 48}}
"""
    cli("render", "--out=gpu", "--data", write("gpus.yaml", overlay))
    expected = {"ARCH_KNOWN": 1, "HAS_WMMA": 1, "HAS_SUDOT4": 0, "TILE": 48}
    expected |= dict.fromkeys(["MAX_SHARED_MEMORY_PER_BLOCK", "SHARED_MEMORY_PER_SM"], 262144)
    header = project / "gpu/arch.h"
    assert_values(header, device_pass("gfx1300"), {f"ARCHGEN_{k}": v for k, v in expected.items()})
    assert_values(header, device_pass("gfx942"), {"ARCHGEN_TILE": 16})


def test_an_older_overlays_names_win(cli, write, project):
    overlay = "macros: {AMD: 7, MAX_WARP_SIZE: 8, HAS_MFMA: 9}\nfeatures: {wmma: {since: sm_70}}"
    cli("render", "--out=gpu", "--data", write("old.yaml", overlay))
    own = {"ARCHGEN_AMD": 7, "ARCHGEN_MAX_WARP_SIZE": 8, "ARCHGEN_HAS_MFMA": 9}
    header = project / "gpu/arch.h"
    assert_values(header, macros_of("sm_80"), own | {"ARCHGEN_HAS_WMMA": 1})
    assert_values(header, device_pass("gfx942"), own | {"ARCHGEN_WARP_SIZE": 64})
