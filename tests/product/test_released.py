"""Projects that were written for a release. Never edit their files: users cannot edit theirs.

`released` is for commit 3ee7d9c, and `second_release` for 8359058. In each, printed.txt is what
its programs printed with that commit, and its output folder holds a header of then.
"""

import os
import shutil
import sys
from pathlib import Path

import pytest
from support.compilers import clang, nvcc, run

pytestmark = pytest.mark.compiler

FIRST = Path(__file__).with_name("released")
SECOND = Path(__file__).with_name("second_release")
PASSES = [["-D__CUDA_ARCH__=750"], ["-D__CUDA_ARCH__=1300", "-D__CUDA_ARCH_SPECIFIC__=1300"]]


def test_a_project_of_the_first_release_works_unchanged(cli, project):
    shutil.copytree(FIRST, project, dirs_exist_ok=True)
    assert "wrote include/tma_constants.h" in cli("render").err
    printed = run(sys.executable, "program.py")
    for macros in PASSES:
        run("g++", "-std=c++14", "-Wall", "-Werror", *macros, "program.cpp")
        printed += run("./a.out")
    assert printed == (FIRST / "printed.txt").read_text()


def test_a_project_of_the_second_release_works_unchanged(cli, project):
    clang()
    environment = os.environ | {"PATH": f"{nvcc().parent}:{os.environ['PATH']}"}
    shutil.copytree(SECOND, project, dirs_exist_ok=True)
    assert "wrote gpu/tensor_map.h" in cli("render").err
    printed = run(sys.executable, "program.py", env=environment)
    assert printed == (SECOND / "printed.txt").read_text()
