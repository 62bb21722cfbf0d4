"""A verdict does not depend on how a name is spelled, unless the table of guesses knows it."""

import itertools
import re
import shutil
from pathlib import Path

import pytest

CASES = Path(__file__).parent / "cases"
UNITS = sorted(path.relative_to(CASES).as_posix() for path in CASES.glob("*/*.cu"))

TELLING = ("metadata", "is_supported", "FENCE", "zero_unused_rows", "search", "chopper")
TELLING += ("unsupported", "sm_count", "not_implemented", "check_all", "kUnused", "trap")
GUESSED = {"MAX_THREADS_PER_SM", "MIN_BLOCKS_PER_SM", "WARP_SIZE"}
NOT_THE_USERS = re.compile(
    r"_\w+|(?:cuda|NV_|ARCHGEN_|SM\d)\w*|asm|atomicAdd|auto|blockIdx|bool|char|class|const"
    r"|constexpr|define|defined|elif|else|endif|ext_vector_type|extern|false|float\d?|fmaxf|for|if"
    r"|ifdef|inline|int|major|namespace|nvcuda|operator|return|short|sizeof|static|static_cast"
    r"|struct|template|threadIdx|true|unsigned|using|void|volatile|warpSize|x|y"
    r"|async"  # a part of an opcode
)
TOKEN = re.compile(r'//.*|#\s*(?:include|pragma).*|"[^"\n]*"|\d[\w.]*|\w+')
HOPPER_ONLY = "__global__ void k(int* x) {\n#if __CUDA_ARCH__ == 900\n*x = 1;\n#endif\n}\n"


def renamed(texts, shift):
    """The texts, with telling names in place of the user's."""
    rotated = TELLING[shift:] + TELLING[:shift]
    supply = (name + "_" * count for count in itertools.count() for name in rotated)
    names = {}

    def rename(token):
        word = token[0]
        if not word.isidentifier() or word in GUESSED or NOT_THE_USERS.fullmatch(word):
            return word
        return names.get(word) or names.setdefault(word, next(supply))

    return [TOKEN.sub(rename, text) for text in texts]


@pytest.mark.parametrize("unit", UNITS)
def test_other_names_get_the_same_findings(cli, unit):
    folder, name = unit.split("/")
    shutil.copytree(CASES / folder, ".", dirs_exist_ok=True)
    paths = [Path(name), *Path().glob("*.cuh"), *Path().glob("*.h")]
    texts = [path.read_text() for path in paths]
    if "gpu/arch.h" in texts[0]:
        cli("render", "--out", "gpu")
    targets = re.search("// TARGETS: (.*)", texts[0])[1].replace(" ", ";")

    def findings():
        found = cli("audit", name, "--targets", targets, "--format=json", status=None).json()
        return [(x["file"], x["line"], x["rule"], x["targets"]) for x in found]

    expected = findings()
    for shift in range(0, len(TELLING), 2):
        changed = renamed(texts, shift)
        assert changed != texts
        for path, text in zip(paths, changed, strict=True):
            path.write_text(text)
        assert findings() == expected, changed


@pytest.fixture
def checked(cli, write):
    """Audits a launch of a kernel that is empty on sm_120, after a statement."""

    def audit(statement, before="", status=0):
        write("a.cu", f"{before}\n{HOPPER_ONLY}void run(int* x) {{ {statement}\nk<<<1, 1>>>(x); }}")
        return cli("audit", "a.cu", "--targets=9.0;12.0", status=status)

    return audit


@pytest.mark.parametrize(
    ("statement", "name"),
    [
        ("if (!is_supported()) return;", "is_supported"),
        ("if (!isHopper()) return;", "isHopper"),
        ("if (get_sm_version() != 90) return;", "get_sm_version"),
        ("MY_CHECK(properties()->major == 9);", "MY_CHECK"),
    ],
)
def test_a_guess_that_hides_a_finding_is_a_note(checked, statement, name):
    assert re.search(
        rf"a\.cu:3: note: empty-kernel: .*\(sm_120\); .*{name}", checked(statement).err
    )


@pytest.mark.parametrize("name", ["metadata", "unsupportedness", "search", "small", "chopper"])
def test_a_part_of_a_word_is_no_guess(checked, name):
    checked(f"if (!{name}()) return;", status=1)


def test_a_definition_counts_for_more_than_its_name(checked):
    checked("if (!is_supported(*x)) return;", "bool is_supported(int n) { return n > 0; }", 1)
    honest = "bool fine(const cudaDeviceProp& gpu) { return gpu.major == 9; }"
    assert "note" not in checked("if (!fine(current())) return;", honest).err


def test_the_configuration_adds_guesses(checked, write):
    checked("if (!can_run_fast()) return;", status=1)
    write("archgen.toml", '[audit.guesses]\ngpu_checks = ["can_run *"]')
    assert "can_run_fast is guessed" in checked("if (!can_run_fast()) return;").err
    assert "is_supported is guessed" in checked("if (!is_supported()) return;").err


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('gpu_check = ["a"]', "gpu_checks"),
        ('traps = ["ns::stop()"]', "without :: or ()"),
        ("traps = 3", "traps"),
    ],
)
def test_a_bad_guess_is_refused(checked, write, line, said):
    write("archgen.toml", f"[audit.guesses]\n{line}")
    error = checked("", status=2).err
    assert said in error and "archgen.toml:2" in error


@pytest.mark.parametrize(
    ("code", "is_found"),
    [
        ("__global__ void k() { cg::this_cluster().sync(); }", True),
        ("__global__ void k() { auto this_cluster = cg::this_cluster(); }", True),
        ("__global__ void k() { this_cluster().sync(); }", True),
        ("void f(Set* all) { Set* this_cluster = all; this_cluster->add(); }", False),
        ("void f(int this_cluster) { use(this_cluster); }", False),
        ("void f(Walk walk) { walk.this_cluster(); }", False),
        ("struct Walk { int this_cluster; };\nint Walk::f() { return this_cluster; }", False),
        ("int this_cluster;\nvoid f() { this_cluster = 1; }", False),
    ],
)
def test_a_users_name_is_no_intrinsic(audit, code, is_found):
    rules = [each["rule"] for each in audit(code, "--targets=8.0;9.0")]
    assert rules == ["unsupported-instruction"] * is_found
