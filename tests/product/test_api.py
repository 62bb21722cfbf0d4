"""The Python API."""

from pathlib import Path

import pytest
from support.facts import GENERATED, SM_130

import archgen


def test_load_and_look_up(write):
    info = archgen.lookup("9.0a")
    assert (info.name, info.architecture.max_threads_per_sm) == ("sm_90a", 2048)
    assert "wgmma" in info.features
    database = archgen.load(write("gpus.yaml", SM_130))
    assert archgen.lookup("130f", database=database).architecture.name == "Example"
    with pytest.raises(archgen.ArchgenError, match="not in the database"):
        archgen.lookup("130f")


@pytest.mark.parametrize("name", ["MI300X", "AMD Instinct MI300X", "gfx942", "gfx942:xnack-"])
def test_look_up_an_amd_gpu(write, name):
    database = archgen.load(write("gpus.yaml", "macros: {TILE: 64}"))
    info = archgen.lookup(name, database=database)
    assert isinstance(info, archgen.TargetInfo)
    assert (info.name, "mfma" in info.features, "wgmma" in info.features) == ("gfx942", True, False)
    gpu = info.architecture
    assert (gpu.name, gpu.warp_size, gpu.max_shared_memory_per_block) == ("CDNA3", 64, 65536)
    assert gpu.macros == {"TILE": "64"}
    assert archgen.lookup(info).name == "gfx942"
    assert archgen.arch_flags([info]).items == ("--offload-arch=gfx942",)


def test_a_target_that_lookup_returned_can_be_passed_back():
    assert archgen.lookup(archgen.lookup("9.0a").target).name == "sm_90a"


def test_flags_and_occupancy():
    flags = archgen.arch_flags(["8.0", "9.0"], cuda="12.9", needs="wgmma")
    assert flags.items == ("-gencode=arch=compute_90a,code=sm_90a",)
    assert flags.notes[0].startswith("no code for sm_80")
    assert not archgen.arch_flags("8.0", cuda="12.9", needs=["wgmma"])
    answer = archgen.kernel_occupancy("sm_80", registers=92, threads=224)
    assert (answer.blocks_per_sm, answer.limited_by) == (2, "registers")
    assert archgen.kernel_occupancy("sm_120", registers=32).threads == 768


def test_render_returns_text_and_writes_nothing(project):
    assert archgen.render_headers(files=["arch.h"]) == {
        "arch.h": (GENERATED / "arch.h").read_text()
    }
    assert list(project.iterdir()) == []
    with pytest.raises(archgen.ArchgenError, match="not a prefix"):
        archgen.render_headers(prefix="a b")


def test_every_public_name_exists():
    assert all(getattr(archgen, name) for name in archgen.__all__)


@pytest.mark.parametrize("target", [(9, 0), [9, 0], 90, 9.0, archgen.lookup("sm_90")], ids=str)
def test_a_target_as_callers_have_it(target):
    assert archgen.lookup(target).name == "sm_90"
    assert archgen.kernel_occupancy(target, registers=32.0, shared="1 KiB").blocks_per_sm == 2


@pytest.mark.parametrize("cuda", [12.9, (12, 9), "12.9.86", (12, 9, 86)], ids=str)
@pytest.mark.parametrize("asked", [[(8, 0), (9, 0)], (8.0, 9.0), (80, 90), (9, 0)], ids=str)
def test_lists_and_versions_as_callers_have_them(asked, cuda):
    flags = archgen.arch_flags(asked, cuda=cuda, needs="wgmma,tma")
    assert flags.items[0] == "-gencode=arch=compute_90a,code=sm_90a"


@pytest.mark.parametrize("templates", ["tpl", Path("tpl"), ["tpl"]], ids=repr)
def test_one_path_is_not_a_list_of_letters(write, templates):
    write("tpl/mine.h.j2", "int {{ macros.A }};")
    database = archgen.load([write("gpus.yaml", "macros: {A: mine}")])
    texts = archgen.render_headers(templates=templates, files=Path("mine.h"), database=database)
    assert texts["mine.h"].endswith("int mine;\n")


@pytest.mark.parametrize(
    ("function", "arguments", "named"),
    [
        (archgen.arch_flags, {"architectures": None}, "architectures"),
        (archgen.arch_flags, {"architectures": [None]}, "each of architectures"),
        (archgen.arch_flags, {"architectures": b"9.0"}, "architectures"),
        (archgen.arch_flags, {"architectures": "9.0", "cuda": object()}, "cuda"),
        (archgen.arch_flags, {"architectures": "9.0", "cuda": 13, "needs": 3}, "needs"),
        (archgen.arch_flags, {"architectures": "9.0", "cuda": 13, "format": 1}, "format"),
        (archgen.lookup, {"target": None}, "target"),
        (archgen.lookup, {"target": 90, "database": "gpus.yaml"}, "database"),
        (archgen.kernel_occupancy, {"target": 90, "registers": 32.5}, "registers"),
        (archgen.kernel_occupancy, {"target": 90, "registers": True}, "registers"),
        (archgen.kernel_occupancy, {"target": 90, "registers": 8, "threads": (8, 8)}, "threads"),
        (archgen.kernel_occupancy, {"target": 90, "registers": 8, "shared": None}, "shared"),
        (archgen.render_headers, {"prefix": 1}, "prefix"),
        (archgen.render_headers, {"templates": 1}, "templates"),
        (archgen.render_headers, {"files": [1]}, "each of files"),
    ],
)
def test_anything_else_is_refused_by_name(function, arguments, named):
    with pytest.raises(archgen.ArchgenError, match=f"^{named} must be "):
        function(**arguments)


def test_a_looked_up_architecture_has_the_default_macros(write):
    database = archgen.load(write("gpus.yaml", SM_130))
    macros = [archgen.lookup(each, database=database).architecture.macros for each in (80, 90)]
    assert macros == [{"TILE_M": "64"}, {"TILE_M": "128"}]
