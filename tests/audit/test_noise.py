"""One finding for each cause, and notes for what is likely meant."""

import json
import shutil
from pathlib import Path

import pytest

TARGETS = "--targets=8.0;9.0a;12.0"
FOR_HOPPER = """\
__global__ void load() { asm volatile("griddepcontrol.wait;"); }
__global__ void fence() { asm volatile("wgmma.fence.sync.aligned;"); }
__global__ void __launch_bounds__(1024, 2) bounded() {}
"""
LIMIT = """\
#if __CUDA_ARCH__ >= 800
#define MAX_THREADS_PER_SM 2048
#else
#define MAX_THREADS_PER_SM 1024
#endif
#define MAX_WARPS_PER_SM (MAX_THREADS_PER_SM / 32)
__global__ void __launch_bounds__(512, MAX_THREADS_PER_SM / 512) k() {}
"""
FROM_HOPPER = (
    "__global__ void k(int* x) {\n#if __CUDA_ARCH__ >= 900\n*x = 1;\n#else\n%s\n#endif\n}\n"
)


def test_a_file_for_one_chip_gets_the_entry_that_silences_it(cli, write):
    write("src/a.cu", FOR_HOPPER)
    (finding,) = cli("audit", "src", TARGETS, "--format=json", status=1).json()
    assert (finding["line"], finding["targets"]) == (2, ["sm_80", "sm_120"])
    entry = finding["mend"].partition("\n")[2]
    assert entry == '[[audit.files]]\nglob = "src/a.cu"\ntargets = "sm_90a"'
    write("archgen.toml", entry)
    cli("audit", "src", TARGETS)


def test_a_folder_of_such_files_is_one_finding(cli, write):
    for name in "abcde":
        write(f"src/{name}.cu", FOR_HOPPER)
    (finding,) = cli("audit", "src", TARGETS, "--format=json", status=1).json()
    assert "in 5 files of this folder" in finding["message"]


def test_what_follows_from_a_wrong_limit_is_part_of_its_finding(audit):
    (finding,) = audit(LIMIT, "--targets=7.5;8.0;8.6")
    assert (finding["rule"], finding["line"], finding["targets"]) == ("wrong-limit", 2, ["sm_86"])


@pytest.mark.parametrize("name", ["hopper", "limit"])
def test_what_an_older_release_accepted_stays_accepted(cli, write, name):
    """Release 1.6 wrote the baseline, with an entry for each line."""
    shutil.copy(Path(__file__).parent / "baselines" / f"{name}.json", "baseline.json")
    text = FOR_HOPPER if name == "hopper" else LIMIT
    write("a.cu", text)
    assert len(json.loads(Path("baseline.json").read_text())["findings"]) > 1
    cli("audit", "a.cu", TARGETS, "--baseline=baseline.json")
    write("a.cu", text + '__global__ void more() { asm("wgmma.commit_group.sync.aligned;"); }')
    cli("audit", "a.cu", TARGETS, "--baseline=baseline.json", status=1)


@pytest.mark.parametrize(
    ("otherwise", "host", "said"),
    [
        ("__trap();", "void f() { k<<<1, 1>>>(0); }", "probably intended"),
        ('printf("needs sm_90");', "void f() { k<<<1, 1>>>(0); }", "probably intended"),
        ("", "void f(bool fast) { if (fast) k<<<1, 1>>>(0); }", "under a condition"),
        ("", 'void f() { k<<<1, 1>>>(0); }\nvoid bind(M m) { m.def("f", &f); }', "a condition"),
    ],
)
def test_what_is_likely_meant_for_older_gpus_is_a_note(cli, write, otherwise, host, said):
    write("a.cu", FROM_HOPPER % otherwise + host)
    notes = cli("audit", "a.cu", TARGETS).err
    assert "a.cu:2: note: empty-kernel" in notes and said in notes


@pytest.mark.parametrize(("check", "status"), [("if (gpu.major == 9)", 0), ("if (n)", 1)])
def test_a_caller_in_another_unit_that_asks_about_the_gpu(cli, write, check, status):
    kernel = FROM_HOPPER.replace(">= 900", "< 1200") % ""
    write("src/a.cu", kernel + "void run() { k<<<1, 1>>>(0); }")
    write("src/b.cpp", f"void run();\nvoid top(Gpu gpu, int n) {{ {check} run(); }}")
    result = cli("audit", "src", "--targets=9.0;12.0", status=status)
    assert ("its caller in b.cpp may check the GPU" in result.err) == (not status)


def test_a_plain_target_is_a_fault_only_if_it_was_named(cli, write):
    fence = 'asm volatile("wgmma.fence.sync.aligned;");'
    write("a.cu", f"__global__ void k() {{\n#if __CUDA_ARCH__ == 900\n{fence}\n#endif\n}}")
    assert "if you build for the `a` target" in cli("audit", "a.cu").err
    cli("audit", "a.cu", "--targets=9.0", status=1)


@pytest.mark.parametrize(
    "text",
    [
        "__global__ void k(int* x) {\n#if __CUDA_ARCH__ < 900\nif (*x) { return; } else {\n#endif\n"
        "*x = 1;\n#if __CUDA_ARCH__ < 900\n}\n#endif\n}\nvoid f() { k<<<1, 1>>>(0); }",
        "__device__ int splits(int n) {\n#if __CUDA_ARCH__ == 900\nreturn 16;\n#else\n"
        "return n / 3;\n#endif\n}\n__global__ void k(int* x) { *x = splits(*x); }",
        "#if __CUDA_ARCH__ == 900\n#define FAST 1\n"
        "#elif __CUDA_ARCH__ == 1000\n#define FAST 1\n#endif",
        FROM_HOPPER.replace(">=", "==") % "",  # which another file picks for that chip
    ],
)
def test_idioms(audit, text):
    assert audit(text, TARGETS) == []


@pytest.mark.parametrize(
    ("guard", "instruction"),
    [
        ("== 800", "mma.sync.aligned.m16n8k256.row.col.s32.b1.b1.s32.and.popc {r0};"),
        ("== 1000 && defined(__CUDA_ARCH_SPECIFIC__)", "multimem.st.global.e4m3x4 [g], r0;"),
    ],
)
def test_a_guard_may_be_narrow_for_one_type_of_an_instruction(audit, guard, instruction):
    body = f'#if __CUDA_ARCH__ {guard}\nasm("{instruction}");\n#else\nslow();\n#endif'
    assert audit(f"__global__ void k() {{\n{body}\n}}", "--targets=8.0;10.0a;12.0") == []


def test_an_empty_kernel_on_older_gpus_is_a_note_if_only_a_template_launches_it(cli, write):
    write("a.cu", FROM_HOPPER % "" + "template <class T> void run(T x) { k<<<1, 1>>>(x); }")
    assert "under a condition" in cli("audit", "a.cu", TARGETS).err
    write("a.cu", Path("a.cu").read_text() + "\nvoid top(int* x) { run(x); }")
    cli("audit", "a.cu", TARGETS, status=1)


def test_a_header_that_no_source_includes_may_not_be_for_the_projects_targets(cli, write):
    write("src/hopper.cuh", FOR_HOPPER)
    cli("audit", "src", TARGETS, status=1)  # a library of headers
    write("src/a.cu", "")
    assert "no source is seen to include it" in cli("audit", "src", TARGETS).err
    cli("audit", "src/a.cu", "src/hopper.cuh", TARGETS, status=1)
    write("archgen.toml", '[[audit.files]]\nglob = "src/*.cuh"\ntargets = "8.0"')
    cli("audit", "src", TARGETS, status=1)


def test_the_guards_of_such_a_header_are_still_checked(cli, write):
    write("src/a.cu", "")
    write("src/k.cuh", FROM_HOPPER.replace("*x = 1;", 'asm("wgmma.fence.sync.aligned;");') % "")
    assert "src/k.cuh:3: unsupported-instruction" in cli("audit", "src", TARGETS, status=1).out


def test_a_file_full_of_two_features_is_one_finding(audit):
    instructions = ["griddepcontrol.wait;"] * 8 + ["multimem.st.global.b32 [g], r0;"] * 2
    text = "".join(
        f'__global__ void k{n}() {{ asm("{x}"); }}\n' for n, x in enumerate(instructions)
    )
    (finding,) = audit(text, TARGETS)
    assert finding["mend"].endswith('targets = "sm_90a;sm_120"')


@pytest.mark.parametrize(
    "line",
    [
        "__global__ void __launch_bounds__(512, {}) k@() {{}}",
        "void f@() {{ k<<<1, 1, {} << 15>>>(); }}",
    ],
)
@pytest.mark.parametrize(("size", "count"), [("kSize", 1), ("4", 2)])
def test_two_that_ask_too_much_by_one_constant_are_one_finding(audit, line, size, count):
    lines = [line.format(size).replace("@", each) for each in "12"]
    assert len(audit("\n".join(["constexpr int kSize = 4;", *lines]), TARGETS)) == count


@pytest.mark.parametrize(
    ("condition", "targets", "status"),
    [
        ("if (is_large)", "7.5;8.0", 0),
        ("", "7.5;8.0", 1),
        ("if (device.major >= 7)", "7.5;8.0", 1),
        ("if (is_large)", "7.5", 1),
        ("if (is_large)", "7.0;7.5", 1),
        ("if (is_large)", "gfx942", 1),
    ],
)
def test_shared_memory_that_only_older_gpus_lack(cli, write, condition, targets, status):
    launch = f"{condition} k<<<1, 32, 80 * 1024>>>();"
    write("a.cu", f"void run(bool is_large, cudaDeviceProp device) {{ {launch} }}")
    result = cli("audit", "a.cu", f"--targets={targets}", status=status)
    assert ("note: shared-memory" in result.err) == (status == 0)


@pytest.mark.parametrize(
    "test", ["0", 'false && "no"', '!"no"', '("no", false)', '"no" && 0', '(0) && "no"']
)
def test_an_assertion_that_must_fail_is_a_trap(cli, write, test):
    write("a.cu", FROM_HOPPER % f"assert({test});" + "void run() { k<<<1, 1>>>(0); }")
    assert "note: empty-kernel: k traps" in cli("audit", "a.cu", TARGETS).err
