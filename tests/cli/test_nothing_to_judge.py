"""Each check is given input of which it can judge none, and must not pass."""

import pytest
from support.compilers import ptxas
from support.facts import ROOT

import archgen

TUNING = (ROOT / "examples/ragged_sums/gpus.yaml").read_text()
NO_OVERLAY = 'data = ["tunings/*.yaml"]\n'


@pytest.mark.parametrize(
    ("files", "command", "said"),
    [
        ({"archgen.toml": ""}, "check", "no [[output]]"),
        ({"src/notes.txt": ""}, "audit src", "no source files"),
        ({"src/a.cu": b"\0"}, "audit src", "none of the files could be read"),
        ({"src/a.cu": ""}, "audit src --exclude *.cu", "every file is excluded"),
        ({"src/a.hip": ""}, "audit src", "as HIP only"),
        ({"lib/notes.txt": ""}, "inspect lib --require A100", "no code for"),
        ({"lib/libacme.so": ""}, "inspect lib --max-stack 0", "libacme.so: left out"),
        ({"lib/empty.a": "!<arch>\n"}, "inspect lib --require A100", "no code for"),
        ({}, "tunings --targets 8.0 --require A100", "there are no tunings"),
        ({"gpus.yaml": TUNING}, "tunings --data gpus.yaml --targets 8.0 --require ;", "is empty"),
    ],
)
def test_it_exits_with_2(cli, write, files, command, said):
    for name, content in files.items():
        write(name, content)
    assert said in cli(*command.split(), status=2).err


def test_an_audit_with_no_rule(cli, write):
    rules = cli("audit", write("a.cu", ""), "--format=sarif").json()["runs"][0]["tool"]["driver"]
    ignored = ",".join(each["id"] for each in rules["rules"])
    assert "every rule is ignored" in cli("audit", "a.cu", "--ignore", ignored, status=2).err


@pytest.mark.compiler
def test_a_ptxas_that_has_none_of_the_targets(cli, write):
    older = (x.target for x in archgen.load().architectures.values() if x.target.number < 100)
    overlay = write("new.yaml", "architectures:\n" + "".join(f"  {x}: null\n" for x in older))
    said = cli("verify", "--ptxas", ptxas("11.8"), "--data", overlay, status=2).err
    assert "no target in common" in said


@pytest.mark.parametrize("command", ["audit a.cu", "tunings --data a.yaml --targets 8.0"])
def test_overlays_that_were_not_found_are_named(cli, write, command):
    write("archgen.toml", NO_OVERLAY)
    write("a.cu", "")
    write("a.yaml", TUNING)
    assert '"tunings/*.yaml" matches no file' in cli(*command.split()).err


def test_tunings_on_a_gpu_that_is_unknown_or_too_old(cli, write):
    command = ("tunings", "--data", write("gpus.yaml", TUNING), "--targets=9.0+PTX", "--cuda=13.0")
    assert "sm_130 is not in the database" in cli(*command, "--require=13.0").err
    assert "CUDA 13.0 has no such target" in cli(*command, "--require=V100", status=1).err
