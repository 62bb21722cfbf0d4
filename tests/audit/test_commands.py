"""What `-p` takes from a command, and what it says where the commands do not apply."""

import json
from pathlib import Path

import pytest
from support.compilers import SCRIPTS, needed, nvcc, run

FAULT = '__global__ void k() { asm("cp.async.wait_all;"); }\n'  # on sm_75
WITH_BOTH = f"#if defined(A) && B == 2\n{FAULT}#endif\n"


@pytest.fixture
def commands(write):
    def write_commands(by_file, folder=".", **more):
        entries = [{"file": file, "command": x, **more} for file, x in by_file.items()]
        write(f"{folder}/compile_commands.json", json.dumps(entries))

    return write_commands


@pytest.fixture
def faulty_targets(cli):
    def audit(*arguments):
        found = cli("audit", *arguments, "-p", ".", "--format=json", status=None).json()
        return [target for each in found for target in each["targets"]]

    return audit


@pytest.mark.parametrize(
    "options",
    [
        "-DA=1,B=2",
        "-Xcompiler=-DA=1 -Xcompiler -Wall,-DB=2",
        "--options-file outer.rsp",
        "-Iinclude -include both.h",
        "-isystem include --pre-include=both.h",
        "-Xcompiler -include,include/both.h",
    ],
)
def test_macros_however_they_are_given(write, commands, faulty_targets, options):
    write("outer.rsp", "-DA -optf inner.rsp")
    write("inner.rsp", "-DB=2")
    write("include/both.h", "#define A\n#define B 2\n")
    write("src/a.cu", WITH_BOTH)
    commands({"src/a.cu": f"nvcc -arch=sm_75 {options} -c src/a.cu"})
    assert faulty_targets("src") == ["sm_75"]
    commands({"src/a.cu": "nvcc -arch=sm_75 -c src/a.cu"})
    assert faulty_targets("src") == []


@pytest.mark.parametrize("name", ["a.cpp", "a.kernel"])
@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("nvcc --x cu -arch=sm_75", ["sm_75"]),
        ("clang++ -xcuda --offload-arch=sm_75", ["sm_75"]),
        ("clang++ -xcuda --offload-arch=sm_75,sm_80 --no-offload-arch=sm_75", []),
    ],
)
def test_the_language_and_the_targets(write, commands, faulty_targets, name, command, expected):
    write(name, FAULT)
    commands({name: f"{command} -c {name}"})
    assert faulty_targets(".") == expected


def test_cmakes_precompiled_header_under_clang(write, commands, faulty_targets):
    write("pch/both.hxx", "#define A\n#define B 2\n")
    write("src/a.cu", WITH_BOTH)
    pch = "-Xclang -include-pch -Xclang pch/both.hxx.pch -Xclang -include -Xclang pch/both.hxx"
    commands({"src/a.cu": f"clang++ --cuda-gpu-arch=sm_75 {pch} -c src/a.cu"})
    assert faulty_targets("src") == ["sm_75"]


def test_a_command_for_windows(write, commands, faulty_targets):
    write("my libs/include/both.h", "#define A\n#define B 2\n")
    write("src/a.cu", f"#include <both.h>\n{WITH_BOTH}")
    command = r'C:\CUDA\bin\nvcc.exe -arch=sm_75 -I"my libs\include" -c src\a.cu'
    commands({r"src\a.cu": command})
    assert faulty_targets("src") == ["sm_75"]


def test_options_files_that_are_missing_or_loop(cli, write, commands):
    write("a.cu", "")
    commands({"a.cu": "nvcc -arch=sm_75 -optf a.rsp -c a.cu"})
    assert "a.rsp is missing, so its options are not known" in cli("audit", ".", "-p.").err
    write("a.rsp", "-optf a.rsp")
    assert "a.rsp leads back to itself" in cli("audit", ".", "-p.", status=2).err


@pytest.mark.compiler
def test_the_version_of_condas_nvcc(write, commands, faulty_targets):
    text = f"#if __CUDACC_VER_MAJOR__ == 12 && __CUDACC_VER_MINOR__ == 9\n{FAULT}#endif\n"
    write("a.cu", text)
    Path("env").mkdir()  # a name that tells no version
    header = nvcc("12.9").parents[1].glob("targets/*/include/cuda_runtime_api.h")
    write("env/targets/x86_64-linux/include/cuda_runtime_api.h", next(header).read_bytes())
    commands({"a.cu": f"{write('env/bin/nvcc', '')} -arch=sm_75 -c a.cu"})
    assert faulty_targets("a.cu") == ["sm_75"]


@pytest.mark.compiler
def test_what_ninja_prints(cli, write):
    write("a.cu", FAULT)
    write(
        "build.ninja",
        "rule cu\n  command = nvcc -arch=sm_75 -c $in -o $out\n"
        "rule copy\n  command = cp $in $out\n"
        "build a.o: cu a.cu\nbuild kept.txt: copy a.cu\nbuild all: phony a.o\n",
    )
    write("compile_commands.json", run(needed(SCRIPTS / "ninja", "ninja"), "-t", "compdb"))
    assert "" in [x["command"] for x in json.loads(Path("compile_commands.json").read_text())]
    assert "targets: sm_75\n" in cli("audit", ".", "-p.", status=1).out


def test_commands_from_a_container(cli, write, commands):
    write("a.cu", FAULT)
    commands({"a.cu": "nvcc -arch=sm_75 -c a.cu"}, directory="/workspace/acme")
    said = cli("audit", ".", "-p.", status=2).err
    assert "none of the audited files has a command there; it lists /workspace/acme/a.cu" in said


def test_the_summary_counts_the_files_with_a_command(cli, write, commands):
    for name in ("a.cu", "b.cu", "c.h"):
        write(name, "")
    commands({"a.cu": "nvcc -arch=sm_75 -c a.cu"})
    said = cli("audit", ".", "-p.").err
    assert "no command for b.cu\n" in said
    assert "1 of 3 files had a command" in said
    commands({"b.cu": "nvcc -arch=sm_75 -c b.cu"}, "second", directory="..")
    assert "2 of 3 files had a command" in cli("audit", ".", "-p.", "-psecond").err


def test_targets_that_no_command_has(cli, write, commands):
    write("a.cu", "")
    write("b.cu", FAULT)
    commands({"a.cu": "nvcc -arch=sm_80 -c a.cu", "b.cu": "nvcc -arch=sm_75 -c b.cu"})
    problem = "no command builds for sm_120"
    assert problem in cli("audit", ".", "-p.", "--targets=12.0", status=2).err
    said = cli("audit", ".", "-p.", "--targets=8.0;12.0").err
    assert problem in said
    assert "not built for any of --targets, so left out: b.cu" in said


def test_commands_for_the_host_alone(cli, write, commands):
    write("a.cpp", FAULT)
    commands({"a.cpp": "g++ -c a.cpp"})
    assert "no file is compiled as CUDA" in cli("audit", ".", "-p.", status=2).err


def test_a_glob_that_matches_nothing(cli, write):
    entry = '[[audit.files]]\nglob = "%s"\ntargets = "8.0"\n'
    write("archgen.toml", entry % "scr/*.cu" + entry % "tools/*.cu")
    write("src/a.cu", "")
    write("tools/b.cu", "")
    said = cli("audit", "src").err
    assert "note: scr/*.cu matches no file" in said
    assert "tools" not in said


def test_targets_that_all_stop_at_an_error(cli, write):
    write("a.cu", "#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 900\n#error old\n#endif\n")
    assert "stops at an #error on sm_80" in cli("audit", ".", "--targets=8.0;9.0").err
    assert "nothing was audited" in cli("audit", ".", "--targets=8.0", status=2).err
