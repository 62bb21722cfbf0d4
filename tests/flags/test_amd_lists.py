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
        ("gfx1036;gfx11-generic", "gfx1036;gfx11-generic"),
    ],
)
def test_clang_builds_what_the_list_means(cli, text, expected):
    for name in ("cmake", "torch"):
        assert cli("flags", text, f"--format={name}").out == f"{expected}\n"
    flags = cli("flags", text).out.split()
    assert archgen.arch_flags(text).items == tuple(flags)
    plan = run(*hip_clang(), *flags, "-###", "-c", "/dev/null")
    assert sorted(re.findall(r"amdhsa--(gfx[^,\"]+)", plan)) == sorted(expected.split(";"))


@pytest.mark.compiler
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gfx1100:xnack-", 'has no target feature "xnack"'),
        ("gfx90a:xnack", "ending in + or -"),
        ("gfx90a:xnack+:xnack-", "once"),
        ("gfx90a;gfx90a:xnack-", "in one call"),
        ("gfx943", "not in the database"),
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
    assert "is AMD's" in cli("occupancy", "MI300X", "--registers=32", status=2).err


def test_narrowing(cli):
    everything = ";".join(AMD)
    assert cli("flags", everything, "--needs=mfma_fp8", "--format=cmake").out == "gfx942;gfx950\n"
    result = cli("flags", "gfx90a:xnack-;gfx1100;gfx943", "--supported=CDNA2", "--drop-unsupported")
    assert result.out == "--offload-arch=gfx90a:xnack-\n"
    assert "no code for gfx1100" in result.err and "dropped gfx943" in result.err
