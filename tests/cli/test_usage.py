"""The command line's own surface."""

import sys

import pytest
from support.compilers import attempt, run
from support.facts import ROOT

import archgen

COMMANDS = [
    "render",
    "check",
    "list",
    "show",
    "schema",
    "verify",
    "add",
    "flags",
    "occupancy",
    "tunings",
    "audit",
]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(cli, command):
    assert f"example:\n  archgen {command} " in cli(command, "--help").out


def test_help_names_every_preset(cli):
    text = cli("render", "--help").out
    presets = {path.stem for path in (ROOT / "templates/presets").glob("*.yaml")} - {"default"}
    assert presets <= set(text.replace(",", " ").split())


def test_version_and_usage(cli):
    assert cli("--version").out == f"archgen {archgen.__version__}\n"
    assert "usage" in cli(status=2).err


@pytest.mark.compiler
def test_a_closed_pipe_gives_no_traceback():
    assert run("sh", "-c", f"'{sys.executable}' -m archgen list --json | true") == ""


@pytest.mark.compiler
def test_text_that_the_terminal_cannot_show_gives_no_traceback(write, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    overlay = write("gpus.yaml", "architectures: {sm_80: {name: Amp\u00e8re}}")
    assert (
        r"Amp\xe8re" in attempt(sys.executable, "-m", "archgen", "list", "--data", overlay).stdout
    )


def test_a_value_that_replaces_another_is_named(cli):
    result = cli("occupancy", "sm_80", "--registers=32", "--threads=64", "--threads=128")
    assert "of 128 threads" in result.out
    assert result.err == "note: --threads takes one value, so 128 replaces 64\n"
    assert cli("occupancy", "sm_80", "--registers=32", "--shared=1", "--shared=1").err == ""


def test_repeated_lists_add_up(cli, write):
    flags = ("flags", "8.0;9.0", "--cuda=12.9", "--format=cmake")
    assert cli(*flags, "--supported=8.0", "--supported=9.0a").out == "80-real;90a-real\n"

    write("a.cu", "__global__ void __launch_bounds__(1024, 2) k() {}")
    result = cli("audit", "a.cu", "--targets=8.6", "--targets=12.0", "--format=json", status=1)
    assert result.json()[0]["targets"] == ["sm_86", "sm_120"]

    tunings = ("tunings", "--data", write("t.yaml", "tunings: {t: {choices: [{threads: 32}]}}"))
    both = ("--require=A100", "--require=H100")
    assert "sm_80 gets no image" in cli(*tunings, "--targets=9.0", *both, status=1).err
    assert "on 2 GPUs" in cli(*tunings, "--targets=-arch=sm_80", "--targets=-arch=sm_90", *both).err


@pytest.mark.parametrize("command", [("audit", "."), ("inspect", ".")])
def test_an_empty_list_does_not_hide_behind_another(cli, write, command):
    write("a.cu", "")
    option = "--targets" if command[0] == "audit" else "--require"
    assert "is empty" in cli(*command, option, "", option, "9.0", status=2).err
