"""Finds NVIDIA's programs, and asks them for their version and their GPUs."""

import os
import re
import shutil
import sys
from pathlib import Path

from ...errors import ArchgenError, Place
from ...model.versions import Version
from ...programs import DEFAULT_TIMEOUT, run
from .targets import Target


def find_program(name: str, option: str, package: str = "nvidia-cuda-nvcc") -> str:
    """The program on PATH, else under CUDA_HOME, else in one of NVIDIA's PyPI packages."""
    homes = [Path(home, "bin") for key in ("CUDA_HOME", "CUDA_PATH") if (home := os.getenv(key))]
    packages = [each for entry in sys.path for each in sorted(Path(entry).glob("nvidia/*/bin"))]
    for directory in (None, *homes, *packages):
        if found := shutil.which(name, path=directory):
            return found
    raise ArchgenError(
        f"no {name} on PATH, under CUDA_HOME or in a Python package; "
        f"pass {option}, or run `pip install {package}`"
    )


def version_of(program: str, timeout: float = DEFAULT_TIMEOUT) -> Version:
    answer = run([program, "--version"], timeout)
    found = re.search(r"release (\d+\.\d+)", answer.output)
    if answer.status or not found:
        raise ArchgenError(f"it states no CUDA release: it {answer.describe()}", Place(program))
    return Version.parse(found[1])


def toolkit_version(stated: str | None) -> Version:
    if stated is not None:
        return Version.parse(stated)
    return version_of(find_program("nvcc", "--cuda X.Y"))


def nvcc_architectures(cuda: Version) -> set[int] | None:
    """What the nvcc at hand lists, if there is one and it is of that version."""
    try:
        nvcc = find_program("nvcc", "--cuda X.Y")
        return (listed_architectures(nvcc) or None) if version_of(nvcc) == cuda else None
    except ArchgenError:
        return None


def listed_architectures(nvcc: str) -> set[int]:
    return set(map(int, re.findall(r"\bsm_(\d+)", run([nvcc, "--list-gpu-code"]).output)))


def installed_gpus() -> list[Target]:
    """Raises if there is none. The caller adds the fix to the message."""
    program = shutil.which("nvidia-smi")
    if program is None:
        raise ArchgenError("no GPU found, as there is no nvidia-smi")
    answer = run([program, "--query-gpu=compute_cap", "--format=csv,noheader"])
    gpus = [target for line in answer.output.splitlines() if (target := Target.match(line))]
    if answer.status or not gpus:
        raise ArchgenError(f"no GPU found (nvidia-smi {answer.describe()})")
    return gpus
