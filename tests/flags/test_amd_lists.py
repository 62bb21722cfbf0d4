import re

import pytest
from support.compilers import attempt, hip_clang, run
from support.facts import AMD

import archgen


@pytest.mark.compiler
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("gfx90a;gfx942", "gfx90a;gfx942"),
        ("gfx90a gfx942,GFX90A;", "gfx90a;gfx942"),
        ("gfx90a:xnack-;gfx90a:xnack+", "gfx90a:xnack-;gfx90a:xnack+"),
        ("gfx942:xnack-:sramecc+", "gfx942:sramecc+:xnack-"),
        ("--offload-arch=gfx90a,gfx942 --amdgpu-target=gfx908", "gfx90a;gfx942;gfx908"),
        ("AMD Instinct MI300X;Radeon RX 7900 XTX;RDNA4", "gfx942;gfx1100;gfx1200;gfx1201"),
        ("AMD Instinct MI300X OAM;MI308X;AMD Radeon 8060S Graphics", "gfx942;gfx1151"),
        ("gfx1036;gfx11-generic", "gfx1036;gfx11-generic"),
        ("RDNA1", "gfx1010;gfx1011;gfx1012"),
        ("RDNA2", ";".join(f"gfx103{digit}" for digit in range(7))),
        ("amdgcnspirv gfx803", "amdgcnspirv;gfx803"),
    ],
)
def test_clang_builds_what_the_list_means(cli, text, expected):
    for name in ("cmake", "torch"):
        assert cli("flags", text, f"--format={name}").out == f"{expected}\n"
    flags = cli("flags", text).out.split()
    assert archgen.arch_flags(text).items == tuple(flags)
    plan = run(*hip_clang(), *flags, "-###", "-c", "/dev/null")
    assert sorted(re.findall(r"amdhsa--([^,\"]+)", plan)) == sorted(expected.split(";"))


@pytest.mark.compiler
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gfx1100:xnack-", 'has no target feature "xnack"'),
        ("gfx90a:xnack", "ending in + or -"),
        ("gfx90a:xnack+:xnack-", "once"),
        ("gfx90a;gfx90a:xnack-", "in one call"),
        ("gfx12-generic:xnack-", "has no target feature"),
        ("gfx94", "did you mean gfx942?"),
    ],
)
def test_what_clang_refuses_is_refused(cli, text, message):
    assert attempt(*hip_clang(*text.split(";")), "-###", "-c", "/dev/null").returncode
    assert message in cli("flags", text, status=2).err


def test_a_list_is_for_one_vendor(cli):
    assert "one vendor" in cli("flags", "gfx90a;8.0", status=2).err
    assert "is AMD's" in cli("flags", "8.0;gfx90a", "--cuda=13.5", status=2).err
    assert "nvcc cannot" in cli("flags", "gfx90a", "--format=nvcc", status=2).err


def test_narrowing(cli):
    everything = ";".join(AMD)
    assert cli("flags", everything, "--needs=mfma_fp8", "--format=cmake").out == "gfx942;gfx950\n"
    result = cli("flags", "gfx90a:xnack-;gfx1100;gfx943", "--supported=CDNA2", "--drop-unsupported")
    assert result.out == "--offload-arch=gfx90a:xnack-\n"
    assert "no code for gfx1100" in result.err and "dropped gfx943" in result.err


def test_generic_targets_have_features(cli):
    listed = "gfx9-4-generic;gfx11-generic;gfx12-generic;amdgcnspirv"
    assert (
        cli("flags", listed, "--needs=wmma", "--format=cmake").out
        == "gfx11-generic;gfx12-generic\n"
    )
    assert cli("flags", listed, "--needs=mfma_fp8").out == ""


@pytest.mark.parametrize(
    ("target", "note"),
    [
        ("gfx1300", "is not in the database, and is passed through"),
        ("gfx13-generic", "is not in the database, and is passed through"),
        ("amdgcnspirv", "has no warp size"),
    ],
)
def test_a_target_without_facts_is_passed_through_with_a_note(cli, target, note):
    result = cli("flags", target)
    assert result.out == f"--offload-arch={target}\n" and note in result.err


def test_a_file_for_the_other_vendor_gets_no_flags(cli):
    for arguments in (
        ["gfx942", "--needs=wgmma"],
        ["9.0", "--needs=mfma"],
        ["9.0", "--supported=CDNA3"],
    ):
        result = cli("flags", *arguments, "--cuda=13.0")
        assert result.out == "" and "no code for" in result.err
    assert cli("flags", "CDNA2 CDNA3", "--supported=9.0a;MI300X").out == "--offload-arch=gfx942\n"
    assert "cdn3" in cli("flags", "gfx942", "--supported=CDN3", status=2).err.lower()
    assert "gfx942?" in cli("flags", "9.0", "--supported=9.0;gfx94", "--cuda=13.0", status=2).err
    assert "unknown" in cli("flags", "gfx942", "--needs=mfmaa", status=2).err


def test_coverage(cli):
    rows = cli("flags", "gfx942;gfx9-4-generic;amdgcnspirv", "--coverage", "--json").json()
    found = {row["gpu"]: (row["runs"], row["image"]) for row in rows}
    assert found["gfx942"] == ("native", "gfx942")
    assert found["gfx950"] == ("native", "gfx9-4-generic")
    assert found["gfx90a"] == ("jit", "amdgcnspirv")


def test_best_target():
    assert archgen.best_target("MI300X", needs="mfma_fp8") == "gfx942"
    assert archgen.best_target("gfx90a:sramecc+:xnack-") == "gfx90a:sramecc+:xnack-"
    assert archgen.best_target("gfx1300") == "gfx1300"
    assert archgen.best_target("gfx90c", needs="global_load_lds") == "gfx9-generic"
    assert archgen.best_target("gfx90a", needs="mfma_fp8") is None
    assert archgen.best_target("gfx942", needs="wgmma") is None
