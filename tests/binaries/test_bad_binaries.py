"""Each gets one message, and none passes --require."""

import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from support.compilers import run

from archgen.binaries import packages

pytestmark = pytest.mark.compiler


@pytest.fixture
def refused(cli):
    def message(*arguments):
        result = cli("inspect", *arguments, "--require=9.0", status=2)
        assert (result.out, result.err.count("\n")) == ("", 1), result
        return result.err

    return message


def wheel(name, content):
    with zipfile.ZipFile("acme.whl", "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr(name, content)
    return Path("acme.whl")


def test_no_gpu_code(refused, write):
    Path("empty").mkdir()
    for path in (shutil.which("true"), write("a.txt", "hi"), "empty", wheel("a.py", "")):
        assert refused(path) == f"{path}: no code for NVIDIA or AMD GPUs is in it\n"
    assert "no such file" in refused("absent.so")


def test_no_gpu_code_beside_a_good_file(cli, built):
    files = [built("S90"), shutil.which("true")]
    assert "no code for NVIDIA or AMD GPUs" in cli("inspect", *files).err
    cli("inspect", *files, "--require=9.0", status=1)


@pytest.mark.parametrize("kind", ["-c", "-cubin", "-fatbin", "-lib", "-shared"])
@pytest.mark.parametrize("kept", [0.01, 0.5, 0.95])
def test_truncated(refused, built, write, kind, kept):
    content = built("S90", kind).read_bytes()
    assert "truncated" in refused(write("cut", content[: int(len(content) * kept)]))


def test_a_truncated_wheel(refused, built, write):
    content = wheel("_C.so", built("S90").read_bytes()).read_bytes()
    assert "truncated" in refused(write("acme.whl", content[:-100]))


@pytest.mark.parametrize("name", ["../_C.so", "/tmp/_C.so", "a/../../_C.so", "C:\\_C.so"])
def test_a_wheel_that_leaves_its_folder(refused, built, name):
    assert "outside its folder" in refused(wheel(name, built("S90").read_bytes()))


def test_a_wheel_past_the_limit(refused, monkeypatch):
    monkeypatch.setattr(packages, "MAX_UNPACKED_BYTES", 1000)
    assert "unpacks to more than" in refused(wheel("_C.so", bytes(1001)))


def test_an_archive_that_cuobjdump_reads_in_part(refused, built, write):
    run("ar", "rc", "odd.a", built("S90"), write("notes.txt", "hi"), built("S80", kernel="late"))
    assert "stopped at a member that is not an object file" in refused("odd.a")


@pytest.mark.parametrize(
    ("script", "message"),
    [("exec sleep 60", "timed out after 0.3 s"), ("kill -SEGV $$", "died of signal 11")],
)
def test_a_broken_cuobjdump(refused, built, write, script, message):
    program = write("cuobjdump", f"#!/bin/sh\n{script}\n", executable=True)
    assert message in refused(built("S90"), "--cuobjdump", program, "--timeout=0.3")


def test_no_cuobjdump(refused, built, monkeypatch):
    path = built("S90")
    for name in ("PATH", "CUDA_HOME", "CUDA_PATH"):
        monkeypatch.setenv(name, "")
    monkeypatch.setattr(sys, "path", [each for each in sys.path if "site-packages" not in each])
    assert "pip install nvidia-cuda-cuobjdump" in refused(path)
