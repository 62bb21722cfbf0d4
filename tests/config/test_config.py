"""archgen.toml."""

import re
from pathlib import Path

import pytest
from support.facts import GENERATED, SM_130

CONFIG = """\
data = ["gpus.yaml"]

[[output]]
dir = "include/acme"
prefix = "ACME"
namespace = "acme::gpu"

[[output]]
dir = "csrc"
preset = "vllm"
"""
IN_PYPROJECT = "[project]\nname = 'x'\n[tool.archgen]\n" + CONFIG.replace("[[", "[[tool.archgen.")
OUTPUT = '[[output]]\ndir = "out"\n'


def names_in(directory):
    return sorted(path.name for path in directory.iterdir())


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("archgen.toml", CONFIG),
        ("archgen.toml", "\ufeff" + CONFIG.replace("\n", "\r\n")),
        ("archgen.toml", CONFIG.replace('"include/acme"', r"'include\acme'")),
        ("pyproject.toml", IN_PYPROJECT),
    ],
)
def test_the_configuration_is_found_from_below(cli, write, project, monkeypatch, name, text):
    write(name, text)
    write("gpus.yaml", SM_130)
    monkeypatch.chdir(write("deep/down/pyproject.toml", "not even [ TOML").parent)
    cli("render")
    cli("check")
    assert "#  define ACME_TILE_M 192" in (project / "include/acme/arch.h").read_text()
    assert "namespace gpu {" in (project / "include/acme/macros.h").read_text()
    assert names_in(project / "csrc") == ["launch_bounds_utils.h"]
    assert "Example" in cli("list").out


def test_paths_are_relative_to_a_named_configuration(cli, write, project):
    cli("render", "--config", write("elsewhere/gpu.toml", OUTPUT))
    assert (project / "elsewhere/out/arch.h").exists()


def test_chosen_files_bring_what_they_include(cli, write, project):
    write("archgen.toml", OUTPUT + 'files = ["tma.h"]')
    cli("render")
    assert names_in(project / "out") == ["macros.h", "tma.h", "tma_constants.h"]


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("dat = []", 1, 'did you mean "data"'),
        (OUTPUT + "# prefx\n" + OUTPUT + 'prefx = "A"', 6, 'did you mean "prefix"'),
        (OUTPUT + 'dir = "b"', 3, "not valid TOML"),
        (OUTPUT + 'prefix = "A', 3, "not valid TOML"),
        ('[[output]]\ndir = "a\\gpu"', 2, "write paths with /"),
        ('[[output]]\ndir = "a\\new"', 2, "write paths with /"),
        (OUTPUT + '\n[[output]]\nprefix = "A"', 4, "needs dir"),
        ('[output]\ndir = "a"', 1, "double brackets"),
        ("output = [1]", 1, "expected a table"),
        (OUTPUT + 'data = ["a"]', 3, "above the first"),
        (OUTPUT + "prefix = 3", 3, "text in quotes"),
        (OUTPUT + 'prefix = "A-B"', 3, "not a prefix"),
        (OUTPUT + 'namespace = "a::class"', 3, "not a C++ namespace"),
        (OUTPUT + 'unknown_arch = "warning"', 3, 'did you mean "warn"'),
        (OUTPUT + 'preset = "vlm"', 3, 'did you mean "vllm"'),
        (OUTPUT + 'preset = "thrust"\nprefix = "A"', 4, "no prefix to set"),
        (OUTPUT + 'files = [\n"../arch.h",\n]', 3, "unknown file"),
        (OUTPUT + "files = []", 3, "empty"),
        ('data = ["gone.yaml"]', 1, "no file"),
        ('\ntemplates = ["gone"]', 2, "no directory"),
        (OUTPUT + '[[output]]\ndir = "x/../out"', 4, "two outputs claim"),
        (OUTPUT + '[[output]]\ndir = "OUT"', 4, "two outputs claim"),
        (OUTPUT + '[[output]]\ndir = "out/arch.h"', 2, "two outputs claim"),
        ("data = " + "[" * 50_000, 1, "too deeply nested"),
        ("[[output]]\ndir = \u201cout\u201d", 2, "curly quotes"),
        ("[[output]]\ndir =\u00a0'out'", 2, "U+00A0"),
        ("\n" + "a." * 400_000 + "a = 1", 2, "more than 100 parts"),
        ("format = 2", 1, "upgrade"),
        ("", 1, "no [[output]]"),
        (b"\n# caf\xe9", 2, "UTF-8"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_bad_configuration(cli, write, project, text, line, message):
    write("archgen.toml", text)
    error = cli("render", status=2).err
    assert re.match(rf"archgen\.toml:{line}\b", error), error
    assert message in error
    assert names_in(project) == ["archgen.toml"]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-32"])
def test_a_pyproject_in_another_encoding_is_not_passed_over(cli, write, encoding):
    write("pyproject.toml", "[project]".encode(encoding))
    cli("list")
    write("pyproject.toml", IN_PYPROJECT.encode(encoding))
    assert cli("list", status=2).err.startswith("pyproject.toml:1: this is not UTF-8")


def test_a_line_in_pyproject(cli, write):
    write(
        "pyproject.toml",
        '[tool.other]\nprefix = 1\n[[tool.archgen.output]]\ndir = "a"\nprefix = "1"',
    )
    assert cli("render", status=2).err.startswith("pyproject.toml:5: prefix:")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "no archgen.toml"),
        (["--prefix", "A"], "--out"),
        (["--out", "a", "--namespace", "a b"], "--namespace:"),
        (["--out", "a", "--preset", "x"], "cutlass-4.9"),
    ],
)
def test_bad_usage(cli, arguments, message):
    assert message in cli("render", *arguments, status=2).err


def test_no_user_macro_can_take_a_generated_name(cli, write):
    text = "".join(path.read_text() for path in GENERATED.glob("*.h"))
    # The cap is the one name that is meant to be set.
    names = set(re.findall(r"define ARCHGEN_(\w+)", text)) - {"LAUNCH_BLOCKS_CAP"}
    assert len(names) > 50
    write("archgen.toml", 'output = [{dir = "out", files = ["arch.h"]}]')
    for name in names:
        data = ("--data", write("gpus.yaml", f"macros: {{{name}: 7}}"))
        if cli("render", *data, status=None).status != 2:
            # An overlay may be older than the name, and then its macro stands alone.
            assert name.startswith("HAS_") or name in ("AMD", "MAX_WARP_SIZE", "HAS")
            defined = re.findall(rf"define ARCHGEN_{name} +(.*)", Path("out/arch.h").read_text())
            assert defined == ["7"]
