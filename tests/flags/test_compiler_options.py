"""The user's own spelling goes to the real compiler and to archgen, and the images must agree."""

import re
import shlex

import pytest
from support.compilers import CUDA, attempt, clang, gencode, images, nvcc, planned_images, run
from support.facts import TARGETS, targets_of

import archgen

KERNEL = "__global__ void kernel() {}"
TAKEN = [
    "-arch=sm_80",
    "-arch sm_90a",
    "-arch=sm_100a",
    "--gpu-architecture=sm_100f",
    "-arch=sm_120a",
    "-arch=compute_90a",
    "-arch=compute_86",
    "-arch=lto_90",
    "-arch=sm_80 -arch=sm_90",
    "-arch=compute_80 -code=sm_80",
    "-code sm_80,sm_86 --gpu-code=compute_80 -arch compute_80",
    "-arch=compute_90a -code=sm_90a",
    "-arch=all-major -gencode arch=compute_86,code=sm_86",
    "-gencode arch=compute_80,code=sm_86",
    "-gencode code=sm_80,arch=compute_80 -arch=sm_89",
    "-gencode=arch=compute_80,code=[sm_80,sm_89,compute_80]",
    r"--generate-code arch=compute_75,code=\"sm_75,compute_75\"",
    "-gencode arch=compute_100f,code=sm_103",
    "-gencode arch=compute_100f,code=[sm_100,sm_103a,compute_100f]",
    "-gencode arch=compute_90,code=sm_90a",
    "-gencode arch=compute_90,code=lto_90",
    "-gencode arch=compute_80,code=[lto_90,sm_80]",
    "-gencode arch=compute_80,code=sm_90 -gencode arch=compute_90,code=sm_90",
]
REFUSED = [
    "-gencode arch=compute_80 -gencode arch=compute_90,code=sm_90",
    "-gencode code=sm_80",
    "-code=sm_86",
    "-arch=sm_80 -code=sm_86",
    "-gencode arch=compute_86,code=sm_80",
    "-gencode arch=compute_80,code=compute_86",
    "-gencode arch=compute_90a,code=sm_90",
    "-gencode arch=compute_100f,code=sm_120",
    "-gencode arch=compute_100f,code=sm_103 -gencode arch=compute_103,code=sm_103",
    "-arch=sm_95",
]
EACH_TOOLKIT = pytest.mark.parametrize("cuda", ["12.9", "13.5"])


def compiled_for(cuda, flags):
    """Each __CUDA_ARCH__ that the source is compiled with."""
    plan = run(nvcc(cuda), "-dryrun", "-fatbin", *flags, "-x", "cu", "/dev/null")
    return set(re.findall(r"cicc.* -arch (compute_\w+)", plan))


@pytest.mark.compiler
@EACH_TOOLKIT
@pytest.mark.parametrize("written", TAKEN)
def test_nvcc_plans_the_same_for_our_flags(cli, cuda, written):
    theirs = shlex.split(written)
    ours = cli("flags", "--cuda", cuda, written).out.split()
    assert cli("flags", "--cuda", cuda, *theirs).out.split() == ours
    expected = planned_images(cuda, *theirs)
    assert expected
    assert planned_images(cuda, *ours) == expected
    assert compiled_for(cuda, ours) == compiled_for(cuda, theirs) != set()


@pytest.mark.compiler
@EACH_TOOLKIT
@pytest.mark.parametrize("written", REFUSED)
def test_both_refuse(cli, cuda, written):
    assert planned_images(cuda, *written.split()) is None
    cli("flags", "--cuda", cuda, written, status=2)


@pytest.mark.compiler
@EACH_TOOLKIT
def test_the_binaries_have_the_images_that_were_planned(cli, write, cuda):
    written = (
        "-arch=sm_90a -gencode arch=compute_100f,code=sm_103 -gencode arch=compute_80,code=sm_86"
    )
    expected = {"S86", "P90", "S90a", "P90a", "S103f"}
    assert planned_images(cuda, *written.split()) == expected
    for flags in (written, cli("flags", "--cuda", cuda, written).out):
        run(nvcc(cuda), "-fatbin", *flags.split(), write("k.cu", KERNEL))
        assert images("k.fatbin") == expected


def built_by_clang(write, flags):
    source = write("k.cu", "__attribute__((device)) int variable = 1;")
    toolkit = ["-nocudainc", "-Wno-unknown-cuda-version", f"--cuda-path={CUDA}"]
    run(clang(), *toolkit, *flags.split(), "-c", source)
    return images("k.o")


@pytest.mark.compiler
@pytest.mark.parametrize(
    "written",
    [
        "--offload-arch=sm_80,sm_89",
        "--cuda-gpu-arch=sm_80 --cuda-gpu-arch=sm_90a --cuda-include-ptx=sm_80",
        "--offload-arch=sm_80,sm_86,sm_89 --no-offload-arch=sm_86 --cuda-include-ptx=all "
        "--no-cuda-include-ptx=sm_80",
    ],
)
def test_clang_builds_the_same_for_our_flags(cli, write, written):
    ours = cli("flags", "--cuda=13.5", "--format=clang", *written.split()).out
    assert built_by_clang(write, ours) == built_by_clang(write, written) != set()


@pytest.mark.compiler
def test_clang_takes_all_and_we_take_our_own_output(cli, write):
    result = cli("flags", "all", "--cuda=13.5", "--format=clang")
    assert "clang 22 does not accept sm_107; left out" in result.err
    plain = {"S" + name[3:] for name in targets_of("13.5") if name[-1].isdigit()}
    assert built_by_clang(write, result.out) == plain - {"S107"} | {"P120"}
    assert cli("flags", result.out, "--cuda=13.5", "--format=clang").out == result.out


# From torch/utils/cpp_extension.py of PyTorch 2.13.
PYTORCH = """3.5 3.7 5.0 5.2 5.3 6.0 6.1 6.2 7.0 7.2 7.5 8.0 8.6 8.7 8.9 9.0 9.0a 10.0 10.0a
    11.0 11.0a 10.3 10.3a 12.0 12.0a 12.1 12.1a"""


@pytest.mark.compiler
@pytest.mark.parametrize("target", TARGETS)
def test_we_say_so_exactly_where_a_tool_refuses(target):
    cuda = TARGETS[target]["last_toolkit"] or "13.5"
    torch = archgen.arch_flags(target, cuda=cuda, format="torch")
    assert bool(torch.notes) == (str(torch) not in PYTORCH.split())
    flags = archgen.arch_flags(target, cuda=cuda, format="clang")
    checking = [
        clang(),
        "-nocudainc",
        "-nocudalib",
        "--cuda-device-only",
        "-S",
        "-o-",
        "-x",
        "cuda",
    ]
    assert bool(flags.notes) == bool(attempt(*checking, *flags.items, "/dev/null").returncode)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("9.0;10.0;10.3;12.0 --needs=tcgen05", "10.0a;10.3a"),
        ("10.0;12.1 --supported=10.0f;12.0f", "10.0a;12.1a"),
        ("10.0f --needs=tcgen05", "10.0a;10.3a"),
    ],
)
def test_narrowing_picks_a_where_f_is_refused(cli, options, expected):
    assert cli("flags", *options.split(), "--cuda=13.5", "--format=torch").out.strip() == expected
    flags = cli("flags", *options.split(), "--cuda=13.5", "--format=clang").out
    assert re.findall(r"gpu-arch=sm_(\w+)", flags) == expected.replace(".", "").split(";")


def test_a_format_that_cannot_say_it_says_so(cli):
    result = cli("flags", "-gencode arch=compute_80,code=sm_86", "--cuda=13", "--format=cmake")
    assert (result.out, "cannot ask for sm_86 from compute_80" in result.err) == ("86-real\n", True)
    assert "CMake 3.25 does not" in cli("flags", "10.0f", "--cuda=13", "--format=cmake").err


def test_a_gpu_that_only_the_toolkit_knows(cli, write, project, monkeypatch):
    script = 'case $1 in --version) echo "release 13.5";; *) echo sm_90 sm_130;; esac'
    write("bin/nvcc", f"#!/bin/sh\n{script}", executable=True)
    write("bin/nvidia-smi", "#!/bin/sh\necho 13.0", executable=True)
    monkeypatch.setenv("PATH", str(project / "bin"))
    for word in ("native", "Auto"):
        result = cli("flags", word)
        assert (result.out.strip(), "passed through" in result.err) == (gencode("sm_130"), True)
    assert "lacks it too" in cli("flags", "13.1", status=2).err


@pytest.mark.compiler
@pytest.mark.parametrize("number", [107, 121])
def test_a_database_from_before_a_gpu_came_out(cli, write, number):
    older = write("older.yaml", f"architectures: {{sm_{number}: null, sm_50: null}}")
    flags = cli("flags", f"sm_{number}a", "--cuda=13.5", "--data", older).out.split()
    assert planned_images("13.5", *flags) == {f"S{number}a"}
    assert "overlay removes" in cli("flags", "5.0", "--cuda=12.9", "--data", older, status=2).err
