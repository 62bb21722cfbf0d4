"""The whole loop, with real nvcc and a stand-in for the runtime. bench.cu has the times."""

import csv
import os
import re
import shlex
import signal
import sys
from pathlib import Path

import pytest
import yaml
from support.compilers import CUDA, attempt, cuda_clang, gencode, nvcc, run, strict_nvcc
from support.facts import ROOT
from support.marks import slow
from support.two_units import SOURCES, STAND_IN

pytestmark = pytest.mark.compiler

HERE = Path(__file__).parent
STREAMS = """cudaPeekAtLastError cudaDriverGetVersion cudaLaunchKernel cudaEventCreate
    cudaEventDestroy cudaEventRecord cudaStreamWaitEvent cudaEventSynchronize
    cudaEventElapsedTime"""
FLAWS = """sound, crashes, hangs, faults, refused, no_grid, wrong, flaky, idle, lucky, interrupts,
    asserts, too_large, misspelt"""
TUNING = """tunings:
  work:
    sizes: [m]
    threads: 128
    defaults: {{flaw: sound}}
    choices: [{choices}]
    search: [{search}, {{when: {{gpus: sm_75}}, tile: 1, flaw: [{flaws}]}}]
"""
HEADER = Path("gpu/tunings/work.h")
SIZES = ["1", "16", "256", "4096"]
# On logarithmic scales, the two tiles' times cross at 49.
TABLE = [
    {"when": {"m": {"min": 1, "max": 49}}, "tile": 16, "flaw": "sound"},
    {"when": {"m": {"min": 50, "max": 4096}}, "tile": 256, "flaw": "sound"},
]


def compile_command(compiler, source=HERE / "bench.cu"):
    wrapping = [word for name in STREAMS.split() for word in ("-Xlinker", f"--wrap={name}")]
    options = ["-std=c++17", gencode("sm_90a"), "-I.", f"-I{SOURCES}", f"-L{CUDA / 'lib'}"]
    words = [*compiler, *options, *STAND_IN, *wrapping, source, "-o", "bench"]
    return shlex.join(map(str, words))


@pytest.fixture
def declare(write, monkeypatch):
    write("archgen.toml", 'data = ["gpus.yaml", "tuned/*.yaml"]\n[[output]]\ndir = "gpu"\n')
    write("bin/nvidia-smi", "#!/bin/sh\necho 9.0\n", executable=True)
    monkeypatch.setenv("PATH", f"{Path('bin').absolute()}:{os.environ['PATH']}")

    def write_tuning(search="{tile: [16, 256]}", choices="{tile: 64}"):
        write("gpus.yaml", TUNING.format(choices=choices, search=search, flaws=FLAWS))

    write_tuning()
    return write_tuning


def arguments(*options, build=None, program=("launch", "4", *SIZES)):
    build = f"echo >>builds; {build or compile_command([nvcc()])}"
    files = ["--write=tuned/h100.yaml", "--timings=times.csv"]
    return ["tune", "work", "--build", build, *files, *options, "--", "./bench", *program]


def table():
    return yaml.safe_load(Path("tuned/h100.yaml").read_text())["measured"]["work"]["NVIDIA H100"]


def times():
    """For each size and candidate, its measurements."""
    found = {}
    for row in csv.DictReader(Path("times.csv").read_text().splitlines()):
        key = int(row["m"]), int(row["tile"]), row["flaw"]
        found.setdefault(key, []).append(round(float(row["microseconds"]), 1))
    return found


def builds():
    return Path("builds").read_text().count("\n")


def assert_nothing_is_left(cli):
    assert not Path("tuned").exists() and not Path("times.csv").exists()
    cli("check")


@pytest.mark.parametrize("version", ["13.5", *slow("12.9")])
def test_from_a_guess_to_a_rebuilt_program(cli, declare, version):
    declare("{tile: [16, 256]}, {when: {needs: tcgen05}, tile: 4096, flaw: asserts}")
    build = compile_command(strict_nvcc(version))
    result = cli(*arguments(build=build))
    assert table()["choices"] == TABLE
    assert table()["gpu"] == "sm_90"
    assert table()["notes"] == (
        f"CUDA {version}, driver for CUDA 13.0, image sm_90a; 3 candidates at 4 sizes"
    )
    assert times()[4096, 64, "sound"] == [64 * 164] * 4
    assert times()[16, 16, "sound"] == [116] * 4
    assert re.search(r"\| 1 to 49 +\| tile 16, flaw sound +\| 116 +\| 164 +\| 1.41x", result.out)
    assert result.err.endswith("rebuild your program\n")
    assert builds() == 2

    assert run("./bench", "launch", 1, *SIZES) == "64 64 64 64 "  # by itself: the usual choice
    cli("check")
    assert not re.search("getenv|cudaEvent", "".join(map(Path.read_text, Path("gpu").rglob("*.h"))))
    assert run("sh", "-c", build) == ""
    assert run("./bench", "launch", 1, 0, 1, 49, 50, 4096, 4097) == "64 16 16 256 256 64 "

    again = yaml.safe_load(cli("tune", "work", "--from=times.csv").out)
    assert again["measured"]["work"]["NVIDIA H100"]["choices"] == TABLE


def test_candidates_that_fail_when_they_run_are_left_out(cli, declare):
    flaws = "crashes, hangs, faults, refused, no_grid, wrong, flaky"
    declare(f"{{tile: 128, flaw: [{flaws}]}}, {{tile: [16, 256]}}, {{tile: 32, flaw: lucky}}")
    err = cli(*arguments("--timeout=3")).err
    assert table()["choices"] == TABLE
    assert {flaw for _, _, flaw in times()} == {"sound", "lucky"}
    assert times()[1, 32, "lucky"] == [13.2, 132, 132, 132]
    reasons = dict(re.findall(r"left out tile 128, flaw (\w+): (.*)", err))
    assert reasons.keys() == set(flaws.split(", "))
    assert "died of signal 6" in reasons["crashes"]
    assert "hung, and was stopped after 3 s" in reasons["hangs"]
    assert "illegal memory access" in reasons["faults"]
    assert "too many resources" in reasons["refused"]
    assert "cudaLaunchKernelEx" in reasons["no_grid"]
    assert "exited with 1" in reasons["wrong"] and "exited with 1" in reasons["flaky"]


def test_candidates_that_the_errors_name_cost_one_rebuild_for_each_stage(cli, declare):
    declare("{tile: [8, 32], flaw: [asserts, too_large]}, {tile: [16, 256]}")
    err = cli(*arguments()).err
    assert table()["choices"] == TABLE
    assert len(re.findall("flaw asserts: it stops the build: error: .*no such tile", err)) == 2
    assert len(re.findall("flaw too_large: it stops the build: .*too much shared", err)) == 2
    assert builds() == 4


@pytest.mark.slow
def test_a_candidate_that_no_error_names_is_found_by_halving(cli, declare):
    declare("{tile: [16, 256]}, {tile: 8, flaw: misspelt}")
    assert "left out tile 8, flaw misspelt: it stops the build" in cli(*arguments()).err
    assert table()["choices"] == TABLE


def test_a_failing_hand_written_choice_gives_exit_code_1_and_blames_no_other(cli, declare):
    choices = "{when: {m: {min: 100}}, tile: 64}, {tile: 8, flaw: crashes}"
    declare("{tile: 16}, {when: {m: {min: 100}}, tile: 256}", choices)
    result = cli(*arguments(), status=1)
    assert re.search(r"gpus.yaml:6.*choice 1 \(tile 8, flaw crashes\) fails", result.err)
    assert "left out" not in result.err
    small, large = table()["choices"]
    assert (small["tile"], small["when"]["m"]["min"]) == (16, 1)
    assert (large["tile"], large["when"]["m"]["max"]) == (256, 4096)


def test_a_hidden_choice_is_compiled_and_one_that_the_image_lacks_is_not(cli, declare, monkeypatch):
    monkeypatch.setenv("DEVICE", "1")  # an A10 that loads sm_80's image
    declare("{when: {needs: tma}, tile: 128, flaw: idle}", "{tile: 64}, {tile: 16}")
    build = compile_command([nvcc()]).replace("_90a", "_80") + " && cp gpu/tunings/work.h built.h"
    result = cli(*arguments(build=build))
    assert {key[1:] for key in times()} == {(64, "sound"), (16, "sound")}
    assert "work on NVIDIA A10" in result.out and "image sm_80" in result.err
    check = """#include "built.h"
using namespace archgen;
static_assert(detail::Choice_<tunings::work, 1>::compiled_here);
static_assert(tunings::work::Keys_::count == 4);"""
    Path("check.cu").write_text(check)
    run(nvcc(), "-std=c++17", "-ptx", "-arch=sm_80", "-Igpu/tunings", "check.cu")


def test_work_outside_launch_is_timed_on_its_streams(cli, declare):
    declare("{tile: [16, 256]}, {tile: 128, flaw: idle}")
    err = cli(*arguments(program=["library", "4", *SIZES, "77"])).err
    assert re.search("left out tile 128, flaw idle: .* no work on the stream", err)
    assert times()[256, 256, "sound"][0] == 356

    declare()
    cli(*arguments(program=["two_streams", "4", "256"]))
    assert times()[256, 256, "sound"][0] == 2 * 356


KEYED = """tunings:
  work:
    keys: {mask: [none, causal, local], dim: [64, 128]}
    sizes: [m]
    threads: 128
    shared_memory: m * 4 if cached else 0
    choices: [{tile: 32, cached: false}]
    search: [{tile: [64, 128], cached: [false, true]}]
    constraint: tile <= dim
"""
KEYED_PROGRAM = """#include "gpu/tunings.h"
#include "stand_in_streams.h"
using namespace archgen;
using Mask = tunings::work_mask;
void run(Mask mask, int dim, int m) {
  try_dispatch(tunings::work_keys{mask, dim}, {m}, [](auto choice) {
    using Choice = decltype(choice);
    static_assert(Choice::tile <= Choice::dim);
    static_assert(Choice::mask != Mask::local || Choice::index == 0);
    measure_on(nullptr);
    queue_work(nullptr, (choice.cached ? 6400.0 : 12800.0) / choice.tile);
  });
}
int main() {
  for (int i = 0; i < 4; ++i) {
    for (int m : {1000, 100000}) run(Mask::causal, 64, m), run(Mask::none, 128, m);
  }
}
"""


def test_keys_and_shared_memory_that_grows_in_one_file(cli, write, declare):
    write("gpus.yaml", KEYED)
    write("gpu/tunings", "This file of the project's keeps every tuning in tunings.h.")
    source = write("keyed.cu", KEYED_PROGRAM)
    cli(*arguments(build=compile_command([*strict_nvcc("13.5"), f"-I{HERE}"], source), program=[]))
    rows = [(*each.pop("when").values(), *each.values()) for each in table()["choices"]]
    assert [(mask, dim, tile, cached) for mask, dim, _, tile, cached in rows] == [
        ("none", 128, 128, True),
        ("none", 128, 128, False),
        ("causal", 64, 64, True),
        ("causal", 64, 64, False),
    ]
    assert all(m["max"] <= 232448 // 4 for _, _, m, _, cached in rows if cached)


@pytest.mark.slow
def test_clang_builds_the_measuring_header_and_names_what_stops_it(cli, declare):
    declare("{tile: [16, 256]}, {tile: 8, flaw: asserts}")
    options = ["--cuda-gpu-arch=sm_90a", "-std=c++17", "-fPIC", "-I.", f"-I{SOURCES}", "-c"]
    options.append("-fcolor-diagnostics")
    compiling = shlex.join(map(str, [*cuda_clang(), *options, HERE / "bench.cu"]))
    err = cli(*arguments(build=f"{compiling} && {compile_command([nvcc()], 'bench.o')}")).err
    assert "left out tile 8, flaw asserts: it stops the build" in err
    assert (table()["choices"], builds()) == (TABLE, 3)


@pytest.fixture(scope="session")
def first_builds(tmp_path_factory):
    return tmp_path_factory.mktemp("first_builds")


@pytest.fixture
def quick_build(first_builds):
    """Compiles each header once. Only its build's name differs between runs, and is patched in."""
    script = f"""
import hashlib, re, subprocess
from pathlib import Path
header = Path("{HEADER}").read_bytes()
name = re.search(rb'strcmp.build, "(\\w+)"', header)[1]
kept = Path("{first_builds}", hashlib.sha256(header.replace(name, b"")).hexdigest())
if not kept.exists():
    subprocess.run({compile_command([nvcc()])!r}, shell=True, check=True)
    kept.write_bytes(Path("bench").read_bytes().replace(name, b"#name#of#a#build"))
Path("bench").write_bytes(kept.read_bytes().replace(b"#name#of#a#build", name))
Path("bench").chmod(0o755)
"""
    return shlex.join([sys.executable, "-c", script])


@pytest.mark.parametrize(
    ("program", "message"),
    [
        (["launch", "4"], '"./bench" never dispatches work'),
        (["capture", "4", "1"], "dispatches work only inside a stream capture"),
        (["unnamed", "4", "1"], "without naming a stream; call launch, or measure_on"),
        (["elsewhere", "4", "1"], "with no work on the stream that it names"),
        (["launch", "3", "1", "2"], "fewer than 4 times for each size"),
        (["launch", "4", "x"], "exited with 1 before it dispatched work"),
        (["fails", "4", "1"], "no input file\nthe program fails with every candidate"),
        (["two_devices", "4", "1"], "uses NVIDIA H100 and NVIDIA A10; pick one"),
        (["launch", "4", *map(str, range(1, 1002))], "more than 1,000 combinations"),
    ],
)
def test_a_program_that_cannot_be_measured(cli, declare, quick_build, program, message):
    result = cli(*arguments(build=quick_build, program=program), status=2)
    assert message in result.err and "left out" not in result.err
    assert result.out == ""
    assert_nothing_is_left(cli)


def test_sizes_with_too_few_repeats_are_named(cli, declare, quick_build):
    err = cli(*arguments(build=quick_build, program=["launch", "2", "1", "1", "300"])).err
    assert "note: (m 300): not timed, as it is dispatched fewer than 4 times" in err
    assert {m for m, _, _ in times()} == {1}


def test_a_build_that_renders_and_checks_keeps_the_candidates(cli, declare, quick_build):
    archgen = f"PYTHONPATH={shlex.quote(str(ROOT))} {shlex.quote(sys.executable)} -m archgen"
    cli(*arguments(build=f"{archgen} render && {archgen} check && {quick_build}"))
    assert table()["choices"] == TABLE


def test_no_gpu(cli, write, declare, quick_build, monkeypatch):
    write("bin/nvidia-smi", "#!/bin/sh\necho No devices were found\nexit 6\n", executable=True)
    monkeypatch.setenv("DEVICE", "-1")
    assert "no GPU found" in cli(*arguments(build=quick_build), status=2).err
    assert_nothing_is_left(cli)


def test_a_failing_build(cli, declare):
    err = cli(*arguments(build="echo no rule for bench; false"), status=2).err
    assert re.search("no rule for bench\nthe build .* fails without the candidates", err)
    assert_nothing_is_left(cli)


def test_a_binary_that_was_not_rebuilt(cli, declare, quick_build):
    only_once = f"test -e bench || {quick_build}"
    assert "was not rebuilt" in cli(*arguments(build=only_once), status=2).err
    assert "was not rebuilt" in cli(*arguments(build="true"), status=2).err
    run("sh", "-c", compile_command([nvcc()]))  # with the ordinary header
    assert "was not rebuilt" in cli(*arguments(build="true"), status=2).err
    assert_nothing_is_left(cli)


def test_rebuilds_have_a_limit(cli, declare, quick_build):
    declare(f"{{tile: {list(range(100, 200))}}}")
    build = f"! grep -q kCandidate}} {HEADER} && {quick_build}"
    assert "after 40 rebuilds" in cli(*arguments(build=build), status=2).err
    assert builds() == 1 + 40
    assert_nothing_is_left(cli)


def signalled(declare, quick_build, number):
    declare("{tile: 16}, {tile: 32, flaw: interrupts}, {tile: 256}")
    words = [each for each in arguments(build=quick_build) if each != "--timings=times.csv"]
    variables = os.environ | {"SIGNAL": str(int(number)), "PYTHONPATH": str(ROOT)}
    # A job in a shell's background inherits SIGINT as ignored.
    return attempt(
        *(sys.executable, "-m", "archgen", *words),
        env=variables,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_keeps_its_timings(cli, declare, quick_build, number):
    result = signalled(declare, quick_build, number)
    assert result.returncode == 130
    assert "rebuild your program" in result.stdout
    assert_nothing_is_left(cli)
    (kept,) = Path().glob("work-timings-*.csv")
    assert f"{kept} has the timings of 2 candidates" in result.stdout
    assert "tile: 16" in cli("tune", "work", "--from", kept).out


def test_check_fails_after_a_kill(cli, declare, quick_build):
    assert signalled(declare, quick_build, signal.SIGKILL).returncode == -signal.SIGKILL
    out = cli("check", status=1).out
    assert re.findall("(?m)^(.*): stale", out) == [str(HEADER)]
    cli("render")
    cli("check")


def test_the_header_is_restored_even_if_an_overlay_broke_meanwhile(cli, declare, quick_build):
    err = cli(*arguments(build=f"echo '[' >>gpus.yaml; {quick_build}")).err
    assert "not valid YAML" in err
    assert "getenv" not in HEADER.read_text()
    assert table()["choices"] == TABLE


def test_a_table_from_before_the_tuning_gained_a_value_is_measured_anew(
    cli, write, declare, quick_build
):
    old = "measured: {work: {NVIDIA H100: {gpu: sm_90, choices: [{size: 16}]}}}\n"
    write("tuned/h100.yaml", old)
    assert "run `archgen tune work` again" in cli("render", status=2).err
    cli(*arguments(build=quick_build))
    assert table()["choices"] == TABLE
    cli("check")
