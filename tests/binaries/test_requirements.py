"""--require, --kernels and --max-stack."""

import re
import sys

import pytest
from support.compilers import gencode, nvcc, run
from support.facts import GENERATED

import archgen

pytestmark = pytest.mark.compiler

STACKS = """
namespace acme {
template <int N> __global__ void gather(int* data) {
  int local[N];
  for (int i = 0; i < N; ++i) local[i] = data[i];
  *data = local[data[N] % N];
}
template __global__ void gather<64>(int*);
template __global__ void gather<256>(int*);
}
extern "C" __global__ void plain(int* data) { *data = 1; }
"""


@pytest.fixture
def library(built):
    """One of its files was built for Hopper alone."""
    hopper = built("S90a", kernel="hopper_gemm")
    run("g++", "-shared", built("S80 S90 P90"), hopper, "-o", "libacme.so")
    return "libacme.so"


def test_one_files_narrower_list_does_not_hide(cli, library):
    gpus = cli("inspect", library, "--json").json()[0]["gpus"]
    assert [(gpus[x]["runs"], gpus[x]["missing"]) for x in ("sm_86", "sm_90", "sm_120")] == [
        ("native", ["hopper_gemm"]),
        ("native", []),
        ("jit", ["hopper_gemm"]),
    ]
    assert re.search(r"sm_86 +natively +sm_80 +1 kernel +A10", cli("inspect", library).out)


def test_a_kernel_that_is_only_ptx_counts(built):
    run("g++", "-shared", built("S80"), built("P90", kernel="late"), "-o", "libacme.so")
    gpus = archgen.inspect("libacme.so").binaries[0].gpus
    assert [gpus[x].missing for x in ("sm_80", "sm_90")] == [("late",), ("scale",)]


def test_require_says_what_to_add(cli, library):
    cli("inspect", library, "--require", "H100")
    said = cli("inspect", library, "--require", "T4;A100", status=1).err
    assert "sm_75 gets no image; add 7.5 (-gencode=arch=compute_75,code=sm_75)" in said
    assert "sm_80 lacks hopper_gemm; add 8.0" in said
    cli("inspect", library, "--require", "A100;12.0", "--allow-missing", "hopper_*")
    assert "disputed" in cli("inspect", library, "--require", "8.7", status=1).err


def test_our_probe_needs_no_excuse_of_its_own(cli, write, built):
    source = """#include "loaded_target.h"
    __global__ void hopper_gemm() {}
    bool runs_here() { return archgen::has_image(); }"""
    run(nvcc(), "-c", gencode("90a"), f"-I{GENERATED}", write("hopper.cu", source))
    run("ar", "rc", "both.a", built("S80 S90"), "hopper.o")
    for path in ("hopper.o", "both.a"):
        cli("inspect", path, "--require=A100", "--allow-missing=hopper_*")
        cli("inspect", path, "--require=A100", "--allow-missing=other", status=1)
    assert archgen.inspect("both.a").binaries[0].gpus["sm_80"].missing == ("hopper_gemm",)


def test_require_native_asks_the_driver(cli, library, write, monkeypatch):
    write("bin/nvidia-smi", "#!/bin/sh\necho 7.5\n", executable=True)
    monkeypatch.setenv("PATH", str(write("bin/none", "").parent), prepend=":")
    assert "sm_75 gets no image" in cli("inspect", library, "--require=native", status=1).err


def test_kernels_have_the_figures_that_ptxas_reports(cli, write):
    log = run(nvcc(), gencode("90"), "-Xptxas=-v", "-c", write("stacks.cu", STACKS))
    pattern = r"(?s)properties for (\S+)\s+(\d+) bytes stack.*?Used (\d+) reg"
    expected = {name: (int(a), int(b)) for name, a, b in re.findall(pattern, log)}
    kernels = cli("inspect", "stacks.o", "--kernels", "--json").json()[0]["kernels"]
    assert {x["symbol"]: (x["stack"], x["registers"]) for x in kernels} == expected
    assert [x["name"] for x in kernels] == ["acme::gather<256>", "acme::gather<64>", "plain"]


def test_resident_blocks(cli, built):
    result = cli("inspect", built("S80 S90 S100f S120"), "--threads=512", "--json")
    blocks = {x["target"]: x["blocks_per_sm"] for x in result.json()[0]["kernels"]}
    assert blocks == {"sm_80": 4, "sm_90": 4, "sm_100f": 4, "sm_120": 3}


def test_max_stack(cli, built):
    path = built("S90", text=STACKS)
    cli("inspect", path, "--max-stack=1KiB")
    said = cli("inspect", path, "--max-stack=256", status=1).err
    assert "in acme::gather<256> on sm_90 (1,024);" in said
    cli("inspect", path, "--max-stack=0", "--kernels=plain")
    assert archgen.inspect(path, max_stack=0, kernels="gather").failures


def test_a_stack_that_was_not_seen_does_not_pass(cli, built):
    assert "no stack was checked" in cli("inspect", built("P90"), "--max-stack=0", status=1).err


def test_long_lists_are_cut(cli, built):
    path = built("S90", text="".join(f"__global__ void k{n}() {{}}\n" for n in range(30)))
    assert cli("inspect", path, "--kernels").out.endswith("and 10 more; --all shows them\n")
    assert cli("inspect", path, "--kernels", "--all").out.count("sm_90") == 30


def test_a_terminal_sees_progress(cli, built, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "binary 2/2" in cli("inspect", built("S80"), built("S90")).err


def test_repeated_options_add_up(cli, built):
    said = cli("inspect", built("S90a"), "--require=A100", "--require=H100", status=1).err
    assert "sm_80 gets no image" in said
    path = built("S90", text=STACKS)
    cli("inspect", path, "--max-stack=0", "--kernels=gather", "--kernels=plain", status=1)
    assert len(archgen.inspect(path, kernels=["gather<64>", "plain"]).binaries[0].kernels) == 2


def test_each_glob_must_match_a_kernel(cli, built):
    globs = ("--kernels=scael", "--kernels=scale")
    assert "matches scael" in cli("inspect", built("S90"), *globs).err
    assert "matches scael" in cli("inspect", built("S90"), *globs, "--max-stack=0", status=1).err


def test_a_kernel_with_only_ptx_beside_others_has_no_known_stack(cli, built):
    late = built("P90", kernel="late")
    run("g++", "-shared", built("S80"), late, "-o", "libacme.so")
    for files in (["libacme.so"], [built("S80"), late]):
        said = cli("inspect", *files, "--max-stack=1KiB", status=1).err
        assert "no stack was checked in late," in said
        cli("inspect", *files, "--max-stack=1KiB", "--kernels=scale")


@pytest.mark.parametrize("gate", ["--require=9.0", "--max-stack=1KiB"])
def test_a_member_with_only_lto_code_does_not_hide(cli, built, gate):
    lto = built("", "-dc", "-gencode=arch=compute_90,code=lto_90", kernel="late")
    run("ar", "rc", "acme.a", lto, built("S90"))
    assert "lto_90" in cli("inspect", "acme.a", gate, status=1).err


@pytest.mark.parametrize(
    ("cuda", "gpu", "driver", "status"),
    [
        ("13.5", "12.0", "13.5", 0),
        ("13.5", "12.0", "13.4", 1),
        ("13.5", "A100", "13.0", 0),  # it has a cubin
        ("12.9", "12.0", "12.8", 1),
        ("12.9", "12.0", "12.9", 0),
        ("12.9", "12.0", "13", 0),
    ],
)
def test_ptx_that_is_too_new_for_the_driver(cli, built, cuda, gpu, driver, status):
    path = built("S80 P80", cuda=cuda)
    said = cli("inspect", path, "--require", gpu, "--driver", driver, status=status).err
    assert (f"needs a driver for CUDA {cuda}, not {driver}; add 12.0" in said) == bool(status)
    assert len(archgen.inspect(path, require=gpu, driver=driver).failures) == status


def test_the_driver_is_checked_for_each_kernel(cli, built):
    units = [built("S90"), built("P80", kernel="old", cuda="12.9"), built("P80", kernel="late")]
    run("g++", "-shared", *units, "-o", "libacme.so")
    command = ("inspect", "libacme.so", "--require=H100", "--driver=13.0")
    assert "sm_90 gets late from compute_80," in cli(*command, status=1).err
    cli(*command, "--allow-missing=late")


def test_what_the_driver_check_cannot_tell(cli, built, write):
    path = built("S90 P90")
    assert "needs --require" in cli("inspect", path, "--driver=13.0", status=2).err
    command = ("inspect", "--require=H100", "--driver")
    assert "CUDA Version" in cli(*command, "580.65", path, status=2).err
    assert "needs a driver for 13.0 or later" in cli(*command, "12.4", path).err
    future = write("k.ptx", ".version 19.0\n.target sm_80\n.entry k() { ret; }\n")
    assert "PTX 19.0 is newer than any" in cli(*command, "13.5", future, status=1).err


HUNGRY = """
__global__ void hungry(float* x) {
  float kept[100];
#pragma unroll
  for (int i = 0; i < 100; ++i) kept[i] = ((volatile float*)x)[i];
#pragma unroll
  for (int i = 0; i < 100; ++i) ((volatile float*)x)[i] = kept[99 - i];
}
__global__ void lean() {}
"""


def test_a_block_must_fit_on_a_required_gpu(cli, built):
    path = built("S80 P80", text=HUNGRY)
    command = ("inspect", path, "--require=8.6", "--threads=1024")
    said = cli(*command, status=1).err
    assert "on sm_86, no block of 1024 threads fits for hungry;" in said
    cli(*command, "--kernels=lean")
    assert "no block was checked" in cli(*command, "--kernels=laen", status=1).err
    cli("inspect", path, "--require=8.6", "--threads=256")
    cli("inspect", path, "--threads=1024")
    said = cli("inspect", path, "--require=H100", "--threads=1024").err
    assert "whether a block fits on sm_90 is not known for hungry, lean" in said


@pytest.mark.parametrize("images", ["S80", "S80 P80"])
def test_no_target_is_advised_that_the_toolkit_lacks(cli, built, images):
    said = cli("inspect", built(images), "--require=V100", status=1).err
    assert "CUDA 13.5 has no such target, so serve it from a build with CUDA 9.0 to 12.9" in said
    assert "gencode" not in said


@pytest.mark.parametrize("images", ["S80 P80", "S61"])
def test_an_older_toolkit_has_the_older_target(cli, built, images):
    path = built(images, cuda="12.9")
    assert "add 7.0 (-gencode" in cli("inspect", path, "--require=V100", status=1).err


def test_excusing_every_kernel_is_said(cli, built):
    said = cli("inspect", built("S90"), "--require=A100", "--allow-missing=*").err
    assert "sm_80 gets no image, but --allow-missing excuses every kernel" in said
