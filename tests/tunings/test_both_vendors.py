"""One table for both vendors: under clang with HIP's headers, and against a stand-in runtime."""

import random
import re
import shlex
from pathlib import Path

import pytest
import yaml
from support.compilers import gencode, hip_clang, hip_headers, lld, run, strict_nvcc
from support.marks import slow
from support.two_units import SOURCES

import archgen

OVERLAY = SOURCES / "both_vendors.yaml"
# For each target, the matrix instructions of the choices that it can be given.
INSTRUCTIONS = {
    "gfx90a": {"v_mfma_f32_16x16x16f16"},
    "gfx942": {"v_mfma_f32_16x16x16_f16"},  # the FP8 choice needs more shared memory
    "gfx950": {"v_mfma_f32_16x16x32_fp8_fp8"},
    "gfx906": set(),
    "gfx1100": {"v_wmma_f32_16x16x16_f16"},
    "gfx1201": {"v_wmma_f32_16x16x16_f16"},
    "gfx9-4-generic": {"v_mfma_f32_16x16x16_f16"},
    "gfx12-generic": {"v_wmma_f32_16x16x16_f16"},
}


@pytest.fixture
def rendered(cli):
    assert "warning" not in cli("render", "--out=gpu", "--data", OVERLAY).err


def hip_compiler(*targets):
    return [*hip_clang(*targets), *hip_headers(), "-std=c++17", "-O1", "-I.", f"-I{SOURCES}"]


def hip_build(source, *targets, options=()):
    """The commands that make `program`. It links no runtime, as the source brings a stand-in."""
    lld()
    compiling = [*hip_compiler(*targets), *options, "-c", source, "-o", "program.o"]
    return [compiling, ["g++", "program.o", "-o", "program"]]


def built(source, *targets, options=()):
    for command in hip_build(source, *targets, options=options):
        assert run(*command) == ""
    return "./program"


@pytest.mark.compiler
def test_each_target_has_its_own_instructions_and_its_own_probe(rendered):
    bounds = set()
    for target, expected in INSTRUCTIONS.items():
        command = [*hip_compiler(target), "--cuda-device-only", "-S", "-o-"]
        code = run(*command, SOURCES / "both_vendors.cu")
        assert "warning" not in code
        assert set(re.findall(r"\bv_(?:mfma|wmma)\w+", code)) == expected, target
        bounds |= set(re.findall(r"max_flat_workgroup_size: (\d+)\s+\.name: +\S+image_probe", code))
    assert len(bounds) == len(INSTRUCTIONS)


@pytest.mark.compiler
@pytest.mark.parametrize("version", ["13.5", *slow("12.9")])
def test_the_same_source_compiles_under_nvcc(rendered, version):
    command = [*strict_nvcc(version), "-std=c++17", "-I.", gencode("80"), gencode("90a"), "-c"]
    assert run(*command, SOURCES / "both_vendors.cu") == ""


@pytest.mark.compiler
def test_spirv_has_both_wave_sizes_and_no_features(rendered, write):
    source = """#include "gpu/tunings/product.h"
    template <class Choice> __attribute__((global)) void kernel(int* out) {
      if constexpr (Choice::compiled_here) *out = 1000 * Choice::index + Choice::lanes;
    }
    void go() {
      archgen::dispatch<archgen::tunings::product<32>>({1}, [](auto choice) {
        archgen::launch(choice, kernel<decltype(choice)>, 1, nullptr, nullptr);
      });
    }"""
    command = [*hip_compiler("amdgcnspirv"), "--cuda-device-only", "-S", "-emit-llvm", "-o-"]
    code = run(*command, write("a.hip", source))
    assert set(re.findall(r"store i32 (\d{4}),", code)) == {"5032", "5064", "6032", "6064"}


@pytest.mark.compiler
def test_each_device_of_one_process_gets_its_choice(rendered):
    targets = ("gfx942", "gfx9-4-generic", "gfx1100", "gfx12-generic", "gfx90c")
    options = ["-Wno-#pragma-messages"]  # the database lacks gfx90c
    assert run(built(SOURCES / "several_amd_gpus.cu", *targets, options=options)) == 2 * (
        "gfx942: wave 64, choice 2 with 256, choice 2 with 256, gfx942 mfma, 1 run\n"
        "gfx1100: wave 32, choice 4 with 64, choice 4 with 64, gfx1100, 1 run\n"
        "gfx950: wave 64, choice 2 with 256, choice 2 with 256, gfx9-4-generic mfma, 2 run\n"
        "gfx1201: wave 32, choice 5 with 32, choice 3 with 256, gfx12-generic, 2 run\n"
        "gfx908: wave 64, no image, no choice of product, depth 16, rows 1: no kernel image for "
        "AMD Instinct MI100 (gfx908): add gfx908 to this file's architecture list\n"
        "gfx1209: wave 32, choice 5 with 32, choice 3 with 256, gfx12-generic, 2 run\n"
        "gfx90c: wave 64, choice 6 with 128, choice 6 with 128, gfx90c, 1 run\n"
    )


@pytest.mark.compiler
def test_code_that_is_built_for_wide_waves_gets_them(cli, rendered):
    program = built(SOURCES / "several_amd_gpus.cu", "gfx1100", options=["-mwavefrontsize64"])
    lines = run(program).splitlines()
    assert lines[1] == "gfx1100: wave 64, choice 4 with 128, choice 4 with 128, gfx1100, 1 run"
    assert lines[3].startswith("gfx1201: wave 32, no image, no choice")
    assert (
        "<choice 4 of product<16> in wide waves, Any>" in cli("inspect", program, "--kernels").out
    )


@pytest.mark.compiler
def test_the_warp_size_may_be_asked_in_the_host_pass_alone(rendered, write):
    source = """#include "gpu/device.h"
    #ifndef __HIP_DEVICE_COMPILE__
    #  include "stand_in_hip.h"
    int main() { return current = 1, archgen::runtime_warp_size() - 64; }
    #endif"""
    run(built(write("a.hip", source), "gfx1100", options=["-mwavefrontsize64"]))


# ---- Random tables, against plain Python ----

# The stand-in's first four devices: the image, its features, the wave and the shared memory.
CARDS = {
    "gfx942": ("gfx942", {"mfma", "mfma_fp8", "sdot4"}, 64, 65536),
    "gfx1100": ("gfx1100", {"wmma"}, 32, 65536),
    "gfx950": ("gfx9-4-generic", {"mfma", "sdot4"}, 64, 163840),
    "gfx1201": ("gfx12-generic", {"wmma"}, 32, 65536),
}
GPUS = {
    "CDNA3": {"gfx942"},
    "gfx90a-gfx950": {"gfx942", "gfx950"},
    "gfx1200+": {"gfx1201"},
    "gfx11-generic": {"gfx1100"},
    "sm_80+": set(),
}
PROGRAM = """#include <iostream>
#include "gpu/tunings.h"
#include "stand_in_hip.h"

template <class Choice>
__attribute__((global)) void ARCHGEN_LAUNCH_BOUNDS(Choice::threads) kernel() {
  if constexpr (Choice::compiled_here) {
    __attribute__((shared)) volatile int body;
    body = body + 1;
  }
}

template <template <class...> class Keys>
void answer(int depth, int rows) {
  const bool found = archgen::try_dispatch(Keys<int>{depth}, {rows}, [](auto choice) {
    archgen::launch(choice, kernel<decltype(choice)>, 1, nullptr);
    if (!launched.has_body) std::abort();
    std::cout << choice.index << " " << launched.threads << " " << launched.shared;
  });
  std::cout << (found ? "\\n" : "none\\n");
}

int main() {
  void (*const answers[])(int, int) = {ANSWERS};
  for (int table, depth, rows; std::cin >> table >> current >> depth >> rows;) {
    answers[table](depth, rows);
  }
}
"""


def random_choice(rng):
    conditions = {
        "needs": rng.choice(["mfma", "mfma_fp8", "wmma", "sdot4", "cp_async"]),
        "gpus": rng.sample(list(GPUS), 2),
        "depth": rng.choice([1, 2]),
        "rows": {rng.choice(["min", "max"]): rng.choice([100, 400])},
    }
    when = dict(rng.sample(list(conditions.items()), rng.randint(0, 2)))
    if "needs" in when:
        when.pop("gpus", None)
    return {"when": when, "warps": rng.choice([1, 4, 16]), "tile": rng.choice([0, 1, 2, 3])}


def expected_answer(table, gpu, depth, rows):
    _, features, wave, most = CARDS[gpu]
    for index, choice in enumerate(table["choices"]):
        when = choice["when"]
        known = choice | {"warp_size": wave, "depth": depth, "rows": rows}
        threads, shared = (eval(table[name], known) for name in ("threads", "shared_memory"))
        if (
            ("needs" not in when or when["needs"] in features)
            and ("gpus" not in when or any(gpu in GPUS[each] for each in when["gpus"]))
            and when.get("depth", depth) == depth
            and when.get("rows", {}).get("min", 0) <= rows <= when.get("rows", {}).get("max", rows)
            and shared <= most
        ):
            return index, threads, shared
    return None


@pytest.mark.compiler
@pytest.mark.parametrize("seed", [0, *slow(1, 2)])
def test_random_tables(cli, write, seed):
    rng = random.Random(seed)
    tables = {
        f"t{at}": {
            "keys": {"depth": [1, 2]},
            "sizes": ["rows"],
            "threads": rng.choice(["warps * warp_size", "warps * 64"]),
            "shared_memory": rng.choice(["tile * rows * warp_size", "tile * depth * rows * 32"]),
            "choices": [random_choice(rng) for _ in range(rng.randint(3, 8))],
        }
        for at in range(6)
    }
    write("gpus.yaml", yaml.safe_dump({"tunings": tables}, sort_keys=False))
    cli("render", "--out=gpu", "--data=gpus.yaml")
    database, images = archgen.load("gpus.yaml"), [image for image, *_ in CARDS.values()]
    listed = cli("tunings", "--data=gpus.yaml", "--targets", ";".join(images), "--json").json()

    lines, printed, assertions = [], [], ['#include "gpu/tunings.h"', "using namespace archgen;"]
    for record in (each for each in listed if each["gpu"] in CARDS):
        name, gpu, depth = record["tuning"], record["gpu"], record["keys"]["depth"]
        for rows in (9000 if x is None else x for x in record["sizes"]["rows"].values()):
            expected = expected_answer(tables[name], gpu, depth, rows)
            assert (record["image"], record["choice"]) == (CARDS[gpu][0], expected and expected[0])
            call = {"keys": {"depth": depth}, "sizes": {"rows": rows}, "database": database}
            found = archgen.choose(name, gpu, image=record["image"], **call)
            assert expected == (
                found and (found["index"], found["threads"], found["shared_memory"])
            )
            image = f"AmdTarget::{record['image'].replace('-', '_')}"
            index = (
                f"choice_index<tunings::{name}<{depth}>>(amd_arch(0x{gpu[3:]}), {image}, {rows})"
            )
            assertions.append(f"static_assert({index} == {expected[0] if expected else -1});")
            lines.append(f"{name[1:]} {list(CARDS).index(gpu)} {depth} {rows}")
            printed.append(" ".join(map(str, expected or ["none"])))
    assert len(set(printed)) > 20
    run("g++", "-std=c++17", "-fsyntax-only", write("indices.cpp", "\n".join(assertions)))
    answers = ", ".join(f"answer<archgen::tunings::{name}_keys>" for name in tables)
    program = built(write("a.hip", PROGRAM.replace("ANSWERS", answers)), *images)
    assert run(program, input="\n".join(lines)).splitlines() == printed


# ---- archgen tune ----

BENCH = """#include <cstdio>
#include "gpu/tunings/work.h"
#include "stand_in_hip.h"

template <class Choice>
__attribute__((global)) void ARCHGEN_LAUNCH_BOUNDS(Choice::threads) kernel() {
  if constexpr (Choice::compiled_here) static_assert(Choice::tile != 7, "no such tile");
}

int main() {
  current = DEVICE;
  for (int m : {1, 16, 256, 4096}) {
    for (int repeat = 0; repeat < 4; ++repeat) {
      archgen::dispatch<archgen::tunings::work>({m}, [&](auto choice) {
        archgen::launch(choice, kernel<decltype(choice)>, 1, nullptr);
        clock_microseconds += (m + choice.tile - 1) / choice.tile * (100.0 + choice.tile);
        if (repeat == 0) std::printf("%d ", choice.tile);
      });
    }
  }
}
"""
WORK = """tunings:
  work:
    sizes: [m]
    threads: 4 * warp_size
    choices: [{tile: 64}]
    search:
      - {tile: [7, 16]}
      - {when: {gpus: [sm_80+, gfx90a-gfx950, RDNA3]}, tile: 256}
      - {when: {needs: wgmma}, tile: 4096}
    constraint: threads == 256
"""


@pytest.mark.compiler
@pytest.mark.parametrize(
    ("device", "name", "gpu", "image", "options"),
    [
        (0, "AMD Instinct MI300X", "gfx942", "gfx9-4-generic", []),
        pytest.param(
            *(1, "AMD Radeon RX 7900 XTX", "gfx1100", "gfx1100", ["-mwavefrontsize64"]),
            marks=pytest.mark.slow,
        ),
    ],
)
def test_tune_under_hip(cli, write, device, name, gpu, image, options):
    write("archgen.toml", 'data = ["gpus.yaml", "tuned/*.yaml"]\n[[output]]\ndir = "gpu"\n')
    write("gpus.yaml", WORK)
    commands = hip_build(write("a.hip", BENCH), image, options=[f"-DDEVICE={device}", *options])
    build = " && ".join(shlex.join(map(str, command)) for command in commands)
    files = ["--write=tuned/amd.yaml", "--timings=times.csv"]
    said = cli("tune", "work", "--build", build, *files, "--", "./program").err
    assert re.search("left out.*tile 7.*static assertion failed", said)

    table = yaml.safe_load(Path("tuned/amd.yaml").read_text())["measured"]["work"][name]
    assert table["gpu"] == gpu
    assert re.fullmatch(rf"HIP \d+\.\d+, image {image}; 3 candidates at 4 sizes", table["notes"])
    assert [each["tile"] for each in table["choices"]] == [16, 256]
    assert table["choices"][1]["when"]["gpus"][0] == "gfx90a-gfx950"
    assert "warning" not in cli("check").err
    assert run("sh", "-c", f"{build} && ./program") == "16 16 256 256 "
    if not options:
        fitted = yaml.safe_load(cli("tune", "work", "--from=times.csv").out)
        assert fitted["measured"]["work"][name]["choices"] == table["choices"]


# ---- Python and the command ----


def test_choose():
    def chosen(gpu, **more):
        call = {"keys": {"depth": 32}, "sizes": {"rows": 1}, "database": archgen.load(OVERLAY)}
        found = archgen.choose("product", gpu, **call, **more)
        return found and (found["index"], found["threads"], found["half"])

    assert chosen("MI355X") == (1, 512, 32)
    assert chosen("gfx942:sramecc+:xnack-") == (2, 256, 32)
    assert chosen("gfx950", image="gfx9-4-generic") == (2, 256, 32)
    assert chosen("gfx942", image="amdgcnspirv") == (6, 128, 32)
    assert chosen("gfx1300") == (5, 32, 16)
    assert chosen("gfx942", image="gfx90a") is None
    assert chosen("H100") == (0, 128, 16)
    for gpu, image, message in [
        ("gfx942", "sm_90", "is NVIDIA's"),
        ("sm_90", "gfx942", "is AMD's"),
        ("gfx11-generic", None, "several GPUs"),
        ("gfx94", None, "did you mean"),
    ]:
        with pytest.raises(archgen.ArchgenError, match=message):
            chosen(gpu, image=image)


def test_one_check_for_both_vendors(cli):
    def check(targets, required, status):
        arguments = ["--data", OVERLAY, "--targets", targets, "--require", required]
        return cli("tunings", *arguments, status=status).err

    assert "on 3 GPUs" in check("8.0;gfx942;gfx11-generic", "A100 MI300X RX 7900 XTX", 0)
    assert "gfx950 gets no image; add gfx950" in check("8.0;gfx942", "A100;MI355X", 1)
    assert "gfx942 gets no image" in check("8.0", "gfx942", 1)
    assert "gfx90a:xnack+ gets no image" in check("gfx90a:xnack-", "gfx90a:xnack+", 1)


def declared(write, *choices, threads="64", more=""):
    listed = "".join(f"\n      - {each}" for each in choices)
    return write("t.yaml", f"tunings:\n  t:\n    threads: {threads}\n{more}    choices:{listed}\n")


def test_keys_that_only_one_vendor_has_fail_the_other(cli, write):
    choices = ["{when: {depth: 1}, tile: 1}", "{when: {depth: 2, needs: cp_async}, tile: 2}"]
    path = declared(write, *choices, more="    keys: {depth: [1, 2]}\n")
    said = cli("tunings", "--data", path, "--targets=gfx942", "--require=gfx942", status=1).err
    assert "t (depth 2): no choice for gfx942" in said


@pytest.mark.parametrize(
    ("when", "message"),
    [
        ("{gpus: CDNA2+}", "as in gfx90a-gfx950"),
        ("{gpus: gfx950-gfx90a}", "put the older first"),
        ("{gpus: 'gfx90a:xnack-'}", "cannot test a target feature"),
        ("{gpus: amdgcnspirv}", "name a GPU"),
        ("{gpus: RDNA3, needs: mfma}", "none of its gpus has mfma"),
        ("{gpus: sm_90, needs: mfma}", "two vendors"),
        ("{gpus: gfx942}, shared_memory: 70000", "on gfx942, 70,000 bytes of shared memory"),
    ],
)
def test_a_wrong_choice_is_named_by_its_line(cli, write, when, message):
    path = declared(write, f"{{when: {when}, tile: 1}}")
    said = cli("render", "--out=gpu", "--data", path, status=2).err
    assert "t.yaml:5:" in said and message in said


def test_a_table_is_measured_on_one_gpu(cli, write):
    tuning = declared(write, "{tile: 1}")
    table = write("m.yaml", "measured: {t: {Card: {gpu: gfx11-generic, choices: [{tile: 1}]}}}")
    said = cli("render", "--out=gpu", "--data", tuning, "--data", table, status=2).err
    assert "m.yaml:1:" in said and "several GPUs" in said


def test_an_expression_that_is_right_for_narrow_waves_alone(cli, write):
    """It is no fault in a tuning for NVIDIA. In one that names AMD, it draws a warning."""
    threads = "32 // warp_size * 128"
    path = declared(write, "{tile: 1}", threads=threads)
    assert "warning" not in cli("render", "--out=gpu", "--data", path).err
    said = cli("tunings", "--data", path, "--targets=gfx942", "--require=gfx942", status=1).err
    assert "with waves of 64" in said and "threads comes to 0" in said
    path = declared(write, "{when: {needs: wmma}, tile: 2}", "{tile: 1}", threads=threads)
    assert "choice 1 is skipped with waves of 64" in cli("render", "--out=b", "--data", path).err


def test_a_choice_that_only_amd_takes_is_not_called_hidden(cli, write):
    path = declared(write, "{when: {gpus: sm_50+}, tile: 2}", "{tile: 1}")
    assert "warning" not in cli("render", "--out=gpu", "--data", path).err
    path = declared(write, "{when: {needs: mfma}, tile: 2}", "{when: {needs: mfma_fp8}, tile: 1}")
    assert "choice 1 is never taken" in cli("render", "--out=gpu", "--data", path).err


@pytest.mark.compiler
def test_without_amd_the_same_table_serves_nvidia(cli, write):
    write("archgen.toml", f'data = ["{OVERLAY}"]\n[[output]]\ndir = "gpu"\namd = false\n')
    cli("render")
    texts = "".join(path.read_text() for path in Path("gpu").rglob("*.*"))
    assert not re.search("gfx|Amd|amd_|kWide|hipLaunch|WITH AMD", texts)
    command = [*strict_nvcc("13.5"), "-std=c++17", "-I.", gencode("90a"), "-c"]
    source = (SOURCES / "both_vendors.cu").read_text().replace("::mfma)", "::tma)")
    assert run(*command, write("a.cu", source)) == ""
