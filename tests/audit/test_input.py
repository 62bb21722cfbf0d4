"""What `archgen audit` reads and prints: odd files, silencing, and formats."""

import os
import re
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import archgen
from archgen.audit.compiler.builds import Build
from archgen.audit.rules.catalog import RULES
from archgen.audit.run import Auditor, Project

DATABASE = archgen.load()
WRONG = "#if __CUDA_ARCH__ == 90\n#endif\n"


def places(result):
    return [(each["file"], each["line"]) for each in result.json()]


@pytest.mark.parametrize(
    ("content", "line"),
    [
        (b"\xef\xbb\xbf" + WRONG.encode(), 1),
        (f"\n\n{WRONG}".replace("\n", "\r\n"), 3),
        (f"\n{WRONG}".replace("\n", "\r"), 2),
        (b"// caf\xe9 \xff\n" + WRONG.encode(), 2),
        ("#define A \\\r\n 1\r\n#if __CUDA_\\\r\nARCH__ \\\r\n == 90\r\n#endif", 3),
        (f"// hidden \\\n#if 0\n/*\n#if 0\n*/ {WRONG}", 5),
        (f'char q = \'"\'; int n = 1\'000; auto s = "/*\\"";\n{WRONG}// */', 2),
        ("#error don't\n  #  if /* a\n b */ __CUDA_ARCH__ == 90\n#endif", 3),
        (f'auto s = u8R"x(\n)"\n#if 0\n)x";\n{WRONG}', 5),
    ],
)
def test_files_as_they_come(cli, write, content, line):
    write("a.cu", content)
    result = cli("audit", ".", "--format=json", status=1)
    assert (places(result), result.err) == ([("a.cu", line)], "1 finding in 1 file\n")


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("#if __CUDA_ARCH__ == 90\n", "a.cu:1: #if without #endif"),
        (f"{WRONG}#endif", "a.cu:3: #endif without #if"),
        (f"#else\n{WRONG}", "a.cu:1: #else without #if"),
        (f"#if 0\n#else\n{WRONG}#else\n#endif", "a.cu:5: #else after #else"),
    ],
)
def test_unbalanced_conditionals_are_told_and_the_audit_goes_on(cli, write, text, warning):
    write("a.cu", text)
    assert warning in cli("audit", "a.cu", status=1).err


def test_nothing_is_skipped_silently_and_nothing_read_twice(cli, write, project):
    write("src/a.cu", WRONG)
    write("src/binary.h", b"\0\1\2" + WRONG.encode())
    write("src/huge.h", " " * (16 << 20) + "\n")
    write("elsewhere/b.cuh", WRONG)
    for name, target in {"up": ".", "self.h": "self.h", "loop": "loop", "gone.cu": "x"}.items():
        (project / "src" / name).symlink_to(target)
    (project / "src/linked").symlink_to("../elsewhere")
    os.mkfifo("src/pipe.h")
    result = cli("audit", "src", "src/a.cu", "--format=json", status=1)
    assert places(result) == [("src/a.cu", 1), ("src/linked/b.cuh", 1)]
    skipped = set(re.findall(r"src/(\S+): skipped", result.err))
    assert skipped == {"binary.h", "huge.h", "self.h", "loop", "gone.cu", "pipe.h"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["gone"], "no such file"),
        (["."], "no source files"),
        ([".", "--ignore=wrong-limits"], "did you mean"),
        ([".", "--targets=9.5"], "not in the database"),
    ],
)
def test_bad_usage(cli, arguments, message):
    assert message in cli("audit", *arguments, status=2).err


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        (WRONG.replace("90", "90 // archgen: ignore") + WRONG, [3]),
        (f"/* archgen: ignore[missing-arch, impossible-arch] */\n{WRONG}{WRONG}", [4]),
        (f"// archgen: ignore[missing-arch]\n{WRONG}", [2]),
        (f"// archgen: ignore missing-arch\n{WRONG}", [2]),
        (f"// archgen: ignore mising-arch\n{WRONG}", [2]),
        (f"// archgen: ignore impossible-arch, since it is meant\n{WRONG}", []),
        (f"// archgen: ignore this is meant\n{WRONG}", []),
        (f"int a; // archgen: ignore\n{WRONG}", [2]),
        (f'"archgen: ignore-file"\n{WRONG}', [2]),
        (f"{WRONG}{WRONG}// archgen: ignore-file[impossible-arch]", []),
    ],
)
def test_silencing_by_comment(cli, write, text, lines):
    result = cli("audit", write("a.cu", text), "--format=json", status=int(bool(lines)))
    assert [line for _, line in places(result)] == lines


def test_silencing_by_rule_and_by_path(cli, write):
    for name in ("a.cu", "old.cu", "third_party/x/b.cu", "my_third_party/c.cu"):
        write(name, WRONG)
    cli("audit", ".", "--ignore", "impossible-arch")
    result = cli(
        "audit", ".", "--exclude=third_party/", "--exclude=o*.cu", "--format=json", status=1
    )
    assert [file for file, _ in places(result)] == ["a.cu", "my_third_party/c.cu"]


def test_an_exclude_matches_only_below_the_named_folder(cli, write, project):
    write("build/src/a.cu", WRONG)
    write("build/src/build/b.cu", WRONG)
    for folder in ("build/src", project / "build/src"):
        result = cli("audit", folder, "--exclude=build", "--format=json", status=1)
        assert [Path(file).name for file, _ in places(result)] == ["a.cu"]


@pytest.mark.parametrize(
    ("named", "glob"),
    [
        ("third_party", "third_party"),
        ("./third_party/", "./third_party/"),
        ("third_party", "third_*"),
        ("third_party", "third_party/**"),
        ("third_party/lib", "third_party"),
        ("third_party/lib", "third_party/lib"),
        ("{project}/third_party", "third_party"),
        ("{project}/third_party", "{project}/third_party"),
    ],
)
def test_an_exclude_leaves_out_a_named_folder(cli, write, project, named, glob):
    write("csrc/a.cu", f'{WRONG}#include "../third_party/lib/b.cuh"')
    write("third_party/lib/b.cuh", WRONG)
    write("third_party/lib/c.cu", WRONG)
    folder, exclude = named.format(project=project), f"--exclude={glob.format(project=project)}"
    for folders in (["csrc", folder], [folder, "csrc"]):
        result = cli("audit", *folders, exclude, "--format=json", status=1)
        assert [file for file, _ in places(result)] == ["csrc/a.cu"]
        assert "left out by --exclude" in result.err


def test_an_exclude_spares_the_folder_that_it_is_run_in(cli, write, project, monkeypatch):
    write("build/src/a.cu", WRONG)
    write("other/b.cu", WRONG)
    monkeypatch.chdir("build")
    for folder in (".", "src", project / "build"):
        result = cli("audit", folder, "../other", "--exclude=build", "--format=json", status=1)
        assert len(result.json()) == 2


def test_an_audit_of_nothing_says_so(cli, write):
    write("third_party/a.cu", WRONG)
    assert "nothing was audited" in cli("audit", "third_party/a.cu", "--exclude=third_party").err
    result = cli("audit", "third_party", "--exclude=third_party", status=2)
    assert "nothing was audited" in result.err
    wide = write("wide.cu", WRONG.encode("utf-16"))
    assert "none of the files could be read" in cli("audit", wide, status=2).err


def test_the_summary_counts_what_was_not_seen(cli, write):
    write("a.cu", '#include "gone.h"\n#if LEVEL > 2\n#endif\n#ifdef FAST\n#endif\n')
    write("b.h", b"\0")
    summary = cli("audit", ".").err.splitlines()[-1]
    assert "2 guards could not be evaluated; 1 file skipped; 1 header not found" in summary


def test_text_sarif_and_progress(cli, write, monkeypatch):
    write("my file.cu", "\n" + WRONG)
    assert cli("audit", ".", status=1).out.startswith("my file.cu:2: impossible-arch: ")
    log = cli("audit", ".", "--format=sarif", status=1).json()
    (result,) = log["runs"][0]["results"]
    assert log["version"] == "2.1.0"
    assert result["ruleId"] in [rule["id"] for rule in log["runs"][0]["tool"]["driver"]["rules"]]
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20file.cu"},
        "region": {"startLine": 2, "startColumn": 1, "endLine": 2, "endColumn": 24},
    }
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "file 1/1" in cli("audit", ".", status=1).err


FRAGMENTS = [
    *("\n#if ", "\n#ifndef A", "\n#elif ", "\n#else", "\n#endif", "\n#define A ", "\n#error", "\n"),
    *("__CUDA_ARCH__", "defined", " A ", "==", "90", "1024", "9" * 30, "<<", "/0", "?", "return "),
    *("asm(", '"wgmma.x;"', "__launch_bounds__(", "MAX_THREADS_PER_SM", "constexpr int A=", "if"),
    *(
        "__global__ ",
        'R"(',
        "/*",
        "*/",
        "//",
        "\\\n",
        "archgen: ignore[",
        "\u00b2",
        "\ufffd",
        "else",
    ),
    *"(){};:,\"'\\=#",
]


def audit_of(path):
    build = Build(frozenset(DATABASE.targets))
    project = Project(lambda _: [build], lambda _: False, ["P"], lambda _: True)
    return Auditor(DATABASE, project, [path], RULES, lambda warning: None).audit().findings


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=40).map("".join))
def test_any_text_gives_findings_within_the_file(text):
    text = "// __CUDA_ARCH__\n" + text
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a.cu").write_text(text)
        findings = audit_of(Path(folder, "a.cu"))
    assert all(1 < each.line <= text.count("\n") + 1 and each.targets for each in findings)


@pytest.mark.parametrize(
    "text",
    [
        "#if " + "(" * 900 + "__CUDA_ARCH__" + ")" * 900 + "\n#endif\n",
        "#if " + "!" * 100_000 + "1\n#endif\n",
        "#if 1\n" * 5000 + "#endif\n" * 5000,
        "".join(f"#define M{n + 1} M{n} + M{n}\n" for n in range(200)) + "#if M200\n#endif\n",
    ],
    ids=["parentheses", "operators", "conditionals", "macros"],
)
def test_extreme_nesting_does_not_stop_the_audit(cli, write, text):
    assert len(cli("audit", write("a.cu", text + WRONG), "--format=json", status=1).json()) == 1
