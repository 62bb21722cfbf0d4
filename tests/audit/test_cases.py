"""Small projects with the faults that real ones had. `// FAULT:` marks each, with its targets."""

import re
import shutil
from pathlib import Path

import pytest
from support.compilers import nvcc

CASES = Path(__file__).parent / "cases"
NEED_THE_COMPILER = {"arch-list-guard/main.cu"}
UNITS = sorted(path.relative_to(CASES).as_posix() for path in CASES.glob("*/*.cu"))


@pytest.fixture
def unit(request, cli):
    """A copy of the unit's folder, with the options to audit it and the faults that it has."""
    folder, name = request.param.split("/")
    shutil.copytree(CASES / folder, ".", dirs_exist_ok=True)
    text = Path(name).read_text()
    if "gpu/arch.h" in text:
        cli("render", "--out", "gpu")
    headers = [each for each in re.findall(r'#include "(.*)"', text) if "/" not in each]
    faults = {
        (file, number): marked[1].split(", ")
        for file in (name, *headers)
        for number, line in enumerate(Path(file).read_text().splitlines(), 1)
        if (marked := re.search("// FAULT: (.*)", line))
    }
    targets = re.search("// TARGETS: (.*)", text)[1].replace(" ", ";")
    return [name, "--targets", targets, "--format=json"], faults


def by_place(result):
    found = {}
    for each in result.json():
        targets = found.setdefault((each["file"], each["line"]), [])
        targets += [target for target in each["targets"] if target not in targets]
    return found


@pytest.mark.parametrize("unit", [x for x in UNITS if x not in NEED_THE_COMPILER], indirect=True)
def test_each_fault_is_found_on_its_targets_and_nothing_else(cli, unit):
    arguments, faults = unit
    assert by_place(cli("audit", *arguments, status=int(bool(faults)))) == faults


@pytest.mark.compiler
@pytest.mark.parametrize("unit", [x for x in UNITS if not x.startswith("amd-")], indirect=True)
def test_the_compiler_adds_the_rest_and_repeats_nothing(cli, unit):
    arguments, faults = unit
    is_old = re.search(r"\b([56]\d|70)\b", arguments[2])
    compiling = ("--compile", "--nvcc", nvcc("12.9" if is_old else "13.5"))
    before = sorted(Path().rglob("*"))
    result = cli("audit", *arguments, *compiling, status=int(bool(faults)))
    assert by_place(result) == faults
    assert len(result.json()) == len(faults)
    assert re.search(r"judged (\d+) of \1 compilation", result.err)
    assert sorted(Path().rglob("*")) == before


def test_each_file_gets_the_targets_of_its_command(cli):
    folder = CASES / "clean-built-for-one-chip"
    assert cli("audit", folder, "-p", folder).err.startswith("0 findings in 4 files")
    assert "hopper.cu" in cli("audit", folder, "--targets=8.0;9.0a", status=1).out
