"""`archgen tune` under a real driver."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from support.compilers import CUDA, run
from support.facts import ROOT

pytestmark = [pytest.mark.gpu, pytest.mark.compiler]

HERE = Path(__file__).parent
CONFIG = 'data = ["gpus.yaml", "tuned/*.yaml"]\n[[output]]\ndir = "gpu"\n'
TWICE = """tunings:
  twice:
    choices: [{threads: 32, flaw: sound}]
    search: [{threads: 256, flaw: [sound, wrong, faults, hangs, refused]}]
"""


@pytest.fixture
def planted(write, gpu, gpu_nvcc):
    """The arguments of tune, up to the program's own."""
    write("archgen.toml", CONFIG)
    write("gpus.yaml", TWICE)
    flags = ["-std=c++17", f"-arch={gpu}", "-I.", f"-L{CUDA / 'lib'}"]
    build = shlex.join(map(str, [gpu_nvcc, *flags, HERE / "planted.cu"]))
    return ["tune", "twice", "--build", build, "--timeout=5", "--", "./a.out"]


def test_planted_candidates_are_left_out(cli, planted):
    result = cli(*planted, "sound")
    print(result.err)
    assert "- {threads: 256, flaw: sound}" in result.out
    reasons = dict(re.findall(r"left out threads 256, flaw (\w+): (.*)", result.err))
    assert reasons.keys() == {"wrong", "faults", "hangs", "refused"}
    assert "exited with 1" in reasons["wrong"]
    assert "its work ended in" in reasons["faults"]
    assert "hung" in reasons["hangs"]


@pytest.mark.parametrize(
    ("mode", "message"), [("elsewhere", "no work on the stream"), ("capture", "stream capture")]
)
def test_work_that_cannot_be_timed(cli, planted, mode, message):
    assert message in cli(*planted, mode, status=2).err


def test_a_pytorch_extension(cli, write, project, gpu, monkeypatch):
    pytest.importorskip("torch")
    shutil.copytree(HERE / "extension", project, dirs_exist_ok=True)
    shutil.copy(ROOT / "tests/data/timings/kernels.cuh", project)
    write("archgen.toml", CONFIG)
    monkeypatch.setenv("TORCH_CUDA_ARCH_LIST", f"{gpu[3:-1]}.{gpu[-1]}")
    build = [sys.executable, "setup.py", "build_ext", "--inplace"]
    options = ["--build", shlex.join(build), "--write=tuned/gpu.yaml"]
    result = cli("tune", "norm", *options, "--", sys.executable, "bench.py")
    print(result.err, result.out)
    assert re.findall("left out ([^:]*)", result.err) == [
        "threads 512, lanes 512, vector 4, unroll 2"
    ]
    assert "11 candidates at 4 sizes" in Path("tuned/gpu.yaml").read_text()
    assert "lanes: 16" in Path("tuned/gpu.yaml").read_text()
    run(*build)
    run(sys.executable, "bench.py")
