"""Whatever may hold GPU code is judged, or is named and fails a gate."""

import io
import shutil
import struct
import tarfile
import zipfile
import zlib
from pathlib import Path

import pytest
import zstandard
from support.compilers import run

pytestmark = pytest.mark.compiler

GATES = ["--require=9.0", "--max-stack=1KiB"]


@pytest.fixture(autouse=True)
def good_library(built, write):
    write("tree/good.o", built("S90").read_bytes())


@pytest.fixture
def old(built, write):
    """An object outside the tree, which an H100 cannot run."""
    return write("elsewhere/old.o", built("S80", kernel="old").read_bytes())


@pytest.fixture
def left_out(cli):
    def reason(name):
        said = cli("inspect", "tree").err
        assert said.startswith(f"{name}: left out: ")
        for gate in GATES:
            assert said in cli("inspect", "tree", gate, status=1).err
        return said

    return reason


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as packed:
        for name, content in members.items():
            packed.writestr(name, content)
    return data.getvalue()


def test_a_linked_folder_is_read_once(cli, old):
    Path("tree/lib").symlink_to(old.parent)
    Path("tree/lib64").symlink_to("lib")
    Path("elsewhere/loop").symlink_to("../tree")
    result = cli("inspect", "tree", "--require=9.0", "--json", status=1)
    assert [each["file"] for each in result.json()] == ["tree/good.o", "tree/lib/old.o"]


def test_a_thin_archive_reads_like_an_ordinary_one(cli, old, left_out):
    run("ar", "rcT", "tree/thin.a", "elsewhere/old.o", "tree/good.o")
    run("ar", "rc", "thick.a", "elsewhere/old.o", "tree/good.o")
    thin, thick = cli("inspect", "tree/thin.a", "thick.a", "--kernels", "--json").json()
    assert thin == thick | {"file": "tree/thin.a"}
    assert "thin.a: sm_90 lacks old" in cli("inspect", "tree", "--require=9.0", status=1).err
    old.unlink()
    assert "elsewhere/old.o is not there" in left_out("tree/thin.a")


@pytest.mark.parametrize("name", ["libacme.so", "libacme.so.1.2", "acme.a", "k.cubin", "k.ptx"])
@pytest.mark.parametrize("content", [b"", bytes(5000), b"version https://git-lfs\nsize 9\n"])
def test_an_empty_or_broken_library(write, left_out, name, content):
    write(f"tree/{name}", content)
    left_out(f"tree/{name}")


def test_an_empty_library_in_a_wheel(write, left_out):
    write("tree/acme.whl", zipped({"acme/_C.so": ""}))
    assert "empty" in left_out("tree/acme.whl/acme/_C.so")


def test_a_broken_link(cli, left_out):
    Path("tree/notes.txt").symlink_to("gone")
    assert "notes.txt: left out" in cli("inspect", "tree", *GATES).err
    Path("tree/notes.txt").rename("tree/libacme.so")
    left_out("tree/libacme.so")


def test_a_folder_that_cannot_be_read(monkeypatch, left_out):
    Path("tree/private").mkdir()
    iterdir = Path.iterdir

    def refusing(path):  # permissions would not stop root
        if path.name == "private":
            raise PermissionError(13, "Permission denied")
        return iterdir(path)

    monkeypatch.setattr(Path, "iterdir", refusing)
    assert "Permission denied" in left_out("tree/private")


def test_code_that_the_host_compiler_keeps_for_lto(built, left_out):
    lto = built("S80", "-c", "-Xcompiler=-flto", kernel="late")
    shutil.copy(lto, "tree/late.o")
    assert "-flto" in left_out("tree/late.o")
    Path("tree/late.o").unlink()
    run("ar", "rc", "tree/mixed.a", "tree/good.o", lto)
    left_out("tree/mixed.a")


@pytest.mark.parametrize("name", ["acme.tar.gz", "acme.conda", "libacme.so.xz", "outer.whl"])
def test_binaries_in_other_packages(write, old, left_out, name):
    if name == "outer.whl":
        write("tree/outer.whl", zipped({"inner.zip": zipped({"old": old.read_bytes()})}))
        name += "/inner.zip"
    else:
        with tarfile.open(f"tree/{name}", "w:gz") as tar:
            tar.add(old, "old")
    assert "unpack it" in left_out(f"tree/{name}")


def test_ordinary_files_with_no_gpu_code_pass(cli, built, write):
    write("tree/empty.a", "!<arch>\n")
    run("objcopy", "--only-keep-debug", built("S80", "-shared"), "tree/libacme.so.debug")
    run("g++", "-flto", "-c", write("host.cpp", "int f() { return 1; }"), "-o", "tree/host.o")
    with tarfile.open("tree/acme-1.0.tar.gz", "w:gz") as sdist:
        sdist.add("host.cpp")
    assert cli("inspect", "tree", *GATES).err == ""
    write("tree/libc.so", "/* GNU ld script */\nGROUP ( libc.so.6 )\n")
    assert "linker script" in cli("inspect", "tree", *GATES).err


def test_a_file_of_ptx_is_judged(cli, built):
    shutil.copy(built("P120", "-ptx", kernel="late"), "tree/late.ptx")
    assert cli("inspect", "tree/late.ptx", "--json").json()[0]["images"] == ["compute_120"]
    assert "late.ptx: sm_90 gets no image" in cli("inspect", "tree", GATES[0], status=1).err
    assert "checked in late," in cli("inspect", "tree", GATES[1], status=1).err


def with_method(method, content, packed):
    """A wheel with one member that is packed already, as the zip format lays it out."""
    data = bytearray(zipped({"_C.so": packed}))
    for start in (8, data.rindex(b"PK\x01\x02") + 10):
        struct.pack_into("<H", data, start, method)
        struct.pack_into("<III", data, start + 6, zlib.crc32(content), len(packed), len(content))
    return bytes(data)


def test_a_wheel_that_is_packed_with_zstd(cli, write, old):
    content = old.read_bytes()
    write("acme.whl", with_method(93, content, zstandard.compress(content)))
    assert cli("inspect", "acme.whl", "--json").json()[0]["images"] == ["sm_80"]
    write("acme.whl", with_method(93, content, b"not zstd"))
    assert "damaged" in cli("inspect", "acme.whl", status=2).err
    write("acme.whl", with_method(98, content, b"?"))
    assert "how it is compressed" in cli("inspect", "acme.whl", status=2).err


@pytest.mark.parametrize("gate", [*GATES, "--kernels"])
def test_nothing_but_what_is_left_out(cli, write, gate):
    said = cli("inspect", write("libacme.so", "").name, gate, status=2).err
    assert said == "libacme.so: left out: it is empty; build or download it again\n"
