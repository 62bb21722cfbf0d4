"""`archgen verify` and `archgen add`, on real ptxas and on broken ones."""

import re
import sys
from pathlib import Path

import pytest
from support.compilers import CUDA, ptxas
from support.facts import features_of, limit
from support.marks import slow

import archgen

pytestmark = pytest.mark.compiler

NO_107 = "architectures: {sm_107: null}\n"


def only(*kept):
    """An overlay that removes every other architecture, for a quick run."""
    names = (str(each.target) for each in archgen.load().architectures.values())
    return "architectures:\n" + "".join(f"  {x}: null\n" for x in names if x not in kept)


@pytest.mark.parametrize("version", ["13.5", "12.9", *slow("12.0", "11.8")])
def test_the_database_is_clean(cli, version):
    report = cli("verify", "--ptxas", ptxas(version)).out
    agreed, wrong = re.search(r"(\d+) agree, (\d+) wrong", report).groups()
    assert (int(agreed) > 200, wrong) == (True, "0")
    assert "not checked (this ptxas lacks the target)" in report


def test_each_wrong_fact_is_named(cli, write):
    overlay = """
features:
  cp_async: {cuda: {since: "14.0"}, since: sm_121}
  right: {since: sm_80, ptx: "redux.sync.min.u32 r0, r1, 1;"}
  broken: {since: sm_121, ptx: "} nonsense {{ r0;"}
  unprobed: {since: sm_80}
architectures:
  sm_75: {max_threads_per_sm: 1056, cuda: {until: "12.9"}}
  sm_80: {max_threads_per_sm: 2016, max_blocks_per_sm: 31}
  sm_86: {max_blocks_per_sm: 17}
  sm_70: {cuda: {until: null}}
  sm_88: null
  sm_90: {variants: {a: {features: [setmaxnreg, tensormap_replace, tma_multicast, tcgen05]}}}
  sm_103: {family: sm_103}
  sm_110: {variants: {f: null}}
  sm_121: {max_shared_memory_per_block: 98 KiB, exceptions: {tma_multicast: true}}
"""
    report = cli("verify", "--ptxas", ptxas(), "--data", write("bad.yaml", overlay), status=1).out
    named = dict(re.findall(r"MISMATCH (\S+): (.*)", report))
    assert named.pop("sm_80.max_threads_per_sm") == "the database says 2016, ptxas says 2048"
    assert named.pop("sm_86.max_blocks_per_sm") == "the database says 17, ptxas says 16"
    assert "archgen add sm_88" in named.pop("sm_88.target")
    assert "sm_80.cp_async" in named
    assert {name for name in named if not re.search(r"cp_async|sm_110a", name)} == {
        "sm_70.cuda",
        "sm_75.cuda",
        "sm_75.max_threads_per_sm",
        "sm_80.max_blocks_per_sm",
        "sm_90a.tcgen05",
        "sm_90a.wgmma",
        "sm_103f.family",
        "sm_110f.target",
        "sm_121.tma_multicast",
        "sm_121a.max_shared_memory_per_block",
        "sm_121.broken",
        "sm_121a.broken",
        "sm_121f.broken",
    }
    assert re.search(r"not checked \(.*no \"ptx\".*\): unprobed", report)


ON_PROBES = 'case "$*" in -arch*) grep -q {word} "$2" && {{ {action}; }};; esac\nexec "{real}" "$@"'


@pytest.mark.parametrize(
    ("word", "action", "message"),
    [
        ("", "exit 0", "printed nothing"),
        ("", "kill -SEGV $$", "signal 11"),
        ("", "exec sleep 30", "timed out"),
        ("probe_", "exit 0", "made no cubin"),
        ("probe_", "exit 1", "made no cubin"),
        ("probe_", "echo 'ptxas fatal   : Memory allocation failure'; exit 255", "allocation"),
        ("bound_", "kill -SEGV $$", "signal 11"),
        ("bound_", "exec sleep 30", "timed out"),
        ("bound_", "exec >/dev/null 2>&1", "show no limit"),
    ],
)
def test_a_broken_ptxas_is_an_error(cli, write, word, action, message):
    script = ON_PROBES.format(word=word, action=action, real=ptxas()) if word else action
    fake = write("ptxas", f"#!/bin/sh\n{script}\n", executable=True)
    timeout = 2 if "sleep" in action else 60
    data = write("few.yaml", only("sm_75"))
    result = cli("verify", "--ptxas", fake, "--timeout", timeout, "--data", data, status=2)
    assert message in result.err
    assert "agree" not in result.out


def test_where_ptxas_is_looked_for(cli, write, project, monkeypatch):
    arguments = ("verify", "--data", write("few.yaml", only("sm_121")))
    monkeypatch.setenv("PATH", str(ptxas("12.9").parent))
    assert cli(*arguments).out.startswith("ptxas 12.9")
    monkeypatch.setenv("PATH", str(project))
    (project / "bin").symlink_to(ptxas("12.9").parent)
    monkeypatch.setenv("CUDA_HOME", str(project))
    assert cli(*arguments).out.startswith("ptxas 12.9")
    monkeypatch.delenv("CUDA_HOME")
    monkeypatch.delenv("CUDA_PATH", raising=False)
    assert str(CUDA) in cli(*arguments).out
    monkeypatch.setattr(sys, "path", [])
    assert "pip install nvidia-cuda-nvcc" in cli(*arguments, status=2).err


def test_progress_shows_on_a_terminal_only(cli, write, monkeypatch):
    arguments = ("verify", "--ptxas", ptxas(), "--data", write("few.yaml", only("sm_121")))
    assert cli(*arguments).err == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "target 3/3" in cli(*arguments).err


@pytest.mark.parametrize(
    ("name", "like", "variants", "family"),
    [
        ("sm_107", "sm_100", ["", "f", "a"], "sm_100"),
        ("sm_120", "sm_90", ["", "f", "a"], "sm_120"),
        ("sm_88", "sm_86", [""], None),
    ],
)
def test_add_recovers_a_removed_architecture(cli, write, name, like, variants, family):
    data = ("--data", write("removed.yaml", f"architectures: {{{name}: null}}"))
    overlay = cli("add", name, "--like", like, "--ptxas", ptxas(), *data).out
    assert "inherited, not measured: " in overlay
    data += ("--data", write("added.yaml", overlay))
    for target in (name + variant for variant in variants):
        shown = cli("show", target, "--json", *data).json()
        assert shown["targets"] == [name + variant for variant in variants]
        assert (set(shown["features"]), shown["family"]) == (features_of(target), family)
        for fact in ("max_threads_per_sm", "max_blocks_per_sm", "max_shared_memory_per_block"):
            assert shown[fact] == limit(name, fact)
        assert "not measured" in shown["sources"]["registers_per_sm"]
    cli("render", "--out", "out", *data)
    cli("verify", "--ptxas", ptxas(), *data)


def test_add_records_a_baseline_feature_that_is_missing(cli, write):
    data = ("--data", write("a.yaml", NO_107 + "features: {wgmma: {since: sm_107}}"))
    overlay = write("b.yaml", cli("add", "107", "--like", "100", "--ptxas", ptxas(), *data).out)
    for target in ("sm_107", "sm_107a"):
        shown = cli("show", target, "--json", *data, "--data", overlay).json()
        assert set(shown["features"]) == features_of(target)


@pytest.mark.parametrize(
    "before",
    [
        None,
        "# one\n",
        "# one\nmacros: {A: 1} # two",
        "# one\narchitectures: # two\n    # three\n    sm_90: {name: H}\nmacros: {A: 1}\n",
        "\ufeff# one\r\narchitectures:\r\n  SM_107: null # two\r\n  sm_50: null\r\n",
        "architectures: {sm_50: null, sm_107: ~} # one\n",
        "architectures: {} # one\n",
        "{macros: {A: 1}} # one\n",
        "---\nmacros: {A: 1} # one\n...\n",
    ],
)
def test_add_write_keeps_the_rest_of_the_file(cli, write, before):
    removed = write("removed.yaml", NO_107)
    if before is not None:
        write("gpus.yaml", before)
    add = ("add", "sm_107", "--like", "sm_100", "--name", "Rubin", "--ptxas", ptxas())
    cli(*add, "--data", removed, "--write", "gpus.yaml")
    after = Path("gpus.yaml").read_bytes().decode()
    for kept in re.findall(r"# \w+\r?\n?|A: 1|sm_50: null|name: H|\ufeff", before or ""):
        assert kept in after
    shown = cli("show", "107a", "--json", "--data", removed, "--data", "gpus.yaml").json()
    assert (shown["name"], set(shown["features"])) == ("Rubin", features_of("sm_107a"))
    assert "already" in cli(*add, "--data", removed, "--write", "gpus.yaml", status=2).err
    assert Path("gpus.yaml").read_bytes().decode() == after


@pytest.mark.parametrize(
    ("target", "message"),
    [("sm_90", "already"), ("sm_990", "does not know"), ("sm_130a", "variants are measured")],
)
def test_add_refuses(cli, target, message):
    assert message in cli("add", target, "--like", "sm_80", "--ptxas", ptxas(), status=2).err
