"""What inspect finds, against what nvcc was asked to build."""

import re
import shutil
import zipfile

import pytest
from support.compilers import CUDA, attempt, gencode, nvcc, ptxas, run, tool

import archgen

pytestmark = pytest.mark.compiler

EVERY_KIND = ["sm_80", "sm_90a", "sm_100f", "sm_120", "compute_90", "compute_100f"]


def runs(binary):
    return {gpu: each["runs"] for gpu, each in binary["gpus"].items() if each["runs"] != "none"}


@pytest.mark.parametrize("cuda", ["12.9", "13.5"])
@pytest.mark.parametrize("packing", ["-Xfatbin=-compress-all", "--no-compress"])
def test_the_images_are_those_asked_for(cli, built, cuda, packing):
    path = built("S80 S90a S100f S120 P90 P100f", "-c", packing, cuda=cuda)
    (binary,) = cli("inspect", path, "--json").json()
    assert binary["images"] == EVERY_KIND
    assert runs(binary) == {
        **dict.fromkeys(["sm_80", "sm_86", "sm_88", "sm_89", "sm_90"], "native"),
        **dict.fromkeys(["sm_100", "sm_103", "sm_107", "sm_120", "sm_121"], "native"),
        **dict.fromkeys(["sm_101", "sm_110"], "jit"),
        "sm_87": "disputed",
    }
    assert binary["gpus"]["sm_110"]["driver"] == cuda
    assert "kernels" not in binary


@pytest.mark.parametrize("cuda", ["12.9", "13.5"])
@pytest.mark.parametrize("target", ["80", "90a", "100f"])
def test_a_cubin_keeps_its_suffix(built, cuda, target):
    (binary,) = archgen.inspect(built(f"S{target}", "-cubin", cuda=cuda), kernels="*").binaries
    assert binary.images == (f"sm_{target}",)
    assert [(each.name, each.static_shared) for each in binary.kernels] == [("scale", 2048)]


@pytest.mark.parametrize("options", ["-fatbin", "-lib", "-shared", "-dc", "-shared -rdc=true"])
def test_every_container(built, options):
    found = archgen.inspect(built("S90 P90", *options.split()), kernels="*", require="12.0")
    assert (found.binaries[0].images, found.failures) == (("sm_90", "compute_90"), ())
    assert [(x.name, x.static_shared) for x in found.binaries[0].kernels] == [("scale", 2048)]


def test_an_executable_is_not_run(cli, built, project):
    text = '#include <cstdio>\n__global__ void k() {}\nint main() { fopen("ran", "w"); }'
    assert "natively    sm_90" in cli("inspect", built("S90", "-O1", text=text)).out
    assert not (project / "ran").exists()


def test_an_archive_may_mix_relocatable_code_with_other_code(cli, built):
    run("ar", "rc", "mixed.a", built("S90"), built("S90", "-dc", kernel="relocatable"))
    result = cli("inspect", "mixed.a", "--kernels", "--json")
    assert [each["static_shared"] for each in result.json()[0]["kernels"]] == [2048, 2048]
    assert "in the device link" in result.err


def test_wheels_and_folders_name_each_binary_once(cli, built, write):
    library = write("tree/acme/_C.so", built("S80").read_bytes())
    write("tree/acme/__init__.py", "")
    write("tree/CMakeFiles/3.25.2/CompilerIdCUDA/a.out", library.read_bytes())
    shutil.copy(shutil.which("true"), "tree/acme/helper")
    (library.parent / "_A.so").symlink_to("_C.so")
    with zipfile.ZipFile("acme.whl", "w", zipfile.ZIP_DEFLATED) as wheel:
        wheel.write(library, "acme/_C.so")
        wheel.writestr("acme/__init__.py", "")
    files = [each["file"] for each in cli("inspect", "acme.whl", "tree", "--json").json()]
    assert files == ["acme.whl/acme/_C.so", "tree/acme/_C.so"]


def test_a_target_that_the_database_lacks_is_shown(cli, built, write):
    overlay = write("old.yaml", "architectures: {sm_107: null}")
    result = cli("inspect", built("S107"), "--data", overlay)
    assert re.search(r"sm_107 +natively +sm_107 +not in the database", result.out)


def test_lto_code_runs_nowhere(built):
    found = archgen.inspect(built("", "-dc", "-gencode=arch=compute_90,code=lto_90"), require="9.0")
    assert found.binaries[0].images == ("lto_90",)
    assert "sm_90 gets no image" in found.failures[0]


@pytest.mark.parametrize("cuda", ["11.8", "12.0", "12.9", "13.5"])
def test_the_driver_for_ptx_is_the_toolkit_that_writes_it(cli, write, cuda):
    said = attempt(ptxas(cuda), write("newest.ptx", ".version 99.9\n.target sm_80\n")).stdout
    isa = re.search(r"current version is '(\d+\.\d+)'", said)[1]
    write("k.ptx", f".version {isa}\n.target sm_80\n.address_size 64\n.entry k() {{ ret; }}\n")
    run(nvcc(), gencode("80", "compute"), "-fatbin", "k.ptx")
    assert f"compute_80 (driver for CUDA {cuda}+)" in cli("inspect", "k.fatbin").out


def test_nvidias_curand(cli):
    folder = tool("curand")
    (binary,) = cli("inspect", folder, "--require=T4;H100;B300", "--kernels", "--json").json()

    def dumped(option):
        return run(CUDA / "bin" / "cuobjdump", option, binary["file"])

    cubins = set(re.findall(r"\.(sm_\d+)\.cubin", dumped("-lelf")))
    ptx = {f"compute_{each}" for each in re.findall(r"\.sm_(\d+)\.ptx", dumped("-lptx"))}
    assert set(binary["images"]) == cubins | ptx
    assert binary["gpus"]["sm_70"]["runs"] == "none"
    entries = re.findall(r"ENTRY +(\S+)", dumped("-symbols"))
    assert {each["symbol"] for each in binary["kernels"]} == set(entries) != set()
