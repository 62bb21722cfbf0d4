"""inspect on what clang builds for AMD, against LLVM's own tools."""

import re
import struct
import zipfile
import zlib
from functools import cache

import pytest
import yaml
import zstandard
from support.compilers import hip_clang, hip_headers, lld, llvm, run

import archgen

pytestmark = pytest.mark.compiler

SOURCE = """
#define KERNEL(bound) __attribute__((global, amdgpu_flat_work_group_size(1, bound))) void
KERNEL(1024) NAME(float* values, int pick) {
  __attribute__((shared)) volatile float tile[8192];
  tile[pick] = *values;
}
#ifdef MORE
KERNEL(128) spill(float* values, int pick) {
  volatile float table[300];
  *values = table[pick];
}
#endif
#ifdef INDIRECT
KERNEL(64) indirect(void (*function)()) { function(); }
#endif
#if defined(__gfx942__) && defined(SPECIAL)
KERNEL(64) special() {}
#endif
"""
DEVICE_ONLY = "--cuda-device-only"


@pytest.fixture(scope="session")
def hip(tmp_path_factory):
    @cache
    def build(targets, *options, name="scale"):
        lld()
        folder = tmp_path_factory.mktemp("hip")
        (folder / "unit.hip").write_text(SOURCE)
        runtime = [*hip_headers()[2:], "-include", "hip/hip_runtime_api.h", "-w"]
        command = [*hip_clang(*targets.split()), *runtime, "-O2", "-fPIC", f"-DNAME={name}"]
        run(*command, *options, "-c", folder / "unit.hip", "-o", folder / f"{name}.o")
        return folder / f"{name}.o"

    return build


def library(name, *objects):
    run("g++", "-shared", *objects, "-o", name)
    return name


def runs(path, **options):
    (binary,) = archgen.inspect(path, **options).binaries
    return {gpu: each.image for gpu, each in binary.gpus.items() if each.image}


@pytest.mark.parametrize("options", [(), ("--offload-compress",)])
def test_the_targets_are_those_that_llvm_lists(cli, hip, options):
    units = (
        hip("gfx90a:xnack- gfx942 gfx11-generic", *options),
        hip("gfx1201", *options, name="late"),
    )
    path = library("libacme.so", *units)
    listed = set(re.findall(r"amdhsa--(\S+)", run(llvm("readobj"), "--offloading", path)))
    (record,) = cli("inspect", path, "--json", "--cuobjdump=absent").json()
    assert set(record["images"]) == listed and len(listed) == 4
    assert record["gpus"]["gfx1151"] == {
        "runs": "native",
        "image": "gfx11-generic",
        "driver": None,
        "missing": ["late"],
    }
    assert record["gpus"]["gfx950"]["runs"] == "none"


@pytest.mark.parametrize("version", ["2", "3"])
def test_both_headers_of_compressed_bundles(hip, monkeypatch, version):
    monkeypatch.setenv("COMPRESSED_BUNDLE_FORMAT_VERSION", version)
    path = hip("gfx942", "--offload-compress", DEVICE_ONLY, name=f"v{version}")
    assert path.read_bytes()[:6] == b"CCOB" + struct.pack("<H", int(version))
    assert runs(path) == {"gfx942": "gfx942"}


@pytest.mark.parametrize("target", ["gfx90a", "gfx1100"])
def test_the_figures_are_those_of_the_notes(cli, hip, target):
    path = hip(target, "-DMORE", DEVICE_ONLY, "--no-gpu-bundle-output")
    notes = run(llvm("readelf"), "--notes", path)
    expected = {
        x[".name"]: (
            x[".vgpr_count"],
            x[".group_segment_fixed_size"],
            x[".private_segment_fixed_size"],
        )
        for x in yaml.safe_load(notes.partition("---")[2])["amdhsa.kernels"]
    }
    for built in (path, hip(target, "-DMORE", "--offload-compress")):
        kernels = cli("inspect", built, "--json", "--threads=256").json()[0]["kernels"]
        found = {x["symbol"]: (x["registers"], x["static_shared"], x["stack"]) for x in kernels}
        assert found == expected and len(found) == 2
        blocks = {x["name"]: x["blocks_per_sm"] for x in kernels}
        assert blocks == {"scale": 2 if target == "gfx90a" else 4, "spill": 0}  # past its bound


def test_max_stack(cli, hip):
    cli("inspect", hip("gfx942"), "--max-stack=0")
    said = cli("inspect", hip("gfx942", "-DMORE"), "--max-stack=1000", status=1).err
    assert "in spill on gfx942 (1,2" in said
    said = cli("inspect", hip("gfx942", "-DINDIRECT"), "--max-stack=1000", status=1).err
    assert "no known bound in indirect" in said


def test_require(cli, hip):
    def failures(path, gpus, *more):
        result = cli("inspect", path, "--require", gpus, *more, status=None)
        assert result.status == bool(result.err)
        return result.err

    path = hip("gfx90a:xnack- gfx942 gfx9-4-generic gfx1100", "-DSPECIAL")
    assert failures(path, "MI300X") == ""
    assert "gfx950 lacks special; add --offload-arch=gfx950" in failures(path, "MI355X")
    for gpus in ("gfx90a", "gfx90a:xnack-:sramecc+", "gfx9-4-generic", "Radeon RX 7900 XTX"):
        assert failures(path, gpus, "--allow-missing=special") == ""
    for gpu in ("gfx90a:xnack+", "gfx1101", "gfx1300"):
        assert f"{gpu} gets no image" in failures(path, gpu)
    assert "did you mean gfx942" in cli("inspect", path, "--require=gfx94", status=2).err


def test_an_archive_and_a_gpu_that_the_database_lacks(hip):
    run(
        "ar",
        "rc",
        "libacme.a",
        hip("gfx90c gfx942", "--offload-compress"),
        hip("gfx942", name="late"),
    )
    (binary,) = archgen.inspect("libacme.a").binaries
    assert (binary.gpus["gfx90c"].missing, binary.gpus["gfx942"].missing) == (("late",), ())
    assert runs(hip("gfx9-generic"), require="gfx90c").keys() == {"gfx900", "gfx906", "gfx90c"}


def test_relocatable_code_has_targets_but_no_stack(cli, hip):
    run("ar", "rc", "libacme.a", hip("gfx942", "-fgpu-rdc"), hip("gfx942 gfx1100", name="late"))
    cli("inspect", "libacme.a", "--require=gfx942")
    assert (
        "gfx1100 lacks the kernels"
        in cli("inspect", "libacme.a", "--require=gfx1100", status=1).err
    )
    assert "no stack was checked" in cli("inspect", "libacme.a", "--max-stack=99", status=1).err
    newer = hip("gfx942", "-fgpu-rdc", "--offload-new-driver")
    assert "inspect the linked file" in cli("inspect", newer, status=2).err


def bundle(*entries):
    """Laid out as clang's documentation says."""
    offset = 32 + sum(24 + len(name) for name, _ in entries)
    table = b""
    for name, code in entries:
        table += struct.pack("<QQQ", offset, len(code), len(name)) + name.encode()
        offset += len(code)
    contents = b"".join(code for _, code in entries)
    return b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(entries)) + table + contents


def test_spirv_serves_any_gpu_that_has_nothing_better(cli, hip, write):
    own = hip("gfx942", DEVICE_ONLY, "--no-gpu-bundle-output").read_bytes()
    spirv = ("hip-spirv64-amd-amdhsa--amdgcnspirv", b"\x03\x02\x23\x07")
    path = write("a.hipfb", bundle(spirv, ("hipv4-amdgcn-amd-amdhsa--gfx942", own)))
    gpus = cli("inspect", path, "--json", "--require=gfx1300", "--max-stack=0").json()[0]["gpus"]
    assert (gpus["gfx942"]["runs"], gpus["gfx1300"]["runs"]) == ("native", "jit")
    cli("inspect", write("b.hipfb", bundle(spirv)), "--max-stack=0", status=1)


def test_a_wheel_with_both_vendors_libraries(cli, hip, built):
    def wheel(name, **members):
        with zipfile.ZipFile(name, "w") as packed:
            for member, path in members.items():
                packed.write(path, f"{member}.so")
        return name

    both = wheel("both.whl", cuda=built("S90"), rocm=hip("gfx942"))
    assert cli("inspect", both, "--require=H100;MI300X").err == ""
    assert "AMD's GPUs, so its code is not judged" in cli("inspect", both, "--require=H100").err
    said = cli("inspect", both, "--require=MI250X 9.0", status=1).err
    assert said.startswith("both.whl/rocm.so: gfx90a gets no image") and said.count("\n") == 1
    cuda, rocm = wheel("cuda.whl", cuda=built("S90")), wheel("rocm.whl", rocm=hip("gfx942"))
    cli("inspect", cuda, rocm, "--require=H100;MI300X")
    assert "no file has code for AMD" in cli("inspect", cuda, "--require=H100;MI300X", status=1).err
    assert "no code for NVIDIA" in cli("inspect", rocm, "--require=H100", status=1).err


def refused(cli, path):
    result = cli("inspect", path, "--require=gfx942", status=2)
    assert (result.out, result.err.count("\n")) == ("", 1), result
    return result.err


@pytest.mark.parametrize("option", ["-O2", "--offload-compress", "--no-gpu-bundle-output"])
def test_truncated(cli, hip, write, option):
    content = hip("gfx942", DEVICE_ONLY, option).read_bytes()
    for kept in (26, 40, 100, len(content) // 2, len(content) - 30):
        assert "truncated" in refused(cli, write("cut", content[:kept]))


def test_a_truncated_bundle_in_a_whole_library(cli, hip, write):
    cut = write("cut", hip("gfx942", DEVICE_ONLY, "--offload-compress").read_bytes()[:-200])
    run("objcopy", f"--update-section=.hip_fatbin={cut}", hip("gfx942"), "a.o")
    assert "truncated" in refused(cli, "a.o")


def test_an_entry_that_holds_no_code(cli, write):
    path = write("a.hipfb", bundle(("hipv4-amdgcn-amd-amdhsa--gfx942", bytes(4096))))
    assert "damaged" in refused(cli, path)


def compressed(data, stated, method=1):
    packed = zstandard.compress(data) if method else zlib.compress(data)
    return b"CCOB" + struct.pack("<HHQQ8x", 3, method, 32 + len(packed), stated) + packed


@pytest.mark.parametrize("method", [0, 1], ids=["zlib", "zstd"])
def test_sizes_that_are_not_true_or_too_large(cli, hip, write, method):
    data = hip("gfx942", DEVICE_ONLY).read_bytes()
    assert runs(write("a", compressed(data, len(data), method))) == {"gfx942": "gfx942"}
    assert "damaged" in refused(cli, write("a", compressed(data + bytes(99), len(data), method)))
    assert "damaged" in refused(cli, write("a", compressed(data, len(data) + 1, method)))
    assert "which is the limit" in refused(cli, write("a", compressed(data, 17 << 30, method)))


def test_code_that_is_kept_elsewhere(cli, hip, write):
    run("objcopy", f"--add-section=.rocm_kpack_ref={write('ref', 'x')}", hip("gfx942"), "a.o")
    assert ".kpack files" in refused(cli, "a.o")
    assert "Windows" in refused(cli, write("a.dll", b"MZ" + bytes(500) + b".hip_fat"))


def test_a_block_must_be_within_the_launch_bound(cli, hip):
    command = ("inspect", hip("gfx942", "-DMORE"), "--require=MI300X")
    assert "no block of 256 threads fits for spill;" in cli(*command, "--threads=256", status=1).err
    assert "AMD's code is not checked" in cli(*command, "--threads=128", "--driver=13.0").err
