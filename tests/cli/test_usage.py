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
