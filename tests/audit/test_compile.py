"""`archgen audit --compile`"""

import json
import sys
from pathlib import Path

import pytest
from support.compilers import nvcc

pytestmark = pytest.mark.compiler

BETWEEN = """
template <class Body> struct only_hopper : Body {
  __device__ void operator()(float* x) {
#if __CUDA_ARCH__ >= 900 && __CUDA_ARCH__ < 1000
    Body::operator()(x);
#else
    %s
#endif
  }
};
struct Twice { __device__ void operator()(float* x) { x[threadIdx.x] *= 2; } };
template <class Op> __global__ void apply(float* x) { Op{}(x); }
void launch(const cudaDeviceProp& device, float* x) {
  if (%s) apply<only_hopper<Twice>><<<1, 32>>>(x);
}
"""


@pytest.fixture
def compiled(cli, write):
    def audit(text, *options, status=None):
        write("a.cu", text)
        compiling = ("--compile", "--nvcc", nvcc(), "--format=json")
        return cli("audit", ".", *compiling, *options, status=status)

    return audit


def brief(result):
    return [(x["file"], x["line"], x["rule"], x["targets"]) for x in result.json()]


@pytest.mark.parametrize(
    ("otherwise", "activity"),
    [
        ("", "is empty"),
        ("__trap();", "only traps"),
        ("assert(!threadIdx.x && false);", "only traps"),
        ('if (threadIdx.x == 0) printf("sm_%d\\n", 90);', "only prints"),
    ],
)
def test_a_kernel_that_does_nothing_where_it_is_launched(compiled, otherwise, activity):
    text = "#include <cassert>\n#include <cstdio>" + BETWEEN % (otherwise, "device.major >= 9")
    result = compiled(text, "--targets=8.0;9.0;12.0")
    assert brief(result) == [("a.cu", 13, "empty-kernel", ["sm_120"])]
    assert f"apply {activity}" in result.json()[0]["message"]
    assert f"note: apply {activity} on sm_80" in result.err


def test_a_matching_host_check_and_a_single_target(compiled):
    assert brief(compiled(BETWEEN % ("", "device.major == 9"), "--targets=9.0;12.0")) == []
    assert len(brief(compiled(BETWEEN % ("", "device.major >= 9"), "--targets=12.0"))) == 1


def test_kernels_that_are_meant_to_do_nothing(compiled):
    text = '#include <cstdio>\n__global__ void warm() {}\n__global__ void hi() { printf("hi"); }\n'
    compiled(text + "void f() { warm<<<1, 1>>>(); hi<<<1, 1>>>(); }", "--targets=9.0", status=0)


def test_an_error_is_reported_once_at_the_users_own_line(compiled, write):
    write("include/lib/tile.h", "template <int N> __device__ void f() { static_assert(N < 900); }")
    text = "#include <lib/tile.h>\n__global__ void k(int* x) {\n#ifdef __CUDA_ARCH__\n"
    text += "  f<__CUDA_ARCH__>();\n#endif\n  *x = 1;\n}"
    expected = ("include/lib/tile.h", 1, "compile-error", ["sm_90", "sm_120"])
    assert brief(compiled(text, "--targets=8.0;9.0;12.0")) == [expected]


def test_an_error_in_a_library_is_shown_where_it_is_used(cli, write):
    write("lib/tile.h", "template <int N> __device__ void f() { static_assert(N < 900); }")
    write("src/a.cu", '#include "tile.h"\n__global__ void k() {\n  f<__CUDA_ARCH__>();\n}')
    options = ("-Ilib", "--targets=9.0", "--compile", "--nvcc", nvcc(), "--format=json")
    assert brief(cli("audit", "src", *options, status=1)) == [
        ("src/a.cu", 3, "compile-error", ["sm_90"])
    ]


def test_with_no_targets_only_later_chips_are_findings(compiled):
    arch = "__CUDA_ARCH__"
    result = compiled(f"#ifdef {arch}\nstatic_assert({arch} >= 800 && {arch} < 1210);\n#endif")
    assert brief(result) == [("a.cu", 2, "compile-error", ["sm_121"])]
    assert "does not compile for sm_75;" in result.err


def test_an_entrys_flags_are_arguments_and_its_command_is_never_run(compiled, write, project):
    spy = write("spy", f"#!/bin/sh\ntouch {project}/ran\n", executable=True)
    write("system/config.h", "#define FROM_SYSTEM 1")
    value = f'"$(touch {project}/ran) `touch {project}/ran`, x"'
    arguments = [str(spy), "-std", "c++20", "-isystem", "system", "-DN=3"]
    arguments += [f"-DTEXT={value}", "-DTWICE(x)=x+x", "-arch=sm_80", "-c", "a.cu", "-o", "a.o"]
    write("compile_commands.json", json.dumps([{"file": "a.cu", "arguments": arguments}]))
    text = "#include <config.h>\nconsteval int n() { return TWICE(N); }\n"
    text += f"static_assert(n() == 6 && FROM_SYSTEM && sizeof(TEXT) == {len(value) - 1});"
    assert "judged 1 of 1" in compiled(text, "-p", ".", status=0).err
    assert not Path("ran").exists()
    assert not Path("a.o").exists()


def test_a_path_that_a_shell_would_expand_is_not_compiled(cli, write):
    write("$(touch ran)/a.cu", "")
    result = cli("audit", ".", "--targets=8.0", "--compile", "--nvcc", nvcc(), status=2)
    assert "would misread the $" in result.err


def test_what_was_not_compiled_is_said(compiled, write):
    assert "absent.h" in compiled('#include "absent.h"', "--targets=8.0", status=2).err
    write("b.cu", "")
    said = compiled('#include "absent.h"', "--targets=6.1;8.0", status=0).err
    assert "a.cu: not compiled for sm_80" in said
    assert "lacks sm_61" in said
    assert "judged 1 of 4" in said


def test_headers_alone_are_not_a_pass(cli, write):
    write("a.cuh", "")
    assert "no .cu file" in cli("audit", ".", "--compile", "--nvcc", nvcc(), status=2).err


def test_an_nvcc_that_does_nothing_is_not_a_pass(cli, write):
    write("a.cu", "")
    script = f'#!/bin/sh\ncase "$1" in --*) exec "{nvcc()}" "$@";; esac\n'
    options = ("--targets=8.0", "--compile", "--nvcc", write("nvcc", script, executable=True))
    assert "wrote no PTX" in cli("audit", "a.cu", *options, status=2).err


def test_progress(compiled, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "compiled 2/2" in compiled("", "--targets=8.0;9.0", status=0).err


def test_a_librarys_kernel_is_reported_in_the_file_that_instantiates_it(cli, write):
    write("lib/apply.h", BETWEEN % ("", "true"))
    write("a.cu", '#include "lib/apply.h"\n')
    options = ("--targets=9.0;12.0", "--compile", "--nvcc", nvcc(), "--format=json")
    assert brief(cli("audit", "a.cu", *options, status=1)) == [
        ("a.cu", 1, "empty-kernel", ["sm_120"])
    ]
    write(
        "a.cu", '#include "lib/apply.h"\nbool fits(cudaDeviceProp gpu) { return gpu.major == 9; }'
    )
    assert "note: apply is empty on sm_120" in cli("audit", "a.cu", *options).err


def test_the_host_compiler_is_the_commands(compiled, write):
    write("tools/gcc", '#!/bin/sh\nexec /usr/bin/g++ -DFROM_THE_WRAPPER "$@"\n', executable=True)
    text = "#ifndef FROM_THE_WRAPPER\nstatic_assert(false);\n#endif\n"

    def audit(host_compiler, status):
        command = f"nvcc -ccbin {host_compiler} -arch=sm_80 -c a.cu"
        write("compile_commands.json", json.dumps([{"file": "a.cu", "command": command}]))
        return compiled(text, "-p", ".", status=status)

    audit("tools/gcc", 0)
    audit("tools", 0)
    assert "g++-99 is not here, so nvcc uses its default" in audit("g++-99", 1).err


def test_the_host_pass_is_compiled_unless_the_command_has_none(compiled, write):
    text = "__global__ void k(int* x) { *x = __CUDA_ARCH__; }"
    result = compiled(text, "--targets=8.0;9.0")
    assert brief(result) == [("a.cu", 1, "compile-error", ["sm_80", "sm_90"])]
    assert "host pass stops here" in result.json()[0]["message"]
    command = "nvcc -arch=sm_80 -ptx a.cu"
    write("compile_commands.json", json.dumps([{"file": "a.cu", "command": command}]))
    compiled(text, "-p", ".", status=0)


def test_a_host_pass_that_could_not_run_is_said(compiled):
    text = '#ifndef __CUDA_ARCH__\n#include "absent.h"\n#endif\n'
    assert "not compiled for the host: absent.h" in compiled(text, "--targets=8.0").err


def test_each_pass_sees_the_commands_whole_list_of_targets(compiled, write):
    command = "nvcc -gencode arch=compute_90a,code=sm_90a -arch=sm_80 -c a.cu"
    write("compile_commands.json", json.dumps([{"file": "a.cu", "command": command}]))
    text = "constexpr int list[] = {__CUDA_ARCH_LIST__};\n"
    text += "static_assert(sizeof(list) == 2 * sizeof(int) && list[0] == 800 && list[1] == 900);"
    compiled(text, "-p", ".", "--targets=9.0", status=0)


def test_the_ptx_overrules_the_text_both_ways(compiled, audit):
    launch = "void run(int* x) { k<<<1, 1>>>(x); }"
    guarded = "#if __CUDA_ARCH__ < 1000\n*x = 1;\n#else\n%s\n#endif"
    # The text takes a constructor that works for a plain declaration.
    working = "struct Marks { __device__ Marks() { *(volatile int*)8 = 1; } };\n"
    working += f"__global__ void k(int* x) {{\n{guarded % 'Marks marks;'}\n}}\n{launch}"
    assert audit(working, "--targets=9.0;12.0")
    assert brief(compiled(working, "--targets=9.0;12.0")) == []
    idle = f"__global__ void k(int* x) {{\n{guarded % 'int y = 0; y += 1;'}\n}}\n{launch}"
    assert audit(idle, "--targets=9.0;12.0") == []
    assert brief(compiled(idle, "--targets=9.0;12.0")) == [("a.cu", 1, "empty-kernel", ["sm_120"])]
