"""Baselines and SARIF."""

import json
from pathlib import Path

import jsonschema
import pytest
from support.compilers import nvcc, tool

WRONG = "#if __CUDA_ARCH__ == 90\n#endif\n"
BOUND = "__global__ void __launch_bounds__(1024, 2) k() {}\n"


def test_a_baseline_survives_moved_lines_and_another_folder(cli, write, project, monkeypatch):
    write("src/a.cu", WRONG + BOUND)
    assert cli("audit", "src", "--write-baseline", "known.json").out == ""
    write("src/a.cu", "\n\n" + BOUND.replace(", ", ",") + WRONG.replace("90\n", "90  // old\n"))
    monkeypatch.chdir("src")
    result = cli("audit", project / "src", "--baseline", "../known.json")
    assert result.err.startswith("0 findings in 1 file; 2 more in ../known.json\n")


def test_a_copy_of_an_accepted_fault_is_new(cli, write):
    write("a.cu", WRONG)
    cli("audit", ".", "--write-baseline", "known.json")
    write("a.cu", WRONG * 2)
    write("b.cu", WRONG)
    found = cli("audit", ".", "--baseline", "known.json", "--format=json", status=1).json()
    assert [(each["file"], each["line"]) for each in found] == [("a.cu", 3), ("b.cu", 1)]


def copies(count):
    return "__global__ void k() {\n" + '  asm("cp.async.wait_all;");\n' * count + "}\n"


def test_a_copy_in_the_same_function_is_new(cli, write):
    write("a.cu", copies(2))
    command = ("audit", "a.cu", "--targets=7.5")
    cli(*command, "--write-baseline=known.json")
    write("a.cu", copies(1))
    cli(*command, "--baseline=known.json")
    write("a.cu", copies(3))
    assert "3 statements" in cli(*command, "--baseline=known.json", status=1).out


def test_an_entry_with_no_count_accepts_any_and_says_so(cli, write):
    code = 'asm("cp.async.wait_all;");'
    entry = {"file": "a.cu", "rule": "unsupported-instruction", "code": code, "targets": ["sm_75"]}
    write("known.json", json.dumps({"archgen_baseline": 1, "findings": [entry]}))
    command = ("audit", "a.cu", "--targets=7.5", "--baseline=known.json")
    write("a.cu", copies(1))
    assert "note" not in cli(*command).err
    write("a.cu", copies(2))
    assert "how many copies it accepts of the fault at a.cu:2" in cli(*command).err
    write("known.json", json.dumps({"archgen_baseline": 1, "findings": [entry | {"copies": "2"}]}))
    assert "finding 1: copies must be a whole number" in cli(*command, status=2).err


@pytest.mark.compiler
def test_a_second_compile_error_in_a_function_is_new(cli, write):
    command = ("audit", "a.cu", "--targets=8.0", "--compile", "--nvcc", nvcc())
    write("a.cu", "__global__ void k() {\n  first();\n}")
    cli(*command, "--write-baseline=known.json")
    write("a.cu", "__global__ void k() {\n  first();\n  second();\n}")
    assert "2 lines in this function" in cli(*command, "--baseline=known.json", status=1).out


def test_a_further_target_is_new_and_a_fixed_fault_is_counted(cli, write):
    write("a.cu", BOUND)
    cli("audit", ".", "--targets=8.6;8.9", "--write-baseline", "known.json")
    cli("audit", ".", "--targets=8.6", "--baseline", "known.json")
    cli("audit", ".", "--targets=8.6;12.0", "--baseline", "known.json", status=1)
    assert (
        "1 listed there but not found"
        in cli("audit", ".", "--targets=8.0", "--baseline=known.json").err
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "known.json:1:1: not valid JSON"),
        ('{"archgen_baseline": 1, "findings": [\n<<<<<<< HEAD', "known.json:2:1"),
        ("[]", "not a baseline"),
        ('{"archgen_baseline": 2}', "upgrade"),
        ('{"archgen_baseline": "1", "findings": []}', "must be a whole number; write 1"),
        ('{"archgen_baseline": 1, "findings": [{"file": "a.cu"}]}', "finding 1: it needs"),
    ],
)
def test_a_bad_baseline(cli, write, text, message):
    write("a.cu", WRONG)
    assert message in cli("audit", ".", "--baseline", write("known.json", text), status=2).err


def test_no_other_file_is_overwritten(cli, write):
    cli("audit", ".", "--write-baseline", write("a.cu", WRONG), status=2)
    assert Path("a.cu").read_text() == WRONG


@pytest.mark.compiler
def test_sarif_has_what_github_requires(cli, write, project, monkeypatch):
    write(".git/HEAD", "")
    write("csrc/ops/a.cu", WRONG * 2 + BOUND)
    monkeypatch.chdir("csrc")
    log = cli("audit", project / "csrc", "--format=sarif", status=1).json()
    jsonschema.validate(log, json.loads(tool("sarif-schema.json").read_text()))
    (run,) = log["runs"]
    assert "sarif-2.1.0" in log["$schema"]
    assert run["columnKind"] == "unicodeCodePoints"
    for rule in run["tool"]["driver"]["rules"]:
        assert all(
            0 < len(rule[key]["text"]) <= 1024 for key in ("shortDescription", "fullDescription")
        )
        assert rule["help"]["text"]
    places = [each["locations"][0]["physicalLocation"] for each in run["results"]]
    assert [each["artifactLocation"]["uri"] for each in places] == ["csrc/ops/a.cu"] * 3

    def fingerprints(results):
        return {each["partialFingerprints"]["primaryLocationLineHash"] for each in results}

    write("ops/a.cu", "\n" + BOUND + WRONG * 2)
    moved = cli("audit", "ops", "--format=sarif", status=1).json()["runs"][0]["results"]
    assert fingerprints(moved) == fingerprints(run["results"])
    assert len(fingerprints(moved)) == 3


def test_a_baseline_that_was_edited_by_hand(cli, write):
    write("a.cu", "__global__ void __launch_bounds__(512, 4) k() {}")
    command = ("audit", "a.cu", "--targets=12.0")
    cli(*command, "--write-baseline=b.json")
    text = Path("b.json").read_text()
    write("b.json", text.replace("__global__ ", " __global__\u00a0").replace(",4", ", 4"))
    cli(*command, "--baseline=b.json")
    for damaged, fix in (
        (f"// ours\n{text}", "JSON has no comments"),
        (text.replace("}\n]", "},\n]"), "comma"),
        (f"```json\n{text}```", "Markdown fence"),
    ):
        write("b.json", damaged)
        assert fix in cli(*command, "--baseline=b.json", status=2).err
